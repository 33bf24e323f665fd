//! `restore.sh` puts back exactly what was erased, from the right backup.

use serde_json::json;

use super::site::{Site, backup_of, play, strings, version};
use super::webhook::Webhook;
use crate::common::{Ran, Run};

#[test]
fn restore_is_exact() {
    play(&[
        (
            "several",
            "helm4",
            the_backup_that_erased_is_found_among_several,
        ),
        (
            "hooked",
            "helm4",
            the_crd_goes_back_if_a_webhook_drops_the_value,
        ),
        ("unconverted", "helm3", a_value_goes_back_with_no_conversion),
        ("since", "helm3", what_was_written_since_stays),
        ("released", "helm4", a_backup_of_the_last_release_restores),
    ]);
}

fn restore_any(site: &Site) -> Ran {
    site.command("sh")
        .args(["-c", "sh crd-backup.*/restore.sh"])
        .run()
}

fn roll_back(site: &Site) {
    site.run(&site.plan(&["--rollback"]), 1, &["RESTORE_CRDS=1"], &[])
        .exits(0);
}

fn the_backup_that_erased_is_found_among_several(site: &Site) {
    site.narrowed("crds");
    site.install(&[]);
    let script = site.plan(&[]);
    site.store("v1", "main", json!({"size": "s"}));
    site.run(&script, 2, &[], &[]).exits(0);
    roll_back(site);
    let text = "a\\nb\t\u{1}\u{2028}<&>\r\n%s \\u0041 '\"\n";
    site.store("v1", "main", json!({"size": "s", "disk": text}));
    site.run(&script, 2, &["ACCEPT_LOSS=1"], &[]).exits(0);
    site.edit("main", json!({"size": "m"}));
    roll_back(site);
    restore_any(site).exits(0);
    assert_eq!(
        site.read("v1", "main")["spec"],
        json!({"size": "m", "disk": text})
    );

    site.run(&script, 2, &["ACCEPT_LOSS=1"], &[]).exits(0);
    roll_back(site);
    restore_any(site).exits(1).says("several backups");
}

fn the_crd_goes_back_if_a_webhook_drops_the_value(site: &Site) {
    let webhook = Webhook::start();
    let wide = |storage| version("v1", storage, strings(&["size", "disk"]));
    let narrow = version("v2", true, strings(&["size"]));
    site.chart(1, "crds", &site.crd(&[wide(true)]));
    site.chart(
        2,
        "crds",
        &webhook.converts(site.crd(&[wide(false), narrow])),
    );
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    let backup = backup_of(
        &site
            .run(&site.plan(&[]), 2, &["ACCEPT_LOSS=1"], &[])
            .exits(0),
    );
    site.edit("main", json!({"size": "s"}));
    let mut sh = site.command("sh");
    sh.arg(format!("{backup}/restore.sh")).run().exits(1);
    sh.env("RESTORE_CRDS", "1").run().exits(0);
    assert_eq!(
        site.read("v1", "main")["spec"],
        json!({"disk": "100Gi", "size": "s"})
    );
}

fn a_value_goes_back_with_no_conversion(site: &Site) {
    let webhook = Webhook::start();
    let wide = |storage| version("v1beta1", storage, strings(&["size", "disk", "legacy"]));
    let before = [wide(true), version("v1", false, strings(&["size", "disk"]))];
    let after = [wide(false), version("v1", true, strings(&["size"]))];
    site.chart(1, "templates", &webhook.converts(site.crd(&before)));
    site.chart(2, "templates", &webhook.converts(site.crd(&after)));
    site.install(&[]);
    let spec = json!({"size": "s", "disk": "100Gi", "legacy": "yes"});
    site.store("v1beta1", "main", spec.clone());
    site.run(&site.plan(&[]), 2, &["ACCEPT_LOSS=1"], &[])
        .exits(0);
    site.edit("main", json!({"size": "m"}));
    site.edit("main", json!({"size": "s"}));
    roll_back(site);
    restore_any(site).exits(0);
    assert_eq!(site.read("v1beta1", "main")["spec"], spec);
}

fn what_was_written_since_stays(site: &Site) {
    site.narrowed("crds");
    site.install(&[]);
    for name in ["edited", "replaced", "plain"] {
        site.store("v1", name, json!({"disk": "old"}));
    }
    let backup = backup_of(
        &site
            .run(&site.plan(&[]), 2, &["ACCEPT_LOSS=1"], &[])
            .exits(0),
    );
    site.edit("plain", json!({"size": "s"}));
    roll_back(site);
    site.edit("edited", json!({"disk": "new"}));
    site.kubectl(&["delete", &site.crd_name(), "replaced"])
        .exits(0);
    site.store("v1", "replaced", json!({"size": "s"}));
    site.command("sh")
        .arg(format!("{backup}/restore.sh"))
        .run()
        .exits(0);
    let specs = ["edited", "replaced", "plain"].map(|name| site.read("v1", name)["spec"].clone());
    let wanted = [
        json!({"disk": "new"}),
        json!({"size": "s"}),
        json!({"disk": "old", "size": "s"}),
    ];
    assert_eq!(specs, wanted);
}

fn a_backup_of_the_last_release_restores(site: &Site) {
    site.narrowed("crds");
    site.install(&[]);
    site.store("v1", "main", json!({"size": "s"}));
    let folder = "released/crd-backup.old";
    site.cluster
        .sandbox
        .copy("fixtures/released/backup", folder);
    restore_any(site).exits(0);
    assert_eq!(site.read("v1", "main")["spec"]["disk"], "100Gi");

    // A newer folder that sorts before it hands over to it.
    site.edit("main", json!({"disk": null}));
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    roll_back(site);
    restore_any(site).exits(0);
    assert_eq!(site.read("v1", "main")["spec"]["disk"], "100Gi");
}
