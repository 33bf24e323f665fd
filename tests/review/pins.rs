//! Which pins `review --list` finds, and what it compares them with.

use serde_json::Value;

use super::{Files, application, bump, helm_release, helmfile, review};
use crate::common::{BINARY, Run, Sandbox, rules, tool};

/// `--list` downloads nothing, so nothing has to listen here.
pub const URL: &str = "http://127.0.0.1:9";

/// Each entry as `NAME OLD NEW FILE:LINE DEPLOYER RELEASE`, with `?` after one that is unresolved.
fn entries(report: &Value) -> Vec<String> {
    let entry = |chart: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let [name, old, new] = ["name", "old_version", "new_version"].map(|key| text(&chart[key]));
        let (pin, release) = (&chart["pin"], &chart["release"]);
        let mark = if rules(&chart["findings"]) == ["pin-unresolved"] {
            "?"
        } else {
            ""
        };
        format!(
            "{name} {old} {new} {}:{} {} {}/{}{mark}",
            text(&pin["file"]),
            pin["line"],
            text(&pin["deployer"]),
            text(&release["namespace"]),
            text(&release["name"])
        )
    };
    report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect()
}

/// A repository with these files, in which `§` is 1.0.0 in the last commit and 2.0.0 in the work tree.
pub fn bumped(files: Files) -> Sandbox {
    let repository = Sandbox::repository();
    for version in ["1.0.0", "2.0.0"] {
        repository.commit("Deploy");
        for (path, text) in files {
            repository.write(path, text.replace('§', version));
        }
    }
    repository
}

#[track_caller]
pub fn assert_listed(files: Files, wanted: &[&str]) {
    assert_eq!(
        entries(&review(&bumped(files), &["--list"]).exits(0).json()),
        wanted
    );
}

pub const OCI_RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2beta2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  chartRef: {kind: OCIRepository, name: chart}\n";

pub fn oci_repository(name: &str, reference: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1beta2\nkind: OCIRepository\nmetadata: {{name: chart}}\nspec:\n  url: oci://127.0.0.1:9/{name}\n  ref: {{{reference}}}\n"
    )
}

fn flux_kustomization(path: &str, spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: apps}}\nspec:\n  path: {path}\n  {spec}\n"
    )
}

#[test]
fn sources_of_one_name_are_told_apart_by_the_namespaces_that_kustomize_and_flux_set() {
    assert_listed(
        &[
            (
                "cluster/a.yaml",
                &flux_kustomization("./a", "targetNamespace: one"),
            ),
            ("a/release.yaml", OCI_RELEASE),
            ("a/source.yaml", &oci_repository("widgets", "tag: §")),
            (
                "b/kustomization.yaml",
                "namespace: two\nresources: [release.yaml, ../sources]\n",
            ),
            ("b/release.yaml", OCI_RELEASE),
            ("sources/kustomization.yaml", "resources: [source.yaml]\n"),
            (
                "sources/source.yaml",
                &oci_repository("gadgets", "tag: 3.0.0"),
            ),
        ],
        &["widgets 1.0.0 2.0.0 a/source.yaml:6 flux one/web"],
    );
}

#[test]
fn a_version_that_an_overlay_patches_in_is_found_in_the_patch() {
    let patch = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: widgets, namespace: shop}\nspec:\n  chart:\n    spec:\n      version: §\n";
    let inline = "resources: [../base]\npatches:\n- target: {kind: HelmRelease}\n  patch: |\n    - op: replace\n      path: /spec/chart/spec/version\n      value: §\n";
    assert_listed(
        &[
            ("base/kustomization.yaml", "resources: [release.yaml]\n"),
            ("base/release.yaml", &helm_release(URL, "0.9.0", "")),
            ("production/kustomization.yaml", "resources: [../base]\n"),
            (
                "staging/kustomization.yaml",
                "resources: [../base]\npatches: [{path: version.yaml}]\n",
            ),
            ("staging/version.yaml", patch),
            ("test/kustomization.yaml", inline),
        ],
        &[
            "widgets 1.0.0 2.0.0 staging/version.yaml:7 flux shop/widgets",
            "widgets 1.0.0 2.0.0 test/kustomization.yaml:7 flux shop/widgets",
        ],
    );
}

