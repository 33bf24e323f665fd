//! What a report holds.

use crdlint_schema::{Change, Effect, Impact, Level};
use serde::Serialize;
use serde_json::Value as Json;

use super::deployed::{Pin, ReleaseName};
use super::excerpt::{Excerpts, KeyLocation, Position};
use super::kinds::{Delivery, DeployerKind, Outcome, Status};
use crate::remark::{Remark, RemarkId};
use crate::rules::Rule;
use crate::version::Bump;

/// The verdicts on some charts.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of the JSON format. Keys may be added without a new version.
    #[cfg_attr(test, schemars(extend("const" = 1)))]
    pub schema_version: u32,
    /// One entry for each chart, or for `history` each release.
    pub charts: Vec<ChartReport>,
    /// What a report for people says if there is no entry.
    #[serde(skip)]
    #[doc(hidden)]
    pub if_empty: Option<String>,
    /// For people: the releases that a review has seen change or go, and does not judge.
    #[serde(skip)]
    #[doc(hidden)]
    pub unjudged: Option<String>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(charts: Vec<ChartReport>) -> Self {
        Self {
            schema_version: 1,
            charts,
            if_empty: None,
            unjudged: None,
        }
    }

    /// Whether every chart was read and none has an error-level finding.
    pub fn passed(&self) -> bool {
        self.charts.iter().all(ChartReport::passed)
    }
}

/// One comparison. For sources that are not charts, the keys about charts are `None`.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChartReport {
    /// The name in `Chart.yaml`.
    pub name: Option<String>,
    /// The chart's folder or archive.
    pub path: Option<String>,
    /// The source that it was compared with.
    pub against: Option<String>,
    /// The version before.
    pub old_version: Option<String>,
    /// The version after.
    pub new_version: Option<String>,
    /// The bump that was made, and the one that is needed.
    pub bump: Option<BumpVerdict>,
    /// The worst impact of any change.
    pub impact: Impact,
    /// What `helm upgrade` does with no other step.
    pub plain_upgrade: Option<PlainUpgrade>,
    /// From `check`, where a CRD has changed: what it does from each release that users may still run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<UpgradePath>>,
    /// From `review` and `preflight`: what the deployer at hand does with no other step.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub outcome: Option<Outcome>,
    #[serde(skip)]
    #[doc(hidden)]
    pub deployer: Option<DeployerKind>,
    /// From `review`: where the version is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub pin: Option<Pin>,
    /// From `review` and `audit`: the Helm release.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub release: Option<ReleaseName>,
    /// Whether this version needs an upgrade note, and has one.
    pub notes: Option<NotesVerdict>,
    /// Every CRD, and variant of one, on either side.
    pub crds: Vec<CrdEntry>,
    /// What changed in them.
    pub changes: Vec<Change>,
    /// What is wrong or worth knowing.
    pub findings: Vec<Finding>,
    /// How the base was chosen, and what was stubbed, left out or not looked into.
    pub remarks: Vec<String>,
    /// What each of the remarks is about, in the same order.
    #[doc(hidden)]
    pub remark_ids: Vec<RemarkId>,
    /// The upgrade note to publish, in Markdown, where one is called for.
    pub suggested_note: Option<String>,
    /// From `preflight`, `review` and `diff --objects`: the objects that the upgrade hurts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<Vec<HurtObject>>,
    /// Why this chart or release could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    #[doc(hidden)]
    pub purpose: Purpose,
    /// Empty unless the report is to be printed as text.
    #[serde(skip)]
    #[doc(hidden)]
    pub excerpts: Excerpts,
}

/// The question that a report answers.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Does the release meet the policy?
    #[default]
    Policy,
    /// What changed?
    Diff,
    /// Can this cluster take the chart?
    Preflight,
    /// Is this bump safe to merge?
    Review,
    /// Which pins have changed?
    PinList,
    /// Does the cluster have the CRDs of this release?
    Audit,
}

impl ChartReport {
    /// A report that holds nothing but these remarks.
    #[doc(hidden)]
    pub fn with_remarks(remarks: impl IntoIterator<Item = Remark>) -> Self {
        let (remark_ids, remarks) = remarks
            .into_iter()
            .map(|remark| (remark.id, remark.text))
            .unzip();
        Self {
            remarks,
            remark_ids,
            ..Self::default()
        }
    }

    /// Whether the chart was read and has no error-level finding.
    pub fn passed(&self) -> bool {
        self.error.is_none()
            && self
                .findings
                .iter()
                .all(|finding| finding.level < Level::Error)
    }
}

/// The bump that was made, and the one that is needed.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BumpVerdict {
    /// The number that grew, also below 1.0.0.
    pub actual: Bump,
    /// What the policy asks for. Below 1.0.0 a minor bump meets `major`, and a patch bump `minor`.
    pub required: Bump,
    /// The version to release, if one is required.
    pub suggested_version: Option<String>,
}

