//! Finds the release, and joins what its cluster shows into a report.

use std::collections::BTreeSet;
use std::path::Path;

use super::forecast;
use crate::commands::excerpts::{self, Quotable};
use crate::commands::installation::{Installation, ObjectsRead, Rendering, require_dependencies};
use crate::commands::reading::{Reading, config_here};
use crate::commands::redactor::Redactor;
use crate::commands::stopover;
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::cluster::Cluster;
use crate::input::gitops;
use crate::input::render::Scope;
use crate::input::source::Source;
use crate::input::tools::kubectl::Address;
use crate::judge::Comparison;
use crate::judge::objects::live::{self, CheckedObjects, ObjectCheck};
use crate::judge::objects::{CrdFate, manifests};
use crate::judge::other_releases::Stranded;
use crate::judge::policy::with_levels;
use crate::judge::upgrade::Upgrade;
use crate::model::chart::Operation;
use crate::model::values::{Reuse, UpgradeValues};
use crate::remark::{Remark, RemarkId};
use crate::report::excerpt::Excerpts;
use crate::report::{Change, ChartReport, DeployerKind, Finding, Level, Purpose, Report};
use crate::rules::Rule;

pub struct PreflightRequest<'a> {
    pub chart: &'a str,
    /// Under Argo CD, it may be left to the chart's name.
    pub release: Option<&'a str>,
    pub deployer: DeployerKind,
    /// Manifests to try, beside the live objects.
    pub objects: &'a [String],
    /// The chart that the release runs, if the user has named it.
    pub against: Option<&'a str>,
    pub reuse: Option<Reuse>,
    pub config: Option<&'a Path>,
    pub address: &'a Address,
    pub scope: Scope,
    pub show_values: bool,
}

pub struct Preflight {
    pub report: Report,
    /// What a script for this cluster is written from.
    pub comparison: Comparison,
    pub release: String,
    pub namespace: String,
    /// Both are empty in a pod.
    pub context: String,
    pub server: String,
}

pub fn run(
    request: &PreflightRequest,
    reading: &Reading,
    progress: &dyn Fn(ObjectsRead),
) -> Result<Preflight> {
    let new = reading.chart(request.chart)?;
    let named = request.against.map(|source| reading.chart(source));
    let named = named.transpose()?;
    let chart = &new.chart;
    require_dependencies(
        chart,
        "run `helm dependency build`, or pass --fetch-dependencies",
    )?;
    let config = config_here(request.config, reading.opener.follow_outside_links)?
        .for_chart(&chart.metadata.name);
    let given_manifests = gitops::manifests::given(&reading.opener, request.objects)?;
    let installation = locate(request, chart)?;
    let Installation {
        cluster,
        name,
        namespace,
        ..
    } = &installation;
    let values = UpgradeValues {
        own: installation.values()?,
        given: cluster.values_of(&reading.render.values)?,
        // A controller's values are not on a command line, so what is given here comes on top of them.
        flag: request
            .reuse
            .or((request.deployer != DeployerKind::Helm).then_some(Reuse::ResetThenReuse)),
    };
    let redactor = Redactor::new([&values.own, &values.given], [chart], [name, namespace]);
    let rendering = Rendering {
        chart,
        installed_chart: named.as_ref().map(|named| &named.chart),
        values: &values,
        settings: &reading.render,
        scope: request.scope,
        other_crds: &[],
    };
    let comparison = compare(&installation, &rendering).map_err(|it| redactor.error(it))?;
    let upgrade = comparison
        .evaluations
        .iter()
        .find_map(|it| it.upgrade.as_ref());
    let upgrade = upgrade
        .ok_or_else(|| Error::input(&chart.files.path, "was not compared with the cluster"))?;
    let deployment = cluster.deployment(request.deployer, name, namespace)?;
    let (forecast, of_hazards) = forecast::of(&comparison, upgrade, request.deployer, deployment);
    let deleted = &forecast.deleted;
    let checked = check_objects(
        &installation,
        upgrade,
        deleted,
        request.show_values,
        progress,
    )?;
    let fates = CrdFate::in_upgrade(upgrade, deleted);
    let tried = manifests::check(&fates, &given_manifests, upgrade.kube);

    let against = match request.deployer {
        DeployerKind::Argocd => "the cluster's CRDs".into(),
        DeployerKind::Helm | DeployerKind::Flux => format!("release {namespace}/{name}"),
    };
    let mut remarks = Vec::new();
    if installation.release.is_none() && request.deployer != DeployerKind::Argocd {
        let text = format!("there is no {against}, so this is a check of its first install");
        remarks.push(Remark::new(RemarkId::FirstInstall, text));
    }
    remarks.extend(values.remark());
    remarks.extend(comparison.remarks());
    remarks.extend(forecast.remarks);
    remarks.extend(live::remark(&checked).into_iter().chain(tried.remark));
    for loaded in [&new].into_iter().chain(&named) {
        remarks.extend(loaded.remarks.clone());
    }
    let (of_objects, hurt): (Vec<_>, Vec<_>) =
        checked.into_iter().map(|it| (it.findings, it.hurt)).unzip();
    let of_releases = of_releases(&installation, upgrade)?;
    let stop = Vec::from_iter(stop(request, &comparison, reading));
    let findings = [
        of_objects.concat(),
        tried.findings,
        of_releases,
        of_hazards,
        stop,
    ]
    .concat();
    let findings = with_levels(findings, &config).findings;
    let changes: Vec<Change> = comparison.changes().into_iter().cloned().collect();
    let excerpts = if reading.excerpts {
        let new = Quotable::of_chart(chart);
        excerpts::read(&changes, &findings, &Quotable::default(), &new)
    } else {
        Excerpts::new()
    };
    let report = ChartReport {
        name: Some(comparison.name.clone()),
        path: Some(comparison.path.clone()),
        against: Some(against),
        old_version: comparison.old_version.clone(),
        new_version: Some(comparison.new_version.clone()),
        impact: comparison.impact(),
        plain_upgrade: comparison.plain_upgrade(),
        outcome: Some(forecast.outcome),
        deployer: Some(request.deployer),
        crds: comparison.crds(),
        changes,
        findings,
        excerpts,
        objects: Some([hurt.concat(), tried.hurt].concat()),
        purpose: Purpose::Preflight,
        ..ChartReport::with_remarks(remarks)
    };
    Ok(Preflight {
        report: Report::new(vec![redactor.report(report)]),
        comparison,
        release: name.clone(),
        namespace: namespace.clone(),
        context: cluster.kubectl.context()?,
        server: cluster.kubectl.server()?,
    })
}

