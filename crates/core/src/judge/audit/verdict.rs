//! The findings of an audit.

use std::collections::BTreeMap;

use super::facts::ReleaseFacts;
use crate::judge::drift::Drift;
use crate::model::chart::Shipped;
use crate::model::cluster::{LiveCrd, Owner, Snapshot};
use crate::remark::{Remark, RemarkId};
use crate::report::{CrdEntry, Delivery, Finding, Impact, Level, ReleaseName, Status};
use crate::rules::Rule;
use crate::words::{all_of, some_of};

/// The result for one release. It holds no schema, so that all of a cluster's fit in memory.
pub struct AuditedRelease {
    pub chart: String,
    pub version: String,
    pub crds: Vec<CrdEntry>,
    pub findings: Vec<Finding>,
    pub remarks: Vec<Remark>,
}

/// A CRD of the chart, and how the cluster has it.
struct AuditedCrd<'a> {
    installed: &'a Shipped,
    live: Option<&'a LiveCrd>,
    drift: Drift,
}

impl AuditedCrd<'_> {
    /// Its file in `crds/`.
    fn file(&self) -> Option<&String> {
        (self.installed.delivery == Delivery::CrdsDir).then_some(&self.installed.file)
    }

    fn needs_repair(&self) -> bool {
        self.live.is_none() || !self.drift.behind.is_empty()
    }

    /// Whether the chart's CRD can be applied with no look at the objects.
    fn is_safe_to_apply(&self) -> bool {
        self.live.is_none_or(|live| {
            self.drift.impact < Impact::Breaking
                && live.crd.webhook.is_none()
                && !matches!(live.owner, Owner::Other(_))
        })
    }
}

