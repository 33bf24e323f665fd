//! What else is in the cluster of a pin: manifests, copies of CRDs, and other releases.

use std::collections::BTreeSet;

use super::bumps::Bumps;
use super::kustomize::{self, Focus, NOT_PRUNED, POST_BUILD};
use super::manifests;
use super::pin::PinnedChart;
use crate::error::Result;
use crate::input::source::File;
use crate::model::chart::crd_names;
use crate::model::manifests::Manifests;
use crate::model::paths::is_manifest;
use crate::yaml::Located;

/// A pin, among the others of its repository.
pub struct Cluster<'a> {
    bumps: &'a Bumps<'a>,
    pin: &'a PinnedChart,
    /// The entry points that deploy this pin, and those that deploy the same release from another.
    own: Vec<&'a str>,
    rivals: Vec<&'a str>,
}

impl<'a> Cluster<'a> {
    pub fn of(pin: &'a PinnedChart, bumps: &'a Bumps) -> Self {
        let is_same_release = |it: &&PinnedChart| {
            it.chart.name == pin.chart.name
                && it.release.name == pin.release.name
                && it.format == pin.format
        };
        let (own, rivals): (Vec<_>, Vec<_>) = bumps
            .all
            .iter()
            .filter(is_same_release)
            .partition(|it| it.chart == pin.chart && !pin.is_off);
        Self {
            bumps,
            pin,
            own: own
                .into_iter()
                .chain([pin])
                .map(|it| it.root.as_str())
                .collect(),
            rivals: rivals.into_iter().map(|it| it.root.as_str()).collect(),
        }
    }

    /// Whether what an entry point deploys is in this cluster: no other one's copy of the release is nearer to it.
    fn has(&self, root: &str) -> bool {
        let nearness = |other: &&str| {
            let shared = root
                .split('/')
                .zip(other.split('/'))
                .take_while(|(a, b)| a == b);
            (*other == root, shared.count())
        };
        self.own.iter().map(nearness).max() >= self.rivals.iter().map(nearness).max()
    }

    /// The other releases, each once.
    pub fn releases(&self) -> Vec<&'a PinnedChart> {
        let mut others: Vec<&PinnedChart> = Vec::new();
        for other in &self.bumps.all {
            let is_known = |it: &&PinnedChart| {
                it.chart == other.chart && it.release.name == other.release.name
            };
            if !other.is_off
                && self.has(&other.root)
                && !is_known(&self.pin)
                && !others.iter().any(is_known)
            {
                others.push(other);
            }
        }
        others
    }

    /// The manifests outside charts that hold one of these CRDs.
    pub fn copies_of(&self, names: &BTreeSet<&str>) -> Vec<File> {
        let checkout = self.bumps.documents.checkout;
        let holds_one = |path: &&String| {
            is_manifest(path)
                && super::copies::chart_around(checkout, path).is_none()
                && self.has(path)
                && crd_names(&checkout.text(path))
                    .iter()
                    .any(|it| names.contains(it.as_str()))
        };
        checkout
            .paths
            .iter()
            .filter(holds_one)
            .filter_map(|it| checkout.file(it).ok()?)
            .collect()
    }

    /// The objects of these API groups, after the patches of their kustomizations. They come from files that are `wanted`.
    pub fn manifests(
        &self,
        groups: &BTreeSet<&str>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Manifests> {
        let Bumps {
            documents,
            kustomizations,
            builder,
            ..
        } = self.bumps;
        let mut manifests =
            manifests::of_repository(documents.checkout, groups, &kustomizations.parts(), &wanted);
        if manifests.objects.is_empty() {
            return Ok(manifests);
        }
        let focus = Focus {
            files: manifests
                .objects
                .iter()
                .map(|it| it.file.to_string())
                .collect(),
            groups: groups.iter().map(|it| (*it).to_owned()).collect(),
        };
        let builds = kustomize::builds(documents, kustomizations, &focus, builder)?;
        // A file counts as it is written where this cluster has it, and kustomize has not read it.
        let is_as_written = |object: &Located| {
            let file = &*object.file;
            let mut holders = builds
                .iter()
                .filter(|it| it.files.contains(file))
                .peekable();
            match holders.peek() {
                Some(_) => holders.any(|it| self.has(&it.root) && !it.built.contains(file)),
                None => self.has(file),
            }
        };
        manifests.objects.retain(is_as_written);
        for build in builds.iter().filter(|it| self.has(&it.root)) {
            let is_wanted = |it: &&Located| {
                groups.contains(it.api().0) && build.built.contains(&*it.file) && wanted(&it.file)
            };
            for object in build.objects.iter().filter(is_wanted) {
                let object = object
                    .with_entry(POST_BUILD, None)
                    .with_entry(NOT_PRUNED, None);
                let is_known = |it: &Located| {
                    (&it.file, it.line) == (&object.file, object.line)
                        && it["spec"].to_json() == object["spec"].to_json()
                };
                if !manifests.objects.iter().any(is_known) {
                    manifests.objects.push(object);
                }
            }
        }
        Ok(manifests)
    }
}
