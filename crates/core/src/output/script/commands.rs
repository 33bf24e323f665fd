//! From a step to shell commands. This is the only place that knows what a step runs, and when.

use super::refusal;
use crate::escape::{shell_word, terminal};
use crate::judge::upgrade::{CrdStep, Narrowing, Pods, ResourceStep, Selection, Step};
use crate::model::chart::Operation;

/// How many breaking changes are named for one CRD.
const NAMED_NARROWINGS: usize = 12;
const DROP_WEBHOOK: &str = r#"{"spec":{"conversion":{"strategy":"None","webhook":null}}}"#;
const OWNER: &str =
    r#""meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE""#;

/// The safe order. Nothing before `Confirm` writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Read,
    Render,
    Amend,
    Bridge,
    CheckOwners,
    Check,
    CheckTheRest,
    Confirm,
    Save,
    TakeBack,
    MigrateEarly,
    DropWebhook,
    Apply,
    Unset,
    Await,
    Migrate,
    ClearConflicts,
    Adopt,
    Keep,
    TryHelm,
    Recreate,
    Helm,
    Finish,
    UpdateManagers,
    Hooks,
}

impl Phase {
    /// The comment above its commands. Phases that follow each other may share one.
    pub fn comment(self) -> &'static str {
        match self {
            Self::Read => "Find the release.",
            Self::Render | Self::Amend => "Render the chart as this cluster would get it.",
            Self::Bridge => "Versions that go stay until no object needs them.",
            Self::CheckOwners | Self::Check | Self::CheckTheRest => {
                "Ask the server, and look for values that would be erased."
            }
            Self::Confirm => "Nothing has been written up to here.",
            Self::Save => "Save what is about to be rewritten.",
            Self::TakeBack => "Kept resources come back into the release.",
            Self::MigrateEarly
            | Self::DropWebhook
            | Self::Apply
            | Self::Unset
            | Self::Await
            | Self::Migrate => "Apply the CRDs.",
            Self::ClearConflicts | Self::Adopt => "Helm has to own what it is going to write.",
            Self::Keep => {
                "Protect what Helm would delete. This comes after applying, which can strip the annotation."
            }
            Self::TryHelm | Self::Recreate => "Delete what the server refuses to update.",
            Self::Helm => "Run Helm.",
            Self::Finish | Self::UpdateManagers => "Now the versions can go.",
            Self::Hooks => "Helm leaves these hooks missing or wrong.",
        }
    }
}

/// One line of a script.
#[derive(Debug, Clone, PartialEq)]
pub struct ScriptLine {
    pub phase: Phase,
    pub text: String,
    /// The shell functions and the variables that it uses.
    pub needs: Vec<&'static str>,
    /// What a dry run says in its place.
    pub says: Option<String>,
}

/// A command that needs no function of the script.
#[derive(Debug, Clone, PartialEq)]
pub enum Standalone<'a> {
    /// `kubectl VERB crd NAME ARGUMENTS`. Lines that differ only in the name can be joined.
    OnCrd {
        verb: &'static str,
        crd: &'a str,
        arguments: &'static str,
    },
    Patch {
        crd: &'a str,
        patch: &'a str,
    },
    /// How to get at the CRD depends on how the chart is published.
    Apply {
        crd: &'a str,
        plain_file: Option<&'a str>,
        enabled: bool,
    },
}

/// A step as shell.
pub struct Commands<'a> {
    /// In a script.
    pub calls: Vec<ScriptLine>,
    /// In a note. `None` for a step that depends on what the cluster holds.
    pub standalone: Option<Vec<(Phase, Standalone<'a>)>>,
}

impl ScriptLine {
    /// A call of a function of the library, with text for its arguments.
    pub fn new(phase: Phase, function: &'static str, arguments: &[&str]) -> Self {
        let words: String = arguments
            .iter()
            .map(|argument| format!(" {}", shell_word(argument)))
            .collect();
        Self {
            phase,
            text: format!("{function}{words}"),
            needs: vec![function],
            says: None,
        }
    }

