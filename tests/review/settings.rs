//! The settings of a HelmRelease and of an Application that change what an upgrade does to a CRD.

use super::{
    Files, annotated, application, bump, helm_release, large, publish, review, widget, widgets,
};
use crate::common::{Sandbox, crd, only_if, rules, widgets_with};

const TEMPLATE: &str = "templates/crd.yaml";

/// The outcome of raising 1.0.0 to 2.0.0, for each pin that `pin` makes of an address, a version and a setting.
#[track_caller]
fn assert_outcomes(
    old: Files,
    new: Files,
    pin: fn(&str, &str, &str) -> String,
    cases: &[(&str, &str)],
) {
    let repository = Sandbox::repository();
    let url = publish(&repository, &[("1.0.0", old), ("2.0.0", new)]);
    for (setting, outcome) in cases {
        bump(
            &repository,
            "release.yaml",
            &pin(&url, "1.0.0", setting),
            &pin(&url, "2.0.0", setting),
        );
        let chart = review(&repository, &[]).chart();
        assert_eq!(chart["outcome"], *outcome, "{setting}: {chart:#}");
    }
}

fn with_helm(url: &str, version: &str, helm: &str) -> String {
    application(url, version, helm, "ServerSideApply=true")
}

#[test]
fn flux_creates_a_new_crd_unless_it_is_told_to_skip() {
    let (old, added) = (widgets(&["size"]), crd("gadgets", &["size"]));
    let new = [("crds/a.yaml", old.as_str()), ("crds/b.yaml", &added)];
    assert_outcomes(
        &new[..1],
        &new,
        helm_release,
        &[("", "ok"), ("upgrade: {crds: Skip}", "stale")],
    );
}

#[test]
fn flux_keeps_old_defaults_and_runs_post_renderers() {
    let gated = only_if(".Values.crds", &widgets(&["size"]));
    let [old, new] = ["crds: true", "crds: false"]
        .map(|values| [(TEMPLATE, gated.as_str()), ("values.yaml", values)]);
    assert_outcomes(
        &old,
        &new,
        helm_release,
        &[("", "deletes"), ("upgrade: {preserveValues: true}", "ok")],
    );

    let repository = Sandbox::repository();
    let url = publish(&repository, &[("1.0.0", &old)]);
    let dropping = "postRenderers: [{kustomize: {patches: [{target: {kind: CustomResourceDefinition}, patch: '{$patch: delete, kind: Any, metadata: {name: any}}'}]}}]";
    let from_map = "valuesFrom: [{kind: ConfigMap, name: own, valuesKey: crds, targetPath: crds}]";
    repository.write("map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own, namespace: shop}\ndata: {crds: 'true'}\n");
    for (before, after) in [
        ("", dropping),
        (from_map, &format!("{from_map}\n  values: {{crds: false}}")),
    ] {
        bump(
            &repository,
            "release.yaml",
            &helm_release(&url, "1.0.0", before),
            &helm_release(&url, "1.0.0", after),
        );
        assert_eq!(
            review(&repository, &[]).exits(1).chart()["outcome"],
            "deletes",
            "{after}"
        );
    }
}

#[test]
fn values_and_their_files_fail_an_upgrade_unless_flux_is_told_to_pass_over_them() {
    let crd = widgets(&["size"]);
    let grown = widgets(&["size", "shape"]);
    let old = [
        (TEMPLATE, crd.as_str()),
        ("values.yaml", "{}"),
        ("large.yaml", "{}"),
    ];
    let schema = r#"{"additionalProperties": false, "properties": {"host": {}}}"#;
    let new = [
        (TEMPLATE, grown.as_str()),
        ("values.yaml", "{}"),
        ("values.schema.json", schema),
    ];
    let files = "    valuesFiles: [values.yaml, large.yaml]";
    assert_outcomes(
        &old,
        &new,
        helm_release,
        &[
            ("values: {logs: all, host: '${HOST}'}", "fails"),
            (
                "values: {logs: all}\n  upgrade: {disableSchemaValidation: true}",
                "ok",
            ),
            (files, "fails"),
            (
                &format!("{files}\n      ignoreMissingValuesFiles: true"),
                "ok",
            ),
        ],
    );
}

#[test]
fn a_failure_that_flux_remedies_by_an_uninstall_deletes() {
    let secret =
        |kind| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\ntype: {kind}\n");
    let (crd, first, second) = (widgets(&["size"]), secret("one"), secret("two"));
    let [old, new] =
        [&first, &second].map(|it| [(TEMPLATE, crd.as_str()), ("templates/a.yaml", it)]);
    let uninstalling = "upgrade: {remediation: {retries: 1, strategy: uninstall}}";
    assert_outcomes(
        &old,
        &new,
        helm_release,
        &[("", "fails"), (uninstalling, "deletes")],
    );
}

