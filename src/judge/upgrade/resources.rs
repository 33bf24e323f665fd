//! What a plain upgrade does to resources that are not CRDs.

use super::plan::{Plan, Refusal, Selection};
use super::{Forecast, Situation, immutable};
use crate::input::chart::Resource;
use crate::input::render::secret_data;
use crate::report::Finding;
use crate::report::Outcome::{Deletes, Fails, Ok};
use crate::rules::Rule;
use crate::words;

pub fn foresee(situation: &Situation, forecast: &mut Forecast) {
    let (wanted, after) = (
        situation.by_identity(&situation.wanted),
        situation.by_identity(&situation.after),
    );
    for old in &situation.before {
        let identity = old.identity(&situation.namespace);
        let (wanted, after) = (
            wanted.get(&identity).copied(),
            after.get(&identity).copied(),
        );
        let finding = |rule, message: String| {
            Finding::new(rule, message)
                .at(&wanted.or(after).unwrap_or(old).file, None)
                .about(old.label())
        };
        let label = old.label();
        match (wanted, after.filter(|new| new.hooks.is_empty())) {
            // A Job is meant to run and go.
            (Some(wanted), None) if old.kind != "Job" => {
                leaves_release(old, wanted, after, forecast)
            }
            (wanted, Some(new)) => {
                let fresh = wanted.unwrap_or(new);
                if let Some(difference) = immutable::difference(old, fresh)
                    .filter(|_| immutable::difference(old, new).is_some())
                {
                    let message = format!(
                        "helm upgrade fails on {label}: {} cannot change",
                        difference.field
                    );
                    let flag = if difference.pods_can_stay {
                        " --cascade=orphan"
                    } else {
                        ""
                    };
                    let save = if matches!(old.kind.as_str(), "Secret" | "ConfigMap") {
                        "save it and "
                    } else {
                        ""
                    };
                    let help = format!(
                        "for this one upgrade, users must first {save}run `kubectl delete {label}{flag}`; --force does not get past it"
                    );
                    forecast.warn(
                        finding(Rule::ImmutableFieldChanged, message).help(help),
                        [Fails; 2],
                    );
                    match old.kind == "ConfigMap" && fresh.body != new.body {
                        // What `lookup` or chance put into it would not come back.
                        true => refuse_recreation(&mut forecast.plan, old),
                        false => recreate(&mut forecast.plan, old, new, &difference),
                    }
                }
                let keys = regenerated_keys(old, fresh, new);
                if !keys.is_empty() {
                    let message = format!(
                        "every upgrade gives {label} a new random {}",
                        words::some_of(keys, 3)
                    );
                    forecast.warn(finding(Rule::SecretRegenerated, message), [Ok; 2]);
                }
            }
            _ => {}
        }
    }
    for (hook, new) in former_hooks(situation) {
        let fresh = wanted.get(&new.identity(&situation.namespace)).copied();
        enters_release(hook, new, fresh, forecast);
    }
}

/// Each hook that stayed in the cluster and is now an ordinary resource, with that resource.
pub fn former_hooks(situation: &Situation) -> impl Iterator<Item = (&Resource, &Resource)> {
    let after = situation.by_identity(&situation.after);
    situation
        .old_hooks
        .iter()
        .filter(|hook| stays_after_running(hook))
        .filter_map(move |hook| {
            Some((
                hook,
                *after
                    .get(&hook.identity(&situation.namespace))
                    .filter(|new| new.hooks.is_empty())?,
            ))
        })
}

fn delete_policy(hook: &Resource) -> &str {
    hook.body["metadata"]["annotations"]["helm.sh/hook-delete-policy"]
        .as_str()
        .unwrap_or("before-hook-creation")
}

fn stays_after_running(hook: &Resource) -> bool {
    hook.hooks
        .iter()
        .any(|event| event.ends_with("-install") || event.ends_with("-upgrade"))
        && !delete_policy(hook).contains("hook-succeeded")
}

