//! A change in the words of someone who writes manifests. Everything that is returned is Markdown, and nothing is cut.

use std::collections::HashSet;

use std::sync::LazyLock;

use regex::Regex;

use super::blocks::text;
use super::crd_index::CrdSchemas;
use crate::escape::markdown_code as code;
use crate::report::{Change, Impact, Quoting};
use crate::rules::Rule;
use crate::schema::crd::{ListType, Schema};
use crate::words::all_of;
use crate::yaml::Json;

/// What happened to a field or a kind, as it reads after "`.spec.size`:". `None` if users have no need to know.
pub fn phrase(change: &Change, schemas: &CrdSchemas) -> Option<String> {
    let old = schemas.before(change);
    let new = schemas.after(change);
    let version = code(change.version.as_deref().unwrap_or_default());
    let own = match change.rule {
        Rule::DescriptionChanged => return deprecation(change),
        _ if change.impact <= Impact::Cosmetic => return None,
        // Every object has these, declared or not.
        _ if change.impact == Impact::Compatible && is_of_every_object(change) => return None,
        // What held already is spelled out.
        Rule::ListTypeChanged | Rule::MapTypeChanged | Rule::BoundTightened
            if change.impact == Impact::Compatible =>
        {
            return None;
        }
        Rule::CrdAdded => Some("new CRD".into()),
        Rule::CrdRemoved => Some("the CRD leaves the chart".into()),
        Rule::VersionAdded => Some(format!("new API version {version}")),
        Rule::VersionRemoved => Some(format!("API version {version} is removed")),
        Rule::VersionUnserved => Some(format!("API version {version} is no longer served")),
        Rule::VersionServed => Some(format!("API version {version} is now served")),
        Rule::VersionDeprecated => Some(format!("API version {version} is deprecated")),
        Rule::VersionUndeprecated => Some(format!("API version {version} is no longer deprecated")),
        Rule::StorageVersionChanged => {
            Some(format!("objects are now stored as {}", value(&change.new)))
        }
        Rule::FieldAdded if !change.new.is_null() => Some(new_field(change, new)),
        Rule::FieldRemoved if change.impact == Impact::Breaking => Some("removed".into()),
        Rule::RequiredAdded => Some("now required".into()),
        Rule::RequiredRemoved => Some("now optional".into()),
        Rule::TypeChanged => retyped(change),
        Rule::DefaultAdded => Some(format!("now defaults to {}", value(&change.new))),
        Rule::DefaultRemoved => Some(format!("no longer defaults to {}", value(&change.old))),
        Rule::DefaultChanged => Some(format!(
            "now defaults to {}, not {}",
            value(&change.new),
            value(&change.old)
        )),
        Rule::EnumNarrowed | Rule::EnumWidened => Some(allowed_values(change)),
        Rule::BoundTightened | Rule::BoundLoosened => bound(change),
        Rule::PatternAdded | Rule::PatternChanged => {
            Some(format!("must now match {}", value(&change.new)))
        }
        Rule::PatternRemoved => Some("no longer has to match a pattern".into()),
        Rule::ValidationAdded | Rule::ValidationChanged => {
            new.and_then(|new| new_rule(change, new))
        }
        Rule::ValidationRemoved => old.and_then(|old| removed_rule(change, old)),
        Rule::ListTypeChanged => new.map(list_type),
        Rule::MapTypeChanged => new.map(map_type),
        Rule::JunctorChanged => Some(general(change)),
        _ => None,
    };
    let phrase = own.unwrap_or_else(|| uncut(change));
    Some(match &change.hint {
        // A report asks the maintainer, and a note does not ask its readers.
        Some(hint) => format!("{phrase} (probably {})", text(hint.trim_end_matches('?'))),
        None => phrase,
    })
}

fn is_of_every_object(change: &Change) -> bool {
    matches!(
        change.path.as_deref(),
        Some(".apiVersion" | ".kind" | ".metadata")
    )
}

