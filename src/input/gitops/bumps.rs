//! The pins that differ between the base and the work tree.

use std::collections::BTreeSet;

use super::checkout::Checkouts;
use super::documents::{Documents, FileRole, ParsedFile};
use super::inputs::{self, keyed_lines_differ, text_of};
use super::matching::Matched;
use super::pin::{ChartOrigin, PinnedChart};
use super::{kustomize, pins};
use crate::error::{Error, Result};
use crate::input::source::remote::Remote;
use crate::model::deployment::{PinFormat, ReleaseChange};
use crate::report::DeployerKind;

/// The keys under which a version is written.
const VERSION_KEYS: [&str; 3] = ["version", "targetRevision", "tag"];
/// The kinds that hold a pin or a source.
const PIN_KINDS: [&str; 5] = [
    "HelmRelease",
    "HelmRepository",
    "OCIRepository",
    "HelmChart",
    "Application",
];

pub struct Bumps {
    pub changed: Vec<PinBump>,
    /// Files that have changed, and whose pins cannot be read.
    pub unread: Vec<UnreadFile>,
    /// The other files whose pins cannot be read. A version in them may come from a file that has changed.
    pub unread_unchanged: Vec<String>,
    /// Every pin of the work tree.
    pub all: Vec<PinnedChart>,
    /// The pins that only the work tree has, and those that only the base has.
    pub added: Vec<PinnedChart>,
    pub removed: Vec<PinnedChart>,
    /// The files that hold parts of objects.
    pub patch_files: BTreeSet<String>,
    /// Where the pins of the base get their charts.
    pub base_hosts: BTreeSet<String>,
}

pub struct PinBump {
    pub old: PinnedChart,
    pub new: PinnedChart,
    /// False if only the values differ.
    pub version_differs: bool,
}

impl PinBump {
    /// The old chart and the new one, or why one of them cannot be pulled.
    pub fn remotes(&self) -> std::result::Result<[&Remote; 2], &str> {
        match (&self.old.chart.origin, &self.new.chart.origin) {
            (ChartOrigin::Published(old), ChartOrigin::Published(new)) => Ok([old, new]),
            (_, ChartOrigin::Unresolved(why)) | (ChartOrigin::Unresolved(why), _) => Err(why),
        }
    }
}

/// What the deployer does with the release of `old`, when its pin becomes `new`.
pub fn release_change(old: &PinnedChart, new: &PinnedChart) -> ReleaseChange {
    // A namespace that only one side shows is set somewhere that was not followed.
    let differ = |one: &Option<String>, other: &Option<String>| {
        one.is_some() && other.is_some() && one != other
    };
    let is_renamed = old.release.name != new.release.name
        || differ(&old.release.namespace, &new.release.namespace);
    let is_other_object = match (&old.helm_release, &new.helm_release) {
        (Some(old), Some(new)) => {
            old.name != new.name || differ(&old.storage_namespace, &new.storage_namespace)
        }
        _ => false,
    };
    match (old.format, old.release.deployment.deployer) {
        _ if old.format != new.format => ReleaseChange::Upgrade,
        (PinFormat::HelmRelease, DeployerKind::Flux) if is_renamed || is_other_object => {
            ReleaseChange::Uninstall("its name or a namespace changes")
        }
        (PinFormat::Helmfile, DeployerKind::Helm) if new.is_off => {
            ReleaseChange::Uninstall("it has `installed: false`")
        }
        (PinFormat::Helmfile, DeployerKind::Helm) if is_renamed => {
            ReleaseChange::SecondRelease(old.release.name.clone())
        }
        _ => ReleaseChange::Upgrade,
    }
}

pub struct UnreadFile {
    pub path: String,
    pub is_template: bool,
    pub error: Error,
}

