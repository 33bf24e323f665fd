//! The text of a script.

use super::commands::{Phase, ScriptLine};
use super::library::Needs;
use super::request::ScriptRequest;
use super::{frame, refusal};
use crate::escape::{shell_word, terminal};
use crate::judge::upgrade::{CrdStep, Plan, Refusal, Step};
use crate::model::chart::Operation;

/// Text from the chart, and programs for awk, hold `$` and are quoted so that they stay text. Some variables are set
/// for functions that this script may not have.
const SHELLCHECK: &str = "# shellcheck disable=SC2016,SC2034\n";

pub fn write(request: &ScriptRequest) -> String {
    let plan = request.plan();
    let title = format!("#!/bin/sh\n# {}\n", terminal(&title(request)));
    let refusals = plan.refusals();
    if !refusals.is_empty() {
        return title + &refusing(&refusals);
    }
    let usage = usage(request, &plan);
    let is_precaution = |step: &Step| {
        matches!(
            step,
            Step::Crd(_, CrdStep::SaveObjects(_) | CrdStep::ConfirmKeep)
        )
    };
    if !request.runs_helm() && plan.is_plain() && !plan.steps().iter().any(is_precaution) {
        return format!("{title}{usage}\necho 'Nothing needs doing by hand.'\n");
    }
    let calls = frame::calls(request, &plan);
    let needs = Needs::of(calls.iter().flat_map(|call| call.needs.clone()));
    let body = if request.runs_helm() {
        paragraphs(&calls)
    } else {
        around_sync(&calls)
    };
    format!(
        "{title}{usage}{SHELLCHECK}set -eu\n\n{}\n{}{}\n",
        setup(request, &needs),
        needs.definitions(),
        body.trim_end()
    )
}

fn title(request: &ScriptRequest) -> String {
    let name = &request.comparison.name;
    let old = request.old_version();
    let new = match request.new_version {
        "" => "its next version",
        version => version,
    };
    match request.operation() {
        Operation::Install => format!("Installs {name} {new}."),
        Operation::Upgrade => format!("Upgrades {name} from {old} to {new}."),
        Operation::Rollback => format!("Rolls back {name} from {new} to {old}."),
    }
}

fn refusing(refusals: &[&Refusal]) -> String {
    let mut text = String::from(
        "#\n# No script can do this safely, so this one changes nothing. The steps by hand:\n",
    );
    let mut reasons = String::new();
    for why in refusals {
        let reason = terminal(&refusal::reason(why));
        text += &format!("#\n# Because {reason}:\n");
        text.extend(
            refusal::steps(why)
                .iter()
                .map(|step| format!("#   {}\n", terminal(step))),
        );
        reasons += &format!(" \\\n  {}", shell_word(&reason));
    }
    format!(
        "{text}{SHELLCHECK}printf '%s\\n' 'Nothing was changed. See the comments in this script:'{reasons} >&2\nexit 1\n"
    )
}

fn usage(request: &ScriptRequest, plan: &Plan) -> String {
    let is_rollback = request.operation() == Operation::Rollback;
    let chart = if is_rollback {
        "OLD_CHART"
    } else {
        "PATH_OR_REFERENCE"
    };
    let (step, flags) = if request.runs_helm() {
        ("", "[helm flags]")
    } else {
        ("STEP=before ", "[values flags]")
    };
    let mut text = format!(
        "#\n#   {step}RELEASE=NAME NAMESPACE=NAME CHART={chart} sh THIS_FILE {flags}\n#\n\
         # VERSION and KUBE_CONTEXT are optional. It stops at the first error, and is safe to run again.\n\
         # With DRY_RUN=1 it only checks. It erases no value of an object unless ACCEPT_LOSS=1.\n\
         # Its steps are at the end, below the functions.\n"
    );
    if plan.touches_other_resources() {
        text += "# It covers the resources of the values that it was planned with. For others, plan again with -f.\n";
    }
    if !request.runs_helm() {
        text += "# Suspend Flux or Argo CD, run it with STEP=before, let the controller sync, and run it with STEP=after.\n";
        text += "# Argo CD stores no values in the cluster, so pass yours with --values.\n";
    } else if is_rollback {
        text += "# REVISION defaults to the newest revision of that version.\n";
    }
    text
}

/// The variables, and the wrappers that send every command to one cluster.
fn setup(request: &ScriptRequest, needs: &Needs) -> String {
    let default = |name: &str, value: &str| {
        format!("[ -n \"${{{name}:-}}\" ] || {name}={}\n", shell_word(value))
    };
    let mut text = String::new();
    for (name, value) in &request.defaults {
        text += &default(name, value);
    }
    text += ": \"${RELEASE:?the name of the release}\" \"${NAMESPACE:?its namespace}\"\n";
    if needs.has("CHART") {
        text += ": \"${CHART:?a path or a reference}\"\n";
    }
    if needs.has("VERSION") {
        text += &default("VERSION", request.target_version());
    }
    let no_prune = if request.runs_helm() {
        "''"
    } else {
        "argocd.argoproj.io/sync-options=Prune=false"
    };
    format!(
        "{text}no_prune={no_prune}\n{}",
        include_str!("shell/setup.sh").replace("\r\n", "\n")
    )
}

/// The lines, with a comment above each group of them.
fn paragraphs(calls: &[ScriptLine]) -> String {
    let mut text = String::new();
    for group in calls.chunk_by(|a, b| a.phase.comment() == b.phase.comment()) {
        text.extend(
            group
                .first()
                .map(|first| format!("# {}\n", first.phase.comment())),
        );
        text.extend(group.iter().map(|call| format!("{}\n", call.text)));
        text += "\n";
    }
    text
}

/// The checks, and then either the steps before a controller's sync or those after it.
fn around_sync(calls: &[ScriptLine]) -> String {
    let (checks, writes) = calls.split_at(calls.partition_point(|call| call.phase <= Phase::Save));
    let (before, after) = writes.split_at(writes.partition_point(|call| call.phase < Phase::Helm));
    let indented = |calls: &[ScriptLine]| -> String {
        let lines = paragraphs(calls);
        lines
            .trim_end()
            .lines()
            .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
            .collect()
    };
    format!(
        "case ${{STEP:-before}} in before | after) ;; *) fail 'STEP must be before or after.' ;; esac\n\n\
         {}case ${{STEP:-before}} in\n  before)\n{}    ;;\n  after)\n{}    ;;\nesac\n",
        paragraphs(checks),
        indented(before),
        indented(after)
    )
}
