//! Predictions and scripts, without a cluster.

use std::collections::BTreeSet;

use serde_json::json;
use walkdir::WalkDir;

use super::charts::{Case, check, pair};
use crate::common::{BINARY, HELMS, Run, Sandbox, assert_current, crd, rules, tool};

#[test]
fn every_case_has_its_outcome_and_its_findings() {
    let sandbox = Sandbox::new();
    let mut table = String::new();
    for (case, helm) in Case::all().iter().zip(HELMS.iter().cycle()) {
        let chart = sandbox
            .command(BINARY)
            .env("HELM_BIN", tool(helm))
            .args(case.arguments("check"))
            .arg("--format=json")
            .run()
            .chart();
        // A regenerated Secret is a warning, and leaves the outcome alone.
        let expected = if case.expect["warning_only"].is_null() {
            case.expect["plain_upgrade"].clone()
        } else {
            json!({"helm3": "ok", "helm4": "ok"})
        };
        assert_eq!(chart["plain_upgrade"], expected, "{}", case.name);
        let fired: BTreeSet<&str> = rules(&chart["findings"]).into_iter().collect();
        table += format!("{}: {}", case.name, Vec::from_iter(fired).join(" ")).trim_end();
        table += "\n";
    }
    assert_current("fixtures/lifecycle/findings.txt", &table);
}

#[test]
#[ignore = "slow"]
fn a_chart_compared_with_a_retouched_copy_has_no_changes() {
    let mut table = String::new();
    for (case, helm) in Case::all().iter().zip(HELMS.iter().cycle()) {
        let sandbox = Sandbox::new();
        sandbox.copy(case.side("new"), "old");
        sandbox.copy(case.side("new"), "new");
        // Equal bytes would be neither rendered nor compared.
        sandbox.write("old/templates/_old.tpl", "{{/* A helper. */}}\n");
        sandbox.write("new/templates/_new.tpl", "{{/* A helper. */}}\n");
        for entry in WalkDir::new(sandbox.path("new/crds")).into_iter().flatten() {
            if entry.path().extension().is_some_and(|it| it == "yaml") {
                let path = entry.path().to_str().unwrap();
                sandbox.write(path, sandbox.read(path) + "\n# A comment.\n");
            }
        }
        let mut command = sandbox.command(BINARY);
        command.env("HELM_BIN", tool(helm));
        let ran = command
            .args(["check", "new", "--against=old", "--format=json"])
            .run();
        let chart = ran.chart();
        assert!(!ran.stdout.contains("render-skipped"), "{}", case.name);
        assert_eq!(chart["changes"], json!([]), "{}", case.name);
        let mut fired: BTreeSet<&str> = rules(&chart["findings"]).into_iter().collect();
        fired.remove("crd-keep-missing");
        if !fired.is_empty() {
            table += &format!("{}: {}\n", case.name, Vec::from_iter(fired).join(" "));
        }
    }
    // These charts have a hazard in every upgrade, such as a guard or a random Secret.
    assert_current("fixtures/lifecycle/findings-unchanged.txt", &table);
}

#[test]
fn every_script_is_short_and_passes_shellcheck() {
    let sandbox = Sandbox::new();
    let mut files = Vec::new();
    let cases = [
        "crds-unchanged",
        "crds-metadata-removed",
        "crds-version-replaced",
        "crds-webhook-removed",
        "deployment-selector",
        "guard-capabilities",
        "hook-objects-to-templates",
        "hook-upgrade-from-template",
        "resource-of-new-template",
        "scope-changed",
        "secret-is-install",
        "template-removed",
    ];
    for case in Case::usually(&cases) {
        for flags in [&[][..], &["--rollback"], &["--no-helm"]] {
            files.push(format!("{}{}.sh", case.name, flags.concat()));
            sandbox.write(
                files.last().unwrap(),
                sandbox
                    .command(BINARY)
                    .args(case.arguments("plan"))
                    .args(flags)
                    .run()
                    .stdout,
            );
        }
    }
    for script in files.iter().map(|file| sandbox.read(file)) {
        assert!(script.starts_with("#!/bin/sh\n"));
        assert!(script.lines().count() <= 50, "{script}");
    }
    sandbox.command("shellcheck").args(files).run().exits(0);
}

