//! Who has to take the steps on a CRD: everyone, or those with certain values.

use std::collections::{BTreeMap, BTreeSet};

use crate::escape::markdown_code as code;
use crate::judge::Comparison;
use crate::judge::upgrade::{Deployer, Hazard, Plan, Step, remedy};
use crate::model::chart::Setting;
use crate::words::some_of;

/// A condition names this many values or CRDs, and counts more.
const MOST_NAMED: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// Those who have the given values, which are usually the chart's own.
    Everyone,
    Setting(Vec<Setting>),
    /// Those who get this CRD, by values that are not known.
    Having(String),
}

impl Audience {
    /// The CRDs of `plan`, by who has to take their steps.
    pub fn of_crds<'a>(
        comparison: &Comparison,
        plan: &'a Plan,
    ) -> BTreeMap<Self, BTreeSet<&'a str>> {
        let mut widest = BTreeMap::<&str, Self>::new();
        for evaluation in &comparison.evaluations {
            for hazard in &evaluation.hazards {
                let Hazard::Crd(crd, _) = hazard else {
                    continue;
                };
                if !remedy(hazard, Deployer::Helm3).iter().any(Step::is_by_hand) {
                    continue;
                }
                let shipped = crd.old.as_ref().or(crd.offered.as_ref());
                let audience = match shipped.map(|it| it.gates.as_slice()) {
                    _ if crd.under_given_values && evaluation.profile.is_none() => Self::Everyone,
                    Some(gates @ [_, ..]) if !crd.under_given_values => Self::Setting(gates.into()),
                    _ => Self::Having(crd.name.clone()),
                };
                let known = widest.entry(&crd.name).or_insert(audience.clone());
                *known = audience.min(known.clone());
            }
        }
        let mut crds = BTreeMap::<Self, BTreeSet<&str>>::new();
        for crd in plan.crds() {
            if let Some(audience) = widest.get(crd) {
                crds.entry(audience.clone()).or_default().insert(crd);
            }
        }
        crds
    }
}

/// "you set `a=true` or `b=true`": what makes a reader one of `audiences`. `None` if everyone is.
pub fn condition<'a>(audiences: impl IntoIterator<Item = &'a Audience>) -> Option<String> {
    let mut settings = Vec::new();
    let mut crds = Vec::new();
    for audience in audiences {
        match audience {
            Audience::Everyone => return None,
            Audience::Setting(all) => {
                let all: Vec<String> = all.iter().map(|it| code(&it.to_string())).collect();
                settings.push(all.join(" with "));
            }
            Audience::Having(crd) => crds.push(code(crd)),
        }
    }
    let mut clauses = Vec::new();
    for (start, names) in [("you set", settings), ("your values switch on", crds)] {
        match names.len() {
            0 => {}
            1 | 2 => clauses.push(format!("{start} {}", names.join(" or "))),
            _ => clauses.push(format!("{start} any of {}", some_of(names, MOST_NAMED))),
        }
    }
    (!clauses.is_empty()).then(|| clauses.join(", or "))
}
