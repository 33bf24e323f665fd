//! The steps of a safe upgrade or rollback. Scripts and notes are both written from them, in this order:
//! check, save, migrate, apply, wait, adopt, keep, recreate, Helm, and last the CRDs that drop a version.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::Transition;
use crate::input::chart::Resource;
use crate::input::chart::values::merge;
use crate::schema::crd::Crd;
use crate::yaml::Json;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// By the CRD's name.
    pub crds: BTreeMap<String, CrdSteps>,
    /// Other resources that need `keep` before they leave the release: as it has them, and as the target chart does.
    pub keep: BTreeMap<Selection, Selection>,
    /// Resources that become hooks, which Helm runs and then deletes as part of the last release.
    pub remake_hooks: BTreeSet<Selection>,
    /// Other resources that hooks left and that enter the release, and whether they are rewritten first.
    pub adopt: BTreeMap<Selection, bool>,
    /// Resources with a changed immutable field, and whether their pods can stay.
    pub recreate: BTreeMap<Selection, bool>,
    /// Whether a CRD is a hook of this operation, which Helm 3 fails on.
    pub skip_hooks: bool,
    /// In a rollback: whether a kept resource comes back into the release, which Helm can fail on.
    pub takes_back: bool,
    /// In a rollback: resources that become hooks again, which Helm leaves as the newer release wrote them.
    pub restore_hooks: BTreeSet<Selection>,
    /// API groups that the chart must not see when it is rendered, or it would leave their CRDs out.
    pub hidden_groups: BTreeSet<String>,
    /// Whether `helm show crds` prints exactly the CRDs to apply, in Helm 3 as in Helm 4.
    pub applies_whole_crds_dir: bool,
    /// Why no script can do this safely.
    pub refusals: Vec<Refusal>,
}

/// Resources by their template, since their names depend on the release.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    pub template: String,
    pub kind: String,
}

