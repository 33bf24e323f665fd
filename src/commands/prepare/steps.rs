//! From the hazards in a cluster to the steps of this run.

use super::request::PrepareRequest;
use crate::judge::objects::own::MissingFields;
use crate::judge::upgrade::{
    CrdHazard, CrdStep, Deployer, Hazard, Plan, Refusal, ResourceRef, ResourceStep, Step, Upgrade,
    remedy, rollback,
};
use crate::model::cluster::Records;

pub struct Situation<'a> {
    pub request: &'a PrepareRequest<'a>,
    pub upgrade: &'a Upgrade,
    pub hazards: &'a [Hazard],
    pub records: &'a Records,
    pub missing: &'a [MissingFields],
    pub has_release: bool,
}

impl Situation<'_> {
    pub fn plan(&self) -> Plan {
        let deployers = match (self.request.step, self.has_release) {
            (None, _) => Deployer::HELMS,
            (Some(_), true) => &[Deployer::Flux],
            (Some(_), false) => &[Deployer::ArgoCd],
        };
        let mut steps = Vec::new();
        for hazard in self.hazards.iter().filter(|it| self.counts(it)) {
            steps.extend(deployers.iter().flat_map(|&it| remedy(hazard, it)));
        }
        if self.request.runs_rollback() {
            steps.extend(rollback::steps(self.upgrade));
        }
        for fields in self.missing {
            steps.push(Step::Resource(
                ResourceRef::of(&fields.resource),
                ResourceStep::Resend,
            ));
        }
        if !self.has_release && self.request.step.is_some() {
            let dropped = self.upgrade.given().filter(|crd| crd.wanted.is_none());
            steps.extend(dropped.map(|crd| Step::Crd(crd.name.clone(), CrdStep::Keep)));
        }
        for crd in self.upgrade.given().filter(|crd| self.leaves(&crd.name)) {
            let is_on_it = |step: &Step| matches!(step, Step::Crd(name, step) if *name == crd.name && *step != CrdStep::Keep);
            steps.retain(|step| !is_on_it(step));
            steps.push(Step::Crd(crd.name.clone(), CrdStep::Leave));
        }
        steps.retain(|step| !matches!(step, Step::Refuse(why) if self.is_overruled(why)));
        Plan::new(steps)
    }

    /// Why the server would refuse a CRD that is sent to it. The model has no step for that.
    pub fn server_refusal(&self) -> Option<String> {
        self.hazards.iter().find_map(|hazard| match hazard {
            Hazard::Crd(crd, CrdHazard::ServerRefuses(said)) if crd.is_sent() => {
                Some(format!("the server refuses {}: {said}", crd.name))
            }
            _ => None,
        })
    }

    /// Whether a rollback leaves a CRD as it is.
    pub fn leaves(&self, name: &str) -> bool {
        let mut crds = self.upgrade.given();
        self.request.is_rollback
            && !self.request.restores_crds
            && crds.any(|crd| crd.name == name && rollback::can_leave(crd, self.upgrade))
    }

    fn counts(&self, hazard: &Hazard) -> bool {
        match hazard {
            // A controller may change what the chart renders, so a difference alone is no reason to delete.
            Hazard::Resource(resource, _) => {
                self.request.step.is_none() || self.request.templates.contains(&resource.template)
            }
            Hazard::Crd(..) => hazard.is_under_given_values(),
            // The revision has been installed before.
            _ => !self.request.runs_rollback() && hazard.is_under_given_values(),
        }
    }

    fn is_overruled(&self, refusal: &Refusal) -> bool {
        let request = self.request;
        match refusal {
            Refusal::CrdAhead { crd, .. } => {
                let is_planned =
                    request.narrowed.contains(crd) && !self.records.installed.contains_key(crd);
                request.is_rollback || request.accepts_loss || is_planned
            }
            Refusal::NoVersionToMigrateTo { crd } => self.leaves(crd),
            _ => false,
        }
    }
}
