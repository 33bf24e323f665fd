//! A plan as a few lines to paste, for a note.

use std::collections::{BTreeMap, BTreeSet};

use crate::escape::{shell_word, uri};
use crate::judge::Comparison;
use crate::judge::upgrade::commands::{self, APPLY, Command, Phase};
use crate::judge::upgrade::{CrdStep, Plan, Step};
use crate::model::inventory::CRD_API;
use crate::report::DeployerKind;

/// Where users will get the release.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    pub version: String,
    /// `repo/chart` or `oci://…`.
    pub chart: Option<String>,
    /// The URL of the repository's root at the release's tag, for raw files.
    pub raw_base: Option<String>,
    /// Where each file of a `crds/` lies in the published archive, by its name in reports.
    pub packaged: BTreeMap<String, String>,
    /// The address of an upgrade guide that lives elsewhere.
    pub guide: Option<String>,
    /// Those whose users get a line of their own.
    pub controllers: Vec<DeployerKind>,
}

/// Each block is one command, which stops at the first part that fails. It is empty if there is nothing to run.
#[derive(Default)]
pub struct Pasted {
    pub before: String,
    pub after: String,
    /// The variables that the reader has to set.
    pub variables: BTreeSet<Variable>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Release,
    Namespace,
    Chart,
    Version,
}

impl Variable {
    /// As a command names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Release => "$RELEASE",
            Self::Namespace => "$NAMESPACE",
            Self::Chart => "$CHART",
            Self::Version => "$VERSION",
        }
    }

    /// The variable, and what to put in it.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Release => "your release in `RELEASE`",
            Self::Namespace => "its namespace in `NAMESPACE`",
            Self::Chart => "the chart's reference (`REPO/NAME` or `oci://...`) in `CHART`",
            Self::Version => "the new version in `VERSION`",
        }
    }
}

/// A CRD that has to be applied.
struct Applied<'a> {
    crd: &'a str,
    plain_file: Option<&'a str>,
    enabled: bool,
}

/// The commands for the CRDs that `is_wanted` picks. Steps on other resources have none, since names differ by release.
pub fn to_paste(
    plan: &Plan,
    is_wanted: impl Fn(&str) -> bool,
    comparison: &Comparison,
    publication: &Publication,
) -> Pasted {
    let mut pasted = Pasted::default();
    let mut all = Vec::new();
    let mut early = Vec::new();
    let mut late = Vec::new();
    for step in plan.steps() {
        let (crd, step) = match step {
            Step::Crd(crd, step) if is_wanted(crd) => (crd, step),
            _ => continue,
        };
        let is_late = |step: &CrdStep| {
            matches!(
                step,
                CrdStep::RetireVersions {
                    is_needed: true,
                    ..
                }
            )
        };
        match step {
            CrdStep::Apply {
                plain_file,
                enabled,
            } => {
                let applied = if plan.of_crd(crd).any(is_late) {
                    &mut late
                } else {
                    &mut early
                };
                applied.push(Applied {
                    crd,
                    plain_file: plain_file.as_deref(),
                    enabled: *enabled,
                });
            }
            // The reader's values may not switch it on.
            CrdStep::Await if plan.is_optional(crd) => continue,
            // Helm makes this change, and the note has no command that erases.
            CrdStep::SaveObjects { .. } if !plan.applies(crd) => continue,
            CrdStep::Adopt => pasted
                .variables
                .extend([Variable::Release, Variable::Namespace]),
            _ => {}
        }
        // A CRD that is new has no owner yet.
        let is_new = plan.has(crd, &CrdStep::Await);
        let of_step = commands::for_readers(crd, step).into_iter();
        all.extend(of_step.filter(|it| it.phase != Phase::CheckOwners || !is_new));
    }
    for (phase, applied) in [(Phase::Apply, early), (Phase::Retire, late)] {
        if !applied.is_empty() {
            let text = pasted.apply(&applied, comparison, publication);
            all.push(Command::line(phase, text));
        }
    }
    let (before, after) = commands::lines(all);
    Pasted {
        before: before.join(" &&\n"),
        after: after.join(" &&\n"),
        ..pasted
    }
}

