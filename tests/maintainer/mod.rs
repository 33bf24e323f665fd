//! The maintainer's loop, through the binary and real git repositories.

mod accounting;
mod bases;
mod clones;
mod configuration;
mod crd_sources;
mod delivery;
mod discovery;
mod fix;
mod fix_words;
mod gate;
mod habits;
mod harm;
mod history;
mod history_agrees;
mod init;
mod note_judging;
mod note_text;
mod notes;
mod paths;
mod policy;
mod published;
mod quiet;
mod shortcuts;
mod tags;
mod versioning;

use crate::common::{Sandbox, crd, rules};
use serde_json::Value;

const CHART: &str = "charts/widgets";
const CHART_YAML: &str = "charts/widgets/Chart.yaml";
const CRD: &str = "charts/widgets/crds/widgets.yaml";
const UPGRADE: &str = "charts/widgets/UPGRADE.md";
const BOTH: [&str; 2] = ["major-bump-missing", "upgrade-notes-missing"];
const NONE: [&str; 0] = [];
const APPLY: &str = "Update the CRDs:\n\n```sh\nhelm show crds acme/widgets | kubectl apply --server-side --force-conflicts -f -\n```\n";

/// What a maintainer does in a repository.
trait Maintain {
    fn add_chart(&self, path: &str, version: &str);
    fn set_version(&self, version: &str);
    fn set_fields(&self, fields: &[&str]);
    /// Commits everything and tags it.
    fn tag(&self, tag: &str);
    /// Sets the version, commits and tags.
    fn release(&self, version: &str);
    /// The report on the only chart.
    fn check(&self, args: &[&str], code: i32) -> Value;
}

impl Maintain for Sandbox {
    fn add_chart(&self, path: &str, version: &str) {
        let name = path.rsplit('/').next().unwrap();
        self.write(
            &format!("{path}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
        );
        self.write(
            &format!("{path}/crds/widgets.yaml"),
            crd("widgets", &["size"]),
        );
    }

    fn set_version(&self, version: &str) {
        let text = self.read(CHART_YAML);
        let line = text
            .lines()
            .find(|line| line.starts_with("version:"))
            .unwrap();
        self.write(
            CHART_YAML,
            text.replacen(line, &format!("version: {version}"), 1),
        );
    }

    fn set_fields(&self, fields: &[&str]) {
        self.write(CRD, crd("widgets", fields));
    }

    fn tag(&self, tag: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", tag]);
        self.git(&["tag", "--annotate", "--message", tag, tag]);
    }

    fn release(&self, version: &str) {
        self.set_version(version);
        self.tag(&format!("widgets-{version}"));
    }

    #[track_caller]
    fn check(&self, args: &[&str], code: i32) -> Value {
        self.crdlint(&[&["check", "--format=json"], args].concat())
            .exits(code)
            .chart()
    }
}

/// A repository in which widgets has been released as `version`.
fn released(version: &str) -> Sandbox {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, version);
    repository.release(version);
    repository
}

/// A repository in which commits change the chart, and a later one sets the version. 1.4.2 is the last release.
fn released_later() -> Sandbox {
    let repository = released("1.4.1");
    for replicas in 1..=3 {
        repository.write(
            "charts/widgets/values.yaml",
            format!("replicas: {replicas}\n"),
        );
        repository.commit("Tune");
    }
    repository.release("1.4.2");
    repository
}

/// Makes the present commit the tip of `origin/main`.
fn push(repository: &Sandbox) {
    repository.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
}

/// The findings, without those that only tell what Helm does with `crds/`.
fn findings(chart: &Value) -> Vec<&str> {
    rules(&chart["findings"])
        .into_iter()
        .filter(|rule| !["crd-not-upgraded", "rollback-leaves-crd"].contains(rule))
        .collect()
}
