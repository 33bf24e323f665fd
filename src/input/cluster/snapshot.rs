//! The live CRDs of a release, read once, and what Helm has recorded of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::client::Cluster;
use crate::error::Result;
use crate::model::chart::{Metadata, has_keep};
use crate::model::cluster::{
    ClusterState, Crds, InstalledRelease, LiveCrd, Owner, Records, Snapshot,
};
use crate::schema::crd::Crd;
use crate::version;
use crate::yaml::{self, Json, Node};

/// What to take a snapshot of.
pub struct SnapshotRequest<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// `None` before the first install.
    pub release: Option<&'a InstalledRelease>,
    /// The CRDs of the installed chart, if the user has named it. Helm keeps no record of a subchart's `crds/`.
    pub named: Crds,
    pub new_chart: &'a Metadata,
    pub wanted: &'a Crds,
}

impl Cluster<'_> {
    /// Reads every CRD that the installed chart or the new one ships.
    pub fn snapshot(&self, request: SnapshotRequest) -> Result<Snapshot> {
        let content = request.release.map(|release| &release.content);
        let recorded = content
            .iter()
            .flat_map(|content| content.other_crds.iter().chain(&content.managed_crds));
        let mut installed = request.named.clone();
        installed.extend(recorded.map(|crd| (crd.name.clone(), Arc::new(crd.clone()))));

        let names: BTreeSet<&String> = installed
            .keys()
            .chain(request.wanted.keys())
            .filter(|name| !name.is_empty())
            .collect();
        // Collected first, so that of several errors the same one is always shown.
        let texts: Vec<_> = names
            .into_par_iter()
            .map(|name| (name, self.crd(name)))
            .collect();
        let mut crds = BTreeMap::new();
        let mut ca_bundles = BTreeMap::new();
        for (name, text) in texts {
            let Some(text) = text? else { continue };
            let document = yaml::first_document(name, &text)?;
            if let Some(bundle) =
                document.text_at(&["spec", "conversion", "webhook", "clientConfig", "caBundle"])
            {
                ca_bundles.insert(name.clone(), bundle.into());
            }
            let shipped: Vec<&Crd> = [request.wanted, &installed]
                .iter()
                .filter_map(|crds| crds.get(name))
                .map(|crd| &**crd)
                .collect();
            crds.insert(name.clone(), live_crd(document, &request, &shipped));
        }

        let has_drifted = crds.iter().any(|(name, live)| {
            installed
                .get(name)
                .is_some_and(|own| own.versions != live.crd.versions)
        });
        let earlier = match request.release {
            Some(release) if has_drifted => self.earlier_crds(release, request.new_chart)?,
            _ => Vec::new(),
        };
        let resources = content
            .map(|content| content.resources.clone())
            .unwrap_or_default();
        let version = content
            .map(|content| content.chart_version.clone())
            .unwrap_or_default();
        Ok(Snapshot {
            state: ClusterState {
                has_release: content.is_some(),
                crds,
                resources,
            },
            records: Records {
                version,
                installed,
                earlier,
            },
            ca_bundles,
        })
    }

    fn earlier_crds(&self, release: &InstalledRelease, new_chart: &Metadata) -> Result<Vec<Crd>> {
        // After a rollback, an earlier revision has a newer chart.
        let newest = version::parse(&new_chart.version);
        let mut revisions = BTreeMap::new();
        for revision in &release.earlier {
            let version = revision.version_of(&new_chart.name);
            if version.is_some() && version < newest {
                revisions.entry(version).or_insert(revision.number);
            }
        }
        let mut crds = Vec::new();
        for number in revisions.into_values() {
            let content = self.revision(&release.name, number)?;
            crds.extend(content.other_crds.into_iter().chain(content.managed_crds));
        }
        Ok(crds)
    }
}

fn live_crd(document: Node, request: &SnapshotRequest, shipped: &[&Crd]) -> LiveCrd {
    let annotation = |key| document.text_at(&["metadata", "annotations", key]);
    let is_labelled =
        document.text_at(&["metadata", "labels", "app.kubernetes.io/managed-by"]) == Some("Helm");
    let owner = match annotation("meta.helm.sh/release-namespace")
        .zip(annotation("meta.helm.sh/release-name"))
    {
        Some((namespace, name)) if namespace != request.namespace || name != request.name => {
            Owner::Other(format!("{namespace}/{name}"))
        }
        Some(_) if is_labelled => Owner::ThisRelease,
        _ => Owner::Nobody,
    };
    let kept = has_keep(&document);
    let json_bytes = document.get("spec").map_or(0, Node::json_bytes);
    let stored = document
        .get("status")
        .and_then(|status| status.get("storedVersions"))
        .map(Node::to_json);
    let stored_versions = Some(
        stored
            .and_then(|stored| serde_json::from_value(stored).ok())
            .unwrap_or_default(),
    );
    let crd = without_additions(Crd::read(document).0, shipped);
    let mut managed = request
        .release
        .iter()
        .flat_map(|release| &release.content.managed_crds);
    let in_release = managed.any(|managed| managed.name == crd.name);
    LiveCrd {
        crd: Arc::new(crd),
        in_release,
        owner,
        kept,
        stored_versions,
        json_bytes,
    }
}

/// Labels, annotations and certificates from Argo CD, cert-manager and the like are not the chart's to compare or remove.
fn without_additions(mut live: Crd, shipped: &[&Crd]) -> Crd {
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
    live
}
