//! Finding CRDs where Helm finds them, in folders, archives and git.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::charts::{chart_yaml, check, pair, statuses};
use crate::common::{BINARY, HELMS, Run, Sandbox, crd, rules};

fn as_json(plural: &str) -> serde_json::Value {
    serde_yaml::from_str(&crd(plural, &["size"])).unwrap()
}

#[test]
fn the_same_crds_are_found_as_helm_finds() {
    let dependencies = "dependencies:
- {name: packed, version: 1.0.0}
- {name: twin, version: 1.0.0, alias: first, condition: first.enabled}
- {name: tagged, version: 1.0.0, tags: [extras]}
- {name: overruled, version: 1.0.0, tags: [extras], condition: 'missing.key,overruled.enabled'}
";
    let one = |plural| crd(plural, &["size"]);
    let sandbox = pair(
        dependencies,
        &[
            (
                "values.yaml",
                "tags: {extras: false}\nfirst: {enabled: false}\n",
            ),
            (".helmignore", "# comment\n*.bak.yaml\ncrds/drafts/\n"),
            (
                "crds/deep/er/_two.YML",
                &format!("---\n{}---\n{}", one("ants"), one("bees")),
            ),
            (
                "crds/list.json",
                &json!({"apiVersion": "v1", "kind": "List", "items": [as_json("cats")]})
                    .to_string(),
            ),
            ("crds/old.bak.yaml", &one("backups")),
            ("crds/drafts/draft.yaml", &one("drafts")),
            ("crds/readme.txt", &one("texts")),
            ("other/crds/other.yaml", &one("others")),
        ],
    );
    for (folder, plural) in [
        ("twin", "twins"),
        ("tagged", "tags"),
        ("overruled", "rules"),
        ("unlisted", "eels"),
        ("_hidden", "hides"),
        ("../../packed", "dogs"),
    ] {
        sandbox.write(
            &format!("new/charts/{folder}/Chart.yaml"),
            chart_yaml(folder.trim_start_matches(['.', '/']), "1.0.0"),
        );
        sandbox.write(
            &format!("new/charts/{folder}/values.yaml"),
            "enabled: true\n",
        );
        sandbox.write(&format!("new/charts/{folder}/crds/crd.yaml"), one(plural));
    }
    sandbox
        .command("helm")
        .args(["package", "packed", "--destination", "new/charts"])
        .run()
        .exits(0);

    for flags in [&[][..], &["--set=first.enabled=true,tags.extras=true"]] {
        let found = statuses(&check(&sandbox, flags).chart());
        assert_eq!(found.len(), 8, "{found:?}");
        let enabled: Vec<&str> = found
            .iter()
            .filter(|line| !line.ends_with(" off"))
            .filter_map(|line| line.split(' ').next())
            .collect();
        for helm in HELMS {
            let printed = sandbox
                .command(helm)
                .args(["template", "new", "--include-crds"])
                .args(flags)
                .run()
                .exits(0)
                .stdout;
            let before_group = printed
                .split(".example.com")
                .filter_map(|part| part.rsplit([' ', '"']).next());
            let mut plurals: Vec<&str> = before_group
                .take(printed.matches(".example.com").count())
                .collect();
            plurals.sort();
            assert_eq!(enabled, plurals, "{helm} {flags:?}");
        }
    }
}

