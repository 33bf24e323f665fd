//! `crd-invalid` fires for the CRDs that a real API server refuses, and for no others.

mod cases;
mod crds;
mod differential;
mod expressions;
mod generate;
mod newer;
mod releases;
mod versions;

use crate::common::Sandbox;
use crate::common::server::Server;
use serde_json::Value;

/// The version of the server on the path.
const NEWEST: &str = "1.34";

/// Why the server refuses a CRD, if it does.
fn refusal(server: &Server, crd: &Value) -> Option<String> {
    create(server, crd, "Strict").err()
}

/// Creates a CRD as a dry run. `validation` says what becomes of unknown keys: `Strict` or `Ignore`.
fn create(server: &Server, crd: &Value, validation: &str) -> Result<Value, String> {
    let url = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All";
    let url = format!("{url}&fieldValidation={validation}");
    server.send("POST", &url, crd).map_err(|body| {
        let status: Value = serde_json::from_str(&body).unwrap_or_default();
        status["message"].as_str().unwrap_or(&body).to_owned()
    })
}

/// For each file, the findings about it when a release adds them all to `crds/`. The CRDs need different names.
fn findings(files: &[String], kube: &str) -> Vec<Vec<Value>> {
    let sandbox = Sandbox::new();
    for (chart, version) in [("old", "1.0.0"), ("new", "2.0.0")] {
        let metadata = format!("apiVersion: v2\nname: widgets\nversion: {version}\n");
        sandbox.write(&format!("{chart}/Chart.yaml"), metadata);
    }
    for (index, text) in files.iter().enumerate() {
        sandbox.write(&format!("new/crds/{index}.yaml"), text);
    }
    let version = format!("--kube-version={kube}.0");
    let chart = sandbox
        .crdlint(&["check", "new", "--against=old", "--format=json", &version])
        .chart();
    let mut by_file = vec![Vec::new(); files.len()];
    for finding in chart["findings"].as_array().unwrap() {
        let file = finding["file"].as_str().unwrap_or_default();
        if let Some((_, name)) = file.split_once("crds/") {
            let index: usize = name.trim_end_matches(".yaml").parse().unwrap();
            by_file[index].push(finding.clone());
        }
    }
    by_file
}

fn message_of(findings: &[Value], rule: &str) -> Option<String> {
    let finding = findings.iter().find(|finding| finding["rule"] == rule)?;
    Some(finding["message"].as_str().unwrap().to_owned())
}

/// For each CRD, the findings about it. Each is given a group of its own.
fn findings_of(crds: &[Value], kube: &str) -> Vec<Vec<Value>> {
    let mut all = Vec::new();
    for batch in crds.chunks(500) {
        let renamed = |(index, crd): (usize, &Value)| {
            crd.to_string()
                .replace("example.com", &format!("g{index}.example.com"))
        };
        let files: Vec<String> = batch.iter().enumerate().map(renamed).collect();
        all.extend(findings(&files, kube));
    }
    all
}

/// How many of the CRDs the server refuses. Fails if crdlint says otherwise of any.
fn assert_agreement(server: &Server, crds: &[(String, Value)]) -> usize {
    let manifests: Vec<Value> = crds.iter().map(|(_, crd)| crd.clone()).collect();
    let mut refused = 0;
    let mut disagreements = Vec::new();
    for ((label, crd), found) in crds.iter().zip(findings_of(&manifests, NEWEST)) {
        let theirs = refusal(server, crd);
        let ours = message_of(&found, "crd-invalid");
        refused += usize::from(theirs.is_some());
        if theirs.is_some() != ours.is_some() {
            disagreements.push(format!("{label}\n  server  {theirs:?}\n  crdlint {ours:?}"));
        }
    }
    assert!(
        disagreements.is_empty(),
        "{} of {}:\n{}",
        disagreements.len(),
        crds.len(),
        disagreements.join("\n")
    );
    refused
}