impl Pasted {
    /// Takes the plainest way to the CRDs that is open.
    fn apply(
        &mut self,
        applied: &[Applied],
        comparison: &Comparison,
        publication: &Publication,
    ) -> String {
        let files: Option<BTreeSet<&str>> =
            applied.iter().map(Applied::file_for_everyone).collect();
        if let (Some(files), Some(base)) = (&files, &publication.raw_base)
            && !files.iter().any(|file| file.contains(".tgz/"))
        {
            let urls: Vec<String> = files
                .iter()
                .map(|file| format!("{base}/{}", uri(file)))
                .collect();
            return apply_each("", &urls);
        }
        if publication.chart.is_none() {
            self.variables.insert(Variable::Chart);
        }
        // A chart with a placeholder and no tag has no version to pin.
        let version = match publication.version.as_str() {
            "" => {
                self.variables.insert(Variable::Version);
                "\"$VERSION\"".into()
            }
            version => shell_word(version),
        };
        let chart = format!(
            "{} --version {version}",
            publication
                .chart
                .as_deref()
                .map_or("\"$CHART\"".into(), shell_word),
        );
        let is_all_applied =
            |shown: &BTreeSet<String>| shown.iter().eq(applied.iter().map(|it| it.crd));
        let mut evaluations = comparison.evaluations.iter();
        if evaluations.all(|it| it.shown_by_helm.as_ref().is_some_and(is_all_applied)) {
            // Some releases of Helm tell on standard output what they pull from a registry.
            let filter = match &publication.chart {
                Some(chart) if !chart.starts_with("oci://") => "",
                _ => " | grep -vE '^(Pulled|Digest): '",
            };
            return format!("helm show crds {chart}{filter} |\n  kubectl {APPLY} -");
        }
        let in_archive = |file| {
            publication
                .packaged
                .get(file)
                .map(|path| format!("/{path}"))
        };
        let packaged: Option<Vec<String>> =
            files.and_then(|files| files.into_iter().map(in_archive).collect());
        if let Some(paths) = packaged {
            return format!(
                "dir=$(mktemp -d) && helm pull {chart} --untar --untardir \"$dir\" &&\n{}",
                apply_each("\"$dir\"", &paths)
            );
        }
        self.variables
            .extend([Variable::Release, Variable::Namespace]);
        render_and_apply(&chart, applied)
    }
}

impl<'a> Applied<'a> {
    /// The file to apply, unless the CRD has to be rendered, or the reader's values decide whether it is wanted.
    fn file_for_everyone(&self) -> Option<&'a str> {
        if self.enabled { self.plain_file } else { None }
    }
}

/// Applies `paths`, each after `start`, which is shell already.
fn apply_each(start: &str, paths: &[String]) -> String {
    let first = paths.first().map_or("", String::as_str);
    if paths.len() == 1 {
        return format!("kubectl {APPLY} {start}{}", shell_word(first));
    }
    let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let mut shared = folders.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let folder = shared.next().unwrap_or_default();
    let names: Vec<String> = paths
        .iter()
        .map(|path| shell_word(&path[folder.len()..]))
        .collect();
    // In a subshell, so that `exit` does not close the reader's terminal.
    format!(
        "(for file in {}; do\n  kubectl {APPLY} {start}{}\"$file\" || exit; done)",
        names.join(" "),
        shell_word(folder)
    )
}

/// Renders the chart with the release's values, and picks the CRDs out. kubectl prints each object on one line for that.
fn render_and_apply(chart: &str, applied: &[Applied]) -> String {
    let pattern = |it: &Applied| {
        format!(
            " -e {}",
            shell_word(&format!("CustomResourceDefinition/{} {{", it.crd))
        )
    };
    let names: String = applied.iter().map(pattern).collect();
    format!(
        "values=$(helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml) && printf '%s\\n' \"$values\" |\n  \
         helm template \"$RELEASE\" {chart} -n \"$NAMESPACE\" -f - --include-crds --api-versions {CRD_API} \
         --kube-version \"$(kubectl version | sed -n 's/^Server Version: //p')\" |\n  \
         sed -n '/^---/,$p' | \
         kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
         grep -F{names} | cut -d ' ' -f 2- | kubectl {APPLY} -"
    )
}
