//! The changes between two sources, which need not be charts. No policy is applied.

use super::excerpts::{self, Quotable};
use super::reading::Reading;
use crate::commands::redactor::Redactor;
use crate::error::{Error, Result};
use crate::input::chart::{Chart, SizeLimit, crds_dir};
use crate::input::gitops::manifests;
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::repo::dependencies::Loaded;
use crate::input::source::remote::without_credentials;
use crate::input::source::{self, Entry, File, Opener, Source, archive};
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::objects::{self, CrdFate};
use crate::judge::upgrade::Hazard;
use crate::model::chart::Contents;
use crate::model::inventory::Inventory;
use crate::remark::{Remark, RemarkId};
use crate::report::excerpt::Excerpts;
use crate::report::{ChartReport, CrdEntry, Finding, Impact, Purpose, Report};
use crate::rules::Rule;
use crate::words;

pub struct DiffRequest<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// The least impact that fails.
    pub fail_on: Option<Impact>,
    /// Manifests to try under the new CRDs.
    pub objects: &'a [String],
}

pub fn run(request: &DiffRequest, reading: &Reading) -> Result<Report> {
    let (old_entry, new_entry) = open(&reading.opener, request)?;
    let manifests = manifests::given(&reading.opener, request.objects)?;
    let old = load(&old_entry, reading)?;
    let new = load(&new_entry, reading)?;
    let old_chart = old.as_ref().map(|old| &old.chart);
    let new_chart = new.as_ref().map(|new| &new.chart);
    let charts = old_chart.zip(new_chart);
    let settings = &reading.render;
    let redactor = Redactor::of_given(&settings.values, old_chart.into_iter().chain(new_chart))?;
    let hide = |error| redactor.error(error);
    let (inventory, labels) = if let Some((old, new)) = charts {
        let inventory = render::of_charts(Some(old), new, settings, Scope::Crds).map_err(hide)?;
        // Without a cluster's state, no upgrade is looked at. Other resources could decide its outcome.
        (
            Inventory {
                state: None,
                ..inventory
            },
            VersionLabels::of_charts(&old.metadata, &new.metadata, None),
        )
    } else {
        let (old, new) = rayon::join(
            || crds(&old_entry, old_chart, settings),
            || crds(&new_entry, new_chart, settings),
        );
        let inventory = Inventory {
            old: old.map_err(hide)?,
            new: new.map_err(hide)?,
            kube: settings.kube(),
            ..Inventory::default()
        };
        (inventory, VersionLabels::default())
    };
    let evaluation = Evaluation::new(&inventory, &labels)?;
    let tried = objects::manifests::check(
        &CrdFate::between(&inventory.old, &inventory.new),
        &manifests,
        inventory.kube,
    );

    let impact = Impact::of(&evaluation.changes);
    let (findings, invalid) = verdict(&evaluation, impact, request.fail_on);
    let excerpts = if reading.excerpts {
        let old = quotable(&old_entry, old_chart)?;
        excerpts::read(
            &evaluation.changes,
            &findings,
            &old,
            &quotable(&new_entry, new_chart)?,
        )
    } else {
        Excerpts::new()
    };
    let loading = old
        .iter()
        .chain(&new)
        .flat_map(|loaded| loaded.remarks.clone());
    // Only a chart delivers a CRD in some way.
    let entry = |crd: CrdEntry| CrdEntry {
        old_delivery: old_chart.and(crd.old_delivery),
        new_delivery: new_chart.and(crd.new_delivery),
        ..crd
    };
    Ok(Report::new(vec![
        redactor.report(ChartReport {
            name: charts.map(|(_, new)| new.metadata.name.clone()),
            path: charts.map(|(_, new)| new.files.path.clone()),
            against: charts.map(|_| without_credentials(request.old)),
            old_version: charts.map(|(old, _)| old.metadata.version.clone()),
            new_version: charts.map(|(_, new)| new.metadata.version.clone()),
            impact,
            crds: evaluation.crds.into_iter().map(entry).collect(),
            changes: evaluation.changes,
            findings: [findings, tried.findings].concat(),
            objects: (!request.objects.is_empty()).then_some(tried.hurt),
            purpose: Purpose::Diff,
            excerpts,
            ..ChartReport::with_remarks(
                loading
                    .chain(evaluation.remarks)
                    .chain(invalid)
                    .chain(tried.remark),
            )
        }),
    ]))
}

