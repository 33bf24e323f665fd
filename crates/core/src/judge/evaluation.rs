//! The facts about two versions of a chart under one set of values. No policy is applied here.

use std::collections::{BTreeMap, BTreeSet};

use super::chart_diff::{self, CrdPair, VersionLabels};
use super::install;
use super::upgrade::{self, Deployer, Hazard, Plan, ReleaseHazard, Upgrade, live_hazards, remedy};
use super::{kubernetes, validity};
use crate::error::Result;
use crate::model::cluster::{DryRun, Records};
use crate::model::inventory::{Inventory, UnreadFile};
use crate::remark::{Remark, RemarkId};
use crate::report::{Change, CrdEntry, Outcome, PlainUpgrade};
use crate::schema::KubeVersion;

#[derive(Debug, Clone, Default)]
pub struct Evaluation {
    /// The configured profile whose values were added to the given ones.
    pub profile: Option<String>,
    pub crds: Vec<CrdEntry>,
    pub changes: Vec<Change>,
    /// `None` for a chart's first release.
    pub upgrade: Option<Upgrade>,
    pub hazards: Vec<Hazard>,
    /// The CRDs whose changes a plain upgrade does not bring to the cluster.
    pub undelivered: BTreeSet<String>,
    /// The CRDs whose only change is the chart's or the app's version inside them.
    pub only_version_differs: BTreeSet<String>,
    /// The CRDs that `helm show crds` prints, if that is all of them and nothing else, in Helm 3 as in Helm 4.
    pub shown_by_helm: Option<BTreeSet<String>>,
    /// The changed files that look like part of a CRD, and reached no comparison.
    pub unread_files: Vec<String>,
    pub remarks: Vec<Remark>,
}

impl Evaluation {
    /// With each change at the worst that any object can meet.
    pub fn new(inventory: &Inventory, labels: &VersionLabels) -> Result<Self> {
        Self::weighed(inventory, labels, |change| change)
    }

    /// With each change as a release answers for it.
    pub fn of_release(
        profile: Option<&str>,
        inventory: &Inventory,
        labels: &VersionLabels,
    ) -> Result<Self> {
        Ok(Self {
            profile: profile.map(Into::into),
            ..Self::weighed(inventory, labels, Change::in_practice)?
        })
    }

    fn weighed(
        inventory: &Inventory,
        labels: &VersionLabels,
        weigh: fn(Change) -> Change,
    ) -> Result<Self> {
        let kube = inventory.kube;
        let (pairs, mut invalid) = rayon::join(
            || chart_diff::pair(&inventory.old, &inventory.new, labels, kube),
            || validity::check(inventory),
        );
        let weighed = |pair| CrdPair::with_each_change(pair, weigh);
        let pairs: Vec<CrdPair> = pairs?.into_iter().map(weighed).collect();
        invalid.extend(
            pairs
                .iter()
                .filter_map(|pair| validity::back_to_v1beta1(pair, kube)),
        );
        let upgrade = inventory
            .state
            .as_ref()
            .map(|state| Upgrade::new(inventory, state, &pairs));

        let mut hazards: Vec<Hazard> = invalid.into_iter().map(Hazard::Invalid).collect();
        hazards.extend(
            kubernetes::hazards(inventory)
                .into_iter()
                .map(Hazard::Server),
        );
        let changed = pairs
            .iter()
            .filter(|pair| !pair.changes.is_empty())
            .map(|pair| pair.name)
            .collect();
        hazards.extend(
            install::faults(inventory, &changed)
                .into_iter()
                .map(Hazard::Install),
        );
        let mut undelivered = BTreeSet::new();
        if let Some(upgrade) = &upgrade {
            hazards.extend(upgrade::hazards(upgrade, inventory.release_size.as_ref()));
            let stale = upgrade
                .crds
                .iter()
                .filter(|crd| crd.differs() && !crd.in_manifest && !crd.is_applied_by_job());
            undelivered.extend(stale.map(|crd| crd.name.clone()));
        }
        let refused_values = inventory
            .values_faults
            .iter()
            .cloned()
            .map(ReleaseHazard::ValuesRefused);
        hazards.extend(refused_values.map(Hazard::Release));

        let changes = chart_diff::changes(pairs.iter().map(|pair| pair.changes.as_slice()));
        let mut only_version_differs = BTreeSet::from_iter(changes.iter().map(|it| it.crd.clone()));
        for change in changes.iter().filter(|change| !labels.explain(change)) {
            only_version_differs.remove(&change.crd);
        }
        let is_unread = |file: &&UnreadFile| changes.is_empty() || !file.may_be_compared;
        let unread_files = inventory.unread_files.iter().filter(is_unread);
        let unread_files = unread_files.map(|it| it.file.clone()).collect();
        let mut remarks = inventory.remarks.clone();
        let newest = KubeVersion::NEWEST_KNOWN;
        if let Some(kube) = kube.filter(|kube| *kube > newest && !changes.is_empty()) {
            let text =
                format!("crdlint knows Kubernetes up to {newest}, and judged {kube} by that");
            remarks.push(Remark::new(RemarkId::KubernetesUnknown, text));
        }
        Ok(Self {
            profile: None,
            crds: pairs.iter().map(CrdPair::entry).collect(),
            only_version_differs,
            unread_files,
            changes: changes.into_iter().cloned().collect(),
            upgrade,
            hazards,
            undelivered,
            shown_by_helm: inventory.shown_by_helm.clone(),
            remarks,
        })
    }

    /// As [`Self::new`], with the hazards that a cluster's past and its server's answers add.
    pub fn of_cluster(
        inventory: &Inventory,
        labels: &VersionLabels,
        records: &Records,
        dry_runs: &BTreeMap<String, DryRun>,
    ) -> Result<Self> {
        let modelled = Self::new(inventory, labels)?;
        let Some(upgrade) = &modelled.upgrade else {
            return Ok(modelled);
        };
        let plan = Plan::new(
            modelled
                .hazards
                .iter()
                .flat_map(|hazard| remedy(hazard, Deployer::Helm3)),
        );
        let answered = upgrade.crds.iter().filter_map(|crd| {
            live_hazards::of_dry_run(crd, dry_runs.get(&crd.name)?, &modelled.hazards)
        });
        // What is only untidy in the chart is for its maintainers.
        let concerns_operator = |hazard: &&Hazard| !matches!(hazard, Hazard::Install(fault) if fault.outcome(true) == Outcome::Ok);
        let hazards = live_hazards::of_past(upgrade, records, &plan)
            .into_iter()
            .chain(answered)
            .chain(modelled.hazards.iter().filter(concerns_operator).cloned())
            .collect();
        let remarks = modelled
            .remarks
            .iter()
            .cloned()
            .chain(live_hazards::unrecorded(upgrade, records))
            .collect();
        Ok(Self {
            hazards,
            remarks,
            ..modelled
        })
    }

    pub fn plain_upgrade(&self) -> Option<PlainUpgrade> {
        self.upgrade
            .as_ref()
            .map(|_| upgrade::plain_upgrade(&self.hazards))
    }
}
