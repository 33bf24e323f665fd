//! What a cluster holds of one release.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::chart::{Contents, Keep, Resource, Shipped};
use crate::report::Delivery;
use crate::schema::crd::Crd;

#[derive(Debug, Clone, Default)]
pub struct ClusterState {
    /// False before the first install.
    pub has_release: bool,
    /// The CRDs that the installed chart or the new one ships, by name.
    pub crds: BTreeMap<String, LiveCrd>,
    /// The rest of the release's manifest. Hooks are not part of it.
    pub resources: Vec<Resource>,
}

#[derive(Debug, Clone)]
pub struct LiveCrd {
    pub crd: Arc<Crd>,
    /// Whether the release's manifest lists it, so that Helm updates and deletes it.
    pub in_release: bool,
    pub owner: Owner,
    /// Whether the live object has `helm.sh/resource-policy: keep`.
    pub kept: bool,
    /// `status.storedVersions`, which no file shows: `None` for an assumed state.
    pub stored_versions: Option<Vec<String>>,
    /// About its size as compact JSON, without what the server and clients add.
    pub json_bytes: usize,
}

/// Whose label and annotations a CRD carries.
#[derive(Debug, Clone, PartialEq)]
pub enum Owner {
    Nobody,
    ThisRelease,
    /// With `NAMESPACE/NAME`.
    Other(String),
}

impl ClusterState {
    /// The state after a fresh install.
    pub fn assumed(contents: &Contents) -> Self {
        let installed = contents.crds.iter().filter(|shipped| shipped.enabled);
        Self {
            has_release: true,
            crds: installed
                .map(|shipped| (shipped.crd.name.clone(), LiveCrd::assumed(shipped)))
                .collect(),
            resources: contents
                .resources
                .iter()
                .filter(|resource| !resource.is_hook())
                .cloned()
                .collect(),
        }
    }
}

impl LiveCrd {
    pub fn assumed(shipped: &Shipped) -> Self {
        let in_release = shipped.delivery == Delivery::Template;
        let owner = if in_release {
            Owner::ThisRelease
        } else {
            Owner::Nobody
        };
        Self {
            crd: shipped.crd.clone(),
            in_release,
            owner,
            kept: shipped.is_kept(),
            stored_versions: None,
            json_bytes: shipped.source.json_bytes,
        }
    }

    pub fn is_assumed(&self) -> bool {
        self.stored_versions.is_none()
    }

    /// The versions that objects are stored in. After a fresh install, that is the storage version alone.
    pub fn stored_versions(&self) -> Vec<String> {
        match &self.stored_versions {
            Some(known) => known.clone(),
            None => Vec::from_iter(
                self.crd
                    .storage_version()
                    .map(|version| version.name.clone()),
            ),
        }
    }

    /// As the old side of a comparison.
    pub fn as_shipped(&self) -> Shipped {
        Shipped {
            keep: if self.kept { Keep::Always } else { Keep::No },
            delivery: if self.in_release {
                Delivery::Template
            } else {
                Delivery::CrdsDir
            },
            ..Shipped::of(self.crd.clone(), &self.crd.name)
        }
    }
}
