//! Faults of a chart as a whole, and that Helm and a real API server do what the findings say.

mod definitions;
mod files;
mod first;
mod jobs;
mod resources;
mod server;

use crate::common::{Sandbox, crd};
use serde_json::Value;

/// Each file of a chart by its path.
pub type Files = Vec<(&'static str, String)>;

pub fn write_chart(sandbox: &Sandbox, folder: &str, version: &str, files: &Files) {
    sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: widgets\nversion: {version}\n"),
    );
    for (path, text) in files {
        sandbox.write(&format!("{folder}/{path}"), text);
    }
}

/// What `check` says of a major release that has its upgrade note, so that nothing but a fault can fail it.
pub struct Checked {
    pub code: i32,
    pub report: Value,
}

pub fn check(old: &Files, new: &Files) -> Checked {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "old", "1.0.0", old);
    write_chart(&sandbox, "new", "2.0.0", new);
    sandbox.write(".crdlint.yaml", "rules:\n  upgrade-notes-missing: off\n");
    let ran = sandbox.crdlint(&[
        "check",
        "new",
        "--against",
        "old",
        "--config",
        ".crdlint.yaml",
        "--format",
        "json",
    ]);
    assert!(ran.code < 2, "{}", ran.stderr);
    Checked {
        code: ran.code,
        report: ran.chart(),
    }
}

impl Checked {
    fn of_rule(&self, rule: &str) -> Vec<&Value> {
        self.report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["rule"] == rule)
            .collect()
    }

    /// There is one finding of `rule`, and the check fails exactly if it is an error.
    #[track_caller]
    pub fn finds(&self, rule: &str, level: &str, words: &str) -> &Self {
        let [finding] = self.of_rule(rule)[..] else {
            panic!("not one {rule}: {:#}", self.report["findings"]);
        };
        assert_eq!(finding["level"], level, "{finding}");
        assert!(
            finding["message"].as_str().unwrap().contains(words),
            "{finding}"
        );
        assert_eq!(
            self.code,
            i32::from(level == "error"),
            "{:#}",
            self.report["findings"]
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, rule: &str) {
        assert_eq!(self.of_rule(rule), Vec::<&Value>::new());
    }

    #[track_caller]
    pub fn upgrades(&self, helm3: &str, helm4: &str) {
        assert_eq!(
            self.report["plain_upgrade"],
            serde_json::json!({"helm3": helm3, "helm4": helm4})
        );
    }
}

pub fn widgets() -> String {
    crd("widgets", &["size"])
}

/// The CRD of [`widgets`] with one more field.
pub fn grown_widgets() -> String {
    crd("widgets", &["size", "colour"])
}

/// A CRD with more lines at the top of its `spec`.
pub fn with_spec(crd: &str, lines: &str) -> String {
    crd.replacen("spec:\n", &format!("spec:\n  {lines}\n"), 1)
}

pub fn with_short_name(crd: &str, name: &str) -> String {
    crd.replacen(
        "  names:\n",
        &format!("  names:\n    shortNames: [{name}]\n"),
        1,
    )
}

/// A ConfigMap of the files in `crds/`, and an upgrade hook that runs `command` on it and may write CRDs.
pub fn job(command: &str) -> String {
    format!(
        r#"apiVersion: v1
kind: ConfigMap
metadata: {{name: definitions, annotations: {{helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}}}
data:
  {{{{- (.Files.Glob "crds/*").AsConfig | nindent 2 }}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: writer, annotations: {{helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}}}
rules: [{{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, create, patch]}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: writer, annotations: {{helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1"}}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: writer}}
subjects: [{{kind: ServiceAccount, name: default, namespace: default}}]
---
apiVersion: batch/v1
kind: Job
metadata: {{name: apply-crds, annotations: {{helm.sh/hook: pre-upgrade}}}}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{{name: files, configMap: {{name: definitions}}}}]
      containers:
      - name: apply
        image: registry.example.com/kubectl:1
        {command}
"#
    )
}

/// The CRD of [`widgets`] with a description of so many bytes.
pub fn large_widgets(bytes: usize) -> String {
    format!(
        "{}                description: {}\n",
        widgets(),
        "a".repeat(bytes)
    )
}
