//! An object that a cluster holds, in each version through which it is written, stored and read.

use super::harm::{ApiVersion, ObjectHarm, Request, harms};
use crate::KubeVersion;
use crate::crd::{Crd, Version};
use crate::yaml::Json;

/// A live CRD, and the one that replaces it.
pub struct Replacement<'a> {
    pub live: &'a Crd,
    pub new: &'a Crd,
    /// The served version in which objects show the most: the storage version, if that is served.
    pub primary: &'a Version,
    pub kube: Option<KubeVersion>,
}

impl Replacement<'_> {
    /// What happens to an object that was read in the version `read_as`.
    pub fn harms(&self, read_as: &Version, object: &Json) -> Vec<ObjectHarm> {
        let written = written_version(object)
            .filter(|name| serves(self.live, name))
            .unwrap_or(&self.primary.name);
        let is_written = written == read_as.name;
        let is_primary = self.primary.name == read_as.name;
        let preferred = self.new.preferred_version();
        let mut found = Vec::new();
        if is_written && !serves(self.new, written) {
            found.push(ObjectHarm::NotServed);
        }
        match self.new.version(&read_as.name) {
            Some(version) => {
                // An object is validated in the version that its owner or kubectl writes, and pruned in the stored one too.
                let is_preferred =
                    preferred.is_some_and(|preferred| preferred.name == version.name);
                if version.served && (is_written || is_preferred) {
                    found.extend(self.rewrite(read_as, version, object));
                } else if is_primary {
                    found.extend(self.store(read_as, version, object));
                }
            }
            // With no webhook, moving it out of a version that goes keeps only what the storage version declares.
            None if self.live.webhook.is_none() => {
                if let Some(storage) = self.new.storage_version() {
                    found.extend(self.store(read_as, storage, object));
                }
            }
            None => {}
        }
        if let Some(preferred) = preferred
            && is_primary
            && !serves(self.live, &preferred.name)
            && self.new.webhook.is_none()
        {
            found.extend(self.rewrite(read_as, preferred, object));
        }
        found
    }

    fn rewrite(&self, read_as: &Version, version: &Version, object: &Json) -> Vec<ObjectHarm> {
        let before = ApiVersion {
            crd: self.live,
            version: read_as,
        };
        let after = ApiVersion {
            crd: self.new,
            version,
        };
        harms(before, after, object, Request::Rewrite, self.kube)
    }

    /// As [`Self::rewrite`], for a version that the object only passes through, and is not validated in.
    fn store(&self, read_as: &Version, version: &Version, object: &Json) -> Vec<ObjectHarm> {
        let mut found = self.rewrite(read_as, version, object);
        found
            .retain(|harm| !matches!(harm, ObjectHarm::Rejected { .. } | ObjectHarm::Undecided(_)));
        found
    }
}

fn serves(crd: &Crd, name: &str) -> bool {
    crd.version(name).is_some_and(|version| version.served)
}

/// The version of the last write by anything but a controller that reports status.
fn written_version(object: &Json) -> Option<&str> {
    let writes = object["metadata"]["managedFields"]
        .as_array()?
        .iter()
        .filter(|entry| entry["subresource"].is_null());
    let last = writes.max_by_key(|entry| entry["time"].as_str())?;
    last["apiVersion"].as_str()?.rsplit('/').next()
}