impl Bumps {
    pub fn find(checkouts: &Checkouts) -> Result<Self> {
        let (old_documents, new_documents) = Documents::of_both(checkouts);
        let (old, new) = rayon::join(|| pins::all(&old_documents), || pins::all(&new_documents));
        let all = new?;
        let old = old?;
        let mut base_hosts = BTreeSet::new();
        for pin in &old {
            if let ChartOrigin::Published(remote) = &pin.chart.origin {
                base_hosts.extend(remote.hosts());
            }
        }
        let pin_files: BTreeSet<&str> = all.iter().map(|pin| pin.chart.file.as_str()).collect();
        let unread = unread_files(checkouts, &old_documents, &new_documents);
        let Matched {
            pairs,
            removed,
            added,
        } = Matched::of(old, all.clone());
        // A wrapper that stays is upgraded without the dependency that it drops.
        let is_dropped = |pin: &PinnedChart| {
            pin.format == PinFormat::Dependency && lacks_dependency(&new_documents, pin)
        };
        let (dropped, mut removed): (Vec<_>, Vec<_>) = removed.into_iter().partition(is_dropped);
        let switched_off = dropped.into_iter().map(|old| {
            (
                old.clone(),
                PinnedChart {
                    is_off: true,
                    ..old
                },
            )
        });
        removed.retain(|pin| unread.iter().all(|file| file.path != pin.file));
        let mut changed: Vec<PinBump> = Vec::new();
        for (old, new) in pairs.into_iter().chain(switched_off) {
            let version_differs = old.chart.version != new.chart.version
                || old.chart.origin != new.chart.origin && !both_unresolved(&old, &new)
                || old.chart.unwritten != new.chart.unwritten
                || inputs::differ(&new, checkouts, &pin_files);
            let differs = version_differs
                || old.release.values != new.release.values
                || new.is_off
                || release_change(&old, &new) != ReleaseChange::Upgrade;
            // Several clusters may share one release.
            let is_known = |known: &PinBump| {
                known.old.chart == old.chart
                    && known.new.chart == new.chart
                    && known.new.release == new.release
            };
            if differs && !old.is_off && !changed.iter().any(is_known) {
                changed.push(PinBump {
                    old,
                    new,
                    version_differs,
                });
            }
        }
        changed.sort_by_key(|bump| (bump.new.chart.file.clone(), bump.new.chart.line));
        Ok(Self {
            changed,
            unread_unchanged: unread_unchanged(&new_documents, &unread),
            unread,
            added,
            removed,
            base_hosts,
            patch_files: kustomize::patch_files(&new_documents),
            all,
        })
    }
}

/// Whether the wrapper of `pin` is still there, and no longer names that chart.
fn lacks_dependency(documents: &Documents, pin: &PinnedChart) -> bool {
    let wrapper = documents
        .files
        .get(&pin.file)
        .and_then(|file| file.objects().first());
    wrapper.is_some_and(|wrapper| {
        wrapper["dependencies"]
            .items()
            .iter()
            .all(|entry| entry["name"].text() != Some(&pin.chart.name))
    })
}

fn both_unresolved(old: &PinnedChart, new: &PinnedChart) -> bool {
    [old, new]
        .iter()
        .all(|pin| matches!(pin.chart.origin, ChartOrigin::Unresolved(_)))
}

fn unread_files(checkouts: &Checkouts, old: &Documents, new: &Documents) -> Vec<UnreadFile> {
    let mut unread = Vec::new();
    for path in &checkouts.changed {
        // A file that is new or gone has no bump, but a new one that is broken may be the other half of a move.
        let Some(now) = new.files.get(path) else {
            continue;
        };
        let sides = [Some(now), old.files.get(path)];
        let Some((file, error)) = sides
            .into_iter()
            .flatten()
            .find_map(|file| Some((file, file.objects.as_ref().err()?)))
        else {
            continue;
        };
        let text = text_of(&checkouts.new, path);
        let is_template = file.template.is_some() || text.contains("{{");
        if may_hold_pin(file, &text)
            && (!is_template || keyed_lines_differ(checkouts, path, &VERSION_KEYS))
        {
            unread.push(UnreadFile {
                path: path.clone(),
                is_template,
                error: error.clone(),
            });
        }
    }
    unread
}

fn unread_unchanged(documents: &Documents, reported: &[UnreadFile]) -> Vec<String> {
    let is_unread = |(path, file): &(&String, &ParsedFile)| {
        file.objects.is_err()
            && reported.iter().all(|other| other.path != **path)
            && may_hold_pin(file, &text_of(documents.checkout, path))
    };
    let files = documents.with_role(FileRole::Manifests);
    let files = files.chain(documents.with_role(FileRole::Helmfile));
    files
        .filter(is_unread)
        .map(|(path, _)| path.clone())
        .collect()
}

/// `text` is empty for a file that cannot be opened.
fn may_hold_pin(file: &ParsedFile, text: &str) -> bool {
    let is_kind_of_pin =
        |line: &str| line.contains("kind") && PIN_KINDS.iter().any(|kind| line.contains(kind));
    file.role != FileRole::Manifests || text.is_empty() || text.lines().any(is_kind_of_pin)
}
