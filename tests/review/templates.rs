//! Pins in templates, which are never run: what is named, and which changes count as a bump.

use super::pins::{OCI_RELEASE, URL, assert_listed, bumped, oci_repository};
use super::{Files, application, helm_release, helmfile, review};

/// With this, Helm cannot render a chart of releases, and its templates are read as they are written.
const UNRENDERED: (&str, &str) = ("apps/templates/_broken.tpl", "{{ define }}");

#[test]
fn a_version_that_a_template_fills_in_is_watched_through_its_inputs() {
    let templated = |version: &str| helmfile(URL, version, "");
    let with_environment = format!(
        "environments: {{default: {{values: [../env/all.yaml]}}}}\n---\n{}",
        templated("{{ .Values.versions | get \"widgets\" }}")
    );
    let of_apps = application(URL, "{{ .Values.apps.widgets.version }}", "", "");
    let apps = |values| {
        [
            ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
            ("apps/templates/a.yaml", of_apps.as_str()),
            ("apps/values.yaml", values),
        ]
    };
    let promoted = "apps:\n- version: 2.0.0\n- version: §\n- version: 1.0.0\n";
    let cases: [(Files, i32); 7] = [
        (
            &[(
                "helmfile.yaml.gotmpl",
                &templated("{{ env \"V\" | default \"§\" }}"),
            )],
            2,
        ),
        (
            &[(
                "helmfile.yaml.gotmpl",
                &format!("{{{{ $v := \"§\" }}}}\n{}", templated("{{ $v }}")),
            )],
            2,
        ),
        (
            &[
                ("helmfile.d/a.yaml.gotmpl", &with_environment),
                ("env/all.yaml", "versions: {widgets: §}\n"),
            ],
            2,
        ),
        (
            &[
                ("helmfile.yaml.gotmpl", &templated("{{ $app.version }}")),
                ("apps.yaml", promoted),
            ],
            2,
        ),
        (&apps("apps:\n  widgets:\n    version: §\n"), 2),
        (
            &apps("apps:\n  widgets:\n    version: 1.0.0\n  other:\n    version: §\n"),
            0,
        ),
        (
            &[
                ("helmfile.yaml.gotmpl", &templated("{{ .Values.v }}")),
                ("other.yaml", "w: §\n"),
            ],
            0,
        ),
    ];
    for (files, code) in cases {
        review(&bumped(files), &[]).exits(code);
    }
    let replacing = "resources: [a.yaml]
configMapGenerator: [{name: versions, literals: [widgets=§]}]
replacements:
- source: {kind: ConfigMap, name: versions, fieldPath: data.widgets}
  targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.chart.spec.version]}]
";
    assert_listed(
        &[
            ("kustomization.yaml", replacing),
            ("a.yaml", &helm_release(URL, "0.0.0", "")),
        ],
        &["widgets 1.0.0 2.0.0 kustomization.yaml:2 flux shop/widgets"],
    );
}

#[test]
fn a_source_that_a_template_writes_as_a_whole_is_named_and_watched() {
    let included = "  source:\n    {{- include \"pinned\"\n      (dict \"chart\" \"widgets\") | nindent 4 }}\n";
    let copied = "  sources: {{ toYaml .Values.sources | nindent 4 }}\n";
    let guarded = "  {{- with .Values.source }}\n  source:\n    repoURL: https://example.com\n    {{- toYaml . | nindent 4 }}\n  {{- end }}\n";
    let partly = "  source: {{- include \"usual\" . | nindent 4 }}\n    targetRevision: §\n";
    let with_secret =
        "  source: {{ include \"a\" (dict \"at\" \"§\" \"password\" \"hunter2\") }}\n";
    for (spec, file, text, code) in [
        (included, "apps/versions", "vendor widgets: §\n", 2),
        (included, "apps/versions", "vendor gadgets: §\n", 0),
        (
            copied,
            "apps/values.yaml",
            "sources: [{targetRevision: §}]\n",
            2,
        ),
        (copied, "apps/values.yaml", "image: §\n", 0),
        (
            guarded,
            "apps/values.yaml",
            "source:\n  targetRevision: §\n",
            2,
        ),
        (
            guarded,
            "apps/values.yaml",
            "source:\n  image: {tag: §}\n",
            0,
        ),
        (partly, "apps/values.yaml", "", 2),
        (with_secret, "apps/values.yaml", "", 2),
    ] {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\nspec:\n{spec}"
        );
        let repository = bumped(&[
            ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
            UNRENDERED,
            ("apps/templates/a.yaml", &application),
            (file, text),
        ]);
        let ran = review(&repository, &[]).exits(code);
        assert!(!ran.stdout.contains("hunter2"), "{}", ran.stdout);
        let named = "so they can change unseen: shop (apps/templates/a.yaml)";
        assert!(ran.stderr.contains(named), "{}", ran.stderr);
    }
}

