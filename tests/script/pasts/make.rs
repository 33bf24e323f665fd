//! Charts, and a past of their release, from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

use super::objects::create;
use crate::script::site::{Site, eventually, object, strings, version, yaml};
use crate::script::webhook::Webhook;

const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: {{ .Values.port | default 80 }} }]}}";

/// A spec in which any field but `size` may be missing.
fn random_spec(random: &mut Rng) -> Value {
    let mut some = |always: &'static str, others: &[&'static str]| {
        let chosen = others.iter().copied().filter(|_| random.u8(..8) > 0);
        strings(&chosen.chain([always]).collect::<Vec<_>>())
    };
    let mut spec = some("size", &["disk"]);
    spec["ports"] = json!({"type": "array", "items": object(some("name", &["host"]))});
    spec["zones"] =
        json!({"type": "object", "additionalProperties": object(some("id", &["rack"]))});
    if random.u8(..8) > 0 {
        spec["free"] = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    }
    spec
}

/// Writes the charts 1, 2 and 3, and says what they are like.
pub fn write_charts(site: &Site, webhook: &Webhook, random: &mut Rng) -> String {
    const STAGES: [&[(&str, bool)]; 4] = [
        &[("v1beta1", true)],
        &[("v1beta1", true), ("v1", false)],
        &[("v1beta1", false), ("v1", true)],
        &[("v1", true)],
    ];
    const PLACES: [&str; 4] = ["crds", "template", "kept", "gated"];
    let mut stage = random.usize(..3);
    let mut place = random.choice(PLACES).unwrap();
    let mut story = String::new();
    for major in 1..=3 {
        let versions: Vec<Value> = STAGES[stage]
            .iter()
            .map(|&(name, storage)| version(name, storage, random_spec(random)))
            .collect();
        let has_webhook = versions.len() > 1 && random.u8(..3) == 0;
        let mut crd = if has_webhook {
            webhook.converts(site.crd(&versions))
        } else {
            site.crd(&versions)
        };
        if place == "kept" {
            crd["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
        }
        site.chart(
            major,
            if place == "crds" { "crds" } else { "templates" },
            &crd,
        );
        if place == "gated" {
            site.write(
                &format!("{major}/templates/widgets.yaml"),
                &format!("{{{{- if .Values.crds }}}}\n{}{{{{- end }}}}\n", yaml(&crd)),
            );
        }
        site.write(&format!("{major}/templates/service.yaml"), SERVICE);
        story += &format!(
            "{place} {stage}{}, ",
            if has_webhook { " webhook" } else { "" }
        );
        stage = (stage + random.usize(..3)).min(3);
        if random.u8(..4) == 0 {
            place = random.choice(PLACES).unwrap();
        }
    }
    story
}

/// Lets the release live through some trouble. Returns the chart that it runs in the end.
pub fn make_past(site: &Site, random: &mut Rng, story: &mut String) -> u8 {
    site.install(&["--set=crds=true"]);
    create(site, random, "one");
    create(site, random, "two");
    // A plain upgrade would delete a CRD that leaves the templates, and that is not what is tested here.
    let is_deleted = site.path("2/crds").exists() && !site.path("1/crds").exists();
    let deployed = if !is_deleted && random.u8(..4) > 0 && site.helm("upgrade", &["./2"]).code == 0
    {
        2
    } else {
        1
    };
    *story += &format!("runs {deployed}");
    create(site, random, "three");
    let crd = site.crd_name();
    if random.u8(..3) == 0 {
        *story += ", kubectl owns the CRD";
        let live = site.live_crd();
        let copy = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": {"name": crd}, "spec": live["spec"]});
        site.send(
            &[
                "apply",
                "--server-side",
                "--force-conflicts",
                "--filename=-",
            ],
            &copy,
        )
        .exits(0);
    }
    if random.u8(..4) == 0 {
        *story += ", an operator patched it";
        let patch = r#"[{"op":"add","path":"/spec/versions/0/deprecated","value":true}]"#;
        eventually(|| {
            site.kubectl(&[
                "patch",
                "crd",
                &crd,
                "--field-manager=operator",
                "--type=json",
                "--patch",
                patch,
            ])
        });
    }
    match random.u8(..6) {
        0 | 1 => {
            *story += ", a failed upgrade";
            let chart = format!("./{}", random.choice([deployed, 3]).unwrap());
            site.helm("upgrade", &[&chart, "--set=port=808080"])
                .exits(1);
        }
        2 => {
            *story += ", an interrupted upgrade";
            site.interrupt_upgrade(deployed);
        }
        _ => {}
    }
    deployed
}
