//! Migration beside a running controller, and CRDs that others own a part of.

use serde_json::{Value, json};

use super::site::{Site, eventually, play, strings, version};
use super::webhook::Webhook;
use crate::common::rules;

#[test]
fn other_writers_do_not_stop_the_script_or_the_next_helm() {
    play(&[
        ("busy", "helm4", a_migration_in_pages_meets_no_conflict),
        ("hook", "helm4", a_version_goes_together_with_its_webhook),
        (
            "injected",
            "helm4",
            a_webhook_goes_and_its_certificate_was_injected,
        ),
        (
            "template3",
            "helm3",
            a_template_has_a_placeholder_for_the_injected_certificate,
        ),
        (
            "template4",
            "helm4",
            a_template_has_a_placeholder_for_the_injected_certificate,
        ),
        ("foreign", "helm4", kubectl_owns_the_versions),
        (
            "placeholder",
            "helm3",
            a_placeholder_leaves_the_injected_certificate_and_helm_4_can_install,
        ),
    ]);
}

fn sized(name: &str, storage: bool) -> Value {
    version(name, storage, strings(&["size"]))
}

fn a_migration_in_pages_meets_no_conflict(site: &Site) {
    site.chart(1, "crds", &site.crd(&[sized("v1beta1", true)]));
    site.chart(2, "crds", &site.crd(&[sized("v1", true)]));
    site.install(&[]);
    site.store("v1beta1", "busy", json!({"size": "s"}));
    let others: Vec<Value> = (0..260)
        .map(|n| site.widget("v1beta1", &format!("w{n}"), json!({"size": "s"})))
        .collect();
    site.send(
        &["create", "--validate=false", "--filename=-"],
        &json!({"apiVersion": "v1", "kind": "List", "items": others}),
    )
    .exits(0);
    // Each time that the script has read a page, the old controller writes one object, and a user deletes another.
    site.wrap("kubectl", r#""$real" "$@" || exit
case "$*" in *v1/widgets*)
  "$real" -n busy annotate widgets.v1beta1.busy.example.com busy --overwrite "seen=$$" >/dev/null 2>&1
  "$real" -n busy delete widgets.busy.example.com w0 >/dev/null 2>&1 ;;
esac
exit 0"#);
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    assert_eq!(site.live_crd()["status"]["storedVersions"], json!(["v1"]));
    let all = eventually(|| site.kubectl(&["get", "--raw", &site.url("v1")]));
    assert_eq!(all.json()["items"].as_array().unwrap().len(), 260);
    assert!(all.stdout.contains("gitops") && !all.stdout.contains("v1beta1"));
    site.store("v1", "busy", json!({"size": "m"}));
}

fn a_version_goes_together_with_its_webhook(site: &Site) {
    let webhook = Webhook::start();
    site.chart(
        1,
        "templates",
        &webhook.converts(site.crd(&[sized("v1alpha1", true), sized("v1", false)])),
    );
    site.chart(2, "templates", &site.crd(&[sized("v1", true)]));
    site.install(&[]);
    site.store("v1alpha1", "main", json!({"size": "s"}));
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    assert_eq!(
        site.live_crd()["spec"]["versions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(site.read("v1", "main")["spec"]["size"], "s");
    // The script leaves nothing that a plain Helm 4 conflicts with.
    site.chart(
        3,
        "templates",
        &webhook.converts(site.simple_crd(&["size", "colour"])),
    );
    site.helm("upgrade", &["./3"]).exits(0);
}

/// `crd` with a webhook behind a Service, and with this `caBundle`.
fn with_service(mut crd: Value, bundle: Option<&str>) -> Value {
    let mut client = json!({"service": {"name": "widgets", "namespace": "default"}});
    if let Some(bundle) = bundle {
        client["caBundle"] = bundle.into();
    }
    crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}});
    crd
}

/// Writes a certificate into the live CRD, as cert-manager does, and returns it.
fn inject(site: &Site) -> String {
    let bundle = Webhook::start().bundle.clone();
    let patch =
        json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}})
            .to_string();
    eventually(|| {
        site.kubectl(&[
            "patch",
            "crd",
            &site.crd_name(),
            "--field-manager=injector",
            "--type=merge",
            "--patch",
            &patch,
        ])
    });
    bundle
}

fn a_webhook_goes_and_its_certificate_was_injected(site: &Site) {
    site.chart(
        1,
        "templates",
        &with_service(site.simple_crd(&["size"]), None),
    );
    site.chart(2, "templates", &site.simple_crd(&["size"]));
    site.install(&[]);
    inject(site);
    let report = site.preflight("2", &["--format=json"]).exits(1).chart();
    assert!(
        rules(&report["findings"]).contains(&"crd-refused"),
        "{report:#}"
    );
    assert_eq!(
        report["plain_upgrade"],
        json!({"helm3": "ok", "helm4": "fails"})
    );
    site.helm("upgrade", &["./2"]).exits(1);
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    assert_eq!(site.live_crd()["spec"]["conversion"]["strategy"], "None");
}

fn a_template_has_a_placeholder_for_the_injected_certificate(site: &Site) {
    for (major, fields) in [(1, &["a"][..]), (2, &["a", "b"])] {
        site.chart(
            major,
            "templates",
            &with_service(site.simple_crd(fields), Some("Cg==")),
        );
    }
    site.install(&[]);
    inject(site);
    site.preflight("2", &[]).exits(1).says("crd-refused");
    let before = site.marks();
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("caBundle")
        .says("Nothing was changed");
    assert_eq!(site.marks(), before);
    site.helm("upgrade", &["./2"]).exits(1).says("caBundle");
}

fn kubectl_owns_the_versions(site: &Site) {
    for (major, fields) in [
        (1, &["a"][..]),
        (2, &["a"]),
        (3, &["a", "b"]),
        (4, &["a", "b", "c"]),
    ] {
        site.chart(major, "templates", &site.simple_crd(fields));
    }
    site.install(&[]);
    let apply = |major: &str| {
        site.kubectl(&[
            "apply",
            "--server-side",
            &format!("--filename={major}/templates"),
        ])
        .exits(0)
    };
    // It shares them with Helm, and this upgrade does not change them. The next one does.
    apply("1");
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    site.helm("upgrade", &["./3"]).exits(0);

    apply("3");
    let report = site.preflight("4", &["--format=json"]).exits(1).chart();
    assert!(
        rules(&report["findings"]).contains(&"crd-field-conflict"),
        "{report:#}"
    );
    site.helm("upgrade", &["./4"]).exits(1).says("conflict");
    site.run(
        &site.crdlint(&["plan", "4", "--against=3"]).stdout,
        4,
        &[],
        &[],
    )
    .exits(0);
    assert!(site.live_crd()["spec"].to_string().contains("\"c\""));
}

fn a_placeholder_leaves_the_injected_certificate_and_helm_4_can_install(site: &Site) {
    site.chart(1, "crds", &with_service(site.simple_crd(&["a"]), None));
    site.chart(
        2,
        "crds",
        &with_service(site.simple_crd(&["a", "b"]), Some("Cg==")),
    );
    site.chart(
        3,
        "crds",
        &with_service(site.simple_crd(&["a", "b", "c"]), None),
    );
    site.install(&[]);
    let bundle = inject(site);
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
    site.helm("uninstall", &[]).exits(0);
    site.with_helm("helm4").helm("install", &["./3"]).exits(0);
    assert_eq!(
        site.live_crd()["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"],
        bundle
    );
}
