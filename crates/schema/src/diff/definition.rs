//! What a CRD says of itself: names, scope, labels and conversion.

use std::collections::{BTreeMap, BTreeSet};

use super::delta::{Delta, missing_from};
use super::key::Key;
use crate::crd::Crd;
use crate::kinds::Impact;
use crate::rules::Rule;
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

pub fn compare(old: &Crd, new: &Crd) -> Vec<Delta> {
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
            changes.push(Delta::replaced(
                Rule::MetadataChanged,
                Key::of(key, &old.lines, &new.lines),
                &what,
                before.cloned(),
                after.cloned(),
            ));
        }
    }
    for (key, before, after) in differences(&old.unknown, &new.unknown) {
        changes.push(Delta::replaced(
            Rule::UnexplainedChange,
            Key::near(new.lines.start),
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

fn names(old: &Crd, new: &Crd) -> Vec<Delta> {
    let scope = |crd: &Crd| {
        if crd.namespaced {
            "Namespaced"
        } else {
            "Cluster"
        }
    };
    let before = &old.names;
    let after = &new.names;
    let mut changes = Vec::new();
    let mut compare = |rule, key, was: &str, now: &str| {
        if was != now {
            changes.push(Delta::replaced(
                rule,
                Key::of(key, &old.lines, &new.lines),
                key,
                was,
                now,
            ));
        }
    };
    compare(Rule::UnexplainedChange, "group", &old.group, &new.group);
    compare(
        Rule::UnexplainedChange,
        "plural",
        &before.plural,
        &after.plural,
    );
    compare(Rule::ScopeChanged, "scope", scope(old), scope(new));
    compare(Rule::KindChanged, "kind", &before.kind, &after.kind);
    // A name that is derived from the kind changes with it, in the same edit.
    let follows_kind = |was: &str, now: &str, suffix: &str| {
        before.kind != after.kind
            && was.eq_ignore_ascii_case(&format!("{}{suffix}", before.kind))
            && now.eq_ignore_ascii_case(&format!("{}{suffix}", after.kind))
    };
    if !follows_kind(&before.singular, &after.singular, "") {
        compare(
            Rule::NameChanged,
            "singular",
            &before.singular,
            &after.singular,
        );
    }
    if !follows_kind(&before.list_kind, &after.list_kind, "List") {
        compare(
            Rule::NameChanged,
            "listKind",
            &before.list_kind,
            &after.list_kind,
        );
    }
    let key = |name| Key::of(name, &old.lines, &new.lines);
    changes.extend(aliases(
        "short name",
        key("shortNames"),
        &before.short_names,
        &after.short_names,
    ));
    changes.extend(aliases(
        "category",
        key("categories"),
        &before.categories,
        &after.categories,
    ));
    changes
}

/// Compares the short names or the categories.
fn aliases(what: &str, key: Key, was: &[String], now: &[String]) -> Vec<Delta> {
    let mut changes = Vec::new();
    for name in missing_from(was, now) {
        changes.push(Delta::replaced(
            Rule::NameRemoved,
            key.clone(),
            what,
            name.as_str(),
            (),
        ));
    }
    for name in missing_from(now, was) {
        changes.push(Delta::replaced(
            Rule::NameAdded,
            key.clone(),
            what,
            (),
            name.as_str(),
        ));
    }
    if changes.is_empty() && was != now {
        let list = key.name.clone().unwrap_or_default();
        let reordered = Delta::replaced(Rule::NameChanged, key, &list, was, now);
        changes.push(reordered.with_impact(Impact::Compatible));
    }
    changes
}

fn conversion(old: &Crd, new: &Crd) -> Option<Delta> {
    // Charts generate the certificate anew at every render, and it is too long to show.
    let without_certificate = |crd: &Crd| {
        let mut webhook = crd.webhook.clone()?;
        if let Some(Json::Object(client)) = webhook.get_mut("clientConfig") {
            client.shift_remove("caBundle");
        }
        Some(webhook)
    };
    if old.webhook == new.webhook {
        return None;
    }
    let before = without_certificate(old);
    let after = without_certificate(new);
    let message = match (&before, &after) {
        (None, _) => "conversion webhook added",
        (_, None) => "conversion webhook removed",
        _ if before == after => "the caBundle of the conversion webhook changed",
        _ => "conversion webhook changed",
    };
    Some(
        Delta::new(
            Rule::ConversionChanged,
            Key::of("conversion", &old.lines, &new.lines),
            message,
        )
        .values(before, after),
    )
}
