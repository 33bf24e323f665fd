//! The findings of an audit.

use std::collections::BTreeMap;

use super::repair::RepairCommands;
use super::standing::{CrdStanding, migration_may_erase};
use crate::model::cluster::{InstalledRelease, LiveCrd, Owner, Snapshot};
use crate::remark::{Remark, RemarkId};
use crate::report::{CrdEntry, Delivery, Finding, Impact, Level, ReleaseName, Status};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::words::{all_of, some_of};

/// What was read of one release.
pub struct ReleaseFacts<'a> {
    pub release: &'a InstalledRelease,
    pub storage: &'a str,
    pub snapshot: &'a Snapshot,
    pub kube: Option<KubeVersion>,
    /// The context that repairs have to name.
    pub context: Option<&'a str>,
}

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
    installed: &'a Crd,
    live: Option<&'a LiveCrd>,
    standing: CrdStanding,
}

impl AuditedCrd<'_> {
    fn needs_repair(&self) -> bool {
        self.live.is_none() || !self.standing.behind.is_empty()
    }

    /// Whether the chart's CRD can be applied with no look at the objects.
    fn is_safe_to_apply(&self) -> bool {
        self.live.is_none_or(|live| {
            self.standing.impact < Impact::Breaking
                && live.crd.webhook.is_none()
                && !matches!(live.owner, Owner::Other(_))
        })
    }
}

impl ReleaseFacts<'_> {
    pub fn judge(&self) -> AuditedRelease {
        let Snapshot { state, records, .. } = self.snapshot;
        let mut crds = Vec::new();
        for (name, installed) in &records.installed {
            let live = state.crds.get(name);
            let standing =
                live.map(|live| CrdStanding::of(&live.crd, installed, records, self.kube));
            crds.push(AuditedCrd {
                installed,
                live,
                standing: standing.unwrap_or_default(),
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
                    .map(|finding| finding.about(&crd.installed.name)),
            );
        }
        findings.extend(self.without_keep(&crds));
        let content = &self.release.content;
        AuditedRelease {
            chart: content.chart_name.clone(),
            version: content.chart_version.clone(),
            crds: crds.iter().map(|crd| self.entry(crd)).collect(),
            findings,
            remarks: Vec::from_iter(self.unseen()),
        }
    }

    fn commands(&self) -> RepairCommands<'_> {
        RepairCommands {
            release: self.release,
            storage: self.storage,
            context: self.context,
        }
    }

    fn file_of(&self, crd: &AuditedCrd) -> Option<&String> {
        self.release.content.crd_files.get(&crd.installed.name)
    }

    fn is_template(&self, crd: &AuditedCrd) -> bool {
        self.release
            .content
            .managed_crds
            .iter()
            .any(|it| it.name == crd.installed.name)
    }

    fn behind(&self, crd: &AuditedCrd, all: &[AuditedCrd]) -> Option<Finding> {
        let name = &crd.installed.name;
        let version = &self.release.content.chart_version;
        let message = match (crd.live, &crd.standing.behind[..]) {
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
        let needs_script = |it: &AuditedCrd| {
            it.needs_repair() && (self.file_of(it).is_none() || !it.is_safe_to_apply())
        };
        let is_safe = |file: &&String| {
            !all.iter().any(|it| {
                needs_script(it) || self.file_of(it) == Some(file) && !it.is_safe_to_apply()
            })
        };
        let help = match self.file_of(crd).filter(is_safe) {
            Some(file) => format!(
                "apply it from the chart that the release stores, which takes nothing away:\n  {}",
                self.commands().apply(file)
            ),
            None => format!(
                "write a script that repairs all of them, and run it once you have mended the objects that `preflight` names (REPO is your name for the chart's repository):\n  {}",
                self.commands().script()
            ),
        };
        Some(
            Finding::new(Rule::CrdBehind, message)
                .help(help)
                .with_level(Level::Error),
        )
    }

    fn ahead(&self, crd: &AuditedCrd) -> Option<Finding> {
        if crd.standing.ahead.is_empty() {
            return None;
        }
        let message = format!(
            "{} is ahead of the installed chart ({}), which would take away {}",
            crd.installed.name,
            self.release.content.chart_version,
            some_of(&crd.standing.ahead, 3)
        );
        let help = "do not apply this chart's CRD; upgrade the release to a chart that is as new as the CRD";
        Some(Finding::new(Rule::CrdAhead, message).help(help))
    }

    fn old_versions(&self, crd: &AuditedCrd) -> Option<Finding> {
        let live = crd.live?;
        let storage = live.crd.storage_version()?;
        let mut old = live.stored_versions();
        old.retain(|version| *version != storage.name);
        if old.is_empty() {
            return None;
        }
        let message = format!(
            "objects of {} may still be stored as {}, so the server refuses a CRD that drops that",
            live.crd.name,
            all_of(&old)
        );
        let help = if !storage.served
            || old
                .iter()
                .any(|version| migration_may_erase(&live.crd, version, self.kube))
        {
            format!(
                "rewriting them as {} may erase fields. When a chart drops the old version, upgrade with the script of \
                 `crdlint preflight --format script`, which names those objects and saves them first",
                storage.name
            )
        } else {
            format!(
                "rewrite them as {}:\n  {}",
                storage.name,
                self.commands().migrate(&live.crd, &storage.name)
            )
        };
        Some(Finding::new(Rule::StoredVersionOld, message).help(help))
    }

    /// An upgrade reads `keep` from the live CRD, and an uninstall from the release's manifest.
    fn without_keep(&self, crds: &[AuditedCrd]) -> Option<Finding> {
        let managed: Vec<(&Crd, &LiveCrd)> = crds
            .iter()
            .filter(|crd| self.is_template(crd))
            .filter_map(|crd| Some((crd.installed, crd.live?)))
            .collect();
        let lacks_keep = |crd: &Crd| {
            crd.annotations
                .get("helm.sh/resource-policy")
                .is_none_or(|policy| policy != "keep")
        };
        let in_manifest: Vec<&str> = managed
            .iter()
            .filter(|(crd, _)| lacks_keep(crd))
            .map(|(crd, _)| crd.name.as_str())
            .collect();
        let in_cluster: Vec<&str> = managed
            .iter()
            .filter(|(_, live)| !live.kept)
            .map(|(crd, _)| crd.name.as_str())
            .collect();
        let value = "only the chart can guard it against an uninstall, so set its value for `keep` if it has one";
        if let [first, ..] = in_cluster[..] {
            let message = format!(
                "without helm.sh/resource-policy: keep, Helm can delete every object of {}",
                some_of(&in_cluster, 2)
            );
            let help = format!(
                "{value}. Against an upgrade or a rollback, run:\n  {}",
                self.commands().keep(&in_cluster)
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
        let delivery = match self.file_of(crd) {
            _ if self.is_template(crd) => Delivery::Template,
            Some(_) => Delivery::CrdsDir,
            None => Delivery::Hook,
        };
        CrdEntry {
            name: crd.installed.name.clone(),
            status: match crd.live {
                None => Status::Added,
                Some(_) if crd.standing.impact > Impact::None => Status::Changed,
                Some(_) => Status::Unchanged,
            },
            impact: crd.standing.impact,
            enabled: true,
            old_delivery: None,
            new_delivery: Some(delivery),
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
    let message = format!("{} belongs to the release {release}", crd.installed.name);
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
