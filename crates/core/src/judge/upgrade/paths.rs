//! How a plain upgrade to this release fares from each earlier one, and where its users have to stop on the way.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::Arc;

use super::crd_hazards;
use super::hazard::{CrdHazard, Hazard};
use super::outcome::{plain_upgrade, with_helm};
use super::stopover;
use super::transition::{Transition, Upgrade};
use crate::model::chart::{Contents, Shipped};
use crate::model::cluster::LiveCrd;
use crate::report::{Delivery, Impact, Outcome, UpgradePath};

/// The upgrade from the last release, which those from earlier ones share their end with.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub upgrade: &'a Upgrade,
    pub hazards: &'a [Hazard],
}

/// The CRDs of an earlier release, and what the upgrade does to them.
#[derive(Debug)]
pub struct Start {
    contents: Contents,
    hazards: Vec<Hazard>,
}

/// Releases in a row that have one start. Both versions are among them.
#[derive(Debug, Clone)]
pub struct Run {
    pub first: String,
    pub last: String,
    pub start: Arc<Start>,
}

/// Releases in a row that fare alike.
#[derive(Debug, Clone)]
pub struct Path {
    pub entry: UpgradePath,
    /// What fails or deletes from these releases, and not from the last one.
    pub hazards: Vec<(Arc<Transition>, CrdHazard)>,
    /// The first and the last of the releases that meet those.
    pub affected: [String; 2],
    /// Whether the upgrade to the last release had none of those.
    pub is_new: bool,
}

impl Destination<'_> {
    /// Only CRDs are compared. What is wrong with the rest of the chart is taken to be so from any release.
    pub fn from(self, contents: Contents) -> Start {
        let of_chart = self
            .hazards
            .iter()
            .filter(|it| !matches!(it, Hazard::Crd(..)));
        let mut hazards = self.crd_hazards(&contents, &[]);
        hazards.extend(of_chart.cloned());
        Start { contents, hazards }
    }

    /// `moved` has the CRDs whose objects were migrated since `old` was installed, each with the version.
    fn crd_hazards(self, old: &Contents, moved: &[(&str, &str)]) -> Vec<Hazard> {
        let old_names = old.enabled_crds().map(|it| &it.crd.name);
        let names: BTreeSet<&String> = old_names
            .chain(self.upgrade.given().map(|it| &it.name))
            .collect();
        let mut hazards = Vec::new();
        for name in names {
            let end = self.upgrade.given().find(|it| it.name == *name);
            let mut transition = between(name, old.enabled_crd(name), end.map(|it| &**it));
            if let Some(live) = &mut transition.live
                && let Some((_, version)) = moved.iter().find(|(crd, _)| crd == name)
            {
                live.stored_versions = vec![(*version).to_owned()];
            }
            hazards.extend(crd_hazards::of(&Arc::new(transition), self.upgrade));
        }
        hazards
    }

    /// The releases to stop at, for a cluster that runs `start`. `later` are those after it, the oldest first.
    fn stops(self, start: &Start, mut later: &[Run]) -> Vec<String> {
        let mut gaps = stopover::gaps(&start.hazards);
        let mut stops = Vec::new();
        let serves = |run: &Run, gaps: &[_]| {
            gaps.iter()
                .all(|it| stopover::VersionGap::is_served_by(it, &run.start.contents))
        };
        while let Some(at) = later.iter().rposition(|run| serves(run, &gaps))
            && let Some(stop) =
                stopover::stop(&gaps, Some((&later[at].last, &later[at].start.contents)))
        {
            stops.push(stop.version.to_owned());
            let moved = Vec::from_iter(
                stop.moves
                    .iter()
                    .map(|(gap, version)| (gap.crd(), *version)),
            );
            gaps = stopover::gaps(&self.crd_hazards(&later[at].start.contents, &moved));
            later = &later[at + 1..];
        }
        stops
    }

    /// A path for each of `runs`, joined where they fare alike. Those are the oldest first, and end with the last release.
    pub fn paths(self, runs: &[Run]) -> Vec<Path> {
        let mut paths: Vec<Path> = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let hazards = self.beyond_last(&run.start);
            let path = Path {
                entry: UpgradePath {
                    from: [run.first.clone(), run.last.clone()],
                    outcome: run.start.outcome(),
                    via: self.stops(&run.start, &runs[index + 1..]),
                },
                affected: [run.first.clone(), run.last.clone()],
                is_new: hazards.iter().any(|(crd, hazard)| self.is_new(crd, hazard)),
                hazards,
            };
            match paths.last_mut() {
                Some(known)
                    if (known.entry.outcome, &known.entry.via)
                        == (path.entry.outcome, &path.entry.via) =>
                {
                    known.entry.from[1].clone_from(&run.last);
                    if known.hazards.is_empty() {
                        known.affected = path.affected;
                    } else if !path.hazards.is_empty() {
                        known.affected[1].clone_from(&run.last);
                    }
                    known.is_new |= path.is_new;
                    let more = path
                        .hazards
                        .into_iter()
                        .filter(|it| !has(&known.hazards, it));
                    known.hazards.extend(Vec::from_iter(more));
                }
                _ => paths.push(path),
            }
        }
        paths
    }

    fn beyond_last(self, start: &Start) -> Vec<(Arc<Transition>, CrdHazard)> {
        let of_last = grave(self.hazards);
        let mut hazards = grave(&start.hazards);
        hazards.retain(|hazard| !has(&of_last, hazard));
        hazards
    }

    /// Whether the same start did not meet this hazard on the way to the last release.
    fn is_new(self, crd: &Transition, hazard: &CrdHazard) -> bool {
        let last = self.upgrade.given().find(|it| it.name == crd.name);
        let wanted = last.and_then(|it| it.old.clone());
        let end = Transition {
            in_manifest: wanted
                .as_ref()
                .is_some_and(|it| it.delivery == Delivery::Template),
            wanted,
            ..crd.clone()
        };
        let earlier = Arc::new(between(&crd.name, crd.old.as_ref(), Some(&end)));
        let mut had = crd_hazards::of(&earlier, self.upgrade).into_iter();
        !had.any(
            |it| matches!(it, Hazard::Crd(_, had) if discriminant(&had) == discriminant(hazard)),
        )
    }
}