#[test]
fn every_kind_of_file_has_its_pins() {
    let several = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: app}}\nspec:\n  sources:\n  - {{repoURL: '{URL}', ref: values}}\n  - {{repoURL: 127.0.0.1:9, chart: widgets, targetRevision: §, helm: {{releaseName: w}}}}\n"
    );
    let of_operator = format!(
        "apiVersion: helm.fluxcd.io/v1\nkind: HelmRelease\nmetadata: {{name: w}}\nspec:\n  chart: {{repository: '{URL}', name: widgets, version: §}}\n"
    );
    let charts = format!(
        "namespace: k\nhelmCharts:\n- {{name: widgets, repo: '{URL}', releaseName: w, version: §}}\n- {{name: local}}\n"
    );
    let wrapper = format!(
        "name: w\nversion: 1.0.0\ndependencies:\n- {{name: widgets, repository: '{URL}', version: §}}\n- {{name: own, repository: 'file://../own', version: §}}\n"
    );
    let inherits = "bases: [common.yaml]\nreleases:\n- name: w\n  inherit: [{template: usual}]\n{{- if .Values.on }}\n  version: §\n{{- end }}\n";
    let common = format!(
        "repositories: [{{name: v, url: '{URL}'}}]\ntemplates: {{usual: {{chart: v/widgets, namespace: one}}}}\n"
    );
    let ranged = wrapper.replacen('§', "'>=1'", 1).replace('§', "1.0.0");
    let cases: [(Files, &str); 8] = [
        (
            &[("a.yaml", &application(URL, "§", "", ""))],
            "a.yaml:7 argocd shop/widgets",
        ),
        (&[("a.yaml", &several)], "a.yaml:7 argocd -/w"),
        (&[("a.yaml", &of_operator)], "a.yaml:5 helm -/w"),
        (
            &[("helmfile.d/a.yaml", &helmfile(URL, "§", ""))],
            "helmfile.d/a.yaml:6 helm default/widgets",
        ),
        (
            &[("helmfile.yaml.gotmpl", inherits), ("common.yaml", &common)],
            "helmfile.yaml.gotmpl:6 helm one/w",
        ),
        (
            &[("k/kustomization.yaml", &charts)],
            "k/kustomization.yaml:3 argocd k/w",
        ),
        (&[("w/Chart.yaml", &wrapper)], "w/Chart.yaml:4 helm -/w"),
        (
            &[
                ("w/Chart.yaml", &ranged),
                (
                    "w/Chart.lock",
                    "dependencies:\n- {name: widgets, version: §}\n",
                ),
            ],
            "w/Chart.lock:2 helm -/w",
        ),
    ];
    for (files, place) in cases {
        assert_listed(files, &[&format!("widgets 1.0.0 2.0.0 {place}")]);
    }
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all}\nspec:\n  template:\n    metadata: {name: app}\n    spec: {source: {path: 'apps/{{ path.basename }}'}}\n";
    assert_listed(
        &[("apps/w/Chart.yaml", &wrapper), ("set.yaml", set)],
        &["widgets 1.0.0 2.0.0 apps/w/Chart.yaml:4 argocd -/app"],
    );
}

