//! Files as people save them, and files that are meant to do harm.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};

use super::charts::{capped, check, pair, statuses, widgets};
use crate::common::{BINARY, Run, crd, rules};

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = crd("widgets", &["size"]);
    let mut live: Value = serde_yaml::from_str(&clean).unwrap();
    live["metadata"] = json!({"name": "widgets.example.com", "uid": "1", "resourceVersion": "2", "generation": 1, "managedFields": []});
    live["status"] = json!({"storedVersions": ["v1"]});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [live]});
    let utf16: Vec<u8> = format!("\u{feff}{}", clean.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim_end().into(),
        format!("---\n# nothing\n---\n{clean}---\n"),
        clean
            .replacen("type: object", "type: &kind object", 1)
            .replace("type: object", "type: *kind"),
        serde_yaml::to_string(&list).unwrap(),
        format!("{list:#}").replace("  ", "\t"),
    ];
    let sandbox = pair("", &[]);
    sandbox.write("old/crds/widgets.yaml", &clean);
    sandbox.edit("new/Chart.yaml", "1.1.0", "\"v1.1\"");
    for text in &texts {
        sandbox.write("new/crds/wïd gets.YAML", text);
        assert_eq!(
            statuses(&check(&sandbox, &[]).exits(0).chart()),
            ["widgets unchanged"],
            "{text}"
        );
    }
    sandbox.write("new/crds/wïd gets.YAML", utf16);
    assert_eq!(
        statuses(
            &sandbox
                .crdlint(&["diff", "old", "new", "--format=json"])
                .exits(0)
                .chart()
        ),
        ["widgets unchanged"]
    );
    assert_eq!(
        rules(&check(&sandbox, &[]).exits(1).says("UTF-16").chart()["findings"]),
        ["crd-invalid"]
    );
}

#[test]
fn the_configuration_reads_nothing_outside_the_repository() {
    let sandbox = widgets();
    sandbox.git(&["init", "--quiet"]);
    sandbox.write("../home/private", "policy: hunter2\n");
    let refused = |file: &str| {
        let ran = check(&sandbox, &[])
            .exits(2)
            .says("leads out of the repository");
        assert!(!ran.stderr.contains("hunter2"));
        std::fs::remove_file(sandbox.path(file)).unwrap();
    };
    for file in [".crdlint.yaml", "ct.yaml"] {
        symlink("../home/private", sandbox.path(file)).unwrap();
        refused(file);
    }
    sandbox.write(
        ".crdlint.yaml",
        "profiles: {mine: {values: [../home/private]}}\n",
    );
    check(&sandbox, &["--follow-outside-links"]).exits(0);
    refused(".crdlint.yaml");

    sandbox.write(".crdlint.yaml", "policy: [");
    sandbox.crdlint(&["diff", "old", "new"]).exits(0);
}

#[test]
fn a_name_is_never_an_option_in_a_script() {
    let sandbox = widgets();
    sandbox.write(
        "old/templates/a.yaml",
        crd("gadgets", &["size"]).replace("gadgets.example.com", "--server=a"),
    );
    sandbox.write("new/README.md", "`helm install demo --post-renderer/demo`");
    let script = sandbox
        .crdlint(&["plan", "new", "--against", "old"])
        .exits(0)
        .says("helm upgrade")
        .stdout;
    assert!(
        !script.contains("--server=a") && !script.contains("--post-renderer"),
        "{script}"
    );
}

#[test]
fn a_link_may_not_loop_or_leave() {
    let sandbox = widgets();
    sandbox.write("private.yaml", crd("secrets", &["password"]));
    symlink("../../private.yaml", sandbox.path("new/crds/link.yaml")).unwrap();
    let refused = check(&sandbox, &[])
        .exits(2)
        .says("new/crds/link.yaml: leads out of the chart");
    assert!(!refused.stdout.contains("secrets") && !refused.stderr.contains("secrets"));
    check(&sandbox, &["--follow-outside-links"])
        .exits(1)
        .says("secrets.example.com");

    sandbox.git(&["init", "--quiet"]);
    for (target, cause) in [
        ("link.yaml", "cannot be followed"),
        ("..", "never ends"),
        ("/etc/hostname", "link.yaml"),
    ] {
        std::fs::remove_file(sandbox.path("new/crds/link.yaml")).unwrap();
        symlink(target, sandbox.path("new/crds/link.yaml")).unwrap();
        sandbox.commit("Link");
        for new in ["new", "git:HEAD:new"] {
            capped(&sandbox, new).exits(2).says(cause);
        }
    }
}

#[test]
fn a_ref_is_never_an_option_and_control_characters_stay_off_the_terminal() {
    let sandbox = widgets();
    sandbox.git(&["init", "--quiet"]);
    sandbox.commit("Add charts");
    for against in [
        "--against=git:--output=written",
        "--against=--output=written",
    ] {
        sandbox
            .crdlint(&["check", "new", against])
            .exits(2)
            .says("--output=written");
    }
    assert!(!sandbox.path("written").exists());

    sandbox.write(
        "old/crds/widgets.yaml",
        crd("widgets", &["size", "\"\\e[2J\\a\""]),
    );
    for (command, text) in [("check", "2J"), ("notes", "2J"), ("plan", "Apply")] {
        let ran = sandbox
            .crdlint(&[command, "new", "--against", "old"])
            .says(text);
        assert!(!ran.stdout.contains(['\x1b', '\x07']), "{command}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = widgets();
    let mut command = sandbox.command(BINARY);
    let mut child = command
        .args(["diff", "old", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    child
        .stdin
        .take()
        .unwrap()
        .write_all(crd("widgets", &["color"]).as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn an_interrupt_or_a_full_disk_leaves_nothing_behind() {
    let sandbox = widgets();
    let leftovers = |folder: &str| std::fs::read_dir(sandbox.path(folder)).unwrap().count();
    // A Helm that interrupts its caller, at the moment when the temporary copy exists.
    sandbox.write("helm", "#!/bin/sh\nkill -INT $PPID\nexec sleep 2\n");
    sandbox.command("chmod").args(["+x", "helm"]).run().exits(0);
    sandbox.write("new/templates/app.yaml", "# nothing\n");
    sandbox
        .command(BINARY)
        .env("HELM_BIN", sandbox.path("helm"))
        .args(["check", "new", "--against", "old"])
        .run()
        .exits(130);
    assert_eq!(leftovers("../tmp"), 0);

    sandbox.write("new/crds/widgets.yaml", crd("widgets", &["color", "size"]));
    let (metadata, files) = (sandbox.read("new/Chart.yaml"), leftovers("new"));
    // With this limit on file size, Chart.yaml fits and the note does not.
    let full = r#"trap '' XFSZ; ulimit -f 1; exec "$0" fix new --against old --crds-only"#;
    sandbox
        .command("sh")
        .args(["-c", full, BINARY])
        .run()
        .exits(2)
        .says("cannot write");
    assert_eq!(
        (sandbox.read("new/Chart.yaml"), leftovers("new")),
        (metadata, files)
    );
}
