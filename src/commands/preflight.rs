//! Compares a chart with a live cluster: its CRDs, its release, and each object that an upgrade would hurt.

use std::cmp::Ordering;

use super::reading::Reading;
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::chart::values::{Overrides, without_values};
use crate::input::cluster::{
    Cluster, Crds, DryRun, DryRunRequest, InstalledRelease, SnapshotRequest,
};
use crate::input::render::{self, Inventory, RenderSettings, Scope};
use crate::input::source::File;
use crate::input::tools::kubectl::Address;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::live_objects::{self, Census, CensusResult};
use crate::judge::upgrade;
use crate::judge::{Comparison, Evaluation};
use crate::remark::{Remark, RemarkId};
use crate::report::{ChartReport, Finding, Outcome, Purpose, Report};
use crate::rules::Rule;
use crate::words;
use crate::yaml::Json;

pub struct PreflightRequest<'a> {
    pub chart: &'a str,
    pub release: &'a str,
    /// The chart that the release runs, if the user has named it.
    pub against: Option<&'a str>,
    pub address: &'a Address,
    pub scope: Scope,
    pub show_values: bool,
}

pub struct Preflight {
    pub report: Report,
    /// What a script for this cluster is written from.
    pub comparison: Comparison,
    pub namespace: String,
}

/// How far the reading of one kind has come.
pub struct ObjectsRead<'a> {
    pub crd: &'a str,
    pub read: u64,
    pub total: u64,
}

/// A release that exists or is about to, and the chart for it.
struct Installation<'a> {
    name: &'a str,
    namespace: &'a str,
    /// `None` before the first install.
    release: Option<&'a InstalledRelease>,
    chart: &'a Chart,
    installed_chart: Option<&'a Chart>,
}

pub fn run(
    request: &PreflightRequest,
    reading: &Reading,
    progress: &dyn Fn(ObjectsRead),
) -> Result<Preflight> {
    let new = reading.chart(request.chart)?;
    let named = request
        .against
        .map(|source| reading.chart(source))
        .transpose()?;
    let chart = &new.chart;
    require_dependencies(chart)?;
    let cluster = Cluster::connect(request.address)?;
    let release = cluster.release(request.release)?;
    let namespace = match &release {
        Some(release) => release.content.namespace.clone(),
        None => namespace_of_first_install(&cluster, request.release, chart)?,
    };
    let installation = Installation {
        name: request.release,
        namespace: &namespace,
        release: release.as_ref(),
        chart,
        installed_chart: named.as_ref().map(|named| &named.chart),
    };
    // A template can put any value into the error that it fails with.
    let secrets = release
        .as_ref()
        .map_or(&Json::Null, |release| &release.values);
    let evaluation = evaluate(&cluster, &installation, &reading.render, request.scope)
        .map_err(|error| redacted(error, secrets))?;
    let censuses = examine_objects(&cluster, &evaluation, request.show_values, progress)?;
    let comparison = Comparison {
        outside: Vec::new(),
        name: chart.metadata.name.clone(),
        path: chart.files.path.clone(),
        old_version: release
            .as_ref()
            .map(|release| release.content.chart_version.clone()),
        new_version: chart.metadata.version.clone(),
        evaluations: vec![evaluation],
    };

    let label = format!("release {namespace}/{}", request.release);
    let mut remarks = Vec::new();
    if release.is_none() {
        remarks.push(Remark::new(
            RemarkId::FirstInstall,
            format!("there is no {label}, so this is a check of its first install"),
        ));
    }
    remarks.extend(
        comparison
            .remarks()
            .into_iter()
            .map(|remark| Remark::new(remark.id, without_values(remark.text, secrets))),
    );
    remarks.extend(live_objects::remark(&censuses));
    remarks.extend(
        [&new]
            .into_iter()
            .chain(&named)
            .flat_map(|loaded| loaded.remarks.clone()),
    );
    let report = Report::new(vec![report(&comparison, label, censuses, remarks)]);
    Ok(Preflight {
        report,
        comparison,
        namespace,
    })
}

/// What is not looked into could hold CRDs, and Helm would not install the chart without it.
fn require_dependencies(chart: &Chart) -> Result<()> {
    let missing = chart.package.unvendored();
    if missing.is_empty() {
        return Ok(());
    }
    let names = words::some_of(missing.iter().map(|dependency| &dependency.name), 3);
    let cause =
        format!("charts/ lacks {names}: run `helm dependency build`, or pass --fetch-dependencies");
    Err(Error::input(&chart.metadata.file, cause))
}

/// A mistyped name or namespace must not pass as a first install.
fn namespace_of_first_install(cluster: &Cluster, name: &str, chart: &Chart) -> Result<String> {
    let namespace = cluster.namespace()?;
    match cluster.similar_release(name, &namespace, &chart.metadata.name)? {
        Some(similar) => Err(Error::Usage(format!(
            "the release {namespace}/{name} is not found; did you mean {similar}?"
        ))),
        None => Ok(namespace),
    }
}

