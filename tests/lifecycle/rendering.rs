//! Templates: getting them to render on a fresh clone, and finding every CRD in them.

use serde_json::json;

use super::charts::{chart_yaml, check, pair, statuses};
use crate::common::{BINARY, HELMS, Run, Sandbox, crd, rules, tool};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\n";

fn gated(condition: &str, text: &str) -> String {
    format!("{{{{- if {condition} }}}}\n{text}{{{{- end }}}}\n")
}

fn remove_size(sandbox: &Sandbox, file: &str) {
    sandbox.edit(
        &format!("new/{file}"),
        "              size:\n                type: string\n",
        "",
    );
}

#[test]
fn a_fresh_clone_renders_and_the_report_says_what_it_took() {
    let more = "kubeVersion: '<1.20.0'\ndependencies:\n- {name: common, version: 2.x, alias: shared, repository: https://example.com}\n";
    let widgets = crd("widgets", &["color", "size"]).replace(
        "spec:\n  group",
        "  labels:\n    {{- include \"common.labels\" . | nindent 4 }}\nspec:\n  group",
    );
    let sandbox = pair(
        more,
        &[
            ("templates/widgets.yaml", &widgets),
            (
                "templates/required.yaml",
                &format!(
                    "{CONFIG_MAP}data:\n  cluster: {{{{ required \"set it\" .Values.cluster }}}}\n"
                ),
            ),
            ("templates/subchart.yaml", "{{ .Values.shared.image.tag }}"),
            ("templates/NOTES.txt", "{{ fail \"no\" }}"),
        ],
    );
    remove_size(&sandbox, "templates/widgets.yaml");
    sandbox.edit("new/Chart.yaml", "2.x", "3.x");
    for helm in HELMS {
        let ran = sandbox
            .command(BINARY)
            .env("HELM_BIN", tool(helm))
            .args(["check", "new", "--against", "old", "--format=json"])
            .run()
            .exits(1);
        assert_eq!(rules(&ran.chart()["changes"]), ["field-removed"]);
        ran.says("common (changed from 2.x to 3.x)")
            .says("common.labels")
            .says("kubeVersion")
            .says("placeholders")
            .says("subchart.yaml was left out");
    }
    assert_eq!(
        std::fs::read_dir(sandbox.path("../tmp")).unwrap().count(),
        0
    );
}

#[test]
fn a_template_that_does_not_parse_or_may_hold_a_crd_stops_the_check() {
    let sandbox = pair(
        "",
        &[("templates/widgets.yaml", &crd("widgets", &["size"]))],
    );
    sandbox.write("new/templates/app.yaml", "{{ if }}");
    check(&sandbox, &[])
        .exits(2)
        .says("new/templates/app.yaml")
        .says("parse error");
    sandbox.write("new/templates/app.yaml", "");
    sandbox.edit(
        "new/templates/widgets.yaml",
        "Namespaced",
        "{{ .Values.no.such }}",
    );
    check(&sandbox, &[])
        .exits(2)
        .says("new/templates/widgets.yaml")
        .says("nil pointer");
}

#[test]
fn a_change_points_at_the_line_of_its_template_or_data_file() {
    let reader = "{{- range $path, $_ := .Files.Glob \"files/*.yaml\" }}\n---\n{{ $.Files.Get $path | fromYaml | toYaml }}\n{{- end }}\n";
    let widgets = format!(
        "{{{{/* two\nlines */}}}}\n{}",
        gated("true", &crd("widgets", &["size"]))
    );
    let sandbox = pair(
        "",
        &[
            ("templates/widgets.yaml", &widgets),
            ("templates/files.yaml", reader),
            ("files/gadgets.yaml", &crd("gadgets", &["size"])),
        ],
    );
    for file in ["new/templates/widgets.yaml", "new/files/gadgets.yaml"] {
        sandbox.edit(
            file,
            "type: string\n",
            "type: string\n              color: {type: string}\n",
        );
    }
    let changes = &check(&sandbox, &[]).chart()["changes"];
    assert_eq!(
        json!([changes[0]["file"], changes[0]["line"]]),
        json!(["new/files/gadgets.yaml", 24])
    );
    assert_eq!(
        json!([changes[1]["file"], changes[1]["line"]]),
        json!(["new/templates/widgets.yaml", 27])
    );
}