    /// As [`Self::new`], with each of many long arguments on a line of its own.
    pub fn with_lines(self, lines: impl IntoIterator<Item = String>) -> Self {
        let lines: String = lines
            .into_iter()
            .map(|line| format!(" \\\n  {}", shell_word(&terminal(&line))))
            .collect();
        Self {
            text: self.text + &lines,
            ..self
        }
    }

    pub fn saying(self, says: impl Into<String>) -> Self {
        Self {
            says: Some(says.into()),
            ..self
        }
    }
}

impl<'a> Commands<'a> {
    fn in_script_only(calls: impl Into<Vec<ScriptLine>>) -> Self {
        Self {
            calls: calls.into(),
            standalone: None,
        }
    }

    fn both(
        calls: impl Into<Vec<ScriptLine>>,
        standalone: impl Into<Vec<(Phase, Standalone<'a>)>>,
    ) -> Self {
        Self {
            calls: calls.into(),
            standalone: Some(standalone.into()),
        }
    }
}

pub fn of(step: &Step) -> Commands<'_> {
    match step {
        Step::Crd(crd, step) => on_crd(crd, step),
        Step::Resources(selection, step) => Commands::in_script_only(on_resources(selection, step)),
        // The frame of the script renders without the group, and refuses.
        Step::HideApiGroup(_) => Commands::both([], []),
        Step::Refuse(_) => Commands::in_script_only([]),
        Step::SkipHooks(operation) => Commands::in_script_only([ScriptLine::new(
            Phase::CheckTheRest,
            "choose_hooks",
            &[verb(*operation)],
        )]),
        Step::TakeBack => Commands::in_script_only([
            ScriptLine::new(Phase::CheckTheRest, "check_not_pending", &[]),
            ScriptLine::new(Phase::TakeBack, "take_back", &[])
                .saying("Record a revision that lists the kept resources again."),
        ]),
    }
}

/// Helm's name for an operation.
pub fn verb(operation: Operation) -> &'static str {
    match operation {
        Operation::Install => "install",
        Operation::Upgrade => "upgrade",
        Operation::Rollback => "rollback",
    }
}

fn on_crd<'a>(crd: &'a str, step: &'a CrdStep) -> Commands<'a> {
    let call = |phase, function| ScriptLine::new(phase, function, &[crd]);
    let kubectl = |phase, verb, arguments| {
        (
            phase,
            Standalone::OnCrd {
                verb,
                crd,
                arguments,
            },
        )
    };
    let keep = || call(Phase::Keep, "keep").saying(format!("Give {crd} the annotation keep."));
    match step {
        CrdStep::LeaveUnlessAsked => {
            Commands::in_script_only([call(Phase::Amend, "leave_unless_asked")])
        }
        CrdStep::StartPruning => Commands::in_script_only([call(Phase::Amend, "start_pruning")]),
        CrdStep::SaveObjects(narrowings) => Commands::both(
            [call(Phase::CheckTheRest, "expect_narrowing").with_lines(named(narrowings))],
            [],
        ),
        CrdStep::FindErased(fields) => Commands::both(
            [call(Phase::CheckTheRest, "find_planned_losses").with_lines(fields.clone())],
            [],
        ),
        CrdStep::Migrate => Commands::in_script_only([
            call(Phase::Bridge, "bridge"),
            call(Phase::MigrateEarly, "migrate_early"),
            call(Phase::Migrate, "migrate").saying(format!(
                "Rewrite the objects of {crd}, if they are stored in a version that goes."
            )),
            call(Phase::UpdateManagers, "update_managers").saying(format!(
                "Move the field managers of the objects of {crd} off the versions that went."
            )),
        ]),
        // A script sees in the cluster whether there is a webhook to drop.
        CrdStep::DropWebhook => Commands::both(
            [],
            [(
                Phase::DropWebhook,
                Standalone::Patch {
                    crd,
                    patch: DROP_WEBHOOK,
                },
            )],
        ),
        CrdStep::Apply {
            plain_file,
            enabled,
        } => Commands::both(
            [
                ScriptLine::new(Phase::Check, "check_crd", &[crd, "applied"]),
                call(Phase::Apply, "apply").saying(format!("Apply {crd}.")),
            ],
            [(
                Phase::Apply,
                Standalone::Apply {
                    crd,
                    plain_file: plain_file.as_deref(),
                    enabled: *enabled,
                },
            )],
        ),
        CrdStep::Unset(patch) => Commands::both(
            [ScriptLine::new(Phase::Unset, "unset_fields", &[crd, patch])
                .saying(format!("Patch {crd} with {patch}."))],
            [(Phase::Unset, Standalone::Patch { crd, patch })],
        ),
        CrdStep::Await => Commands::both(
            [call(Phase::Await, "await").saying(format!("Wait until {crd} is served."))],
            [kubectl(
                Phase::Await,
                "wait --for=condition=Established",
                "",
            )],
        ),
        CrdStep::Adopt => Commands::both(
            [
                call(Phase::CheckOwners, "check_owner"),
                call(Phase::Adopt, "adopt").saying(format!("Hand {crd} to the release.")),
            ],
            [
                // Without `--overwrite`, this fails for a CRD of another release.
                kubectl(Phase::CheckOwners, "annotate --dry-run=client", OWNER),
                kubectl(
                    Phase::Adopt,
                    "label --overwrite",
                    "app.kubernetes.io/managed-by=Helm",
                ),
                kubectl(Phase::Adopt, "annotate --overwrite", OWNER),
            ],
        ),
        CrdStep::Keep => Commands::both(
            [keep()],
            [kubectl(
                Phase::Keep,
                "annotate --overwrite",
                "helm.sh/resource-policy=keep",
            )],
        ),
        CrdStep::ConfirmKeep => Commands::both([keep()], []),
        CrdStep::FinishMigration => Commands::in_script_only([call(Phase::Finish, "finish")
            .saying(format!("Apply {crd} without the versions that go."))]),
    }
}