/// Whether this version needs an upgrade note, and has one.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NotesVerdict {
    /// Whether the policy asks for a note.
    pub required: bool,
    /// Whether this version has a note that speaks of CRDs, needed or not.
    pub found: bool,
    /// Where that note is.
    pub file: Option<String>,
}

/// The outcome of `helm upgrade` with no other step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlainUpgrade {
    /// With Helm 3.
    pub helm3: Outcome,
    /// With Helm 4.
    pub helm4: Outcome,
}

/// Earlier releases that fare alike in a plain upgrade to this one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UpgradePath {
    /// The first and the last of them.
    pub from: [String; 2],
    /// With the Helm that fares worse.
    pub outcome: Outcome,
    /// The releases to stop at. It is empty if there is a direct way.
    pub via: Vec<String>,
}

/// A CRD, or one variant of it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CrdEntry {
    /// Its `metadata.name`.
    pub name: String,
    /// How its content compares.
    pub status: Status,
    /// The worst impact of its changes.
    pub impact: Impact,
    /// False if the given values render it on neither side.
    pub enabled: bool,
    /// How the old chart ships it.
    pub old_delivery: Option<Delivery>,
    /// How the new chart ships it.
    pub new_delivery: Option<Delivery>,
    /// The subchart that holds it.
    pub subchart: Option<String>,
    /// Whether it has `helm.sh/resource-policy: keep`.
    pub kept: bool,
    /// The values that switch it on, each as `key=value`.
    pub gates: Vec<String>,
}

/// A judgement on a release.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    /// The kind of finding.
    #[cfg_attr(test, schemars(with = "String"))]
    pub rule: Rule,
    /// How much it matters.
    pub level: Level,
    /// What is the matter.
    pub message: String,
    /// What to do.
    pub help: String,
    /// The file to look at.
    pub file: Option<String>,
    /// The line to look at.
    pub line: Option<u32>,
    /// The CRD, or other resource as `Kind/name`, that it is about.
    pub subject: Option<String>,
    /// True if the last release, or the target branch, is known to have it too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub standing: bool,
    /// Whether the line itself is at fault, so that it is worth showing.
    #[serde(skip)]
    #[doc(hidden)]
    pub blames_line: bool,
}

impl Finding {
    /// A finding at the rule's own level, with the rule's remedy for help.
    #[doc(hidden)]
    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        let description = rule.description();
        let level = description.level.unwrap_or(Level::Error);
        let help = description.remedy.clone();
        Self {
            rule,
            level,
            message: message.into(),
            help,
            file: None,
            line: None,
            subject: None,
            standing: false,
            blames_line: false,
        }
    }

    #[doc(hidden)]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    /// Line 0 is that of rendered text whose place in its template was not found.
    #[doc(hidden)]
    pub fn at(self, file: impl Into<String>, line: impl Into<Option<u32>>) -> Self {
        Self {
            file: Some(file.into()),
            line: line.into().filter(|line| *line > 0),
            blames_line: true,
            ..self
        }
    }

    /// As [`Self::at`], for a line that only says where to look, such as the first of a CRD. It may be the old chart's.
    #[doc(hidden)]
    pub fn near(self, file: impl Into<String>, line: impl Into<Option<u32>>) -> Self {
        Self {
            blames_line: false,
            ..self.at(file, line)
        }
    }

    /// For an error, the line of the new chart that is at fault.
    #[doc(hidden)]
    pub fn key_location(&self) -> Option<KeyLocation> {
        if self.level != Level::Error || !self.blames_line {
            return None;
        }
        let (file, line) = self.file.clone().zip(self.line)?;
        Some(KeyLocation {
            new: Some(Position { file, line }),
            ..KeyLocation::default()
        })
    }

    #[doc(hidden)]
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    #[doc(hidden)]
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self {
            subject: Some(subject.into()),
            ..self
        }
    }
}

/// An object that an upgrade hurts, in a cluster or in a manifest.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HurtObject {
    /// The CRD's name.
    pub crd: String,
    /// The object's namespace, if it has one.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
    /// What happens to it.
    pub effect: Effect,
    /// The field that it happens to.
    pub path: Option<String>,
    /// For a rejection, whether ratcheting lets the object live on until that field is edited.
    pub ratcheted: bool,
    /// The field's value, only on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    /// For a manifest, its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub file: Option<String>,
    /// For a manifest, the line of the value that is hurt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub line: Option<u32>,
}

impl PlainUpgrade {
    /// The worse of the two.
    #[doc(hidden)]
    pub fn worst(self) -> Outcome {
        self.helm3.max(self.helm4)
    }
}
