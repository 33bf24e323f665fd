//! What is predicted of a hook Job, held to an upgrade whose Job runs with the rights of its account.

use super::{Files, check, grown_widgets, job, widgets, write_chart};
use crate::common::{Cluster, HELMS, Run};

const APPLY: &str =
    "command: [kubectl, apply, --server-side, --force-conflicts, --filename, /files]";
const MOUNT: &str = "\n        volumeMounts: [{name: files, mountPath: /files}]";

/// Each with its name, its template, and the outcome.
fn jobs() -> Vec<(&'static str, String, &'static str)> {
    let running = |command: &str| job(&format!("{command}{MOUNT}"));
    let applying = running(APPLY);
    let without_hook = |name: &str| {
        let hook = format!(
            "{{name: {name}, annotations: {{helm.sh/hook: pre-upgrade, helm.sh/hook-weight: \"-1\"}}}}"
        );
        applying.replace(&hook, &format!("{{name: {name}}}"))
    };
    let script = running("command: [sh, -c, 'cd /files && sh ./run.sh']").replacen(
        "\ndata:\n",
        "\ndata:\n  run.sh: kubectl apply --server-side --force-conflicts -f widgets.yaml\n",
        1,
    );
    vec![
        ("applies", applying.clone(), "ok"),
        ("script", script, "ok"),
        (
            "creates",
            running("command: [sh, -c, 'kubectl create -f /files || true']"),
            "stale",
        ),
        (
            "reads",
            applying.replace("get, create, patch", "get, list"),
            "fails",
        ),
        (
            "named",
            applying.replace("verbs:", "resourceNames: [others.example.com], verbs:"),
            "fails",
        ),
        (
            "unbound",
            applying.replace(
                "ServiceAccount, name: default",
                "ServiceAccount, name: other",
            ),
            "fails",
        ),
        ("late-role", without_hook("writer"), "fails"),
        ("late-files", without_hook("definitions"), "fails"),
    ]
}

#[test]
fn a_job_delivers_only_what_it_runs_and_may_write() {
    let cluster = Cluster::start_with_rbac();
    let _node = cluster.node();
    for (index, (name, template, outcome)) in jobs().into_iter().enumerate() {
        let helm = HELMS[index % 2];
        let old: Files = vec![("crds/widgets.yaml", widgets())];
        let new: Files = vec![
            ("crds/widgets.yaml", grown_widgets()),
            ("templates/job.yaml", template),
        ];
        check(&old, &new).upgrades(outcome, outcome);

        // Hooks stay behind, so each release has names of its own.
        let run = |verb: &str, files: Files| {
            let own = |text: String| {
                let names = ["writer", "apply-crds", "name: definitions"].into_iter();
                let text = text.replace(".example.com", &format!(".{name}.example.com"));
                let text =
                    text.replace("group: example.com", &format!("group: {name}.example.com"));
                let text = text.replace("namespace: default", &format!("namespace: {name}"));
                names.fold(text, |text, it| text.replace(it, &format!("{it}-{name}")))
            };
            let folder = format!("{name}-{verb}");
            write_chart(
                &cluster.sandbox,
                &folder,
                "1.0.0",
                &files
                    .into_iter()
                    .map(|(path, text)| (path, own(text)))
                    .collect(),
            );
            cluster
                .command(helm)
                .args([
                    verb,
                    name,
                    &folder,
                    "--create-namespace",
                    "--namespace",
                    name,
                ])
                .run()
        };
        run("install", old).exits(0);
        let upgrade = run("upgrade", new);
        let crd = cluster.kubectl(&[
            "get",
            "crd",
            &format!("widgets.{name}.example.com"),
            "--output=json",
        ]);
        let observed = match (upgrade.code, crd.stdout.contains("colour")) {
            (0, true) => "ok",
            (0, false) => "stale",
            _ => "fails",
        };
        assert_eq!(observed, outcome, "{name}: {upgrade:?}");
    }
}
