//! The commands that repair what an audit finds.

use crate::escape::shell_word;
use crate::model::cluster::InstalledRelease;
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// Commands for one release. They name the context that the audit was given.
pub struct RepairCommands<'a> {
    pub release: &'a InstalledRelease,
    /// The namespace that stores the release.
    pub storage: &'a str,
    pub context: Option<&'a str>,
}

impl RepairCommands<'_> {
    fn flag(&self, name: &str) -> String {
        self.context
            .map(|context| format!(" {name} {}", shell_word(context)))
            .unwrap_or_default()
    }

    fn kubectl(&self) -> String {
        format!("kubectl{}", self.flag("--context"))
    }

    /// Applies a file of `crds/` from the chart that the release stores.
    pub fn apply(&self, file: &str) -> String {
        let template = format!(
            r#"{{{{range .Release.Chart.Files}}}}{{{{if eq .Name {}}}}}{{{{printf "%s" .Data}}}}{{{{end}}}}{{{{end}}}}"#,
            Json::from(file)
        );
        format!(
            "helm{} get all {} -n {} --revision {} --template {} | {} apply --server-side --force-conflicts --field-manager helm -f -",
            self.flag("--kube-context"),
            shell_word(&self.release.name),
            shell_word(self.storage),
            self.release.revision,
            shell_word(&template),
            self.kubectl()
        )
    }

    /// Writes a script that looks at the objects first. Helm has no record of where the chart came from.
    pub fn script(&self) -> String {
        let content = &self.release.content;
        let deployer = if self.storage == content.namespace {
            ""
        } else {
            " --deployer flux"
        };
        format!(
            "crdlint preflight {} --release {} -n {}{}{deployer} --format script=repair.sh\n  sh repair.sh",
            shell_word(&format!(
                "REPO/{}@{}",
                content.chart_name, content.chart_version
            )),
            shell_word(&self.release.name),
            shell_word(&content.namespace),
            self.flag("--kube-context")
        )
    }

    pub fn keep(&self, names: &[&str]) -> String {
        let names: Vec<String> = names.iter().map(|name| shell_word(name)).collect();
        format!(
            "{} annotate crd {} helm.sh/resource-policy=keep",
            self.kubectl(),
            names.join(" ")
        )
    }

    /// Writes each object once, which stores it as `version`, and only then forgets the other versions.
    pub fn migrate(&self, crd: &Crd, version: &str) -> String {
        let kubectl = self.kubectl();
        let objects = shell_word(&format!("{}.{version}.{}", crd.names.plural, crd.group));
        let patch =
            shell_word(&serde_json::json!({"status": {"storedVersions": [version]}}).to_string());
        [
            format!("{kubectl} annotate {objects} --all -A --overwrite crdlint-rewrite=1"),
            format!("{kubectl} annotate {objects} --all -A crdlint-rewrite-"),
            format!(
                "{kubectl} patch crd {} --subresource status --type merge -p {patch}",
                shell_word(&crd.name)
            ),
        ]
        .join(" &&\n  ")
    }
}
