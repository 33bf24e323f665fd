//! Custom resources in the chart's own templates, which Helm sends to whatever CRD the cluster has.

use super::{Forecast, Situation, Transition};
use crate::input::chart::Resource;
use crate::report::Finding;
use crate::report::Outcome::{Fails, Stale};
use crate::rules::Rule;
use crate::schema::apiserver;
use crate::schema::crd::Crd;

pub fn foresee(situation: &Situation, forecast: &mut Forecast) {
    for transition in situation
        .crds
        .iter()
        .filter(|transition| transition.actual && transition.differs())
    {
        let Some(wanted) = &transition.wanted else {
            continue;
        };
        let sent = situation.after.iter().filter(|object| {
            object.hooks.is_empty() || object.hooks.iter().any(|hook| hook.ends_with("upgrade"))
        });
        for object in sent.filter(|object| object.is_of(&wanted.crd)) {
            check(transition, &wanted.crd, object, forecast);
        }
        // Helm reads the installed manifest with the cluster's CRDs, so these versions must outlive the upgrade.
        if let Some((live, wanted)) = transition.both()
            && forecast
                .plan
                .crds
                .get(&transition.name)
                .is_some_and(|steps| steps.apply && steps.migration.is_none())
            && situation
                .before
                .iter()
                .any(|object| object.is_of(live) && !serves(wanted, object))
        {
            forecast.plan.migrate(live, wanted, !transition.in_manifest);
        }
    }
}

pub fn serves(crd: &Crd, object: &Resource) -> bool {
    crd.version(object.api().1)
        .is_some_and(|version| version.served)
}

fn check(transition: &Transition, wanted: &Crd, object: &Resource, forecast: &mut Forecast) {
    let (name, label) = (&transition.name, object.label());
    let live = transition.live.as_ref().map(|live| &*live.crd);
    let (rule, message, outcomes) = match live
        .filter(|live| object.is_of(live) && serves(live, object))
    {
        // A Job that is a hook may have run by the time that a later hook is sent, but not when the manifest is read.
        None if transition.is_applied_by_job() && !object.hooks.is_empty() => return,
        None => (
            Rule::ResourceNeedsNewCrd,
            format!(
                "helm upgrade fails on {label}: the cluster does not serve {} for {name} yet",
                object.api_version
            ),
            [Fails; 2],
        ),
        Some(_) if transition.is_applied_by_job() => return,
        // Helm updates a release's CRDs before their objects, but after the hooks that come first.
        Some(_) if transition.in_manifest && !object.runs_at("pre-upgrade") => return,
        Some(live) => match first_harm(live, wanted, object) {
            Some(Harm::Rejected(path)) => (
                Rule::ResourceUsesNewField,
                format!("helm upgrade fails on {label}: the cluster's {name} rejects its {path}"),
                [Fails; 2],
            ),
            Some(Harm::Pruned(path)) => {
                let message = format!(
                    "{label} sets {path}, which the cluster's {name} lacks: Helm 3 loses the value, and Helm 4 fails"
                );
                (Rule::ResourceUsesNewField, message, [Stale, Fails])
            }
            None => return,
        },
    };
    forecast.warn_of(
        transition,
        Finding::new(rule, message).at(&object.file, None),
        outcomes,
    );
    forecast.plan.apply(live, wanted);
    if transition.in_manifest && live.is_none() {
        let steps = forecast.plan.steps(name);
        (steps.adopt, steps.keep) = (true, true);
    }
}

pub enum Harm {
    Rejected(String),
    Pruned(String),
}

/// What `live` does to an object that `wanted` does not.
pub fn first_harm(live: &Crd, wanted: &Crd, object: &Resource) -> Option<Harm> {
    let write = |crd: &Crd| {
        Some(apiserver::write_object(
            crd,
            crd.version(object.api().1)?,
            &object.body,
            None,
            None,
        ))
    };
    let (now, meant) = (write(live)?, write(wanted)?);
    if let Some(fault) = now.rejection().filter(|_| meant.rejection().is_none()) {
        return Some(Harm::Rejected(fault.path.to_string()));
    }
    let is_pruned = |edit: &&apiserver::Edit| matches!(edit.kind, apiserver::EditKind::Pruned);
    let lost = now
        .edits
        .iter()
        .filter(is_pruned)
        .find(|edit| edit.path.get(&meant.stored).is_some());
    lost.map(|edit| Harm::Pruned(edit.path.to_string()))
}
