//! `diff` on sources that may not be charts: files, folders of files and standard input.

use crate::error::{Error, Result};
use crate::input::chart::{Chart, Contents, Shipped, SizeLimit, crds_dir};
use crate::input::source::{self, ChartFiles, Entry, File, archive};
use crate::judge::chart_diff;
use crate::judge::chart_diff::version_labels::VersionLabels;
use crate::judge::chart_diff::{Settings, invalid, match_crds};
use crate::report::ChartReport;
use crate::rules::Rule;

/// The changes between two sources, with no findings but those on invalid CRDs. One that is a chart goes through `load`.
pub fn sources(
    old: &Entry,
    new: &Entry,
    settings: &Settings,
    mut load: impl FnMut(ChartFiles) -> Result<Chart>,
) -> Result<ChartReport> {
    let settings = &Settings {
        crds_only: true,
        ..settings.clone()
    };
    let mut chart = |entry| {
        is_chart(entry)?
            .then(|| load(source::chart_files(entry)?))
            .transpose()
    };
    let (old_chart, new_chart) = (chart(old)?, chart(new)?);
    if let (Some(old), Some(new)) = (&old_chart, &new_chart) {
        let mut report = chart_diff::charts(Some(old), new, settings)?.report();
        report
            .findings
            .retain(|finding| finding.rule == Rule::CrdInvalid);
        // Other resources can decide the outcome, and they were not looked at.
        return Ok(ChartReport {
            plain_upgrade: None,
            ..report
        });
    }
    let read = |entry, chart: &Option<Chart>| {
        chart.as_ref().map_or_else(
            || plain(entry, settings),
            |chart| Ok(chart_diff::contents(chart, settings)?.crds),
        )
    };
    let (before, after) = rayon::join(|| read(old, &old_chart), || read(new, &new_chart));
    let (before, after) = (before?, after?);
    let pairs = match_crds::compare(&before, &after, &VersionLabels::default())?;
    let (mut crds, changes): (Vec<_>, _) = (
        pairs.iter().map(match_crds::Pair::entry).collect(),
        match_crds::changes(&pairs),
    );
    for entry in &mut crds {
        entry.old_delivery = entry.old_delivery.filter(|_| old_chart.is_some());
        entry.new_delivery = entry.new_delivery.filter(|_| new_chart.is_some());
    }
    let findings = invalid::findings(&Contents {
        crds: after.clone(),
        ..Contents::default()
    });
    let impact = changes
        .iter()
        .map(|change| change.impact)
        .max()
        .unwrap_or_default();
    Ok(ChartReport {
        impact,
        crds,
        changes,
        findings,
        ..ChartReport::default()
    })
}

fn is_chart(entry: &Entry) -> Result<bool> {
    match entry {
        Entry::Folder(folder) => folder.is_chart(),
        Entry::File(file) => Ok(archive::is_gzip(&file.bytes()?)),
    }
}

fn plain(entry: &Entry, settings: &Settings) -> Result<Vec<Shipped>> {
    let (name, files): (String, Vec<File>) = match entry {
        Entry::File(file) => (file.name.clone(), vec![file.clone()]),
        Entry::Folder(folder) => (folder.name(), folder.manifests()?.into_values().collect()),
    };
    let size_limit = SizeLimit::new(&name);
    let manifests = crds_dir::read_all(
        files.iter().map(|file| (file, &size_limit)),
        &settings.caches.manifests,
    );
    let mut crds = Vec::new();
    for (file, manifest) in files.iter().zip(manifests) {
        crds.extend(manifest?.crds(file));
    }
    // A wrong path, or a pipe from a command that failed, must not read as "every CRD was removed".
    if crds.is_empty() {
        Err(Error::input(name, "holds no CustomResourceDefinition"))
    } else {
        Ok(crds)
    }
}
