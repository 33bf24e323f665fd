//! `crdlint preflight` against a real API server and both Helms.

mod access;
mod drift;
mod objects;

use std::process::Command;

use crate::common::{BINARY, Cluster, Ran, Run};
use serde_json::{Value, json};

fn version(name: &str, storage: bool, fields: &Value) -> Value {
    let spec = json!({"type": "object", "properties": fields});
    let root = json!({"type": "object", "properties": {"spec": spec}});
    json!({"name": name, "served": true, "storage": storage, "schema": {"openAPIV3Schema": root}})
}

/// Each release has an API group of its own, so that one server does for several.
fn crd_with(release: &str, versions: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{release}.example.com")},
        "spec": {
            "group": format!("{release}.example.com"),
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Namespaced",
            "versions": versions,
        },
    })
}

/// A CRD whose spec has an integer field for each letter.
fn crd(release: &str, letters: &str) -> Value {
    let fields = letters
        .chars()
        .map(|name| (name, json!({"type": "integer"})))
        .collect();
    crd_with(release, json!([version("v1", true, &fields)]))
}

fn widget(release: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default"});
    json!({"apiVersion": format!("{release}.example.com/v1"), "kind": "Widget", "metadata": metadata, "spec": spec})
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// Writes a chart to the folder `NAME-VERSION`, and returns that.
fn chart(cluster: &Cluster, name: &str, version: &str, files: &[(&str, &Value)]) -> String {
    let folder = format!("{name}-{version}");
    cluster.sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
    );
    for (path, content) in files {
        let text = content
            .as_str()
            .map_or_else(|| serde_yaml::to_string(content).unwrap(), str::to_owned);
        cluster.sandbox.write(&format!("{folder}/{path}"), text);
    }
    folder
}

fn install(cluster: &Cluster, helm: &str, release: &str, files: &[(&str, &Value)]) {
    let folder = chart(cluster, release, "1.0.0", files);
    cluster
        .command(helm)
        .args(["install", release, &folder])
        .run()
        .exits(0);
}

fn apply(cluster: &Cluster, items: &[Value]) {
    let flags = [
        "apply",
        "--server-side",
        "--force-conflicts",
        "--filename=-",
    ];
    cluster
        .command("kubectl")
        .args(flags)
        .feed(&list(items))
        .exits(0);
}

fn command(cluster: &Cluster, release: &str, folder: &str) -> Command {
    let mut command = cluster.command(BINARY);
    command.args(["preflight", folder, "--release", release]);
    command
}

/// Runs preflight for an upgrade to a chart with these files.
fn preflight(cluster: &Cluster, release: &str, files: &[(&str, &Value)]) -> Ran {
    _ = std::fs::remove_dir_all(cluster.sandbox.path(&format!("{release}-2.0.0")));
    command(cluster, release, &chart(cluster, release, "2.0.0", files))
        .arg("--format=json")
        .run()
}

/// Each hurt object as `NAME EFFECT PATH`.
fn hurt(report: &Value) -> Vec<String> {
    let line = |object: &Value| {
        let words = ["name", "effect", "path"].map(|key| object[key].as_str());
        words
            .into_iter()
            .flatten()
            .chain((object["ratcheted"] == true).then_some("ratcheted"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    report["objects"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}
