//! From a step to commands. This is the only place that knows what a step runs, and when.

use std::collections::BTreeSet;

use serde_json::json;

use super::hazard::{Pods, ResourceRef};
use super::step::{CrdStep, Migration, ResourceStep, Step};
use crate::escape::{shell_word, uri_part};

/// Server-side, since a CRD can be too large otherwise, and under Helm's name, so that Helm 4 meets no conflict.
pub const APPLY: &str = "apply --server-side --force-conflicts --field-manager=helm -f";
/// The same, for a program that adds the file itself.
pub const APPLY_ARGUMENTS: [&str; 4] = [
    "apply",
    "--server-side",
    "--force-conflicts",
    "--field-manager=helm",
];
const DROP_WEBHOOK: &str = r#"{"spec":{"conversion":{"strategy":"None","webhook":null}}}"#;
const START_PRUNING: &str = r#"{"spec":{"preserveUnknownFields":false}}"#;
const MANAGED: &str = "app.kubernetes.io/managed-by=Helm";
const READERS_RELEASE: &str =
    r#""meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE""#;
/// The folder of the chart that [`ResourceStep::TakeBack`] records.
pub const TAKE_BACK_CHART: &str = "rollback-step";

/// The safe order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    CheckOwners,
    Save,
    MoveStorage,
    Settle,
    Rewrite,
    ForgetVersions,
    DropWebhook,
    Apply,
    Unset,
    Await,
    Overwrite,
    Adopt,
    /// After applying, which can strip the annotation.
    Keep,
    TakeBack,
    /// Helm can try the upgrade only once what it writes is its own, and has to before anything is deleted.
    TryHelm,
    Recreate,
    Helm,
    Retire,
    UpdateManagers,
    Hooks,
}

/// One cluster, for which the commands have real names.
#[derive(Debug, Default)]
pub struct Site {
    pub context: Option<String>,
    pub release: String,
    pub namespace: String,
    /// Where the files are that commands name.
    pub folder: String,
    /// Whether Helm writes the release with server-side apply.
    pub is_server_side: bool,
    /// Whether Flux or Argo CD deploys it.
    pub has_controller: bool,
    /// The arguments of the `helm upgrade` that follows, as shell.
    pub upgrade_arguments: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    pub phase: Phase,
    start: String,
    /// Commands that differ only in this become one line.
    subject: Subject,
    end: String,
}

#[derive(Debug, Clone, PartialEq)]
enum Subject {
    None,
    Crd(String),
    /// Kinds of objects, as kubectl names them.
    Resources(Vec<String>),
}

impl Command {
    pub fn line(phase: Phase, text: impl Into<String>) -> Self {
        Self {
            phase,
            start: text.into(),
            subject: Subject::None,
            end: String::new(),
        }
    }

    fn on_crd(phase: Phase, verb: String, crd: &str, end: impl Into<String>) -> Self {
        Self {
            phase,
            start: format!("{verb} crd"),
            subject: Subject::Crd(crd.into()),
            end: end.into(),
        }
    }

    fn on_objects(phase: Phase, verb: &str, resources: &[String], end: impl Into<String>) -> Self {
        Self {
            phase,
            start: format!("kubectl {verb}"),
            subject: Subject::Resources(resources.into()),
            end: end.into(),
        }
    }
}