fn named(narrowings: &[Narrowing]) -> Vec<String> {
    let line = |narrowing: &Narrowing| {
        format!("{} ({})", narrowing.place, narrowing.message)
            .trim_start()
            .to_owned()
    };
    let mut lines: Vec<String> = narrowings.iter().take(NAMED_NARROWINGS).map(line).collect();
    if narrowings.len() > NAMED_NARROWINGS {
        lines.push(format!("and {} more", narrowings.len() - NAMED_NARROWINGS));
    }
    lines
}

fn on_resources(selection: &Selection, step: &ResourceStep) -> Vec<ScriptLine> {
    let Selection { template, kind } = selection;
    let call = |phase, function, more: &[&str]| {
        ScriptLine::new(
            phase,
            function,
            &[&[template.as_str(), kind], more].concat(),
        )
    };
    let says = |verb: &str| format!("{verb} each {kind} of {template}.");
    let keep = |manifest| {
        ScriptLine::new(Phase::Keep, "keep_resources", &[manifest, template, kind])
            .saying(says("Give the annotation keep to"))
    };
    match step {
        ResourceStep::Adopt { rewrite } => {
            vec![
                call(
                    Phase::Adopt,
                    "adopt_resources",
                    if *rewrite { &["rewrite"] } else { &[] },
                )
                .saying(says("Hand to the release")),
            ]
        }
        ResourceStep::Keep => vec![keep("installed.yaml")],
        ResourceStep::KeepRendered => vec![keep("chart.yaml")],
        ResourceStep::Recreate(pods) => {
            let cascade = match pods {
                Pods::Go => "background",
                Pods::Stay => "orphan",
            };
            let recreate = ScriptLine::new(Phase::Recreate, "recreate", &[]);
            vec![
                call(Phase::CheckTheRest, "find_refused", &[cascade]),
                recreate.saying("Save and delete the resources that the server refuses to update."),
            ]
        }
        ResourceStep::RemakeHook => vec![
            call(Phase::Hooks, "remake_hooks", &[])
                .saying(says("Create again, if Helm deleted it,")),
        ],
        ResourceStep::RestoreHook => {
            vec![call(Phase::Hooks, "restore_hooks", &[]).saying(says("Give its old content to"))]
        }
        ResourceStep::RefuseIfRendered(why) => {
            let reason = format!(
                "No script can do this safely, because {}.",
                refusal::reason(why)
            );
            vec![
                call(Phase::CheckOwners, "refuse_if_rendered", &[])
                    .with_lines([reason].into_iter().chain(refusal::steps(why))),
            ]
        }
    }
}
