//! The upgrade note: what changed in plain words, and then the commands, from the same steps as the script.

use std::collections::{BTreeMap, BTreeSet};

use super::escape::{self, markdown_block, markdown_code as code, shell_word, terminal, uri, yaml_scalar};
use super::script;
use crate::compare::Comparison;
use crate::policy::chart_yaml::ENTRY_PREFIX;
use crate::render::CRD_API;
use crate::report::{Change, Delivery, Impact, Status};
use crate::rules::Rule;
use crate::upgrade::plan::{CrdSteps, Plan};
use crate::words::{count, some_of};

/// A longer list is folded.
const OPEN_LINES: usize = 8;
/// A folded list is cut here.
const FOLDED_LINES: usize = 100;

/// Where users will get the release.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    pub version: String,
    /// `repo/chart` or `oci://…`.
    pub chart: Option<String>,
    /// The URL of the repository's root at the release's tag, for raw files.
    pub raw_base: Option<String>,
}

/// The note without a heading, or nothing if there is nothing to tell.
pub fn markdown(comparison: &Comparison, publication: &Publication) -> String {
    let mut paragraphs = Vec::new();
    for (impact, title) in [
        (Impact::Breaking, "Breaking CRD changes"),
        (Impact::Risky, "CRD changes to review"),
        (Impact::Compatible, "Compatible CRD changes"),
    ] {
        paragraphs.extend(list(title, &lines(comparison, impact)));
    }
    if paragraphs.is_empty() && comparison.changes.iter().any(|change| change.impact == Impact::Cosmetic) {
        paragraphs.push("Only descriptions, labels or annotations of the CRDs changed.".into());
    }
    let told = [
        Rule::CrdDeleted,
        Rule::GuardDeletesResource,
        Rule::CrdNotOwned,
        Rule::ResourceNotOwned,
        Rule::CrdUpgradeHook,
        Rule::StoredVersionDropped,
        Rule::ImmutableFieldChanged,
    ];
    let hazards = comparison.findings.iter().filter(|finding| told.contains(&finding.rule));
    let hazards: Vec<String> = hazards.map(|finding| format!("- {}", text(&finding.message))).collect();
    paragraphs.extend(list("Without the steps below", &hazards));
    paragraphs.extend(commands(comparison, publication));
    let left: BTreeSet<_> = comparison
        .findings
        .iter()
        .filter(|f| f.rule == Rule::CrdOrphaned)
        .filter_map(|f| f.subject.as_deref())
        .collect();
    if !left.is_empty() {
        let names = some_of(left.iter().map(|name| code(name)), FOLDED_LINES);
        paragraphs.push(format!(
            "Helm leaves {names} in the cluster. `kubectl delete crd` removes a CRD together with all its objects."
        ));
    }
    if paragraphs.is_empty() { String::new() } else { paragraphs.join("\n\n") + "\n" }
}

fn text(sentence: &str) -> String {
    escape::markdown_sentence(sentence, code)
}

/// A line for each edit, with the kinds that share it.
fn lines(comparison: &Comparison, impact: Impact) -> Vec<String> {
    let mut shared = BTreeMap::<(Option<&str>, &str), BTreeSet<String>>::new();
    for change in comparison.changes.iter().filter(|change| change.impact == impact && change.ignored.is_none()) {
        shared.entry((change.path.as_deref(), &change.message)).or_default().insert(subject(comparison, change));
    }
    let line = |((path, message), subjects): ((Option<&str>, &str), BTreeSet<String>)| {
        let path = path.map(|path| format!(", {}", code(path))).unwrap_or_default();
        format!("- {}{path}: {}", some_of(subjects, 4), text(message))
    };
    let mut lines: Vec<String> = shared.into_iter().map(line).collect();
    lines.sort();
    lines
}

/// The kind, with the API version where there are several. The full name where the kind would not tell.
fn subject(comparison: &Comparison, change: &Change) -> String {
    let crds = || {
        comparison
            .situation
            .crds
            .iter()
            .filter_map(|transition| transition.offered.as_ref().or(transition.old.as_ref()))
            .map(|shipped| &shipped.crd)
    };
    let crd = crds().find(|crd| crd.name == change.crd);
    let crd = crd.filter(|crd| {
        change.version.is_some() && !crds().any(|other| other.names.kind == crd.names.kind && other.name != crd.name)
    });
    let version = change.version.as_ref().filter(|_| crd.is_none_or(|crd| crd.versions.len() > 1));
    code(crd.map_or(&change.crd, |crd| &crd.names.kind))
        + &version.map(|version| format!(" {}", text(version))).unwrap_or_default()
}

fn list(title: &str, lines: &[String]) -> Option<String> {
    let mut shown = lines[..lines.len().min(FOLDED_LINES)].join("\n");
    if lines.len() > FOLDED_LINES {
        shown += &format!("\n- and {} more", lines.len() - FOLDED_LINES);
    }
    match lines.len() {
        0 => None,
        1..=OPEN_LINES => Some(format!("{title}:\n\n{shown}")),
        all => Some(folded(&format!("{title} ({all})"), &shown)),
    }
}