/// What a change has in common with others of its rule and impact.
pub fn general(change: &Change) -> String {
    let words = match change.rule {
        Rule::FieldAdded if change.impact == Impact::Breaking => {
            "now declared, so that not every value passes"
        }
        Rule::FieldAdded if change.impact == Impact::Risky => {
            "new fields that may affect existing objects"
        }
        Rule::FieldAdded => "new fields",
        Rule::FieldRemoved => "removed",
        Rule::ConversionLosesField => "erased when objects move to another API version",
        Rule::DescriptionChanged => "deprecated",
        Rule::TypeChanged => "the type changed",
        Rule::DefaultAdded => "new defaults",
        Rule::DefaultChanged | Rule::DefaultRemoved => "the default changed",
        Rule::EnumNarrowed => "fewer values are allowed",
        Rule::EnumWidened => "more values are allowed",
        Rule::BoundTightened => "tighter limits",
        Rule::BoundLoosened => "looser limits",
        Rule::PatternAdded | Rule::PatternChanged | Rule::FormatChanged => {
            "values must have a new form"
        }
        Rule::ValidationAdded => "new validation rules",
        Rule::ValidationChanged => "the validation rules changed",
        Rule::ValidationRemoved => "fewer validation rules",
        Rule::ListTypeChanged => "new keys for the entries of lists",
        Rule::JunctorChanged => "the allowed combinations of fields and values changed",
        Rule::VersionRemoved => "API versions are removed",
        Rule::VersionUnserved => "API versions are no longer served",
        Rule::VersionDeprecated => "API versions are deprecated",
        Rule::VersionAdded => "new API versions",
        Rule::PrinterColumnAdded | Rule::PrinterColumnChanged | Rule::PrinterColumnRemoved => {
            "`kubectl get` shows other columns"
        }
        rule => {
            let summary = rule.description().summary.trim_end_matches('.');
            let (first, rest) = summary.split_at_checked(1).unwrap_or_default();
            return text(&(first.to_lowercase() + rest));
        }
    };
    words.into()
}

/// Whether the phrase names the API version, so that the subject need not.
pub fn names_version(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::VersionAdded
            | Rule::VersionRemoved
            | Rule::VersionUnserved
            | Rule::VersionServed
            | Rule::VersionDeprecated
            | Rule::VersionUndeprecated
    )
}

/// The change's own message, unless a long value was cut to fit it.
fn uncut(change: &Change) -> String {
    if change.details.quoting == Quoting::Cut {
        format!(
            "changed from {} to {}",
            value(&change.old),
            value(&change.new)
        )
    } else {
        text(&change.message)
    }
}

