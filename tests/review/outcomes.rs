//! The outcome for each deployer, as the repository sets it up.

use serde_json::Value;

use super::{
    Files, KEEP, annotated, application, bump, helm_release, helmfile, large, package, publish,
    remedy, review, widgets,
};
use crate::common::http::Registry;
use crate::common::{Sandbox, rules};

/// A repository, and releases of a chart that are named for how they ship their CRD.
fn with_releases() -> (Sandbox, String) {
    let (old, new) = (widgets(&["size"]), widgets(&["size", "colour"]));
    let gated = |crd: &str| format!("{{{{- if .Values.crds.install }}}}\n{crd}{{{{- end }}}}\n");
    let repository = Sandbox::repository();
    let url = publish(
        &repository,
        &[
            ("1.0.0-dir", &[("crds/a.yaml", &old)]),
            ("2.0.0-dir", &[("crds/a.yaml", &new)]),
            (
                "2.0.0-added",
                &[
                    ("crds/a.yaml", &old),
                    ("crds/b.yaml", &old.replace("idget", "adget")),
                ],
            ),
            (
                "2.0.0-reworded",
                &[(
                    "crds/a.yaml",
                    &old.replace(
                        "type: string",
                        "type: string\n                description: Big",
                    ),
                )],
            ),
            ("2.0.0-large", &[("crds/a.yaml", &large(&new))]),
            (
                "2.0.0-annotated",
                &[(
                    "crds/a.yaml",
                    &annotated(
                        &large(&new),
                        "argocd.argoproj.io/sync-options: ServerSideApply=true",
                    ),
                )],
            ),
            ("1.0.0-template", &[("templates/a.yaml", &old)]),
            (
                "1.0.0-kept",
                &[("templates/a.yaml", &annotated(&old, KEEP))],
            ),
            ("2.0.0-template", &[("templates/a.yaml", &new)]),
            (
                "2.0.0-hook",
                &[(
                    "templates/a.yaml",
                    &annotated(&new, "helm.sh/hook: pre-install"),
                )],
            ),
            (
                "1.0.0-gated",
                &[
                    ("templates/a.yaml", &gated(&old)),
                    ("values.yaml", "crds: {install: false}\n"),
                ],
            ),
            (
                "2.0.0-gated",
                &[
                    ("templates/a.yaml", &gated(&widgets(&["colour"]))),
                    ("values.yaml", "crds: {install: false}\n"),
                ],
            ),
        ],
    );
    (repository, url)
}

#[track_caller]
fn judged(repository: &Sandbox, flags: &[&str], outcome: &str) -> Value {
    let ran = review(repository, flags);
    let chart = ran.chart();
    assert_eq!(chart["outcome"], outcome, "{chart:#}");
    ran.exits(i32::from(!matches!(outcome, "ok" | "orphaned")));
    chart
}

#[test]
fn flux_follows_its_crd_policy_and_its_adoption() {
    let (repository, url) = with_releases();
    for (old, new, upgrade, outcome, lines) in [
        ("1.0.0-dir", "2.0.0-dir", "", "stale", "crds: CreateReplace"),
        (
            "1.0.0-dir",
            "2.0.0-dir",
            "crds: Create",
            "stale",
            "crds: CreateReplace",
        ),
        ("1.0.0-dir", "2.0.0-dir", "crds: CreateReplace", "ok", ""),
        (
            "1.0.0-dir",
            "2.0.0-added",
            "crds: Skip",
            "stale",
            "crds: CreateReplace",
        ),
        ("1.0.0-dir", "2.0.0-added", "crds: Create", "ok", ""),
        ("1.0.0-dir", "2.0.0-reworded", "crds: Skip", "ok", ""),
        ("1.0.0-dir", "2.0.0-template", "", "ok", ""),
        (
            "1.0.0-dir",
            "2.0.0-template",
            "disableTakeOwnership: true",
            "fails",
            "disableTakeOwnership: false",
        ),
        (
            "1.0.0-template",
            "2.0.0-dir",
            "crds: CreateReplace",
            "deletes",
            "crds: Skip",
        ),
        (
            "1.0.0-kept",
            "2.0.0-dir",
            "crds: CreateReplace",
            "deletes",
            "crds: Skip",
        ),
        (
            "1.0.0-kept",
            "2.0.0-dir",
            "crds: Skip",
            "stale",
            "crdlint preflight",
        ),
    ] {
        let release = |version| helm_release(&url, version, &format!("upgrade: {{{upgrade}}}"));
        bump(&repository, "a.yaml", &release(old), &release(new));
        let chart = judged(&repository, &[], outcome);
        let first = rules(&chart["findings"])
            .first()
            .map(|rule| remedy(&chart, rule));
        assert!(first.unwrap_or_default().contains(lines), "{chart:#}");
    }
}

