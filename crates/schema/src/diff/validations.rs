//! The CEL rules of `x-kubernetes-validations`.

use std::collections::HashMap;

use super::definition::differences;
use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::{Schema, VALIDATIONS, Validation};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::Breakage;
use crate::witness::schema_cursor::Cursor;
use crate::yaml::Json;

/// The most comparisons spent on pairing removed rules with added ones.
const PAIRINGS: usize = 10_000;
/// How alike two rules must be to count as one that was edited.
const ALIKE: f64 = 0.6;

/// The parts of a rule that decide what it accepts.
fn meaning(validation: &Validation) -> (&str, bool) {
    (&validation.rule, validation.optional_old_self)
}

fn by_meaning(schema: &Schema) -> HashMap<(&str, bool), &Validation> {
    schema
        .validations
        .iter()
        .map(|it| (meaning(it), it))
        .collect()
}

/// Takes the rule that `new` is most likely an edit of, if it is at least `threshold` alike.
fn take_most_alike<'a>(
    gone: &mut Vec<&'a Validation>,
    new: &Validation,
    threshold: f64,
) -> Option<&'a Validation> {
    let likeness = |old: &Validation| match old.wording.get("message") {
        Some(message) if Some(message) == new.wording.get("message") => 1.0,
        _ => strsim::sorensen_dice(&old.rule, &new.rule),
    };
    let scores = gone.iter().map(|old| likeness(old)).enumerate();
    let (index, score) = scores.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (score >= threshold).then(|| gone.remove(index))
}

fn edited(old: Option<&Validation>, new: &Validation) -> Delta {
    let key = Key {
        old: old.map(|old| old.lines.start),
        ..Key::added("rule", new.lines.start)
    };
    let Some(old) = old else {
        return Delta::replaced(Rule::ValidationAdded, key, "rule", (), new.rule.as_str());
    };
    let change = Delta::replaced(
        Rule::ValidationChanged,
        key,
        "rule",
        old.rule.as_str(),
        new.rule.as_str(),
    );
    if old.rule == new.rule {
        change.with_message(format!("optionalOldSelf is now {}", new.optional_old_self))
    } else {
        change
    }
}

impl SchemaDiff<'_> {
    pub fn validations(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        if old.validations == new.validations {
            return;
        }
        let before = by_meaning(old);
        let after = by_meaning(new);
        let mut gone: Vec<_> = old
            .validations
            .iter()
            .filter(|it| !after.contains_key(&meaning(it)))
            .collect();
        let added = after.keys().filter(|it| !before.contains_key(it)).count();
        let threshold = if added == 1 && gone.len() == 1 {
            0.0
        } else {
            ALIKE
        };
        let can_pair = added.saturating_mul(gone.len()) <= PAIRINGS;
        let recorded = self.changes.len();
        for rule in &new.validations {
            if let Some(same) = before.get(&meaning(rule)) {
                self.rule_wording(at, same, rule);
                continue;
            }
            let earlier = if can_pair {
                take_most_alike(&mut gone, rule, threshold)
            } else {
                None
            };
            self.judge(at, edited(earlier, rule), Some(Breakage::Rule(rule)));
        }
        let key = || Key::at(at, VALIDATIONS);
        for rule in gone {
            self.add(
                at,
                Delta::replaced(
                    Rule::ValidationRemoved,
                    key(),
                    "rule",
                    rule.rule.as_str(),
                    (),
                ),
            );
        }
        if self.changes.len() == recorded {
            let texts = |schema: &Schema| -> Json {
                schema
                    .validations
                    .iter()
                    .map(|it| it.rule.as_str())
                    .collect()
            };
            let change = Delta::new(Rule::ValidationChanged, key(), "rules reordered");
            self.judge(at, change.values(texts(old), texts(new)), None);
        }
    }

    fn rule_wording(&mut self, at: &Cursor, old: &Validation, new: &Validation) {
        for (key, before, after) in differences(&old.wording, &new.wording) {
            let (rule, impact) = match key {
                "message" | "messageExpression" => (Rule::WordingChanged, Impact::Cosmetic),
                // Programs read these two from the error.
                "reason" | "fieldPath" => (Rule::ValidationChanged, Impact::Compatible),
                _ => (Rule::UnexplainedChange, Impact::Risky),
            };
            let change = Delta::replaced(
                rule,
                Key::near(new.lines.start),
                &format!("rule's {key}"),
                before.cloned(),
                after.cloned(),
            );
            self.add(at, change.with_impact(impact));
        }
    }
}