impl ReleaseFacts<'_> {
    pub fn judge(&self) -> AuditedRelease {
        let Snapshot { state, records, .. } = self.snapshot;
        let mut crds = Vec::new();
        let content = &self.release.content;
        for installed in records.installed.keys().filter_map(|it| content.crd(it)) {
            let live = state.crds.get(&installed.crd.name);
            let drift = live.map(|live| Drift::of(live, records, None, self.kube));
            crds.push(AuditedCrd {
                installed,
                live,
                drift: drift.unwrap_or_default(),
            });
        }
        let mut findings: Vec<Finding> = Vec::new();
        for crd in &crds {
            let found = [
                self.behind(crd, &crds),
                self.ahead(crd),
                owned_elsewhere(crd),
                self.old_versions(crd),
            ];
            findings.extend(
                found
                    .into_iter()
                    .flatten()
                    .map(|finding| finding.about(&crd.installed.crd.name)),
            );
        }
        findings.extend(self.without_keep(&crds));
        findings.extend(self.of_own_objects());
        findings.extend(self.abandoned.iter().map(|it| self.left_behind(it)));
        AuditedRelease {
            chart: content.chart_name.clone(),
            version: content.chart_version.clone(),
            crds: crds.iter().map(|crd| self.entry(crd)).collect(),
            findings,
            remarks: Vec::from_iter(self.unseen()),
        }
    }

    fn behind(&self, crd: &AuditedCrd, all: &[AuditedCrd]) -> Option<Finding> {
        let name = &crd.installed.crd.name;
        let version = &self.release.content.chart_version;
        let message = match (crd.live, &crd.drift.behind[..]) {
            (None, _) => format!(
                "{name} is missing: the installed chart ({version}) has it, and the cluster does not"
            ),
            (Some(_), []) => return None,
            (Some(_), places) => format!(
                "{name} is behind the installed chart ({version}) at {}",
                some_of(places, 3)
            ),
        };
        // One script repairs them all, so it is offered for all if one needs it.
        let needs_script =
            |it: &AuditedCrd| it.needs_repair() && (it.file().is_none() || !it.is_safe_to_apply());
        let is_safe = |file: &&String| {
            !all.iter()
                .any(|it| needs_script(it) || it.file() == Some(file) && !it.is_safe_to_apply())
        };
        let help = match crd.file().filter(is_safe) {
            Some(file) => format!(
                "apply it from the chart that the release stores, which takes nothing away:\n  {}",
                self.repairs().apply(file)
            ),
            None => self.script_help(),
        };
        Some(
            Finding::new(Rule::CrdBehind, message)
                .help(help)
                .with_level(Level::Error),
        )
    }

    fn ahead(&self, crd: &AuditedCrd) -> Option<Finding> {
        if crd.drift.ahead.is_empty() {
            return None;
        }
        let message = format!(
            "{} is ahead of the installed chart ({}), which would take away {}",
            crd.installed.crd.name,
            self.release.content.chart_version,
            some_of(&crd.drift.ahead, 3)
        );
        let help = "do not apply this chart's CRD; upgrade the release to a chart that is as new as the CRD";
        Some(Finding::new(Rule::CrdAhead, message).help(help))
    }

    fn old_versions(&self, crd: &AuditedCrd) -> Option<Finding> {
        let live = crd.live?;
        let storage = live.crd.storage_version()?;
        let mut old = live.stored_versions.clone();
        old.retain(|version| *version != storage.name);
        if old.is_empty() {
            return None;
        }
        let message = format!(
            "objects of {} may still be stored as {}, so the server refuses a CRD that drops that",
            live.crd.name,
            all_of(&old)
        );
        let help = format!(
            "rewrite them as {}. This saves them first, and stops if a value would be erased:\n  {}",
            storage.name,
            self.repairs().site.migrate(&live.crd.name)
        );
        Some(Finding::new(Rule::StoredVersionOld, message).help(help))
    }

    /// An upgrade reads `keep` from the live CRD, and an uninstall from the release's manifest.
    fn without_keep(&self, crds: &[AuditedCrd]) -> Option<Finding> {
        let managed = crds
            .iter()
            .filter(|it| it.installed.delivery == Delivery::Template);
        let mut in_manifest = Vec::new();
        let mut in_cluster = Vec::new();
        for (shipped, live) in managed.filter_map(|it| Some((it.installed, it.live?))) {
            let name = shipped.crd.name.as_str();
            in_manifest.extend((!shipped.is_kept()).then_some(name));
            in_cluster.extend((!live.kept).then_some(name));
        }
        let value = "only the chart can guard it against an uninstall, so set its value for `keep` if it has one";
        if let [first, ..] = in_cluster[..] {
            let message = format!(
                "without helm.sh/resource-policy: keep, Helm can delete every object of {}",
                some_of(&in_cluster, 2)
            );
            let help = format!(
                "{value}. Against an upgrade or a rollback, run:\n  {}",
                self.repairs().keep(&in_cluster)
            );
            return Some(
                Finding::new(Rule::CrdKeepMissing, message)
                    .help(help)
                    .about(first),
            );
        }
        let first = in_manifest.first()?;
        let message = format!(
            "an uninstall deletes every object of {}, since `keep` is not in the release's manifest",
            some_of(&in_manifest, 2)
        );
        Some(
            Finding::new(Rule::CrdKeepMissing, message)
                .help(value)
                .with_level(Level::Note)
                .about(*first),
        )
    }

    fn unseen(&self) -> Option<Remark> {
        let subcharts = &self.release.content.subcharts;
        let text = format!(
            "Helm stores no crds/ of a subchart, so that of {} was not seen; `crdlint preflight CHART --against CHART` sees it",
            some_of(subcharts, 3)
        );
        (!subcharts.is_empty()).then(|| Remark::new(RemarkId::DependencyUnread, text))
    }

    fn entry(&self, crd: &AuditedCrd) -> CrdEntry {
        CrdEntry {
            name: crd.installed.crd.name.clone(),
            status: match crd.live {
                None => Status::Added,
                Some(_) if crd.drift.impact > Impact::None => Status::Changed,
                Some(_) => Status::Unchanged,
            },
            impact: crd.drift.impact,
            enabled: true,
            old_delivery: None,
            new_delivery: Some(crd.installed.delivery),
            subchart: None,
            kept: crd.live.is_some_and(|live| live.kept),
            gates: Vec::new(),
        }
    }
}

fn owned_elsewhere(crd: &AuditedCrd) -> Option<Finding> {
    let Owner::Other(release) = &crd.live?.owner else {
        return None;
    };
    let message = format!(
        "{} belongs to the release {release}",
        crd.installed.crd.name
    );
    Some(Finding::new(Rule::CrdOwnedElsewhere, message))
}

/// For each CRD that several releases ship, a finding for each of them, by its place in `releases`.
pub fn shared(releases: &[(&ReleaseName, &[CrdEntry])]) -> BTreeMap<usize, Vec<Finding>> {
    let mut shippers = BTreeMap::<&str, Vec<usize>>::new();
    for (index, (_, crds)) in releases.iter().enumerate() {
        for crd in *crds {
            shippers.entry(&crd.name).or_default().push(index);
        }
    }
    let mut findings = BTreeMap::<usize, Vec<Finding>>::new();
    for (name, indexes) in shippers
        .into_iter()
        .filter(|(_, indexes)| indexes.len() > 1)
    {
        for &index in &indexes {
            let others = indexes
                .iter()
                .filter(|&&other| other != index)
                .map(|&other| releases[other].0);
            let message = format!("{name} is shared with {}", some_of(others, 2));
            findings
                .entry(index)
                .or_default()
                .push(Finding::new(Rule::CrdShared, message).about(name));
        }
    }
    findings
}
