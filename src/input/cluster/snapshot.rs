//! The live CRDs of a release, read once, and what Helm has recorded of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::client::Cluster;
use crate::error::Result;
use crate::model::chart::{Operation, has_keep};
use crate::model::cluster::{
    ClusterState, Crds, InstalledRelease, LiveCrd, Owner, Records, RevisionContent, Snapshot,
};
use crate::schema::crd::Crd;
use crate::version;
use crate::yaml::{self, Json, Node};

/// What to take a snapshot of.
pub struct SnapshotRequest<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub operation: Operation,
    /// `None` before the first install.
    pub release: Option<&'a InstalledRelease>,
    /// The CRDs of the installed chart, if the user has named it. Helm keeps no record of a subchart's `crds/`.
    pub named: Crds,
    /// The version of the chart that the release goes to, and its CRDs.
    pub new_version: &'a str,
    pub wanted: &'a Crds,
    /// More CRDs to read.
    pub others: &'a [String],
    /// Whether to read the earlier revisions also where no CRD has drifted.
    pub needs_past: bool,
}

impl Cluster<'_> {
    /// Reads every CRD that the installed chart or the new one ships.
    pub fn snapshot(&self, request: SnapshotRequest) -> Result<Snapshot> {
        let content = request.release.map(|release| &release.content);
        let mut installed = request.named.clone();
        installed.extend(content.into_iter().flat_map(RevisionContent::crds_by_name));

        let names = installed
            .keys()
            .chain(request.wanted.keys())
            .chain(request.others);
        let names: BTreeSet<&String> = names.filter(|name| !name.is_empty()).collect();
        // Collected first, so that of several errors the same one is always shown.
        let texts: Vec<_> = names
            .into_par_iter()
            .map(|name| (name, self.crd(name)))
            .collect();
        let mut crds = BTreeMap::new();
        let mut documents = BTreeMap::new();
        for (name, text) in texts {
            let Some(text) = text? else { continue };
            let document = yaml::first_document(name, &text)?;
            let json = document.to_json();
            crds.insert(
                name.clone(),
                live_crd(document, &json, &request, installed.get(name)),
            );
            documents.insert(name.clone(), json);
        }

        let has_drifted = crds.iter().any(|(name, live)| {
            installed
                .get(name)
                .is_some_and(|own| own.versions != live.crd.versions)
        });
        let earlier = match request.release {
            Some(release) if has_drifted || request.needs_past => {
                self.earlier_crds(release, request.new_version)?
            }
            _ => Vec::new(),
        };
        Ok(Snapshot {
            state: ClusterState {
                operation: request.operation,
                crds,
                resources: content.map(|it| it.resources.clone()).unwrap_or_default(),
            },
            records: Records {
                version: content
                    .map(|it| it.chart_version.clone())
                    .unwrap_or_default(),
                installed,
                earlier,
            },
            documents,
        })
    }

    fn earlier_crds(&self, release: &InstalledRelease, new_version: &str) -> Result<Vec<Arc<Crd>>> {
        // After a rollback, an earlier revision has a newer chart.
        let newest = version::parse(new_version);
        let mut revisions = BTreeMap::new();
        for revision in &release.earlier {
            let version = revision.version_of(&release.content.chart_name);
            if version.is_some() && version < newest {
                revisions.entry(version).or_insert(revision.number);
            }
        }
        let mut crds = Vec::new();
        for number in revisions.into_values() {
            let content = self.revision(&release.name, number)?;
            crds.extend(content.crds.into_iter().map(|shipped| shipped.crd));
        }
        Ok(crds)
    }
}

fn live_crd(
    document: Node,
    json: &Json,
    request: &SnapshotRequest,
    installed: Option<&Arc<Crd>>,
) -> LiveCrd {
    let kept = has_keep(&document);
    let json_bytes = document.get("spec").map_or(0, Node::json_bytes);
    let crd = Crd::read(document).0;
    let shipped = request.wanted.get(&crd.name).into_iter().chain(installed);
    let shipped: Vec<&Crd> = shipped.map(|crd| &**crd).collect();
    // Who applies a chart's CRD owns its group too, and an operator only what it has changed.
    let mut managers = json["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten();
    let is_from_chart = installed.is_some_and(|crd| crd.webhook.is_some())
        || managers.any(|manager| {
            let spec = &manager["fieldsV1"]["f:spec"];
            spec["f:group"].is_object() && spec["f:conversion"]["f:webhook"].is_object()
        });
    LiveCrd {
        in_release: request
            .release
            .is_some_and(|it| it.content.manages(&crd.name)),
        owner: Owner::of(json, request.name, request.namespace),
        kept,
        is_assumed: false,
        stored_versions: stored_versions(json),
        has_operators_webhook: crd.webhook.is_some() && !is_from_chart,
        json_bytes,
        crd: Arc::new(without_additions(crd, &shipped)),
    }
}

/// `status.storedVersions` of a CRD.
pub fn stored_versions(crd: &Json) -> Vec<String> {
    serde_json::from_value(crd["status"]["storedVersions"].clone()).unwrap_or_default()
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
