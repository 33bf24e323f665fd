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
        steps.dedup_by(|later, earlier| match (&*later, &*earlier) {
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

    /// The CRD of each step that has one.
    pub fn crds(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Crd(name, _) => Some(name.as_str()),
            _ => None,
        })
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

    /// Whether a CRD is applied only for those whose values switch it on.
    pub fn is_optional(&self, crd: &str) -> bool {
        self.of_crd(crd)
            .any(|step| matches!(step, CrdStep::Apply { enabled: false, .. }))
    }

    /// Whether a CRD has to be labelled, annotated or migrated.
    pub fn prepares(&self, crd: &str) -> bool {
        self.of_crd(crd)
            .any(|step| matches!(step, CrdStep::Adopt | CrdStep::Keep | CrdStep::Migrate(_)))
    }

    /// Whether the new CRD may erase values of the objects.
    pub fn may_erase(&self, crd: &str) -> bool {
        self.of_crd(crd).any(|step| {
            matches!(
                step,
                CrdStep::SaveObjects {
                    may_erase: true,
                    ..
                }
            )
        })
    }

    pub fn refusals(&self) -> Vec<&Refusal> {
        self.0.iter().filter_map(Step::refusal).collect()
    }

    /// Whether the deployer alone does it.
    pub fn is_plain(&self) -> bool {
        !self.0.iter().any(Step::is_by_hand)
    }
}
