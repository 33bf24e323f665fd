//! Finds the release that a script is to act on, and stops if it is not the one that the script is for.

use super::helm_flags::{HelmFlags, helm_only};
use super::request::{PrepareRequest, SyncStep};
use crate::cluster::{Run, Stop, Tell};
use crate::commands::installation::Installation;
use crate::input::chart::Chart;
use crate::input::cluster::{Cluster, StoredRelease};
use crate::input::source::remote::without_credentials;
use crate::input::tools::process::variable;
use crate::model::chart::Operation;
use crate::model::cluster::{History, InstalledRelease, Revision, RevisionContent};
use crate::schema::KubeVersion;
use crate::version;

const OLDEST_HELM: (u32, u32) = (3, 13);
const OLDEST_KUBECTL: KubeVersion = KubeVersion::v1(24);

pub struct Start<'a> {
    pub installation: Installation<'a>,
    /// The revision whose values count: for `helm rollback`, the one to go back to.
    pub revision: Option<u64>,
}

pub fn connect<'a>(request: &PrepareRequest<'a>) -> Run<Cluster<'a>> {
    if variable("HELM_KUBEAPISERVER").is_some() {
        return Err(helm_only("HELM_KUBEAPISERVER").into());
    }
    let cluster = Cluster::connect(request.address)?;
    if cluster.helm_version < OLDEST_HELM {
        let (major, minor) = cluster.helm_version;
        return Err(Stop::unchanged(format!(
            "this needs Helm 3.13 or later, and found {major}.{minor}."
        )));
    }
    if let Some(old) = cluster.kubectl_version.filter(|it| *it < OLDEST_KUBECTL) {
        return Err(Stop::unchanged(format!(
            "this needs kubectl 1.24 or later, and found {old}."
        )));
    }
    if let Some(meant) = request.server {
        let server = without_credentials(&cluster.kubectl.server()?);
        if server != meant {
            return Err(Stop::unchanged(format!(
                "this script is for the cluster at {meant}, and the context leads to {server}. Run `crdlint preflight` there."
            )));
        }
    }
    Ok(cluster)
}

pub fn find<'a>(
    cluster: Cluster<'a>,
    request: &PrepareRequest,
    flags: &HelmFlags,
    chart: Option<&Chart>,
    tell: Tell,
) -> Run<Start<'a>> {
    let name = request.release;
    let namespace = cluster.namespace()?;
    let stored = match (request.step, request.storage_namespace) {
        (None, _) => cluster.release_in(&namespace, name)?,
        (Some(_), Some(storage)) => cluster
            .release_in(storage, name)?
            .filter(|it| it.is_for(&namespace)),
        (Some(_), None) => cluster.stored_release(name, &namespace)?,
    };
    let deployed = stored.as_ref().map(|it| &it.release.content);
    require_names(request, chart, deployed)?;
    let Some(StoredRelease {
        storage,
        history,
        release,
    }) = stored
    else {
        let operation = without_release(request, flags, &namespace, tell)?;
        return Ok(Start {
            installation: Installation::new(cluster, name, operation, None)?,
            revision: None,
        });
    };
    if let Some(why) = history.blocked(&storage) {
        return Err(Stop::unchanged(why));
    }
    if request.step.is_some() {
        tell(&format!(
            "Using the values of the release {name}, which is stored in {storage}."
        ));
    }
    let version = chart.map_or(request.version, |it| &it.metadata.version);
    require_direction(request, &release.content, version)?;
    let cluster = cluster.in_namespace(&storage);
    let mut revision = release.revision;
    let (operation, from) = if request.runs_rollback() {
        revision = revision_to_restore(request, &history, &release)?;
        // Unlike an upgrade, a rollback starts from the last revision, even if that failed.
        (Operation::Rollback, history.revisions.last())
    } else if request.step == Some(SyncStep::After) {
        let synced = history.base().map(|it| &it.chart);
        (
            Operation::Upgrade,
            history.last_good(|it| Some(&it.chart) != synced),
        )
    } else {
        (Operation::Upgrade, None)
    };
    let release = match from {
        Some(from) if from.number != release.revision => {
            cluster.release_at(&history, from.number)?
        }
        _ => release,
    };
    Ok(Start {
        installation: Installation::new(cluster, name, operation, Some(release))?,
        revision: Some(revision),
    })
}

fn without_release(
    request: &PrepareRequest,
    flags: &HelmFlags,
    namespace: &str,
    tell: Tell,
) -> Run<Operation> {
    let missing = format!(
        "found no Helm release {} for the namespace {namespace}.",
        request.release
    );
    match request.step {
        None if request.may_install => Ok(Operation::Install),
        None => Err(Stop::unchanged(format!("crdlint {missing}"))),
        Some(_) if flags.values.is_empty() => Err(Stop::unchanged(format!(
            "crdlint {missing}\n\
             Under Flux, set RELEASE to the name that it gives the release, and STORAGE_NAMESPACE to where it stores it.\n\
             Argo CD stores no values, so pass yours with --values. --values=/dev/null stands for the defaults."
        ))),
        Some(_) => {
            tell(&format!(
                "crdlint {missing} Only the values that you passed count."
            ));
            Ok(Operation::Upgrade)
        }
    }
}

fn require_names(
    request: &PrepareRequest,
    chart: Option<&Chart>,
    deployed: Option<&RevisionContent>,
) -> Run {
    let given = chart.map(|it| ("CHART is", &it.metadata.name));
    let planned = Vec::from_iter(
        request.chart_names.iter().chain(
            given
                .map(|it| it.1)
                .filter(|_| request.chart_names.is_empty()),
        ),
    );
    let running = deployed.map(|it| ("the release runs", &it.chart_name));
    match (
        planned.first(),
        given
            .into_iter()
            .chain(running)
            .find(|(_, name)| !planned.contains(name)),
    ) {
        (Some(meant), Some((subject, other))) => Err(Stop::unchanged(format!(
            "this script is for the chart {meant}, and {subject} the chart {other}. \
             If the chart was renamed, write the script with --against and the old chart."
        ))),
        _ => Ok(()),
    }
}

fn require_direction(request: &PrepareRequest, deployed: &RevisionContent, target: &str) -> Run {
    let running = &deployed.chart_version;
    let both = version::parse(running).zip(version::parse(target));
    let Some(order) = both.map(|(running, target)| running.cmp_precedence(&target)) else {
        return Ok(());
    };
    let why = if request.step == Some(SyncStep::After) && order.is_ne() {
        format!("the release is at {running}, so it has not been synced to {target} yet.")
    } else if request.is_rollback && order.is_lt() && request.revision.is_none() {
        format!("the release is at {running}, which is older than {target}.")
    } else if !request.is_rollback && order.is_gt() && request.chart_names.len() < 2 {
        format!(
            "the release is at {running}, which is past {target}. `crdlint plan --rollback` writes the way back."
        )
    } else {
        return Ok(());
    };
    Err(Stop::unchanged(why))
}

fn revision_to_restore(
    request: &PrepareRequest,
    history: &History,
    deployed: &InstalledRelease,
) -> Run<u64> {
    let wanted = version::parse(request.version);
    let names = request
        .chart_names
        .iter()
        .chain([&deployed.content.chart_name]);
    let has_version =
        |it: &Revision| wanted.is_some() && names.clone().any(|name| it.version_of(name) == wanted);
    let found = history.last_good(has_version).map(|it| it.number);
    request.revision.or(found).ok_or_else(|| {
        Stop::unchanged(format!(
            "no revision of {} has version {}. Set REVISION.",
            request.release, request.version
        ))
    })
}
