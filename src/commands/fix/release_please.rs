//! release-please sets a chart's version from commit messages, and would undo an edit to it.

use crate::commands::check::Candidate;
use crate::yaml::Json;

/// The versions that release-please keeps, by the folders of their packages. One that cannot be read has none.
pub fn manifest(chart: &Candidate) -> Option<Json> {
    let top = chart.files.folder.as_ref()?.repository_root()?;
    let file = top.file(".release-please-manifest.json").ok()??;
    let text = file.text().unwrap_or_default();
    Some(serde_json::from_str(&text).unwrap_or_default())
}

/// Whether the chart is a package of its own, or has the version of the package at the top.
pub fn sets_version(chart: &Candidate) -> bool {
    manifest(chart).is_some_and(|versions| {
        let own = chart.metadata.version.trim_start_matches('v');
        versions.get(chart.path()).is_some() || versions["."] == own
    })
}

pub fn advice(chart: &Candidate, version: &str) -> String {
    format!(
        "release-please sets the version of {}, so it is left as it is. Merge a commit to the chart whose message ends \
         in the line `Release-As: {}`.",
        chart.metadata.name,
        version.trim_start_matches('v')
    )
}
