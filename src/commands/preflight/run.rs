//! Finds the release, and joins what its cluster shows into a report.

use std::collections::BTreeSet;

use super::evaluate::{Installation, evaluate};
use super::forecast;
use crate::commands::excerpts::{self, Quotable};
use crate::commands::reading::Reading;
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::chart::values::{error_without_values, without_values};
use crate::input::cluster::Cluster;
use crate::input::gitops::manifests;
use crate::input::render::Scope;
use crate::input::tools::kubectl::Address;
use crate::judge::Comparison;
use crate::judge::live_objects::{self, Census, CensusResult};
use crate::judge::manifest_objects::{self, CrdFate};
use crate::judge::upgrade::Upgrade;
use crate::model::cluster::InstalledRelease;
use crate::remark::{Remark, RemarkId};
use crate::report::excerpt::Excerpts;
use crate::report::{Change, ChartReport, DeployerKind, Purpose, Report};
use crate::words;
use crate::yaml::Json;

pub struct PreflightRequest<'a> {
    pub chart: &'a str,
    /// Under Argo CD, it may be left to the chart's name.
    pub release: Option<&'a str>,
    pub deployer: DeployerKind,
    /// Manifests to try, beside the live objects.
    pub objects: &'a [String],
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
    pub release: String,
    pub namespace: String,
}

/// How far the reading of one kind has come.
pub struct ObjectsRead<'a> {
    pub crd: &'a str,
    pub read: u64,
    pub total: u64,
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
    let name = match (request.release, request.deployer) {
        (Some(name), _) => name,
        (None, DeployerKind::Argocd) => &chart.metadata.name,
        (None, _) => return Err(Error::Usage("name the release with --release".into())),
    };
    let manifests = manifests::given(&reading.opener, request.objects)?;
    let Located {
        cluster,
        namespace,
        release,
    } = Located::find(
        Cluster::connect(request.address)?,
        name,
        request.deployer,
        chart,
    )?;
    let values = match &release {
        Some(release) => cluster.values(release)?,
        None => Json::Null,
    };
    let installation = Installation {
        name,
        namespace: &namespace,
        release: release.as_ref(),
        values: &values,
        chart,
        installed_chart: named.as_ref().map(|named| &named.chart),
    };
    let evaluation = evaluate(&cluster, &installation, &reading.render, request.scope)
        .map_err(|error| error_without_values(error, &values))?;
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
    let upgrade = comparison
        .evaluations
        .iter()
        .find_map(|it| it.upgrade.as_ref());
    let upgrade = upgrade
        .ok_or_else(|| Error::input(&chart.files.path, "was not compared with the cluster"))?;
    let (forecast, of_hazards) = forecast::of(
        &comparison,
        upgrade,
        request.deployer,
        cluster.deployment(request.deployer, name, &namespace)?,
    );
    let censuses = examine_objects(
        &cluster,
        upgrade,
        &forecast.deleted,
        request.show_values,
        progress,
    )?;
    let tried = manifest_objects::check(
        &CrdFate::in_upgrade(upgrade, &forecast.deleted),
        &manifests,
        upgrade.kube,
    );

    let mut remarks = Vec::new();
    let against = match request.deployer {
        DeployerKind::Argocd => "the cluster's CRDs".into(),
        DeployerKind::Helm | DeployerKind::Flux => format!("release {namespace}/{name}"),
    };
    if release.is_none() && request.deployer != DeployerKind::Argocd {
        remarks.push(Remark::new(
            RemarkId::FirstInstall,
            format!("there is no {against}, so this is a check of its first install"),
        ));
    }
    remarks.extend(
        comparison
            .remarks()
            .into_iter()
            .map(|remark| Remark::new(remark.id, without_values(remark.text, &values))),
    );
    remarks.extend(
        forecast
            .remarks
            .into_iter()
            .chain(live_objects::remark(&censuses))
            .chain(tried.remark),
    );
    remarks.extend(
        [&new]
            .into_iter()
            .chain(&named)
            .flat_map(|loaded| loaded.remarks.clone()),
    );
    let (of_objects, hurt): (Vec<_>, Vec<_>) = censuses
        .into_iter()
        .map(|it| (it.findings, it.hurt))
        .unzip();
    let changes: Vec<Change> = comparison.changes().into_iter().cloned().collect();
    let findings = [of_objects.concat(), tried.findings, of_hazards].concat();
    let excerpts = if reading.excerpts {
        excerpts::read(
            &changes,
            &findings,
            &Quotable::default(),
            &Quotable::of_chart(chart),
        )
    } else {
        Excerpts::new()
    };
    let report = Report::new(vec![ChartReport {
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
    }]);
    Ok(Preflight {
        report,
        comparison,
        release: name.into(),
        namespace,
    })
}

/// A release, or the place for one.
struct Located<'a> {
    /// It is set to the namespace that stores the release.
    cluster: Cluster<'a>,
    namespace: String,
    release: Option<InstalledRelease>,
}

impl<'a> Located<'a> {
    fn find(
        cluster: Cluster<'a>,
        name: &str,
        deployer: DeployerKind,
        chart: &Chart,
    ) -> Result<Self> {
        let found = match deployer {
            DeployerKind::Helm => cluster
                .release(name)?
                .map(|release| (cluster.clone(), release)),
            DeployerKind::Flux => {
                let stored = cluster.stored_release(name, &cluster.namespace()?)?;
                stored.map(|(storage, release)| (cluster.in_namespace(&storage), release))
            }
            DeployerKind::Argocd => {
                return Ok(Self {
                    namespace: cluster.namespace()?,
                    cluster,
                    release: None,
                });
            }
        };
        Ok(match found {
            Some((cluster, release)) => Self {
                cluster,
                namespace: release.content.namespace.clone(),
                release: Some(release),
            },
            None => Self {
                namespace: namespace_of_first_install(&cluster, name, chart)?,
                cluster,
                release: None,
            },
        })
    }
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

fn examine_objects(
    cluster: &Cluster,
    upgrade: &Upgrade,
    deleted: &BTreeSet<String>,
    show_values: bool,
    progress: &dyn Fn(ObjectsRead),
) -> Result<Vec<CensusResult>> {
    let mut results = Vec::new();
    for crd in &upgrade.crds {
        let Some(mut census) =
            Census::new(crd, deleted.contains(&crd.name), upgrade.kube, show_values)
        else {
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
