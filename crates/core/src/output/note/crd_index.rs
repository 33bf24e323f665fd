//! The CRDs of both charts by name, for what a change alone does not say.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::escape::markdown_code as code;
use crate::judge::Comparison;
use crate::report::Change;
use crate::schema::crd::{Crd, Schema};

#[derive(Default)]
pub struct CrdIndex<'a> {
    old: BTreeMap<&'a str, &'a Crd>,
    new: BTreeMap<&'a str, &'a Crd>,
}

impl<'a> CrdIndex<'a> {
    /// Of the variants of a CRD, the first stands for all.
    pub fn of(comparison: &'a Comparison) -> Self {
        let mut index = Self::default();
        let upgrades = comparison.evaluations.iter().flat_map(|it| &it.upgrade);
        for crd in upgrades.flat_map(|upgrade| &upgrade.crds) {
            if let Some(old) = &crd.old {
                index.old.entry(&crd.name).or_insert(&old.crd);
            }
            if let Some(new) = &crd.offered {
                index.new.entry(&crd.name).or_insert(&new.crd);
            }
        }
        index
    }

    pub fn old_crd(&self, name: &str) -> Option<&'a Crd> {
        self.old.get(name).copied()
    }

    pub fn new_crd(&self, name: &str) -> Option<&'a Crd> {
        self.new.get(name).copied()
    }

    /// Whether some CRD is no longer written as `apiextensions.k8s.io/v1beta1`.
    pub fn leaves_legacy_api(&self) -> bool {
        self.new.iter().any(|(name, new)| {
            !new.written.legacy_api && self.old_crd(name).is_some_and(|old| old.written.legacy_api)
        })
    }

    /// Both forms of a CRD, ready for questions about its schemas. Ask once for all of its changes.
    pub fn schemas(&self, name: &str) -> CrdSchemas<'a> {
        CrdSchemas {
            old: self.old_crd(name).map(Crd::unpacked),
            new: self.new_crd(name).map(Crd::unpacked),
        }
    }

    /// A CRD's kind as Markdown, or its full name if another CRD of the new chart has the same kind.
    pub fn kind(&self, name: &str) -> String {
        match self.namesake(name) {
            Some(_) => code(name),
            None => self.bare_kind(name),
        }
    }

    pub fn bare_kind(&self, name: &str) -> String {
        let crd = self.new_crd(name).or(self.old_crd(name));
        code(crd.map_or(name, |crd| &crd.names.kind))
    }

    /// A CRD of the new chart with the same kind, in another API group.
    pub fn namesake(&self, name: &str) -> Option<&'a Crd> {
        let kind = &self.new_crd(name).or(self.old_crd(name))?.names.kind;
        let mut all = self.new.values().copied();
        all.find(|other| other.names.kind == *kind && other.name != name)
    }

    /// How many versions a CRD has on both sides. A change in that many is in all of them.
    pub fn shared_versions(&self, name: &str) -> usize {
        let (Some(old), Some(new)) = (self.old_crd(name), self.new_crd(name)) else {
            return 0;
        };
        let versions = old.versions.iter();
        versions
            .filter(|it| new.version(&it.name).is_some())
            .count()
    }
}

pub struct CrdSchemas<'a> {
    old: Option<Cow<'a, Crd>>,
    new: Option<Cow<'a, Crd>>,
}

impl CrdSchemas<'_> {
    pub fn before(&self, change: &Change) -> Option<&Schema> {
        schema_of(self.old.as_ref()?, change)
    }

    pub fn after(&self, change: &Change) -> Option<&Schema> {
        schema_of(self.new.as_ref()?, change)
    }
}

fn schema_of<'a>(crd: &'a Crd, change: &Change) -> Option<&'a Schema> {
    let version = crd.version(change.version.as_deref()?)?;
    change.details.path.as_ref()?.get(&version.schema)
}
