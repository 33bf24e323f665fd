//! "No CRD changes" is said only of what was compared.

use std::io::Write;

use super::{CHART, CRD, Maintain, findings, released};
use crate::common::{Sandbox, crd, rules};

const JOB: &str = "apiVersion: batch/v1
kind: Job
metadata: {name: crds, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: crds, configMap: {name: crds}}]
      containers:
      - name: apply
        image: registry.example.com/kubectl
        command: [sh, -c, 'COMMAND']
        volumeMounts: [{name: crds, mountPath: /crds}]
";

/// Releases a chart without a `crds/` as `write` makes it for two fields, and then has it drop one.
fn after_dropping_a_field(write: impl Fn(&Sandbox, &str)) -> Sandbox {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.0.0");
    std::fs::remove_file(repository.path(CRD)).unwrap();
    write(&repository, &crd("widgets", &["size", "colour"]));
    repository.release("1.0.0");
    write(&repository, &crd("widgets", &["size"]));
    repository.set_version("1.0.1");
    repository
}

fn write_job(repository: &Sandbox, command: &str, data: &str) {
    let text = format!(
        "{}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: crds}}\n{data}\n",
        JOB.replace("COMMAND", command)
    );
    repository.write(&format!("{CHART}/templates/job.yaml"), text);
}

#[test]
fn a_crd_inside_a_config_map_is_compared() {
    let repository = after_dropping_a_field(|repository, crd| {
        let data = format!(
            "data:\n  widgets.yaml: |\n    {}",
            crd.replace('\n', "\n    ")
        );
        write_job(repository, "kubectl apply -f /crds", &data);
    });
    assert_eq!(
        rules(&repository.check(&[], 1)["changes"]),
        ["field-removed"]
    );
}

#[test]
fn a_compressed_crd_that_a_job_applies_is_compared() {
    let repository = after_dropping_a_field(|repository, crd| {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(crd.as_bytes()).unwrap();
        repository.write(&format!("{CHART}/files/crds.gz"), packed.finish().unwrap());
        let data = "binaryData:\n  crds.gz: {{ .Files.Get \"files/crds.gz\" | b64enc }}";
        write_job(repository, "zcat /crds/crds.gz | kubectl apply -f -", data);
    });
    assert_eq!(
        rules(&repository.check(&[], 1)["changes"]),
        ["field-removed"]
    );
}

#[test]
fn a_branch_that_the_default_render_does_not_take_is_compared() {
    let condition = "{{- if semverCompare \"<1.30-0\" .Capabilities.KubeVersion.Version }}\n";
    let other = crd("widgets", &["size"]);
    let (head, fields) = other.split_at(other.find("              size:").unwrap());
    // The branches hold fields, whole CRDs, or whole documents.
    for (shared, start) in [(head, ""), ("", head), ("", &format!("---\n{head}"))] {
        let repository = after_dropping_a_field(|repository, crd| {
            let own = &crd[head.len()..];
            let template = format!(
                "{shared}{condition}{start}{own}{{{{- else }}}}\n{start}{fields}{{{{- end }}}}\n"
            );
            repository.write(&format!("{CHART}/templates/crd.yaml"), template);
        });
        assert_eq!(
            rules(&repository.check(&[], 1)["changes"]),
            ["field-removed"]
        );
    }
}

#[test]
fn a_changed_part_of_a_crd_that_reached_no_comparison_is_named() {
    let repository = after_dropping_a_field(|repository, crd| {
        let schema = &crd[crd.find("      openAPIV3Schema").unwrap()..];
        repository.write(&format!("{CHART}/files/schema.yaml"), schema);
    });
    let ran = repository
        .crdlint(&["--format=json"])
        .says("files/schema.yaml");
    assert_eq!(findings(&ran.chart()), ["crd-file-unread"]);
    assert!(
        !repository
            .crdlint(&[])
            .stdout
            .contains("has no CRD changes")
    );
}

#[test]
fn a_chart_in_a_hidden_folder_is_checked() {
    let repository = released("1.0.0");
    repository.add_chart(".deploy/gadgets", "1.0.0");
    repository.tag("gadgets-1.0.0");
    repository.edit(".deploy/gadgets/crds/widgets.yaml", "size", "shape");
    repository.crdlint(&[]).exits(1).says("field-removed");
}
