//! Searches for an object whose fate differs under two schemas.
//!
//! An edit names a place and a [`Harm`]. The constraints there split the old schema's values into classes, and the
//! write model is run on one value of each. If one that was valid is hurt, an object is built around it. If none is,
//! and the classes cover everything, that is a proof.

mod budget;
mod build_resource;
mod harm;
mod isolate;
mod lists;
mod object_candidates;
mod partition;
mod rule;
mod scalars;
pub mod schema_cursor;
mod values;

pub use budget::Budget;
use build_resource::{Example, Trial, descend, summary};
pub use harm::Harm;
use partition::{Focus, Presence};
use schema_cursor::{Identity, Place, Step};
use values::{Depth, Node};

use crate::report::Witness;
use crate::schema::crd::{Crd, LIST_TYPE};
use crate::yaml::Json;

/// Offending values that are tried in a complete object.
const EXAMPLES: usize = 6;
/// Values that are tried in pairs, for a transition rule.
const PAIRED: usize = 32;

pub enum Verdict {
    /// Proven: no object that the old CRD stores intact comes to this harm.
    Safe,
    Undecided,
    /// Some value does. The witness is missing if no complete object could be built around it.
    Harmful(Option<Witness>),
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Old,
    New,
}

/// The objects of one API version, under two CRDs.
pub struct Search<'a> {
    old: &'a Crd,
    new: Option<&'a Crd>,
    version: &'a str,
    pub identity: Identity,
    budget: &'a Budget,
}

/// A harm at a place, looked for among the values of that place or of one around it.
struct Question<'a> {
    at: &'a Place<'a>,
    harm: Harm<'a>,
    around: &'a Place<'a>,
    /// From `around` down to `at`, each with the place that it starts from.
    steps: Vec<(Step<'a>, &'a Place<'a>)>,
    focus: Focus,
}

#[derive(Default)]
struct Findings {
    /// Valid values that are hurt, each with its summary.
    examples: Vec<(Example, String)>,
    /// Whether some class was left out or could not be judged.
    open: bool,
}

impl<'a> Search<'a> {
    pub fn new(old: &'a Crd, new: Option<&'a Crd>, version: &'a str, budget: &'a Budget) -> Self {
        Self {
            old,
            new,
            version,
            identity: Identity::of(old, version),
            budget,
        }
    }

    pub fn ask(&self, at: &Place, harm: Harm) -> Verdict {
        self.budget.next_question();
        if harm.is_ruled_out(at) {
            return Verdict::Safe;
        }
        self.decide(at, harm, harm.focus(at))
    }

    /// Looks for an object that lacks the field at `at`, and that its new default, or the lack of one, makes invalid.
    pub fn trip(&self, at: &Place) -> Option<Witness> {
        self.budget.next_question();
        let mut absent = Focus {
            presence: Presence::Absent,
            ..Focus::default()
        };
        for (level, (parent, step)) in at.ancestors().enumerate() {
            absent = absent.under(step);
            let mut harms = Harm::standing(parent, step);
            match step {
                Step::Field(name) if level == 0 && at.new.default.is_some() => {
                    harms.push(Harm::InvalidDefault(name))
                }
                Step::Field(name) if level == 0 && parent.old.requires(name) => {
                    harms.push(Harm::Required(name))
                }
                _ if level == 0 && !matches!(step, Step::Field(_)) => return None,
                _ => {}
            }
            for harm in harms {
                let mut focus = harm.focus(parent);
                focus.merge(absent.clone());
                if matches!(harm, Harm::Keyword(LIST_TYPE)) {
                    // An item without the field collides with one that spells the default out.
                    focus.each(&|place| {
                        if place.presence == Presence::Absent {
                            *place = Focus::opaque();
                        }
                    });
                }
                at.new
                    .default
                    .iter()
                    .for_each(|default| harm::hint(&mut focus, default));
                // A new default is risky anyway, so no proof is needed, and a quick look that finds nothing is enough.
                let question = Question {
                    at: parent,
                    harm,
                    around: parent,
                    steps: Vec::new(),
                    focus,
                };
                if !self.explore(&question, Depth::Quick).examples.is_empty()
                    && let Verdict::Harmful(Some(witness)) =
                        self.decide(parent, harm, question.focus)
                {
                    return Some(witness);
                }
            }
        }
        None
    }

