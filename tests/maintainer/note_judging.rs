//! A note is judged by what it tells.

use super::*;

const FORCED: &str = "kubectl apply --server-side --force-conflicts -f";

/// 1.0.0 and 2.0.0, whose CRD in `folder` goes from the fields `old` to `new`.
fn pair(folder: &str, old: &[&str], new: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, version, fields) in [("old", "1.0.0", old), ("new", "2.0.0", new)] {
        let metadata = format!("apiVersion: v2\nname: widgets\nversion: {version}\n");
        sandbox.write(&format!("{side}/Chart.yaml"), metadata);
        sandbox.write(
            &format!("{side}/{folder}/widgets.yaml"),
            crd("widgets", fields),
        );
    }
    sandbox
}

/// The findings on the note, each as `level: message`, on one line.
fn judged(sandbox: &Sandbox) -> String {
    let chart = sandbox
        .crdlint(&["check", "new", "--against=old", "--format=json"])
        .chart();
    let findings = chart["findings"].as_array().unwrap().iter();
    let on_note = findings.filter(|it| it["rule"].as_str().unwrap().contains("note"));
    let line = |it: &Value| format!("{}: {}", it["level"], it["message"]).replace('"', "");
    Vec::from_iter(on_note.map(line)).join("; ")
}

#[track_caller]
fn assert_judged(sandbox: &Sandbox, wanted: &str, case: &str) {
    let got = judged(sandbox);
    let is_right =
        got.is_empty() == wanted.is_empty() && wanted.split('*').all(|it| got.contains(it));
    assert!(is_right, "{case}\nwanted: {wanted}\ngot: {got}");
}

#[test]
fn a_break_has_to_be_named_with_or_without_the_word_crd() {
    let sandbox = pair("templates", &["size", "colour"], &["size"]);
    let unnamed = "warning: *does not name what breaks: Widget .spec.colour";
    let guide = "To update the CRDs to v0.7.0, see [the guide](https://example.com/v0.7.0/guide).";
    sandbox.write("old/CHANGELOG.md", format!("## 1.0.0\n\n{guide}\n"));
    for (text, wanted) in [
        ("`spec.colour` of `Widget` is removed.", ""),
        ("`spec.colour` is removed.", ""),
        ("Widgets no longer have a colour.", ""),
        ("### Widget\n\n- `colour` is gone.", ""),
        (
            "The CRDs lose fields; see [the migration](https://example.com/m).",
            "",
        ),
        (
            "- A new colour for the logo.\n- Faster Widgets.",
            "error: *has no upgrade note",
        ),
        (
            "`size` of `Widget` is explained.",
            "error: *has no upgrade note",
        ),
        ("- Fix a typo in the CRD.", unnamed),
        (
            "- Fix a typo in the CRD.\n- A new colour for the logo.",
            unnamed,
        ),
        (&guide.replace("0.7.0", "0.8.0"), unnamed),
    ] {
        sandbox.write(
            "new/CHANGELOG.md",
            format!("## 2.0.0\n\n{text}\n\n## 1.0.0\n\n{guide}\n"),
        );
        assert_judged(&sandbox, wanted, text);
    }
    sandbox.crdlint(&["fix", "new", "--against=old"]).exits(0);
    assert_judged(&sandbox, "", "after fix");
}

#[test]
fn a_report_says_why_a_note_that_names_no_break_passes() {
    let sandbox = pair("crds", &["size", "colour"], &["size"]);
    sandbox.write("new/UPGRADE.md", format!("## 2.0.0\n\n{APPLY}"));
    sandbox
        .crdlint(&["check", "new", "--against=old"])
        .exits(0)
        .says("it has a note, though with gaps");
}

#[test]
fn a_few_breaks_are_named_each_and_many_as_a_whole() {
    let many = ["aa", "bb", "cc", "dd", "ee", "ff", "size"];
    for (old, wanted) in [(&many[4..], "breaks: Widget .spec.ee"), (&many[..], "")] {
        let sandbox = pair("templates", old, &["size"]);
        sandbox.write(
            "new/CHANGELOG.md",
            "## 2.0.0\n\n`spec.ff` and its like are gone.\n",
        );
        assert_judged(&sandbox, wanted, &old.join(" "));
    }
}

