//! What a report says of how a chart was checked.

use serde::Serialize;

/// One line on how a chart was checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    pub id: RemarkId,
    pub text: String,
}

/// What a remark is about. Like a rule's id, it keeps its meaning when the text is reworded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RemarkId {
    /// What the chart was compared with, and why.
    Baseline,
    /// The tags that were taken for the chart's releases may be the wrong ones.
    TagsUncertain,
    /// Whose number the chart's version is.
    Versioning,
    /// CRDs outside the chart were judged in place of its own.
    CrdSource,
    /// When the chart's version is set.
    ReleaseMode,
    /// The changes are on the target branch already.
    AlreadyMerged,
    /// The configuration waives the bump.
    Waiver,
    /// The configuration accepts earlier changes.
    Backlog,
    /// The profile that the outcome is from.
    Profile,
    /// Where a dependency was read from.
    DependencySource,
    /// The lock file was set aside, since it no longer fits `Chart.yaml`.
    LockStale,
    /// Dependencies that were not looked into.
    DependencyUnread,
    /// Nothing that the templates read has changed.
    RenderSkipped,
    /// The chart rendered only with a placeholder, a stub or another version of Kubernetes.
    RenderRepaired,
    /// Templates that were not rendered.
    TemplateUnread,
    /// Values that may switch CRDs were not found or not tried.
    ValuesUntried,
    /// From `diff`: the server would refuse a new CRD.
    CrdInvalid,
    /// From `preflight`: the release has no record of a CRD to look for drift with.
    DriftUnknown,
    /// From `preflight`: the release does not exist yet.
    FirstInstall,
    /// From `preflight`: the user may not try CRDs on the server.
    DryRunForbidden,
    /// From `preflight`: a `values.schema.json` cannot be used offline.
    ValuesSchemaUnread,
    /// From `preflight`: no live object meets a breaking change.
    NoObjectHurt,
    /// From `preflight`: Helm forgets values that the release has.
    ValuesForgotten,
    /// From `review`: values that the repository does not show.
    ValuesUnresolved,
    /// From `review` and `preflight`: a setting of the deployer that nothing states.
    DeployerAssumed,
    /// The version of Kubernetes is newer than any that crdlint knows.
    KubernetesUnknown,
    /// Upgrades from releases before the last one were not judged.
    EarlierReleasesUnjudged,
}

impl RemarkId {
    /// Whether it only tells how the check ran, and of nothing that went unread or was excused.
    pub fn is_routine(self) -> bool {
        matches!(
            self,
            Self::Baseline
                | Self::Versioning
                | Self::ReleaseMode
                | Self::AlreadyMerged
                | Self::DependencySource
                | Self::RenderSkipped
        )
    }
}

impl Remark {
    pub fn new(id: RemarkId, text: impl Into<String>) -> Self {
        Self {
            id,
            text: text.into(),
        }
    }
}
