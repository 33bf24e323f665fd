//! `crd-invalid` is certain: it follows what newer servers changed, and passes over what any server drops.

use serde_json::Value;

use super::{findings, message_of, refusal};
use crate::common::server::Server;
use crate::common::{Sandbox, widgets_with};

const LIST: &str = "type: array, maxItems: 100, items: {type: string, maxLength: 63}";

fn is_invalid(crd: &str, kube: &str) -> bool {
    message_of(&findings(&[crd.to_owned()], kube)[0], "crd-invalid").is_some()
}

#[test]
fn a_function_and_a_cost_of_a_newer_kubernetes() {
    let includes = widgets_with(&format!(
        "tags: {{{LIST}, x-kubernetes-validations: [{{rule: \"!self.includes('a')\"}}]}}"
    ));
    assert!(is_invalid(&includes, "1.37") && !is_invalid(&includes, "1.38"));
    let names = widgets_with(&format!("tags: {{{LIST}}}"))
        + "        x-kubernetes-validations: [{rule: 'self.spec.tags.all(a, !self.metadata.name.contains(a))'}]\n";
    assert!(is_invalid(&names, "1.36") && !is_invalid(&names, "1.37"));
}

#[test]
fn a_kubernetes_that_is_newer_than_the_model_is_named() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/example", ".");
    let ran = sandbox.crdlint(&[
        "check",
        "new",
        "--against=old",
        "--kube-version=1.60.0",
        "--format=json",
    ]);
    ran.says("kubernetes-unknown");
}

#[test]
fn an_unknown_key_below_items_is_dropped_and_not_refused() {
    let crd = widgets_with("ports: {type: array, items: {type: string, readOnly: true}}");
    let manifest: Value = crdlint_schema::yaml::first_document("crd.yaml", &crd)
        .unwrap()
        .to_json();
    assert_eq!(refusal(&Server::start(), &manifest), None);
    assert!(!is_invalid(&crd, "1.34"));
}
