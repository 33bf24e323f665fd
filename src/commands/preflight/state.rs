//! The live CRDs, without what other tools have added to them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Crds;
use crate::error::Result;
use crate::input::cluster::live::{Cluster, InstalledRelease};
use crate::input::cluster::{ClusterState, LiveCrd, Owner};
use crate::schema::crd::Crd;
use crate::yaml::{self, Json, Node};

/// Reads every CRD that the installed chart or the new one ships.
pub fn read(
    cluster: &Cluster,
    release: &InstalledRelease,
    installed: &Crds,
    wanted: &Crds,
) -> Result<ClusterState> {
    let names: BTreeSet<&String> = installed
        .keys()
        .chain(wanted.keys())
        .filter(|name| !name.is_empty())
        .collect();
    let read_one = |name: &String| {
        let Some(text) = cluster.crd(name)? else {
            return Ok(None);
        };
        let shipped: Vec<&Crd> = [wanted, installed]
            .iter()
            .filter_map(|crds| crds.get(name))
            .map(|crd| &**crd)
            .collect();
        Ok(Some((
            name.clone(),
            live_crd(yaml::first_document(name, &text)?, release, &shipped),
        )))
    };
    // Collected first, so that of several errors the same one is always shown.
    let crds: Vec<Result<_>> = names.into_par_iter().map(read_one).collect();
    let crds = crds
        .into_iter()
        .filter_map(Result::transpose)
        .collect::<Result<_>>()?;
    Ok(ClusterState {
        crds,
        resources: release.resources.clone(),
    })
}

fn live_crd(document: Node, release: &InstalledRelease, shipped: &[&Crd]) -> LiveCrd {
    let annotation = |key| document.text_at(&["metadata", "annotations", key]);
    let is_labelled =
        document.text_at(&["metadata", "labels", "app.kubernetes.io/managed-by"]) == Some("Helm");
    let owner = match annotation("meta.helm.sh/release-namespace")
        .zip(annotation("meta.helm.sh/release-name"))
    {
        Some((namespace, name)) if namespace != release.namespace || name != release.name => {
            Owner::Other(format!("{namespace}/{name}"))
        }
        Some(_) if is_labelled => Owner::ThisRelease,
        _ => Owner::Nobody,
    };
    let kept = annotation("helm.sh/resource-policy") == Some("keep");
    let stored = document
        .get("status")
        .and_then(|status| status.get("storedVersions"))
        .map(Node::to_json);
    let stored_versions = Some(
        stored
            .and_then(|stored| serde_json::from_value(stored).ok())
            .unwrap_or_default(),
    );
    let mut crd = Crd::read(document).0;
    forget_additions(&mut crd, shipped);
    let in_release = release
        .managed_crds
        .iter()
        .any(|managed| managed.name == crd.name);
    LiveCrd {
        crd: Arc::new(crd),
        in_release,
        owner,
        kept,
        stored_versions,
    }
}

/// Labels, annotations and certificates from Argo CD, cert-manager and the like are not the chart's to compare or remove.
fn forget_additions(live: &mut Crd, shipped: &[&Crd]) {
    live.labels
        .retain(|key, _| shipped.iter().any(|crd| crd.labels.contains_key(key)));
    live.annotations
        .retain(|key, _| shipped.iter().any(|crd| crd.annotations.contains_key(key)));
    let own = shipped
        .first()
        .and_then(|crd| crd.webhook.as_ref()?.pointer("/clientConfig/caBundle"));
    if let Some(Json::Object(client)) = live
        .webhook
        .as_mut()
        .and_then(|webhook| webhook.get_mut("clientConfig"))
    {
        match own {
            Some(bundle) => client.insert("caBundle".into(), bundle.clone()),
            None => client.shift_remove("caBundle"),
        };
    }
}
