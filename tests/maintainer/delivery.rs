use super::*;

const TEMPLATE: &str = "charts/widgets/templates/crds.yaml";
const VALUES: &str = "charts/widgets/values.yaml";
const JOB: &str = r#"{{- if .Values.job }}
apiVersion: v1
kind: ConfigMap
metadata: {name: files, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}
data:
  {{- (.Files.Glob "crds/widgets*").AsConfig | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: writer, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}
rules: [{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, create, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: writer, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: writer}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: files, configMap: {name: files}}]
      containers:
      - {name: kubectl, image: kubectl, command: [kubectl, apply, --server-side, --force-conflicts, -f, /files], volumeMounts: [{name: files, mountPath: /files}]}
{{- end }}
"#;

fn indented(text: &str, by: &str) -> String {
    text.lines().map(|line| format!("{by}{line}\n")).collect()
}

#[test]
fn a_hook_job_delivers_the_crds_that_it_applies_while_it_is_on() {
    let repository = released("1.4.1");
    repository.write("charts/widgets/templates/job.yaml", JOB);
    repository.write(VALUES, "job: true\n");
    repository.release("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.5.0");
    assert_eq!(repository.check(&[], 0)["plain_upgrade"]["helm3"], "ok");
    repository
        .crdlint(&["--set=job=false"])
        .exits(1)
        .says("the easy way for users is job=true");
    repository
        .crdlint(&["notes", "--set=job=false"])
        .exits(0)
        .says("`--set 'job=true'`");
    repository.write(".crdlint.yaml", "crd-delivery: job\n");
    repository.check(&["--set=job=false"], 0);
    repository.write(".crdlint.yaml", "crd-delivery: crds-dir\n");
    repository.check(&[], 1);
    repository.write(".crdlint.yaml", "");
    repository.release("1.5.0");
    repository.crdlint(&["history"]).exits(0);

    repository.write(
        "charts/widgets/crds/gadgets.yaml",
        crd("gadgets", &["size"]),
    );
    repository.set_version("1.6.0");
    assert!(findings(&repository.check(&[], 1)).contains(&"crd-not-installed"));
}

#[test]
fn a_job_delivers_a_subchart_s_crd_only_if_it_names_its_file() {
    let repository = released("1.4.1");
    let (folder, file) = (
        "charts/widgets/charts/part",
        "charts/widgets/charts/part/crds/widgets.yaml",
    );
    repository.add_chart(folder, "1.0.0");
    repository.write(file, crd("parts", &["size"]));
    repository.write(VALUES, "job: true\n");
    repository.release("1.4.2");
    repository.write(file, crd("parts", &["size", "colour"]));
    repository.set_version("1.5.0");
    for (applied, code) in [("/crds/other.yaml]", 1), ("/crds/widgets.yaml]", 0)] {
        let from_its_image = JOB
            .replace("configMap: {name: files}", "emptyDir: {}")
            .replace("/files]", applied);
        repository.write("charts/widgets/templates/job.yaml", from_its_image);
        repository.check(&[], code);
    }
}

#[test]
fn a_crd_is_found_however_a_template_yields_it() {
    type Files = fn(String) -> Vec<(&'static str, String)>;
    let ways: [(&str, Files); 5] = [
        (
            r#"{{ include (print $.Template.BasePath "/_crd.yaml") . }}"#,
            |crd| vec![("templates/_crd.yaml", crd)],
        ),
        (r#"{{ include (printf "crd.%s" "widget") . }}"#, |crd| {
            vec![(
                "templates/_all.tpl",
                format!("{{{{ define \"crd.widget\" }}}}\n{crd}{{{{ end }}}}"),
            )]
        }),
        (r#"{{ tpl (.Files.Get "files/widget.in") . }}"#, |crd| {
            vec![("files/widget.in", crd)]
        }),
        (
            "{{ range $path, $bytes := .Files }}\n---\n{{ toString $bytes }}{{ end }}",
            |crd| vec![("widget", crd)],
        ),
        ("", |crd| {
            vec![
                (
                    "charts/raw/Chart.yaml",
                    "apiVersion: v2\nname: raw\nversion: 1.0.0\n".into(),
                ),
                (
                    "charts/raw/templates/all.yaml",
                    "{{ toYaml .Values.object }}".into(),
                ),
                (
                    "values.yaml",
                    format!("raw:\n  object:\n{}", indented(&crd, "    ")),
                ),
            ]
        }),
    ];
    for (template, files) in ways {
        let repository = Sandbox::repository();
        repository.write(
            CHART_YAML,
            "apiVersion: v2\nname: widgets\nversion: 1.0.0\n",
        );
        repository.write(TEMPLATE, template);
        let set = |fields: &[&str]| {
            for (path, text) in files(crd("widgets", fields)) {
                repository.write(&format!("{CHART}/{path}"), text);
            }
        };
        set(&["size", "colour"]);
        repository.release("1.0.0");
        set(&["size"]);
        repository.set_version("1.0.1");
        assert_eq!(
            rules(&repository.check(&[], 1)["changes"]),
            ["field-removed"],
            "{template}"
        );
        repository.release("1.0.1");
        repository.crdlint(&["history"]).exits(1).says("breaking");
    }
}