fn evaluate(
    cluster: &Cluster,
    installation: &Installation,
    given: &RenderSettings,
    scope: Scope,
) -> Result<Evaluation> {
    let &Installation {
        name,
        namespace,
        release,
        chart,
        ..
    } = installation;
    let own_values = release.map(|release| {
        File::in_memory(
            "the release's values".into(),
            release.values.to_string().into_bytes(),
        )
    });
    let as_installed = RenderSettings {
        values: Overrides {
            files: Vec::from_iter(own_values),
            settings: Vec::new(),
        },
        kube_version: given
            .kube_version
            .clone()
            .or_else(|| Some(cluster.server_version.clone())),
        release: name.into(),
        namespace: namespace.into(),
        ..given.clone()
    };
    let values = Overrides {
        files: [
            as_installed.values.files.clone(),
            given.values.files.clone(),
        ]
        .concat(),
        settings: given.values.settings.clone(),
    };
    let settings = RenderSettings {
        values,
        ..as_installed.clone()
    };

    let named = match installation.installed_chart {
        Some(installed) => {
            require_version_of(release, installed)?;
            enabled_crds(installed, &as_installed)?
        }
        None => Crds::new(),
    };
    let wanted = &enabled_crds(chart, &settings)?;
    let snapshot = cluster.snapshot(SnapshotRequest {
        name,
        namespace,
        release,
        named,
        new_chart: &chart.metadata,
        wanted,
    })?;
    let inventory = Inventory::of_cluster(snapshot.state.clone(), chart, &settings, scope)?;
    let dry_runs = cluster.dry_runs(&DryRunRequest {
        name,
        namespace,
        release,
        snapshot: &snapshot,
        crds: &inventory.new.crds,
        documents: &inventory.documents,
    })?;
    let labels =
        VersionLabels::of_versions(&[(&snapshot.records.version, &chart.metadata.version)]);
    let evaluation = Evaluation::of_cluster(&inventory, &labels, &snapshot.records, &dry_runs)?;
    if !dry_runs.values().any(|answer| *answer == DryRun::Forbidden) {
        return Ok(evaluation);
    }
    let text = "you may not write CRDs, so the server could not try them in a dry run; conflicts with other field managers were not looked for";
    Ok(Evaluation {
        remarks: [
            evaluation.remarks,
            vec![Remark::new(RemarkId::DryRunForbidden, text)],
        ]
        .concat(),
        ..evaluation
    })
}

fn require_version_of(release: Option<&InstalledRelease>, named: &Chart) -> Result<()> {
    let claimed = &named.metadata.version;
    match release.map(|release| &release.content.chart_version) {
        Some(actual) if actual != claimed => Err(Error::Usage(format!(
            "--against names version {claimed}, but the release runs version {actual}"
        ))),
        _ => Ok(()),
    }
}

fn enabled_crds(chart: &Chart, settings: &RenderSettings) -> Result<Crds> {
    let enabled = render::contents(chart, settings)?
        .crds
        .into_iter()
        .filter(|shipped| shipped.enabled);
    Ok(enabled
        .map(|shipped| (shipped.crd.name.clone(), shipped.crd))
        .collect())
}

fn redacted(error: Error, values: &Json) -> Error {
    match error {
        Error::Input {
            file,
            line,
            cause,
            text,
        } => Error::Input {
            file,
            line,
            cause: without_values(cause, values),
            text,
        },
        Error::Tool { tool, cause } if tool.starts_with("helm") => {
            Error::tool(tool, without_values(cause, values))
        }
        other => other,
    }
}

fn examine_objects(
    cluster: &Cluster,
    evaluation: &Evaluation,
    show_values: bool,
    progress: &dyn Fn(ObjectsRead),
) -> Result<Vec<CensusResult>> {
    let Some(upgrade) = &evaluation.upgrade else {
        return Ok(Vec::new());
    };
    let mut results = Vec::new();
    for crd in &upgrade.crds {
        let Some(mut census) = Census::new(crd, upgrade.kube, show_values) else {
            continue;
        };
        for version in census.versions_to_read() {
            let mut read = 0;
            let failure = cluster.objects(census.live, &version.name, |page| {
                census.add_page(version, &page.objects);
                read += page.objects.len() as u64;
                progress(ObjectsRead {
                    crd: &crd.name,
                    read,
                    total: read.saturating_add(page.remaining),
                });
            })?;
            if let Some(said) = failure {
                census.add_unread(version, said.message);
            }
        }
        results.push(census.finish());
    }
    Ok(results)
}

fn report(
    comparison: &Comparison,
    against: String,
    censuses: Vec<CensusResult>,
    remarks: Vec<Remark>,
) -> ChartReport {
    let mut findings = Vec::new();
    let mut objects = Vec::new();
    for census in censuses {
        findings.extend(census.findings);
        objects.extend(census.hurt);
    }
    findings.extend(unsafe_upgrade(comparison));
    findings.extend(
        comparison
            .described()
            .into_iter()
            .map(|it| it.finding.help(upgrade::for_operator(it.hazard))),
    );
    ChartReport {
        name: Some(comparison.name.clone()),
        path: Some(comparison.path.clone()),
        against: Some(against),
        old_version: comparison.old_version.clone(),
        new_version: Some(comparison.new_version.clone()),
        impact: comparison.impact(),
        plain_upgrade: comparison.plain_upgrade(),
        crds: comparison.crds(),
        changes: comparison.changes().into_iter().cloned().collect(),
        findings,
        objects: Some(objects),
        purpose: Purpose::Preflight,
        ..ChartReport::with_remarks(remarks)
    }
}

fn unsafe_upgrade(comparison: &Comparison) -> Option<Finding> {
    let outcomes = comparison.plain_upgrade()?;
    let harm = match outcomes.worst() {
        Outcome::Ok | Outcome::Orphaned => return None,
        Outcome::Stale => "leaves a CRD old or missing",
        Outcome::Fails => "fails",
        Outcome::Deletes => "deletes data",
    };
    let helm = match outcomes.helm3.cmp(&outcomes.helm4) {
        Ordering::Less => " with Helm 4",
        Ordering::Equal => "",
        Ordering::Greater => " with Helm 3",
    };
    let command = if comparison.old_version.is_some() {
        "upgrade"
    } else {
        "install"
    };
    Some(Finding::new(
        Rule::PlainUpgradeUnsafe,
        format!("in this cluster, a plain `helm {command}`{helm} {harm}"),
    ))
}
