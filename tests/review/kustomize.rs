//! What `kubectl kustomize` is asked to build, and what a pull request cannot make it do.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pins::{URL, assert_listed, bumped};
use super::{helm_release, review};
use crate::common::{BINARY, Run, http};

const PATCH: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: widgets, namespace: shop}\nspec: {chart: {spec: {version: §}}}\n";

#[test]
fn a_version_is_found_however_kustomize_sets_it() {
    let replacement = "replacements:\n- source: {kind: ConfigMap, name: pins, fieldPath: data.widgets}\n  targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.chart.spec.version]}]\n";
    let component =
        format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{replacement}");
    let transformer = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: pin}\ntarget: {kind: HelmRelease}\npatch: '- {op: replace, path: /spec/chart/spec/version, value: §}'\n";
    // The base moves the release, so the patch names an earlier identity of it.
    for (overlay, path, text) in [
        ("patches: [{path: pin.yaml}]", "site/pin.yaml", PATCH),
        ("transformers: [pin.yaml]", "site/pin.yaml", transformer),
        (
            "components: [../part]\nconfigMapGenerator: [{name: pins, literals: [widgets=§]}]",
            "part/kustomization.yaml",
            &component,
        ),
    ] {
        let repository = bumped(&[
            (
                "base/kustomization.yaml",
                "namespace: moved\nresources: [release.yaml]\n",
            ),
            ("base/release.yaml", &helm_release(URL, "0.1.0", "")),
            (
                "site/kustomization.yaml",
                &format!("resources: [../base]\n{overlay}\n"),
            ),
            (path, text),
        ]);
        let chart = review(&repository, &["--list"]).exits(0).chart();
        assert_eq!(
            [&chart["old_version"], &chart["new_version"]],
            ["1.0.0", "2.0.0"],
            "{overlay}"
        );
    }
}

#[test]
fn fleet_k3s_and_a_chart_of_applications_have_pins() {
    let application = super::application(URL, "'{{ .Values.pin }}'", "", "");
    assert_listed(
        &[
            (
                "a/fleet.yaml",
                &format!(
                    "defaultNamespace: shop\nhelm: {{repo: '{URL}', chart: anvils, releaseName: anvils, version: §}}\n"
                ),
            ),
            (
                "b/chart.yaml",
                &format!(
                    "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {{name: gadgets}}\nspec: {{repo: '{URL}', chart: gadgets, version: §, targetNamespace: shop}}\n"
                ),
            ),
            (
                "c/Chart.yaml",
                "apiVersion: v2\nname: root\nversion: 0.1.0\n",
            ),
            ("c/values.yaml", "pin: §\n"),
            ("c/templates/widgets.yaml", &application),
        ],
        &[
            "anvils 1.0.0 2.0.0 a/fleet.yaml:2 helm shop/anvils",
            "gadgets 1.0.0 2.0.0 b/chart.yaml:4 helm shop/gadgets",
            "widgets 1.0.0 2.0.0 c/values.yaml:1 argocd shop/widgets",
        ],
    );
}

#[test]
fn the_top_of_another_source_is_not_this_repository() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: flux}\nspec: {path: ./, namePrefix: other-, sourceRef: {kind: OCIRepository, name: manifests}}\n";
    assert_listed(
        &[
            ("flux.yaml", flux),
            ("apps/release.yaml", &helm_release(URL, "§", "")),
        ],
        &["widgets 1.0.0 2.0.0 apps/release.yaml:8 flux shop/widgets"],
    );
}

#[test]
fn a_bump_in_a_way_that_is_not_read_is_named() {
    let release = |version: &str| {
        format!(
            "resource \"helm_release\" \"a\" {{\n  chart = \"widgets\"\n  version = {version}\n}}\n"
        )
    };
    let patch = "target: {kind: HelmRelease}\n  patch: |\n    - op: replace\n      path: /spec/chart/spec/version\n      value: §\n";
    for (path, text) in [
        ("main.tf", release("\"2.0.0\"") + &release("\"§\"")),
        (
            "variables.tf",
            "variable \"widgets_version\" {\n  type = string\n  default = \"§\"\n}\n".into(),
        ),
        (
            "site/kustomization.yaml",
            format!("resources: ['{URL}/release.yaml']\npatches:\n- {patch}"),
        ),
        (
            "apps/plugins/pin.yaml",
            format!(
                "  apiVersion: builtin\n  kind: PatchTransformer\n  metadata: {{name: pin}}\n  {patch}"
            ),
        ),
    ] {
        let repository = bumped(&[
            ("apps/release.yaml", &helm_release(URL, "1.0.0", "")),
            (
                "apps/kustomization.yaml",
                "resources: [release.yaml]\ntransformers: [plugins]\n",
            ),
            ("apps/plugins/kustomization.yaml", "resources: [pin.yaml]\n"),
            ("releases.tf", &release("var.widgets_version")),
            (path, &text),
        ]);
        let ran = repository.crdlint(&["review"]).exits(2).says(path);
        assert!(!ran.stdout.contains("no pinned chart differs"), "{ran:?}");
    }
}

