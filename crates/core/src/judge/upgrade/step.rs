//! What has to be done beside running the deployer. A script and a note print the same steps.

use super::hazard::{Pods, ResourceRef};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// On the CRD of this name.
    Crd(String, CrdStep),
    Resource(ResourceRef, ResourceStep),
    /// Keep Helm 3 from running hooks, since it fails on a CRD among them.
    SkipHooks,
    /// Change nothing, since no script can do this safely.
    Refuse(Refusal),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CrdStep {
    /// In a rollback: leave it, since going back drops what was written since.
    Leave,
    /// Save the objects, since the new CRD refuses some or erases values.
    SaveObjects {
        /// The objects in each served version, as kubectl names them.
        resources: Vec<String>,
        may_erase: bool,
    },
    /// Store the objects in another version.
    Migrate(Migration),
    /// Set `preserveUnknownFields` to false, which otherwise stays as v1beta1 left it.
    StartPruning,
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
    /// Take versions away only once the deployer has run, and then move the objects' field managers off them.
    RetireVersions {
        /// Whether the deployer does that itself.
        by_deployer: bool,
        /// Whether Helm needs one of them to read the installed release.
        is_needed: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Migration {
    pub version: String,
    /// The objects in that version, as kubectl names them.
    pub resource: String,
    /// The JSON patch that makes the live CRD store that version, unless it does.
    pub storage_patch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceStep {
    /// Write the chart's form over a former hook, which Helm would only merge into.
    Overwrite,
    /// Hand it to the release.
    Adopt,
    /// Give it `helm.sh/resource-policy: keep`.
    Keep,
    /// Delete it if the server refuses to update it.
    Recreate(Pods),
    /// Before a rollback, let the release list again what it left behind with `keep`.
    TakeBack,
    /// Create a new hook again that Helm ran, and then deleted as part of the last release.
    RemakeHook,
    /// After a rollback, give a resource that is a hook again its old content.
    RestoreHook,
    /// After the upgrade, send the fields that an old CRD dropped and Helm does not send twice.
    Resend,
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
    /// Another release lists an object in an API version that goes.
    Strands {
        release: String,
        api_version: String,
    },
    RecreationLosesData(String),
    RecreationDeletesVolumes(String),
    HookCollides(String),
    HookLosesData(String),
    ReleaseTooLarge {
        percent: usize,
    },
}

impl Step {
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refuse(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// Whether a person has to do it. The other steps are precautions that a script takes.
    pub fn is_by_hand(&self) -> bool {
        !matches!(
            self,
            Self::Crd(
                _,
                CrdStep::SaveObjects { .. } | CrdStep::ConfirmKeep | CrdStep::Leave
            )
        )
    }
}
