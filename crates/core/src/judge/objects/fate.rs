//! What becomes of a CRD, as far as its objects are concerned.

use std::collections::BTreeSet;

use crate::judge::upgrade::{Transition, Upgrade};
use crate::model::chart::Contents;
use crate::report::{Effect, Impact};
use crate::schema::crd::Crd;

pub enum CrdFate<'a> {
    /// `old` is `None` for one that is added.
    Replaced { old: Option<&'a Crd>, new: &'a Crd },
    /// All its objects meet this effect.
    Ends(&'a Crd, Effect),
}

impl<'a> CrdFate<'a> {
    /// `None` if its objects notice nothing.
    pub fn of(crd: &'a Transition, is_deleted: bool) -> Option<Self> {
        let old = crd.live.as_ref().map(|live| &*live.crd);
        match (old, &crd.wanted) {
            (Some(old), _) if is_deleted => Some(Self::Ends(old, Effect::Deleted)),
            (Some(old), None) if crd.under_given_values => {
                Some(Self::Ends(old, Effect::LeftBehind))
            }
            (_, None) => None,
            (Some(_), Some(_)) if crd.impact <= Impact::Cosmetic => None,
            (old, Some(wanted)) => Some(Self::Replaced {
                old,
                new: &wanted.crd,
            }),
        }
    }

    /// In an upgrade by a deployer that deletes the CRDs of these names.
    pub fn in_upgrade(upgrade: &'a Upgrade, deleted: &BTreeSet<String>) -> Vec<Self> {
        let in_use: BTreeSet<&String> = upgrade.given().map(|crd| &crd.name).collect();
        let crds = upgrade.crds.iter();
        crds.filter(|crd| crd.under_given_values || !in_use.contains(&crd.name))
            .filter_map(|crd| Self::of(crd, deleted.contains(&crd.name)))
            .collect()
    }

    /// Between two sets of CRDs, with no upgrade in view. Of a CRD's variants, the one that is switched on counts.
    pub fn between(old: &'a Contents, new: &'a Contents) -> Vec<Self> {
        let find = |side: &'a Contents, name: &str| {
            let any = || side.crds.iter().find(|shipped| shipped.crd.name == name);
            side.enabled_crd(name)
                .or_else(any)
                .map(|shipped| &*shipped.crd)
        };
        let names: BTreeSet<&String> = old
            .crds
            .iter()
            .chain(&new.crds)
            .map(|shipped| &shipped.crd.name)
            .collect();
        let fate = |name: &String| match (find(old, name), find(new, name)) {
            (old, Some(new)) => Some(Self::Replaced { old, new }),
            (old, None) => Some(Self::Ends(old?, Effect::NotServed)),
        };
        names.into_iter().filter_map(fate).collect()
    }

    /// The CRD that existing objects were written for.
    pub fn crd(&self) -> &'a Crd {
        match *self {
            Self::Replaced { old, new } => old.unwrap_or(new),
            Self::Ends(crd, _) => crd,
        }
    }
}