/// From `old` to where `end` leads. Whether the CRD differs is all that a plain upgrade depends on.
fn between(name: &str, old: Option<&Shipped>, end: Option<&Transition>) -> Transition {
    let wanted = end.and_then(|it| it.wanted.clone());
    let differs = old
        .zip(wanted.as_ref())
        .is_some_and(|(old, new)| old.crd != new.crd);
    Transition {
        name: name.into(),
        under_given_values: true,
        live: old.map(LiveCrd::assumed),
        old: old.cloned(),
        wanted,
        offered: end.and_then(|it| it.offered.clone()),
        elsewhere: end.and_then(|it| it.elsewhere.clone()),
        in_manifest: end.is_some_and(|it| it.in_manifest),
        is_guarded: end.is_some_and(|it| it.is_guarded),
        impact: if differs {
            Impact::Compatible
        } else {
            Impact::None
        },
        may_erase: false,
        ends_version_of_release: false,
    }
}

/// The hazards of CRDs that fail or delete. A dropped version counts also where Helm leaves the CRD to the user.
fn grave(hazards: &[Hazard]) -> Vec<(Arc<Transition>, CrdHazard)> {
    let of_crd = |hazard: &Hazard| match hazard {
        Hazard::Crd(crd, kind) if crd.under_given_values => {
            let is_refused = matches!(
                kind,
                CrdHazard::StoredVersionDropped(_) | CrdHazard::ImmutableField(_)
            );
            (is_refused || with_helm(hazard).worst() >= Outcome::Fails)
                .then(|| (crd.clone(), kind.clone()))
        }
        _ => None,
    };
    hazards.iter().filter_map(of_crd).collect()
}

fn has(all: &[(Arc<Transition>, CrdHazard)], (crd, hazard): &(Arc<Transition>, CrdHazard)) -> bool {
    all.iter()
        .any(|(other, kind)| other.name == crd.name && discriminant(kind) == discriminant(hazard))
}

impl Start {
    /// The last release, with all that is known of the upgrade from it.
    pub fn of_last(destination: Destination) -> Self {
        let crds = destination.upgrade.given().filter_map(|it| it.old.clone());
        Self {
            contents: Contents {
                crds: crds.collect(),
                ..Contents::default()
            },
            hazards: destination.hazards.to_vec(),
        }
    }

    fn outcome(&self) -> Outcome {
        plain_upgrade(&self.hazards).worst()
    }

    /// Whether either can stand for the other, as a start and as a stop.
    pub fn is_like(&self, other: &Self) -> bool {
        /// A name, and whether it is a template and kept, or served and stored.
        type Marked<'a> = (&'a String, bool, bool);
        fn outline(start: &Start) -> BTreeSet<(Marked<'_>, Vec<Marked<'_>>)> {
            let crds = start.contents.enabled_crds();
            crds.map(|it| {
                let versions = it
                    .crd
                    .versions
                    .iter()
                    .map(|it| (&it.name, it.served, it.storage));
                (
                    (
                        &it.crd.name,
                        it.delivery == Delivery::Template,
                        it.is_kept(),
                    ),
                    versions.collect(),
                )
            })
            .collect()
        }
        self.outcome() == other.outcome()
            && grave(&self.hazards).len() == grave(&other.hazards).len()
            && outline(self) == outline(other)
    }
}
