//! What has to be done beside running the deployer. A script and a note print the same steps.

use super::transition::Narrowing;
use crate::model::chart::{Operation, Resource};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// On the CRD of this name.
    Crd(String, CrdStep),
    Resources(Selection, ResourceStep),
    /// Render without this API group, or a guard in the chart would leave its CRDs out.
    HideApiGroup(String),
    /// Keep Helm 3 from running the hooks of this operation, since it fails on a CRD among them.
    SkipHooks(Operation),
    /// Before a rollback, let the release list again what it left behind with `keep`.
    TakeBack,
    /// Change nothing, since no script can do this safely.
    Refuse(Refusal),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CrdStep {
    /// In a rollback: leave it unless the user asks, since going back drops what was written since.
    LeaveUnlessAsked,
    /// Set `preserveUnknownFields` to false, which otherwise stays as v1beta1 left it.
    StartPruning,
    /// Warn of these breaking changes, and save the objects.
    SaveObjects(Vec<Narrowing>),
    /// Look for objects that hold one of these fields, each as `VERSION.PATH`. For a CRD that a script cannot render.
    FindErased(Vec<String>),
    /// Move objects out of the versions that go, and keep those versions until the deployer has run.
    Migrate,
    /// Patch the conversion webhook away, which server-side apply would leave half there.
    DropWebhook,
    Apply {
        /// The file that holds the CRD, if `kubectl apply -f` can take it as it is.
        plain_file: Option<String>,
        /// Whether the given values render it.
        enabled: bool,
    },
    /// Remove what server-side apply leaves behind, with this merge patch.
    Unset(String),
    /// Wait until the new CRD is served.
    Await,
    /// Hand it to the release.
    Adopt,
    /// Give it `helm.sh/resource-policy: keep`.
    Keep,
    /// As `Keep`, where the old chart gives it `keep` already, unless a cluster's values left that out.
    ConfirmKeep,
    /// After the deployer has run, apply it without the versions that go.
    FinishMigration,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceStep {
    /// Hand a former hook to the release. Helm would only merge into it, so it is rewritten first if it can be.
    Adopt { rewrite: bool },
    /// Protect what this selects in the installed release.
    Keep,
    /// Protect what this selects in the target chart, for a deployer that stores no manifest.
    KeepRendered,
    /// Delete it if the server refuses to update it.
    Recreate(Pods),
    /// Create a new hook again that Helm ran, and then deleted as part of the last release.
    RemakeHook,
    /// In a rollback: give a resource that is a hook again its old content.
    RestoreHook,
    /// Refuse if the values in use render it.
    RefuseIfRendered(Refusal),
}

/// What becomes of the pods of a resource that is recreated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pods {
    Go,
    /// The new resource adopts them.
    Stay,
}

/// Resources by their template, since their names depend on the release.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    pub template: String,
    pub kind: String,
}

/// Why no script is safe. Resources are named as `Kind/name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// With what is invalid.
    InvalidChart(String),
    ImmutableCrdField {
        crd: String,
        field: &'static str,
    },
    /// The CRD keeps no served version that its objects can be converted to.
    NoVersionToMigrateTo {
        crd: String,
    },
    /// The CRD would enter this release, and belongs to another.
    CannotAdopt {
        crd: String,
        release: String,
    },
    /// The CRD would be overwritten, and belongs to another release.
    OwnedElsewhere {
        crd: String,
        release: String,
    },
    /// The CRD would be overwritten, and the cluster's is newer.
    CrdAhead {
        crd: String,
        places: Vec<String>,
    },
    RecreationLosesData(String),
    RecreationDeletesVolumes(String),
    HookCollides(String),
    HookLosesData(String),
    ReleaseTooLarge {
        percent: usize,
    },
}

impl Selection {
    pub fn of(resource: &Resource) -> Self {
        Self {
            template: resource.template.clone(),
            kind: resource.kind.clone(),
        }
    }
}

impl Step {
    /// Whether a person has to do it. The other steps are precautions that a script takes.
    pub fn is_by_hand(&self) -> bool {
        match self {
            Self::Crd(
                _,
                CrdStep::SaveObjects(_)
                | CrdStep::FindErased(_)
                | CrdStep::ConfirmKeep
                | CrdStep::LeaveUnlessAsked,
            ) => false,
            Self::Resources(_, ResourceStep::RefuseIfRendered(_)) | Self::HideApiGroup(_) => false,
            Self::Crd(..)
            | Self::Resources(..)
            | Self::SkipHooks(_)
            | Self::TakeBack
            | Self::Refuse(_) => true,
        }
    }
}
