//! Backups and values reach nobody else.

use serde_json::json;

use super::site::{Site, backup_of, play};
use crate::common::Run;

#[test]
fn nothing_leaks() {
    play(&[
        ("inside", "helm4", a_backup_enters_neither_the_chart_nor_git),
        ("private", "helm3", values_lie_only_in_private_folders),
    ]);
}

fn a_backup_enters_neither_the_chart_nor_git(site: &Site) {
    site.narrowed("crds");
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    site.write("script.sh", &site.plan(&[]));
    site.command("git").args(["init", "--quiet"]).run().exits(0);
    let mut sh = site.command("sh");
    sh.current_dir(site.path("2")).arg("../script.sh");
    sh.envs([
        ("RELEASE", "inside"),
        ("NAMESPACE", "inside"),
        ("CHART", "."),
        ("ACCEPT_LOSS", "1"),
    ]);
    let backup = backup_of(&sh.run().exits(0));

    let has_value = |folder: &str| {
        site.command("grep")
            .args(["-rq", "100Gi", folder])
            .run()
            .code
            == 0
    };
    assert!(has_value(&backup) && !has_value("2"));
    let status = site
        .command("git")
        .args(["status", "--short"])
        .run()
        .exits(0);
    assert!(!status.stdout.contains("crd-backup"), "{status:?}");
}

fn values_lie_only_in_private_folders(site: &Site) {
    site.widened("templates");
    site.install(&["--set=token=correct-horse"]);
    site.write("tmp/.keep", "");
    // Whenever Helm is called, list the files that hold the value, and the folders that others may enter.
    site.wrap(
        "helm",
        r#"grep -rl correct-horse "$TMPDIR" >>held
find "$TMPDIR" -mindepth 1 -maxdepth 1 ! -name .keep -perm /077 >>open
exec "$real" "$@""#,
    );
    let tmp = format!("TMPDIR={}", site.path("tmp").display());
    let mut preflight = site.command("env");
    preflight.args([
        &tmp,
        "crdlint",
        "preflight",
        "2",
        "--release=private",
        "--namespace=private",
    ]);
    preflight.run().exits(0);
    site.run(&site.plan(&[]), 2, &[&tmp], &[]).exits(0);

    let read = |file| std::fs::read_to_string(site.path(file)).unwrap();
    assert_ne!(read("held"), "");
    assert_eq!(read("open"), "");
    assert_eq!(std::fs::read_dir(site.path("tmp")).unwrap().count(), 1);
}
