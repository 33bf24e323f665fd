//! What an upgrade starts from, and what it is to reach.

use std::collections::HashMap;
use std::sync::Arc;

use crate::judge::chart_diff::CrdPair;
use crate::model::chart::{CrdJob, Operation, Resource, Setting, Shipped};
use crate::model::cluster::{ClusterState, LiveCrd};
use crate::model::inventory::{Elsewhere, Inventory};
use crate::report::{Change, Delivery, Impact};
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::schema::object_check::Replacement;

/// Everything that the hazards of an upgrade depend on.
#[derive(Debug, Clone)]
pub struct Upgrade {
    /// An install where there are CRDs in the cluster, and no release yet.
    pub operation: Operation,
    pub crds: Vec<Arc<Transition>>,
    /// The installed release's manifest, without its CRDs.
    pub before: Vec<Resource>,
    /// The old chart's hooks.
    pub old_hooks: Vec<Resource>,
    /// What a fresh install of the new chart renders.
    pub wanted: Vec<Resource>,
    /// What the upgrade renders.
    pub after: Vec<Resource>,
    pub namespace: String,
    pub kube: Option<KubeVersion>,
}

/// What becomes of one CRD.
#[derive(Debug, Clone)]
pub struct Transition {
    pub name: String,
    /// False where this happens only under other values.
    pub under_given_values: bool,
    pub live: Option<LiveCrd>,
    pub old: Option<Shipped>,
    /// What a fresh install of the new chart would create.
    pub wanted: Option<Shipped>,
    /// The CRD in the new chart, even where the values no longer switch it on.
    pub offered: Option<Shipped>,
    /// Where it lives on, if the new chart does not have it.
    pub elsewhere: Option<Elsewhere>,
    /// Whether the upgrade's manifest lists it.
    pub in_manifest: bool,
    /// Whether a template refuses the upgrade until it is applied.
    pub is_guarded: bool,
    /// The worst change from `live` to `wanted`.
    pub impact: Impact,
    /// Whether `wanted` may have no place for a value that an object has now.
    pub may_erase: bool,
    /// Whether the installed manifest has an object in a version that `wanted` does not serve.
    pub ends_version_of_release: bool,
}

/// `v1 .spec.size`. It is empty for a change to the CRD as a whole.
pub fn place_of(change: &Change) -> String {
    let parts: Vec<&str> = [&change.version, &change.path]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    parts.join(" ")
}

impl Upgrade {
    pub fn new(inventory: &Inventory, state: &ClusterState, pairs: &[CrdPair]) -> Self {
        let is_known = |resource: &&Resource| {
            !inventory.old.left_out.contains(&resource.template)
                && !inventory.new.left_out.contains(&resource.template)
        };
        let known = |resources: &[Resource]| resources.iter().filter(is_known).cloned().collect();
        let after = match &inventory.upgrade {
            Some(upgrade) if !inventory.new.resources.is_empty() => &upgrade.resources,
            _ => &inventory.new.resources,
        };
        // No cluster holds a CRD with such a name, and in a script kubectl would take it for an option.
        let possible = pairs.iter().filter(|pair| !pair.name.starts_with('-'));
        Self {
            operation: state.operation,
            crds: possible
                .flat_map(|pair| transitions(inventory, state, pair))
                .map(Arc::new)
                .collect(),
            before: known(&state.resources),
            old_hooks: inventory
                .old
                .resources
                .iter()
                .filter(|resource| resource.is_hook())
                .cloned()
                .collect(),
            wanted: known(&inventory.new.resources),
            after: known(after),
            namespace: inventory.namespace.clone(),
            kube: inventory.kube,
        }
    }

    /// The CRDs as the given values have them.
    pub fn given(&self) -> impl Iterator<Item = &Arc<Transition>> {
        self.crds
            .iter()
            .filter(|transition| transition.under_given_values)
    }

    /// Whether a CRD differs under the given values, or the way in which it is shipped or kept.
    pub fn changes_crds(&self) -> bool {
        let shipping = |it: &Option<Shipped>| it.as_ref().map(|it| (it.delivery, it.is_kept()));
        self.given().any(|crd| {
            crd.impact > Impact::Cosmetic
                || (crd.differs() && !crd.is_sent())
                || shipping(&crd.old) != shipping(&crd.wanted)
        })
    }

    pub fn by_identity<'a>(
        &'a self,
        resources: &'a [Resource],
    ) -> HashMap<[&'a str; 4], &'a Resource> {
        resources
            .iter()
            .map(|resource| (resource.identity(&self.namespace), resource))
            .collect()
    }
}

