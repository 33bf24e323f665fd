//! `crdlint deliver`.

use super::exit::Exit;
use super::flags::{ChartFlags, ReportFlags};
use super::{edits, emit, meter};
use crate::commands::deliver::{self, Delivery};
use crate::error::{Error, Result};
use crate::escape::terminal_lines;
use crate::output::deliver::Way;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// templates, job or guard. Without one, nothing is written, and crdlint says which suits the chart
    way: Option<String>,
    /// The chart's folder. By default, the one chart with a crds/ under the current directory
    chart: Option<String>,
    /// Show the edits as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    charts: ChartFlags,
    #[command(flatten)]
    output: ReportFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let way = Way::ALL
        .into_iter()
        .find(|way| args.way == Some(way.to_string()));
    let chart = match (way, &args.way, &args.chart) {
        (Some(_), _, chart) => chart.clone(),
        (None, word, None) if word.iter().all(|it| std::path::Path::new(it).exists()) => {
            word.clone()
        }
        (None, word, _) => {
            let word = word.as_deref().unwrap_or_default();
            return Err(Error::Usage(format!(
                "{word} is no way and no chart; the ways are templates, job and guard"
            )));
        }
    };
    let options = args.charts.options(&Vec::from_iter(chart), &printer);
    let Some(way) = way else {
        let advice = meter::during("trying each way", |_| deliver::advice(&options))?;
        emit::print(&(terminal_lines(&advice) + "\n"))?;
        return Ok(Exit::Passed);
    };
    let Delivery {
        edits,
        advice,
        emptied,
    } = meter::during("working out the edits", |_| deliver::edits(&options, way))?;
    if args.dry_run {
        edits::show(&edits, &printer)?;
        return Ok(Exit::Passed);
    }
    edits::write(&edits)?;
    for folder in emptied {
        // This fails for a folder that still has a file, which is what is wanted.
        drop(std::fs::remove_dir(folder));
    }
    advice.iter().for_each(|line| emit::inform(line));
    Ok(Exit::Passed)
}