/// The commands as lines of shell in the safe order: those before Helm runs, and those after.
pub fn lines(mut commands: Vec<Command>) -> (Vec<String>, Vec<String>) {
    commands.sort_by_key(|command| command.phase);
    let mut groups: Vec<Vec<&Command>> = Vec::new();
    for command in &commands {
        let is_alike = |it: &&Command| {
            (it.phase, &it.start, &it.end) == (command.phase, &command.start, &command.end)
        };
        match groups
            .iter_mut()
            .find(|it| it.first().is_some_and(is_alike))
        {
            Some(group) if group.contains(&command) => {}
            Some(group) => group.push(command),
            None => groups.push(vec![command]),
        }
    }
    let mut lines = (Vec::new(), Vec::new());
    for group in groups {
        let Some(first) = group.first() else { continue };
        let mut crds = Vec::new();
        let mut resources = Vec::new();
        for command in &group {
            match &command.subject {
                Subject::None => {}
                Subject::Crd(name) => crds.push(shell_word(name)),
                Subject::Resources(names) => {
                    resources.extend(names.iter().map(|it| shell_word(it)))
                }
            }
        }
        let parts = [
            &first.start,
            &crds.join(" "),
            &resources.join(","),
            &first.end,
        ];
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        let line = parts.map(String::as_str).collect::<Vec<_>>().join(" ");
        if first.phase < Phase::Helm {
            lines.0.push(line);
        } else {
            lines.1.push(line);
        }
    }
    lines
}

/// The commands for the readers of a note, who have only kubectl and Helm. A note finds its own way to apply a CRD.
pub fn for_readers(crd: &str, step: &CrdStep) -> Vec<Command> {
    let patch = |phase, flags: &str, patch: &str| patch_crd("kubectl", phase, crd, flags, patch);
    let mut commands = for_anyone("kubectl", crd, step, READERS_RELEASE, "");
    match step {
        CrdStep::SaveObjects {
            resources,
            may_erase: true,
        } => commands.push(save(resources)),
        CrdStep::Migrate(Migration {
            version,
            resource,
            storage_patch,
        }) => {
            if let Some(storage) = storage_patch {
                commands.push(patch(Phase::MoveStorage, "--type=json", storage));
                commands.push(Command::line(Phase::Settle, "sleep 5"));
            }
            let annotate = |phase, verb, mark: &str| {
                let resources = std::slice::from_ref(resource);
                Command::on_objects(phase, verb, resources, format!("--all -A {mark}"))
            };
            let mark = shell_word(&format!("migrated-to={version}"));
            let stored = json!({"status": {"storedVersions": [version]}}).to_string();
            let status = "--subresource=status --type=merge";
            commands.extend([
                annotate(Phase::Rewrite, "annotate --overwrite", &mark),
                patch(Phase::ForgetVersions, status, &stored),
                // A plain write drops the field managers of a version that is gone, on which server-side apply fails.
                annotate(Phase::UpdateManagers, "annotate", "migrated-to-"),
            ]);
        }
        CrdStep::StartPruning => commands.push(patch(Phase::Unset, "--type=merge", START_PRUNING)),
        CrdStep::DropWebhook => {
            commands.push(patch(Phase::DropWebhook, "--type=merge", DROP_WEBHOOK));
        }
        // Without `--overwrite`, this fails for a CRD of another release.
        CrdStep::Adopt => {
            let verb = "kubectl annotate --dry-run=client".into();
            commands.push(Command::on_crd(
                Phase::CheckOwners,
                verb,
                crd,
                READERS_RELEASE,
            ));
        }
        _ => {}
    }
    commands
}

/// For the readers of a note: gives CRDs to their release, and leaves it to Helm to update them.
pub fn hand_over(crds: &BTreeSet<&str>) -> Option<Command> {
    // Without `--overwrite`, the first line fails for a CRD of another release.
    let lines = |crd: &str| {
        [
            format!("kubectl annotate crd {crd} {READERS_RELEASE}"),
            format!("kubectl label --overwrite crd {crd} {MANAGED}"),
            format!("kubectl annotate --overwrite crd {crd} {}", keep("")),
        ]
    };
    let names: Vec<String> = crds.iter().map(|crd| shell_word(crd)).collect();
    let marks = match names.as_slice() {
        [] => return None,
        [name] => lines(name).join(" &&\n"),
        // In a subshell, so that `exit` does not close the reader's terminal.
        _ => format!(
            "(for crd in {}; do\n  {} || exit; done)",
            names.join(" "),
            lines("\"$crd\"").join(" &&\n  ")
        ),
    };
    let release_exists = r#"helm status "$RELEASE" -n "$NAMESPACE" >/dev/null"#;
    let text = format!("{release_exists} &&\n{marks}");
    Some(Command::line(Phase::CheckOwners, text))
}