fn locate<'a>(request: &PreflightRequest<'a>, chart: &Chart) -> Result<Installation<'a>> {
    let name = match (request.release, request.deployer) {
        (Some(name), _) => name,
        (None, DeployerKind::Argocd) => &chart.metadata.name,
        (None, _) => return Err(Error::Usage("name the release with --release".into())),
    };
    let cluster = Cluster::connect(request.address)?;
    let namespace = cluster.namespace()?;
    let stored = match request.deployer {
        DeployerKind::Helm => cluster.release_in(&namespace, name)?,
        DeployerKind::Flux => cluster.stored_release(name, &namespace)?,
        DeployerKind::Argocd => return Installation::new(cluster, name, Operation::Install, None),
    };
    if let Some(stored) = stored {
        let stored = stored.unblocked()?;
        let cluster = cluster.in_namespace(&stored.storage);
        return Installation::new(cluster, name, Operation::Upgrade, Some(stored.release));
    }
    // A mistyped name or namespace must not pass as a first install.
    match cluster.similar_release(name, &namespace, &chart.metadata.name)? {
        Some(similar) => Err(Error::Usage(format!(
            "the release {namespace}/{name} is not found; did you mean {similar}?"
        ))),
        None => Installation::new(cluster, name, Operation::Install, None),
    }
}

fn compare(installation: &Installation, rendering: &Rendering) -> Result<Comparison> {
    let Chart {
        metadata, files, ..
    } = rendering.chart;
    let (inventory, snapshot) = installation.render(rendering)?;
    let old_name = rendering.installed_chart.map(|it| it.metadata.name.clone());
    let installed = installation.release.as_ref();
    Ok(Comparison {
        outside: Vec::new(),
        paths: Vec::new(),
        name: metadata.name.clone(),
        path: files.path.clone(),
        old_name: old_name.filter(|name| *name != metadata.name),
        old_version: installed.map(|it| it.content.chart_version.clone()),
        new_version: metadata.version.clone(),
        evaluations: vec![installation.evaluate(&inventory, &snapshot, &metadata.version)?],
    })
}

/// Only a published chart has releases in between to look at.
fn stop(request: &PreflightRequest, comparison: &Comparison, reading: &Reading) -> Option<Finding> {
    let Source::Remote(remote) = Source::parse(request.chart) else {
        return None;
    };
    let hazards = &comparison.evaluations.first()?.hazards;
    let versions = [comparison.old_version.as_deref()?, &comparison.new_version];
    remote.version.as_ref()?;
    stopover::finding(hazards, &remote, versions, &reading.render)
}

fn check_objects(
    installation: &Installation,
    upgrade: &Upgrade,
    deleted: &BTreeSet<String>,
    show_values: bool,
    progress: &dyn Fn(ObjectsRead),
) -> Result<Vec<CheckedObjects>> {
    let mut results = Vec::new();
    for crd in &upgrade.crds {
        let is_deleted = deleted.contains(&crd.name);
        if let Some(mut check) = ObjectCheck::new(crd, is_deleted, upgrade.kube, show_values) {
            let unread = installation.feed(&mut check, |_, read| progress(read))?;
            results.push(check.finish(&unread));
        }
    }
    Ok(results)
}

/// What becomes of the objects of this release and of others.
fn of_releases(installation: &Installation, upgrade: &Upgrade) -> Result<Vec<Finding>> {
    let others = installation.other_releases(upgrade)?;
    let mut findings: Vec<Finding> = others.stranded.iter().map(Stranded::finding).collect();
    if let Some(said) = others.refusal {
        let message =
            format!("a release in another namespace may list a version that goes: {said}");
        let finding = Finding::new(Rule::ReleaseStranded, message);
        let help =
            "run this with the right to list Secrets in all namespaces, which the script needs too";
        findings.push(finding.help(help).with_level(Level::Warning));
    }
    let missing = installation.missing_fields(upgrade)?;
    findings.extend(missing.iter().map(|it| it.finding()));
    Ok(findings)
}