#[test]
fn a_variable_that_a_patch_puts_in_the_version_is_followed() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: ./apps, postBuild: {substitute: {PIN: §}}}\n";
    let repository = bumped(&[
        ("cluster.yaml", flux),
        ("apps/release.yaml", &helm_release(URL, "0.1.0", "")),
        ("apps/pin.yaml", &PATCH.replace('§', "'${PIN}'")),
        (
            "apps/kustomization.yaml",
            "resources: [release.yaml]\npatches: [{path: pin.yaml}]\n",
        ),
    ]);
    assert_eq!(
        review(&repository, &["--list"]).exits(0).chart()["new_version"],
        "2.0.0"
    );
}

#[test]
fn a_pull_request_is_blamed_only_for_what_kustomize_itself_refuses() {
    let repository = bumped(&[
        ("release.yaml", &helm_release(URL, "1.0.0", "")),
        ("kustomization.yaml", "resources: [release.yaml]\n"),
    ]);
    let other = "patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: other}}'}]";
    let inline = "transformers: [\"{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, patches: '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: widgets, namespace: shop}, spec: {interval: 5m}}'}\"]";
    for (remote, more, code) in [
        ("", other, 2),
        (URL, other, 0),
        ("", inline, 0),
        (
            "",
            "secretGenerator: [{name: a, literals: [password=hunter2, broken]}]",
            2,
        ),
    ] {
        let resources = format!("resources: [release.yaml, {remote}]\n").replace(", ]", "]");
        repository.write("kustomization.yaml", resources + more);
        let ran = review(&repository, &["--list"]).exits(code);
        assert!(!format!("{ran:?}").contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn an_address_with_a_query_is_not_handed_to_kustomize() {
    let listing = format!("resources: [release.yaml, '{URL}/a.git//b?ref=--upload-pack=§.yaml']\n");
    let repository = bumped(&[
        ("release.yaml", &helm_release(URL, "1.0.0", "")),
        ("kustomization.yaml", &listing),
    ]);
    review(&repository, &[]).exits(2).says("which is not read");
}

/// Every feature of kustomize that runs a program, fetches, or reads a file. `OUT` is a folder outside the repository.
const REACHING_OUT: [&str; 27] = [
    "resources: [../base, URL/objects.yaml]",
    "resources: [../base, 'URL/repository.git//folder?ref=v1']",
    "resources: [../base, 'file://OUT/repository//folder']",
    "resources: [../base, OUT/release.yaml]",
    "resources: [../base, ../../home/release.yaml]",
    "resources: [../base, link/release.yaml]",
    "bases: [../base]\ncomponents: [URL/repository.git//part, OUT]",
    "bases: [../base]\nhelmCharts: [{name: other, repo: 'URL', valuesFile: OUT/patch.yaml}]\nhelmGlobals: {chartHome: OUT}",
    "bases: [../base]\npatches: [{path: OUT/patch.yaml}, {path: 'URL/patch.yaml'}]",
    "bases: [../base]\nPATCHES: [{PATH: link/patch.yaml}]",
    "bases: [../base]\npatchesStrategicMerge: [OUT/patch.yaml, 'URL/patch.yaml']",
    "bases: [../base]\npatchesJson6902: [{path: OUT/patch.yaml, target: {kind: HelmRelease, name: widgets}}]",
    "bases: [../base]\nreplacements: [{path: OUT/patch.yaml}]",
    "bases: [../base]\nconfigMapGenerator: [{name: a, files: [OUT/patch.yaml, 'b=URL/b'], envs: [OUT/patch.yaml]}]",
    "bases: [../base]\nsecretGenerator: [{name: a, files: [a=link/patch.yaml], env: OUT/patch.yaml}]",
    "bases: [../base]\nopenapi: {path: 'URL/schema.json'}",
    "bases: [../base]\ncrds: [OUT/patch.yaml]\nconfigurations: [OUT/patch.yaml, 'URL/c.yaml']",
    "bases: [../base]\ngenerators: [exec.yaml, 'URL/generator.yaml']",
    "bases: [../base]\ntransformers: [exec.yaml, OUT/patch.yaml]",
    "bases: [../base]\nvalidators: [exec.yaml]",
    "bases: [../base]\ntransformers: [plugins]",
    "bases: [../base]\ntransformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: OUT/patch.yaml}']",
    "bases: [../base]\ntransformers: ['{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, paths: [OUT/patch.yaml]}']",
    "bases: [../base]\ntransformers: ['{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, targetFilePath: OUT/patch.yaml}']",
    "bases: [../base]\ngenerators: ['{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, files: [OUT/patch.yaml]}']",
    "bases: [../base]\ngenerators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: a}, name: other, repo: \"URL\"}']",
    "bases: [../base]\ntransformers: ['{apiVersion: v1, kind: List, items: [{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: OUT/patch.yaml}]}']",
];

#[test]
fn a_pull_request_makes_kustomize_run_nothing_fetch_nothing_and_read_nothing_outside() {
    let is_asked = Arc::new(AtomicBool::new(false));
    let asked = is_asked.clone();
    let url = http::serve(move |_| {
        asked.store(true, Ordering::Relaxed);
        (404, Vec::new())
    });
    let exec = "apiVersion: example.com/v1\nkind: Plugin\nmetadata:\n  name: a\n  annotations: {config.kubernetes.io/function: 'exec: {path: ./plugin.sh}'}\n";
    let repository = bumped(&[
        ("base/kustomization.yaml", "resources: [release.yaml]\n"),
        ("base/release.yaml", &helm_release(URL, "§", "")),
        ("site/kustomization.yaml", "resources: [../base]\n"),
        ("site/exec.yaml", exec),
        (
            "site/plugins/kustomization.yaml",
            "resources: [../exec.yaml]\n",
        ),
        ("site/plugin.sh", "#!/bin/sh\ntouch \"$HOME/ran\"\n"),
    ]);
    let outside = repository.path("../home").canonicalize().unwrap();
    std::fs::set_permissions(
        repository.path("site/plugin.sh"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    symlink(&outside, repository.path("site/link")).unwrap();
    // Were one of these read, it would change the version or fail the build.
    repository.write("../home/patch.yaml", PATCH.replace('§', "6.6.6"));
    repository.write("../home/release.yaml", helm_release(URL, "6.6.6", ""));
    for text in REACHING_OUT {
        let text = text
            .replace("URL", &url)
            .replace("OUT", outside.to_str().unwrap());
        // The label keeps it from being plain, so that kustomize builds it.
        repository.write(
            "site/kustomization.yaml",
            format!("{text}\nlabels: [{{pairs: {{a: b}}}}]\n"),
        );
        let ran = review(&repository, &["--list"]).says("2.0.0");
        assert!(
            !ran.stdout.contains("6.6.6") && !ran.stdout.contains("kustomize refuses"),
            "{text}\n{ran:?}"
        );
        assert!(
            !is_asked.load(Ordering::Relaxed) && !outside.join("ran").exists(),
            "{text}"
        );
    }
}

#[test]
fn without_kubectl_a_patched_release_does_not_pass() {
    let repository = bumped(&[
        ("release.yaml", &helm_release(URL, "0.1.0", "")),
        ("pin.yaml", PATCH),
        (
            "kustomization.yaml",
            "resources: [release.yaml]\npatches: [{path: pin.yaml}]\n",
        ),
    ]);
    let only_git = repository.path("../home/bin");
    std::fs::create_dir(&only_git).unwrap();
    symlink(crate::common::tool("git"), only_git.join("git")).unwrap();
    let run = |flags: &[&str]| {
        let mut crdlint = repository.command(BINARY);
        crdlint
            .env("PATH", &only_git)
            .arg("review")
            .args(flags)
            .run()
    };
    run(&[]).exits(2).says("cannot run kubectl");
    run(&["--list"])
        .exits(0)
        .says("without their patches")
        .says("pin.yaml");
}
