//! Types, nulls, defaults, enums, bounds, patterns and formats.

use super::edit::{edit, missing_from, quoted, replaced};
use super::walk::Walk;
use crate::report::Impact;
use crate::rules::Rule;
use crate::schema::crd::{Schema, Type};
use crate::schema::witness::schema_cursor::{Place, holds};
use crate::schema::witness::{Harm, Verdict};
use crate::yaml::{self, Json};

/// The enum values that a message lists.
const LISTED: usize = 5;

pub fn type_name(schema: &Schema) -> &'static str {
    if schema.int_or_string {
        "int-or-string"
    } else {
        schema.kind.map_or("any", Type::name)
    }
}

fn listed(values: &[&Json]) -> String {
    let more = values
        .len()
        .checked_sub(LISTED)
        .filter(|more| *more > 0)
        .map(|more| format!("{more} more"));
    values
        .iter()
        .take(LISTED)
        .map(|value| quoted(value))
        .chain(more)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Walk<'_> {
    /// Compares the types, and says whether values of the old one are rejected.
    pub fn retyped(&mut self, at: &Place) -> bool {
        let (old, new) = (at.old, at.new);
        if (old.kind, old.int_or_string) == (new.kind, new.int_or_string) {
            return false;
        }
        let narrowed = Type::ALL
            .into_iter()
            .any(|kind| holds(old, kind) && !holds(new, kind));
        let mut change = replaced(
            Rule::TypeChanged,
            new.lines.of("type"),
            "type",
            type_name(old),
            type_name(new),
        );
        if old.int_or_string && new.int_or_string {
            let [before, after] = [old, new].map(|schema| schema.kind.map(Type::name));
            change = replaced(
                Rule::TypeChanged,
                new.lines.of("type"),
                "beside int-or-string, type",
                before,
                after,
            );
        }
        self.judge(at, change, narrowed.then_some(Harm::Keyword("type")));
        self.changes
            .last()
            .is_some_and(|change| change.impact == Impact::Breaking)
    }

    pub fn scalars(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        if old.nullable != new.nullable {
            self.nullable(at);
        }
        if old.default != new.default {
            let rule = match (&old.default, &new.default) {
                (None, _) => Rule::DefaultAdded,
                (_, None) => Rule::DefaultRemoved,
                _ => Rule::DefaultChanged,
            };
            let [before, after] = [old, new].map(|schema| schema.default.as_deref().cloned());
            let change = replaced(rule, new.lines.of("default"), "default", before, after);
            self.add(at, change.shown_by(self.search.trip(at)));
        }
        if old.allowed != new.allowed {
            self.allowed(at);
        }
        self.bounds(at);
        if old.multiple_of != new.multiple_of {
            let [before, after] = [old, new].map(|schema| schema.multiple_of.map(yaml::number));
            let change = replaced(
                Rule::MultipleOfChanged,
                new.lines.of("multipleOf"),
                "multipleOf",
                before,
                after,
            );
            self.judge(
                at,
                change,
                new.multiple_of.map(|_| Harm::Keyword("multipleOf")),
            );
        }
        if old.pattern != new.pattern {
            let rule = match (&old.pattern, &new.pattern) {
                (None, _) => Rule::PatternAdded,
                (_, None) => Rule::PatternRemoved,
                _ => Rule::PatternChanged,
            };
            let change = replaced(
                rule,
                new.lines.of("pattern"),
                "pattern",
                old.pattern.clone(),
                new.pattern.clone(),
            );
            self.judge(
                at,
                change,
                new.pattern.as_ref().map(|_| Harm::Keyword("pattern")),
            );
        }
        if old.format != new.format {
            self.format(at);
        }
    }

    fn nullable(&mut self, at: &Place) {
        let line = at.new.lines.of("nullable");
        if at.old.nullable {
            let change =
                edit(Rule::NullableRemoved, line, "no longer nullable").values(true, false);
            self.judge(at, change, Some(Harm::Null));
        } else if at.old.default.is_some() {
            let change = edit(
                Rule::NullableAdded,
                line,
                "now nullable: the default no longer replaces a null",
            );
            self.add(at, change.values(false, true).with_impact(Impact::Risky));
        } else {
            self.add(
                at,
                edit(Rule::NullableAdded, line, "now nullable").values(false, true),
            );
        }
    }

    fn allowed(&mut self, at: &Place) {
        let (before, after) = (&at.old.allowed, &at.new.allowed);
        let (gone, added) = (missing_from(before, after), missing_from(after, before));
        let (rule, message) = match (gone.is_empty(), added.is_empty()) {
            _ if after.is_empty() => (Rule::EnumWidened, "enum removed".to_owned()),
            _ if before.is_empty() => (
                Rule::EnumNarrowed,
                format!("enum added: {}", listed(&added)),
            ),
            (true, _) => (Rule::EnumWidened, format!("enum gained {}", listed(&added))),
            (false, true) => (Rule::EnumNarrowed, format!("enum lost {}", listed(&gone))),
            (false, false) => (
                Rule::EnumNarrowed,
                format!("enum lost {} and gained {}", listed(&gone), listed(&added)),
            ),
        };
        let [before, after] =
            [before, after].map(|values| (!values.is_empty()).then(|| values.clone()));
        let change = edit(rule, at.new.lines.of("enum"), message).values(before, after);
        self.judge(
            at,
            change,
            (rule == Rule::EnumNarrowed).then_some(Harm::Keyword("enum")),
        );
    }

    fn bounds(&mut self, at: &Place) {
        let limits = |schema: &Schema| {
            let count = |limit: Option<i64>| (limit.map(|limit| limit as f64), false);
            [
                ("minimum", (schema.minimum, schema.exclusive_minimum)),
                ("maximum", (schema.maximum, schema.exclusive_maximum)),
                ("minLength", count(schema.length.min)),
                ("maxLength", count(schema.length.max)),
                ("minItems", count(schema.item_count.min)),
                ("maxItems", count(schema.item_count.max)),
                ("minProperties", count(schema.property_count.min)),
                ("maxProperties", count(schema.property_count.max)),
            ]
        };
        let pairs = limits(at.old).into_iter().zip(limits(at.new));
        for ((keyword, before), (_, after)) in pairs.filter(|(before, after)| before != after) {
            let sign = if keyword.starts_with("min") {
                1.0
            } else {
                -1.0
            };
            let strictness = |(limit, exclusive): (Option<f64>, bool)| {
                limit.map(|limit| (sign * limit, exclusive))
            };
            let tighter = strictness(after) > strictness(before);
            // The server overflows on a bound beyond int64, so a looser one may reject more.
            let overflows = after.0.is_some_and(|limit| limit.abs() >= i64::MAX as f64);
            let [was, now] = [before, after].map(|(limit, _)| limit.map(yaml::number));
            let rule = if tighter {
                Rule::BoundTightened
            } else {
                Rule::BoundLoosened
            };
            let mut change = replaced(rule, at.new.lines.of(keyword), keyword, was, now);
            if before.1 != after.1 {
                let kind = if after.1 { "exclusive" } else { "inclusive" };
                change = match before.0 == after.0 {
                    true => edit(
                        rule,
                        at.new.lines.of(keyword),
                        format!("{keyword} {} is now {kind}", change.new),
                    )
                    .values(before.1, after.1),
                    false => edit(
                        rule,
                        at.new.lines.of(keyword),
                        format!("{} ({kind})", change.message),
                    )
                    .values(change.old, change.new),
                };
            }
            // Against an integer a bound is truncated, which can undo a loosening.
            let truncated = after.1 && !before.1 && after.0.is_some();
            self.judge(
                at,
                change,
                (tighter || overflows || truncated).then_some(Harm::Keyword(keyword)),
            );
        }
    }

    fn format(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        let mut change = replaced(
            Rule::FormatChanged,
            new.lines.of("format"),
            "format",
            old.format.clone(),
            new.format.clone(),
        );
        let [before, after] =
            [old, new].map(|schema| schema.format.as_ref().map(|name| name.replace('-', "")));
        let (range, release) = match after.as_deref() {
            _ if after.is_none() || before == after => return self.judge(at, change, None),
            Some("int32") if new.kind == Some(Type::Integer) => {
                (Some((i32::MIN.into(), i32::MAX.into())), "1.36")
            }
            Some("float") if new.kind == Some(Type::Number) => {
                (Some((f32::MIN.into(), f32::MAX.into())), "1.36")
            }
            Some("k8sshortname" | "k8slongname") if holds(old, Type::String) => (None, "1.35"),
            _ => return self.judge(at, change, Some(Harm::Keyword("format"))),
        };
        if range.is_some_and(|(min, max)| {
            matches!(self.search.ask(at, Harm::Outside(min, max)), Verdict::Safe)
        }) {
            return self.judge(at, change, None);
        }
        change.message += &format!(", which Kubernetes enforces from {release}");
        self.add(at, change.with_impact(Impact::Risky));
    }
}
