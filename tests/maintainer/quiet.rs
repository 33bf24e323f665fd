//! A warning asks for an action, and the report tells how the check ran only where that decides the verdict.

use super::*;

const TEMPLATE: &str = "charts/widgets/templates/gadgets.yaml";

fn warnings(chart: &Value) -> Vec<&str> {
    let findings = chart["findings"].as_array().unwrap().iter();
    let warnings = findings.filter(|finding| finding["level"] == "warning");
    warnings
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

#[test]
fn the_versioning_is_told_where_it_decides() {
    let repository = released("1.0.0");
    repository.write(TEMPLATE, crd("gadgets", &["size"]));
    repository.set_version("1.1.0");
    for command in ["check", "notes", "plan"] {
        let ran = repository.crdlint(&[command]).exits(0);
        let text = ran.stdout + &ran.stderr;
        assert!(
            !text.contains("versioning:") && !text.contains("every merge"),
            "{text}"
        );
    }
    repository.crdlint(&["--verbose"]).says("versioning: own");
    repository.set_fields(&["colour"]);
    repository.crdlint(&[]).exits(1).says("versioning: own");
}

#[test]
fn a_version_that_is_the_apps_is_asked_for_no_other() {
    let repository = released("1.4.0");
    repository.write(".crdlint.yaml", "versioning: app\nreleasing: later\n");
    repository.set_fields(&["colour"]);
    let chart = repository.check(&[], 0);
    assert_eq!(chart["bump"]["suggested_version"], "1.5.0");
    assert_eq!(warnings(&chart), NONE);
    for format in ["--format=text", "--format=markdown"] {
        let text = repository.crdlint(&[format]).stdout;
        assert!(
            !text.contains("needs a major") && !text.contains("major required"),
            "{text}"
        );
    }
}

#[test]
fn a_crd_with_two_variants_is_counted_once() {
    let repository = released("1.0.0");
    let write = |fields: &[&str]| {
        let variants = format!(
            "{{{{ if .Values.small }}}}\n{}{{{{ else }}}}\n{}{{{{ end }}}}\n",
            crd("gadgets", fields),
            crd("gadgets", &[fields, &["shape"]].concat())
        );
        repository.write(TEMPLATE, variants);
    };
    repository.write("charts/widgets/values.yaml", "small: true\n");
    write(&["size"]);
    repository.release("1.1.0");
    write(&["size", "colour"]);
    repository.set_version("1.2.0");
    assert_eq!(
        repository.check(&[], 0)["crds"].as_array().unwrap().len(),
        3
    );
    repository.crdlint(&[]).says("1 CRD changed, 1 unchanged");
}

#[test]
fn a_regenerated_annotation_is_no_warning() {
    let repository = released("1.0.0");
    repository.edit(
        CRD,
        "metadata:",
        "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.19.0}",
    );
    let chart = repository.check(&[], 0);
    assert_eq!(rules(&chart["changes"]), ["metadata-changed"]);
    assert_eq!(warnings(&chart), NONE);
}

#[test]
fn a_missing_keep_is_a_warning_until_it_is_the_charts_way() {
    let repository = released("1.0.0");
    repository.write(TEMPLATE, crd("gadgets", &["size"]));
    repository.set_version("1.1.0");
    assert_eq!(warnings(&repository.check(&[], 0)), ["crd-keep-missing"]);
    repository.release("1.1.0");
    repository.write(
        "charts/widgets/templates/gizmos.yaml",
        crd("gizmos", &["size"]),
    );
    repository.set_version("1.2.0");
    assert_eq!(warnings(&repository.check(&[], 0)), NONE);
}

#[test]
fn a_certificate_that_is_renewed_with_its_ca_bundle_is_no_warning() {
    let secret = |more: &str| {
        format!(
            "{{{{ $ca := genCA \"widgets\" 1 }}}}\napiVersion: v1\nkind: Secret\nmetadata: {{name: tls}}\n\
             data: {{ca.crt: {{{{ b64enc $ca.Cert }}}}, ca.key: {{{{ b64enc $ca.Key }}}}, {more} }}\n"
        )
    };
    let webhook = "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n\
                   metadata: {name: widgets}\nwebhooks: [{clientConfig: {caBundle: {{ b64enc $ca.Cert }} }}]\n";
    let password = "password: {{ randAlpha 8 | b64enc }}";
    for (template, expected) in [
        (secret("") + webhook, &NONE[..]),
        (secret(""), &["secret-regenerated"]),
        (secret(password) + webhook, &["secret-regenerated"]),
    ] {
        let repository = released("1.0.0");
        repository.write("charts/widgets/templates/tls.yaml", &template);
        repository.release("1.0.1");
        repository.set_version("1.0.2");
        let chart = repository.check(&[CHART], 0);
        assert_eq!(warnings(&chart), expected, "{template}");
    }
}

#[test]
fn resources_that_an_unread_library_names_are_not_taken_for_each_other() {
    for suffix in ["", "-server"] {
        let repository = released("1.0.0");
        let dependency = "dependencies: [{name: library, version: 1.0.0, repository: 'https://charts.invalid'}]\n";
        repository.write(CHART_YAML, repository.read(CHART_YAML) + dependency);
        let write = |image: &str| {
            for app in ["operator", "webhook"] {
                let deployment = format!(
                    "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: '{{{{ include \"library.name\" \"{app}\" }}}}{suffix}'\n\
                     spec: {{selector: {{matchLabels: {{app: {app}}}}}, template: {{spec: {{containers: [{{image: {image}}}]}}}}}}\n"
                );
                repository.write(&format!("{CHART}/templates/{app}.yaml"), deployment);
            }
        };
        write("old");
        repository.release("1.0.1");
        write("new");
        repository.set_version("1.0.2");
        assert_eq!(warnings(&repository.check(&[CHART], 0)), NONE, "{suffix}");
    }
}

#[test]
fn untagged_charts_without_changes_share_one_line() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.0.0");
    repository.add_chart("charts/gadgets", "1.0.0");
    repository.commit("Start");
    repository.git(&["switch", "--create", "change"]);
    repository.write("README.md", "Charts.\n");
    repository.commit("Describe");
    assert_eq!(
        repository.crdlint(&[]).exits(0).stdout,
        "passed: 2 charts with no CRD changes: gadgets and widgets\n"
    );
}
