//! What the objects of a release show, also of CRDs that Helm has no record of.

use super::facts::{Abandoned, OwnObject, OwnState, ReleaseFacts};
use crate::judge::objects::own::MissingFields;
use crate::judge::other_releases;
use crate::model::chart::Resource;
use crate::report::{Finding, Level};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::words::{count, some_of};

impl ReleaseFacts<'_> {
    pub(super) fn of_own_objects(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for OwnObject { resource, state } in self.own_objects {
            match state {
                OwnState::NotServed => findings.push(other_releases::already_stranded(resource)),
                OwnState::Served { crd, live } => {
                    let is_told = |it: &Finding| it.subject.as_ref() == Some(&crd.name);
                    if !findings.iter().any(is_told) {
                        findings.extend(self.dropped_fields(resource, crd));
                    }
                    let missing = MissingFields::of(resource, live, crd);
                    findings.extend(missing.map(|it| it.finding().help(self.script_help())));
                }
            }
        }
        findings
    }

    /// A CRD that the release has a record of is compared with that.
    fn dropped_fields(&self, resource: &Resource, crd: &Crd) -> Option<Finding> {
        let content = &self.release.content;
        if content.crd(&crd.name).is_some() {
            return None;
        }
        let dropped = MissingFields::dropped(resource, crd)?;
        let message = format!(
            "{} is behind what the release needs: it drops {} of {}",
            crd.name,
            some_of(&dropped.paths, 3),
            resource.label()
        );
        let finding = Finding::new(Rule::CrdBehind, message).about(&crd.name);
        Some(if content.subcharts.is_empty() {
            finding.help("upgrade the CRD through whatever installed it")
        } else {
            finding.help(self.script_help()).with_level(Level::Error)
        })
    }

    pub(super) fn left_behind(&self, abandoned: &Abandoned) -> Finding {
        let Abandoned { crd, objects } = abandoned;
        let doubt = if self.release.content.subcharts.is_empty() {
            ""
        } else {
            ", unless a subchart has it now"
        };
        let message = format!(
            "an earlier chart of the release left {crd} behind with {}{doubt}",
            count(*objects, "object")
        );
        Finding::new(Rule::ObjectsLeftBehind, message).about(crd)
    }
}
