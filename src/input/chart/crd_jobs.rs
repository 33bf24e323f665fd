//! Jobs that apply CRDs, known by the commands that they run.

use std::collections::BTreeSet;

use crate::input::source::crd_names;
use crate::model::chart::{Operation, Resource, Shipped};
use crate::model::paths::base_name;
use crate::yaml::Json;

/// A step of a script with one of these words reads or removes CRDs, and does not write them.
const OTHER_VERBS: [&str; 17] = [
    "wait",
    "get",
    "delete",
    "echo",
    "label",
    "annotate",
    "patch",
    "check",
    "verify",
    "cleanup",
    "remove",
    "uninstall",
    "migrate",
    "migration",
    "diff",
    "backup",
    "test",
];
/// With one of these beside `crd`, a program other than kubectl is taken to write CRDs.
const WRITING_VERBS: [&str; 6] = ["apply", "install", "upgrade", "update", "sync", "ensure"];

/// What a Job writes.
#[derive(Debug, Clone, PartialEq)]
pub enum AppliedCrds {
    /// Those in the ConfigMaps that it mounts.
    Named(BTreeSet<String>),
    /// It has them in its image, in an archive or from a URL. Its commands may name their files.
    Unseen { script: String },
}

impl AppliedCrds {
    /// `None` unless `job` runs in an upgrade and updates CRDs. `resources` are those of its release.
    pub fn by(job: &Resource, resources: &[Resource]) -> Option<Self> {
        if job.kind != "Job" || !job.is_hook_of(Operation::Upgrade) {
            return None;
        }
        let pod = &job.body["spec"]["template"]["spec"];
        let mounted = mounted_crds(pod, resources);
        let script = script(pod);
        if !updates_crds(&job.name, &script, !mounted.is_empty()) {
            return None;
        }
        Some(if mounted.is_empty() {
            Self::Unseen { script }
        } else {
            Self::Named(mounted)
        })
    }

    /// `is_own` tells whether the CRD is of the Job's own chart. Those are all taken to be applied, unless it lists them.
    pub fn covers(&self, shipped: &Shipped, is_own: bool) -> bool {
        match self {
            Self::Named(names) => names.contains(&shipped.crd.name),
            Self::Unseen { script } => {
                is_own || script.contains(&base_name(&shipped.file).to_lowercase())
            }
        }
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// The commands and arguments of all containers, in lower case, one container on each line.
fn script(pod: &Json) -> String {
    let mut lines = Vec::new();
    for container in items(&pod["initContainers"]).chain(items(&pod["containers"])) {
        let words: Vec<&str> = items(&container["command"])
            .chain(items(&container["args"]))
            .filter_map(Json::as_str)
            .collect();
        lines.push(words.join(" "));
    }
    lines.join("\n").replace("\\\n", " ").to_lowercase()
}

fn mounted_crds(pod: &Json, resources: &[Resource]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for volume in items(&pod["volumes"]) {
        for source in items(&volume["projected"]["sources"]).chain([volume]) {
            let is_mounted = |resource: &&Resource| {
                resource.kind == "ConfigMap" && source["configMap"]["name"] == *resource.name
            };
            for map in resources.iter().filter(is_mounted) {
                let files = map.body["data"].as_object().into_iter().flatten();
                names.extend(
                    files
                        .filter_map(|(_, text)| text.as_str())
                        .flat_map(crd_names::in_text),
                );
            }
        }
    }
    names
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| words.contains(&word))
}

fn updates_crds(job_name: &str, script: &str, mounts_crds: bool) -> bool {
    let is_other = |step: &str| {
        step.trim_start().starts_with('#')
            || (step.contains("kubectl") && step.contains("--dry-run"))
            || step
                .split_whitespace()
                .any(|word| OTHER_VERBS.contains(&word))
    };
    let steps: Vec<&str> = script
        .split(['\n', ';', '&', '|'])
        .filter(|step| !is_other(step))
        .collect();
    let names_crds = mounts_crds || steps.iter().any(|step| step.contains("crd"));
    if script.contains("kubectl") {
        // `kubectl create` leaves a CRD that exists as it is.
        let writes = |step: &&str| {
            step.split_whitespace()
                .any(|word| matches!(word, "apply" | "replace"))
        };
        return names_crds && steps.iter().any(writes);
    }
    let says_so = |text: &str| {
        text.contains("crd") && has_word(text, &WRITING_VERBS) && !has_word(text, &OTHER_VERBS)
    };
    // `pre-upgrade` and the like tell when a Job runs, not what it does.
    let name = ["pre-upgrade", "post-upgrade", "pre-install", "post-install"]
        .iter()
        .fold(job_name.to_owned(), |name, event| name.replace(event, ""));
    steps.iter().any(|step| says_so(step)) || (says_so(&name) && !has_word(script, &OTHER_VERBS))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_job_that_writes_crds_counts() {
        for (name, script, updates) in [
            ("hook", "kubectl apply --server-side -f /crds", true),
            (
                "hook",
                "sh -c for file in /crds/*.yaml; do\necho $file\nkubectl replace -f $file\ndone",
                true,
            ),
            ("hook", "apply -f crds/", true),
            ("hook", "/widgets install --crds-only --apply", true),
            (
                "hook",
                "sh -c /widgets install --crds-only --dry-run -o yaml | /tmp/kubectl apply -f -",
                true,
            ),
            ("widgets-upgrade-crds", "", true),
            ("widgets-upgrade-crds", "kubectl create -f /crds", false),
            ("hook", "kubectl apply --dry-run=server -f /crds", false),
            (
                "hook",
                "sh -c kubectl wait --for=condition=established crd/a && kubectl apply -f /objects",
                false,
            ),
            (
                "widgets-upgrade-crds",
                "kubectl annotate crd a keep=true",
                false,
            ),
            ("widgets-crd-pre-upgrade", "/manager", false),
            ("widgets-upgrade-crds", "/manager migrate", false),
        ] {
            assert_eq!(
                super::updates_crds(name, script, false),
                updates,
                "{name}: {script}"
            );
        }
    }
}
