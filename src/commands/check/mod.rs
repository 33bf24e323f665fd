//! The gate: find the charts and their bases, compare them, and judge the releases.

pub mod judged;
pub mod pair;
pub mod session;

use std::path::PathBuf;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::judge::policy::Ignore;
use crate::report::{ChartReport, Report};
pub(crate) use judged::Judged;
pub(crate) use session::Session;
use session::Target;

/// Schemas are walked by recursion, to the depth of `limits::YAML_DEPTH`.
const STACK_BYTES: usize = 32 << 20;
/// More threads than this cost memory and gain nothing.
const MOST_THREADS: usize = 8;

/// What to check. Each field is the flag of `crdlint check` with the same name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The charts, each a source as the command line takes it. If empty, every chart under the current directory.
    pub charts: Vec<String>,
    /// The source or git ref to compare with. If `None`, each chart's last release.
    pub against: Option<String>,
    /// The branch whose merge base is used for a chart that has no release tags.
    pub target_branch: Option<String>,
    /// `helm`, `strict` or `semver`.
    pub policy: Option<String>,
    /// The configuration file, in place of the repository's `.crdlint.yaml`.
    pub config: Option<PathBuf>,
    /// Values files with which both charts are rendered.
    pub values: Vec<PathBuf>,
    /// Values, each as `key=value`.
    pub set: Vec<String>,
    /// The version of Kubernetes to render for.
    pub kube_version: Option<String>,
    /// The old chart's version, where `Chart.yaml` holds a placeholder.
    pub old_version: Option<String>,
    /// The new chart's version, where `Chart.yaml` holds a placeholder.
    pub new_version: Option<String>,
    /// Skip the checks on other resources.
    pub crds_only: bool,
    /// Download the dependencies that a chart declares and does not vendor.
    pub fetch_dependencies: bool,
    /// Follow links that lead out of the repository.
    pub follow_outside_links: bool,
    /// The seconds that one `helm template` may take.
    pub render_timeout: Option<u64>,
}

/// Checks that the version and the notes of each chart announce its CRD changes.
///
/// It runs `git` and `helm` where it needs them, and writes only to temporary folders.
///
/// ```no_run
/// let mut options = crdlint::Options::default();
/// options.charts.push("charts/widgets".into());
/// options.against = Some("origin/main".into());
/// assert!(crdlint::check(&options)?.passed());
/// # Ok::<(), crdlint::Error>(())
/// ```
///
/// # Errors
///
/// If the check cannot be made. Among several charts, one that cannot be read has its [`ChartReport::error`] set instead.
pub fn check(options: &Options) -> Result<Report> {
    in_pool(|| run(options))
}

/// Runs `work` where it, and what it does in parallel, has stacks that are deep enough.
pub(crate) fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build();
    pool.map_err(|error| Error::Usage(format!("cannot start threads: {error}")))?
        .install(work)
}

/// [`check`], for a caller that is in [`in_pool`] already.
pub(crate) fn run(options: &Options) -> Result<Report> {
    let session = Session::new(options)?;
    let (targets, deleted) = session.targets()?;
    let results: Vec<_> = targets
        .par_iter()
        .map(|target| check_one(&session, target))
        .collect();
    let (mut charts, mut used) = (Vec::new(), Vec::new());
    for (target, result) in targets.iter().zip(results) {
        let (chart, ignores) = match result {
            Err(error) if targets.len() == 1 => return Err(error),
            result => result.unwrap_or_else(|error| (target.unreadable(&error), Vec::new())),
        };
        charts.push(chart);
        used.extend(ignores);
    }
    session.report_unused(&mut charts, &used);
    charts.extend(deleted);
    Ok(Report::new(charts))
}

fn check_one(session: &Session, target: &Target) -> Result<(ChartReport, Vec<Ignore>)> {
    let pair = session.pair(target)?;
    if let Some(report) = pair.as_released()? {
        return Ok((report, Vec::new()));
    }
    let judged = session.judge(pair)?;
    Ok((judged.report, judged.used_ignores))
}

/// The one chart that `notes` and `plan` speak of. If its CRDs are those of its own release, they describe that release.
pub(crate) fn describe(options: &Options) -> Result<Judged> {
    let session = Session::new(options)?;
    let (targets, _) = session.targets()?;
    let [target] = targets.as_slice() else {
        return Err(Error::Usage(format!(
            "there are {} charts here; name one",
            targets.len()
        )));
    };
    let pair = session.pair(target)?;
    let Some(released) = pair.with_earlier_base()? else {
        return session.judge(pair);
    };
    if pair.as_released()?.is_none() {
        let judged = session.judge(pair)?;
        if judged.has_news() {
            return Ok(judged);
        }
    }
    session.judge(released)
}
