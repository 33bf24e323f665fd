//! One CRD in the cluster, and the ways to write it.

use rayon::prelude::*;
use serde_json::json;

use super::document;
use crate::error::{Error, Result};
use crate::input::cluster::{Cluster, crd_path, stored_versions, unreadable};
use crate::input::tools::kubectl::{KubectlError, KubectlReply};
use crate::judge::upgrade::commands::APPLY_ARGUMENTS;
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::schema::object_check::Replacement;
use crate::yaml::Json;

/// The server's own controllers write a CRD's status, so a write can meet a newer one.
const ATTEMPTS: usize = 5;

/// A CRD as the cluster had it when it was read.
pub struct LiveCrd<'a> {
    pub cluster: &'a Cluster<'a>,
    pub document: Json,
    pub crd: Crd,
    pub stored: Vec<String>,
}

impl<'a> LiveCrd<'a> {
    pub fn read(cluster: &'a Cluster<'a>, name: &str) -> Result<Self> {
        let document = fetch(cluster, name)?;
        Ok(Self {
            cluster,
            crd: document::read(&document)?,
            stored: stored_versions(&document),
            document,
        })
    }

    pub fn again(&self) -> Result<Self> {
        Self::read(self.cluster, &self.crd.name)
    }

    pub fn replaced_by<'r>(&'r self, new: &'r Crd) -> Replacement<'r> {
        Replacement {
            live: &self.crd,
            stored: &self.stored,
            new,
            kube: KubeVersion::parse(&self.cluster.server_version),
        }
    }

    pub fn has_changed(&self) -> Result<bool> {
        let now = fetch(self.cluster, &self.crd.name)?;
        Ok(now["metadata"]["generation"] != self.document["metadata"]["generation"])
    }

    /// Gives it the whole `spec` of `document`, in one write.
    pub fn replace_spec(&self, document: &Json) -> Result<()> {
        self.update("", |crd| crd["spec"] = document["spec"].clone())
    }

    pub fn apply(&self, document: &Json) -> Result<()> {
        self.written(self.cluster.kubectl.send(&APPLY_ARGUMENTS, document)?)
    }

    pub fn set_stored_version(&self, version: &str) -> Result<()> {
        self.update("/status", |crd| {
            crd["status"]["storedVersions"] = json!([version])
        })
    }

    /// Takes it away from the field managers that Helm 4 would conflict with at its next change.
    pub fn hand_back(&self) -> Result<()> {
        self.update("", |crd| {
            let all = managers(crd);
            if all.iter().any(is_helms) {
                let rest = all.iter().filter(|it| !is_rival(it, crd)).cloned();
                crd["metadata"]["managedFields"] = rest.collect();
            }
        })
    }

    /// Sends JSON as it is, where a patch would pass through kubectl's YAML parser.
    fn update(&self, subresource: &str, edit: impl Fn(&mut Json)) -> Result<()> {
        let name = &self.crd.name;
        let path = format!("{}{subresource}?fieldManager=crdlint", crd_path(name));
        let mut reply = Ok(String::new());
        for _ in 0..ATTEMPTS {
            let before = fetch(self.cluster, name)?;
            let mut after = before.clone();
            edit(&mut after);
            if after == before {
                return Ok(());
            }
            reply = put(self.cluster, &path, &after)?;
            if !reply
                .as_ref()
                .is_err_and(|said| said.message.contains("(Conflict)"))
            {
                break;
            }
        }
        self.written(reply)
    }

    fn written(&self, reply: std::result::Result<String, KubectlError>) -> Result<()> {
        let failed = |cause| {
            Error::tool(
                "kubectl",
                format!("cannot write {}: {cause}", self.crd.name),
            )
        };
        reply.map(drop).map_err(|said| failed(said.message))
    }
}

pub fn put(cluster: &Cluster, path: &str, object: &Json) -> KubectlReply {
    cluster
        .kubectl
        .send(&["replace", &cluster.raw(path)], object)
}

fn fetch(cluster: &Cluster, name: &str) -> Result<Json> {
    let what = format!("the CRD {name}");
    let document = cluster.object(&what, &crd_path(name))?;
    document
        .filter(|it| it["metadata"].is_object() && it["status"].is_object())
        .ok_or_else(|| unreadable("kubectl", &what, "the cluster does not have it"))
}

/// Takes each of these CRDs from the other field managers.
pub fn hand_back(cluster: &Cluster, names: &[String]) -> Result<()> {
    names
        .par_iter()
        .try_for_each(|name| LiveCrd::read(cluster, name)?.hand_back())
}

/// Whether others own parts of a live CRD that a chart decides.
pub fn needs_handing_back(crd: &Json) -> bool {
    managers(crd).iter().any(|manager| is_rival(manager, crd))
}

fn managers(crd: &Json) -> &[Json] {
    let all = crd["metadata"]["managedFields"].as_array();
    all.map(Vec::as_slice).unwrap_or_default()
}

fn is_helms(manager: &Json) -> bool {
    manager["manager"] == "helm" && manager["operation"] == "Apply"
}

/// An operator keeps the webhook that it has set up, and an injector its certificate.
fn is_rival(manager: &Json, crd: &Json) -> bool {
    let spec = &manager["fieldsV1"]["f:spec"];
    let has_webhook = crd["spec"]["conversion"]["strategy"] == "Webhook";
    let owns_strategy = spec["f:conversion"]["f:strategy"].is_object();
    !is_helms(manager)
        && (spec["f:group"].is_object()
            || spec["f:versions"].is_object()
            || owns_strategy && !has_webhook)
}
