//! The verdicts on pairs of CRDs, held to the labels in `fixtures/schema` and to a real API server.

mod labels;
mod reports;
mod rules;
mod server;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    pub expect: Value,
    pub report: Value,
}

impl Case {
    pub fn changes(&self) -> &[Value] {
        self.report["changes"].as_array().unwrap()
    }
}

/// Every fixture, compared once for all tests.
pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let case = |folder: PathBuf| {
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        let expect =
            serde_json::from_slice(&std::fs::read(folder.join("expect.json")).unwrap()).unwrap();
        Case {
            report: diff(&name, "old", "new"),
            name,
            folder,
            expect,
        }
    };
    crate::common::fixtures("schema")
        .into_iter()
        .map(case)
        .collect()
});

pub fn diff(case: &str, old: &str, new: &str) -> Value {
    let [old, new] = [old, new].map(|side| format!("fixtures/schema/{case}/{side}.yaml"));
    crate::common::crdlint(&["diff", &old, &new, "--format", "json"])
        .exits(0)
        .chart()
}

/// A CRD with the given keywords on its `spec`.
pub fn widgets(mut spec: Value) -> Value {
    spec["type"] = "object".into();
    serde_json::json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Namespaced",
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
            }],
        },
    })
}
