//! What a plain upgrade does to resources that are not CRDs.

use super::plan::{Plan, Refusal, Selection};
use super::{Forecast, Situation, immutable};
use crate::chart::Resource;
use crate::render::secret_data;
use crate::report::Finding;
use crate::report::Outcome::{Deletes, Fails, Ok};
use crate::rules::Rule;
use crate::words;

pub fn foresee(situation: &Situation, forecast: &mut Forecast) {
    let (wanted, after) = (situation.by_identity(&situation.wanted), situation.by_identity(&situation.after));
    for old in &situation.before {
        let identity = old.identity(&situation.namespace);
        let (wanted, after) = (wanted.get(&identity).copied(), after.get(&identity).copied());
        let finding = |rule, message: String| {
            Finding::new(rule, message).at(&wanted.or(after).unwrap_or(old).file, None).about(old.label())
        };
        let label = old.label();
        match (wanted, after.filter(|new| new.hooks.is_empty())) {
            // A Job is meant to run and go.
            (Some(wanted), None) if !old.kept && old.kind != "Job" && !is_remade_after(after) => {
                let cause = if wanted.hooks.is_empty() {
                    "its template renders it on install and not on upgrade"
                } else {
                    "it becomes a hook"
                };
                forecast.warn(
                    finding(Rule::GuardDeletesResource, format!("helm upgrade deletes {label}: {cause}")),
                    [Deletes; 2],
                );
                forecast.plan.keep.insert(Selection::of(old));
            }
            (wanted, Some(new)) => {
                let fresh = wanted.unwrap_or(new);
                if let Some(difference) =
                    immutable::difference(old, fresh).filter(|_| immutable::difference(old, new).is_some())
                {
                    let message = format!("helm upgrade fails on {label}: {} cannot change", difference.field);
                    let flag = if difference.pods_can_stay { " --cascade=orphan" } else { "" };
                    let help = format!(
                        "for this one upgrade, users must first run `kubectl delete {label}{flag}`; --force does not get past it"
                    );
                    forecast.warn(finding(Rule::ImmutableFieldChanged, message).help(help), [Fails; 2]);
                    recreate(&mut forecast.plan, old, new, &difference);
                }
                let keys = regenerated_keys(old, fresh, new);
                if !keys.is_empty() {
                    let message = format!("every upgrade gives {label} a new random {}", words::some_of(keys, 3));
                    forecast.warn(finding(Rule::SecretRegenerated, message), [Ok; 2]);
                }
            }
            _ => {}
        }
    }
    for (hook, new) in former_hooks(situation) {
        enters_release(hook, new, forecast);
    }
}

/// Each hook that stayed in the cluster and is now an ordinary resource, with that resource.
pub fn former_hooks(situation: &Situation) -> impl Iterator<Item = (&Resource, &Resource)> {
    let after = situation.by_identity(&situation.after);
    situation.old_hooks.iter().filter(|hook| stays_after_running(hook)).filter_map(move |hook| {
        Some((hook, *after.get(&hook.identity(&situation.namespace)).filter(|new| new.hooks.is_empty())?))
    })
}

fn stays_after_running(hook: &Resource) -> bool {
    let policy = hook.body["metadata"]["annotations"]["helm.sh/hook-delete-policy"].as_str().unwrap_or_default();
    hook.hooks.iter().any(|event| event.ends_with("-install") || event.ends_with("-upgrade"))
        && !policy.contains("hook-succeeded")
}

fn enters_release(hook: &Resource, new: &Resource, forecast: &mut Forecast) {
    let message = format!("helm upgrade fails: {} was a hook, so it does not belong to the release", new.label());
    forecast.warn(Finding::new(Rule::ResourceNotOwned, message).at(&new.file, None).about(new.label()), [Fails; 2]);
    let group = new.api().0;
    forecast.plan.adopt.insert(Selection::of(new), group.contains('.') && !group.ends_with(".k8s.io"));
    if let Some(difference) = immutable::difference(hook, new) {
        recreate(&mut forecast.plan, hook, new, &difference);
    }
}

/// Helm deletes what left the manifest before it runs the hooks that follow the upgrade.
fn is_remade_after(after: Option<&Resource>) -> bool {
    after.is_some_and(|hook| {
        hook.hooks.iter().any(|event| event == "post-upgrade")
            && !matches!(hook.kind.as_str(), "Secret" | "PersistentVolumeClaim")
    })
}

pub fn recreate(plan: &mut Plan, live: &Resource, wanted: &Resource, difference: &immutable::Difference) {
    if !difference.pods_can_stay && immutable::owns_volumes(live) {
        let label = live.label();
        let steps = vec![
            format!(
                "Set persistentVolumeClaimRetentionPolicy.whenDeleted of {label} to Retain, and wait until its claims have no owner."
            ),
            format!("Then delete {label}, and run Helm."),
        ];
        plan.refusals.push(Refusal {
            reason: format!("{label} has to be recreated, and deleting it would delete its volumes"),
            steps,
        });
    }
    *plan.recreate.entry(Selection::of(wanted)).or_insert(true) &= difference.pods_can_stay;
}

/// The keys that the upgrade changes, and that also differ between two renders of one chart.
fn regenerated_keys(old: &Resource, installed: &Resource, upgraded: &Resource) -> Vec<String> {
    if old.kind != "Secret" {
        return Vec::new();
    }
    let [old, installed, upgraded] = [old, installed, upgraded].map(|secret| secret_data(&secret.body));
    let differs = |other: &serde_json::Map<_, _>, key: &String| {
        other.get(key).is_some_and(|value| Some(value) != upgraded.get(key))
    };
    upgraded.keys().filter(|key| differs(&old, key) && differs(&installed, key)).cloned().collect()
}
