//! A plan as a few lines to paste, for a note.

use std::collections::{BTreeMap, BTreeSet};

use super::commands::{self, Phase, Standalone};
use crate::escape::{shell_word, uri};
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Plan, Step};
use crate::model::inventory::CRD_API;
use crate::report::DeployerKind;

/// Commands that apply plain files take no more lines than this, if they can be joined.
const MOST_LINES: usize = 4;
/// As another manager, a later install or upgrade with Helm 4 would conflict.
const APPLY: &str = "kubectl apply --server-side --force-conflicts --field-manager=helm -f";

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

#[derive(Default)]
pub struct PastedLines {
    pub lines: Vec<String>,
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

/// `None` if a step depends on what the cluster holds, and so takes a script.
pub fn lines_to_paste(
    plan: &Plan,
    comparison: &Comparison,
    publication: &Publication,
) -> Option<PastedLines> {
    let mut all = Vec::new();
    for step in plan.steps() {
        all.extend(commands::of(step).standalone?);
    }
    all.sort_by_key(|(phase, _)| *phase);
    let applied: Vec<Applied> = all
        .iter()
        .filter_map(|(_, command)| match *command {
            Standalone::Apply {
                crd,
                plain_file,
                enabled,
            } => Some(Applied {
                crd,
                plain_file,
                enabled,
            }),
            _ => None,
        })
        .collect();
    // Only a script can tell whether the reader's values switch these on.
    let optional: BTreeSet<&str> = applied
        .iter()
        .filter(|it| !it.enabled)
        .map(|it| it.crd)
        .collect();
    if optional.iter().any(|crd| plan.prepares(crd)) {
        return None;
    }
    all.retain(|(phase, command)| match (phase, command) {
        (Phase::Await, Standalone::OnCrd { crd, .. }) => !optional.contains(crd),
        // A CRD that is new has no owner yet.
        (Phase::CheckOwners, Standalone::OnCrd { crd, .. }) => !plan.has(crd, &CrdStep::Await),
        _ => true,
    });

    let mut pasted = PastedLines::default();
    let adopts = plan
        .steps()
        .iter()
        .any(|step| matches!(step, Step::Crd(_, CrdStep::Adopt)));
    if adopts {
        pasted
            .variables
            .extend([Variable::Release, Variable::Namespace]);
    }
    for of_phase in all.chunk_by(|a, b| a.0 == b.0) {
        match of_phase.first() {
            Some((Phase::Apply, _)) => pasted.add_applies(&applied, comparison, publication),
            _ => pasted.add_others(of_phase),
        }
    }
    if pasted.lines.iter().flat_map(|it| it.lines()).count() > MOST_LINES {
        for line in &mut pasted.lines {
            *line = line
                .replace("; do\n  ", "; do ")
                .replace("\ndone", "; done");
        }
    }
    Some(pasted)
}

impl PastedLines {
    /// Adds one line for all the CRDs that get the same command.
    fn add_others(&mut self, commands: &[(Phase, Standalone)]) {
        let mut groups = Vec::<(&str, String, Vec<String>)>::new();
        for (_, command) in commands {
            let (verb, crd, arguments) = match *command {
                Standalone::Patch { crd, patch } => (
                    "patch",
                    crd,
                    format!("--type=merge --patch={}", shell_word(patch)),
                ),
                Standalone::OnCrd {
                    verb,
                    crd,
                    arguments,
                } => (verb, crd, arguments.into()),
                Standalone::Apply { .. } => continue,
            };
            match groups
                .iter_mut()
                .find(|group| group.0 == verb && group.1 == arguments)
            {
                Some((.., names)) => names.push(shell_word(crd)),
                None => groups.push((verb, arguments, vec![shell_word(crd)])),
            }
        }
        for (verb, arguments, names) in groups {
            let line = format!("kubectl {verb} crd {} {arguments}", names.join(" "));
            self.lines.push(line.trim_end().into());
        }
    }

    /// Takes the plainest way to the CRDs that is open.
    fn add_applies(
        &mut self,
        applied: &[Applied],
        comparison: &Comparison,
        publication: &Publication,
    ) {
        let files: Option<BTreeSet<&str>> =
            applied.iter().map(Applied::file_for_everyone).collect();
        if let (Some(files), Some(base)) = (&files, &publication.raw_base)
            && !files.iter().any(|file| file.contains(".tgz/"))
        {
            let urls: Vec<String> = files
                .iter()
                .map(|file| format!("{base}/{}", uri(file)))
                .collect();
            return self.lines.push(apply_each("", &urls));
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
            return self
                .lines
                .push(format!("helm show crds {chart}{filter} |\n  {APPLY} -"));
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
            self.lines.push(format!(
                "dir=$(mktemp -d) && helm pull {chart} --untar --untardir \"$dir\""
            ));
            return self.lines.push(apply_each("\"$dir\"", &paths));
        }
        self.variables
            .extend([Variable::Release, Variable::Namespace]);
        self.lines.push(render_and_apply(&chart, applied));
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
        return format!("{APPLY} {start}{}", shell_word(first));
    }
    let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let mut shared = folders.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let folder = shared.next().unwrap_or_default();
    let names: Vec<String> = paths
        .iter()
        .map(|path| shell_word(&path[folder.len()..]))
        .collect();
    format!(
        "for file in {}; do\n  {APPLY} {start}{}\"$file\"\ndone",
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
        "helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml |\n  \
         helm template \"$RELEASE\" {chart} -n \"$NAMESPACE\" -f - --include-crds --api-versions {CRD_API} \
         --kube-version \"$(kubectl version | sed -n 's/^Server Version: //p')\" |\n  \
         sed -n '/^---/,$p' | \
         kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
         grep -F{names} | cut -d ' ' -f 2- | {APPLY} -"
    )
}
