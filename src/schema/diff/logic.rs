//! Junctors and CEL rules.

use std::collections::HashMap;

use super::definition::differences;
use super::edit::{edit, replaced};
use super::walk::Walk;
use crate::report::Impact;
use crate::rules::Rule;
use crate::schema::crd::{Schema, Validation};
use crate::schema::witness::Harm;
use crate::schema::witness::schema_cursor::Place;
use crate::yaml::{self, Json};

/// The most comparisons spent on lists that are paired member by member.
const PAIRINGS: usize = 10_000;
/// How alike two rules must be to count as one that was edited.
const ALIKE: f64 = 0.6;

/// A branch of a junctor as it is written.
fn written(schema: &Schema) -> Json {
    let number = |limit: Option<f64>| limit.map_or(Json::Null, yaml::number);
    let list = |branches: &[Schema]| branches.iter().map(written).collect::<Json>();
    let keywords = [
        ("type", schema.kind.map(|kind| kind.name()).into()),
        ("required", schema.required.clone().into()),
        ("enum", schema.allowed.clone().into()),
        ("format", schema.format.clone().into()),
        ("pattern", schema.pattern.clone().into()),
        ("minimum", number(schema.minimum)),
        ("exclusiveMinimum", schema.exclusive_minimum.into()),
        ("maximum", number(schema.maximum)),
        ("exclusiveMaximum", schema.exclusive_maximum.into()),
        ("multipleOf", number(schema.multiple_of)),
        ("minLength", schema.length.min.into()),
        ("maxLength", schema.length.max.into()),
        ("minItems", schema.item_count.min.into()),
        ("maxItems", schema.item_count.max.into()),
        ("minProperties", schema.property_count.min.into()),
        ("maxProperties", schema.property_count.max.into()),
        (
            "properties",
            schema
                .properties
                .iter()
                .map(|(name, child)| (name.clone(), written(child)))
                .collect(),
        ),
        ("items", schema.items.as_deref().map(written).into()),
        ("allOf", list(&schema.all_of)),
        ("anyOf", list(&schema.any_of)),
        ("oneOf", list(&schema.one_of)),
        ("not", schema.not.as_deref().map(written).into()),
    ];
    let present = |(key, value): &(&str, Json)| match value {
        Json::Null | Json::Bool(false) => false,
        Json::Array(members) => !members.is_empty(),
        Json::Object(members) => !members.is_empty() || *key != "properties",
        _ => true,
    };
    keywords.into_iter().filter(present).collect()
}

/// Whether every branch of `these` is one of `those`.
fn among(these: &[Schema], those: &[Schema]) -> bool {
    these.len().saturating_mul(those.len()) <= PAIRINGS
        && these.iter().all(|branch| those.contains(branch))
}

impl Walk<'_> {
    pub fn logic(&mut self, at: &Place) {
        self.junctors(at);
        if at.old.validations != at.new.validations {
            self.validations(at);
        }
    }

    fn junctors(&mut self, at: &Place) {
        fn junctors(schema: &Schema) -> [(&'static str, &[Schema]); 4] {
            let not = schema.not.as_deref().map_or(&[][..], std::slice::from_ref);
            [
                ("allOf", &schema.all_of),
                ("anyOf", &schema.any_of),
                ("oneOf", &schema.one_of),
                ("not", not),
            ]
        }
        let (old, new) = (at.old, at.new);
        for ((keyword, before), (_, after)) in junctors(old)
            .into_iter()
            .zip(junctors(new))
            .filter(|(a, b)| a != b)
        {
            let looser = match keyword {
                _ if after.is_empty() => true,
                "allOf" => among(after, before),
                "anyOf" => [before, &old.one_of]
                    .iter()
                    .any(|was| !was.is_empty() && among(was, after)),
                "oneOf" => {
                    before.len() == after.len() && among(before, after) && among(after, before)
                }
                _ => false,
            };
            let shown = |branches: &[Schema]| match branches {
                [] => Json::Null,
                [only] if keyword == "not" => written(only),
                _ => branches.iter().map(written).collect(),
            };
            let change = replaced(
                Rule::JunctorChanged,
                new.lines.of(keyword),
                keyword,
                shown(before),
                shown(after),
            );
            self.judge(at, change, (!looser).then_some(Harm::Keyword(keyword)));
        }
    }

    fn validations(&mut self, at: &Place) {
        fn meaning(validation: &Validation) -> (&str, bool) {
            (&validation.rule, validation.optional_old_self)
        }
        let [before, after] = [at.old, at.new].map(|schema| {
            schema
                .validations
                .iter()
                .map(|it| (meaning(it), it))
                .collect::<HashMap<_, _>>()
        });
        let mut gone: Vec<_> = at
            .old
            .validations
            .iter()
            .filter(|it| !after.contains_key(&meaning(it)))
            .collect();
        let added = at
            .new
            .validations
            .iter()
            .filter(|it| !before.contains_key(&meaning(it)))
            .count();
        let (one_for_one, few) = (
            added == 1 && gone.len() == 1,
            added.saturating_mul(gone.len()) <= PAIRINGS,
        );
        let (recorded, line) = (
            self.changes.len(),
            at.new.lines.of(crate::schema::crd::VALIDATIONS),
        );
        for new in &at.new.validations {
            if let Some(old) = before.get(&meaning(new)) {
                self.rule_wording(at, old, new);
                continue;
            }
            let likeness = |old: &Validation| match old.wording.get("message") {
                Some(message) if Some(message) == new.wording.get("message") => 1.0,
                _ => strsim::sorensen_dice(&old.rule, &new.rule),
            };
            let scored = gone
                .iter()
                .enumerate()
                .take_while(|_| few)
                .map(|(index, old)| (index, likeness(old)));
            let nearest = scored
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|(_, score)| one_for_one || *score >= ALIKE);
            let old = nearest.map(|(index, _)| gone.remove(index));
            let rule = if old.is_some() {
                Rule::ValidationChanged
            } else {
                Rule::ValidationAdded
            };
            let mut change = replaced(
                rule,
                new.lines.start,
                "rule",
                old.map(|old| old.rule.as_str()),
                new.rule.as_str(),
            );
            if change.old == change.new {
                change.message = format!("optionalOldSelf is now {}", new.optional_old_self);
            }
            self.judge(at, change, Some(Harm::Rule(new)));
        }
        for old in gone {
            self.add(
                at,
                replaced(Rule::ValidationRemoved, line, "rule", old.rule.as_str(), ()),
            );
        }
        if self.changes.len() == recorded {
            let [before, after] = [at.old, at.new].map(|it| {
                it.validations
                    .iter()
                    .map(|it| it.rule.as_str())
                    .collect::<Json>()
            });
            self.judge(
                at,
                edit(Rule::ValidationChanged, line, "rules reordered").values(before, after),
                None,
            );
        }
    }

    fn rule_wording(&mut self, at: &Place, old: &Validation, new: &Validation) {
        for (key, before, after) in differences(&old.wording, &new.wording) {
            let (rule, impact) = match key {
                "message" | "messageExpression" => (Rule::WordingChanged, Impact::Cosmetic),
                // Programs read these two from the error.
                "reason" | "fieldPath" => (Rule::ValidationChanged, Impact::Compatible),
                _ => (Rule::UnexplainedChange, Impact::Risky),
            };
            let change = replaced(
                rule,
                new.lines.start,
                &format!("rule's {key}"),
                before.cloned(),
                after.cloned(),
            );
            self.add(at, change.with_impact(impact));
        }
    }
}
