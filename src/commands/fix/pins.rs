//! Keeps the charts that depend on a chart by `file://` able to build when its version changes.

use crate::commands::check::ChartPair;
use crate::commands::file_edit::FileEdit;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::escape::shell_word;
use crate::input::chart::read_metadata;
use crate::input::source::{Folder, Tree};
use crate::model::chart::{Dependency, VersionRange};
use crate::output::edit::chart_yaml;

/// A chart whose `Chart.yaml` gets a new version.
pub struct Bumped {
    pub pair: ChartPair,
    pub version: String,
}

/// Moves each exact pin of the chart, in `edits`. Returns what the maintainer has to do about ranges and locks.
pub fn follow(bumped: &Bumped, edits: &mut Vec<FileEdit>) -> Result<Vec<String>> {
    let mut advice = Vec::new();
    let Some(history) = &bumped.pair.history else {
        return Ok(advice);
    };
    let layout = history.branch.layout()?;
    for path in layout.chart_folders() {
        // A broken chart that nobody asked about must not stop the fix.
        if let Ok(Some(folder)) = layout.top.subfolder(&path) {
            advice.extend(follow_in(&folder, bumped, edits)?);
        }
    }
    Ok(advice)
}

fn follow_in(folder: &Folder, bumped: &Bumped, edits: &mut Vec<FileEdit>) -> Result<Vec<String>> {
    let Bumped { pair, version } = bumped;
    let name = &pair.chart.metadata.name;
    let mut files = Tree::new();
    for file in [
        "Chart.yaml",
        "Chart.lock",
        "requirements.yaml",
        "requirements.lock",
    ] {
        files.extend(
            folder
                .file(file)
                .unwrap_or_default()
                .map(|found| (file.to_owned(), found)),
        );
    }
    let Ok(metadata) = read_metadata(&files, &folder.name()) else {
        return Ok(Vec::new());
    };
    let Some(file) = files.get("requirements.yaml").or(files.get("Chart.yaml")) else {
        return Ok(Vec::new());
    };
    let is_the_chart = |dependency: &Dependency| {
        let place = dependency.repository.strip_prefix("file://");
        let found = place.and_then(|place| folder.subfolder(place).ok()?);
        found.and_then(|found| found.path_in_repository()) == Some(pair.chart.path())
    };
    let mut advice = Vec::new();
    for (index, dependency) in metadata
        .dependencies
        .iter()
        .enumerate()
        .filter(|(_, it)| is_the_chart(it))
    {
        if VersionRange::parse(&dependency.version).matches(&parse_version(version)?) {
            continue;
        }
        if dependency.version.trim_start_matches('v') != pair.chart.version.to_string() {
            advice.push(format!(
                "{}: widen the range `{}` of {name}, so that it takes {version}",
                file.name, dependency.version
            ));
            continue;
        }
        let unedited = FileEdit::of(file)?;
        let edit = match edits.iter().position(|edit| edit.path == unedited.path) {
            Some(at) => edits.remove(at),
            None => unedited,
        };
        let text = chart_yaml::set_pin(&edit.name, &edit.after, index, version)?;
        edits.push(edit.then(text, &format!("pin {name} at {version}")));
    }
    if files.keys().any(|file| file.ends_with(".lock"))
        && metadata.dependencies.iter().any(is_the_chart)
    {
        advice.push(format!(
            "run `helm dependency update {}`, since its lock has the old version of {name}",
            shell_word(&folder.name())
        ));
    }
    Ok(advice)
}
