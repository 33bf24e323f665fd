//! Types, nulls, defaults, enums, bounds, patterns and formats.

use super::delta::{Delta, missing_from, quoted};
use super::key::Key;
use super::walk::SchemaDiff;
use crate::apiserver::{Feature, Format};
use crate::crd::{INT_OR_STRING, Schema, Type};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{Cursor, holds};
use crate::witness::{Breakage, Safety};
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
    let mut shown: Vec<_> = values
        .iter()
        .take(LISTED)
        .map(|value| quoted(value))
        .collect();
    if values.len() > LISTED {
        shown.push(format!("{} more", values.len() - LISTED));
    }
    shown.join(", ")
}

/// A limit on a number, a length or a count.
#[derive(Clone, Copy, PartialEq)]
struct SchemaBound {
    keyword: &'static str,
    limit: Option<f64>,
    exclusive: bool,
}

impl SchemaBound {
    fn all_of(schema: &Schema) -> [Self; 8] {
        let number = |keyword, limit, exclusive| Self {
            keyword,
            limit,
            exclusive,
        };
        let count = |keyword, limit: Option<i64>| number(keyword, limit.map(|it| it as f64), false);
        [
            number("minimum", schema.minimum, schema.exclusive_minimum),
            number("maximum", schema.maximum, schema.exclusive_maximum),
            count("minLength", schema.length.min),
            count("maxLength", schema.length.max),
            count("minItems", schema.item_count.min),
            count("maxItems", schema.item_count.max),
            count("minProperties", schema.property_count.min),
            count("maxProperties", schema.property_count.max),
        ]
    }

    /// Greater for a bound that accepts less.
    fn strictness(self) -> Option<(f64, bool)> {
        let sign = if self.keyword.starts_with("min") {
            1.0
        } else {
            -1.0
        };
        self.limit.map(|limit| (sign * limit, self.exclusive))
    }
}