/// What becomes of a pair under the given values, and for users who have switched its old side on.
fn transitions(inventory: &Inventory, state: &ClusterState, pair: &CrdPair) -> Vec<Transition> {
    let between = |under_given_values: bool, old: Option<&Shipped>, wanted: Option<&Shipped>| {
        let in_manifest = match &inventory.upgrade {
            Some(upgrade) if under_given_values => upgrade.crds.contains(pair.name),
            _ => wanted.is_some_and(|wanted| wanted.delivery == Delivery::Template),
        };
        let read = state.crds.get(pair.name).filter(|live| !live.is_assumed);
        let assumed = |old: &Shipped| match state.crds.get(pair.name) {
            Some(known) if under_given_values => LiveCrd {
                stored_versions: known.stored_versions.clone(),
                ..LiveCrd::assumed(old)
            },
            _ => LiveCrd::assumed(old),
        };
        let live = old.map(|old| read.cloned().unwrap_or_else(|| assumed(old)));
        let both = live.as_ref().zip(wanted);
        let impact = both.map_or(Impact::None, |_| pair.impact());
        let may_erase = |(live, wanted): (&LiveCrd, &Shipped)| {
            // After a fresh install, only a change that the comparison doubts can erase.
            let is_in_doubt = !live.is_assumed || impact >= Impact::Risky;
            is_in_doubt
                && Replacement {
                    live: &live.crd.unpacked(),
                    stored: &live.stored_versions,
                    new: &wanted.crd.unpacked(),
                    kube: None,
                }
                .may_erase()
        };
        let ends_version = |(live, wanted): (&LiveCrd, &Shipped)| {
            let mut objects = state.resources.iter();
            objects.any(|object| object.is_of(&live.crd) && !serves(&wanted.crd, object))
        };
        Transition {
            name: pair.name.into(),
            under_given_values,
            old: old.cloned(),
            wanted: wanted.cloned(),
            offered: pair.new.cloned(),
            elsewhere: inventory.elsewhere.get(pair.name).cloned(),
            in_manifest,
            is_guarded: under_given_values
                && inventory
                    .upgrade
                    .iter()
                    .any(|it| it.guarded.contains(pair.name)),
            impact,
            may_erase: both.is_some_and(may_erase),
            ends_version_of_release: under_given_values && both.is_some_and(ends_version),
            live,
        }
    };
    let mut transitions = Vec::new();
    if pair.enabled {
        transitions.push(between(
            true,
            pair.old.filter(|old| old.enabled),
            pair.new.filter(|new| new.enabled),
        ));
    }
    let needs_other_values = pair.old.map_or(!pair.enabled, |old| !old.enabled);
    if needs_other_values {
        let wanted = pair
            .new
            .filter(|new| new.enabled || !lost_its_gate(inventory, pair.old, new));
        transitions.push(between(false, pair.old, wanted));
    }
    transitions
}

/// Whether the key that switched a templated CRD on means nothing to the new chart.
fn lost_its_gate(inventory: &Inventory, old: Option<&Shipped>, new: &Shipped) -> bool {
    let is_lost =
        |gate: &Setting| !inventory.new.gate_keys.contains(&gate.key) && !new.gates.contains(gate);
    !new.gates.is_empty()
        && old
            .is_some_and(|old| old.delivery == Delivery::Template && old.gates.iter().any(is_lost))
}

impl Transition {
    /// Whether the cluster's CRD is missing, or not the wanted one.
    pub fn differs(&self) -> bool {
        match self.both() {
            Some((live, wanted)) => {
                self.impact > Impact::None || !hook_marks(live).eq(hook_marks(wanted))
            }
            None => self.wanted.is_some(),
        }
    }

    pub fn delivery(&self) -> Option<Delivery> {
        self.wanted.as_ref().map(|wanted| wanted.delivery)
    }

    pub fn is_applied_by_job(&self) -> bool {
        self.wanted
            .as_ref()
            .is_some_and(|wanted| wanted.job == CrdJob::Runs)
    }

    /// Whether a plain upgrade sends the new CRD to the server.
    pub fn is_sent(&self) -> bool {
        let is_upgrade_hook = self
            .wanted
            .as_ref()
            .is_some_and(|new| new.is_hook_of(Operation::Upgrade));
        self.in_manifest || self.is_applied_by_job() || is_upgrade_hook
    }

    pub fn was_in_release(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.in_release)
    }

    pub fn leaves_release(&self) -> bool {
        self.was_in_release() && !self.in_manifest
    }

    /// The live CRD and the wanted one, where there are both.
    pub fn both(&self) -> Option<(&Crd, &Crd)> {
        Some((&self.live.as_ref()?.crd, &self.wanted.as_ref()?.crd))
    }
}

/// These are no change to the CRD, but they are stored with it.
fn hook_marks(crd: &Crd) -> impl Iterator<Item = (&String, &String)> {
    crd.annotations
        .iter()
        .filter(|(key, _)| key.starts_with("helm.sh/hook"))
}

/// The versions of `live` that `wanted` lacks.
pub fn dropped_versions(live: &Crd, wanted: &Crd) -> Vec<String> {
    let names = live.versions.iter().map(|version| &version.name);
    names
        .filter(|name| wanted.version(name).is_none())
        .cloned()
        .collect()
}

/// The field that the server refuses to change, if one differs.
pub fn immutable_difference(live: &Crd, wanted: &Crd) -> Option<&'static str> {
    if live.namespaced != wanted.namespaced {
        Some("scope")
    } else if live.names.kind != wanted.names.kind {
        Some("kind")
    } else {
        None
    }
}

/// Whether `crd` serves the version that `object` is written in.
pub fn serves(crd: &Crd, object: &Resource) -> bool {
    crd.served_version(object.api().1).is_some()
}