/// Without `fail_on` there are no findings. The changes of a CRD that the server refuses must still not be taken at
/// face value, so then it gets a remark.
fn verdict(
    evaluation: &Evaluation,
    impact: Impact,
    fail_on: Option<Impact>,
) -> (Vec<Finding>, Vec<Remark>) {
    let invalid = evaluation.hazards.iter().filter_map(|hazard| match hazard {
        Hazard::Invalid(invalid) => Some(invalid.finding()),
        _ => None,
    });
    let Some(least) = fail_on else {
        let remark = |finding: Finding| {
            let place = words::location(finding.file.as_deref().unwrap_or_default(), finding.line);
            Remark::new(
                RemarkId::CrdInvalid,
                format!("{} ({place})", finding.message),
            )
        };
        return (Vec::new(), invalid.map(remark).collect());
    };
    let mut findings: Vec<Finding> = invalid.collect();
    if impact >= least
        && let Some(worst) = evaluation
            .changes
            .iter()
            .find(|change| change.impact == impact)
    {
        let failing = evaluation
            .changes
            .iter()
            .filter(|change| change.impact >= least)
            .count();
        let message = format!(
            "--fail-on {least} does not allow {}",
            words::count(failing, "change")
        );
        findings.push(Finding::new(Rule::ImpactTooHigh, message).near(&worst.file, worst.line));
    }
    (findings, Vec::new())
}

fn open(opener: &Opener, request: &DiffRequest) -> Result<(Entry, Entry)> {
    let old = Source::parse(request.old);
    let new = Source::parse(request.new);
    let inputs = [request.old, request.new]
        .into_iter()
        .chain(request.objects.iter().map(String::as_str));
    if inputs.filter(|input| *input == "-").count() > 1 {
        return Err(Error::Usage(
            "only one side can be standard input, or else --objects".into(),
        ));
    }
    match (&old, &new) {
        (Source::Git { path: None, .. }, _) | (Source::Git { .. }, Source::Path(_)) => {
            open_both(opener, &new, &old).map(|(new, old)| (old, new))
        }
        _ => open_both(opener, &old, &new),
    }
}

/// If `second` is a git ref with no path, it means the path of `first` at that ref.
fn open_both(opener: &Opener, first: &Source, second: &Source) -> Result<(Entry, Entry)> {
    let entry = opener.open(first, None)?;
    let second = match (first, second, &entry) {
        (
            Source::Path(file),
            Source::Git {
                reference,
                path: None,
            },
            Entry::File(_),
        ) => {
            let file = file
                .strip_prefix(&opener.working_directory)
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
    let other = opener.open(&second, entry.folder())?;
    Ok((entry, other))
}

/// `None` for a source that is no chart.
fn load(entry: &Entry, reading: &Reading) -> Result<Option<Loaded>> {
    let is_chart = match entry {
        Entry::Folder(folder) => folder.is_chart()?,
        Entry::File(file) => archive::is_gzip(&file.bytes()?),
    };
    if !is_chart {
        return Ok(None);
    }
    let files = source::chart_files(entry)?;
    if reading.fetch_dependencies {
        reading.loader().load(files).map(Some)
    } else {
        Ok(Some(Loaded {
            chart: Chart::load(files)?,
            remarks: Vec::new(),
        }))
    }
}

fn quotable(entry: &Entry, chart: Option<&Chart>) -> Result<Quotable> {
    Ok(match (chart, entry) {
        (Some(chart), _) => Quotable::of_chart(chart),
        (None, Entry::File(file)) => Quotable::of_files([file.clone()]),
        (None, Entry::Folder(folder)) => Quotable::of_files(folder.manifests()?.into_values()),
    })
}

/// The CRDs of one side, where the other may be no chart.
fn crds(entry: &Entry, chart: Option<&Chart>, settings: &RenderSettings) -> Result<Contents> {
    if let Some(chart) = chart {
        return Ok(Contents {
            crds: render::contents(chart, settings)?.crds,
            ..Contents::default()
        });
    }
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
        return Err(Error::input(name, "holds no CustomResourceDefinition"));
    }
    Ok(Contents {
        crds,
        ..Contents::default()
    })
}