    fn decide(&self, at: &Place, harm: Harm, focus: Focus) -> Verdict {
        let mut question = Question {
            at,
            harm,
            around: at,
            steps: Vec::new(),
            focus,
        };
        let mut ancestors = at.ancestors();
        // Whether a value is hurt that nothing around it is known to forbid.
        let mut hurt = false;
        loop {
            let depths = if question.steps.is_empty() {
                &[Depth::Quick, Depth::Thorough][..]
            } else {
                &[Depth::Thorough]
            };
            for depth in depths {
                let findings = self.explore(&question, *depth);
                if findings.examples.is_empty() && !findings.open {
                    return Verdict::Safe;
                }
                hurt |= !findings.examples.is_empty();
                for (example, summary) in findings.examples {
                    match self.witness(&question, &example, summary) {
                        Trial::Shown(witness) => return Verdict::Harmful(Some(witness)),
                        Trial::Hidden => return Verdict::Harmful(None),
                        Trial::Harmless => hurt = false,
                        Trial::NotBuilt => {}
                    }
                }
            }
            // The next place whose own constraints could forbid the value, or ask for more around it.
            let constrained = ancestors.by_ref().any(|(parent, step)| {
                question.focus = std::mem::take(&mut question.focus).under(step);
                question.steps.insert(0, (step, parent));
                question.around = parent;
                constrains(parent, step)
            });
            if !constrained || self.budget.is_spent() {
                // A field that is gone is gone, even if no object could be built to show it.
                return if hurt || matches!(harm, Harm::Lost) {
                    Verdict::Harmful(None)
                } else {
                    Verdict::Undecided
                };
            }
            hurt = false;
        }
    }

    fn explore(&self, question: &Question, depth: Depth) -> Findings {
        let node = Node {
            schema: question.around.old,
            root: question.around.is_root(),
        };
        let mut findings = Findings::default();
        // Any value shows a loss, so the classes are only needed if the plainest will not do.
        let (list, singletons) = if matches!(question.harm, Harm::Lost) && depth == Depth::Quick {
            findings.open = true;
            (vec![self.sample(node)], false)
        } else {
            let values = self.values(node, &question.focus, depth);
            findings.open = !values.complete;
            (values.list, values.singletons)
        };
        let created = list.iter().map(|value| (value, None));
        let paired = if question.harm.is_transition() {
            list.len().min(PAIRED)
        } else {
            0
        };
        findings.open |= paired > 0
            && (list.len() > PAIRED
                || question
                    .steps
                    .iter()
                    .any(|(step, _)| !matches!(step, Step::Field(_))));
        let mut pairs: Vec<_> = (0..paired)
            .flat_map(|a| (0..paired).map(move |b| (a, b)))
            .collect();
        pairs.sort_by_key(|(a, b)| (a == b, a + b));
        let updated = pairs
            .into_iter()
            .filter_map(|(a, b)| Some((list.get(a)?, Some(list.get(b)?))));
        for (value, updated) in created.chain(updated) {
            if findings.examples.len() == EXAMPLES || self.budget.is_spent() {
                findings.open = true;
                break;
            }
            let Some((part, sure)) = self.offending_part(question, value, updated) else {
                continue;
            };
            let before = updated.map(|_| value);
            let write = self.write(Side::Old, node, updated.unwrap_or(value), before);
            if sure
                && write.intact()
                && updated
                    .is_none_or(|updated| self.keeps(node, value) && self.keeps(node, updated))
            {
                let example = Example {
                    value: value.clone(),
                    updated: updated.cloned(),
                };
                let mut summary = summary(question.at, &part);
                if let Harm::Required(name) | Harm::InvalidDefault(name) = question.harm {
                    summary += &format!(", without `{name}`");
                }
                findings.examples.push((example, summary));
            } else if !(singletons && write.rejection().is_some()) {
                findings.open = true;
            }
        }
        findings
    }

    /// The part of a value that comes to the harm, and whether it surely does.
    fn offending_part(
        &self,
        question: &Question,
        value: &Json,
        updated: Option<&Json>,
    ) -> Option<(Example, bool)> {
        let mut updates = updated.map(|updated| descend(updated, &question.steps).into_iter());
        let parts = descend(value, &question.steps)
            .into_iter()
            .map_while(|part| {
                let updated = match &mut updates {
                    Some(updates) => Some(updates.next()?.clone()),
                    None => None,
                };
                Some(Example {
                    value: part.clone(),
                    updated,
                })
            });
        let judged =
            parts.filter_map(
                |part| match self.suffers(question.at, question.harm, &part) {
                    Some(false) => None,
                    verdict => Some((part, verdict.is_some())),
                },
            );
        judged.min_by_key(|(_, sure)| !sure)
    }
}

/// Whether the old schema of a place limits what is one step below it.
fn constrains(parent: &Place, step: Step) -> bool {
    let old = parent.old;
    !old.allowed.is_empty()
        || old.item_count.max == Some(0)
        || old.property_count.max == Some(0)
        || Focus::of_junctors(old).reaches(step)
        || old
            .validations
            .iter()
            .any(|validation| Focus::of_rule(&validation.rule).reaches(step))
}
