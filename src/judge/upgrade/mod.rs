//! From a state and a chart: the outcome of a plain upgrade, and the steps of a safe one.

mod crds;
mod immutable;
mod objects;
pub mod plan;
mod resources;
mod rollback;
pub mod size;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use plan::Plan;

use crate::input::chart::{Resource, Shipped};
use crate::input::cluster::LiveCrd;
use crate::report::{Change, Delivery, Finding, Impact, Outcome, PlainUpgrade};
use crate::rules::Rule;
use crate::schema::crd::Crd;

/// Everything that an upgrade depends on.
#[derive(Debug, Clone, Default)]
pub struct Situation {
    pub crds: Vec<Transition>,
    /// The installed release's manifest, without its CRDs.
    pub before: Vec<Resource>,
    /// The old chart's hooks.
    pub old_hooks: Vec<Resource>,
    /// What a fresh install of the new chart renders.
    pub wanted: Vec<Resource>,
    /// What the upgrade renders.
    pub after: Vec<Resource>,
    pub namespace: String,
}

/// What becomes of one CRD.
#[derive(Debug, Clone)]
pub struct Transition {
    pub name: String,
    /// False where this happens only under other values than the given ones.
    pub actual: bool,
    pub live: Option<LiveCrd>,
    pub old: Option<Shipped>,
    /// What a fresh install of the new chart would create.
    pub wanted: Option<Shipped>,
    /// The CRD in the new chart, even where the values no longer switch it on.
    pub offered: Option<Shipped>,
    /// Whether the upgrade's manifest lists it.
    pub in_manifest: bool,
    /// The worst change from `live` to `wanted`.
    pub impact: Impact,
    /// The breaking changes, in words.
    pub losses: Vec<String>,
}

/// What a plain upgrade does, and the steps of a safe one.
#[derive(Debug, Clone, Default)]
pub struct Forecast {
    pub hazards: Vec<Hazard>,
    pub plan: Plan,
}

#[derive(Debug, Clone)]
pub struct Hazard {
    pub finding: Finding,
    /// With Helm 3 and with Helm 4.
    pub outcomes: [Outcome; 2],
    /// Whether it happens under the given values.
    pub actual: bool,
    /// The CRD that is deleted or left stale, or that the upgrade fails on.
    pub crd: Option<String>,
}

/// What a release asks of users for one CRD, under any values.
#[derive(Debug, Clone, Default)]
pub struct Need {
    /// Whether a plain upgrade brings the CRD's changes to the cluster.
    pub delivered: bool,
    /// The worst outcome for this CRD, in either Helm.
    pub outcome: Outcome,
    /// Whether users have to apply it by hand.
    pub must_apply: bool,
    /// Whether they have to label, annotate or migrate it.
    pub must_prepare: bool,
    /// Whether its only changes are the chart's or the app's version inside it.
    pub only_version_stamps: bool,
}

impl Situation {
    pub fn forecast(&self) -> Forecast {
        let mut forecast = Forecast::default();
        for transition in &self.crds {
            crds::foresee(transition, &mut forecast);
        }
        crds::without_keep(&self.crds, &mut forecast);
        objects::foresee(self, &mut forecast);
        resources::foresee(self, &mut forecast);
        rollback::foresee(self, &mut forecast);
        forecast.plan.settle(&self.crds);
        forecast
    }

    pub fn needs(&self, forecast: &Forecast) -> BTreeMap<String, Need> {
        let mut needs = BTreeMap::new();
        for transition in &self.crds {
            let need = needs.entry(transition.name.clone()).or_insert(Need {
                delivered: true,
                ..Need::default()
            });
            need.delivered &=
                !transition.differs() || transition.in_manifest || transition.is_applied_by_job();
        }
        for hazard in &forecast.hazards {
            if let Some(need) = hazard.crd.as_ref().and_then(|name| needs.get_mut(name)) {
                need.outcome = hazard.outcomes.into_iter().fold(need.outcome, Ord::max);
            }
        }
        for (name, steps) in &forecast.plan.crds {
            if let Some(need) = needs.get_mut(name) {
                (need.must_apply, need.must_prepare) = (
                    steps.apply,
                    steps.adopt || steps.keep || steps.migration.is_some(),
                );
            }
        }
        needs
    }

    fn by_identity<'a>(&'a self, resources: &'a [Resource]) -> HashMap<[&'a str; 4], &'a Resource> {
        resources
            .iter()
            .map(|resource| (resource.identity(&self.namespace), resource))
            .collect()
    }
}