#[test]
fn a_standing_command_will_do_where_applying_is_all_there_is_to_do() {
    let readme = |heading: &str, source: &str| {
        format!("# Widgets\n\n## {heading}\n\nFirst run:\n\n```sh\n{FORCED} {source}\n```\n")
    };
    let pinned = |version: &str| format!("https://example.com/v{version}/crds.yaml");
    let added = &["size", "colour"][..];
    let missing = "error: *has no upgrade note";
    for (fields, heading, source, wanted) in [
        (added, "Upgrading", pinned("2.0.0"), ""),
        (added, "Updating the CRDs", "crds/".into(), ""),
        (
            added,
            "Upgrading",
            pinned("1.0.0"),
            "error: *no command*pinned to 1.0.0",
        ),
        (added, "Installing the CRDs", "crds/".into(), missing),
        (added, "Upgrading", "dashboard.yaml".into(), missing),
        (&["colour"], "Upgrading", pinned("2.0.0"), missing),
    ] {
        let sandbox = pair("crds", &["size"], fields);
        sandbox.write("old/README.md", readme(heading, &pinned("1.0.0")));
        sandbox.write("new/README.md", readme(heading, &source));
        assert_judged(&sandbox, wanted, &format!("{heading} {source}"));
    }

    let sandbox = pair("crds", &["size"], &["colour"]);
    sandbox.write("new/README.md", readme("Upgrading", "crds/"));
    sandbox.write(
        "new/CHANGELOG.md",
        "## 2.0.0\n\n`spec.size` is now `spec.colour`.\n",
    );
    assert_judged(
        &sandbox,
        "",
        "the changelog has the break, and the README the command",
    );
}

#[test]
fn a_command_that_gets_the_old_crds_is_named() {
    let sandbox = pair("crds", &["size"], &["size", "colour"]);
    let of_app = |version: &str| format!("{FORCED} https://example.com/app/v{version}/crds.yaml");
    let shown =
        |version: &str| format!("helm show crds a/widgets --version {version} | {FORCED} -");
    let pulled = |version: &str| {
        format!("helm pull a/widgets --version={version} --untar\n{FORCED} widgets/crds")
    };
    let note = |version: &str, command: &str| {
        format!("## {version}\n\nNew CRDs.\n\n```sh\n{command}\n```\n\n")
    };
    let earlier = note("1.0.0", &of_app("0.7.0"));
    sandbox.write("old/UPGRADE.md", &earlier);
    for (command, wanted) in [
        (shown("2.0.0"), ""),
        (shown("1.0.0"), "warning: *pinned to 1.0.0"),
        (shown("0.9.0"), "warning: *pinned to 0.9.0"),
        (pulled("2.0.0"), ""),
        (pulled("1.0.0"), "warning: *pinned to 1.0.0"),
        (of_app("0.8.0"), ""),
        (of_app("0.7.0"), "warning: *pinned to 0.7.0"),
    ] {
        sandbox.write("new/UPGRADE.md", note("2.0.0", &command) + &earlier);
        assert_judged(&sandbox, wanted, &command);
    }
}

#[test]
fn a_command_that_skips_a_crd_is_named() {
    let shown = format!("helm show crds a/widgets | {FORCED} -");
    let folder = format!("{FORCED} crds/");
    for (file, start, command, wanted) in [
        (
            "gadgets.yaml",
            "",
            &shown,
            "warning: *skips gadgets.example.com with Helm 3",
        ),
        (
            "zz-gadgets.yaml",
            "",
            &shown,
            "warning: *skips widgets.example.com with Helm 3",
        ),
        ("zz-gadgets.yaml", "# Generated\n---\n", &shown, ""),
        ("gadgets.yaml", "", &folder, ""),
        (
            "more/gadgets.yaml",
            "",
            &folder,
            "error: *no command for gadgets.example.com",
        ),
        ("more/gadgets.yaml", "", &format!("{folder} -R"), ""),
    ] {
        let sandbox = pair("crds", &["size"], &["size", "colour"]);
        for (side, fields) in [("old", &["size"][..]), ("new", &["size", "colour"])] {
            sandbox.write(
                &format!("{side}/crds/{file}"),
                format!("{start}{}", crd("gadgets", fields)),
            );
        }
        sandbox.write(
            "new/UPGRADE.md",
            format!("## 2.0.0\n\nNew CRDs.\n\n```sh\n{command}\n```\n"),
        );
        assert_judged(&sandbox, wanted, &format!("{file} {command}"));
    }
}