/// `mktemp` makes a file that only its owner can read, and a second run does not overwrite it.
fn save(resources: &[String]) -> Command {
    let file = r#"-A -o yaml >"$(mktemp saved-objects.XXXXXX)""#;
    Command::on_objects(Phase::Save, "get", resources, file)
}

fn patch_crd(kubectl: &str, phase: Phase, crd: &str, flags: &str, patch: &str) -> Command {
    let arguments = format!("{flags} --patch={}", shell_word(patch));
    Command::on_crd(phase, format!("{kubectl} patch"), crd, arguments)
}

/// The steps that are the same commands in a note and in a cluster.
fn for_anyone(kubectl: &str, crd: &str, step: &CrdStep, owner: &str, guard: &str) -> Vec<Command> {
    let on_crd =
        |phase, verb, end: &str| Command::on_crd(phase, format!("{kubectl} {verb}"), crd, end);
    match step {
        CrdStep::Unset(patch) => vec![patch_crd(kubectl, Phase::Unset, crd, "--type=merge", patch)],
        CrdStep::Await => vec![on_crd(Phase::Await, "wait --for=condition=Established", "")],
        CrdStep::Adopt => vec![
            on_crd(Phase::Adopt, "label --overwrite", MANAGED),
            on_crd(Phase::Adopt, "annotate --overwrite", owner),
        ],
        CrdStep::Keep => vec![on_crd(Phase::Keep, "annotate --overwrite", &keep(guard))],
        CrdStep::Leave
        | CrdStep::SaveObjects { .. }
        | CrdStep::Migrate(_)
        | CrdStep::StartPruning
        | CrdStep::DropWebhook
        | CrdStep::Apply { .. }
        | CrdStep::ConfirmKeep
        | CrdStep::RetireVersions { .. } => Vec::new(),
    }
}

fn keep(guard: &str) -> String {
    format!("helm.sh/resource-policy=keep{guard}")
}

impl Site {
    /// The commands beside those that every script has, which apply and migrate the CRDs.
    pub fn commands(&self, step: &Step) -> Vec<Command> {
        match step {
            Step::Crd(crd, CrdStep::RetireVersions { by_deployer, .. }) => {
                let apply = format!("{} {APPLY} {}", self.kubectl(), self.path(&crd_file(crd)));
                let managers = format!("{} --field-managers", self.migrate(crd));
                let apply = (!by_deployer).then(|| Command::line(Phase::Retire, apply));
                let managers = Command::line(Phase::UpdateManagers, managers);
                apply.into_iter().chain([managers]).collect()
            }
            Step::Crd(crd, step) => {
                for_anyone(&self.kubectl(), crd, step, &self.owner(), self.guard())
            }
            Step::Resource(resource, step) => self.on_resource(resource, step),
            Step::SkipHooks | Step::Refuse(_) => Vec::new(),
        }
    }

