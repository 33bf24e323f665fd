//! What a script does whatever its steps: find the release, render the chart, guard the CRDs, and run Helm.

use super::commands::{self, Phase, ScriptLine};
use super::request::ScriptRequest;
use crate::judge::upgrade::{CrdStep, Plan, ResourceStep, Step};
use crate::model::chart::Operation;

/// Every line of the script's body, in order.
pub fn calls(request: &ScriptRequest, plan: &Plan) -> Vec<ScriptLine> {
    let mut calls = read_and_render(request, plan);
    calls.extend(
        plan.steps()
            .iter()
            .flat_map(|step| commands::of(step).calls),
    );
    calls.extend(guards());
    if request.runs_helm() {
        calls.extend(run_helm(request.operation(), plan));
    }
    calls.sort_by_key(|call| call.phase);
    calls.dedup();
    let steps: Vec<String> = calls.iter().filter_map(|call| call.says.clone()).collect();
    let first_write = calls.partition_point(|call| call.phase < Phase::Confirm);
    calls.insert(
        first_write,
        ScriptLine::new(Phase::Confirm, "confirm", &[]).with_lines(steps),
    );
    calls
}

/// A call that is given the script's own arguments too.
fn with_flags(call: ScriptLine) -> ScriptLine {
    ScriptLine {
        text: call.text + r#" "$@""#,
        ..call
    }
}

fn read_and_render(request: &ScriptRequest, plan: &Plan) -> Vec<ScriptLine> {
    let hidden = plan.steps().iter().filter_map(|step| match step {
        Step::HideApiGroup(group) => Some(group.as_str()),
        _ => None,
    });
    let render_all = ScriptLine::new(
        Phase::Render,
        "render_all",
        &[&hidden.collect::<Vec<_>>().join(" ")],
    );
    let mut calls = vec![ScriptLine::new(Phase::Read, "check_tools", &[])];
    if request.runs_helm() && request.operation() == Operation::Rollback {
        calls.push(ScriptLine::new(
            Phase::Read,
            "read_revision",
            &[&request.comparison.name],
        ));
        // `helm rollback` takes other flags than `helm template`, and needs no chart for what the revision holds.
        let needs_chart = |step: &Step| {
            matches!(
                step,
                Step::Crd(_, CrdStep::Apply { .. }) | Step::SkipHooks(_)
            )
        };
        if plan.steps().iter().any(needs_chart) {
            calls.push(render_all);
        }
        calls.push(ScriptLine::new(Phase::Render, "read_old_manifest", &[]));
        return calls;
    }
    calls.push(match request.operation() {
        _ if !request.runs_helm() => {
            with_flags(ScriptLine::new(Phase::Read, "read_controller_release", &[]))
        }
        Operation::Install => ScriptLine::new(Phase::Read, "read_release_if_any", &[]),
        Operation::Upgrade | Operation::Rollback => {
            ScriptLine::new(Phase::Read, "read_release", &[])
        }
    });
    if !plan.steps().is_empty() {
        calls.push(with_flags(render_all));
    }
    calls.push(with_flags(ScriptLine::new(
        Phase::Render,
        "render_manifest",
        &[],
    )));
    calls
}

/// The cluster may run other values, or an older chart, than the plan was made for. So these look at what it holds.
fn guards() -> [ScriptLine; 4] {
    let each_templated = |phase, function| {
        let call = ScriptLine::new(phase, "each_templated", &[function]);
        ScriptLine {
            needs: vec!["each_templated", function],
            ..call
        }
    };
    [
        each_templated(Phase::Check, "check_crd"),
        ScriptLine::new(Phase::Save, "save", &[])
            .saying("Save the CRDs and the objects that are at stake."),
        each_templated(Phase::ClearConflicts, "clear_conflicts")
            .saying("Take back from other field managers the CRDs that the release manages."),
        ScriptLine::new(Phase::Keep, "keep_leaving", &[])
            .saying("Give the annotation keep to each CRD that leaves the release."),
    ]
}

fn run_helm(operation: Operation, plan: &Plan) -> Vec<ScriptLine> {
    let has = |test: fn(&Step) -> bool| plan.steps().iter().any(test);
    let hooks = if has(|step| matches!(step, Step::SkipHooks(_))) {
        r#" ${no_hooks:+"$no_hooks"}"#
    } else {
        ""
    };
    let chart = r#""$RELEASE" "$CHART" --version="$VERSION" --values="$work/values.yaml""#;
    let (command, needs) = match operation {
        Operation::Install => (
            format!("helm upgrade --install {chart}"),
            vec!["CHART", "VERSION"],
        ),
        Operation::Upgrade => (format!("helm upgrade {chart}"), vec!["CHART", "VERSION"]),
        Operation::Rollback => (r#"helm rollback "$RELEASE" "$REVISION""#.into(), Vec::new()),
    };
    let text = format!(r#"{command}{hooks} "$@""#);
    let mut calls = Vec::new();
    // Helm can try the upgrade only once what it writes is its own, and has to before anything is deleted.
    if operation != Operation::Rollback
        && has(|step| matches!(step, Step::Resources(_, ResourceStep::Recreate(_))))
    {
        let text = format!("{text} --dry-run=server >/dev/null");
        calls.push(ScriptLine {
            phase: Phase::TryHelm,
            text,
            needs: needs.clone(),
            says: None,
        });
    }
    calls.push(ScriptLine {
        phase: Phase::Helm,
        text,
        needs,
        says: Some(format!("Run helm {}.", commands::verb(operation))),
    });
    calls
}
