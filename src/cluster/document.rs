//! A CRD's document as it is sent, which can differ from the chart's.

use serde_json::json;

use crate::error::Result;
use crate::model::cluster::{CA_BUNDLE, Owner, ownership};
use crate::model::values::merge;
use crate::schema::crd::Crd;
use crate::yaml::{self, Json};

/// How `-----BEGIN` starts in base64.
const CERTIFICATE: &str = "LS0t";

pub fn read(document: &Json) -> Result<Crd> {
    let name = document["metadata"]["name"].as_str().unwrap_or_default();
    Ok(Crd::read(yaml::first_document(name, &document.to_string())?).0)
}

/// The chart's CRD, with what applying it as Helm must not take from the live one.
pub fn keeping_marks(
    chart: &Json,
    live: &Json,
    release: &str,
    namespace: &str,
    is_template: bool,
) -> Json {
    let mut document = chart.clone();
    if Owner::of(live, release, namespace) == Owner::ThisRelease {
        merge(&mut document, ownership(release, namespace));
    }
    // A CRD that was made as v1beta1 goes on keeping unknown fields unless it is told not to.
    if live["spec"]["preserveUnknownFields"] == true
        && chart["spec"]["preserveUnknownFields"].is_null()
    {
        merge(
            &mut document,
            json!({"spec": {"preserveUnknownFields": false}}),
        );
    }
    // Helm itself would write the chart's form next.
    if is_template {
        return document;
    }
    if live["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep" {
        let keep = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
        merge(&mut document, keep);
    }
    // The server refuses a placeholder in place of a certificate.
    let certificate = |crd: &Json| {
        let bundle = crd.pointer(CA_BUNDLE)?.as_str()?;
        bundle.starts_with(CERTIFICATE).then(|| bundle.to_owned())
    };
    if let (None, Some(bundle)) = (certificate(chart), certificate(live))
        && chart["spec"]["conversion"]["strategy"] == "Webhook"
    {
        let client = json!({"webhook": {"clientConfig": {"caBundle": bundle}}});
        merge(&mut document, json!({"spec": {"conversion": client}}));
    }
    document
}

fn versions(document: &Json) -> impl Iterator<Item = &Json> {
    document["spec"]["versions"]
        .as_array()
        .into_iter()
        .flatten()
}

fn with_versions(document: &Json, versions: Vec<Json>) -> Json {
    let mut document = document.clone();
    merge(&mut document, json!({"spec": {"versions": versions}}));
    document
}

fn with_flag(version: &Json, flag: &str, value: bool) -> Json {
    let mut version = version.clone();
    merge(&mut version, json!({flag: value}));
    version
}

/// `wanted`, still with every version that `live` has. Objects are stored in them, and Helm may need them to read the
/// release.
pub fn bridged(wanted: &Json, live: &Json) -> Json {
    let find = |crd, version: &Json| versions(crd).find(|it| it["name"] == version["name"]);
    let going = versions(live).filter(|version| find(wanted, version).is_none());
    let staying = versions(wanted).map(|version| match find(live, version) {
        Some(old) if old["served"] == true => with_flag(version, "served", true),
        _ => version.clone(),
    });
    let going = going.map(|version| with_flag(version, "storage", false));
    with_versions(wanted, going.chain(staying).collect())
}

pub fn stored_as(crd: &Json, name: &str) -> Json {
    let all = versions(crd).map(|it| with_flag(it, "storage", it["name"] == name));
    with_versions(crd, all.collect())
}

/// `crd`, with these versions served or not.
pub fn serving(crd: &Json, names: &[&str], is_served: bool) -> Json {
    let all = versions(crd).map(|version| {
        if names.iter().any(|name| version["name"] == *name) {
            with_flag(version, "served", is_served)
        } else {
            version.clone()
        }
    });
    with_versions(crd, all.collect())
}

/// `crd` without the fields at these places, each as `VERSION.PATH`. `PATH.**` stands for the undeclared fields there.
pub fn without_fields(crd: &Json, places: &[&str]) -> Json {
    let all = versions(crd).map(|version| {
        let mut version = version.clone();
        let name = version["name"].as_str().unwrap_or_default().to_owned();
        if let Some(schema) = version.pointer_mut("/schema/openAPIV3Schema") {
            remove_fields(schema, &name, places);
        }
        version
    });
    with_versions(crd, all.collect())
}

fn remove_fields(schema: &mut Json, place: &str, gone: &[&str]) {
    let Json::Object(keywords) = schema else {
        return;
    };
    if gone.contains(&format!("{place}.**").as_str()) {
        keywords.shift_remove("x-kubernetes-preserve-unknown-fields");
    }
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner) {
            ("items", items) => remove_fields(items, &format!("{place}[]"), gone),
            ("additionalProperties", values) => remove_fields(values, &format!("{place}.*"), gone),
            ("properties", Json::Object(fields)) => fields.retain(|name, field| {
                let place = format!("{place}.{name}");
                remove_fields(field, &place, gone);
                !gone.contains(&place.as_str())
            }),
            _ => {}
        }
    }
}
