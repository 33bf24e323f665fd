//! What users do about a breaking change, and how they find the objects that it meets.

use std::collections::{BTreeMap, BTreeSet};

use super::crd_index::CrdIndex;
use super::phrases::is_immutability;
use crate::escape::{markdown_code as code, shell_word};
use crate::report::{Change, Impact, Mark};
use crate::rules::Rule;

/// With more fields than this, a table of them would not fit a terminal.
const MOST_COLUMNS: usize = 4;
/// With more kinds than this, nobody would read through the objects.
const MOST_KINDS: usize = 4;

/// Whether users may have to edit a manifest. They write no `.status`.
pub fn needs_edit(change: &Change) -> bool {
    change.impact == Impact::Breaking && !change.marks.contains(&Mark::Status)
}

/// A sentence or two, for a change that asks something of users.
pub fn advice(change: &Change, crds: &CrdIndex) -> Option<String> {
    let successor = crds.new_crd(&change.crd).and_then(|crd| {
        let version = &crd.preferred_version()?.name;
        (change.version.as_ref() != Some(version)).then(|| code(version))
    });
    if let Some(successor) = successor
        && change.impact >= Impact::Risky
        && matches!(
            change.rule,
            Rule::VersionRemoved | Rule::VersionUnserved | Rule::VersionDeprecated
        )
    {
        return Some(format!("Use {successor} in manifests and clients."));
    }
    if change.impact != Impact::Breaking {
        return None;
    }
    if let (Rule::CrdRemoved, Some(other)) = (change.rule, crds.namesake(&change.crd)) {
        return Some(format!("Move the objects to {}.", code(&other.group)));
    }
    let advice = if needs_edit(change) {
        for_manifests(change)
    } else {
        "Update whatever reads or writes this part of the status."
    };
    Some(advice.into())
}

fn for_manifests(change: &Change) -> &'static str {
    match change.rule {
        Rule::CrdRemoved => "Unless you install it in another way, stop using its objects.",
        Rule::VersionRemoved | Rule::VersionUnserved => "Stop using that version.",
        Rule::FieldRemoved | Rule::ConversionLosesField => {
            "Stop setting such a field; a stored value is lost."
        }
        Rule::UnknownFieldsPruned => {
            "Stop setting fields that the schema lacks; their values are lost."
        }
        Rule::RequiredAdded => "Set it wherever it is missing.",
        Rule::TypeChanged => "Rewrite each value in the new type.",
        Rule::EnumNarrowed => "Switch to a value that is allowed.",
        Rule::BoundTightened => "Correct any value beyond the limit.",
        Rule::ListTypeChanged => "Remove duplicate entries.",
        Rule::NullableRemoved => "Replace each `null` with a value, or leave the field out.",
        Rule::ValidationAdded | Rule::ValidationChanged if is_immutability(&change.new) => {
            "Give it its final value before you upgrade."
        }
        Rule::DefaultAdded | Rule::DefaultChanged | Rule::DefaultRemoved => {
            "Set the field yourself wherever you leave it out."
        }
        Rule::ScopeChanged | Rule::KindChanged => "Save the objects, and create them anew.",
        Rule::NameRemoved | Rule::NameChanged | Rule::SelectableFieldRemoved => {
            "Update the commands that use the old one."
        }
        Rule::ScaleSubresourceRemoved | Rule::ScaleSubresourceChanged => {
            "Update the autoscalers and commands that scale these objects."
        }
        Rule::StatusSubresourceAdded | Rule::StatusSubresourceRemoved => {
            "Update the clients that write the status."
        }
        _ => "Correct any object that does not comply.",
    }
}

/// How to list the objects that `changes` may hurt, with the fields in question if they are few.
pub fn how_to_find(changes: &[&Change], crds: &CrdIndex) -> Option<String> {
    let mut resources = BTreeMap::<&String, BTreeSet<&String>>::new();
    let mut paths = BTreeSet::new();
    for change in changes.iter().filter(|change| needs_edit(change)) {
        resources
            .entry(&change.crd)
            .or_default()
            .extend(&change.version);
        paths.extend(change.path.as_deref());
    }
    if resources.is_empty() {
        return None;
    }
    if resources.len() > MOST_KINDS {
        return Some(
            "`crdlint preflight` names the objects in your cluster that this affects.".into(),
        );
    }
    let is_plain = |path: &&str| {
        path.len() > 1
            && path
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".[]*_-".contains(c))
    };
    let output = if paths.is_empty() {
        String::new()
    } else if paths.len() <= MOST_COLUMNS && paths.iter().all(is_plain) {
        let columns: String = paths.iter().map(|path| column(path)).collect();
        let columns = format!(
            "custom-columns=KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name{columns}"
        );
        format!(" -o {}", shell_word(&columns))
    } else {
        " -o yaml".into()
    };
    let resources: Vec<String> = resources
        .iter()
        .map(|(name, versions)| shell_word(&resource(name, versions, crds)))
        .collect();
    let command = format!("kubectl get {} -A{output}", resources.join(","));
    Some(format!(
        "To find the affected objects, look through {} before you upgrade, or let `crdlint preflight` name them.",
        code(&command)
    ))
}

/// The CRD's name, with one of `versions` where kubectl would show another. The stored one shows the most.
fn resource(name: &str, versions: &BTreeSet<&String>, crds: &CrdIndex) -> String {
    let Some(crd) = crds.old_crd(name) else {
        return name.into();
    };
    let served = crd
        .versions
        .iter()
        .filter(|it| it.served && versions.contains(&it.name));
    match served
        .max_by_key(|it| it.storage)
        .zip(crd.preferred_version())
    {
        Some((best, preferred)) if best.name != preferred.name => {
            format!("{}.{}.{}", crd.names.plural, best.name, crd.group)
        }
        _ => name.into(),
    }
}

fn column(path: &str) -> String {
    let name = path.trim_end_matches(['.', '*', '[', ']']);
    let name = name.rsplit('.').next().unwrap_or_default();
    format!(",{name}:{}", path.replace("[]", "[*]"))
}