#[test]
fn a_simple_change_gives_a_script_to_check_by_eye() {
    let script = Sandbox::new()
        .command(BINARY)
        .args(Case::named("crds-changed").arguments("plan"))
        .run()
        .exits(0)
        .stdout;
    assert_current("fixtures/lifecycle/crds-changed/plan.sh", &script);
}

#[test]
fn without_helm_the_script_has_only_the_steps_around_it() {
    let case = Case::named("resource-version-dropped");
    let script = Sandbox::new()
        .command(BINARY)
        .args(case.arguments("plan"))
        .arg("--no-helm")
        .run()
        .exits(0)
        .stdout;
    let (before, after) = script.split_once("= after ] || exit 0").unwrap();
    assert!(before.contains("crdlint migrate") && after.contains("after.sh"));
    assert!(!script.contains("helm upgrade"));
}

#[test]
fn an_upgrade_that_fails_deletes_nothing() {
    let sandbox = pair("", &[]);
    sandbox.write("old/crds/widgets.yaml", crd("widgets", &["size"]));
    sandbox.write("new/templates/widgets.yaml", crd("widgets", &["size"]));
    sandbox.write("old/templates/gadgets.yaml", crd("gadgets", &["size"]));
    let chart = check(&sandbox, &[]).chart();
    assert_eq!(
        chart["plain_upgrade"],
        json!({"helm3": "fails", "helm4": "fails"})
    );
    assert!(rules(&chart["findings"]).contains(&"crd-deleted"));
}

#[test]
fn a_note_uses_helm_show_crds_only_where_helm_3_prints_them_all() {
    for (start, is_short) in [("---\n", true), ("", false)] {
        let sandbox = pair("", &[]);
        for plural in ["widgets", "gadgets"] {
            sandbox.write(
                &format!("new/crds/{plural}.yaml"),
                format!("{start}{}", crd(plural, &["size"])),
            );
        }
        let note = sandbox
            .crdlint(&["notes", "new", "--against", "old"])
            .exits(0)
            .stdout;
        assert_eq!(note.contains("helm show crds"), is_short, "{note}");
    }
}

#[test]
fn a_secret_that_helm_would_make_anew_gets_no_script() {
    let secret = |head: &str, rest: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: app, annotations: {{{head}}}}}\n{rest}\n"
        )
    };
    let random = "stringData: {password: {{ randAlpha 9 | quote }} }";
    for (new, outcome) in [
        (secret("helm.sh/hook: pre-upgrade", random), "deletes"),
        (secret("", "type: example.com/other"), "fails"),
    ] {
        let sandbox = pair("", &[]);
        sandbox.write(
            "old/templates/secret.yaml",
            secret("helm.sh/resource-policy: keep", random),
        );
        sandbox.write("new/templates/secret.yaml", new);
        assert_eq!(
            check(&sandbox, &[]).chart()["plain_upgrade"],
            json!({"helm3": outcome, "helm4": outcome})
        );
        sandbox
            .crdlint(&["plan", "new", "--against", "old"])
            .says("No script can do this safely");
    }
}

#[test]
fn an_immutable_config_map_that_preserves_a_value_gets_no_script() {
    let template = r#"{{- $live := lookup "v1" "ConfigMap" .Release.Namespace "app" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
immutable: true
data: {id: {{ dig "data" "id" (uuidv4) $live | quote }}, mode: a}
"#;
    let sandbox = pair("", &[("templates/app.yaml", template)]);
    assert_eq!(check(&sandbox, &[]).chart()["plain_upgrade"]["helm3"], "ok");
    sandbox.edit("new/templates/app.yaml", "mode: a", "mode: b");
    sandbox
        .crdlint(&["plan", "new", "--against", "old"])
        .says("its data may be nowhere else");
}
