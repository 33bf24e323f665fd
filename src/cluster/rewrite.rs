//! Writing every object of a CRD once, which stores it in the storage version.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::json;

use super::live_crd::LiveCrd;
use super::stop::{Run, Stop};
use crate::error::Result;
use crate::input::cluster::Cluster;
use crate::input::tools::scratch::Scratch;
use crate::schema::crd::{Crd, Version};
use crate::sync::lock;
use crate::yaml::Json;

/// How many objects one kubectl takes, and how many of those run at once. Each mostly waits for the server.
const BATCH: usize = 250;
const AT_ONCE: usize = 4;
const ATTEMPTS: usize = 3;
/// How many of the server's complaints are shown.
const SHOWN: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    All,
    /// Those with a field manager in a version that goes, on which server-side apply would fail.
    WithOldManagers,
}

/// Objects that get the same patch.
struct Batch {
    patch: String,
    file: PathBuf,
}

/// Moves the field managers of a CRD's objects off the versions that it no longer has.
pub fn update_managers(cluster: &Cluster, name: &str) -> Run {
    let live = LiveCrd::read(cluster, name)?;
    match live.crd.fullest_version() {
        Some(version) => rewrite(&live, version, &live.crd, Which::WithOldManagers),
        None => Ok(()),
    }
}

/// Patches objects through `version`. A patch names no `resourceVersion`, so it cannot conflict with a controller.
/// `eventual` has the versions that stay.
pub fn rewrite(live: &LiveCrd, version: &Version, eventual: &Crd, which: Which) -> Run {
    let mut complaints = Vec::new();
    for _ in 0..ATTEMPTS {
        complaints = attempt(live, version, eventual, which)?;
        if complaints.is_empty() {
            return Ok(());
        }
    }
    complaints.truncate(SHOWN);
    Err(Stop::Refused(format!(
        "{}\nNot every object of {} could be rewritten. Remove the cause, and run this again.",
        complaints.join("\n"),
        live.crd.name
    )))
}

/// Returns what the server complained of.
fn attempt(live: &LiveCrd, version: &Version, eventual: &Crd, which: Which) -> Result<Vec<String>> {
    let scratch = Scratch::new()?;
    let mut batches = Vec::new();
    // All pages are read first, since the server forgets a listing after five minutes.
    let listed = live.cluster.objects(&live.crd, &[version], |page| {
        let mut by_patch = BTreeMap::<String, Vec<String>>::new();
        for view in page.objects.iter().flatten() {
            let patch = managers_patch(&view.object, eventual);
            if which == Which::All || !patch.is_empty() {
                let names = by_patch.entry(Json::from(patch).to_string()).or_default();
                names.push(identity(&view.object).to_string());
            }
        }
        for (patch, names) in by_patch {
            for some in names.chunks(BATCH) {
                let name = format!("{}.json", batches.len());
                let file = scratch.write(&name, some.join("\n").as_bytes())?;
                let patch = patch.clone();
                batches.push(Batch { patch, file });
            }
        }
        Ok(())
    })?;
    if !batches.is_empty() {
        // It refreshes kubectl's cache of versions, and fails for any API that is down.
        let group = format!("--api-group={}", live.crd.group);
        let _ = live.cluster.kubectl.run(&["api-resources", &group])?;
    }
    let pending = Mutex::new(batches.iter());
    let next = || lock(&pending).next();
    let complaints = Mutex::new(Vec::from_iter(listed.unread.into_iter().map(|it| it.cause)));
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(Batch { patch, file }) = next() {
                    let said = live.cluster.kubectl.patch_each(file, patch);
                    lock(&complaints).extend(said.unwrap_or_else(|error| vec![error.to_string()]));
                }
            });
        }
    });
    Ok(std::mem::take(&mut lock(&complaints)))
}

fn identity(object: &Json) -> Json {
    let metadata = &object["metadata"];
    json!({
        "apiVersion": object["apiVersion"],
        "kind": object["kind"],
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"].as_str().unwrap_or_default()},
    })
}

fn managers_patch(object: &Json, eventual: &Crd) -> Vec<Json> {
    let managers = object["metadata"]["managedFields"].as_array();
    let mut patch = Vec::new();
    for (index, manager) in managers.into_iter().flatten().enumerate() {
        let api_version = manager["apiVersion"].as_str().unwrap_or_default();
        let version = api_version.rsplit('/').next().unwrap_or_default();
        if eventual.version(version).is_none() {
            let path = format!("/metadata/managedFields/{index}/apiVersion");
            patch.push(json!({"op": "replace", "path": path, "value": object["apiVersion"]}));
        }
    }
    patch
}