    fn on_resource(&self, resource: &ResourceRef, step: &ResourceStep) -> Vec<Command> {
        let namespace = resource.namespace.as_ref().unwrap_or(&self.namespace);
        let kubectl = format!("{} --namespace={}", self.kubectl(), shell_word(namespace));
        let name = shell_word(&resource.for_kubectl());
        let file = self.path(&resource.file_name());
        let run = |phase, arguments: String| Command::line(phase, format!("{kubectl} {arguments}"));
        // A merge would leave the fields that the new form lacks.
        let overwrite = if self.is_server_side {
            format!("{APPLY} {file}")
        } else {
            format!("replace --field-manager=helm -f {file}")
        };
        match step {
            ResourceStep::Overwrite => vec![run(Phase::Overwrite, overwrite)],
            ResourceStep::Adopt => vec![
                run(Phase::Adopt, format!("label --overwrite {name} {MANAGED}")),
                run(
                    Phase::Adopt,
                    format!("annotate --overwrite {name} {}", self.owner()),
                ),
            ],
            ResourceStep::Keep => {
                let annotate = format!("annotate --overwrite {name} {}", keep(self.guard()));
                vec![run(Phase::Keep, annotate)]
            }
            ResourceStep::Recreate(pods) => {
                let cascade = match pods {
                    Pods::Go => "background",
                    Pods::Stay => "orphan",
                };
                let try_helm = self.upgrade_arguments.iter().map(|arguments| {
                    let text = format!("{} upgrade {arguments}", self.helm());
                    Command::line(Phase::TryHelm, text + " --dry-run=server >/dev/null")
                });
                let delete = format!("delete {name} --cascade={cascade}");
                try_helm.chain([run(Phase::Recreate, delete)]).collect()
            }
            ResourceStep::TakeBack => vec![Command::line(Phase::TakeBack, self.take_back())],
            ResourceStep::RemakeHook => {
                let create = format!("{kubectl} create --field-manager=helm -f {file}");
                vec![run(
                    Phase::Hooks,
                    format!("get {name} >/dev/null 2>&1 || {create}"),
                )]
            }
            ResourceStep::RestoreHook => {
                let marks = "meta.helm.sh/release-name- meta.helm.sh/release-namespace-";
                let disown = format!("annotate {name} {marks}");
                vec![run(Phase::Hooks, overwrite), run(Phase::Hooks, disown)]
            }
            ResourceStep::Resend => {
                let flags = "--field-manager=helm --type=merge";
                vec![run(
                    Phase::Hooks,
                    format!("patch {name} {flags} --patch-file={file}"),
                )]
            }
        }
    }

    /// The chart has an invalid hook, so Helm records its manifest and applies none of it.
    fn take_back(&self) -> String {
        let log = self.path("helm.log");
        format!(
            "{} upgrade {} {} --history-max=0 --disable-openapi-validation >{log} 2>&1 ||\n  \
             grep -q 'pre-upgrade hooks failed' {log} || {{ cat {log} >&2; exit 1; }}",
            self.helm(),
            shell_word(&self.release),
            self.path(TAKE_BACK_CHART),
        )
    }

    pub fn kubectl(&self) -> String {
        format!("kubectl{}", self.context_flag("--context"))
    }

    pub fn helm(&self) -> String {
        let context = self.context_flag("--kube-context");
        format!("helm{context} --namespace={}", shell_word(&self.namespace))
    }

    /// Stores a CRD's objects in its storage version.
    pub fn migrate(&self, crd: &str) -> String {
        let context = self.context_flag("--kube-context");
        format!("crdlint migrate {}{context}", shell_word(crd))
    }

    pub fn context_flag(&self, flag: &str) -> String {
        let context = self.context.iter();
        context
            .map(|it| format!(" {flag}={}", shell_word(it)))
            .collect()
    }

    fn path(&self, file: &str) -> String {
        shell_word(&format!("{}/{file}", self.folder))
    }

    fn owner(&self) -> String {
        let name = shell_word(&format!("meta.helm.sh/release-name={}", self.release));
        let namespace = shell_word(&format!(
            "meta.helm.sh/release-namespace={}",
            self.namespace
        ));
        format!("{name} {namespace}")
    }

    fn guard(&self) -> &'static str {
        if self.has_controller {
            " argocd.argoproj.io/sync-options=Prune=false"
        } else {
            ""
        }
    }
}

/// The file that holds a CRD without the versions that go.
pub fn crd_file(crd: &str) -> String {
    format!("{}.json", uri_part(crd))
}

impl ResourceRef {
    /// `Deployment.v1.apps/web`.
    pub fn for_kubectl(&self) -> String {
        match self.api_version.split_once('/') {
            Some((group, version)) => format!("{}.{version}.{group}/{}", self.kind, self.name),
            None => self.label.clone(),
        }
    }

    /// The file that holds what a step writes to it.
    pub fn file_name(&self) -> String {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let name = format!("{}.{namespace}", self.for_kubectl().replace('/', "."));
        format!("{}.json", uri_part(name.trim_end_matches('.')))
    }
}
