//! A cluster's state: read live, or assumed from the old chart.

pub mod live;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::input::chart::{Contents, Resource, Shipped};
use crate::report::Delivery;
use crate::schema::crd::Crd;

/// What a cluster holds of one release.
#[derive(Debug, Clone, Default)]
pub struct ClusterState {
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
            crds: installed
                .map(|shipped| (shipped.crd.name.clone(), LiveCrd::assumed(shipped)))
                .collect(),
            resources: contents
                .resources
                .iter()
                .filter(|resource| resource.hooks.is_empty())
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
            kept: shipped.kept,
            stored_versions: None,
        }
    }
}
