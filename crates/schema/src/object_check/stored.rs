//! An object that a cluster holds, in each version through which it is written, stored and read.

use super::conversion;
use super::harm::{ApiVersion, ObjectHarm, Request, harms};
use super::replacement::{Migration, Replacement};
use crate::apiserver::{self, EditKind, Path};
use crate::crd::Version;
use crate::yaml::Json;

/// An object as one served version shows it. Each version shows only the fields that it declares.
pub struct View<'a> {
    /// A version of the live CRD.
    pub version: &'a Version,
    /// What the server answers in it.
    pub object: Json,
}

/// A value that an object may not have afterwards.
#[derive(Debug, Clone, PartialEq)]
pub struct Erasure {
    /// Where the view has it.
    pub path: Path,
    /// What takes its place: the default, for a null.
    pub becomes: Option<Json>,
    /// How sure that is.
    pub certainty: Certainty,
}

/// How sure it is that a value goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Certainty {
    /// The server prunes it, or the running webhook gives nothing for it.
    Sure,
    /// The running webhook gives other values, which may stand for it.
    Recoded,
    /// The new storage version has no place for it, and the webhook that is to convert it does not run yet.
    Unasked,
}

impl ApiVersion<'_> {
    /// The values that the server drops or replaces when it reads `object` with this schema.
    pub fn erases(self, object: &Json) -> Vec<Erasure> {
        let (decoded, edits) = apiserver::decode_object(self.crd, self.version, object);
        let erasing = edits.into_iter().filter(|edit| match edit.kind {
            EditKind::Pruned | EditKind::NullDropped | EditKind::NullReplaced => true,
            EditKind::Defaulted | EditKind::StatusIgnored => false,
        });
        erasing
            .filter(|edit| edit.path.get(object).is_some())
            .map(|edit| Erasure {
                becomes: edit.path.get(&decoded).cloned(),
                path: edit.path,
                certainty: Certainty::Sure,
            })
            .collect()
    }
}

impl Replacement<'_> {
    /// The values that `view` shows and that go, each once. `views` are all of that object that were read.
    pub fn erased(&self, view: &View, views: &[View]) -> Vec<Erasure> {
        let mut erased: Vec<Erasure> = Vec::new();
        let way = self.way_of(view.version).into_iter();
        let pruned = way.flat_map(|next| next.erases(&view.object));
        let unasked = self.unasked(view.version).into_iter();
        let unasked = unasked
            .flat_map(|storage| storage.erases(&view.object))
            .map(|erasure| Erasure {
                certainty: Certainty::Unasked,
                ..erasure
            });
        for erasure in pruned.chain(self.unconverted(view, views)).chain(unasked) {
            if erased.iter().all(|known| known.path != erasure.path) {
                erased.push(erasure);
            }
        }
        erased
    }

    /// Those of [`Self::erased`] that take a yes. What a webhook recodes takes none, if the object is read back.
    pub fn losses(&self, view: &View, views: &[View]) -> Vec<Erasure> {
        let mut losses = self.erased(view, views);
        losses.retain(|it| {
            it.certainty != Certainty::Recoded || !matches!(self.migration(), Migration::Before(_))
        });
        losses
    }

    /// What the running webhook leaves out when it converts `view` to the version that is to store it.
    fn unconverted(&self, view: &View, views: &[View]) -> Vec<Erasure> {
        let target = self.webhook_target();
        let Some(target) = target.filter(|_| self.is_stored(view.version)) else {
            return Vec::new();
        };
        let Some(converted) = views.iter().find(|it| it.version.name == target.name) else {
            // Without the webhook's answer, all that the target has no place for is in doubt.
            let doubted = self.in_live(target).erases(&view.object).into_iter();
            return doubted
                .map(|erasure| Erasure {
                    certainty: Certainty::Recoded,
                    ..erasure
                })
                .collect();
        };
        let shortfall = conversion::shortfall(&view.object, &converted.object);
        let certainty = if shortfall.may_be_recoded {
            Certainty::Recoded
        } else {
            Certainty::Sure
        };
        let erasure = |path| Erasure {
            path,
            becomes: None,
            certainty,
        };
        shortfall.paths.into_iter().map(erasure).collect()
    }

    /// What happens to an object, from what `view` shows of it.
    pub fn harms(&self, view: &View, views: &[View]) -> Vec<ObjectHarm> {
        let mut found = self.on_writes(view);
        found.retain(|harm| !matches!(harm, ObjectHarm::Pruned(_) | ObjectHarm::NullReplaced(_)));
        found.extend(
            self.erased(view, views)
                .into_iter()
                .map(|erasure| match erasure.certainty {
                    Certainty::Sure if erasure.becomes.is_some() => {
                        ObjectHarm::NullReplaced(erasure.path)
                    }
                    Certainty::Sure => ObjectHarm::Pruned(erasure.path),
                    Certainty::Recoded | Certainty::Unasked => {
                        ObjectHarm::Unconverted(erasure.path)
                    }
                }),
        );
        found
    }

    /// An object is validated in the version that its owner or kubectl writes, and defaulted in the stored one too.
    fn on_writes(&self, view: &View) -> Vec<ObjectHarm> {
        let name = &view.version.name;
        let fullest = self.live.fullest_version().map(|it| it.name.as_str());
        let is_fullest = fullest == Some(name);
        let written = written_version(&view.object);
        let written = written.filter(|it| self.live.served_version(it).is_some());
        let is_written = written.or(fullest) == Some(name);
        let preferred = self.new.preferred_version();
        let mut found = Vec::new();
        if is_written && self.new.served_version(name).is_none() {
            found.push(ObjectHarm::NotServed);
        }
        match self.new.version(name) {
            Some(version) => {
                let is_preferred = preferred.is_some_and(|it| it.name == *name);
                if version.served && (is_written || is_preferred) {
                    found.extend(self.rewrite(view, version));
                } else if is_fullest {
                    found.extend(self.store(view, version));
                }
            }
            None if self.live.webhook.is_none() => {
                if let Some(storage) = self.new.storage_version() {
                    found.extend(self.store(view, storage));
                }
            }
            None => {}
        }
        if let Some(preferred) = preferred
            && is_fullest
            && self.live.served_version(&preferred.name).is_none()
            && self.new.webhook.is_none()
        {
            found.extend(self.rewrite(view, preferred));
        }
        found
    }

    fn rewrite(&self, view: &View, version: &Version) -> Vec<ObjectHarm> {
        let before = self.in_live(view.version);
        let after = self.in_new(version);
        harms(before, after, &view.object, Request::Rewrite, self.kube)
    }

    /// As [`Self::rewrite`], for a version that the object only passes through, and is not validated in.
    fn store(&self, view: &View, version: &Version) -> Vec<ObjectHarm> {
        let mut found = self.rewrite(view, version);
        found
            .retain(|harm| !matches!(harm, ObjectHarm::Rejected { .. } | ObjectHarm::Undecided(_)));
        found
    }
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
