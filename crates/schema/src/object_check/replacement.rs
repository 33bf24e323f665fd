//! The way that stored objects take when one CRD replaces another.

use super::harm::ApiVersion;
use crate::KubeVersion;
use crate::crd::{Crd, Version};

/// A live CRD, and the one that replaces it.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    /// The CRD in the cluster.
    pub live: &'a Crd,
    /// Its `status.storedVersions`.
    pub stored: &'a [String],
    /// What it is to become.
    pub new: &'a Crd,
    /// The server's version, if that is known.
    pub kube: Option<KubeVersion>,
}

/// When the stored objects have to be rewritten, and as which version.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Migration<'a> {
    /// They can stay as they are.
    None,
    /// Under the live CRD, while conversion still works as it has.
    Before(&'a Version),
    /// Under the new CRD, with the versions that go still in it.
    After(&'a Version),
    /// They are stored in a version that goes, and no version can take them.
    Impossible,
}

impl<'a> Replacement<'a> {
    /// How the objects get out of the versions that cannot hold them any longer.
    pub fn migration(&self) -> Migration<'a> {
        let mut stored = self.stored.iter();
        if !stored.any(|name| self.new.version(name).is_none()) {
            // Only an object that was written and read back shows what a webhook makes of it.
            return match self.converted_to() {
                Some(target) if self.stored_that_may_not_fit(self.in_live(target)) => {
                    Migration::Before(target)
                }
                _ => Migration::None,
            };
        }
        let storage = self.new.storage_version().filter(|it| it.served);
        if self.live.webhook.is_none() && self.new.webhook.is_none() {
            return storage.map_or(Migration::Impossible, Migration::After);
        }
        let mut choices = storage.into_iter().chain(self.new.served_versions());
        choices
            .find_map(|version| self.live.served_version(&version.name))
            .map_or(Migration::Impossible, Migration::Before)
    }

    /// Whether the schemas leave it open that an object loses a value.
    pub fn may_erase(&self) -> bool {
        self.webhook_target().is_some()
            || self.live.served_versions().any(|version| {
                let mut way = self
                    .way_of(version)
                    .into_iter()
                    .chain(self.unasked(version));
                way.any(|next| !next.keeps_all_of(self.in_live(version)))
            })
    }

    /// The stored versions that the live CRD no longer serves, and that may hold what a migration erases.
    pub fn hidden_versions(&self) -> Vec<&'a Version> {
        let target = match self.migration() {
            Migration::Before(target) => self.in_live(target),
            Migration::After(target) => self.in_new(target),
            Migration::None | Migration::Impossible => return Vec::new(),
        };
        self.stored_versions()
            .filter(|version| !version.served && !target.keeps_all_of(self.in_live(version)))
            .collect()
    }

    /// The version of the live CRD that its running webhook is going to convert stored objects to.
    pub fn webhook_target(&self) -> Option<&'a Version> {
        self.live.webhook.as_ref()?;
        match self.migration() {
            Migration::Before(target) => Some(target),
            Migration::None => self.converted_to(),
            Migration::After(_) | Migration::Impossible => None,
        }
    }

    /// Whether objects may be stored in this version.
    pub fn is_stored(&self, version: &Version) -> bool {
        self.stored.contains(&version.name)
    }

    /// The schemas that prune what `version` shows of an object, with no webhook in between.
    pub(super) fn way_of(&self, version: &Version) -> Vec<ApiVersion<'a>> {
        let mut way = Vec::from_iter(self.new.version(&version.name).map(|it| self.in_new(it)));
        if let (Migration::Before(target), None) = (self.migration(), &self.live.webhook) {
            way.push(self.in_live(target));
            way.extend(self.new.version(&target.name).map(|it| self.in_new(it)));
        }
        if self.new.webhook.is_none() && self.moves() && self.shows_storage(version) {
            way.extend(self.new.storage_version().map(|it| self.in_new(it)));
        }
        way
    }

    /// The new storage version, if a webhook that has yet to run is going to convert what `version` shows to it.
    pub(super) fn unasked(&self, version: &Version) -> Option<ApiVersion<'a>> {
        self.new.webhook.as_ref()?;
        let storage = self.new.storage_version()?;
        let is_asked = self
            .webhook_target()
            .is_some_and(|it| it.name == storage.name);
        let is_unasked = self.moves() && !is_asked && storage.name != version.name;
        (is_unasked && self.shows_storage(version)).then(|| self.in_new(storage))
    }

    /// Whether objects come to be stored otherwise than the next write would have stored them anyway.
    fn moves(&self) -> bool {
        let storage = self.live.storage_version();
        let mut versions = self.live.versions.iter();
        storage.map(|it| &it.name) != self.new.storage_version().map(|it| &it.name)
            || storage.is_none_or(|it| !it.served)
            || (self.live.webhook.is_some() && self.new.webhook.is_none())
            || versions.any(|version| self.new.version(&version.name).is_none())
    }

    /// Whether `version` shows objects in the shape in which the new CRD finds them stored.
    fn shows_storage(&self, version: &Version) -> bool {
        match self.migration() {
            _ if self.live.webhook.is_none() => true,
            Migration::Before(target) => target.name == version.name,
            _ => self.is_stored(version),
        }
    }

    /// The new storage version as the live CRD serves it, if the running webhook has objects to convert to it.
    fn converted_to(&self) -> Option<&'a Version> {
        self.live.webhook.as_ref()?;
        let target = self
            .live
            .served_version(&self.new.storage_version()?.name)?;
        let has_others = self.stored.iter().any(|name| *name != target.name);
        (has_others && self.moves()).then_some(target)
    }

    fn stored_that_may_not_fit(&self, target: ApiVersion) -> bool {
        self.stored_versions()
            .any(|version| !target.keeps_all_of(self.in_live(version)))
    }

    fn stored_versions(&self) -> impl Iterator<Item = &'a Version> {
        self.stored.iter().filter_map(|it| self.live.version(it))
    }

    pub(super) fn in_live(&self, version: &'a Version) -> ApiVersion<'a> {
        ApiVersion {
            crd: self.live,
            version,
        }
    }

    pub(super) fn in_new(&self, version: &'a Version) -> ApiVersion<'a> {
        ApiVersion {
            crd: self.new,
            version,
        }
    }
}
