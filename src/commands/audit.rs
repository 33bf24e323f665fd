//! Every Helm release of a cluster against the live CRDs. It only reads.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::progress::Progress;
use crate::error::{Error, Result};
use crate::input::cluster::{Cluster, ListedRelease, ReleaseList, SnapshotRequest};
use crate::input::tools::kubectl::Address;
use crate::judge::audit::{self, AuditedRelease, ReleaseFacts};
use crate::model::chart::Metadata;
use crate::model::cluster::Crds;
use crate::report::{ChartReport, CrdEntry, Finding, Purpose, ReleaseName, Report};
use crate::schema::KubeVersion;

/// With a namespace in `address`, only the releases that are stored there.
pub fn run(address: &Address, progress: &dyn Progress) -> Result<Report> {
    let cluster = Cluster::connect(address)?;
    let ReleaseList { releases, refusal } = match address.namespace {
        Some(_) => ReleaseList {
            releases: cluster.releases_here()?,
            refusal: None,
        },
        None => cluster.all_releases()?,
    };
    progress.add(releases.len());
    let of_release = |listed: &ListedRelease| {
        let name = ReleaseName {
            name: listed.name.clone(),
            namespace: Some(listed.namespace.clone()),
        };
        let audited = examine(&cluster, listed, address.context.as_deref());
        progress.step();
        (name, audited)
    };
    let mut audited: Vec<(ReleaseName, Result<AuditedRelease>)> =
        releases.par_iter().map(of_release).collect();
    audited.sort_by_key(|(name, _)| (name.namespace.clone(), name.name.clone()));

    let crds: Vec<(&ReleaseName, &[CrdEntry])> = audited
        .iter()
        .map(|(name, audited)| (name, audited.as_ref().map_or(&[][..], |it| &it.crds)))
        .collect();
    let mut shared = audit::shared(&crds);
    let charts = audited
        .into_iter()
        .enumerate()
        .map(|(index, (name, audited))| {
            report(name, audited, shared.remove(&index).unwrap_or_default())
        });
    let unseen = refusal.map(|said| ChartReport {
        name: Some("other namespaces".into()),
        error: Some(format!(
            "{said}; with --namespace, one namespace is audited alone"
        )),
        purpose: Purpose::Audit,
        ..ChartReport::default()
    });
    Ok(Report {
        if_empty: Some("there is no Helm release. Argo CD keeps none; use `crdlint preflight --deployer argocd` for its charts".into()),
        ..Report::new(charts.chain(unseen).collect())
    })
}

fn examine(
    cluster: &Cluster,
    listed: &ListedRelease,
    context: Option<&str>,
) -> Result<AuditedRelease> {
    let ListedRelease {
        name, namespace, ..
    } = listed;
    let (storage, release) = cluster.stored_release(name, namespace)?.ok_or_else(|| {
        Error::tool(
            "helm",
            format!("lists the release {name}, and cannot find where it is stored"),
        )
    })?;
    let content = &release.content;
    let snapshot = cluster.in_namespace(&storage).snapshot(SnapshotRequest {
        name,
        namespace,
        release: Some(&release),
        named: Crds::new(),
        new_chart: &Metadata {
            name: content.chart_name.clone(),
            version: content.chart_version.clone(),
            ..Metadata::default()
        },
        wanted: &Crds::new(),
    })?;
    let kube = KubeVersion::parse(&cluster.server_version);
    Ok(ReleaseFacts {
        release: &release,
        storage: &storage,
        snapshot: &snapshot,
        kube,
        context,
    }
    .judge())
}

fn report(
    release: ReleaseName,
    audited: Result<AuditedRelease>,
    shared: Vec<Finding>,
) -> ChartReport {
    let own = match audited {
        Ok(audited) => ChartReport {
            name: Some(audited.chart),
            new_version: Some(audited.version),
            impact: audited
                .crds
                .iter()
                .map(|crd| crd.impact)
                .max()
                .unwrap_or_default(),
            crds: audited.crds,
            findings: gravest_first([audited.findings, shared].concat()),
            ..ChartReport::with_remarks(audited.remarks)
        },
        Err(error) => ChartReport {
            error: Some(error.to_string()),
            ..ChartReport::default()
        },
    };
    ChartReport {
        release: Some(release),
        purpose: Purpose::Audit,
        ..own
    }
}

fn gravest_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (Reverse(finding.level), finding.rule));
    findings
}
