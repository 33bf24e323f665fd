//! The objects that an upgrade meets: those of its CRDs, the release's own, and those of other releases.

use rayon::prelude::*;

use super::Installation;
use crate::error::Result;
use crate::input::cluster::{ListedRelease, ReleaseList};
use crate::judge::objects::live::{ObjectCheck, Unread};
use crate::judge::objects::own::MissingFields;
use crate::judge::other_releases::{self, Stranded};
use crate::judge::upgrade::Upgrade;
use crate::model::chart::Resource;
use crate::model::cluster::version_in;
use crate::schema::object_check::View;

/// How far the reading of one kind has come.
pub struct ObjectsRead<'a> {
    pub crd: &'a str,
    pub read: u64,
    pub total: u64,
}

/// The releases that an upgrade leaves unreadable.
#[derive(Default)]
pub struct OtherReleases {
    pub stranded: Vec<Stranded>,
    /// If those of other namespaces could not be listed: what Helm said.
    pub refusal: Option<String>,
}

impl Installation<'_> {
    /// Feeds `check` all objects of its CRD, and shows each page to `also`.
    pub fn feed(
        &self,
        check: &mut ObjectCheck,
        mut also: impl FnMut(&[Vec<View>], ObjectsRead),
    ) -> Result<Vec<Unread>> {
        let crd = check.live;
        let mut read = 0;
        let listed = self
            .cluster
            .objects(crd, &check.versions_to_read(), |page| {
                check.add(&page.objects);
                read += page.objects.len() as u64;
                let progress = ObjectsRead {
                    crd: &crd.name,
                    read,
                    total: read.saturating_add(page.remaining),
                };
                also(&page.objects, progress);
                Ok(())
            })?;
        Ok(listed.unread)
    }

    /// The fields of the release's own objects that the upgrade would not bring back. Server-side apply sends them all.
    pub fn missing_fields(&self, upgrade: &Upgrade) -> Result<Vec<MissingFields>> {
        let mut missing = Vec::new();
        if self.is_server_side {
            return Ok(missing);
        }
        let next = upgrade.by_identity(&upgrade.after);
        for (live, new) in upgrade.given().filter_map(|crd| crd.both()) {
            let own: Vec<&Resource> = upgrade.before.iter().filter(|it| it.is_of(live)).collect();
            for (resource, object) in self.cluster.live_forms(live, &own, &self.namespace)? {
                let next = next.get(&resource.identity(&self.namespace));
                let lacking = MissingFields::of(resource, &object, new);
                missing.extend(lacking.zip(next).and_then(|(it, next)| it.unsent_in(next)));
            }
        }
        Ok(missing)
    }

    pub fn other_releases(&self, upgrade: &Upgrade) -> Result<OtherReleases> {
        if !other_releases::ends_a_version(upgrade) {
            return Ok(OtherReleases::default());
        }
        let ReleaseList { releases, refusal } = self.cluster.all_releases()?;
        let is_other =
            |it: &&ListedRelease| (&it.name, &it.namespace) != (&self.name, &self.namespace);
        let of_release = |listed: &ListedRelease| {
            let name = format!("{}/{}", listed.namespace, listed.name);
            let manifest = self.cluster.listed_objects(listed)?;
            let is_leftover = || self.is_leftover(listed, &manifest, upgrade);
            Stranded::by(upgrade, &name, &manifest, is_leftover)
        };
        let stranded: Result<Vec<_>> = releases
            .par_iter()
            .filter(is_other)
            .map(of_release)
            .collect();
        Ok(OtherReleases {
            stranded: stranded?.into_iter().flatten().collect(),
            refusal,
        })
    }

    /// Whether it is an earlier install of this chart whose objects are all gone, as they are once its CRDs were deleted.
    fn is_leftover(
        &self,
        listed: &ListedRelease,
        manifest: &[Resource],
        upgrade: &Upgrade,
    ) -> Result<bool> {
        let own = self.release.as_ref().map(|it| &it.content.chart_name);
        if own
            .and_then(|name| version_in(&listed.chart, name))
            .is_none()
        {
            return Ok(false);
        }
        for (live, _) in upgrade.given().filter_map(|crd| crd.both()) {
            let objects: Vec<&Resource> = manifest.iter().filter(|it| it.is_of(live)).collect();
            if !self
                .cluster
                .live_forms(live, &objects, &listed.namespace)?
                .is_empty()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
