//! How a chart is released, judged by whether past commits to it changed its version.

use super::branch::Branch;
use super::config::ReleaseMode;
use super::tags;
use crate::error::Result;
use crate::input::source::{Folder, join};

/// How many commits are looked at.
const SAMPLE: usize = 10;

/// The way of releasing, and the evidence for it. `since` is the newest commit to look at.
pub fn infer(
    branch: &Branch,
    since: &str,
    name: &str,
    path: &str,
) -> Result<(ReleaseMode, String)> {
    // A commit to the README needs no release anywhere, and one to `Chart.yaml` alone may be the release itself.
    let content =
        ["templates", "crds", "charts", "files", "values.yaml"].map(|part| join(path, part));
    let count = format!("--max-count={SAMPLE}");
    let mut arguments = vec![
        "log",
        "--first-parent",
        "--no-show-signature",
        "--format=%H %P",
        &count,
        since,
        "--",
    ];
    arguments.extend(content.iter().map(String::as_str));
    let version_at = |commit: &str| -> Result<_> {
        let top = Folder::at_ref(&branch.repository, commit)?;
        Ok(tags::locate(&top, name, path)?.map(|(_, version)| version))
    };
    let (mut bumped, mut seen) = (0, 0);
    for entry in branch.repository.git(&arguments)?.lines() {
        let mut commits = entry.split_whitespace();
        let (Some(commit), Some(parent)) = (commits.next(), commits.next()) else {
            continue;
        };
        if let (Some(after), Some(before)) = (version_at(commit)?, version_at(parent)?) {
            seen += 1;
            bumped += usize::from(after != before);
        }
    }
    // The lenient way needs more than one commit's word.
    let way = if seen - bumped > bumped.max(1) {
        ReleaseMode::Later
    } else {
        ReleaseMode::EveryMerge
    };
    let evidence = match seen {
        0 => "assumed, since the chart has no history".into(),
        _ => format!("{bumped} of the last {seen} changes to the chart set its version"),
    };
    Ok((way, evidence))
}