#[test]
fn crds_that_the_values_switch_off_are_found_with_their_gates() {
    let sandbox = pair(
        "",
        &[
            (
                "values.yaml",
                "extras: {enabled: false, gadgets: false}\nchannel: stable\nskip: true\n",
            ),
            (
                "templates/gadgets.yaml",
                &gated(
                    "and .Values.extras.enabled .Values.extras.gadgets",
                    &crd("gadgets", &["color", "size"]),
                ),
            ),
            (
                "templates/things.yaml",
                &gated(
                    "eq .Values.channel \"experimental\"",
                    &crd("things", &["size"]),
                ),
            ),
            (
                "templates/widgets.yaml",
                &gated("not .Values.skip", &crd("widgets", &["size"])),
            ),
        ],
    );
    remove_size(&sandbox, "templates/gadgets.yaml");
    sandbox.write("new/templates/widgets.yaml", "");
    let chart = check(&sandbox, &[]).exits(1).chart();
    assert_eq!(
        statuses(&chart),
        [
            "gadgets changed off",
            "things unchanged off",
            "widgets removed off"
        ]
    );
    let gates: Vec<_> = chart["crds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|crd| &crd["gates"])
        .collect();
    assert_eq!(
        json!(gates),
        json!([
            ["extras.enabled=true", "extras.gadgets=true"],
            ["channel=experimental"],
            ["skip=false"]
        ])
    );
    assert_eq!(chart["plain_upgrade"]["helm3"], "ok");

    sandbox.write("mine.yaml", "skip: false\n");
    assert_eq!(
        check(&sandbox, &["-f", "mine.yaml"]).chart()["plain_upgrade"]["helm3"],
        "deletes"
    );
}

#[test]
fn each_variant_is_compared_with_its_like() {
    let (small, full) = (
        crd("widgets", &["name"]),
        crd("widgets", &["name", "color", "size"]),
    );
    let reader = "{{- if .Values.full }}\n{{ .Files.Get \"files/full/w.yaml\" }}\n{{- else }}\n{{ .Files.Get \"files/small/w.yaml\" }}\n{{- end }}\n";
    let sandbox = pair(
        "",
        &[
            ("values.yaml", "full: false\n"),
            ("templates/w.yaml", reader),
            ("files/small/w.yaml", &small),
            ("files/full/w.yaml", &full),
        ],
    );
    remove_size(&sandbox, "files/full/w.yaml");
    let chart = check(&sandbox, &[]).exits(1).chart();
    assert_eq!(
        statuses(&chart),
        ["widgets unchanged", "widgets changed off"]
    );
    assert_eq!(rules(&chart["changes"]), ["field-removed"]);

    // The default flips, and those who pin the small form lose a field.
    sandbox.write("new/values.yaml", "full: true\n");
    sandbox.write("new/files/full/w.yaml", &full);
    sandbox.edit(
        "new/files/small/w.yaml",
        "              name:",
        "              title:",
    );
    assert!(rules(&check(&sandbox, &[]).exits(1).chart()["changes"]).contains(&"field-removed"));
}

#[test]
fn a_file_that_only_a_job_applies_is_compared() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: crds\n  annotations: {helm.sh/hook: pre-upgrade}\nspec: {command: kubectl apply}\n";
    let sandbox = pair(
        "",
        &[
            ("templates/job.yaml", job),
            (".helmignore", "files/*.yaml\n"),
            ("files/w.yaml", &crd("widgets", &["color", "size"])),
        ],
    );
    remove_size(&sandbox, "files/w.yaml");
    let chart = check(&sandbox, &[]).exits(1).chart();
    assert_eq!(statuses(&chart), ["widgets changed"]);
    assert_eq!(
        json!([
            chart["crds"][0]["new_delivery"],
            chart["plain_upgrade"]["helm3"]
        ]),
        json!(["other", "ok"])
    );
}

