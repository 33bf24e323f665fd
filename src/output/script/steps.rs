//! The lines of a script that act on a plan, in the safe order.

use super::Sheet;
use crate::escape::{shell_word, terminal};
use crate::judge::upgrade::plan::{CrdSteps, Plan, Selection};

/// How many losses are named for one CRD.
const LOSSES: usize = 12;

pub const DROP_WEBHOOK: &str = r#"{"spec":{"conversion":{"strategy":"None","webhook":null}}}"#;

/// One line for each CRD for which `line` gives one. It gets the name as a shell word.
fn each(plan: &Plan, line: impl Fn(&str, &CrdSteps) -> Option<String>) -> Vec<String> {
    plan.crds
        .iter()
        .filter_map(|(name, steps)| line(&shell_word(name), steps))
        .collect()
}

fn call(function: &str, plan: &Plan, when: impl Fn(&CrdSteps) -> bool) -> Vec<String> {
    each(plan, |name, steps| {
        when(steps).then(|| format!("{function} {name}"))
    })
}

/// A call of a function on the resources of one template and kind.
fn on(function: &str, what: &Selection) -> String {
    format!(
        "{function} {} {}",
        shell_word(&what.template),
        shell_word(&what.kind)
    )
}

/// Everything that only reads.
pub fn prepare(plan: &Plan, sheet: &mut Sheet) {
    let leave = |name: &str| {
        format!(
            "  rm -f \"$work/crds/\"{name}\n  echo Leaving {name} as it is. RESTORE_CRDS=1 restores the old one."
        )
    };
    sheet.step(
        "These CRDs are wider than the old ones, and going back would drop what was written since.",
        each(plan, |name, steps| {
            steps.optional.then(|| {
                format!(
                    "if [ \"${{RESTORE_CRDS:-}}\" != 1 ]; then\n{}\nfi",
                    leave(name)
                )
            })
        }),
    );
    sheet.step(
        "A CRD made as v1beta1 goes on keeping unknown fields unless it is told not to.",
        each(plan, |name, steps| {
            steps.starts_pruning.then(|| {
                format!(
                    "echo '{{\"spec\":{{\"preserveUnknownFields\":false}}}}' | amend {name} merge"
                )
            })
        }),
    );
    sheet.step(
        "Versions that go stay until no object needs them.",
        call("bridge", plan, |steps| steps.migration.is_some()),
    );
    let mut checks = call("check_owner", plan, |steps| steps.adopt);
    checks.extend(each(plan, |name, steps| {
        Some(format!("store_as {name} {} server", live_target(steps)?))
    }));
    checks.extend(call("try_replacing", plan, |steps| steps.drops_webhook));
    checks.extend(each(plan, |name, steps| {
        (steps.apply && !steps.drops_webhook).then(|| format!("apply {name} server"))
    }));
    let cascade = |pods_can_stay: bool| {
        if pods_can_stay {
            " orphan"
        } else {
            " background"
        }
    };
    checks.extend(
        plan.recreate
            .iter()
            .map(|(what, &stay)| on("find_refused", what) + cascade(stay)),
    );
    sheet.step(
        "Ask the server first. Nothing has changed if this fails.",
        checks,
    );
}

fn live_target(steps: &CrdSteps) -> Option<String> {
    steps
        .migration
        .as_ref()
        .filter(|migration| migration.under_live_crd)
        .map(|migration| shell_word(&migration.target))
}

/// The writes before Helm runs.
pub fn before_helm(plan: &Plan, no_helm: bool, sheet: &mut Sheet) {
    let saves = each(plan, |name, steps| {
        let mut lines: Vec<String> = steps
            .losses
            .iter()
            .take(LOSSES)
            .map(|loss| terminal(&format!("  {loss}")))
            .collect();
        lines.extend(
            steps
                .losses
                .len()
                .checked_sub(LOSSES + 1)
                .map(|more| format!("  and {} more", more + 1)),
        );
        let lost: String = lines
            .iter()
            .map(|line| format!(" \\\n  {}", shell_word(line)))
            .collect();
        let objects = if lost.is_empty() && steps.migration.is_none() {
            ""
        } else {
            " objects"
        };
        let only_if = if steps.optional {
            format!("! rendered {name} || ")
        } else {
            String::new()
        };
        let warning = format!(
            "{only_if}printf '%s\\n' {name}' narrows. Objects are refused or lose data at:'{lost}\n"
        );
        ((steps.apply && !steps.is_new) || !lost.is_empty()).then(|| {
            format!(
                "{}save {name}{objects}",
                if lost.is_empty() { "" } else { &warning }
            )
        })
    });
    sheet.step("Save what is about to be rewritten.", saves);
    sheet.step(
        "Move objects out of the versions that go, while the cluster's conversion still holds.",
        each(plan, |name, steps| {
            live_target(steps)
                .map(|target| format!("store_as {name} {target}\nmigrate {name} {target}"))
        }),
    );
    let mut applies = each(plan, |name, steps| {
        steps
            .drops_webhook
            .then(|| format!("unset_fields {name} '{DROP_WEBHOOK}'"))
    });
    applies.extend(call("apply", plan, |steps| steps.apply));
    applies.extend(each(plan, |name, steps| {
        Some(format!(
            "unset_fields {name} {}",
            shell_word(&steps.leftovers.as_ref()?.to_string())
        ))
    }));
    applies.extend(call("await", plan, |steps| steps.is_new));
    sheet.step("Apply the CRDs.", applies);
    sheet.step(
        "Move objects out of the versions that go.",
        each(plan, |name, steps| {
            let migration = steps
                .migration
                .as_ref()
                .filter(|migration| !migration.under_live_crd)?;
            Some(format!("migrate {name} {}", shell_word(&migration.target)))
        }),
    );
    let mut adoptions = call("adopt", plan, |steps| steps.adopt);
    adoptions.extend(plan.adopt.iter().map(|(what, &rewrite)| {
        on("adopt_resources", what) + if rewrite { " rewrite" } else { "" }
    }));
    sheet.step("Helm manages these from now on.", adoptions);
    let mut keeps = call("keep", plan, |steps| steps.keep || steps.confirm_keep);
    keeps.extend(plan.keep.iter().map(|(installed, target)| match no_helm {
        // Argo CD leaves no manifest in the cluster.
        true => on("keep_resources chart.yaml", target),
        false => on("keep_resources installed.yaml", installed),
    }));
    sheet.step("Protect what Helm would delete. This comes after applying, which can strip the annotation.", keeps);
}

/// The writes after Helm has run. Until then, Helm may need a version that goes to read the installed release.
pub fn after_helm(plan: &Plan, sheet: &mut Sheet) {
    let finishes = call("finish", plan, |steps| {
        steps
            .migration
            .as_ref()
            .is_some_and(|migration| migration.finish_by_hand)
    });
    sheet.step("Now the versions can go.", finishes);
    sheet.step(
        "These are hooks now.",
        plan.remake_hooks
            .iter()
            .map(|what| on("remake_hooks", what)),
    );
    sheet.step(
        "These are hooks again.",
        plan.restore_hooks
            .iter()
            .map(|what| on("restore_hooks", what)),
    );
}
