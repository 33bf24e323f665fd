//! Each entry point is judged as a whole: its releases, its CRDs and its objects.

use super::pins::URL;
use super::{Files, bump, helm_release, hurt, publish, review, widget, widgets, write_chart};
use crate::common::{Run, Sandbox, kept, rules, versioned};

const REPLACE: &str = "upgrade: {crds: CreateReplace}";
const SIZE: &str = "size: {type: string}";

/// 1.0.0 has `colour`, and 2.0.0 has `shade` in its place.
fn renaming(repository: &Sandbox, file: &str) -> String {
    let [old, new] = ["colour", "shade"].map(|field| widgets(&[field]));
    publish(
        repository,
        &[("1.0.0", &[(file, &old)]), ("2.0.0", &[(file, &new)])],
    )
}

/// Packages another chart, for the next [`publish`].
fn add_chart(repository: &Sandbox, name: &str, version: &str, files: Files) {
    let folder = write_chart(repository, name, version, files);
    repository
        .command("helm")
        .args(["package", "--destination=../home/site", &folder])
        .run()
        .exits(0);
}

fn release_of(name: &str, url: &str, version: &str) -> String {
    helm_release(url, version, "")
        .replace("widgets", name)
        .replace("vendor", name)
}

#[test]
fn a_manifest_is_tried_in_its_own_cluster_and_after_its_patches() {
    let repository = Sandbox::repository();
    let url = renaming(&repository, "crds/crd.yaml");
    let site = |name: &str, version: &str, field: &str, more: &str| {
        repository.write(
            &format!("{name}/release.yaml"),
            helm_release(&url, version, REPLACE),
        );
        repository.write(
            &format!("{name}/widget.yaml"),
            widget(name, &format!("{field}: red")),
        );
        repository.write(
            &format!("{name}/kustomization.yaml"),
            format!("resources: [release.yaml, widget.yaml]\n{more}"),
        );
    };
    site("staging", "1.0.0", "colour", "");
    site("production", "1.0.0", "colour", "");
    repository.commit("Deploy");
    site("staging", "2.0.0", "shade", "");
    review(&repository, &[]).exits(0);
    site(
        "staging",
        "2.0.0",
        "shade",
        "patches:\n- target: {kind: Widget}\n  patch: '- {op: add, path: /spec/colour, value: blue}'\n",
    );
    let hurt = hurt(&review(&repository, &[]).exits(1).chart());
    assert!(
        hurt.len() == 1 && hurt[0].starts_with("staging pruned .spec.colour"),
        "{hurt:?}"
    );
}

#[test]
fn a_release_that_flux_no_longer_gets_is_uninstalled() {
    let repository = Sandbox::repository();
    let url = renaming(&repository, "templates/crd.yaml");
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: ./apps, prune: true}\n";
    repository.write("cluster/apps.yaml", flux);
    repository.write("apps/release.yaml", helm_release(&url, "1.0.0", ""));
    repository.write("apps/widget.yaml", widget("main", "colour: red"));
    bump(
        &repository,
        "apps/kustomization.yaml",
        "resources: [release.yaml, widget.yaml]\n",
        "resources: [widget.yaml]\n",
    );
    assert_eq!(
        review(&repository, &[]).exits(1).chart()["outcome"],
        "deletes"
    );
    std::fs::remove_file(repository.path("apps/release.yaml")).unwrap();
    assert_eq!(
        review(&repository, &[]).exits(1).chart()["outcome"],
        "deletes"
    );
}

#[test]
fn a_crd_that_is_copied_or_taken_from_an_address_is_compared() {
    let repository = Sandbox::repository();
    repository.write("../home/site/v1.0.0/install.yaml", widgets(&["colour"]));
    repository.write("../home/site/v2.0.0/install.yaml", widgets(&["shade"]));
    let url = crate::common::http::serve_folder(repository.path("../home/site"));
    repository.write("release.yaml", helm_release(URL, "1.0.0", ""));
    repository.write("operator/widget.yaml", widget("main", "colour: red"));
    let listing =
        |version: &str| format!("resources: ['{url}/{version}/install.yaml', widget.yaml]\n");
    for (file, old, new) in [
        (
            "operator/install.yaml",
            widgets(&["colour"]),
            widgets(&["shade"]),
        ),
        (
            "operator/kustomization.yaml",
            listing("v1.0.0"),
            listing("v2.0.0"),
        ),
    ] {
        bump(&repository, file, &old, &new);
        assert_eq!(
            hurt(&review(&repository, &[]).exits(1).chart()),
            ["main pruned .spec.colour operator/widget.yaml:6"]
        );
    }
}

#[test]
fn a_crd_that_leaves_its_kustomization_is_pruned_and_a_patch_of_one_is_named() {
    let repository = Sandbox::repository();
    repository.write("../home/site/crds.yaml", widgets(&["colour"]));
    let url = crate::common::http::serve_folder(repository.path("../home/site"));
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: ./apps, prune: true}\n";
    repository.write("cluster.yaml", flux);
    repository.write("apps/release.yaml", helm_release(URL, "1.0.0", ""));
    repository.write("apps/widget.yaml", widget("main", "colour: red"));
    repository.write("apps/first.yaml", widgets(&["colour"]));
    repository.write("apps/second.yaml", widgets(&["shade"]));
    let change = |old: &str, new: &str| {
        let [old, new] =
            [old, new].map(|rest| format!("resources:\n- release.yaml\n- widget.yaml\n{rest}\n"));
        bump(&repository, "apps/kustomization.yaml", &old, &new);
        review(&repository, &[])
    };
    for old in ["- first.yaml", &format!("- {url}/crds.yaml")] {
        let ran = change(old, "").exits(1).says("prune: disabled");
        assert_eq!(ran.chart()["outcome"], "deletes");
    }
    change("- first.yaml", "- second.yaml")
        .exits(1)
        .says("objects-hurt");
    let patched = "- first.yaml\npatches: [{target: {kind: CustomResourceDefinition}, patch: '- {op: add, path: /spec/scope, value: Cluster}'}]";
    change("- first.yaml", patched)
        .exits(0)
        .says("the patches of CRDs in apps/kustomization.yaml");
    repository.edit("cluster.yaml", "true", "false");
    assert_eq!(change("- first.yaml", "").chart()["outcome"], "orphaned");
}

