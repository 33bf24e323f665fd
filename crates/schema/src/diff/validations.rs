//! The CEL rules of `x-kubernetes-validations`.

use std::collections::{BTreeSet, HashMap, HashSet};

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

/// How likely it is that `new` is an edit of `old`, if that is likely at all.
fn likeness(old: &Validation, new: &Validation) -> Option<f64> {
    let message = old.wording.get("message");
    let has_same_message = message.is_some() && message == new.wording.get("message");
    let [before, after] = [old, new].map(|it| fields_read(&it.rule));
    let is_about_same = before.is_subset(&after) || after.is_subset(&before);
    let text = strsim::sorensen_dice(&old.rule, &new.rule);
    let signs = u8::from(has_same_message) + u8::from(before == after);
    (has_same_message || (is_about_same && text >= ALIKE)).then_some(f64::from(signs) + text)
}

/// The names that follow `self.` in a rule.
fn fields_read(rule: &str) -> BTreeSet<&str> {
    let is_end = |letter: char| !letter.is_alphanumeric() && !"_?".contains(letter);
    let tails = rule.split("self.").skip(1);
    tails.filter_map(|tail| tail.split(is_end).next()).collect()
}

/// For each added rule that is an edit, the index of the rule that it was. The likeliest pairs are made first.
fn pairs(gone: &[&Validation], added: &[&Validation]) -> HashMap<usize, usize> {
    if gone.len() == 1 && added.len() == 1 {
        return [(0, 0)].into();
    }
    let mut scored = Vec::new();
    // Among very many, an edited rule is looked for near its old place.
    let reach = PAIRINGS / added.len().max(1) / 2;
    for (now, new) in added.iter().enumerate() {
        let near = gone.iter().enumerate().skip(now.saturating_sub(reach));
        for (was, old) in near.take(2 * reach + 1) {
            scored.extend(likeness(old, new).map(|score| (score, now, was)));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut pairs, mut taken) = (HashMap::new(), HashSet::new());
    for (_, now, was) in scored {
        if !pairs.contains_key(&now) && taken.insert(was) {
            pairs.insert(now, was);
        }
    }
    pairs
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
        let (mut gone, mut added) = (Vec::new(), Vec::new());
        gone.extend(
            old.validations
                .iter()
                .filter(|it| !after.contains_key(&meaning(it))),
        );
        let recorded = self.changes.len();
        for rule in &new.validations {
            match before.get(&meaning(rule)) {
                Some(same) => self.rule_wording(at, same, rule),
                None => added.push(rule),
            }
        }
        let pairs = pairs(&gone, &added);
        for (index, rule) in added.into_iter().enumerate() {
            let earlier = pairs.get(&index).map(|&was| gone[was]);
            self.judge(at, edited(earlier, rule), Some(Breakage::Rule(rule)));
        }
        let key = || Key::at(at, VALIDATIONS);
        let paired: HashSet<usize> = pairs.into_values().collect();
        let removed = gone.iter().enumerate();
        for (_, rule) in removed.filter(|(index, _)| !paired.contains(index)) {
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