fn value(json: &Json) -> String {
    match json.as_str() {
        Some(word) if !word.trim().is_empty() => code(&one_line(word)),
        _ => code(&json.to_string()),
    }
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn quotation(words: &str) -> String {
    format!("\"{}\"", text(one_line(words).trim().trim_end_matches('.')))
}

/// Up to the first full stop that ends a sentence, or the first empty line.
fn first_sentence(description: &str) -> &str {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[.!?]\s+[A-Z`]|\n\s*\n|\n\s*[-*+] ").expect("the pattern is valid")
    });
    let description = description.trim();
    let is_abbreviation = |before: &str| {
        ["e.g", "i.e", "etc", "vs"]
            .iter()
            .any(|it| before.ends_with(it))
    };
    END.find_iter(description)
        .map(|end| &description[..end.start()])
        .find(|before| !is_abbreviation(before) && before.matches('`').count() % 2 == 0)
        .unwrap_or(description)
}

fn new_field(change: &Change, schema: Option<&Schema>) -> String {
    let mut phrase = String::from("new field");
    if let Some(default) = change.new.get("default") {
        phrase += &format!(" with the default {}", value(default));
    } else if change.impact > Impact::Compatible {
        phrase += ", under a name that could hold any value before";
    }
    let description = schema.and_then(|schema| schema.description.as_deref());
    match description.map(first_sentence) {
        Some(sentence) if !sentence.is_empty() => format!("{phrase}, {}", quotation(sentence)),
        _ => phrase,
    }
}

/// For a description that now calls its own field deprecated. One that speaks of another field does not count.
fn deprecation(change: &Change) -> Option<String> {
    static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)(?:^|[.\n]\s*)[(\[*]*(deprecated\b|(?:this|it|the `[^`]+`|[a-z]+)(?: (?:field|property|option|setting|api|resource))? (?:is|has been) (?:now )?deprecated\b)",
        )
        .expect("the pattern is valid")
    });
    let description = change.new.as_str()?;
    let notice = NOTICE.captures(description)?.get(1)?;
    if NOTICE.is_match(change.old.as_str().unwrap_or_default()) {
        return None;
    }
    let sentence = first_sentence(&description[notice.start()..]);
    Some(format!("now deprecated, {}", quotation(sentence)))
}

fn retyped(change: &Change) -> Option<String> {
    let was = change.old.as_str()?;
    let now = change.new.as_str()?;
    (was != now).then(|| format!("now of type {}, not {}", code(now), code(was)))
}

fn allowed_values(change: &Change) -> String {
    let members = |list: &Json| list.as_array().cloned().unwrap_or_default();
    let before = members(&change.old);
    let after = members(&change.new);
    let only_in = |these: &[Json], those: &[Json]| {
        let those: HashSet<&Json> = those.iter().collect();
        all_of(these.iter().filter(|it| !those.contains(it)).map(value))
    };
    let gone = only_in(&before, &after);
    let added = only_in(&after, &before);
    if after.is_empty() {
        "no longer limited to a list of values".into()
    } else if before.is_empty() {
        format!("now takes only {added}")
    } else if gone.is_empty() {
        format!("now also takes {added}")
    } else if added.is_empty() {
        format!("no longer takes {gone}")
    } else {
        format!("no longer takes {gone}, and now takes {added}")
    }
}

/// An exclusive bound is left to the change's own message.
fn bound(change: &Change) -> Option<String> {
    let limit = change.new.as_f64()?;
    let keyword = change.details.key.as_deref()?;
    let (verb, unit) = match keyword {
        "minimum" | "maximum" => ("be", ""),
        "minLength" | "maxLength" => ("be", " characters long"),
        "minItems" | "maxItems" | "minProperties" | "maxProperties" => ("have", " entries"),
        _ => return None,
    };
    let is_tighter = change.rule == Rule::BoundTightened;
    Some(match (keyword.starts_with("min"), is_tighter) {
        (true, true) if keyword == "minimum" && limit == 0.0 => "may no longer be negative".into(),
        (true, true) if keyword != "minimum" && limit == 1.0 => "may no longer be empty".into(),
        (true, true) => format!("must now {verb} at least {}{unit}", change.new),
        (true, false) => format!("now need only {verb} {}{unit} or more", change.new),
        (false, true) => format!("may now {verb} at most {}{unit}", change.new),
        (false, false) => format!("may now {verb} up to {}{unit}", change.new),
    })
}

pub fn is_immutability(rule: &Json) -> bool {
    let rule = rule.as_str().unwrap_or_default();
    let compact: String = rule.split_whitespace().collect();
    ["self==oldSelf", "oldSelf==self"].contains(&compact.as_str())
}

/// A rule by its own message, or else whole.
fn rule_in_words(rule: &Json, schema: &Schema) -> Option<String> {
    let validation = schema.validations.iter().find(|it| *rule == it.rule)?;
    Some(
        match validation.wording.get("message").and_then(Json::as_str) {
            Some(message) => quotation(message),
            None => value(rule),
        },
    )
}

fn new_rule(change: &Change, schema: &Schema) -> Option<String> {
    if is_immutability(&change.new) {
        return Some("now immutable".into());
    }
    let which = match (change.rule, change.impact) {
        (Rule::ValidationAdded, _) => "new",
        (_, Impact::Compatible) => "relaxed",
        _ => "changed",
    };
    Some(format!(
        "{which} rule, {}",
        rule_in_words(&change.new, schema)?
    ))
}

fn removed_rule(change: &Change, schema: &Schema) -> Option<String> {
    if is_immutability(&change.old) {
        return Some("no longer immutable".into());
    }
    Some(format!(
        "no longer held to the rule {}",
        rule_in_words(&change.old, schema)?
    ))
}

fn list_type(schema: &Schema) -> String {
    match &schema.list_type {
        ListType::Atomic => "server-side apply now replaces the whole list".into(),
        ListType::Set => "entries must now be unique".into(),
        ListType::Map(keys) => format!(
            "entries must now differ in {}",
            all_of(keys.iter().map(|key| code(key)))
        ),
    }
}

fn map_type(schema: &Schema) -> String {
    if schema.atomic_map {
        "server-side apply now replaces it whole".into()
    } else {
        "server-side apply now merges it field by field".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_sentence_is_whole() {
        for (description, sentence) in [
            (
                "How many it holds. Zero means no limit.",
                "How many it holds",
            ),
            (
                "A size, e.g. Small or\nLarge. More.",
                "A size, e.g. Small or\nLarge",
            ),
            ("Matches `a. B` only.\n\nMore.", "Matches `a. B` only."),
            ("One of:\n- a\n- b", "One of:"),
            ("Needs v1.2.3", "Needs v1.2.3"),
        ] {
            assert_eq!(
                first_sentence(description).trim_end_matches('.'),
                sentence.trim_end_matches('.')
            );
        }
    }
}
