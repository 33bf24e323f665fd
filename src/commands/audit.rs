//! Every Helm release of a cluster against the live CRDs. It only reads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::progress::Progress;
use crate::error::{Error, Result};
use crate::input::cluster::{
    Cluster, Kind, Kinds, ListedRelease, ReleaseList, SnapshotRequest, StoredRelease,
};
use crate::input::tools::kubectl::Address;
use crate::judge::audit::{self, Abandoned, AuditedRelease, OwnObject, OwnState, ReleaseFacts};
use crate::judge::policy::with_levels;
use crate::model::chart::{Operation, Resource};
use crate::model::cluster::{Crds, Records, RevisionContent};
use crate::model::config::Config;
use crate::report::{ChartReport, CrdEntry, Finding, Purpose, ReleaseName, Report};
use crate::rules::Rule;
use crate::schema::KubeVersion;

/// With a namespace in `address`, only the releases that are stored there.
pub fn run(address: &Address, config: &Config, progress: &dyn Progress) -> Result<Report> {
    let cluster = Cluster::connect(address)?;
    let ReleaseList { releases, refusal } = match address.namespace {
        Some(_) => ReleaseList {
            releases: cluster.releases_here()?,
            refusal: None,
        },
        None => cluster.all_releases()?,
    };
    progress.add(releases.len());
    let kinds = Kinds::default();
    let of_release = |listed: &ListedRelease| {
        let name = ReleaseName {
            name: listed.name.clone(),
            namespace: Some(listed.namespace.clone()),
        };
        let audited = examine(&cluster, listed, &kinds);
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
    let shipped = crds.iter().flat_map(|(_, crds)| *crds);
    let shipped: BTreeSet<String> = shipped.map(|crd| crd.name.clone()).collect();
    let judge = |audited: AuditedRelease, shared: Vec<Finding>| {
        let mut findings = [audited.findings, shared].concat();
        // What one release has left behind, another may have taken over.
        let is_shipped =
            |it: &Finding| it.subject.as_ref().is_some_and(|crd| shipped.contains(crd));
        findings.retain(|it| it.rule != Rule::ObjectsLeftBehind || !is_shipped(it));
        AuditedRelease {
            findings: with_levels(findings, &config.for_chart(&audited.chart)).findings,
            ..audited
        }
    };
    let charts = audited
        .into_iter()
        .enumerate()
        .map(|(index, (name, audited))| {
            let shared = shared.remove(&index).unwrap_or_default();
            report(name, audited.map(|it| judge(it, shared)))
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

fn examine(cluster: &Cluster, listed: &ListedRelease, kinds: &Kinds) -> Result<AuditedRelease> {
    let ListedRelease {
        name, namespace, ..
    } = listed;
    let stored = cluster.stored_release(name, namespace)?.ok_or_else(|| {
        Error::tool(
            "helm",
            format!("lists the release {name}, and cannot find where it is stored"),
        )
    })?;
    let StoredRelease {
        storage, release, ..
    } = stored.unblocked()?;
    let snapshot = cluster.in_namespace(&storage).snapshot(SnapshotRequest {
        name,
        namespace,
        operation: Operation::Upgrade,
        release: Some(&release),
        named: Crds::new(),
        new_version: &release.content.chart_version,
        wanted: &Crds::new(),
        others: &[],
        needs_past: true,
    })?;
    let facts = ReleaseFacts {
        release: &release,
        storage: &storage,
        snapshot: &snapshot,
        own_objects: &own_objects(cluster, &release.content, kinds)?,
        abandoned: &abandoned(cluster, &snapshot.records)?,
        kube: KubeVersion::parse(&cluster.server_version),
        context: cluster.address.context.as_deref(),
    };
    Ok(facts.judge())
}

fn own_objects<'a>(
    cluster: &Cluster,
    content: &'a RevisionContent,
    kinds: &Kinds,
) -> Result<Vec<OwnObject<'a>>> {
    let mut by_kind = BTreeMap::<_, Vec<&Resource>>::new();
    for resource in &content.resources {
        by_kind
            .entry((&resource.api_version, &resource.kind))
            .or_default()
            .push(resource);
    }
    let mut objects = Vec::new();
    for resources in by_kind.values() {
        let Some(&first) = resources.first() else {
            continue;
        };
        match kinds.of(cluster, first)? {
            Kind::BuiltIn => {}
            Kind::NotServed => objects.push(OwnObject {
                resource: first,
                state: OwnState::NotServed,
            }),
            Kind::Custom(crd) => {
                let found = cluster.live_forms(&crd, resources, &content.namespace)?;
                objects.extend(found.into_iter().map(|(resource, live)| OwnObject {
                    resource,
                    state: OwnState::Served {
                        crd: crd.clone(),
                        live,
                    },
                }));
            }
        }
    }
    Ok(objects)
}

fn abandoned(cluster: &Cluster, records: &Records) -> Result<Vec<Abandoned>> {
    let earlier = BTreeSet::from_iter(records.earlier.iter().map(|crd| &crd.name));
    let mut abandoned = Vec::new();
    for name in earlier
        .into_iter()
        .filter(|it| !records.installed.contains_key(*it))
    {
        let Some(crd) = cluster.typed_crd(name)? else {
            continue;
        };
        let mut objects = 0;
        cluster.objects(&crd, &Vec::from_iter(crd.fullest_version()), |page| {
            objects += page.objects.len();
            Ok(())
        })?;
        abandoned.extend((objects > 0).then_some(Abandoned {
            crd: crd.name,
            objects,
        }));
    }
    Ok(abandoned)
}

fn report(release: ReleaseName, audited: Result<AuditedRelease>) -> ChartReport {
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
            findings: gravest_first(audited.findings),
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
