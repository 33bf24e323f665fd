//! What a Job runs, and whether that writes CRDs.

use std::collections::BTreeSet;

use super::crd_names::crd_names;
use super::resource::{Resource, members};
use super::rights::CrdRights;
use super::shipped::Shipped;
use crate::model::kubectl::{KubectlCall, Verb};
use crate::model::paths::base_name;
use crate::model::shell::{self, Command, Pipeline};
use crate::yaml::Json;

/// A command with one of these words reads or removes CRDs, and does not write them.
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

/// A Job, with the commands of its containers and of the scripts that it mounts.
pub struct Job<'a> {
    /// The Job as it is rendered.
    pub resource: &'a Resource,
    /// Those of its release that it mounts.
    pub config_maps: Vec<&'a Resource>,
    /// The CRDs in those. There are none if it has them in its image, in an archive or from a URL.
    pub mounted_crds: BTreeSet<String>,
    /// Those of them in a ConfigMap that Helm updates only after the Job.
    stale_crds: BTreeSet<String>,
    pub account: &'a str,
    /// What its account may do, if the release shows that.
    pub rights: Option<CrdRights<'a>>,
    /// Its calls of kubectl.
    pub calls: Vec<KubectlCall>,
    /// Every command, as lower-case text.
    commands: Vec<String>,
}

impl<'a> Job<'a> {
    /// `None` unless `resource` is a Job. `release` has the objects that are rendered with it.
    pub fn read(resource: &'a Resource, release: &'a [Resource]) -> Option<Self> {
        if resource.kind != "Job" {
            return None;
        }
        let pod = &resource.body["spec"]["template"]["spec"];
        let config_maps = config_maps(pod, release);
        let containers = members(&pod["initContainers"]).chain(members(&pod["containers"]));
        let mut pipelines: Vec<Pipeline> = containers
            .map(command)
            .flat_map(shell::pipelines_of)
            .collect();
        let named = Vec::from_iter(pipelines.iter().map(Pipeline::text)).join("\n");
        let mut mounted_crds = BTreeSet::new();
        let mut stale_crds = BTreeSet::new();
        for map in &config_maps {
            for (file, text) in map.texts("data") {
                if text.starts_with("#!") || (file.ends_with(".sh") && named.contains(file)) {
                    pipelines.extend(shell::pipelines(text));
                    continue;
                }
                let names = crd_names(text);
                if !map.is_written_before(resource) {
                    stale_crds.extend(names.clone());
                }
                mounted_crds.extend(names);
            }
        }
        let commands = pipelines.iter().flat_map(|pipeline| &pipeline.commands);
        let account = ["serviceAccountName", "serviceAccount"]
            .iter()
            .find_map(|key| pod[key].as_str().filter(|name| !name.is_empty()));
        let account = account.unwrap_or("default");
        Some(Self {
            rights: CrdRights::of(account, release),
            account,
            stale_crds,
            resource,
            config_maps,
            mounted_crds,
            calls: pipelines.iter().filter_map(KubectlCall::read).collect(),
            commands: commands
                .map(|words| words.join(" ").to_lowercase())
                .collect(),
        })
    }

    /// Whether it brings CRDs up to date.
    pub fn updates_crds(&self) -> bool {
        let is_other = |command: &str| command.split(' ').any(|word| OTHER_VERBS.contains(&word));
        let mut commands = self.commands.iter().filter(|command| !is_other(command));
        if !self.calls.is_empty() {
            // `kubectl create` leaves a CRD that exists as it is.
            let updates =
                |call: &KubectlCall| matches!(call.verb, Some(Verb::Apply | Verb::Replace));
            let is_for_crds =
                !self.mounted_crds.is_empty() || commands.any(|it| it.contains("crd"));
            return is_for_crds && self.calls.iter().any(updates);
        }
        // `pre-upgrade` and the like tell when a Job runs, not what it does.
        let name = ["pre-upgrade", "post-upgrade", "pre-install", "post-install"]
            .iter()
            .fold(self.resource.name.clone(), |name, event| {
                name.replace(event, "")
            });
        commands.any(|it| speaks_of_writing_crds(it))
            || (speaks_of_writing_crds(&name) && !self.does_other())
    }

    /// Whether it has the right to change a CRD, and runs a program that does not say what it does.
    pub fn might_update(&self, crd: &str) -> bool {
        let may_change = self.rights.as_ref().is_some_and(|it| it.may_change(crd));
        may_change && self.calls.is_empty() && !self.does_other()
    }

    fn does_other(&self) -> bool {
        self.commands.iter().any(|it| has_word(it, &OTHER_VERBS))
    }