#[test]
fn crds_that_a_second_release_delivers_are_up_to_date() {
    let repository = Sandbox::repository();
    let [old, new] = [widgets(&["size"]), widgets(&["size", "shade"])];
    add_chart(
        &repository,
        "definitions",
        "1.0.0",
        &[("templates/crd.yaml", &kept(&old))],
    );
    add_chart(
        &repository,
        "definitions",
        "1.1.0",
        &[("templates/crd.yaml", &kept(&new))],
    );
    let url = publish(
        &repository,
        &[
            ("1.0.0", &[("crds/crd.yaml", &old)]),
            ("1.1.0", &[("crds/crd.yaml", &new)]),
        ],
    );
    repository.write("definitions.yaml", release_of("definitions", &url, "1.0.0"));
    let [old, new] =
        ["1.0.0", "1.1.0"].map(|version| helm_release(&url, version, "upgrade: {crds: Skip}"));
    bump(&repository, "operator.yaml", &old, &new);
    review(&repository, &[]).exits(1).says("crd-not-upgraded");
    repository.edit("definitions.yaml", "1.0.0", "1.1.0");
    review(&repository, &[]).exits(0);
}

#[test]
fn another_charts_object_and_the_repositorys_past_count() {
    let repository = Sandbox::repository();
    add_chart(
        &repository,
        "shop",
        "1.0.0",
        &[(
            "templates/main.yaml",
            &widget("main", "size: large").replace("/v1", "/v1beta1"),
        )],
    );
    let [first, both, last] =
        [&["v1beta1"][..], &["v1beta1", "v1"], &["v1"]].map(|it| versioned(it, SIZE));
    let file = "crds/crd.yaml";
    let url = publish(
        &repository,
        &[
            ("1.0.0", &[(file, &first)]),
            ("2.0.0", &[(file, &both)]),
            ("3.0.0", &[(file, &last)]),
        ],
    );
    let [first, both, last] =
        ["1.0.0", "2.0.0", "3.0.0"].map(|version| helm_release(&url, version, REPLACE));
    bump(&repository, "widgets.yaml", &both, &last);
    review(&repository, &[]).exits(0);

    repository.write("shop.yaml", release_of("shop", &url, "1.0.0"));
    bump(&repository, "widgets.yaml", &both, &last);
    assert!(
        rules(&review(&repository, &[]).exits(1).chart()["findings"]).contains(&"objects-hurt")
    );

    std::fs::remove_file(repository.path("shop.yaml")).unwrap();
    bump(&repository, "widgets.yaml", &first, &both);
    bump(&repository, "widgets.yaml", &both, &last);
    assert_eq!(
        review(&repository, &[]).exits(1).chart()["outcome"],
        "fails"
    );
}

#[test]
fn a_changed_variable_or_a_pull_request_that_excludes_itself_is_not_called_no_change() {
    let repository = Sandbox::repository();
    let gated = crate::common::only_if(".Values.installCRDs", &widgets(&["size"]));
    let url = publish(&repository, &[("1.0.0", &[("templates/crd.yaml", &gated)])]);
    repository.write(
        "apps/release.yaml",
        helm_release(&url, "1.0.0", "values:\n    installCRDs: ${CRDS}"),
    );
    let flux = |value| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: apps}}\nspec: {{path: ./apps, postBuild: {{substitute: {{CRDS: '{value}'}}}}}}\n"
        )
    };
    bump(&repository, "cluster/apps.yaml", &flux(true), &flux(false));
    assert_eq!(
        review(&repository, &[]).exits(1).chart()["outcome"],
        "deletes"
    );

    repository.commit("Switch off");
    repository.edit("apps/release.yaml", "1.0.0", "2.0.0");
    repository.write(".crdlint.yaml", "exclude: [apps]\n");
    repository
        .crdlint(&["review"])
        .says("left out by `exclude`: widgets");
}

#[test]
fn aliases_that_add_up_over_many_files_are_refused_within_a_cap_on_memory() {
    let repository = Sandbox::repository();
    repository.write("release.yaml", helm_release(URL, "1.0.0", ""));
    repository.commit("Deploy");
    let levels = (1..6).map(|at| {
        format!(
            "a{at}: &a{at} [{}]\n",
            vec![format!("*a{}", at - 1); 7].join(",")
        )
    });
    let text = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\na0: &a0 [x,x,x,x,x,x,x]\n{}",
        String::from_iter(levels)
    );
    (0..200).for_each(|at| {
        repository.write(
            &format!("c{at}.yaml"),
            format!("{text}metadata: {{name: c{at}}}\n"),
        )
    });
    let capped = "ulimit -v 2000000 && exec crdlint review --list --against HEAD";
    repository
        .command("sh")
        .args(["-c", capped])
        .run()
        .exits(2)
        .says("aliases");
}