impl Selection {
    pub(super) fn of(resource: &Resource) -> Self {
        Self {
            template: resource.template.clone(),
            kind: resource.kind.clone(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Refusal {
    pub reason: String,
    /// What a person can do instead.
    pub steps: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct CrdSteps {
    pub apply: bool,
    /// In a rollback: applied only on request, since going back drops what users wrote.
    pub optional: bool,
    pub is_new: bool,
    pub migration: Option<Migration>,
    /// A merge patch for what server-side apply leaves behind.
    pub leftovers: Option<Json>,
    /// Whether the conversion webhook has to be patched away before the CRD can be applied.
    pub drops_webhook: bool,
    /// Whether the live CRD may have `preserveUnknownFields: true`, which stays unless it is set to false.
    pub starts_pruning: bool,
    pub adopt: bool,
    pub keep: bool,
    /// Whether the old chart gives it `keep`, which a script sets again, since one cluster's values may have left it out.
    pub confirm_keep: bool,
    /// What objects lose. They are saved first.
    pub losses: Vec<String>,
    /// The file that holds the CRD, if `kubectl apply -f` can take it as it is.
    pub plain_file: Option<String>,
    /// The settings that switch the CRD on, if the given values do not.
    pub gates: Option<Vec<String>>,
}

/// Moving objects out of versions that the new CRD lacks.
#[derive(Debug, Clone)]
pub struct Migration {
    /// The version to store them in.
    pub target: String,
    /// Whether that has to happen under the live CRD, whose webhook or lack of one the new CRD changes.
    pub under_live_crd: bool,
    /// Whether the chart's CRD is applied after Helm has run. If not, Helm applies it.
    pub finish_by_hand: bool,
}

impl Plan {
    pub(super) fn steps(&mut self, name: &str) -> &mut CrdSteps {
        self.crds.entry(name.into()).or_default()
    }

    /// Adds the steps that take a cluster from `live` to `wanted` by hand.
    pub(super) fn apply(&mut self, live: Option<&Crd>, wanted: &Crd) {
        let steps = self.steps(&wanted.name);
        steps.apply = true;
        steps.is_new |= live.is_none();
        if let Some(live) = live {
            steps.leftovers = leftovers(live, wanted).or(steps.leftovers.take());
            steps.drops_webhook |= live.webhook.is_some() && wanted.webhook.is_none();
            steps.starts_pruning |= live.preserve_unknown_fields && !wanted.preserve_unknown_fields;
        }
    }

    /// Adds the steps for versions that `wanted` drops.
    pub(super) fn migrate(&mut self, live: &Crd, wanted: &Crd, finish_by_hand: bool) {
        let under_live_crd = live.webhook.is_some() || wanted.webhook.is_some();
        let usable = wanted
            .versions
            .iter()
            .filter(|version| match under_live_crd {
                true => live
                    .version(&version.name)
                    .is_some_and(|version| version.served),
                false => version.storage,
            });
        let Some(target) = usable
            .max_by_key(|version| version.storage)
            .filter(|version| version.served)
        else {
            return self.refusals.push(Refusal {
                reason: format!("{} keeps no served version that its objects can be converted to", wanted.name),
                steps: vec![
                    "Install a release that serves both the old and the new version, with its webhook running.".into(),
                    "Then write this script again, against that release.".into(),
                ],
            });
        };
        self.apply(Some(live), wanted);
        let steps = self.steps(&wanted.name);
        let finish_by_hand = finish_by_hand
            || steps
                .migration
                .as_ref()
                .is_some_and(|other| other.finish_by_hand);
        steps.migration = Some(Migration {
            target: target.name.clone(),
            under_live_crd,
            finish_by_hand,
        });
    }

    pub(super) fn refuse_immutable(&mut self, name: &str, field: &str) {
        self.refusals.push(Refusal {
            reason: format!("the {field} of {name} changes, which takes deleting the CRD and all its objects"),
            steps: vec![
                "Stop the controller, and save the objects:".into(),
                format!("  kubectl get {name} --all-namespaces --output=yaml >saved.yaml"),
                "Delete the CRD, which deletes the objects and whatever they own:".into(),
                format!("  kubectl delete crd {name}"),
                "Run Helm, and apply the chart's CRD if Helm does not.".into(),
                format!("In saved.yaml, adjust the {field} and remove each uid and resourceVersion. Then:"),
                "  kubectl create --filename=saved.yaml".into(),
            ],
        });
    }

    /// Completes the steps once all are known.
    pub(super) fn settle(&mut self, transitions: &[Transition]) {
        // The variant that the given values render comes last, and so decides.
        let (actual, other): (Vec<_>, Vec<_>) =
            transitions.iter().partition(|transition| transition.actual);
        for transition in other.into_iter().chain(actual) {
            let Some(steps) = self.crds.get_mut(&transition.name) else {
                continue;
            };
            // Applying as Helm strips the `keep` that Helm set.
            let leaves = transition.live.as_ref().is_some_and(|live| live.in_release)
                && !transition.in_manifest;
            steps.keep |= leaves && steps.apply;
            if let Some(wanted) = &transition.wanted {
                steps.plain_file = wanted.plain_file.then(|| wanted.file.clone());
                steps.gates = (!wanted.enabled).then(|| wanted.gates.clone());
            }
        }
    }

    /// The resources other than CRDs that have a step.
    pub fn selections(&self) -> impl Iterator<Item = &Selection> {
        let (kept, hooks) = (
            self.keep.keys().chain(self.keep.values()),
            self.remake_hooks.iter().chain(&self.restore_hooks),
        );
        kept.chain(hooks)
            .chain(self.adopt.keys())
            .chain(self.recreate.keys())
    }

    pub fn touches_other_resources(&self) -> bool {
        self.selections().next().is_some()
    }

    /// Whether Helm alone does it.
    pub fn is_plain(&self) -> bool {
        let idle = |steps: &CrdSteps| !(steps.apply || steps.adopt || steps.keep);
        self.crds.values().all(idle)
            && !self.touches_other_resources()
            && !self.skip_hooks
            && self.refusals.is_empty()
    }
}

/// The versions of `live` that `wanted` lacks.
pub(super) fn dropped_versions<'a>(live: &'a Crd, wanted: &Crd) -> Vec<&'a str> {
    live.versions
        .iter()
        .map(|version| version.name.as_str())
        .filter(|name| wanted.version(name).is_none())
        .collect()
}

/// The field that the server refuses to change, if one differs.
pub(super) fn immutable_difference(live: &Crd, wanted: &Crd) -> Option<&'static str> {
    let differences = [
        ("scope", live.namespaced != wanted.namespaced),
        ("kind", live.names.kind != wanted.names.kind),
    ];
    differences
        .into_iter()
        .find(|(_, differs)| *differs)
        .map(|(field, _)| field)
}

/// The marks of ownership and `keep`, which do no harm where they stay.
fn is_protection(key: &str) -> bool {
    key.starts_with("meta.helm.sh/")
        || matches!(
            key,
            "helm.sh/resource-policy" | "app.kubernetes.io/managed-by"
        )
}

/// Server-side apply replaces `spec.versions` whole, and elsewhere leaves what another writer set.
fn leftovers(live: &Crd, wanted: &Crd) -> Option<Json> {
    let mut patch = Json::Null;
    for (part, before, after) in [
        ("labels", &live.labels, &wanted.labels),
        ("annotations", &live.annotations, &wanted.annotations),
    ] {
        for key in before
            .keys()
            .filter(|key| !after.contains_key(*key) && !is_protection(key))
        {
            merge(&mut patch, json!({"metadata": {part: {key: null}}}));
        }
    }
    let (before, after) = (&live.names, &wanted.names);
    for (key, before, after) in [
        ("shortNames", &before.short_names, &after.short_names),
        ("categories", &before.categories, &after.categories),
    ] {
        if after.is_empty() && !before.is_empty() {
            merge(&mut patch, json!({"spec": {"names": {key: null}}}));
        }
    }
    for (key, before, after) in [
        ("singular", &before.singular, &after.singular),
        ("listKind", &before.list_kind, &after.list_kind),
    ] {
        if before != after {
            merge(&mut patch, json!({"spec": {"names": {key: after}}}));
        }
    }
    Some(patch).filter(|patch| !patch.is_null())
}
