//! The pins that differ between the base and the work tree.

use std::collections::BTreeSet;

use super::checkout::Checkouts;
use super::documents::Documents;
use super::kustomize::{Builder, Focus, Kustomizations};
use super::matching::Matched;
use super::pin::{ChartOrigin, PinBump, PinnedChart};
use super::side::Side;
use super::unjudged::{self, UnreadFile};
use super::{app_charts, copies, inputs, variables};
use crate::error::Result;
use crate::input::render::RenderSettings;
use crate::input::source::remote::host_of;
use crate::model::deployment::{PinFormat, ReleaseChange};
use crate::report::DeployerKind;

/// A change in one kustomization can bring others into focus, and those more, up to so many times.
const ROUNDS: usize = 6;

pub struct Bumps<'a> {
    pub changed: Vec<PinBump>,
    /// Files that have changed, and whose pins cannot be read.
    pub unread: Vec<UnreadFile>,
    /// The other files whose pins cannot be read.
    pub unread_unchanged: Vec<String>,
    /// Every pin of the work tree.
    pub all: Vec<PinnedChart>,
    /// The pins that only the work tree has, and those that only the base has and that nothing uninstalls.
    pub added: Vec<PinnedChart>,
    pub removed: Vec<PinnedChart>,
    /// Where the base gets its charts and manifests.
    pub base_hosts: BTreeSet<String>,
    /// Of the work tree.
    pub(super) documents: Documents<'a>,
    pub(super) kustomizations: Kustomizations,
    pub builder: Builder,
}

