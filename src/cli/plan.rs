//! `crdlint plan`.

use super::deployer;
use super::emit;
use super::exit::Exit;
use super::flags::{FormatFlag, ReleaseFlags};
use super::meter;
use crate::commands::describe;
use crate::error::{Error, Result};
use crate::judge::upgrade::Deployer;
use crate::output::OutputFormat;
use crate::output::steps::{Direction, ScriptRequest, refusal};
use crate::report::DeployerKind;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart [default: the one under the current directory]
    chart: Option<String>,
    /// Print a script that rolls back to the old chart
    #[arg(long)]
    rollback: bool,
    /// Print only the steps before and after the upgrade, for a release that Flux or Argo CD runs
    #[arg(long)]
    no_helm: bool,
    /// What deploys the release; for flux and argocd, print only the steps around their sync [default: helm]
    #[arg(long, value_parser = deployer::parser(), conflicts_with = "no_helm")]
    deployer: Option<DeployerKind>,
    #[command(flatten)]
    release: ReleaseFlags,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.format.printer();
    let options = args.release.options(args.chart.as_slice(), &printer);
    let checked = meter::during("comparing charts", |_| describe::release(&options))?;
    for remark in checked.remarks.iter().filter(|it| !it.id.is_routine()) {
        emit::inform(&remark.text);
    }
    let (Some(_), Some(publication)) = (&checked.release, &checked.publication) else {
        return Err(Error::Usage(
            "there is no earlier version to upgrade from; name one with --against".into(),
        ));
    };
    if checked.comparison.old_version.as_ref() == Some(&publication.version) {
        emit::inform(&format!(
            "the chart still has the version of its last release, {}; --new-version gives the script the next one",
            publication.version
        ));
    }
    let request = ScriptRequest {
        comparison: &checked.comparison,
        direction: if args.rollback {
            Direction::Back
        } else {
            Direction::Forward
        },
        deployers: if args.no_helm {
            Deployer::CONTROLLERS
        } else {
            Deployer::of_kind(args.deployer.unwrap_or(DeployerKind::Helm))
        },
        new_version: &publication.version,
        defaults: Vec::from_iter(publication.chart.clone().map(|chart| ("CHART", chart))),
        server: None,
    };
    printer.emit_text(&[OutputFormat::Script], |_, _| Ok(write(&request)))?;
    Ok(Exit::Passed)
}

/// The script. Who saves it to a file is told on standard error if it will refuse.
pub fn write(request: &ScriptRequest) -> String {
    for why in &request.refusals() {
        emit::inform(&format!(
            "the script will refuse to run, because {}",
            refusal::reason(why)
        ));
    }
    request.script()
}
