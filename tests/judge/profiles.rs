//! Every profile is judged.

use super::{pair, run};
use crate::common::{crd, rules};

/// A Deployment that the value of its name switches on.
fn deployment(name: &str, selector: &str) -> String {
    format!(
        "{{{{- if .Values.{name} }}}}
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: {selector}}}}}
  template: {{metadata: {{labels: {{app: {selector}}}}}, spec: {{containers: [{{name: main, image: example.com/main}}]}}}}
{{{{- end }}}}
"
    )
}

#[test]
fn a_profile_hides_no_break_of_the_default_values() {
    let bounded = crd("widgets", &["size"]) + "                maxLength: {{ .Values.max }}\n";
    let sandbox = pair(&[
        ("values.yaml", "max: 10\n", "max: 5\n"),
        ("templates/widgets.yaml", &bounded, &bounded),
        (
            "templates/worker.yaml",
            &deployment("worker", "a"),
            &deployment("worker", "b"),
        ),
    ]);
    sandbox.write(
        ".crdlint.yaml",
        "profiles: {big: {set: [max=20, worker=true]}}\n",
    );
    let chart = run(&sandbox, "check", &["--format=json"]).exits(1).chart();
    assert_eq!(chart["impact"], "breaking");
    assert!(rules(&chart["findings"]).contains(&"immutable-field-changed"));
}

#[test]
fn the_note_and_the_script_have_the_steps_of_every_profile() {
    let widgets = crd("widgets", &["size"]);
    let sandbox = pair(&[
        ("crds/widgets.yaml", &widgets, &widgets),
        (
            "templates/reader.yaml",
            &deployment("reader", "a"),
            &deployment("reader", "b"),
        ),
        (
            "templates/writer.yaml",
            &deployment("writer", "a"),
            &deployment("writer", "b"),
        ),
    ]);
    sandbox.write(
        ".crdlint.yaml",
        "profiles: {reads: {set: [reader=true]}, writes: {set: [writer=true]}}\n",
    );
    let note = run(&sandbox, "notes", &[]).exits(0);
    let script = run(&sandbox, "plan", &[]).exits(0).stdout;
    for name in ["reader", "writer"] {
        assert!(
            note.stdout.contains(&format!("Deployment/{name}")),
            "{}",
            note.stdout
        );
        assert!(script.contains(&format!("Deployment/{name}")), "{script}");
    }
}