#[test]
fn a_random_certificate_and_the_charts_own_version_are_no_change() {
    let head = "  labels:\n    chart: demo-{{ .Chart.Version }}\nspec:\n  conversion:\n    strategy: Webhook\n    webhook:\n      \
                conversionReviewVersions: [v1]\n      clientConfig:\n        url: https://example.com\n        \
                caBundle: {{ (genCA \"ca\" 1).Cert | b64enc }}\n  group";
    let sandbox = pair(
        "",
        &[(
            "templates/widgets.yaml",
            &crd("widgets", &["size"]).replace("spec:\n  group", head),
        )],
    );
    assert_eq!(
        statuses(&check(&sandbox, &[]).exits(0).chart()),
        ["widgets unchanged"]
    );
}

#[test]
fn a_library_chart_is_not_rendered_and_its_crds_count() {
    let library = chart_yaml("library", "1.0.0") + "type: library\n";
    let sandbox = pair(
        "type: library\n",
        &[
            ("templates/app.yaml", CONFIG_MAP),
            ("charts/library/Chart.yaml", &library),
            ("charts/library/crds/w.yaml", &crd("widgets", &["size"])),
        ],
    );
    assert_eq!(
        statuses(&check(&sandbox, &[]).exits(0).chart()),
        ["widgets unchanged"]
    );
}

#[test]
fn without_helm_only_templated_crds_stop_the_check() {
    let sandbox = pair(
        "",
        &[
            ("templates/app.yaml", CONFIG_MAP),
            ("crds/w.yaml", &crd("widgets", &["color", "size"])),
        ],
    );
    let run = |old: &str| {
        sandbox
            .command(BINARY)
            .env("HELM_BIN", "no-such-helm")
            .args(["check", "new", "--verbose", "--against", old])
            .run()
    };
    remove_size(&sandbox, "crds/w.yaml");
    sandbox.write(
        "new/templates/names.yaml",
        format!("{CONFIG_MAP}data: {{{{ .Files.Glob \"crds/*\" | len }}}}\n"),
    );
    run("old")
        .exits(1)
        .says("field-removed")
        .says("helm was not found");
    sandbox.write("new/templates/gadgets.yaml", crd("gadgets", &["size"]));
    run("old")
        .exits(2)
        .says("new/templates/gadgets.yaml")
        .says("Install Helm");
    run("new")
        .exits(0)
        .says("nothing that they read has changed");
}

#[test]
fn a_new_version_is_rendered_only_if_a_template_reads_it() {
    let skipped = |template: &str| {
        let sandbox = pair(
            "",
            &[
                ("templates/app.yaml", template),
                ("crds/w.yaml", &crd("widgets", &["color", "size"])),
            ],
        );
        remove_size(&sandbox, "crds/w.yaml");
        check(&sandbox, &[])
            .exits(1)
            .stdout
            .contains("nothing that they read has changed")
    };
    assert!(skipped(CONFIG_MAP));
    for read in [
        ".Chart.Version",
        "tpl \"a\" .",
        ".Release.IsInstall",
        "randAlpha 3",
    ] {
        assert!(
            !skipped(&format!("{CONFIG_MAP}data: {{a: '{{{{ {read} }}}}'}}\n")),
            "{read}"
        );
    }
}

#[test]
fn a_render_that_never_ends_is_stopped() {
    let sandbox = pair("", &[]);
    sandbox.write(
        "new/templates/slow.yaml",
        "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}",
    );
    check(&sandbox, &["--render-timeout=1"])
        .exits(2)
        .says("new/Chart.yaml")
        .says("limit of 1 s");
}