#[test]
fn argo_cd_and_kustomize_follow_their_options() {
    let (repository, url) = with_releases();
    for (old, new, helm, options, outcome) in [
        ("1.0.0-dir", "2.0.0-dir", "", "", "ok"),
        ("1.0.0-dir", "2.0.0-dir", "skipCrds: true", "", "stale"),
        ("1.0.0-dir", "2.0.0-large", "", "", "fails"),
        ("1.0.0-dir", "2.0.0-large", "", "ServerSideApply=true", "ok"),
        ("1.0.0-dir", "2.0.0-annotated", "", "", "ok"),
        ("1.0.0-template", "2.0.0-dir", "", "", "ok"),
        ("1.0.0-template", "2.0.0-hook", "", "", "deletes"),
        ("1.0.0-template", "1.0.0-gated", "", "", "orphaned"),
    ] {
        let app = |version| application(&url, version, helm, options);
        bump(&repository, "a.yaml", &app(old), &app(new));
        judged(&repository, &[], outcome);
    }
    let app = |version| application(&url, version, "valueFiles: [production.yaml]", "");
    bump(&repository, "a.yaml", &app("1.0.0-dir"), &app("2.0.0-dir"));
    review(&repository, &[]).says("the chart has no production.yaml");
    repository.write("a.yaml", "");
    let charts = |version, more| {
        format!("helmCharts: [{{name: widgets, repo: '{url}', version: {version}, {more}}}]\n")
    };
    bump(
        &repository,
        "k/kustomization.yaml",
        &charts("1.0.0-dir", ""),
        &charts("2.0.0-large", ""),
    );
    assert_eq!(
        remedy(&judged(&repository, &[], "stale"), "crd-not-upgraded"),
        "includeCRDs: true\n"
    );
    repository.write(
        "k/kustomization.yaml",
        charts("2.0.0-large", "includeCRDs: true"),
    );
    assert_eq!(
        judged(&repository, &[], "fails")["remark_ids"][0],
        "deployer-assumed"
    );
    repository.write("overlay/kustomization.yaml", "resources: [../k]\n");
    repository.write(
        "a.yaml",
        application(&url, "main", "", "ServerSideApply=true")
            .replace("chart: widgets", "path: overlay"),
    );
    judged(&repository, &[], "ok");
}

#[test]
fn a_patch_the_flag_and_the_configuration_overrule_the_release() {
    let (repository, url) = with_releases();
    let outer = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: all}
spec:
  path: ./apps
  patches:
  - target: {kind: Kustomization}
    patch: |
      kind: Kustomization
      metadata: {name: _}
      spec:
        patches:
        - target: {kind: HelmRelease, labelSelector: 'opt-out notin (true)'}
          patch: |
            kind: HelmRelease
            metadata: {name: _}
            spec: {upgrade: {crds: CreateReplace}}
";
    repository.write("cluster/all.yaml", outer);
    repository.write("apps/kustomization.yaml", "resources: [widgets/ks.yaml]\n");
    repository.write("apps/widgets/ks.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: w}\nspec: {path: apps/widgets/app}\n");
    let file = "apps/widgets/app/release.yaml";
    bump(
        &repository,
        file,
        &helm_release(&url, "1.0.0-dir", ""),
        &helm_release(&url, "2.0.0-dir", ""),
    );
    judged(&repository, &[], "ok");
    assert_eq!(
        judged(&repository, &["--deployer=helm"], "stale")["pin"]["deployer"],
        "helm"
    );
    repository.edit(
        file,
        "name: widgets,",
        "name: widgets, labels: {opt-out: 'true'},",
    );
    judged(&repository, &[], "stale");
    for config in [
        "deployer: argocd",
        "overrides: {widgets: {upgrade-crds: CreateReplace}}",
    ] {
        repository.write(".crdlint.yaml", config);
        judged(&repository, &[], "ok");
    }
    repository.write(
        ".crdlint.yaml",
        "ignore: [{rule: crd-not-upgraded, reason: Applied by hand.}]",
    );
    assert_eq!(
        review(&repository, &[]).exits(0).chart()["outcome"],
        "stale"
    );
}

