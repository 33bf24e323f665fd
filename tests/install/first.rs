//! What fails a first install, or an upgrade with reused values, although a plain upgrade works.

use super::{Files, check, widgets, write_chart};
use crate::common::{Cluster, HELMS, Run, annotated, kept, only_if, versioned};

const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: main}\nspec: {size: small}\n";
const WEBHOOK: &str = "apiVersion: v1
kind: Service
metadata: {name: hooks}
spec: {ports: [{port: 443}], selector: {app: hooks}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
- name: widgets.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 1
  rules: [{apiGroups: [example.com], apiVersions: ['*'], operations: [CREATE], resources: [widgets]}]
  clientConfig: {service: {name: hooks, namespace: '{{ .Release.Namespace }}'}}
";

fn template(crd: String) -> Files {
    vec![("templates/crd.yaml", crd)]
}

fn beside_its_crd() -> Files {
    [
        template(kept(&widgets())),
        vec![("templates/main.yaml", WIDGET.into())],
    ]
    .concat()
}

fn labelled(version: &str) -> Files {
    let label = format!("metadata:\n  labels: {{chart: 'widgets-{{{{ {version} }}}}'}}\n");
    template(kept(&widgets()).replacen("metadata:\n", &label, 1))
}

fn behind_a_new_value() -> Files {
    let gated = template(only_if(".Values.installCRDs", &kept(&widgets())));
    [gated, vec![("values.yaml", "installCRDs: true\n".into())]].concat()
}

#[test]
fn an_object_beside_its_templated_crd() {
    check(&template(kept(&widgets())), &beside_its_crd()).finds(
        "object-beside-crd",
        "error",
        "Widget",
    );
}

#[test]
fn a_webhook_that_blocks_the_charts_own_object() {
    let with = |webhook: &str, object: &str| {
        vec![
            ("crds/crd.yaml", widgets()),
            ("templates/hooks.yaml", webhook.to_owned()),
            ("templates/main.yaml", object.to_owned()),
        ]
    };
    check(&with(WEBHOOK, ""), &with(WEBHOOK, WIDGET)).finds(
        "webhook-blocks-object",
        "warning",
        "Widget",
    );
    let lenient = format!("{WEBHOOK}  failurePolicy: Ignore\n");
    check(&with(&lenient, ""), &with(&lenient, WIDGET)).lacks("webhook-blocks-object");
}

#[test]
fn a_ca_from_a_certificate_that_nobody_renders() {
    let conversion = "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: hooks, namespace: default}}}}\n";
    let crd = versioned(&["v2", "v1"], "size: {type: string}") + conversion;
    let with = |certificate: &str| {
        let objects = format!(
            "{WEBHOOK}---\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {{name: {certificate}}}\nspec: {{secretName: tls, issuerRef: {{name: own}}}}\n"
        );
        let crd = annotated(
            &crd,
            "cert-manager.io/inject-ca-from: '{{ .Release.Namespace }}/tls'",
        );
        [template(crd), vec![("templates/hooks.yaml", objects)]].concat()
    };
    check(&template(widgets()), &with("other")).finds(
        "conversion-ca-missing",
        "warning",
        "Certificate",
    );
    check(&template(widgets()), &with("tls")).lacks("conversion-ca-missing");
}

#[test]
fn a_key_that_is_written_twice() {
    let generated = annotated(&widgets(), "example.com/generator: one");
    check(&template(generated.clone()), &template(kept(&generated))).finds(
        "crd-key-repeated",
        "warning",
        "annotations",
    );
}

#[test]
fn a_version_in_a_label_that_a_digest_makes_invalid() {
    let old = template(kept(&widgets()));
    check(&old, &labelled(".Chart.Version")).finds("version-label-invalid", "warning", "label");
    check(&old, &labelled(r#".Chart.Version | replace "+" "_""#)).lacks("version-label-invalid");
}

#[test]
fn a_new_default_that_reused_values_lack() {
    check(&template(widgets()), &behind_a_new_value()).finds(
        "reuse-values-unsafe",
        "warning",
        "--reuse-values",
    );
}

#[test]
fn helm_fails_or_deletes_as_these_rules_say() {
    let cluster = Cluster::start();
    for helm in HELMS {
        let run = |arguments: &[&str], version: &str, files: Files| {
            let in_own_group = |(path, text): (_, String)| {
                (
                    path,
                    text.replace("example.com", &format!("{helm}.example.com")),
                )
            };
            let folder = format!("{helm}-{}-{}", arguments[0], arguments[1]);
            write_chart(
                &cluster.sandbox,
                &folder,
                version,
                &files.into_iter().map(in_own_group).collect(),
            );
            let release = format!("{}-{helm}", arguments[1]);
            cluster
                .command(helm)
                .args([arguments[0], &release, &folder])
                .args(&arguments[2..])
                .run()
        };
        run(&["install", "beside"], "1.0.0", beside_its_crd())
            .exits(1)
            .says("no matches for kind");
        run(
            &["install", "label"],
            "1.0.0+0a1b",
            labelled(".Chart.Version"),
        )
        .exits(1)
        .says("metadata.labels");
        let old = [
            template(widgets()),
            vec![("values.yaml", "replicas: 1\n".into())],
        ]
        .concat();
        run(&["install", "reuse"], "1.0.0", old).exits(0);
        run(
            &["upgrade", "reuse", "--reuse-values"],
            "1.1.0",
            behind_a_new_value(),
        )
        .exits(0);
        cluster
            .kubectl(&[
                "wait",
                "--for=delete",
                &format!("crd/widgets.{helm}.example.com"),
            ])
            .exits(0);
    }
}