/// What the pins of two sides come to.
struct Difference {
    changed: Vec<PinBump>,
    added: Vec<PinnedChart>,
    removed: Vec<PinnedChart>,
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
        (PinFormat::Copy, DeployerKind::Flux) if old.release.options.prunes => ReleaseChange::Prune,
        (PinFormat::HelmRelease | PinFormat::K3s, _) if new.is_off => {
            ReleaseChange::Uninstall("it is no longer deployed")
        }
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

impl<'a> Bumps<'a> {
    pub fn find(
        checkouts: &'a Checkouts,
        settings: &RenderSettings,
        builder: Builder,
    ) -> Result<Self> {
        let (mut old_documents, mut documents) = Documents::of_both(checkouts)?;
        let (old_kustomizations, kustomizations) = rayon::join(
            || Kustomizations::of(&old_documents),
            || Kustomizations::of(&documents),
        );
        let mut focus = Focus::default();
        checkouts.changed.iter().for_each(|path| focus.add(path));
        focus
            .files
            .extend(variables::readers_of_changed(checkouts, &kustomizations));
        let mut round = 0;
        loop {
            round += 1;
            let (old, new) = rayon::join(
                || Side::read(&old_documents, &old_kustomizations, &focus, &builder),
                || Side::read(&documents, &kustomizations, &focus, &builder),
            );
            let (new, old) = (new?, old?);
            if round == 1 {
                let sides =
                    [&old, &new].map(|side| (side.documents, side.found.folders.as_slice()));
                let [before, after] = app_charts::render(sides, settings);
                if !after.is_empty() {
                    old_documents.files.extend(before);
                    documents.files.extend(after);
                    continue;
                }
            }
            let unread = unjudged::files(checkouts, &old, &new);
            let difference = Difference::of(checkouts, &old, &new, &unread);
            let more = difference.calls_for(&old, &new);
            if round < ROUNDS && !more.is_subset(&focus.files) {
                focus.files.extend(more);
                continue;
            }
            let Difference {
                mut changed,
                added,
                removed,
            } = difference;
            changed.extend(copies::bumps(&old, &new));
            changed.sort_by_key(|bump| (bump.new.chart.file.clone(), bump.new.chart.line));
            let remotes = old
                .found
                .pins
                .iter()
                .filter_map(|pin| pin.chart.origin.remote());
            let addresses = old_kustomizations.0.values().flat_map(|it| &it.remote);
            return Ok(Self {
                changed,
                unread_unchanged: unjudged::unchanged(&documents, &unread),
                unread,
                added,
                removed,
                base_hosts: remotes
                    .flat_map(|it| it.hosts())
                    .chain(addresses.filter_map(|it| host_of(it)))
                    .collect(),
                all: new.found.pins,
                documents,
                kustomizations,
                builder,
            });
        }
    }
}

impl Difference {
    fn of(checkouts: &Checkouts, old: &Side, new: &Side, unread: &[UnreadFile]) -> Self {
        let Matched {
            pairs,
            mut removed,
            added,
        } = Matched::of(old.found.pins.clone(), new.found.pins.clone());
        // A file that its kustomization no longer lists is still there, and looks like an entry point.
        let is_let_go = |(before, after): &(PinnedChart, PinnedChart)| {
            let had_it = old
                .builds
                .iter()
                .any(|it| it.root == before.root && it.files.contains(&after.root));
            before.root != after.root
                && had_it
                && new.builds.iter().any(|it| it.root == before.root)
        };
        let (let_go, pairs): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_let_go);
        removed.extend(let_go.into_iter().map(|(before, _)| before));
        removed.retain(|pin| unread.iter().all(|file| file.path != pin.file));
        let is_judged = |pin: &PinnedChart| match pin.format {
            // A wrapper that stays is upgraded without the dependency that it drops.
            PinFormat::Dependency => lacks_dependency(new.documents, pin),
            PinFormat::HelmRelease => {
                pin.helm_release.iter().any(|it| it.is_pruned) && is_cluster_kept(pin, old, new)
            }
            PinFormat::K3s => true,
            _ => false,
        };
        let (dropped, removed): (Vec<_>, Vec<_>) = removed.into_iter().partition(is_judged);
        let switched_off = dropped.into_iter().map(|old| {
            (
                old.clone(),
                PinnedChart {
                    is_off: true,
                    ..old
                },
            )
        });
        let pin_files: BTreeSet<&str> = new
            .found
            .pins
            .iter()
            .map(|pin| pin.chart.file.as_str())
            .collect();
        let mut changed: Vec<PinBump> = Vec::new();
        for (old, new) in pairs.into_iter().chain(switched_off) {
            let version_differs = old.chart.version != new.chart.version
                || old.chart.origin != new.chart.origin && !both_unresolved(&old, &new)
                || old.chart.unwritten != new.chart.unwritten
                || inputs::differ(&new, checkouts, &pin_files);
            let differs = version_differs
                || old.release.values != new.release.values
                || old.release.options != new.release.options
                || new.is_off
                || release_change(&old, &new) != ReleaseChange::Upgrade;
            // Several clusters may share one release.
            let is_known = |known: &PinBump| {
                known.old.chart == old.chart
                    && known.new.chart == new.chart
                    && known.new.release == new.release
                    && known.new.is_off == new.is_off
            };
            if differs && !old.is_off && !changed.iter().any(is_known) {
                changed.push(PinBump {
                    old,
                    new,
                    version_differs,
                });
            }
        }
        Self {
            changed,
            added,
            removed,
        }
    }

    /// The files whose kustomizations have to be built for it to be exact.
    fn calls_for(&self, old: &Side, new: &Side) -> BTreeSet<String> {
        let layers =
            |side: &Side| BTreeSet::from_iter(side.builds.iter().flat_map(|it| it.layers.clone()));
        let (before, after) = (layers(old), layers(new));
        let patched = before.symmetric_difference(&after).map(|(name, _)| name);
        let pins = self.changed.iter().flat_map(|bump| [&bump.old, &bump.new]);
        let files = pins.flat_map(|pin| [&pin.file, &pin.chart.file]);
        files.chain(patched).cloned().collect()
    }
}

/// False where a whole cluster has left the repository, and nothing is left to prune its releases.
fn is_cluster_kept(pin: &PinnedChart, old: &Side, new: &Side) -> bool {
    let is_entry_point = |root: &str| root.contains("flux-system/");
    let had_own = old.builds.iter().any(|it| {
        it.root == pin.root
            && it
                .files
                .iter()
                .any(|file| is_entry_point(file) && file.ends_with("gotk-sync.yaml"))
    });
    !had_own || new.builds.iter().any(|it| it.root == pin.root)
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
