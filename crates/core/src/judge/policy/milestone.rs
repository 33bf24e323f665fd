//! Earlier states of a chart since its last release, which tell what is new in this one.

use std::collections::{BTreeSet, HashSet};

use super::causes::{self, Reason};
use super::notes::Notes;
use crate::judge::age::Keys;
use crate::judge::comparison::{Comparison, Described};
use crate::judge::upgrade::{Hazard, ReleaseHazard, ResourceHazard};
use crate::report::{Change, Finding};
use crate::rules::Rule;

#[derive(Debug, Clone, Default)]
pub struct Milestones {
    /// Where the branch under review began.
    pub review: Option<Milestone>,
    /// The last pre-release, which has published its notes.
    pub pre_release: Option<Milestone>,
    /// The commit up to which the configuration accepts everything.
    pub backlog: Option<Milestone>,
    /// The templates of regenerated Secrets that the last release had as they are now.
    pub unchanged_templates: BTreeSet<String>,
}

/// What had changed since the last release at one commit. The default is the release itself.
#[derive(Debug, Clone, Default)]
pub struct Milestone {
    changes: HashSet<String>,
    harmed: BTreeSet<String>,
    findings: Keys,
    pub notes: Notes,
}

/// The same for one edit, wherever its line moves.
fn identity(change: &Change) -> String {
    let Change {
        rule,
        crd,
        version,
        path,
        old,
        new,
        ..
    } = change;
    serde_json::json!([rule, crd, version, path, old, new]).to_string()
}

impl Milestone {
    /// `comparison` is from the last release to the commit.
    pub fn new(comparison: &Comparison, notes: Notes) -> Self {
        let of_hazards = comparison.described().into_iter().map(|it| it.keys());
        Self {
            changes: comparison.changes().into_iter().map(identity).collect(),
            harmed: causes::harms(comparison)
                .into_keys()
                .map(Into::into)
                .collect(),
            findings: of_hazards
                .chain(comparison.outside.iter().map(Keys::of_finding))
                .collect(),
            notes,
        }
    }

    pub fn has_change(&self, change: &Change) -> bool {
        self.changes.contains(&identity(change))
    }

    /// Those of `reasons` that came after it.
    pub(super) fn later<'a>(&self, reasons: &[Reason<'a>]) -> Vec<Reason<'a>> {
        let is_later = |reason: &Reason| match reason {
            Reason::Change(change, _) => !self.has_change(change),
            Reason::Harm(crd, _) => !self.harmed.contains(*crd),
        };
        reasons.iter().copied().filter(is_later).collect()
    }
}

impl Milestones {
    /// Whether the chart had this hazard before the changes under review.
    pub(super) fn had_hazard(&self, described: &Described) -> bool {
        match described.hazard {
            Hazard::Release(ReleaseHazard::KeepMissing { is_habit: true, .. }) => true,
            Hazard::Resource(secret, ResourceHazard::SecretRegenerated(_))
                if self.unchanged_templates.contains(&secret.file) =>
            {
                true
            }
            _ => self.had(&described.keys()),
        }
    }

    /// The same for a finding that is about no hazard.
    pub(super) fn had_finding(&self, finding: &Finding, changes: &[Change]) -> bool {
        let is_inherited = |change: &Change| {
            finding.subject.as_ref() != Some(&change.crd) || change.introduced == Some(false)
        };
        match finding.rule {
            Rule::VersionEmbeddedInCrd => true,
            Rule::CosmeticChangeUndelivered => changes.iter().all(is_inherited),
            _ => self.had(&Keys::of_finding(finding)),
        }
    }

    fn had(&self, keys: &Keys) -> bool {
        self.review
            .as_ref()
            .is_some_and(|it| keys.are_among(&it.findings))
    }
}
