//! Which releases a cluster has, and where Helm stores each.

use std::collections::BTreeSet;

use super::client::{Cluster, parse, unreadable};
use crate::error::Result;
use crate::limits;
use crate::model::cluster::{InstalledRelease, version_in};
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
    chart: String,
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

    /// The release that is rendered for `namespace`, with the namespace that stores it. Under Flux that may be another.
    pub fn stored_release(
        &self,
        name: &str,
        namespace: &str,
    ) -> Result<Option<(String, InstalledRelease)>> {
        let stored_in = |place: &str| -> Result<Option<(String, InstalledRelease)>> {
            let release = self.in_namespace(place).release(name)?;
            Ok(release
                .filter(|it| it.content.namespace == namespace)
                .map(|it| (place.into(), it)))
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
