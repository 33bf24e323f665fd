//! A release, as Helm has recorded it.

use super::snapshot::Crds;
use crate::model::chart::{Resource, Shipped};
use crate::report::Delivery;
use crate::version::{self, Version};

/// The revisions of a release, oldest first.
#[derive(Clone)]
pub struct History {
    pub name: String,
    pub revisions: Vec<Revision>,
}

#[derive(Clone)]
pub struct Revision {
    pub number: u64,
    /// `NAME-VERSION`.
    pub chart: String,
    pub status: String,
}

/// The revision that Helm starts from.
pub struct InstalledRelease {
    pub name: String,
    pub revision: u64,
    pub content: RevisionContent,
    /// The revisions before it, oldest first.
    pub earlier: Vec<Revision>,
}

#[derive(Default)]
pub struct RevisionContent {
    pub namespace: String,
    pub chart_name: String,
    pub chart_version: String,
    /// The dependencies that are switched on.
    pub subcharts: Vec<String>,
    /// Those of the manifest, of hooks, and of the top chart's `crds/`. Helm keeps no record of a subchart's.
    pub crds: Vec<Shipped>,
    /// The rest of the manifest.
    pub resources: Vec<Resource>,
    pub hooks: Vec<Resource>,
    /// The YAML that the CRDs were read from.
    pub crd_texts: Vec<String>,
}

impl History {
    /// Why Helm refuses to touch the release, if it does.
    pub fn blocked(&self, storage: &str) -> Option<String> {
        let Revision { number, status, .. } = self.revisions.last()?;
        let name = &self.name;
        (status.starts_with("pending") || status == "uninstalling").then(|| {
            format!(
                "the release {name} is {status}, and Helm does not go on in that state. Wait for the Helm that is \
                 at work on it. If that was killed, drop its record:\n  \
                 kubectl delete secret sh.helm.release.v1.{name}.v{number} --namespace={storage}"
            )
        })
    }

    /// Helm upgrades from the last revision that was deployed, or if none was, from the last that failed.
    pub fn base(&self) -> Option<&Revision> {
        let mut revisions = self.revisions.iter();
        let deployed = revisions.rfind(|revision| revision.status == "deployed");
        deployed.or(self.revisions.last())
    }

    /// The newest revision that once ran, of those that pass `test`.
    pub fn last_good(&self, test: impl Fn(&Revision) -> bool) -> Option<&Revision> {
        let has_run = |it: &&Revision| matches!(it.status.as_str(), "deployed" | "superseded");
        self.revisions.iter().filter(has_run).rfind(|it| test(it))
    }
}

impl Revision {
    /// The version of its chart, if that is named `name`.
    pub fn version_of(&self, name: &str) -> Option<Version> {
        version_in(&self.chart, name)
    }
}

/// The version in `NAME-VERSION`, if that is of the chart `name`.
pub fn version_in(chart: &str, name: &str) -> Option<Version> {
    version::parse(chart.strip_prefix(name)?.strip_prefix('-')?)
}

impl RevisionContent {
    pub fn crd(&self, name: &str) -> Option<&Shipped> {
        self.crds.iter().rfind(|shipped| shipped.crd.name == name)
    }

    pub fn crds_by_name(&self) -> Crds {
        let crds = self.crds.iter().map(|shipped| &shipped.crd);
        crds.map(|crd| (crd.name.clone(), crd.clone())).collect()
    }

    /// Whether the manifest lists the CRD, so that Helm updates and deletes it.
    pub fn manages(&self, name: &str) -> bool {
        self.crd(name)
            .is_some_and(|shipped| shipped.delivery == Delivery::Template)
    }
}