#[test]
fn each_side_is_rendered_with_its_own_values_wherever_they_are_written() {
    let (repository, url) = with_releases();
    let version = "1.0.0-gated";
    let from_config_map = helm_release(&url, version, "valuesFrom: [{kind: ConfigMap, name: own}]");
    let generator = "namespace: shop\nresources: [a.yaml]\nconfigMapGenerator: [{name: own, files: [values.yaml=own.yaml]}]\n";
    let wrapper = format!(
        "name: w\nversion: 1.0.0\ndependencies: [{{name: widgets, alias: w, condition: on-w, repository: '{url}', version: {version}}}]\n"
    );
    let own = ("own.yaml", "crds: {install: §}\n");
    let cases: [(Files, &str); 9] = [
        (
            &[(
                "a.yaml",
                &helm_release(&url, version, "values: {crds: {install: §}}"),
            )],
            "deletes",
        ),
        (
            &[
                ("a.yaml", &from_config_map),
                ("kustomization.yaml", generator),
                own,
            ],
            "deletes",
        ),
        (
            &[
                (
                    "a.yaml",
                    &application(&url, version, "valueFiles: [$values/own.yaml]", ""),
                ),
                own,
            ],
            "orphaned",
        ),
        (
            &[(
                "a.yaml",
                &application(
                    &url,
                    version,
                    "values: 'crds: {install: true}', parameters: [{name: crds.install, value: '§'}]",
                    "",
                ),
            )],
            "orphaned",
        ),
        (
            &[
                (
                    "helmfile.yaml",
                    &helmfile(&url, version, "  values: [own.yaml]"),
                ),
                own,
            ],
            "deletes",
        ),
        (
            &[(
                "helmfile.yaml",
                &helmfile(
                    &url,
                    version,
                    "  set: [{name: crds.install, value: true}]\n  installed: §",
                ),
            )],
            "deletes",
        ),
        (
            &[
                (
                    "kustomization.yaml",
                    &format!(
                        "helmCharts: [{{name: widgets, repo: '{url}', version: {version}, valuesFile: own.yaml}}]"
                    ),
                ),
                own,
            ],
            "orphaned",
        ),
        (
            &[
                ("Chart.yaml", &wrapper),
                ("values.yaml", "w: {crds: {install: §}}\n"),
            ],
            "deletes",
        ),
        (
            &[
                ("Chart.yaml", &wrapper),
                ("values.yaml", "on-w: §\nw: {crds: {install: true}}\n"),
            ],
            "deletes",
        ),
    ];
    for (index, (files, outcome)) in cases.iter().enumerate() {
        for value in ["true", "false"] {
            repository.commit("Deploy");
            for (path, text) in *files {
                repository.write(
                    &format!("{index}/{path}"),
                    text.replace('§', value)
                        .replace("$values/", &format!("$values/{index}/")),
                );
            }
        }
        judged(&repository, &[], outcome);
    }
}

#[test]
fn crds_that_are_switched_off_count_only_where_values_are_unknown() {
    let (repository, url) = with_releases();
    for (spec, impact, remark) in [
        ("", "none", ""),
        (
            "valuesFrom: [{kind: Secret, name: private}]",
            "breaking",
            "the Secret private",
        ),
        (
            "values: {host: 'a.${DOMAIN:=example.com}'}",
            "breaking",
            "host holds ${DOMAIN}",
        ),
        (
            "values: {key: 'ENC[AES256_GCM,data:AA==]'}",
            "breaking",
            "key is encrypted",
        ),
    ] {
        bump(
            &repository,
            "a.yaml",
            &helm_release(&url, "1.0.0-gated", spec),
            &helm_release(&url, "2.0.0-gated", spec),
        );
        let chart = judged(&repository, &[], "ok");
        assert_eq!(chart["impact"], impact, "{spec}");
        assert!(chart["remarks"].to_string().contains(remark), "{chart:#}");
    }
}