#[test]
fn a_version_that_cannot_be_resolved_is_named_and_does_not_pass() {
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: all}}\nspec:\n  generators: [{{list: {{elements: [{{pinned: §}}]}}}}]\n  template:\n    metadata: {{name: w}}\n    spec: {{source: {{repoURL: '{URL}', chart: widgets, targetRevision: '{{{{ .pinned }}}}'}}}}\n"
    );
    let settings =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  PINNED: §\n";
    let cases: [(Files, &str); 5] = [
        (&[("a.yaml", &helm_release(URL, "^§", ""))], "is a range"),
        (
            &[
                ("a.yaml", &helm_release(URL, "${PINNED}", "")),
                ("settings.yaml", settings),
            ],
            "${PINNED} is filled in later",
        ),
        (&[("a.yaml", &set)], "a generator"),
        (
            &[(
                "a.yaml",
                &helm_release(URL, "§", "").replace("name: vendor}", "name: other}"),
            )],
            "no HelmRepository shop/other",
        ),
        (
            &[(
                "helmfile.yaml",
                &helmfile("git+http://127.0.0.1:9", "§", ""),
            )],
            "not the address of a chart repository",
        ),
    ];
    for (files, cause) in cases {
        let repository = bumped(files);
        let listed = entries(&review(&repository, &["--list"]).exits(0).json());
        assert!(
            matches!(&listed[..], [entry] if entry.ends_with('?')),
            "{listed:?}"
        );
        review(&repository, &[]).exits(2).says(cause);
        repository.write(".crdlint.yaml", "rules: {pin-unresolved: warning}\n");
        repository
            .crdlint(&["review"])
            .exits(0)
            .says("CRDs not compared");
    }
}

#[test]
fn a_move_or_another_way_to_save_a_file_is_no_bump_and_hides_none() {
    let repository = Sandbox::repository();
    let release = helm_release(URL, "1.0.0", "values: {a: 1, b: 2}");
    bump(
        &repository,
        "a.yaml",
        &release,
        &format!(
            "\u{feff}{}",
            release
                .replace("a: 1, b: 2", "b: 2, a: 1")
                .replace('\n', "\r\n")
        ),
    );
    repository
        .crdlint(&["review"])
        .exits(0)
        .says("no pinned chart differs from the last commit (1 pin read)");

    std::fs::remove_file(repository.path("a.yaml")).unwrap();
    let moved = release.replace("1.0.0", "2.0.0").replace("shop", "store");
    let utf16: Vec<u8> = format!("\u{feff}{moved}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    repository.write("new/b.yml", utf16);
    assert_eq!(
        entries(&review(&repository, &["--list"]).exits(0).json()),
        ["widgets 1.0.0 2.0.0 new/b.yml:8 flux store/widgets"]
    );

    repository.write(
        "new/b.yml",
        moved.replace("chart: widgets", "chart: [widgets"),
    );
    review(&repository, &["--list"]).exits(2).says("new/b.yml:");
    std::fs::remove_file(repository.path("new/b.yml")).unwrap();
    // With its file gone, the release is uninstalled.
    assert_eq!(
        review(&repository, &["--list"]).exits(0).chart()["name"],
        "widgets"
    );
}

#[test]
fn the_base_is_the_merge_base_and_only_git_is_started() {
    let repository = Sandbox::repository();
    repository.write("README.md", "");
    repository.commit("Start");
    review(&repository, &[])
        .exits(2)
        .says("name one with --against");
    repository.write("README.md", "More");
    review(&repository, &[])
        .exits(2)
        .says("found no pinned chart");
    let other = |version| application(URL, version, "", "").replace("widgets", "gadgets");
    repository.write("b/gadgets.yaml", other("1.0.0"));
    bump(
        &repository,
        "a/widgets.yaml",
        &helm_release(URL, "1.0.0", ""),
        &helm_release(URL, "2.0.0", ""),
    );
    repository.git(&["checkout", "--quiet", "-b", "bump"]);
    repository.commit("Bump");
    repository.git(&["checkout", "--quiet", "main"]);
    repository.write("b/gadgets.yaml", other("5.0.0"));
    repository.commit("Another bump");
    assert_eq!(review(&repository, &["--list"]).chart()["name"], "gadgets");

    repository.git(&["checkout", "--quiet", "bump"]);
    std::os::unix::fs::symlink(tool("git"), repository.path("../home/git")).unwrap();
    for flags in [&[][..], &["--against=main"], &["a"]] {
        let mut command = repository.command(BINARY);
        command
            .env("PATH", repository.path("../home"))
            .args(["review", "--list", "--format=json"]);
        assert_eq!(
            command.args(flags).run().exits(0).chart()["name"],
            "widgets"
        );
    }
    assert_eq!(
        entries(&review(&repository, &["--list", "b"]).exits(0).json()),
        [""; 0]
    );
    review(&repository, &["--against=nowhere"])
        .exits(2)
        .says("no ref named nowhere");
}

#[test]
fn kustomizations_that_multiply_are_refused() {
    let repository = bumped(&[
        ("0/release.yaml", &helm_release(URL, "§", "")),
        ("0/kustomization.yaml", "resources: [release.yaml]\n"),
    ]);
    for level in 1..30 {
        repository.write(
            &format!("{level}/kustomization.yaml"),
            format!("resources: [../{0}, ../{0}]\n", level - 1),
        );
    }
    review(&repository, &["--list"])
        .exits(2)
        .says("more than the limit");
}

#[test]
fn a_folder_belongs_to_the_application_set_whose_generator_finds_it() {
    let set = |name: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: {name}}}\nspec:\n  generators: [{{git: {{directories: [{{path: '{name}/*'}}]}}}}]\n  template:\n    metadata: {{name: {name}}}\n    spec: {{source: {{path: '{{{{ path }}}}'}}}}\n"
        )
    };
    let wrapper = format!(
        "name: w\nversion: 1.0.0\ndependencies: [{{name: widgets, repository: '{URL}', version: §}}]\n"
    );
    assert_listed(
        &[
            ("a.yaml", &set("apps")),
            ("b.yaml", &set("infra")),
            ("infra/w/Chart.yaml", &wrapper),
            ("other/w/Chart.yaml", &wrapper),
        ],
        &[
            "widgets 1.0.0 2.0.0 infra/w/Chart.yaml:3 argocd -/infra",
            "widgets 1.0.0 2.0.0 other/w/Chart.yaml:3 helm -/w",
        ],
    );
}