#[test]
fn a_change_in_a_part_that_no_tried_values_render_is_found() {
    let part = gated(
        "has \"extra\" .Values.features",
        "              size: {type: integer, maximum: 10}\n",
    );
    let sandbox = pair(
        "",
        &[
            ("values.yaml", "features: []\n"),
            ("templates/w.yaml", &(crd("widgets", &["name"]) + &part)),
        ],
    );
    assert_eq!(
        statuses(&check(&sandbox, &[]).exits(0).chart()),
        ["widgets unchanged"]
    );
    sandbox.edit("new/templates/w.yaml", "maximum: 10", "maximum: 5");
    assert_eq!(
        rules(&check(&sandbox, &[]).exits(1).chart()["changes"]),
        ["bound-tightened"]
    );
}

#[test]
fn a_variant_that_used_to_equal_the_default_is_compared_with_it() {
    let (widgets, reader) = (
        crd("widgets", &["color", "size"]),
        "{{ .Files.Get (printf \"files/%s.yaml\" .Values.channel) }}",
    );
    let sandbox = pair(
        "",
        &[
            ("values.yaml", "channel: stable\n"),
            ("templates/w.yaml", reader),
            ("files/next.yaml", &widgets),
            ("files/stable.yaml", &widgets),
        ],
    );
    remove_size(&sandbox, "files/next.yaml");
    assert_eq!(
        rules(&check(&sandbox, &[]).exits(1).chart()["changes"]),
        ["field-removed"]
    );
}

#[test]
fn asking_for_the_api_of_crds_is_no_guard_and_an_invalid_template_fails() {
    let sandbox = pair("", &[("templates/w.yaml", &crd("widgets", &["size"]))]);
    let condition =
        ".Capabilities.APIVersions.Has \"apiextensions.k8s.io/v1/CustomResourceDefinition\"";
    sandbox.write(
        "new/templates/w.yaml",
        gated(condition, &crd("widgets", &["size"])),
    );
    assert_eq!(
        check(&sandbox, &[]).exits(0).chart()["plain_upgrade"]["helm3"],
        "ok"
    );
    sandbox.edit(
        "new/templates/w.yaml",
        "served: true",
        "served: true\n    serve: true",
    );
    assert_eq!(
        check(&sandbox, &[]).exits(1).chart()["plain_upgrade"],
        json!({"helm3": "ok", "helm4": "fails"})
    );
    sandbox.edit("new/templates/w.yaml", "storage: true", "storage: false");
    assert_eq!(
        check(&sandbox, &[]).exits(1).chart()["plain_upgrade"],
        json!({"helm3": "fails", "helm4": "fails"})
    );
}

#[test]
fn lookup_answers_from_a_release_that_is_larger_than_a_file_may_be() {
    let dashboards = r#"{{- range until 7 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dashboard-{{ . }}}
data: {panels: {{ repeat 300000 "é." }} }
{{- end }}
"#;
    // An upgrade drops this resource only if each of the answers is right.
    let guarded = r#"{{- $one := lookup "v1" "ConfigMap" .Release.Namespace "dashboard-6" }}
{{- $all := lookup "v1" "ConfigMap" "" "" }}
{{- $none := lookup "v1" "ConfigMap" .Release.Namespace "absent" }}
{{- if not (and $one (eq $one.data.panels (repeat 300000 "é.")) (eq (len $all.items) 7) (not $none)) }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: once}
{{- end }}
"#;
    let sandbox = pair(
        "",
        &[
            ("templates/dashboards.yaml", dashboards),
            ("templates/guarded.yaml", guarded),
        ],
    );
    sandbox.write("new/values.yaml", "replicas: 2\n");
    for helm in HELMS {
        let ran = sandbox
            .command(BINARY)
            .env("HELM_BIN", tool(helm))
            .args(["check", "new", "--against=old"])
            .run();
        ran.exits(0)
            .says("helm upgrade deletes ServiceAccount/once");
    }
}
