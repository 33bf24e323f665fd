//! A jump over the releases in which objects were to be moved to a newer version.

use std::sync::Arc;

use super::hazard::{CrdHazard, Hazard};
use crate::model::chart::Contents;
use crate::report::Finding;
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::words;

/// A CRD whose objects are stored in a version that the new chart lacks.
pub struct VersionGap {
    old: Arc<Crd>,
    new: Arc<Crd>,
    stored: Vec<String>,
}

fn serves(crd: &Crd, version: &str) -> bool {
    crd.version(version).is_some_and(|version| version.served)
}

/// A release to stop at, in which objects are moved to a version that lasts longer.
pub struct Stop<'a> {
    pub version: &'a str,
    /// Each CRD that it serves so, with that version.
    pub moves: Vec<(&'a VersionGap, &'a str)>,
}

/// `last` is the newest release before the new one that serves every stored version, if that is not the old one.
pub fn stop<'a>(gaps: &'a [VersionGap], last: Option<(&'a str, &'a Contents)>) -> Option<Stop<'a>> {
    let (version, contents) = last?;
    let moves = Vec::from_iter(
        gaps.iter()
            .filter_map(|gap| Some((gap, gap.target_in(contents)?))),
    );
    (!moves.is_empty()).then_some(Stop { version, moves })
}

pub fn gaps(hazards: &[Hazard]) -> Vec<VersionGap> {
    let gap = |hazard: &Hazard| match hazard {
        Hazard::Crd(crd, CrdHazard::StoredVersionDropped(stored)) if crd.under_given_values => {
            Some(VersionGap {
                old: crd.live.as_ref()?.crd.clone(),
                new: crd.wanted.as_ref()?.crd.clone(),
                stored: stored.clone(),
            })
        }
        _ => None,
    };
    hazards.iter().filter_map(gap).collect()
}

impl VersionGap {
    pub fn crd(&self) -> &str {
        &self.old.name
    }

    /// Whether a release in between still serves the stored versions.
    pub fn is_served_by(&self, release: &Contents) -> bool {
        let shipped = release.enabled_crd(&self.old.name);
        shipped.is_some_and(|shipped| {
            self.stored
                .iter()
                .all(|version| serves(&shipped.crd, version))
        })
    }

    /// A version of that release to move objects to, which the old chart does not serve or does not store in.
    fn target_in<'a>(&self, release: &'a Contents) -> Option<&'a str> {
        let versions = release.enabled_crd(&self.old.name)?.crd.versions.iter();
        let others =
            versions.filter(|version| version.served && !self.stored.contains(&version.name));
        let gains = others.filter(|version| version.storage || !serves(&self.old, &version.name));
        gains
            .max_by_key(|version| (serves(&self.new, &version.name), version.storage))
            .map(|version| version.name.as_str())
    }

    fn is_spanned(&self) -> bool {
        self.new
            .versions
            .iter()
            .any(|version| version.served && serves(&self.old, &version.name))
    }
}

/// With `last` as in [`stop`].
pub fn finding(gaps: &[VersionGap], last: Option<(&str, &Contents)>) -> Option<Finding> {
    if let Some(Stop { version, moves }) = stop(gaps, last)
        && let Some((gap, target)) = moves.first()
    {
        let name = &gap.old.name;
        let stored = words::all_of(&gap.stored);
        let message = format!(
            "stop at {version} first: it is the last release that serves {name} as {stored}, and it has {target} too"
        );
        let help = format!(
            "bump to {version} and move the manifests to {target}. For the next bump, the script of `crdlint preflight --format script` migrates the stored objects"
        );
        return Some(
            Finding::new(Rule::ReleaseSkipped, message)
                .help(help)
                .about(name),
        );
    }
    let gap = gaps.iter().find(|gap| !gap.is_spanned())?;
    let message = format!(
        "no published release serves {} both as {} and in a later version",
        gap.old.name,
        words::all_of(&gap.stored)
    );
    Some(
        Finding::new(Rule::ReleaseSkipped, message)
            .help("follow the chart's own upgrade guide; the objects have to be converted")
            .about(&gap.old.name),
    )
}
