//! Decides whether an edit breaks a valid value: with a witness, with a proof, or not at all.

use super::breakage::{self, Breakage};
use super::build_resource::Attempt;
use super::candidates::{Candidates, Depth, Subschema};
use super::example::{Example, descend, summary};
use super::partition::{Partition, Presence};
use super::schema_cursor::Cursor;
use super::search::{WhichCrd, WitnessSearch};
use crate::cel::{self, Claim};
use crate::change::Witness;
use crate::crd::{LIST_TYPE, Schema, Step, Type, Validation};
use crate::yaml::Json;

/// Offending values that are tried in a complete object.
const EXAMPLES: usize = 6;
/// Values that are tried in pairs, for a transition rule.
const PAIRED: usize = 32;

pub enum Safety {
    /// Proven: the breakage meets no object that the old CRD stores intact.
    Safe,
    Undecided,
    /// It meets some value. The witness is missing if no complete object could be built around that.
    Harmful(Option<Witness>),
}

/// A breakage at a place, looked for among the values of that place or of an ancestor.
struct Question<'a> {
    at: &'a Cursor<'a>,
    breakage: Breakage<'a>,
    /// The place whose values are tried.
    around: &'a Cursor<'a>,
    /// From `around` down to `at`, each with the place that it starts from.
    steps: Vec<(Step<&'a str>, &'a Cursor<'a>)>,
    partition: Partition,
}

impl<'a> Question<'a> {
    fn new(at: &'a Cursor<'a>, breakage: Breakage<'a>, partition: Partition) -> Self {
        Self {
            at,
            breakage,
            around: at,
            steps: Vec::new(),
            partition,
        }
    }

    /// Moves up to the next ancestor whose own constraints could forbid the value, or ask for more around it.
    fn widen(&mut self) -> bool {
        for (parent, step) in self.around.ancestors() {
            self.partition = std::mem::take(&mut self.partition).under(step);
            self.steps.insert(0, (step, parent));
            self.around = parent;
            if constrains(parent, step) {
                return true;
            }
        }
        false
    }

    fn summary(&self, part: &Example) -> String {
        let summary = summary(self.at, part);
        match self.breakage {
            Breakage::Required(name) | Breakage::InvalidDefault(name) => {
                format!("{summary}, without `{name}`")
            }
            _ => summary,
        }
    }
}

/// What came of trying one value of each class.
#[derive(Default)]
struct Exploration {
    /// Valid values that break, each with its summary.
    examples: Vec<(Example, String)>,
    /// Whether some class was left out or could not be judged.
    open: bool,
}

