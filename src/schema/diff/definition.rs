//! What a CRD says of itself: names, scope, labels and conversion.

use std::collections::{BTreeMap, BTreeSet};

use super::edit::{edit, missing_from, replaced};
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// Each key whose value differs, with both values.
pub fn differences<'a, T: PartialEq>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (key.as_str(), old.get(key), new.get(key)))
        .filter(|(_, old, new)| old != new)
}

pub fn compare(old: &Crd, new: &Crd) -> Vec<Change> {
    let mut changes = names(old, new);
    changes.extend(conversion(old, new));
    for (what, key, before, after) in [
        ("label", "labels", &old.labels, &new.labels),
        (
            "annotation",
            "annotations",
            &old.annotations,
            &new.annotations,
        ),
    ] {
        for (name, before, after) in
            differences(before, after).filter(|(name, ..)| !is_delivery(name))
        {
            let what = format!("{what} {name}:");
            changes.push(replaced(
                Rule::MetadataChanged,
                new.lines.of(key),
                &what,
                before.cloned(),
                after.cloned(),
            ));
        }
    }
    for (key, before, after) in differences(&old.unknown, &new.unknown) {
        changes.push(replaced(
            Rule::UnexplainedChange,
            new.lines.start,
            key,
            before.cloned(),
            after.cloned(),
        ));
    }
    changes
}

/// Whether a label or annotation says how the CRD reaches the cluster, and nothing of the CRD.
fn is_delivery(key: &str) -> bool {
    ["helm.sh/hook", "meta.helm.sh/"]
        .iter()
        .any(|prefix| key.starts_with(prefix))
        || [
            "helm.sh/resource-policy",
            "app.kubernetes.io/managed-by",
            "kubectl.kubernetes.io/last-applied-configuration",
        ]
        .contains(&key)
}

fn names(old: &Crd, new: &Crd) -> Vec<Change> {
    let scope = |crd: &Crd| {
        if crd.namespaced {
            "Namespaced"
        } else {
            "Cluster"
        }
    };
    let (before, after) = (&old.names, &new.names);
    // A name that follows from the kind changes with it, in the same edit.
    let follows = |old_name: &str, new_name: &str, suffix: &str| {
        old_name.eq_ignore_ascii_case(&format!("{}{suffix}", before.kind))
            && new_name.eq_ignore_ascii_case(&format!("{}{suffix}", after.kind))
            && before.kind != after.kind
    };
    let mut changes = Vec::new();
    for (rule, key, was, now) in [
        (
            Rule::UnexplainedChange,
            "group",
            old.group.as_str(),
            new.group.as_str(),
        ),
        (
            Rule::UnexplainedChange,
            "plural",
            &before.plural,
            &after.plural,
        ),
        (Rule::ScopeChanged, "scope", scope(old), scope(new)),
        (Rule::KindChanged, "kind", &before.kind, &after.kind),
        (
            Rule::NameChanged,
            "singular",
            &before.singular,
            &after.singular,
        ),
        (
            Rule::NameChanged,
            "listKind",
            &before.list_kind,
            &after.list_kind,
        ),
    ] {
        let derived = rule == Rule::NameChanged
            && follows(was, now, if key == "listKind" { "List" } else { "" });
        if was != now && !derived {
            changes.push(replaced(rule, new.lines.of(key), key, was, now));
        }
    }
    for (what, key, was, now) in [
        (
            "short name",
            "shortNames",
            &before.short_names,
            &after.short_names,
        ),
        (
            "category",
            "categories",
            &before.categories,
            &after.categories,
        ),
    ] {
        let (line, gone, added) = (
            new.lines.of(key),
            missing_from(was, now),
            missing_from(now, was),
        );
        if was != now && gone.is_empty() && added.is_empty() {
            changes.push(
                replaced(Rule::NameChanged, line, key, was.clone(), now.clone())
                    .with_impact(Impact::Compatible),
            );
        }
        changes.extend(
            gone.into_iter()
                .map(|name| replaced(Rule::NameRemoved, line, what, name.as_str(), ())),
        );
        changes.extend(
            added
                .into_iter()
                .map(|name| replaced(Rule::NameAdded, line, what, (), name.as_str())),
        );
    }
    changes
}

fn conversion(old: &Crd, new: &Crd) -> Option<Change> {
    // Charts generate the certificate anew at every render, and it is too long to show.
    let without_certificate = |crd: &Crd| {
        let mut webhook = crd.webhook.clone()?;
        webhook
            .get_mut("clientConfig")
            .and_then(Json::as_object_mut)
            .map(|client| client.shift_remove("caBundle"));
        Some(webhook)
    };
    let (before, after) = (without_certificate(old), without_certificate(new));
    let message = match (&before, &after) {
        _ if old.webhook == new.webhook => return None,
        (None, _) => "conversion webhook added",
        (_, None) => "conversion webhook removed",
        _ if before == after => "the caBundle of the conversion webhook changed",
        _ => "conversion webhook changed",
    };
    Some(edit(Rule::ConversionChanged, new.lines.of("conversion"), message).values(before, after))
}