#[test]
fn a_folder_an_archive_and_a_bare_repository_give_the_same_changes_through_links() {
    let sandbox = Sandbox::repository();
    sandbox.write("charts/demo/Chart.yaml", chart_yaml("demo", "1.0.0"));
    sandbox.write("api/bases/widgets.yaml", crd("widgets", &["color", "size"]));
    std::fs::create_dir(sandbox.path("api/crds")).unwrap();
    symlink("../bases/widgets.yaml", sandbox.path("api/crds/w.yaml")).unwrap();
    symlink("../../api/crds", sandbox.path("charts/demo/crds")).unwrap();
    let old = sandbox.commit("Add the chart");
    sandbox
        .command("helm")
        .args(["package", "charts/demo", "--destination", "../home"])
        .run()
        .exits(0);
    sandbox.write("api/bases/widgets.yaml", crd("widgets", &["color"]));
    sandbox.commit("Remove a field");
    sandbox.git(&["clone", "--quiet", "--bare", ".", "../home/bare"]);

    let from_folder =
        |old: &str| sandbox.crdlint(&["check", "charts/demo", "--against", old, "--format=json"]);
    let in_bare = [
        "check",
        "git:main:charts/demo",
        "--against",
        &format!("git:{old}:charts/demo"),
        "--format=json",
    ];
    let in_bare = sandbox
        .command(BINARY)
        .current_dir(sandbox.path("../home/bare"))
        .args(in_bare)
        .run();
    for ran in [
        from_folder(&old),
        from_folder("git:HEAD~1"),
        from_folder("../home/demo-1.0.0.tgz"),
        in_bare,
    ] {
        let changes = &ran.exits(1).chart()["changes"];
        assert_eq!(rules(changes), ["field-removed"]);
        assert_eq!(changes[0]["file"], "api/bases/widgets.yaml");
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn diff_reads_files_folders_and_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.write("old/a/widgets.yaml", crd("widgets", &["size"]));
    let new = crd("widgets", &["color", "size"]);
    sandbox.write("new.yaml", &new);
    let piped = |input: &str| {
        sandbox
            .command(BINARY)
            .args(["diff", "old", "-", "--format=json"])
            .feed(input)
    };
    for ran in [
        sandbox.crdlint(&["diff", "old/a/widgets.yaml", "new.yaml", "--format=json"]),
        piped(&new),
    ] {
        assert_eq!(rules(&ran.exits(0).chart()["changes"]), ["field-added"]);
    }
    piped("")
        .exits(2)
        .says("standard input: holds no CustomResourceDefinition");
}

#[test]
fn what_helm_cannot_install_from_crds_is_invalid() {
    let no_type = crd("gadgets", &["size"]).replace("type: string", "minLength: 1");
    for (text, cause) in [
        ("# nothing\n", "holds no object"),
        ("resources: []\nkind: Kustomization\n", "Kustomization"),
        (&no_type, "type"),
    ] {
        let sandbox = pair("", &[("crds/widgets.yaml", &crd("widgets", &["size"]))]);
        sandbox.write("new/crds/more.yaml", text);
        let ran = check(&sandbox, &[]).exits(1).says(cause);
        assert!(rules(&ran.chart()["findings"]).contains(&"crd-invalid"));
        sandbox
            .crdlint(&["diff", "old", "new"])
            .exits(0)
            .says(cause)
            .says("new/crds/more.yaml");
        sandbox
            .crdlint(&["diff", "old", "new", "--fail-on=breaking"])
            .exits(1);
    }
}

#[test]
fn switching_a_subchart_on_adds_its_crds() {
    let files = [
        ("values.yaml", "sub: {enabled: false}\n"),
        ("charts/sub/Chart.yaml", &chart_yaml("sub", "1.0.0")),
        ("charts/sub/crds/w.yaml", &crd("widgets", &["size"])),
    ];
    let sandbox = pair(
        "dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]\n",
        &files,
    );
    sandbox.edit("new/values.yaml", "false", "true");
    let chart = check(&sandbox, &[])
        .exits(1)
        .says("major-bump-missing")
        .chart();
    assert_eq!(
        (statuses(&chart), rules(&chart["changes"])),
        (vec!["widgets unchanged".into()], vec!["crd-added"])
    );
}

#[test]
fn going_back_to_v1beta1_is_invalid_where_that_is_not_served() {
    let sandbox = pair("", &[("crds/w.yaml", &crd("widgets", &["size"]))]);
    sandbox.edit("new/crds/w.yaml", "k8s.io/v1", "k8s.io/v1beta1");
    for (version, invalid) in [
        ("--kube-version=1.22", true),
        ("--kube-version=1.21", false),
    ] {
        assert_eq!(
            rules(&check(&sandbox, &[version]).chart()["findings"]).contains(&"crd-invalid"),
            invalid
        );
    }
}
