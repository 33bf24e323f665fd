//! The steps of a safe upgrade or rollback, each once.

use std::collections::HashSet;
use std::mem::discriminant;

use super::step::{CrdStep, Refusal, Step};

/// Sorted by subject. The order in which steps are taken is the script's matter.
#[derive(Debug, Clone, Default)]
pub struct Plan(Vec<Step>);

impl Plan {
    /// Where the variants of a CRD differ in a step, the first one counts.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        let mut seen = HashSet::new();
        let is_first = |step: &Step| match step {
            Step::Crd(name, step) => seen.insert((name.clone(), discriminant(step))),
            _ => true,
        };
        let mut steps: Vec<Step> = steps.into_iter().filter(is_first).collect();
        steps.sort();
        // One selection can stand for several resources. The more careful form of a step sorts first, and is kept.
        steps.dedup_by(|later, earlier| match (&*later, &*earlier) {
            (Step::Resources(one, step), Step::Resources(other, other_step)) => {
                one == other && discriminant(step) == discriminant(other_step)
            }
            (Step::Refuse(Refusal::InvalidChart(_)), Step::Refuse(Refusal::InvalidChart(_))) => {
                true
            }
            _ => later == earlier,
        });
        Self(steps)
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The steps on one CRD.
    pub fn of_crd<'a>(&'a self, crd: &'a str) -> impl Iterator<Item = &'a CrdStep> {
        let start = self
            .0
            .partition_point(|step| matches!(step, Step::Crd(name, _) if name.as_str() < crd));
        self.0.iter().skip(start).map_while(move |step| match step {
            Step::Crd(name, step) if name == crd => Some(step),
            _ => None,
        })
    }

    pub fn has(&self, crd: &str, step: &CrdStep) -> bool {
        self.of_crd(crd).any(|planned| planned == step)
    }

    pub fn applies(&self, crd: &str) -> bool {
        self.of_crd(crd)
            .any(|step| matches!(step, CrdStep::Apply { .. }))
    }

    /// Whether a CRD has to be labelled, annotated or migrated.
    pub fn prepares(&self, crd: &str) -> bool {
        self.of_crd(crd)
            .any(|step| matches!(step, CrdStep::Adopt | CrdStep::Keep | CrdStep::Migrate))
    }

    pub fn refusals(&self) -> Vec<&Refusal> {
        let refusals = self.0.iter().filter_map(|step| match step {
            Step::Refuse(refusal) => Some(refusal),
            _ => None,
        });
        refusals.collect()
    }

    pub fn touches_other_resources(&self) -> bool {
        self.0
            .iter()
            .any(|step| matches!(step, Step::Resources(..)))
    }

    /// Whether the deployer alone does it.
    pub fn is_plain(&self) -> bool {
        !self.0.iter().any(Step::is_by_hand)
    }
}