#[test]
fn a_chart_at_the_top_of_another_git_repository_is_not_this_one() {
    let application = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: widgets}
spec:
  source: {repoURL: 'https://example.com/widgets.git', path: ., targetRevision: branch-§, helm: {releaseName: w}}
";
    let foreign = bumped(&[("a.yaml", application)]);
    let report = review(&foreign, &[]).exits(2).json();
    assert_eq!(report["charts"][0]["new_version"], "branch-2.0.0");
    assert_eq!(report["charts"][0]["findings"][0]["rule"], "pin-unresolved");

    let wrapper = format!(
        "name: w\nversion: 1.0.0\ndependencies: [{{name: widgets, repository: '{URL}', version: §}}]\n"
    );
    let own = application.replace("branch-§", "main");
    assert_listed(
        &[("a.yaml", &own), ("Chart.yaml", &wrapper)],
        &["widgets 1.0.0 2.0.0 Chart.yaml:3 argocd -/w"],
    );
}

#[test]
fn a_values_file_that_comes_to_replace_the_defaults_is_a_change() {
    let with = |key: &str| {
        helm_release(URL, "1.0.0", "")
            .replace("      version:", &format!("      {key}\n      version:"))
    };
    let repository = Sandbox::repository();
    repository.write("a.yaml", with("valuesFile: ha.yaml"));
    repository.commit("Deploy");
    repository.write("a.yaml", with("valuesFiles: [ha.yaml]"));
    assert_eq!(
        entries(&review(&repository, &["--list"]).exits(0).json()),
        ["widgets 1.0.0 1.0.0 a.yaml:9 flux shop/widgets"]
    );
}
