//! The commands of a note, as a user pastes them.

use serde_json::json;

use super::site::{Site, play, strings, version};
use crate::common::{Ran, Run};

#[test]
fn the_commands_of_a_note_lose_nothing() {
    play(&[
        ("saves", "helm4", objects_are_saved_before_a_field_is_erased),
        ("stops", "helm3", nothing_is_applied_once_a_step_has_failed),
        ("moves", "helm4", objects_are_migrated_with_kubectl_alone),
    ]);
}

/// Runs each block of the note, with `between` after the first, in a shell that does not stop at an error.
fn paste(site: &Site, release: &str, between: &str) -> Ran {
    let note = site.crdlint(&["notes", "2", "--against=1"]).exits(0).stdout;
    let blocks = note.split("```sh\n").skip(1);
    let mut blocks = Vec::from_iter(blocks.map(|it| it.split("```").next().unwrap()));
    assert!(!blocks.concat().contains("crdlint"), "{note}");
    blocks.insert(1, between);
    let mut sh = site.command("sh");
    sh.envs([
        ("RELEASE", release),
        ("NAMESPACE", &site.name),
        ("CHART", "./2"),
    ]);
    sh.args(["-c", &blocks.concat()]).run()
}

fn objects_are_saved_before_a_field_is_erased(site: &Site) {
    site.narrowed("crds");
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    paste(site, "saves", "").exits(0);
    assert!(!site.has_field("disk"));
    site.command("sh")
        .args(["-c", "grep 100Gi saved-objects.*"])
        .run()
        .exits(0);
}

fn nothing_is_applied_once_a_step_has_failed(site: &Site) {
    site.chart(1, "crds", &site.simple_crd(&["size"]));
    site.chart(2, "templates", &site.simple_crd(&["size", "colour"]));
    site.install(&[]);
    paste(site, "mistyped", "").exits(1);
    assert!(!site.has_field("colour"));
}

fn objects_are_migrated_with_kubectl_alone(site: &Site) {
    let sized = |name, storage| version(name, storage, strings(&["size"]));
    site.chart(
        1,
        "crds",
        &site.crd(&[sized("v1beta1", true), sized("v1", false)]),
    );
    site.chart(2, "crds", &site.crd(&[sized("v1", true)]));
    site.install(&[]);
    site.store("v1beta1", "main", json!({"size": "s"}));
    paste(site, "moves", "helm upgrade moves ./2 --namespace=moves\n").exits(0);
    assert_eq!(site.live_crd()["status"]["storedVersions"], json!(["v1"]));
    assert_eq!(
        site.live_crd()["spec"]["versions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    site.store("v1", "main", json!({"size": "s"}));
}
