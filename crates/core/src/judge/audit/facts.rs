//! What an audit reads of one release.

use std::sync::Arc;

use super::repair::Repairs;
use crate::judge::upgrade::commands::Site;
use crate::model::chart::Resource;
use crate::model::cluster::{InstalledRelease, Snapshot};
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::yaml::Json;

pub struct ReleaseFacts<'a> {
    pub release: &'a InstalledRelease,
    pub storage: &'a str,
    pub snapshot: &'a Snapshot,
    pub own_objects: &'a [OwnObject<'a>],
    pub abandoned: &'a [Abandoned],
    pub kube: Option<KubeVersion>,
    /// The context that repairs have to name.
    pub context: Option<&'a str>,
}

/// A custom resource in the release's manifest.
pub struct OwnObject<'a> {
    pub resource: &'a Resource,
    pub state: OwnState,
}

pub enum OwnState {
    NotServed,
    Served { crd: Arc<Crd>, live: Json },
}

/// A CRD that an earlier revision had, and that still has objects.
pub struct Abandoned {
    pub crd: String,
    pub objects: usize,
}

impl ReleaseFacts<'_> {
    pub(super) fn repairs(&self) -> Repairs<'_> {
        Repairs {
            release: self.release,
            site: Site {
                context: self.context.map(Into::into),
                namespace: self.storage.into(),
                ..Site::default()
            },
        }
    }

    pub(super) fn script_help(&self) -> String {
        format!(
            "write a script that repairs all of them, and run it once you have mended the objects that `preflight` names (REPO is your name for the chart's repository):\n  {}",
            self.repairs().script()
        )
    }
}
