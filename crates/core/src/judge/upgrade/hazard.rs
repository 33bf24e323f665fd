//! What can go wrong in an upgrade. A hazard holds data only.
//!
//! Each variant has one arm in `outcome`, `remedy`, `describe`, `advice` and the note.

use std::sync::Arc;

use super::transition::Transition;
use crate::judge::install::Fault;
use crate::judge::kubernetes::ServerHazard;
use crate::judge::validity::Invalid;
use crate::model::chart::Resource;
use crate::model::inventory::{CrdHome, ValuesFault};

#[derive(Debug, Clone)]
pub enum Hazard {
    Crd(Arc<Transition>, CrdHazard),
    Resource(ResourceRef, ResourceHazard),
    Release(ReleaseHazard),
    Invalid(Invalid),
    Install(Fault),
    Server(ServerHazard),
}

#[derive(Debug, Clone, PartialEq)]
pub enum CrdHazard {
    /// It leaves the release, and has no `keep`.
    Deleted,
    /// It leaves the release with the `keep` of the old chart, which a cluster's values may have left out.
    LeavesWithKeep,
    /// The chart no longer has it, and the cluster does.
    Orphaned,
    /// The chart no longer has it, and this other chart does.
    HandedOver(CrdHome),
    KeepRemoved,
    /// It enters the release, and the cluster's copy belongs to none.
    NotOwned,
    /// It enters the release, and belongs to this other one.
    OwnedBy(String),
    /// It is a hook of this operation.
    Hook,
    /// It differs, and the upgrade's manifest does not list it.
    NotApplied,
    /// It is in `crds/`, and differs from the one that a first install finds in the cluster.
    AlreadyThere,
    /// Its scope or its kind changes.
    ImmutableField(&'static str),
    /// Objects are stored in these versions, which go.
    StoredVersionDropped(Vec<String>),
    /// These versions go, and an older cluster may have stored objects in them.
    FormerVersionDropped(Vec<String>),
    /// A version goes that no object is stored in, but that the release or a field manager may still name.
    VersionInUseDropped,
    /// It has breaking changes, or may erase values.
    Narrows,
    /// It is too large for client-side apply.
    TooLarge,
    /// The chart has an object of a kind or a version that the cluster does not serve yet.
    ObjectNotServed(ResourceRef),
    /// The live CRD rejects this field of one of the chart's objects.
    ObjectRejected(ResourceRef, String),
    /// The live CRD prunes this field of one of the chart's objects.
    ObjectPruned(ResourceRef, String),
    /// The installed chart, of this version, has it, and the cluster does not.
    Missing {
        installed: String,
    },
    /// The cluster's copy is older than the installed chart's.
    Behind {
        installed: String,
        places: Vec<String>,
    },
    /// The cluster's copy has these places, which neither chart has.
    Ahead {
        places: Vec<String>,
        is_overwritten: bool,
    },
    /// It belongs to another release, and Helm does not notice.
    OwnedElsewhere {
        release: String,
        is_overwritten: bool,
    },
    /// The server says that other field managers own fields which Helm would change.
    FieldConflict(String),
    /// The server refuses what server-side apply makes of it, and would take the CRD as a whole.
    MergeRefused(String),
    /// The server refuses it, for a reason that the model does not know.
    ServerRefuses(String),
}

/// A resource of the chart, without its content.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceRef {
    /// `Kind/name`.
    pub label: String,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub file: String,
    /// As Helm names it after `# Source:`.
    pub template: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ResourceHazard {
    /// The upgrade does not render it, or only as a hook of the install.
    Deleted { becomes_hook: bool },
    /// It becomes a pre-upgrade hook, which Helm runs and then deletes with the rest of the last release.
    DeletedAfterHook,
    /// It becomes an upgrade hook that Helm does not delete first.
    HookCollides,
    /// It becomes an upgrade hook that Helm deletes and makes anew, and it holds data.
    HookLosesData,
    /// It was a hook, so it does not belong to the release.
    NotOwned {
        can_be_rewritten: bool,
        recreation: Option<Recreation>,
    },
    ImmutableField {
        field: &'static str,
        recreation: Recreation,
    },
    /// Every upgrade gives these keys of a Secret new random values.
    SecretRegenerated(Vec<String>),
}

/// What it takes to delete a resource, so that Helm creates it again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Recreation {
    Safe(Pods),
    /// Its data may be nowhere else.
    LosesData,
    DeletesVolumes,
}

#[derive(Debug, Clone)]
pub enum ReleaseHazard {
    /// These templated CRDs have no `keep`.
    KeepMissing {
        crds: Vec<Arc<Transition>>,
        /// Whether the last release shipped one of them so too.
        is_habit: bool,
    },
    /// The release takes most of the room that Helm has for it, or by this estimate a little more.
    NearSizeLimit {
        percent: usize,
        file: String,
    },
    PastSizeLimit {
        percent: usize,
        file: String,
    },
    /// The chart's `values.schema.json` refuses the release's values.
    ValuesRefused(ValuesFault),
    /// A rollback leaves these CRDs as the new chart has them.
    RollbackLeaves(Vec<String>),
    RollbackDeletes(Vec<String>),
    /// The old CRDs of these names lack the new storage version.
    RollbackLacksVersion(Vec<String>),
    /// These left the release and stayed in the cluster.
    RollbackMeetsKept(Vec<String>),
}

impl ResourceRef {
    pub fn of_crd(name: &str) -> Self {
        Self {
            label: format!("CustomResourceDefinition/{name}"),
            api_version: "apiextensions.k8s.io/v1".into(),
            kind: "CustomResourceDefinition".into(),
            name: name.into(),
            namespace: None,
            file: String::new(),
            template: String::new(),
        }
    }

    pub fn is(&self, resource: &Resource) -> bool {
        (&self.api_version, &self.kind) == (&resource.api_version, &resource.kind)
            && (&self.namespace, &self.name) == (&resource.namespace, &resource.name)
    }

    pub fn of(resource: &Resource) -> Self {
        Self {
            label: resource.label(),
            api_version: resource.api_version.clone(),
            kind: resource.kind.clone(),
            name: resource.name.clone(),
            namespace: resource.namespace.clone(),
            file: resource.file.clone(),
            template: resource.template.clone(),
        }
    }
}

impl Hazard {
    /// False if it takes other values than the ones that were rendered with.
    pub fn is_under_given_values(&self) -> bool {
        match self {
            Self::Crd(crd, _) => crd.under_given_values,
            Self::Server(hazard) => hazard.shipped().enabled,
            Self::Invalid(invalid) => invalid.shipped().is_none_or(|shipped| shipped.enabled),
            Self::Resource(..) | Self::Release(_) | Self::Install(_) => true,
        }
    }

    /// The CRD that the upgrade deletes, leaves stale or fails on.
    pub fn crd(&self) -> Option<&str> {
        match self {
            Self::Crd(crd, _) => Some(&crd.name),
            Self::Resource(..)
            | Self::Release(_)
            | Self::Invalid(_)
            | Self::Server(_)
            | Self::Install(_) => None,
        }
    }
}

/// What becomes of the pods of a resource that is recreated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pods {
    Go,
    /// The new resource adopts them.
    Stay,
}
