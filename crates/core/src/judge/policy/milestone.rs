//! Earlier states of a chart since its last release, which tell what is new in this one.

use std::collections::{BTreeSet, HashSet};

use super::causes::{self, Reason};
use super::notes::Notes;
use crate::judge::comparison::Comparison;
use crate::judge::upgrade::{Hazard, ReleaseHazard};
use crate::report::{Change, Finding, Impact};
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
    findings: HashSet<(Rule, String)>,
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
        let findings = comparison.described().into_iter().map(|it| it.finding);
        let findings = findings.chain(comparison.outside.iter().cloned());
        Self {
            changes: comparison.changes().into_iter().map(identity).collect(),
            harmed: causes::harms(comparison)
                .into_keys()
                .map(Into::into)
                .collect(),
            findings: findings
                .map(|finding| (finding.rule, finding.message))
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
    /// Whether the chart had this finding before the changes under review.
    pub fn is_standing(
        &self,
        finding: &Finding,
        comparison: &Comparison,
        changes: &[Change],
    ) -> bool {
        let is_unchanged = |file: &String| self.unchanged_templates.contains(file);
        let is_inherited = |change: &Change| {
            finding.subject.as_ref() != Some(&change.crd) || change.introduced == Some(false)
        };
        match finding.rule {
            Rule::CrdKeepMissing if always_lacked_keep(comparison) => true,
            Rule::VersionEmbeddedInCrd => true,
            Rule::CosmeticChangeUndelivered => changes.iter().all(is_inherited),
            Rule::SecretRegenerated if finding.file.as_ref().is_some_and(is_unchanged) => true,
            rule => {
                let known = (rule, finding.message.clone());
                self.review
                    .as_ref()
                    .is_some_and(|it| it.findings.contains(&known))
            }
        }
    }
}

/// Whether each template that lacks `keep` lacked it in the last release too.
fn always_lacked_keep(comparison: &Comparison) -> bool {
    let mut hazards = comparison.evaluations.iter().flat_map(|it| &it.hazards);
    hazards.all(|hazard| match hazard {
        Hazard::Release(ReleaseHazard::KeepMissing { crds, .. }) => crds
            .iter()
            .all(|crd| crd.was_in_release() && crd.old.as_ref().is_some_and(|old| !old.is_kept())),
        _ => true,
    })
}

/// A word, in lower case, that a note on `reason` would have. `None` if there is nothing to put into words.
pub(super) fn telling_word(reason: &Reason) -> Option<String> {
    if let Some(change) = reason.change() {
        let spells_out_default = change.impact == Impact::Compatible
            && matches!(change.rule, Rule::ListTypeChanged | Rule::MapTypeChanged);
        if change.impact <= Impact::Cosmetic || spells_out_default {
            return None;
        }
        let path = change.path.as_deref().unwrap_or_default();
        if let Some(field) = path
            .rsplit(['.', '[', ']', '*'])
            .find(|part| !part.is_empty())
        {
            return Some(field.to_lowercase());
        }
    }
    // What the kind and its plural share.
    let plural = reason.crd().split('.').next()?;
    let stem = ["ies", "es", "s"]
        .iter()
        .find_map(|ending| plural.strip_suffix(ending));
    Some(stem.unwrap_or(plural).into())
}
