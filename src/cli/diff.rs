//! `crdlint diff`.

use super::{Exit, Shared, check::Base};
use crate::commands::check::Session;
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::source::remote::without_credentials;
use crate::input::source::{Entry, Source};
use crate::report::{Impact, Report};
use crate::words;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart, or file or folder of CRDs, before; `-` for standard input
    old: String,
    /// The chart, or file or folder of CRDs, after; `-` for standard input
    new: String,
    /// Exit with 1 if a change has this impact or a worse one, or if a new CRD is invalid
    #[arg(long, value_name = "IMPACT")]
    fail_on: Option<Threshold>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Cosmetic,
    Compatible,
    Risky,
    Breaking,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let options = Base::default().options(&[], shared);
    let session = Session::unconfigured(&options)?;
    let (old, new) = (Source::parse(&args.old), Source::parse(&args.new));
    let (old, new) = match (&old, &new) {
        (Source::StandardInput, Source::StandardInput) => {
            return Err(Error::Usage("only one side can be standard input".into()));
        }
        (Source::Git { path: None, .. }, _) | (Source::Git { .. }, Source::Path(_)) => {
            open_both(&session, &new, &old).map(|(new, old)| (old, new))?
        }
        _ => open_both(&session, &old, &new)?,
    };
    let mut remarks = Vec::new();
    let load = |files| {
        if shared.fetch_dependencies {
            crate::input::repo::dependencies::Loader {
                branch: None,
                fetch: shared.fetch_dependencies,
            }
            .load(files)
            .map(|loaded| {
                remarks.extend(loaded.remarks.into_iter().map(|it| it.text));
                loaded.chart
            })
        } else {
            Chart::load(files)
        }
    };
    let mut chart = crate::commands::diff::sources(&old, &new, &session.settings, load)?;
    chart.remarks.splice(0..0, remarks);
    // `diff` has no findings, but the changes of a CRD that the server refuses must not be taken at face value.
    let invalid = std::mem::take(&mut chart.findings);
    chart.remarks.extend(invalid.iter().map(|finding| {
        format!(
            "{} ({})",
            finding.message,
            words::location(finding.file.as_deref().unwrap_or_default(), finding.line)
        )
    }));
    chart.against = chart.name.is_some().then(|| without_credentials(&args.old));
    let threshold = args.fail_on.map(|threshold| match threshold {
        Threshold::Cosmetic => Impact::Cosmetic,
        Threshold::Compatible => Impact::Compatible,
        Threshold::Risky => Impact::Risky,
        Threshold::Breaking => Impact::Breaking,
    });
    let failed =
        threshold.is_some_and(|threshold| chart.impact >= threshold || !invalid.is_empty());
    shared.emit(&Report::new(vec![chart]))?;
    Ok(if failed { Exit::Failed } else { Exit::Passed })
}

/// If `second` is a git ref with no path, it means the path of `first` at that ref.
fn open_both(session: &Session, first: &Source, second: &Source) -> Result<(Entry, Entry)> {
    let entry = session.opener.open(first, None)?;
    let second = match (first, second, &entry) {
        (
            Source::Path(file),
            Source::Git {
                reference,
                path: None,
            },
            Entry::File(_),
        ) => {
            let here = std::env::current_dir().unwrap_or_default();
            let file = file
                .strip_prefix(here)
                .unwrap_or(file)
                .to_string_lossy()
                .replace('\\', "/");
            Source::Git {
                reference: reference.clone(),
                path: Some(format!("./{file}")),
            }
        }
        (
            Source::Git { path, .. },
            Source::Git {
                reference,
                path: None,
            },
            _,
        ) => Source::Git {
            reference: reference.clone(),
            path: path.clone(),
        },
        _ => second.clone(),
    };
    let other = session.opener.open(&second, entry.folder())?;
    Ok((entry, other))
}