#[test]
fn a_helm_release_in_a_chart_is_watched_through_the_values() {
    let with_version = helm_release(URL, "{{ .Values.widgets.version }}", "");
    let with_tag =
        oci_repository("chart", "tag: '{{ .Values.widgets.version }}'") + "---\n" + OCI_RELEASE;
    let with_whole_chart = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: widgets
  labels: {{- include \"labels\" . | nindent 4 }}
    tier: top
spec:
  chart:
    {{- toYaml .Values.widgets | nindent 4 }}
";
    let with_whole_ref = with_tag.replace(
        "{tag: '{{ .Values.widgets.version }}'}",
        "\n    {{- toYaml .Values.widgets | nindent 4 }}",
    );
    let from_git = helm_release(URL, "1.0.0", "")
        .replace("HelmRepository", "GitRepository")
        .replace(
            "spec: {url:",
            "spec:\n  ref: {{ toYaml .Values.widgets | nindent 4 }}\n  secretRef: {name:",
        );
    // Where no line has the version, nothing tells whose version a key is.
    for (template, for_gadgets) in [
        (&*with_version, 0),
        (&with_tag, 0),
        (with_whole_chart, 2),
        (&with_whole_ref, 2),
        (&from_git, 2),
    ] {
        for (values, code) in [
            ("widgets: {version: §}\n", 2),
            ("gadgets: {version: §}\n", for_gadgets),
            ("widgets:\n  image: §\n", 0),
        ] {
            let repository = bumped(&[
                ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
                UNRENDERED,
                ("apps/templates/a.yaml", template),
                ("apps/values.yaml", values),
            ]);
            review(&repository, &[]).exits(code);
        }
    }
}

#[test]
fn values_that_a_template_may_add_are_named() {
    let more = "{{- toYaml .Values.more | nindent 8 }}";
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: widgets}}\nspec:\n  source:
    repoURL: '{URL}'\n    chart: widgets\n    targetRevision: §\n    helm:\n      valuesObject:\n        {more}\n"
    );
    let release = helm_release(URL, "§", &format!("values:\n    {more}"));
    for template in [application, release] {
        let repository = bumped(&[
            ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
            UNRENDERED,
            ("apps/templates/a.yaml", &template),
        ]);
        review(&repository, &["--list"])
            .exits(0)
            .says("some values are not resolved: apps/templates/a.yaml is a template");
    }
    let release = helm_release(URL, "§", "values: {a: 1}");
    let guarded = format!("{{{{- if .Values.on }}}}\n{release}{{{{- end }}}}\n");
    let repository = bumped(&[
        ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
        ("apps/templates/a.yaml", &guarded),
    ]);
    let report = review(&repository, &["--list"]).exits(0).json();
    assert_eq!(report["charts"][0]["remarks"], serde_json::json!([]));
}

#[test]
fn a_release_that_cannot_be_read_is_named_though_its_file_has_not_changed() {
    let broken = helm_release(URL, "1.0.0", "values: {{ .a }}: {{ .b }}: c");
    let repository = bumped(&[
        ("apps/Chart.yaml", "name: apps\nversion: 1.0.0\n"),
        ("apps/templates/a.yaml", &broken),
        ("b.yaml", &application(URL, "§", "", "")),
    ]);
    let ran = review(&repository, &["--list"]).exits(0);
    let named = "cannot be read, so a version in them can change unseen: apps/templates/a.yaml\n";
    assert!(ran.stderr.ends_with(named), "{}", ran.stderr);
    review(&repository, &["--list", "apps"])
        .exits(2)
        .says("found no pinned chart: apps/templates/a.yaml cannot be read");
}

#[test]
fn the_versions_of_a_chart_of_releases_count_only_where_a_pin_reads_them() {
    for (version, chart, code) in [
        ("{{ .Values.version }}", "version: §", 0),
        ("{{ .Chart.Version }}", "version: §", 2),
        ("{{ $.Chart.AppVersion }}", "version: §", 0),
        (
            "{{ $.Chart.AppVersion }}",
            "version: 1.0.0\nappVersion: §",
            2,
        ),
    ] {
        let repository = bumped(&[
            ("apps/Chart.yaml", &format!("name: apps\n{chart}\n")),
            ("apps/templates/a.yaml", &helm_release(URL, version, "")),
        ]);
        review(&repository, &[]).exits(code);
    }
}