fn folded(summary: &str, content: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{}\n\n</details>", content.trim_end())
}

fn commands(comparison: &Comparison, publication: &Publication) -> Vec<String> {
    let plan = &comparison.plan;
    if plan.is_plain() {
        let changed =
            comparison.changes.iter().any(|change| change.impact > Impact::Cosmetic && change.rule != Rule::CrdRemoved);
        return changed
            .then(|| "`helm upgrade` updates the CRDs; no other step is needed.".into())
            .into_iter()
            .collect();
    }
    if !plan.refusals.is_empty() {
        let block = |steps: &[String]| {
            markdown_block("text", &steps.iter().map(|step| terminal(step) + "\n").collect::<String>())
        };
        let refusals = plan.refusals.iter();
        return refusals
            .map(|refusal| {
                format!(
                    "This upgrade needs steps by hand, because {}:\n\n{}",
                    text(&refusal.reason),
                    block(&refusal.steps).trim_end()
                )
            })
            .collect();
    }
    let mut paragraphs = match short_commands(comparison, publication) {
        Some(lines) => {
            let why = if plan.crds.values().any(|steps| steps.apply && !steps.adopt) {
                "Helm does not update these CRDs. "
            } else {
                ""
            };
            let variables =
                ["RELEASE", "NAMESPACE", "CHART"].into_iter().filter(|name| lines.contains(&format!("${name}")));
            let variables = some_of(variables.map(|name| format!("`{name}`")), 3);
            let with = if variables.is_empty() { variables } else { format!(", with {variables} set to yours") };
            vec![format!("{why}Run this before you upgrade{with}:"), markdown_block("sh", &lines).trim_end().to_owned()]
        }
        None => {
            let planned = Comparison { new_version: publication.version.clone(), ..comparison.clone() };
            let script = script::write(
                &planned,
                &script::Options { chart: publication.chart.clone(), ..script::Options::default() },
            );
            let lead = "Upgrade with this script in place of `helm upgrade`. Its first lines say how to run it.";
            vec![lead.into(), folded("The upgrade script", &markdown_block("sh", &script))]
        }
    };
    paragraphs.push(for_controllers(comparison));
    paragraphs
}

/// The plan as lines to paste, unless it has steps that depend on what the cluster holds.
fn short_commands(comparison: &Comparison, publication: &Publication) -> Option<String> {
    let plan = &comparison.plan;
    let needs_script = |steps: &CrdSteps| {
        steps.migration.is_some() || steps.starts_pruning || (steps.gates.is_some() && (steps.adopt || steps.keep))
    };
    if plan.skip_hooks || plan.touches_other_resources() || plan.crds.values().any(needs_script) {
        return None;
    }
    let named = |chosen: fn(&CrdSteps) -> bool| {
        plan.crds.iter().filter(move |(_, steps)| chosen(steps)).map(|(name, steps)| (shell_word(name), steps))
    };
    let mut lines: Vec<String> = named(|steps| steps.drops_webhook)
        .map(|(name, _)| format!("kubectl patch crd {name} --type=merge --patch='{}'", script::DROP_WEBHOOK))
        .collect();
    lines.extend(apply_commands(plan, publication));
    for (name, steps) in named(|steps| steps.apply) {
        lines.extend(
            steps.leftovers.iter().map(|patch| {
                format!("kubectl patch crd {name} --type=merge --patch={}", shell_word(&patch.to_string()))
            }),
        );
    }
    let on_all = |chosen, before: &str, after: &str| {
        let names: Vec<String> = named(chosen).map(|(name, _)| name).collect();
        let gap = if names.len() > 1 { " \\\n  " } else { " " };
        (!names.is_empty()).then(|| {
            format!(
                "kubectl {before}{gap}{}{}",
                names.join(gap),
                if after.is_empty() { String::new() } else { format!("{gap}{after}") }
            )
        })
    };
    lines.extend(on_all(|steps| steps.is_new && steps.gates.is_none(), "wait --for=condition=Established crd", ""));
    lines.extend(on_all(|steps| steps.adopt, "label --overwrite crd", "app.kubernetes.io/managed-by=Helm"));
    lines.extend(on_all(
        |steps| steps.adopt,
        "annotate --overwrite crd",
        r#""meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE""#,
    ));
    lines.extend(on_all(|steps| steps.keep, "annotate --overwrite crd", "helm.sh/resource-policy=keep"));
    Some(lines.join("\n") + "\n")
}