#[test]
fn flux_can_rename_a_chart_in_place() {
    let repository = Sandbox::repository();
    let crd = widgets(&["size"]);
    let renamed = [
        (TEMPLATE, crd.as_str()),
        (
            "Chart.yaml",
            "apiVersion: v2\nname: operator\nversion: 2.0.0\n",
        ),
    ];
    let url = publish(
        &repository,
        &[("1.0.0", &renamed[..1]), ("2.0.0", &renamed)],
    );
    for (setting, outcome) in [
        ("", "deletes"),
        ("upgrade: {chartNameChangeStrategy: InPlaceUpdate}", "ok"),
    ] {
        let new = helm_release(&url, "2.0.0", setting).replace("chart: widgets", "chart: operator");
        bump(
            &repository,
            "release.yaml",
            &helm_release(&url, "1.0.0", setting),
            &new,
        );
        assert_eq!(review(&repository, &[]).chart()["outcome"], outcome);
    }
}

#[test]
fn argo_cd_renders_with_the_clusters_apis_and_reads_a_crds_own_options() {
    let [old, new] = [widgets(&["size"]), widgets(&["size", "shape"])];
    let [first, second] = [&old, &new]
        .map(|it| only_if("not (.Capabilities.APIVersions.Has \"example.com/v1\")", it));
    assert_outcomes(
        &[(TEMPLATE, &first)],
        &[(TEMPLATE, &second)],
        with_helm,
        &[("", "orphaned")],
    );
    let opted_out = annotated(
        &large(&new),
        "argocd.argoproj.io/sync-options: ServerSideApply=false",
    );
    assert_outcomes(
        &[(TEMPLATE, &old)],
        &[(TEMPLATE, &opted_out)],
        with_helm,
        &[("", "fails")],
    );
}

#[test]
fn argo_cd_takes_a_kubernetes_version_and_a_pattern_for_values_files() {
    let repository = Sandbox::repository();
    let capped = widgets_with(
        "size: {type: integer, maximum: {{ ternary .Values.most 99 (semverCompare \">=1.36-0\" .Capabilities.KubeVersion.Version) }} }",
    );
    let url = publish(
        &repository,
        &[("1.0.0", &[(TEMPLATE, &capped), ("values.yaml", "most: 99")])],
    );
    repository.write("main.yaml", widget("main", "size: 9"));
    for (version, code) in [("1.34.0", 0), ("1.36.0", 1)] {
        let sources = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: widgets}}\nspec:\n  sources:\n  - {{repoURL: '{url}', chart: widgets, targetRevision: 1.0.0, helm: {{kubeVersion: {version}, valueFiles: [$own/settings/*.yaml]}}}}\n  - {{repoURL: 'https://example.com/own.git', ref: own}}\n"
        );
        repository.write("application.yaml", sources);
        bump(
            &repository,
            "settings/limits.yaml",
            "most: 20\n",
            "most: 5\n",
        );
        review(&repository, &[]).exits(code);
    }
}

#[test]
fn a_patch_gives_the_crds_of_helm_charts_an_option_and_a_known_cluster_is_not_too_old() {
    let repository = Sandbox::repository();
    let ruled = widgets_with(
        "size: {type: string}, count: {type: integer, x-kubernetes-validations: [{rule: 'self > 0'}]}",
    );
    let chart = |version| {
        format!("apiVersion: v2\nname: widgets\nversion: {version}\nkubeVersion: '>=1.23.0-0'\n")
    };
    let url = publish(
        &repository,
        &[
            (
                "1.0.0",
                &[
                    ("crds/crd.yaml", &widgets(&["size"])),
                    ("Chart.yaml", &chart("1.0.0")),
                ],
            ),
            (
                "2.0.0",
                &[
                    ("crds/crd.yaml", &large(&ruled)),
                    ("Chart.yaml", &chart("2.0.0")),
                ],
            ),
        ],
    );
    repository.write("option.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: any, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}\n");
    let [old, new] = ["1.0.0", "2.0.0"].map(|version| {
        format!("helmCharts: [{{name: widgets, repo: '{url}', version: {version}, includeCRDs: true}}]\npatches: [{{path: option.yaml, target: {{kind: CustomResourceDefinition}}}}]\n")
    });
    bump(&repository, "kustomization.yaml", &old, &new);
    let chart = review(&repository, &["--kube-version=1.34.0"])
        .exits(0)
        .chart();
    assert!(
        !rules(&chart["findings"]).contains(&"kubernetes-too-old"),
        "{chart:#}"
    );
}
