//! The commands that repair what an audit finds.

use crate::escape::shell_word;
use crate::judge::upgrade::commands::{self, APPLY, Site};
use crate::judge::upgrade::{CrdStep, Step};
use crate::model::cluster::InstalledRelease;
use crate::yaml::Json;

/// Commands for one release.
pub struct Repairs<'a> {
    pub release: &'a InstalledRelease,
    /// With the namespace that stores the release.
    pub site: Site,
}

impl Repairs<'_> {
    /// Applies a file of `crds/` from the chart that the release stores.
    pub fn apply(&self, file: &str) -> String {
        let template = format!(
            r#"{{{{range .Release.Chart.Files}}}}{{{{if eq .Name {}}}}}{{{{printf "%s" .Data}}}}{{{{end}}}}{{{{end}}}}"#,
            Json::from(file)
        );
        format!(
            "{} get all {} --revision={} --template={} | {} {APPLY} -",
            self.site.helm(),
            shell_word(&self.release.name),
            self.release.revision,
            shell_word(&template),
            self.site.kubectl()
        )
    }

    /// Writes a script that looks at the objects first. Helm has no record of where the chart came from.
    pub fn script(&self) -> String {
        let content = &self.release.content;
        let deployer = if self.site.namespace == content.namespace {
            ""
        } else {
            " --deployer flux"
        };
        let chart = format!("REPO/{}@{}", content.chart_name, content.chart_version);
        format!(
            "crdlint preflight {} --release {} -n {}{}{deployer} --format script=repair.sh\n  sh repair.sh",
            shell_word(&chart),
            shell_word(&self.release.name),
            shell_word(&content.namespace),
            self.site.context_flag("--kube-context")
        )
    }

    pub fn keep(&self, names: &[&str]) -> String {
        let steps = names.iter().map(|&it| Step::Crd(it.into(), CrdStep::Keep));
        let all = steps.flat_map(|step| self.site.commands(&step));
        commands::lines(all.collect()).0.join("\n  ")
    }
}