impl WitnessSearch<'_> {
    pub fn ask(&self, at: &Cursor, breakage: Breakage) -> Safety {
        let safety = self.ask_with(at, breakage, || breakage.partition(at));
        match (safety, breakage) {
            (Safety::Safe, Breakage::Rule(new))
                if cel::may_exceed_call_limit(new, at.old, at.new, at.is_root()) =>
            {
                Safety::Undecided
            }
            (safety, _) => safety,
        }
    }

    fn ask_with(
        &self,
        at: &Cursor,
        breakage: Breakage,
        partition: impl Fn() -> Partition,
    ) -> Safety {
        self.budget.next_question();
        // Ratcheting forgives a rule that is false, but not one that ends in an error.
        let is_forgiving = self.is_ratcheted_at(at) && !breakage.is_transition();
        let claim = if is_forgiving {
            Claim::HasValue
        } else {
            Claim::Passes
        };
        // A field that the preferred version lacks is found by the comparison of what each version keeps.
        let is_elsewhere = self.is_for_kubectl() && matches!(breakage, Breakage::Lost);
        if is_elsewhere || breakage.is_ruled_out(at, claim) {
            return Safety::Safe;
        }
        self.decide(Question::new(at, breakage, partition()))
    }

    /// What becomes of each unchanged rule that reads the value at `at`, which it now sees as another type.
    pub fn ask_rules_that_read(&self, at: &Cursor) -> Vec<Safety> {
        let is_text_or_number = |schema: &Schema| {
            cel::is_text(schema) || matches!(schema.kind, Some(Type::Integer | Type::Number))
        };
        let keeps_classes = is_text_or_number(at.old) && is_text_or_number(at.new);
        let path = at.steps();
        let mut found = Vec::new();
        let holders = std::iter::once(at).chain(at.ancestors().map(|(ancestor, _)| ancestor));
        for (height, holder) in holders.enumerate() {
            let steps = &path[path.len() - height..];
            for rule in &holder.new.validations {
                let breakage = Breakage::Rule(rule);
                if !holder
                    .old
                    .validations
                    .iter()
                    .any(|old| old.rule == rule.rule)
                    || !Partition::of_rule(&rule.rule).reads(steps)
                {
                    continue;
                }
                found.push(self.ask_with(holder, breakage, || {
                    let mut partition = breakage.partition(holder);
                    if !keeps_classes || !partition.is_exact() {
                        let value = Partition {
                            read_by_rule: true,
                            ..Partition::opaque()
                        };
                        partition.merge(
                            steps
                                .iter()
                                .rev()
                                .fold(value, |partition, step| partition.under(*step)),
                        );
                    }
                    partition
                }));
            }
        }
        found
    }

    /// Looks for an object that lacks the field at `at`, and that its new default, or the lack of one, makes invalid.
    pub fn default_witness(&self, at: &Cursor) -> Option<Witness> {
        self.budget.next_question();
        let Some((parent, Step::Field(name))) = at.parent else {
            return None;
        };
        let is_transition = |rule: &Validation| cel::get(&rule.rule).is_transition();
        if at.new.default.is_some()
            && at
                .new
                .validations
                .iter()
                .any(|rule| is_transition(rule) && at.old.validations.contains(rule))
            && let Safety::Harmful(Some(witness)) = self.ask(parent, Breakage::SetOverDefault(name))
        {
            return Some(witness);
        }
        let mut without_field = Partition::absent();
        let path = at.steps();
        for (level, (ancestor, step)) in at.ancestors().enumerate() {
            without_field = without_field.under(step);
            let mut breakages = Breakage::unchanged_constraints(ancestor, step);
            let steps = &path[path.len() - level - 1..];
            breakages.retain(|it| match it {
                Breakage::Rule(rule) => {
                    cel::get(&rule.rule)
                        .tree()
                        .is_none_or(|tree| tree.may_read(name))
                        && it.partition(ancestor).reads(steps)
                }
                _ => true,
            });
            if level == 0 && at.new.default.is_some() {
                breakages.push(Breakage::InvalidDefault(name));
            } else if level == 0 && ancestor.old.requires(name) {
                breakages.push(Breakage::Required(name));
            }
            for breakage in breakages {
                let mut partition = breakage.partition(ancestor);
                partition.merge(without_field.clone());
                if matches!(breakage, Breakage::Keyword(LIST_TYPE)) {
                    // An item without the field collides with one that spells the default out.
                    partition.each(&|place| {
                        if place.presence == Presence::Absent {
                            *place = Partition::opaque();
                        }
                    });
                }
                if let Some(default) = &at.new.default {
                    breakage::hint(&mut partition, default);
                }
                // A new default is risky anyway, so no proof is needed, and a quick look that finds nothing is enough.
                let question = Question::new(ancestor, breakage, partition);
                if !self.explore(&question, Depth::Quick).examples.is_empty()
                    && let Safety::Harmful(Some(witness)) = self.decide(question)
                {
                    return Some(witness);
                }
            }
        }
        None
    }

    fn decide(&self, mut question: Question) -> Safety {
        let mut depths = &[Depth::Quick, Depth::Thorough][..];
        loop {
            // Whether a value breaks that nothing around it is known to forbid.
            let mut breaks = false;
            for depth in depths {
                let found = self.explore(&question, *depth);
                if found.examples.is_empty() && !found.open {
                    return Safety::Safe;
                }
                breaks |= !found.examples.is_empty();
                for (example, summary) in found.examples {
                    let Some(whole) = self.complete(question.around, &example) else {
                        continue;
                    };
                    match self.witness(question.at, question.breakage, whole, summary) {
                        Attempt::Shown(witness) => return Safety::Harmful(Some(witness)),
                        Attempt::Hidden => return Safety::Harmful(None),
                        Attempt::Harmless => breaks = false,
                        Attempt::NotBuilt => {}
                    }
                }
            }
            if !question.widen() || self.budget.is_spent() {
                // A removed field is lost even if no object could be built to show it.
                let is_harmful = breaks || matches!(question.breakage, Breakage::Lost);
                return if is_harmful {
                    Safety::Harmful(None)
                } else {
                    Safety::Undecided
                };
            }
            depths = &[Depth::Thorough];
        }
    }

    fn explore(&self, question: &Question, depth: Depth) -> Exploration {
        let node = Subschema::old_at(question.around);
        // Any value shows a loss, so the classes are only needed if the plainest will not do.
        let candidates = if matches!(question.breakage, Breakage::Lost) && depth == Depth::Quick {
            Candidates::of_classes(vec![self.sample(node)], false)
        } else {
            self.values(node, &question.partition, depth)
        };
        let mut found = Exploration {
            examples: Vec::new(),
            open: !candidates.complete,
        };
        let mut writes: Vec<_> = candidates.list.iter().map(|value| (value, None)).collect();
        if question.breakage.is_transition()
            && !self.is_for_kubectl()
            && !candidates.list.is_empty()
        {
            writes.extend(updates(&candidates.list));
            let in_collection = question
                .steps
                .iter()
                .any(|(step, _)| !matches!(step, Step::Field(_)));
            found.open |= candidates.list.len() > PAIRED || in_collection;
        }
        for (value, updated) in writes {
            if found.examples.len() == EXAMPLES || self.budget.is_spent() {
                found.open = true;
                break;
            }
            let Some((part, sure)) = self.offending_part(question, value, updated) else {
                continue;
            };
            let write = match updated {
                Some(updated) => self.write(WhichCrd::Old, node, updated, Some(value)),
                None => self.write(WhichCrd::Old, node, value, None),
            };
            let both_valid = |updated| self.keeps(node, value) && self.keeps(node, updated);
            if sure && write.intact() && updated.is_none_or(both_valid) {
                let example = Example {
                    value: value.clone(),
                    updated: updated.cloned(),
                };
                found.examples.push((example, question.summary(&part)));
            } else if !(candidates.singletons && write.rejection().is_some()) {
                // Another value of this class may be valid.
                found.open = true;
            }
        }
        found
    }

    /// The part of a value that breaks, and whether it surely does.
    fn offending_part(
        &self,
        question: &Question,
        value: &Json,
        updated: Option<&Json>,
    ) -> Option<(Example, bool)> {
        let parts = descend(value, &question.steps).into_iter().cloned();
        let parts: Vec<Example> = match updated {
            None => parts
                .map(|value| Example {
                    value,
                    updated: None,
                })
                .collect(),
            Some(updated) => parts
                .zip(descend(updated, &question.steps))
                .map(|(value, updated)| Example {
                    value,
                    updated: Some(updated.clone()),
                })
                .collect(),
        };
        let mut doubtful = None;
        for part in parts {
            match self.breaks(question.at, question.breakage, &part) {
                Some(true) => return Some((part, true)),
                Some(false) => {}
                None => doubtful = doubtful.or(Some((part, false))),
            }
        }
        doubtful
    }
}

/// Each of the first values with each other as its update: real changes first, and of those the plainest.
fn updates(values: &[Json]) -> Vec<(&Json, Option<&Json>)> {
    let count = values.len().min(PAIRED);
    let mut pairs: Vec<_> = (0..count)
        .flat_map(|from| (0..count).map(move |to| (from, to)))
        .collect();
    pairs.sort_by_key(|(from, to)| (from == to, from + to));
    pairs
        .into_iter()
        .map(|(from, to)| (&values[from], Some(&values[to])))
        .collect()
}

/// Whether the old schema of a place limits what is one step below it.
fn constrains(parent: &Cursor, step: Step<&str>) -> bool {
    let old = parent.old;
    !old.allowed.is_empty()
        || old.item_count.max == Some(0)
        || old.property_count.max == Some(0)
        || Partition::of_junctors(old).reaches(step)
        || old
            .validations
            .iter()
            .any(|validation| Partition::of_rule(&validation.rule).reaches(step))
}