/// A CRD with these versions. The first is the storage version.
#[test]
fn a_jump_names_the_release_to_stop_at_in_a_repository_and_in_a_registry() {
    let (old, both, new) = (
        crate::common::versioned(&["v1alpha1"], "size: {type: string}"),
        crate::common::versioned(&["v1alpha1", "v1"], "size: {type: string}"),
        crate::common::versioned(&["v1"], "size: {type: string}"),
    );
    let [old, both, new] = [&old, &both, &new].map(|crd| [("templates/a.yaml", crd.as_str())]);
    let releases: [(&str, Files); 7] = [
        ("1.0.0", &old),
        ("1.1.0", &old),
        ("1.4.0", &both),
        ("2.3.1", &both),
        ("2.3.2", &new),
        ("3.0.0", &new),
        ("7.1.0", &new),
    ];
    let repository = Sandbox::repository();
    let url = publish(&repository, &releases);
    let archives = releases.map(|(version, _)| format!("../home/site/widgets-{version}.tgz"));
    let registry = Registry::start(&repository, &archives.each_ref().map(String::as_str));
    for url in [&url, &registry.url] {
        bump(
            &repository,
            "a.yaml",
            &helm_release(url, "1.0.0", ""),
            &helm_release(url, "7.1.0", ""),
        );
        let chart = judged(&repository, &[], "fails");
        assert_eq!(chart["findings"][0]["rule"], "release-skipped");
        assert!(
            chart["findings"][0]["message"]
                .as_str()
                .unwrap()
                .starts_with("stop at 2.3.1 first"),
            "{chart:#}"
        );
    }
    for version in ["1.4.0", "2.3.1"] {
        std::fs::remove_file(repository.path(&format!("../home/site/widgets-{version}.tgz")))
            .unwrap();
    }
    package(&repository, &[("1.0.0", &old)]);
    bump(
        &repository,
        "a.yaml",
        &helm_release(&url, "1.0.0", ""),
        &helm_release(&url, "7.1.0", ""),
    );
    review(&repository, &[])
        .exits(1)
        .says("no published release serves");
}

#[test]
fn a_release_that_is_renamed_or_dropped_is_not_simply_upgraded() {
    let (repository, url) = with_releases();
    for (version, outcome) in [("1.0.0-template", "deletes"), ("1.0.0-kept", "ok")] {
        let release = helm_release(&url, version, "");
        for new in [
            helm_release(&url, version, "targetNamespace: other"),
            helm_release(&url, version, "storageNamespace: other"),
            release.replace("{name: widgets", "{name: other"),
        ] {
            bump(&repository, "a.yaml", &release, &new);
            judged(&repository, &[], outcome);
        }
    }
    let release = helmfile(&url, "1.0.0-template", "");
    bump(
        &repository,
        "helmfile.yaml",
        &release,
        &release.replace("name: widgets", "name: other"),
    );
    assert_eq!(
        remedy(&judged(&repository, &[], "fails"), "crd-not-owned"),
        "takeOwnership: true\n"
    );
    // An annotation on the live CRD would not stop the uninstall.
    bump(
        &repository,
        "helmfile.yaml",
        &release,
        &helmfile(&url, "1.0.0-template", "  installed: false"),
    );
    assert_eq!(
        remedy(&judged(&repository, &[], "deletes"), "crd-deleted"),
        ""
    );

    let wrapper = "name: w\nversion: 1.0.0\n";
    bump(
        &repository,
        "w/Chart.yaml",
        &format!(
            "{wrapper}dependencies: [{{name: widgets, repository: '{url}', version: 1.0.0-template}}]\n"
        ),
        wrapper,
    );
    let chart = judged(&repository, &["w"], "deletes");
    assert_eq!(
        remedy(&chart, "crd-deleted"),
        "kubectl annotate crd widgets.example.com helm.sh/resource-policy=keep\n"
    );
    assert_eq!(chart["remark_ids"][0], "deployer-assumed");

    let only_rendered = |version| {
        format!(
            "helmDefaults: {{args: [--include-crds]}}\n{}",
            helmfile(&url, version, "")
        )
    };
    bump(
        &repository,
        "bootstrap/helmfile.yaml",
        &only_rendered("1.0.0-dir"),
        &only_rendered("2.0.0-dir"),
    );
    judged(&repository, &[], "ok");
}

#[test]
fn values_that_only_the_new_schema_refuses_fail_the_upgrade() {
    let repository = Sandbox::repository();
    let strict: Files = &[(
        "values.schema.json",
        r#"{"properties": {"replicas": {"type": "integer"}}}"#,
    )];
    let url = publish(
        &repository,
        &[("1.0.0", &[]), ("2.0.0", strict), ("2.0.1", strict)],
    );
    for (old, new, spec, outcome) in [
        ("1.0.0", "2.0.0", "values: {replicas: 2}", "ok"),
        ("1.0.0", "2.0.0", "values: {replicas: two}", "fails"),
        ("1.0.0", "2.0.0", "values: {replicas: '${REPLICAS}'}", "ok"),
        ("2.0.0", "2.0.1", "values: {replicas: two}", "ok"),
    ] {
        bump(
            &repository,
            "a.yaml",
            &helm_release(&url, old, spec),
            &helm_release(&url, new, spec),
        );
        judged(&repository, &[], outcome);
    }
}
