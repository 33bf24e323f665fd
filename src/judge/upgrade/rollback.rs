//! The way back: what `helm rollback` does after a safe upgrade, and the steps of a safe one.

use super::objects::{first_harm, serves};
use super::plan::{Plan, Selection, dropped_versions, immutable_difference};
use super::{Forecast, Situation, Transition, immutable, losses, resources};
use crate::report::Outcome::Ok;
use crate::report::{Delivery, Finding, Impact};
use crate::rules::Rule;
use crate::schema::diff;
use crate::words::some_of;

pub fn foresee(situation: &Situation, forecast: &mut Forecast) {
    let named = |chosen: &dyn Fn(&Transition) -> bool| -> Vec<String> {
        situation
            .crds
            .iter()
            .filter(|transition| transition.actual && chosen(transition))
            .map(|transition| transition.name.clone())
            .collect()
    };
    let gets_keep = |transition: &Transition| {
        transition.wanted.as_ref().is_some_and(|wanted| wanted.kept)
            || forecast
                .plan
                .crds
                .get(&transition.name)
                .is_some_and(|steps| steps.keep)
    };
    let stale =
        named(&|t| t.impact > Impact::Cosmetic && t.both().is_some() && !t.was_in_release());
    let deleted = named(&|t| t.in_manifest && !t.was_in_release() && !gets_keep(t));
    let refused = named(&|t| {
        t.was_in_release()
            && t.both().is_some_and(|(old, new)| {
                new.storage_version()
                    .is_some_and(|version| old.version(&version.name).is_none())
            })
    });
    let kept = situation.left_behind();
    for (rule, names, before, after) in [
        (
            Rule::RollbackLeavesCrd,
            stale,
            "helm rollback does not restore",
            "",
        ),
        (
            Rule::RollbackDeletesCrd,
            deleted,
            "helm rollback deletes",
            ", with all their objects",
        ),
        (
            Rule::RollbackFails,
            refused,
            "helm rollback fails on",
            ": the old CRD lacks the new storage version",
        ),
        (
            Rule::RollbackFails,
            kept,
            "a rollback with Helm 3 fails on",
            ", which left the release but stayed in the cluster",
        ),
    ] {
        if !names.is_empty() {
            forecast.warn(
                Finding::new(rule, format!("{before} {}{after}", some_of(names, 2))),
                [Ok; 2],
            );
        }
    }
}

impl Transition {
    fn was_in_release(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.in_release)
    }
}

impl Situation {
    /// What leaves the release and, after a safe upgrade, is still in the cluster.
    fn left_behind(&self) -> Vec<String> {
        let crds = self.crds.iter().filter(|transition| {
            transition.actual && transition.was_in_release() && !transition.in_manifest
        });
        let (wanted, after) = (
            self.by_identity(&self.wanted),
            self.by_identity(&self.after),
        );
        let others = self.before.iter().filter(|old| {
            let identity = old.identity(&self.namespace);
            after.get(&identity).is_none_or(|new| !new.hooks.is_empty())
                && (old.kept || wanted.contains_key(&identity))
        });
        crds.map(|transition| transition.name.clone())
            .chain(others.map(|resource| resource.label()))
            .collect()
    }

    /// The steps from the new release back to the old one.
    pub fn rollback_plan(&self) -> Plan {
        let leaves = self
            .crds
            .iter()
            .any(|transition| transition.was_in_release() && !transition.in_manifest);
        let mut plan = Plan {
            takes_back: leaves || !self.left_behind().is_empty(),
            ..Plan::default()
        };
        let (actual, other): (Vec<_>, Vec<_>) =
            self.crds.iter().partition(|transition| transition.actual);
        other
            .into_iter()
            .chain(actual)
            .for_each(|transition| self.restore(transition, &mut plan));
        let after = self.by_identity(&self.after);
        for old in &self.before {
            if let Some(new) = after
                .get(&old.identity(&self.namespace))
                .filter(|new| new.hooks.is_empty())
                && let Some(difference) = immutable::difference(new, old)
            {
                resources::recreate(&mut plan, new, old, &difference);
            }
        }
        for (hook, new) in resources::former_hooks(self) {
            plan.keep.insert(Selection::of(new), Selection::of(hook));
            if immutable::can_be_rewritten(hook) && immutable::difference(new, hook).is_none() {
                plan.restore_hooks.insert(Selection::of(hook));
            }
        }
        plan
    }

    fn restore(&self, transition: &Transition, plan: &mut Plan) {
        let name = &transition.name;
        if transition.in_manifest && !transition.was_in_release() {
            plan.steps(name).keep = true;
        }
        let Some(shipped) = &transition.old else {
            return;
        };
        plan.skip_hooks |= shipped.is_hook_of("rollback");
        let Some((old, new)) = transition.both().filter(|_| transition.differs()) else {
            return;
        };
        if let Some(field) = immutable_difference(new, old) {
            return plan.refuse_immutable(name, field);
        }
        let by_helm = shipped.delivery == Delivery::Template;
        // Helm has no record of what became of a CRD while it was outside the release.
        let by_hand = !by_helm || !transition.in_manifest;
        let changes = diff::compare(Some(new), Some(old), &shipped.file, None);
        let needed = self.before.iter().any(|object| {
            object.is_of(old) && (!serves(new, object) || first_harm(new, old, object).is_some())
        }) || old.storage_version().is_some_and(|storage| {
            new.version(&storage.name)
                .is_none_or(|version| !version.served)
        });
        if !dropped_versions(new, old).is_empty()
            || self
                .after
                .iter()
                .any(|object| object.is_of(new) && !serves(old, object))
        {
            plan.migrate(new, old, by_hand);
        } else if by_hand || needed || old.webhook.is_some() != new.webhook.is_some() {
            // A webhook that was patched away belongs to kubectl, and Helm 4 would fail on the conflict.
            plan.apply(Some(new), old);
        }
        plan.hidden_groups
            .extend(by_helm.then(|| old.group.clone()));
        let steps = plan.steps(name);
        steps.losses = losses(&changes);
        steps.optional =
            !by_helm && !needed && changes.iter().any(|change| change.impact >= Impact::Risky);
    }
}