fn apply_commands(plan: &Plan, publication: &Publication) -> Vec<String> {
    let applied: Vec<(&String, &CrdSteps)> = plan.crds.iter().filter(|(_, steps)| steps.apply).collect();
    // As another manager, a later Helm 4 upgrade of a templated CRD would conflict.
    let manager = if applied.iter().any(|(_, steps)| steps.adopt || steps.plain_file.is_none()) {
        " --field-manager=helm"
    } else {
        ""
    };
    let apply = format!("kubectl apply --server-side --force-conflicts{manager} -f");
    let url = |steps: &CrdSteps| {
        let file = steps.plain_file.as_ref().filter(|file| !file.contains(".tgz/") && steps.gates.is_none())?;
        Some(format!("{}/{}", publication.raw_base.as_ref()?, uri(file)))
    };
    if let Some(urls) = applied.iter().map(|(_, steps)| url(steps)).collect::<Option<BTreeSet<_>>>() {
        return urls.iter().map(|url| format!("{apply} {}", shell_word(url))).collect();
    }
    let chart = publication.chart.as_deref().map_or("\"$CHART\"".into(), shell_word);
    if plan.applies_whole_crds_dir {
        return vec![format!("helm show crds {chart} --version {} | {apply} -", shell_word(&publication.version))];
    }
    let names: String = applied
        .iter()
        .map(|(name, _)| format!(" \\\n    -e {}", shell_word(&format!("CustomResourceDefinition/{name} {{"))))
        .collect();
    vec![format!(
        "helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml |\n  \
         helm template \"$RELEASE\" {chart} --version {} -n \"$NAMESPACE\" -f - --include-crds \\\n    \
         --api-versions {CRD_API} |\n  \
         sed -n '/^---/,$p' |\n  \
         kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
         grep -F{names} |\n  \
         cut -d ' ' -f 2- | {apply} -",
        shell_word(&publication.version)
    )]
}

fn for_controllers(comparison: &Comparison) -> String {
    let plan = &comparison.plan;
    let from_crds_dir = |name: &String| {
        comparison
            .crds
            .iter()
            .all(|crd| crd.name != *name || !crd.enabled || crd.new_delivery == Some(Delivery::CrdsDir))
    };
    let only_applies = |(name, steps): (&String, &CrdSteps)| {
        !steps.adopt && !steps.keep && steps.migration.is_none() && (!steps.apply || from_crds_dir(name))
    };
    if plan.crds.iter().all(only_applies) && !plan.touches_other_resources() {
        "- Flux: set `.spec.upgrade.crds: CreateReplace` in the HelmRelease, and it updates the CRDs for you.\n\
         - Argo CD: it updates the CRDs unless `skipCrds` is set. Large ones need the sync option `ServerSideApply=true`."
            .into()
    } else {
        "- Flux: it runs Helm, so the same steps apply. Suspend the HelmRelease until they are done.\n\
         - Argo CD: it needs no Helm labels, but prunes what leaves the chart. Protect that with the sync option `Prune=false`."
            .into()
    }
}

/// What changed, in one line.
pub fn summary(comparison: &Comparison) -> String {
    let named = |status: Status| -> BTreeSet<&str> {
        comparison.crds.iter().filter(|crd| crd.status == status).map(|crd| crd.name.as_str()).collect()
    };
    let parts = [(Status::Changed, "updated"), (Status::Added, "added"), (Status::Removed, "removed")];
    let parts = parts
        .into_iter()
        .filter(|(status, _)| !named(*status).is_empty())
        .map(|(status, verb)| format!("{verb} {}", some_of(named(status), 2)));
    let mut parts: Vec<String> = parts.collect();
    let breaking = comparison.changes.iter().filter(|change| change.impact == Impact::Breaking).count();
    parts.extend((breaking > 0).then(|| count(breaking, "breaking change")));
    parts.extend((!comparison.plan.is_plain()).then(|| "see the upgrade notes for steps to run first".into()));
    terminal(&format!("{ENTRY_PREFIX}: {}", if parts.is_empty() { "none".into() } else { parts.join("; ") }))
}

/// The value of the annotation `artifacthub.io/changes`: an entry for each CRD.
pub fn artifact_hub(comparison: &Comparison) -> String {
    let mut entries = Vec::new();
    for variants in comparison.crds.chunk_by(|a, b| a.name == b.name) {
        let Some(crd) = variants.iter().max_by_key(|crd| crd.impact) else { continue };
        let changes = comparison.changes.iter().filter(|change| change.crd == crd.name && change.impact == crd.impact);
        let places: BTreeSet<&str> = changes.map(|change| change.path.as_deref().unwrap_or(&change.message)).collect();
        let (kind, what) = match crd.status {
            Status::Added => ("added", String::new()),
            Status::Removed => ("removed", String::new()),
            Status::Changed => ("changed", format!(" ({}): {}", crd.impact, some_of(places, 3))),
            Status::Unchanged if crd.old_delivery != crd.new_delivery => {
                ("changed", " is installed in another way".into())
            }
            Status::Unchanged => continue,
        };
        let by_hand = comparison.needs.get(&crd.name).is_some_and(|need| need.must_apply || need.must_prepare);
        let description = format!(
            "CRD {}{what}{}",
            crd.name,
            if by_hand { ". It needs a step by hand; see the upgrade notes" } else { "" }
        );
        entries.push(format!("- kind: {kind}\n  description: {}\n", yaml_scalar(&description)));
    }
    if entries.is_empty() { "[]\n".into() } else { entries.concat() }
}