    /// Whether a CRD is among those that it updates. `is_own` tells whether that is of the Job's own chart.
    pub fn covers(&self, shipped: &Shipped, is_own: bool) -> bool {
        if !self.mounted_crds.is_empty() {
            let name = &shipped.crd.name;
            return self.mounted_crds.contains(name) && !self.stale_crds.contains(name);
        }
        let file = base_name(&shipped.file).to_lowercase();
        is_own || self.commands.iter().any(|command| command.contains(&file))
    }
}

fn config_maps<'a>(pod: &Json, release: &'a [Resource]) -> Vec<&'a Resource> {
    let mut mounted = Vec::new();
    for volume in members(&pod["volumes"]) {
        let sources = members(&volume["projected"]["sources"]).chain([volume]);
        mounted.extend(sources.filter_map(|source| source["configMap"]["name"].as_str()));
    }
    let is_mounted =
        |map: &&Resource| map.kind == "ConfigMap" && mounted.contains(&map.name.as_str());
    release.iter().filter(is_mounted).collect()
}

/// What a container runs. Without a `command`, its image or its arguments may show that to be kubectl.
fn command(container: &Json) -> Command {
    let words = members(&container["command"]).chain(members(&container["args"]));
    let mut words: Command = words.filter_map(Json::as_str).map(str::to_owned).collect();
    let is_named_so = container["image"]
        .as_str()
        .is_some_and(|image| image.contains("kubectl"));
    let is_called_so = words
        .first()
        .is_some_and(|word| Verb::named(word).is_some())
        && words.iter().any(|word| word == "-f");
    if container["command"].is_null() && !words.is_empty() && (is_named_so || is_called_so) {
        words.insert(0, "kubectl".into());
    }
    words
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| words.contains(&word))
}

fn speaks_of_writing_crds(text: &str) -> bool {
    text.contains("crd") && has_word(text, &WRITING_VERBS) && !has_word(text, &OTHER_VERBS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn resource(text: &str) -> Resource {
        Resource::read(&yaml::first_document("a.yaml", text).unwrap(), "", "")
    }

    #[test]
    fn only_a_job_that_writes_crds_counts() {
        let scripts = [resource(
            r##"{kind: ConfigMap, metadata: {name: scripts}, data: {
                run.sh: "kubectl apply -f /crds", create.sh: "kubectl create -f /crds"}}"##,
        )];
        for (name, container, updates) in [
            (
                "hook",
                "command: [kubectl, apply, --server-side, -f, /crds]",
                true,
            ),
            (
                "hook",
                r#"command: [sh, -c, "for file in /crds/*.yaml; do\necho $file\nkubectl replace -f $file\ndone"]"#,
                true,
            ),
            ("hook", "args: [apply, -f, crds/]", true),
            (
                "hook",
                "image: kubectl, args: [replace, --filename=crds/]",
                true,
            ),
            ("hook", "command: [sh, /scripts/run.sh]", true),
            (
                "hook",
                "command: [/widgets, install, --crds-only, --apply]",
                true,
            ),
            (
                "hook",
                "command: [sh, -c, /widgets install --crds-only --dry-run -o yaml | /tmp/kubectl apply -f -]",
                true,
            ),
            ("widgets-upgrade-crds", "", true),
            (
                "widgets-upgrade-crds",
                "command: [kubectl, create, -f, /crds]",
                false,
            ),
            (
                "widgets-upgrade-crds",
                "command: [sh, /scripts/create.sh]",
                false,
            ),
            (
                "hook",
                "command: [kubectl, apply, --dry-run=server, -f, /crds]",
                false,
            ),
            (
                "hook",
                "command: [sh, -c, kubectl wait --for=condition=established crd/a && kubectl apply -f /objects]",
                false,
            ),
            (
                "widgets-upgrade-crds",
                "command: [kubectl, annotate, crd, a, keep=true]",
                false,
            ),
            ("widgets-crd-pre-upgrade", "command: [/manager]", false),
            (
                "widgets-upgrade-crds",
                "command: [/manager, migrate]",
                false,
            ),
        ] {
            let pod = format!(
                "{{volumes: [configMap: {{name: scripts}}], containers: [{{{container}}}]}}"
            );
            let job = resource(&format!(
                "{{kind: Job, metadata: {{name: {name}}}, spec: {{template: {{spec: {pod}}}}}}}"
            ));
            let job = Job::read(&job, &scripts).unwrap();
            assert_eq!(job.updates_crds(), updates, "{name}: {container}");
        }
    }
}
