//! A plan as a few lines to paste, for a note.

use std::collections::BTreeSet;

use super::commands::{self, Phase, Standalone};
use crate::escape::{shell_word, uri};
use crate::input::render::CRD_API;
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Plan, Step};

/// Where users will get the release.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    pub version: String,
    /// `repo/chart` or `oci://…`.
    pub chart: Option<String>,
    /// The URL of the repository's root at the release's tag, for raw files.
    pub raw_base: Option<String>,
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
    pub fn name(self) -> &'static str {
        match self {
            Self::Release => "RELEASE",
            Self::Namespace => "NAMESPACE",
            Self::Chart => "CHART",
            Self::Version => "VERSION",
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
            Some((Phase::Apply, _)) => {
                pasted.add_applies(&applied, adopts, comparison, publication)
            }
            _ => pasted.add_others(of_phase),
        }
    }
    Some(pasted)
}

impl PastedLines {
    /// Adds one line for all the CRDs that get the same command.
    fn add_others(&mut self, commands: &[(Phase, Standalone)]) {
        let mut groups = Vec::<(&str, &str, Vec<String>)>::new();
        for (_, command) in commands {
            match *command {
                Standalone::Patch { crd, patch } => {
                    self.lines.push(format!(
                        "kubectl patch crd {} --type=merge --patch={}",
                        shell_word(crd),
                        shell_word(patch)
                    ));
                }
                Standalone::OnCrd {
                    verb,
                    crd,
                    arguments,
                } => match groups.iter_mut().find(|group| group.0 == verb) {
                    Some((.., names)) => names.push(shell_word(crd)),
                    None => groups.push((verb, arguments, vec![shell_word(crd)])),
                },
                Standalone::Apply { .. } => {}
            }
        }
        for (verb, arguments, mut words) in groups {
            let gap = if words.len() > 1 { " \\\n  " } else { " " };
            if !arguments.is_empty() {
                words.push(arguments.into());
            }
            self.lines
                .push(format!("kubectl {verb} crd{gap}{}", words.join(gap)));
        }
    }

    fn add_applies(
        &mut self,
        applied: &[Applied],
        adopts: bool,
        comparison: &Comparison,
        publication: &Publication,
    ) {
        // As another manager, a later Helm 4 upgrade of a templated CRD would conflict.
        let as_helm = adopts || applied.iter().any(|it| it.plain_file.is_none());
        let manager = if as_helm { " --field-manager=helm" } else { "" };
        let apply = format!("kubectl apply --server-side --force-conflicts{manager} -f");
        let url = |applied: &Applied| {
            let file = applied
                .plain_file
                .filter(|file| !file.contains(".tgz/") && applied.enabled)?;
            Some(format!("{}/{}", publication.raw_base.as_ref()?, uri(file)))
        };
        if let Some(urls) = applied.iter().map(url).collect::<Option<BTreeSet<_>>>() {
            return self.lines.extend(
                urls.iter()
                    .map(|url| format!("{apply} {}", shell_word(url))),
            );
        }
        if publication.chart.is_none() {
            self.variables.insert(Variable::Chart);
        }
        let chart = publication
            .chart
            .as_deref()
            .map_or("\"$CHART\"".into(), shell_word);
        // A chart with a placeholder and no tag has no version to pin.
        let version = match publication.version.as_str() {
            "" => {
                self.variables.insert(Variable::Version);
                "\"$VERSION\"".into()
            }
            version => shell_word(version),
        };
        let is_all_applied =
            |shown: &BTreeSet<String>| shown.iter().eq(applied.iter().map(|it| it.crd));
        if comparison
            .evaluations
            .iter()
            .all(|it| it.shown_by_helm.as_ref().is_some_and(is_all_applied))
        {
            return self.lines.push(format!(
                "helm show crds {chart} --version {version} | {apply} -"
            ));
        }
        self.variables
            .extend([Variable::Release, Variable::Namespace]);
        let pattern = |it: &Applied| {
            format!(
                " \\\n    -e {}",
                shell_word(&format!("CustomResourceDefinition/{} {{", it.crd))
            )
        };
        let names: String = applied.iter().map(pattern).collect();
        self.lines.push(format!(
            "helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml |\n  \
             helm template \"$RELEASE\" {chart} --version {version} -n \"$NAMESPACE\" -f - --include-crds \\\n    \
             --api-versions {CRD_API} \\\n    \
             --kube-version \"$(kubectl version | sed -n 's/^Server Version: //p')\" |\n  \
             sed -n '/^---/,$p' |\n  \
             kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
             grep -F{names} |\n  \
             cut -d ' ' -f 2- | {apply} -"
        ));
    }
}
