//! What a cluster holds of one release.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::model::chart::{Contents, Keep, Operation, Resource, Shipped};
use crate::report::Delivery;
use crate::schema::crd::Crd;

#[derive(Debug, Clone)]
pub struct ClusterState {
    /// What comes next: an install where there is no release yet.
    pub operation: Operation,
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
    /// Whether it was not read, and is taken to be as a fresh install of the old chart leaves it.
    pub is_assumed: bool,
    /// `status.storedVersions`. After a fresh install, that is the storage version alone.
    pub stored_versions: Vec<String>,
    /// Whether its conversion webhook is from an operator, and not from a chart.
    pub has_operators_webhook: bool,
    /// About its size as compact JSON, without what the server and clients add.
    pub json_bytes: usize,
}

/// Whose label and annotations an object carries.
#[derive(Debug, Clone, PartialEq)]
pub enum Owner {
    Nobody,
    ThisRelease,
    /// With `NAMESPACE/NAME`.
    Other(String),
}

/// The label and the annotations by which Helm knows an object of a release.
pub fn ownership(release: &str, namespace: &str) -> Json {
    json!({"metadata": {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace},
    }})
}

impl Owner {
    /// Whose a live object is, for the release `name` in `namespace`.
    pub fn of(object: &Json, name: &str, namespace: &str) -> Self {
        let metadata = &object["metadata"];
        let annotation = |key: &str| metadata["annotations"][key].as_str();
        let is_labelled = metadata["labels"]["app.kubernetes.io/managed-by"] == "Helm";
        match annotation("meta.helm.sh/release-namespace")
            .zip(annotation("meta.helm.sh/release-name"))
        {
            Some(owner) if owner != (namespace, name) => {
                Self::Other(format!("{}/{}", owner.0, owner.1))
            }
            Some(_) if is_labelled => Self::ThisRelease,
            _ => Self::Nobody,
        }
    }
}

impl ClusterState {
    /// A chart's CRD as this cluster would have it once it is applied.
    pub fn as_applied(&self, shipped: &Shipped) -> Shipped {
        let live = self.crds.get(&shipped.crd.name);
        Shipped {
            crd: live.map_or(shipped.crd.clone(), |it| it.after_applying(&shipped.crd)),
            ..shipped.clone()
        }
    }

    /// The state after a fresh install.
    pub fn assumed(contents: &Contents) -> Self {
        let installed = contents.crds.iter().filter(|shipped| shipped.enabled);
        Self {
            operation: Operation::Upgrade,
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
        let storage = shipped.crd.storage_version();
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
            is_assumed: true,
            stored_versions: Vec::from_iter(storage.map(|version| version.name.clone())),
            has_operators_webhook: false,
            json_bytes: shipped.source.json_bytes,
        }
    }

    /// What it becomes when a chart's CRD is applied, which leaves an operator's webhook in place.
    pub fn after_applying(&self, crd: &Arc<Crd>) -> Arc<Crd> {
        if !self.has_operators_webhook || crd.webhook.is_some() {
            return crd.clone();
        }
        Arc::new(Crd {
            webhook: self.crd.webhook.clone(),
            ..Crd::clone(crd)
        })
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