impl SchemaDiff<'_> {
    /// Compares the types, and says whether values of the old one are rejected.
    pub fn retyped(&mut self, at: &Cursor) -> bool {
        let Cursor { old, new, .. } = *at;
        if old.kind == new.kind && old.int_or_string == new.int_or_string {
            return false;
        }
        let keyword = if old.kind == new.kind {
            INT_OR_STRING
        } else {
            "type"
        };
        let key = Key::at(at, keyword);
        let change = if old.int_or_string && new.int_or_string {
            let what = "beside int-or-string, type";
            Delta::replaced(
                Rule::TypeChanged,
                key,
                what,
                old.kind.map(Type::name),
                new.kind.map(Type::name),
            )
        } else {
            Delta::replaced(
                Rule::TypeChanged,
                key,
                "type",
                type_name(old),
                type_name(new),
            )
        };
        let narrowed = Type::ALL
            .into_iter()
            .any(|kind| holds(old, kind) && !holds(new, kind));
        // Without a type, a format brings a type check of its own.
        let has_format = new.format.as_deref().and_then(Format::named).is_some();
        let may_reject = narrowed || has_format && old.kind != Some(Type::String);
        self.judge(at, change, may_reject.then_some(Breakage::Keyword("type")));
        self.changes
            .last()
            .is_some_and(|change| change.impact == Impact::Breaking)
    }

    pub fn scalars(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        if old.nullable != new.nullable {
            self.nullable(at);
        }
        if old.default != new.default {
            self.default(at);
        }
        if old.allowed != new.allowed {
            self.allowed(at);
        }
        for (before, after) in SchemaBound::all_of(old)
            .into_iter()
            .zip(SchemaBound::all_of(new))
        {
            if before != after {
                self.bound(at, before, after);
            }
        }
        if old.multiple_of != new.multiple_of {
            self.multiple_of(at);
        }
        if old.pattern != new.pattern {
            self.pattern(at);
        }
        if old.format != new.format {
            self.format(at);
        }
    }

    fn multiple_of(&mut self, at: &Cursor) {
        let keyword = "multipleOf";
        let change = Delta::replaced(
            Rule::MultipleOfChanged,
            Key::at(at, keyword),
            keyword,
            at.old.multiple_of.map(yaml::number),
            at.new.multiple_of.map(yaml::number),
        );
        self.judge(
            at,
            change,
            at.new
                .multiple_of
                .is_some()
                .then_some(Breakage::Keyword(keyword)),
        );
    }

    fn pattern(&mut self, at: &Cursor) {
        let before = at.old.pattern.as_deref();
        let after = at.new.pattern.as_deref();
        let rule = match (before, after) {
            (None, _) => Rule::PatternAdded,
            (_, None) => Rule::PatternRemoved,
            _ => Rule::PatternChanged,
        };
        let change = Delta::replaced(rule, Key::at(at, "pattern"), "pattern", before, after);
        self.judge(
            at,
            change,
            after.is_some().then_some(Breakage::Keyword("pattern")),
        );
    }

    fn nullable(&mut self, at: &Cursor) {
        let key = Key::at(at, "nullable");
        if at.old.nullable {
            let change =
                Delta::new(Rule::NullableRemoved, key, "no longer nullable").values(true, false);
            self.judge(at, change, Some(Breakage::Null));
        } else if at.old.default.is_some() {
            let change = Delta::new(
                Rule::NullableAdded,
                key,
                "now nullable: the default no longer replaces a null",
            );
            self.add(at, change.values(false, true).with_impact(Impact::Risky));
        } else {
            self.add(
                at,
                Delta::new(Rule::NullableAdded, key, "now nullable").values(false, true),
            );
        }
    }

    fn allowed(&mut self, at: &Cursor) {
        let before = &at.old.allowed;
        let after = &at.new.allowed;
        let gone = missing_from(before, after);
        let added = missing_from(after, before);
        let (rule, message) = if after.is_empty() {
            (Rule::EnumWidened, "enum removed".to_owned())
        } else if before.is_empty() {
            (
                Rule::EnumNarrowed,
                format!("enum added: {}", listed(&added)),
            )
        } else if gone.is_empty() {
            (Rule::EnumWidened, format!("enum gained {}", listed(&added)))
        } else if added.is_empty() {
            (Rule::EnumNarrowed, format!("enum lost {}", listed(&gone)))
        } else {
            (
                Rule::EnumNarrowed,
                format!("enum lost {} and gained {}", listed(&gone), listed(&added)),
            )
        };
        let shown = |members: &[Json]| (!members.is_empty()).then(|| members.to_vec());
        let change =
            Delta::new(rule, Key::at(at, "enum"), message).values(shown(before), shown(after));
        self.judge(
            at,
            change,
            (rule == Rule::EnumNarrowed).then_some(Breakage::Keyword("enum")),
        );
    }

    fn bound(&mut self, at: &Cursor, before: SchemaBound, after: SchemaBound) {
        let keyword = after.keyword;
        let tighter = after.strictness() > before.strictness();
        let rule = if tighter {
            Rule::BoundTightened
        } else {
            Rule::BoundLoosened
        };
        let key = match keyword {
            _ if before.exclusive == after.exclusive => Key::at(at, keyword),
            "minimum" => Key::at(at, "exclusiveMinimum"),
            _ => Key::at(at, "exclusiveMaximum"),
        };
        let plain = Delta::replaced(
            rule,
            Key {
                line: at.new.lines.of(keyword),
                ..key
            },
            keyword,
            before.limit.map(yaml::number),
            after.limit.map(yaml::number),
        );
        let kind = if after.exclusive {
            "exclusive"
        } else {
            "inclusive"
        };
        let change = if before.exclusive == after.exclusive {
            plain
        } else if before.limit == after.limit {
            let message = format!("{keyword} {} is now {kind}", plain.new);
            plain
                .with_message(message)
                .values(before.exclusive, after.exclusive)
        } else {
            let message = format!("{} ({kind})", plain.message);
            plain.with_message(message)
        };
        // The server overflows on a bound beyond int64, so a looser one may reject more.
        let overflows = after
            .limit
            .is_some_and(|limit| limit.abs() >= i64::MAX as f64);
        // Against an integer it truncates the bound, so `< 1.5` is tighter than `<= 1`.
        let truncated = after.exclusive && !before.exclusive && after.limit.is_some();
        self.judge(
            at,
            change,
            (tighter || overflows || truncated).then_some(Breakage::Keyword(keyword)),
        );
    }

    fn format(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        let key = Key::at(at, "format");
        let change = Delta::replaced(
            Rule::FormatChanged,
            key,
            "format",
            old.format.clone(),
            new.format.clone(),
        );
        // The server ignores dashes in the name.
        let name = |schema: &Schema| schema.format.as_ref().map(|name| name.replace('-', ""));
        if name(old) == name(new) {
            return self.judge(at, change, None);
        }
        match name(new).as_deref() {
            None => self.judge(at, change, None),
            Some("int32") if new.kind == Some(Type::Integer) => {
                let range = Breakage::Outside(i32::MIN.into(), i32::MAX.into());
                self.recent_format(at, change, range, Feature::NumberFormats);
            }
            Some("float") if new.kind == Some(Type::Number) => {
                let range = Breakage::Outside(f32::MIN.into(), f32::MAX.into());
                self.recent_format(at, change, range, Feature::NumberFormats);
            }
            Some("k8sshortname" | "k8slongname") if holds(old, Type::String) => {
                self.recent_format(
                    at,
                    change,
                    Breakage::Keyword("format"),
                    Feature::NameFormats,
                );
            }
            Some(_) => self.judge(at, change, Some(Breakage::Keyword("format"))),
        }
    }

    /// A format that Kubernetes ignores in releases that lack `feature`.
    fn recent_format(&mut self, at: &Cursor, change: Delta, breakage: Breakage, feature: Feature) {
        let safety = self.search.ask(at, breakage);
        if matches!(safety, Safety::Safe) {
            return self.judge(at, change, None);
        }
        let message = format!(
            "{}, which Kubernetes enforces from {}",
            change.message,
            feature.since()
        );
        let change = change.with_message(message);
        let change = match feature.works_on(self.search.kube) {
            None => change.with_impact(Impact::Risky),
            Some(false) => change.with_impact(Impact::Compatible),
            Some(true) => change.judged(safety, Impact::Compatible),
        };
        self.add(at, change);
    }
}
