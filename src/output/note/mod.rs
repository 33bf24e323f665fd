//! The upgrade note: what changed in plain words, and then the commands.

pub mod artifact_hub;
mod commands;

use std::collections::{BTreeMap, BTreeSet};

use crate::escape::{self, markdown_code as code};
use crate::judge::chart_diff::Comparison;
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::words::some_of;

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
    if paragraphs.is_empty()
        && comparison
            .changes
            .iter()
            .any(|change| change.impact == Impact::Cosmetic)
    {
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
    let hazards = comparison
        .findings
        .iter()
        .filter(|finding| told.contains(&finding.rule));
    let hazards: Vec<String> = hazards
        .map(|finding| format!("- {}", text(&finding.message)))
        .collect();
    paragraphs.extend(list("Without the steps below", &hazards));
    paragraphs.extend(commands::paragraphs(comparison, publication));
    let conditional = comparison
        .findings
        .iter()
        .filter(|finding| finding.rule == Rule::CrdKeepConditional);
    let conditional: Vec<String> = conditional
        .map(|finding| format!("- {}", text(&finding.message)))
        .collect();
    paragraphs.extend(list("If you changed how CRDs are kept", &conditional));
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
    if paragraphs.is_empty() {
        String::new()
    } else {
        paragraphs.join("\n\n") + "\n"
    }
}

fn text(sentence: &str) -> String {
    escape::markdown_sentence(sentence, code)
}

/// A line for each edit, with the kinds that share it.
fn lines(comparison: &Comparison, impact: Impact) -> Vec<String> {
    let crds = with_own_kind(comparison);
    let mut shared = BTreeMap::<(Option<&str>, &str), BTreeSet<String>>::new();
    for change in comparison
        .changes
        .iter()
        .filter(|change| change.impact == impact && change.ignored.is_none())
    {
        shared
            .entry((change.path.as_deref(), &change.message))
            .or_default()
            .insert(subject(change, crds.get(change.crd.as_str()).copied()));
    }
    let line = |((path, message), subjects): ((Option<&str>, &str), BTreeSet<String>)| {
        let path = path
            .map(|path| format!(", {}", code(path)))
            .unwrap_or_default();
        format!("- {}{path}: {}", some_of(subjects, 4), text(message))
    };
    let mut lines: Vec<String> = shared.into_iter().map(line).collect();
    lines.sort();
    lines
}

/// The CRDs whose kind no other CRD has, by name.
fn with_own_kind(comparison: &Comparison) -> BTreeMap<&str, &Crd> {
    let mut by_kind = BTreeMap::<&str, Vec<&Crd>>::new();
    for shipped in comparison
        .situation
        .crds
        .iter()
        .filter_map(|it| it.offered.as_ref().or(it.old.as_ref()))
    {
        by_kind
            .entry(&shipped.crd.names.kind)
            .or_default()
            .push(&shipped.crd);
    }
    let sole = by_kind.values().filter_map(|crds| {
        crds.first()
            .filter(|first| crds.iter().all(|crd| crd.name == first.name))
    });
    sole.map(|crd| (crd.name.as_str(), *crd)).collect()
}

/// The kind, with the API version where there are several. The full name where the kind would not tell.
fn subject(change: &Change, crd: Option<&Crd>) -> String {
    let crd = crd.filter(|_| change.version.is_some());
    let version = change
        .version
        .as_ref()
        .filter(|_| crd.is_none_or(|crd| crd.versions.len() > 1));
    code(crd.map_or(&change.crd, |crd| &crd.names.kind))
        + &version
            .map(|version| format!(" {}", text(version)))
            .unwrap_or_default()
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
    format!(
        "<details>\n<summary>{summary}</summary>\n\n{}\n\n</details>",
        content.trim_end()
    )
}