/// A resource that a fresh install has, and the upgrade has only as `hook` or not at all.
fn leaves_release(
    old: &Resource,
    wanted: &Resource,
    hook: Option<&Resource>,
    forecast: &mut Forecast,
) {
    let label = old.label();
    let mut warn = |message: String, outcomes| {
        forecast.warn(
            Finding::new(Rule::GuardDeletesResource, message)
                .at(&wanted.file, None)
                .about(&label),
            outcomes,
        );
    };
    let Some(hook) =
        hook.filter(|hook| hook.runs_at("pre-upgrade") || hook.runs_at("post-upgrade"))
    else {
        if !old.kept {
            let cause = if wanted.hooks.is_empty() {
                "its template renders it on install and not on upgrade"
            } else {
                "it becomes a hook"
            };
            warn(
                format!("helm upgrade deletes {label}: {cause}"),
                [Deletes; 2],
            );
            forecast
                .plan
                .keep
                .insert(Selection::of(old), Selection::of(wanted));
        }
        return;
    };
    // Helm replaces a hook whether or not it has `keep`, and deletes what left the manifest before the later hooks.
    let holds_data = old.kind == "PersistentVolumeClaim"
        || (old.kind == "Secret" && secret_data(&old.body) != secret_data(&hook.body));
    let collides = (hook.runs_at("pre-upgrade") || old.kept)
        && !delete_policy(hook).contains("before-hook-creation");
    if holds_data || collides {
        let (reason, outcomes) = match collides {
            true => (
                format!("{label} becomes an upgrade hook, and exists already"),
                [Fails, Deletes],
            ),
            false => (
                format!("{label} becomes an upgrade hook, which Helm deletes and makes anew"),
                [Deletes; 2],
            ),
        };
        warn(reason.clone(), outcomes);
        let steps = vec![format!(
            "Save what {label} holds, delete it, run Helm, and put back what you need."
        )];
        forecast.plan.refusals.push(Refusal { reason, steps });
    } else if !hook.runs_at("post-upgrade") && !hook.kept && stays_after_running(hook) {
        warn(
            format!("helm upgrade deletes {label}: it becomes a hook"),
            [Deletes; 2],
        );
        forecast.plan.remake_hooks.insert(Selection::of(hook));
    }
}

/// `fresh` is what a script renders, where `lookup` finds nothing.
fn enters_release(
    hook: &Resource,
    new: &Resource,
    fresh: Option<&Resource>,
    forecast: &mut Forecast,
) {
    let message = format!(
        "helm upgrade fails: {} was a hook, so it does not belong to the release",
        new.label()
    );
    forecast.warn(
        Finding::new(Rule::ResourceNotOwned, message)
            .at(&new.file, None)
            .about(new.label()),
        [Fails; 2],
    );
    let difference = immutable::difference(hook, new);
    let is_known = new.kind != "Secret" && fresh.is_some_and(|fresh| fresh.body == new.body);
    let rewrite = is_known && difference.is_none() && immutable::can_be_rewritten(new);
    *forecast
        .plan
        .adopt
        .entry(Selection::of(new))
        .or_insert(true) &= rewrite;
    if let Some(difference) = difference {
        recreate(&mut forecast.plan, hook, new, &difference);
    }
}

pub fn recreate(
    plan: &mut Plan,
    live: &Resource,
    wanted: &Resource,
    difference: &immutable::Difference,
) {
    let label = live.label();
    if live.kind == "Secret" {
        refuse_recreation(plan, live);
    } else if !difference.pods_can_stay && immutable::owns_volumes(live) {
        let steps = vec![
            format!(
                "Set persistentVolumeClaimRetentionPolicy.whenDeleted of {label} to Retain, and wait until its claims have no owner."
            ),
            format!("Then delete {label}, and run Helm."),
        ];
        plan.refusals.push(Refusal {
            reason: format!(
                "{label} has to be recreated, and deleting it would delete its volumes"
            ),
            steps,
        });
    }
    *plan.recreate.entry(Selection::of(wanted)).or_insert(true) &= difference.pods_can_stay;
}

fn refuse_recreation(plan: &mut Plan, live: &Resource) {
    let label = live.label();
    let steps = vec![format!(
        "Save {label}, delete it, and run Helm with values that give it the same data."
    )];
    plan.refusals.push(Refusal {
        reason: format!("{label} has to be recreated, and its data may be nowhere else"),
        steps,
    });
}

/// The keys that the upgrade changes, and that also differ between two renders of one chart.
fn regenerated_keys(old: &Resource, installed: &Resource, upgraded: &Resource) -> Vec<String> {
    if old.kind != "Secret" {
        return Vec::new();
    }
    let [old, installed, upgraded] =
        [old, installed, upgraded].map(|secret| secret_data(&secret.body));
    let differs = |other: &serde_json::Map<_, _>, key: &String| {
        other
            .get(key)
            .is_some_and(|value| Some(value) != upgraded.get(key))
    };
    upgraded
        .keys()
        .filter(|key| differs(&old, key) && differs(&installed, key))
        .cloned()
        .collect()
}