impl Transition {
    fn differs(&self) -> bool {
        self.wanted.is_some()
            && (self.impact > Impact::None
                || self
                    .both()
                    .is_none_or(|(live, wanted)| !hook_marks(live).eq(hook_marks(wanted))))
    }

    fn is_applied_by_job(&self) -> bool {
        self.wanted
            .as_ref()
            .is_some_and(|wanted| wanted.delivery == Delivery::Other)
    }

    /// The live CRD and the wanted one, where there are both.
    fn both(&self) -> Option<(&Crd, &Crd)> {
        Some((&self.live.as_ref()?.crd, &self.wanted.as_ref()?.crd))
    }
}

/// These are no change to the CRD, but they are stored with it.
fn hook_marks(crd: &Crd) -> impl Iterator<Item = (&String, &String)> {
    crd.annotations
        .iter()
        .filter(|(key, _)| key.starts_with("helm.sh/hook"))
}

/// The breaking changes, a line each.
pub fn losses(changes: &[Change]) -> Vec<String> {
    let breaking = changes
        .iter()
        .filter(|change| change.impact == Impact::Breaking);
    let place = |change: &Change| {
        [&change.version, &change.path]
            .into_iter()
            .flatten()
            .map(|part| format!("{part} "))
            .collect::<String>()
    };
    breaking
        .map(|change| format!("{}({})", place(change), change.message))
        .collect()
}

impl Forecast {
    /// Helm deletes last, so an upgrade that fails has deleted nothing yet.
    pub fn plain_upgrade(&self) -> PlainUpgrade {
        let outcome = |helm: usize| {
            let outcomes = self
                .hazards
                .iter()
                .filter(|hazard| hazard.actual)
                .map(|hazard| hazard.outcomes[helm]);
            outcomes
                .max_by_key(|&outcome| (outcome == Outcome::Fails, outcome))
                .unwrap_or_default()
        };
        PlainUpgrade {
            helm3: outcome(0),
            helm4: outcome(1),
        }
    }

    /// Invalid CRDs, and then the gravest first. A hazard that variants share is told for the given values, if they have it.
    pub fn findings(&self) -> Vec<Finding> {
        let mut hazards: Vec<&Hazard> = self.hazards.iter().collect();
        hazards.sort_by_key(|hazard| {
            let (rule, worst) = (hazard.finding.rule, hazard.outcomes.into_iter().max());
            (
                rule != Rule::CrdInvalid,
                Reverse(worst),
                rule,
                !hazard.actual,
            )
        });
        let mut seen = BTreeSet::new();
        hazards.retain(|hazard| seen.insert((hazard.finding.rule, &hazard.crd)) || hazard.actual);
        hazards
            .into_iter()
            .map(|hazard| hazard.finding.clone())
            .collect()
    }

    /// Adds the findings on invalid CRDs, which together have these outcomes. No script installs such a chart.
    pub fn refuse_invalid(&mut self, findings: Vec<Finding>, outcomes: [Outcome; 2]) {
        if let Some(first) = findings.first() {
            let steps = vec!["Mend the chart; `crdlint check` lists every fault.".into()];
            self.plan.refusals.push(plan::Refusal {
                reason: first.message.clone(),
                steps,
            });
        }
        findings
            .into_iter()
            .for_each(|finding| self.warn(finding, outcomes));
    }

    /// Adds a hazard that is not about one CRD.
    pub fn warn(&mut self, finding: Finding, outcomes: [Outcome; 2]) {
        self.hazards.push(Hazard {
            finding,
            outcomes,
            actual: true,
            crd: None,
        });
    }

    fn warn_of(&mut self, transition: &Transition, mut finding: Finding, outcomes: [Outcome; 2]) {
        let shipped = transition.offered.as_ref().or(transition.old.as_ref());
        if let Some(shipped) = shipped.filter(|_| finding.file.is_none()) {
            finding = finding.at(&shipped.file, shipped.crd.lines.start);
        }
        let gates = transition
            .old
            .as_ref()
            .or(shipped)
            .map(|shipped| shipped.gates.join(", "));
        match gates.filter(|_| !transition.actual) {
            Some(gates) if gates.is_empty() => finding.message += " (where it is switched on)",
            Some(gates) => finding.message += &format!(" (with {gates})"),
            None => {}
        }
        let finding = finding.about(&transition.name);
        self.hazards.push(Hazard {
            finding,
            outcomes,
            actual: transition.actual,
            crd: Some(transition.name.clone()),
        });
    }
}
