//! Validation of a decoded value: keywords, list types, embedded resources and CEL, with ratcheting.

use std::collections::HashSet;

use super::keywords::keywords;
use super::site::{Site, key_of};
use super::{Cause, Fault, metadata};
use crate::cel::{self, Outcome};
use crate::crd::{EMBEDDED, LIST_TYPE, ListType, Schema};
use crate::yaml::Json;

/// All faults of a decoded value. `root` says that it is a whole object.
pub fn faults(schema: &Schema, site: &Site, root: bool) -> Vec<Fault> {
    let mut faults = Vec::new();
    keywords(schema, site, &mut faults);
    extensions(schema, site, &mut faults);
    if let Some(old) = site.old {
        ratchet_duplicates(schema, old, &mut faults);
    }
    if !faults
        .iter()
        .any(|fault| fault.stops_rules() && fault.rejects())
    {
        rules(schema, site, root, &mut faults);
    }
    faults
}

/// One duplicate anywhere in the stored object switches off every check for duplicates.
fn ratchet_duplicates(schema: &Schema, old: &Json, faults: &mut [Fault]) {
    let is_duplicate = |fault: &Fault| fault.cause == Cause::Keyword(LIST_TYPE);
    if faults.iter().any(is_duplicate) {
        let mut before = Vec::new();
        extensions(schema, &Site::top(schema, old, None, None), &mut before);
        let ratcheted = before.iter().any(is_duplicate);
        for fault in faults.iter_mut().filter(|fault| is_duplicate(fault)) {
            fault.ratcheted = ratcheted;
        }
    }
}

/// List types and embedded resources, which are not ratcheted value by value.
fn extensions(schema: &Schema, site: &Site, faults: &mut Vec<Fault>) {
    let mut refuse = |keyword| {
        faults.push(Fault {
            ratcheted: false,
            ..site.fault(Cause::Keyword(keyword), true)
        })
    };
    match site.value {
        Json::Array(items) if has_duplicate(&schema.list_type, items) => refuse(LIST_TYPE),
        Json::Object(_) if schema.embedded_resource && !metadata::is_embeddable(site.value) => {
            refuse(EMBEDDED);
        }
        _ => {}
    }
    Site { old: None, ..*site }.children(schema, |schema, site| extensions(schema, site, faults));
}

fn has_duplicate(list_type: &ListType, items: &[Json]) -> bool {
    match list_type {
        ListType::Atomic => false,
        ListType::Set => items.iter().collect::<HashSet<_>>().len() < items.len(),
        ListType::Map(keys) => {
            let distinct: HashSet<_> = items.iter().map(|item| key_of(keys, item)).collect();
            let has_no_keys = |item: &Json| !item.is_object() && !item.is_null();
            distinct.len() < items.len() || items.iter().any(has_no_keys)
        }
    }
}

fn rules(schema: &Schema, site: &Site, root: bool, faults: &mut Vec<Fault>) {
    if site.value.is_null() {
        return;
    }
    let old = site.old.filter(|old| !old.is_null());
    for validation in &schema.validations {
        let rule = cel::get(&validation.rule);
        let text = || validation.rule.clone();
        let run = |old| rule.run(schema, site.value, old, validation.optional_old_self, root);
        // `optionalOldSelf` ratchets by hand: it can spare a stored value that a create is refused for.
        let is_spared = || {
            validation.optional_old_self
                && old == Some(site.value)
                && matches!(run(None), Outcome::Fails | Outcome::Errs)
        };
        let (cause, sure, ratcheted) = match run(old) {
            Outcome::Passes if is_spared() => (Cause::Rule(text()), true, true),
            Outcome::Passes => continue,
            Outcome::Fails => {
                let ratcheted = site.unchanged && !rule.is_transition();
                (Cause::Rule(text()), true, ratcheted)
            }
            Outcome::Errs => (Cause::RuleError(text()), true, false),
            Outcome::Unknown => (Cause::Rule(text()), false, false),
        };
        faults.push(Fault {
            ratcheted,
            ..site.fault(cause, sure)
        });
    }
    site.children(schema, |schema, site| rules(schema, site, false, faults));
}