#[test]
fn a_kustomize_patch_beside_the_files_of_a_job_is_no_crd() {
    let repository = released("1.4.2");
    repository.write("charts/widgets/templates/job.yaml", JOB);
    repository.write("charts/widgets/files/patch.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\nspec:\n  conversion: {strategy: None}\n");
    assert_eq!(rules(&repository.check(&[], 0)["changes"]), NONE);
}

fn depend_on(repository: &Sandbox, version: &str, dependencies: &str) {
    repository.write(
        CHART_YAML,
        format!(
            "apiVersion: v2\nname: widgets\nversion: {version}\ndependencies: [{dependencies}]\n"
        ),
    );
}

#[test]
fn a_dependency_that_changes_unread_is_a_warning() {
    let parts = |version: &str| {
        format!("{{name: parts, version: {version}, repository: 'https://charts.invalid'}}")
    };
    let repository = Sandbox::repository();
    depend_on(&repository, "1.0.0", &parts("1.0.0"));
    repository.release("1.0.0");
    for (dependencies, words) in [
        (parts("2.0.0"), "parts goes from 1.0.0 to 2.0.0"),
        (String::new(), "parts is dropped"),
    ] {
        depend_on(&repository, "1.0.1", &dependencies);
        let text = repository
            .crdlint(&[])
            .exits(0)
            .says("warning[dependency-unread]")
            .says(words)
            .stdout;
        assert!(!text.contains("no CRD changes"), "{text}");
    }
    depend_on(&repository, "1.0.1", &parts("1.0.0"));
    assert_eq!(findings(&repository.check(&[], 0)), NONE);
}

#[test]
fn each_alias_gets_the_copy_in_its_range() {
    let repository = Sandbox::repository();
    depend_on(
        &repository,
        "1.0.0",
        "{name: part, version: ~1.0.0, alias: legacy}, {name: part, version: ~2.0.0, alias: current}",
    );
    for (major, plural) in [(1, "gadgets"), (2, "widgets")] {
        let folder = format!("{CHART}/charts/part-{major}");
        repository.write(
            &format!("{folder}/Chart.yaml"),
            format!("apiVersion: v2\nname: part\nversion: {major}.0.3\n"),
        );
        repository.write(
            &format!("{folder}/crds/crd.yaml"),
            crd(plural, &["size", "colour"]),
        );
    }
    repository.release("1.0.0");
    repository.write(
        "charts/widgets/charts/part-2/crds/crd.yaml",
        crd("widgets", &["size"]),
    );
    assert_eq!(
        rules(&repository.check(&[], 1)["changes"]),
        ["field-removed"]
    );
}

#[test]
fn a_subchart_s_own_tags_switch_its_dependencies() {
    let repository = Sandbox::repository();
    depend_on(&repository, "1.0.0", "{name: part, version: 1.0.0}");
    let part = "apiVersion: v2\nname: part\nversion: 1.0.0\ndependencies: [{name: extra, version: 1.0.0, tags: [extras]}]\n";
    repository.write("charts/widgets/charts/part/Chart.yaml", part);
    repository.add_chart("charts/widgets/charts/part/charts/extra", "1.0.0");
    repository.write(
        "charts/widgets/charts/part/values.yaml",
        "tags: {extras: false}\n",
    );
    repository.release("1.0.0");
    repository.write(
        "charts/widgets/charts/part/values.yaml",
        "tags: {extras: true}\n",
    );
    for (args, outcome) in [(&[][..], "stale"), (&["--set=tags.extras=false"], "ok")] {
        let chart = repository
            .crdlint(&[&["--format=json"], args].concat())
            .chart();
        assert_eq!(chart["plain_upgrade"]["helm4"], outcome);
    }
}

#[test]
fn a_job_delivers_from_a_mounted_script_and_from_bare_arguments() {
    let command = "command: [kubectl, apply, --server-side, --force-conflicts, -f, /files]";
    let script =
        "data:\n  run.sh: kubectl apply --server-side --force-conflicts -f /files/widgets.yaml\n";
    for job in [
        JOB.replace(command, "command: [sh, /files/run.sh]")
            .replace("data:\n", script),
        JOB.replace("command: [kubectl, ", "args: ["),
    ] {
        let repository = released("1.4.1");
        repository.write("charts/widgets/templates/job.yaml", &job);
        repository.write(VALUES, "job: true\n");
        repository.release("1.4.2");
        repository.set_fields(&["size", "colour"]);
        repository.set_version("1.5.0");
        assert_eq!(
            repository.check(&[], 0)["plain_upgrade"]["helm3"],
            "ok",
            "{job}"
        );
    }
}

#[test]
fn a_job_that_may_change_a_crd_is_named_if_its_program_is_unknown() {
    let job = JOB.replace(
        "kubectl, apply, --server-side, --force-conflicts, -f",
        "/client",
    );
    let repository = released("1.4.1");
    repository.write(VALUES, "job: true\n");
    repository.release("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.5.0");
    for (verbs, is_named) in [("patch", true), ("list", false)] {
        repository.write(
            "charts/widgets/templates/job.yaml",
            job.replace("patch", verbs),
        );
        let findings = repository.check(&[], 1)["findings"].to_string();
        assert_eq!(
            findings.contains("Job/hook has the right"),
            is_named,
            "{findings}"
        );
    }
}
