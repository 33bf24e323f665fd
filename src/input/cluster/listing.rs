//! Which releases a cluster has, and where Helm stores each.

use std::collections::BTreeSet;

use super::client::{Cluster, parse, unreadable};
use super::release::resources_in;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::chart::Resource;
use crate::model::cluster::{History, InstalledRelease, version_in};
use crate::yaml::Json;

pub struct ReleaseList {
    pub releases: Vec<ListedRelease>,
    /// If the list is that of one namespace only because the others cannot be read: what Helm said.
    pub refusal: Option<String>,
}

pub struct ListedRelease {
    pub name: String,
    pub namespace: String,
    /// `NAME-VERSION`.
    pub chart: String,
    status: String,
}

pub struct StoredRelease {
    /// The namespace that stores it. Under Flux, that may be another than the one that it is rendered for.
    pub storage: String,
    pub history: History,
    /// The revision that Helm upgrades from.
    pub release: InstalledRelease,
}

impl StoredRelease {
    /// Whether it is rendered for this namespace.
    pub fn is_for(&self, namespace: &str) -> bool {
        self.release.content.namespace == namespace
    }

    /// The same, unless Helm refuses to touch it.
    pub fn unblocked(self) -> Result<Self> {
        match self.history.blocked(&self.storage) {
            Some(why) => Err(Error::Usage(why)),
            None => Ok(self),
        }
    }
}

impl Cluster<'_> {
    /// The releases of all namespaces, as far as the user may see them.
    pub fn all_releases(&self) -> Result<ReleaseList> {
        Ok(match self.list(&["--all-namespaces"]) {
            Ok(releases) => ReleaseList {
                releases,
                refusal: None,
            },
            Err(error) => ReleaseList {
                releases: self.releases_here()?,
                refusal: Some(error.to_string()),
            },
        })
    }

    pub fn releases_here(&self) -> Result<Vec<ListedRelease>> {
        self.list(&[])
    }

    fn list(&self, flags: &[&str]) -> Result<Vec<ListedRelease>> {
        let what = "the releases";
        let most = format!("--max={}", limits::RELEASES + 1);
        let arguments = [
            &[
                "list",
                "--deployed",
                "--failed",
                "--pending",
                &most,
                "--output=json",
            ],
            flags,
        ]
        .concat();
        let listed = parse("helm", what, &self.read_with_helm(what, &arguments)?)?;
        let listed = listed.as_array().map(Vec::as_slice).unwrap_or_default();
        if listed.len() > limits::RELEASES {
            let cause = format!(
                "there are more than the limit of {}; name a namespace",
                limits::RELEASES
            );
            return Err(unreadable("helm", what, &cause));
        }
        let read = |release: &Json| {
            let text = |key: &str| release[key].as_str().unwrap_or_default().to_owned();
            ListedRelease {
                name: text("name"),
                namespace: text("namespace"),
                chart: text("chart"),
                status: text("status"),
            }
        };
        Ok(listed.iter().map(read).collect())
    }

    /// A release, as `NAMESPACE/NAME`, that the user may have meant: one of this name elsewhere, or of this chart here.
    pub fn similar_release(
        &self,
        name: &str,
        namespace: &str,
        chart: &str,
    ) -> Result<Option<String>> {
        let is_similar = |release: &ListedRelease| {
            release.name == name
                || release.namespace == namespace && version_in(&release.chart, chart).is_some()
        };
        let similar = self.all_releases()?.releases.into_iter().find(is_similar);
        Ok(similar.map(|release| format!("{}/{}", release.namespace, release.name)))
    }

    /// The objects that Helm reads when it upgrades a release.
    pub fn listed_objects(&self, listed: &ListedRelease) -> Result<Vec<Resource>> {
        let ListedRelease {
            name, namespace, ..
        } = listed;
        if listed.status == "deployed"
            && let Some(manifest) = self.in_namespace(namespace).manifest(name)?
        {
            return resources_in(name, &manifest);
        }
        let stored = self.stored_release(name, namespace)?;
        Ok(stored
            .map(|it| it.release.content.resources)
            .unwrap_or_default())
    }

    /// The release of this name that is stored in the namespace `storage`.
    pub fn release_in(&self, storage: &str, name: &str) -> Result<Option<StoredRelease>> {
        let cluster = self.in_namespace(storage);
        let Some(history) = cluster.history(name)? else {
            return Ok(None);
        };
        let base = history.base().map_or(0, |revision| revision.number);
        let release = cluster.release_at(&history, base)?;
        Ok(Some(StoredRelease {
            storage: storage.into(),
            history,
            release,
        }))
    }

    /// The release that is rendered for `namespace`, wherever it is stored.
    pub fn stored_release(&self, name: &str, namespace: &str) -> Result<Option<StoredRelease>> {
        let stored_in = |place: &str| -> Result<Option<StoredRelease>> {
            Ok(self
                .release_in(place, name)?
                .filter(|it| it.is_for(namespace)))
        };
        if let Some(found) = stored_in(namespace)? {
            return Ok(Some(found));
        }
        let selector = format!("--selector=owner=helm,name={name}");
        let output = r#"--output=jsonpath={range .items[*]}{.metadata.namespace}{" "}{end}"#;
        // Who may not list Secrets everywhere is told that the release is not found.
        let places = self
            .kubectl
            .run(&["get", "secrets", "--all-namespaces", &selector, output])?
            .unwrap_or_default();
        for place in BTreeSet::from_iter(places.split_whitespace()) {
            if let Some(found) = stored_in(place)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
