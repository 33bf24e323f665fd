//! CRDs and charts that are copied into the repository, or that a kustomization takes from an address.

use std::collections::BTreeSet;

use super::checkout::Checkout;
use super::deployed::rollouts_of;
use super::helm_charts::sync_of;
use super::pin::{ChartOrigin, PinBump, PinnedChart, PinnedVersion, Rollout};
use super::side::Side;
use crate::input::source::remote::without_credentials;
use crate::model::chart::crd_names;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{base_name, is_manifest, join, parent, parents};
use crate::report::DeployerKind;

/// What stands for the version of a copy that has none.
const BEFORE: &str = "before";
const AFTER: &str = "after";

/// A bump for each copy that has changed.
pub fn bumps(old: &Side, new: &Side) -> Vec<PinBump> {
    [
        of_charts(old, new),
        of_files(old, new),
        of_addresses(old, new),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The outermost chart that holds a file.
pub fn chart_around<'p>(checkout: &Checkout, path: &'p str) -> Option<&'p str> {
    let mut folders = [""].into_iter().chain(parents(path));
    folders.find(|folder| checkout.paths.contains(&join(folder, "Chart.yaml")))
}

/// The charts that have CRDs of their own. Their dependencies are pins already.
fn of_charts(old: &Side, new: &Side) -> Vec<PinBump> {
    let checkout = new.documents.checkout;
    let is_content = |path: &&String| {
        !matches!(base_name(path), "Chart.yaml" | "Chart.lock") && !path.ends_with(".md")
    };
    let edited: BTreeSet<&str> = checkout
        .changed
        .iter()
        .filter(is_content)
        .filter_map(|it| chart_around(checkout, it))
        .collect();
    let deployed = new.found.folders.iter().map(|it| it.path.as_str());
    let mut bumps = Vec::new();
    for folder in deployed
        .chain(edited.iter().copied())
        .collect::<BTreeSet<_>>()
    {
        let file = join(folder, "Chart.yaml");
        let has_crds = |side: &Side| {
            let checkout = side.documents.checkout;
            let mut manifests = checkout.paths_below(folder).filter(|it| is_manifest(it));
            manifests.any(|it| !crd_names(&checkout.text(it)).is_empty())
        };
        let [before, after] = [old, new].map(|side| rollouts_of(folder, &side.found.folders));
        let is_in_both = [old, new]
            .iter()
            .all(|side| side.documents.files.contains_key(&file));
        if !is_in_both
            || (before == after && !edited.contains(folder))
            || !(has_crds(old) || has_crds(new))
        {
            continue;
        }
        let pin = |side: &Side, release: Option<&Rollout>| {
            let metadata = side.documents.files[&file]
                .objects()
                .first()
                .cloned()
                .unwrap_or_default();
            let name = metadata["name"].text().unwrap_or(base_name(folder));
            let version = metadata["version"].spelled().unwrap_or_default();
            let chart = PinnedVersion::unpublished(
                name,
                &version,
                &file,
                ChartOrigin::Folder(folder.into()),
            );
            let by_hand = Rollout::plain(name, Deployment::of(DeployerKind::Helm));
            PinnedChart {
                is_deployer_assumed: release.is_none(),
                ..PinnedChart::new(
                    PinFormat::Copy,
                    folder,
                    chart,
                    release.cloned().unwrap_or(by_hand),
                )
            }
        };
        for at in 0..after.len().max(1) {
            let release = after.get(at);
            let earlier = before
                .iter()
                .find(|it| release.is_some_and(|now| now.name == it.name));
            bumps.push(PinBump {
                old: pin(old, earlier.or(release)),
                new: pin(new, release),
                version_differs: edited.contains(folder),
            });
        }
    }
    bumps
}

/// The files that an entry point of both sides has on one of them alone.
fn only_built_by<'s>(one: &'s Side, other: &Side) -> BTreeSet<&'s String> {
    let mut files = BTreeSet::new();
    for build in one.builds.iter().filter(|it| it.files.len() > 1) {
        if let Some(same) = other.builds.iter().find(|it| it.root == build.root) {
            files.extend(build.files.iter().filter(|it| !same.files.contains(*it)));
        }
    }
    files
}

/// The changed files of CRDs, a bump for each folder. A CRD may have moved there from any other changed file.
fn of_files(old: &Side, new: &Side) -> Vec<PinBump> {
    let changed = &new.documents.checkout.changed;
    let (left, joined) = (only_built_by(old, new), only_built_by(new, old));
    let crd_files = |side: &Side, own: &BTreeSet<&String>, others: &BTreeSet<&String>| {
        let checkout = side.documents.checkout;
        let parts = side.kustomizations.parts();
        let is_whole = |path: &&String| {
            is_manifest(path) && !parts.contains(*path) && chart_around(checkout, path).is_none()
        };
        let names = |path: &String| (path.clone(), crd_names(&checkout.text(path)));
        let edited = changed
            .iter()
            .filter(|it| !others.contains(it) && !own.contains(it));
        let files = edited
            .chain(own.iter().copied())
            .filter(is_whole)
            .map(names);
        Vec::from_iter(files.filter(|(_, names)| !names.is_empty()))
    };
    let (before, after) = (
        crd_files(old, &left, &joined),
        crd_files(new, &joined, &left),
    );
    let mut bumps = Vec::new();
    for folder in after
        .iter()
        .chain(&before)
        .map(|(path, _)| parent(path))
        .collect::<BTreeSet<_>>()
    {
        let now = Vec::from_iter(after.iter().filter(|(path, _)| parent(path) == folder));
        let is_source = |(path, names): &&(String, BTreeSet<String>)| {
            let has_moved = |files: &mut dyn Iterator<Item = &(String, BTreeSet<String>)>| {
                files.filter(|(_, now)| !now.is_disjoint(names)).count() > 0
            };
            let has_own_past = before.iter().any(|(other, _)| parent(other) == folder);
            match parent(path) == folder {
                true => has_moved(&mut now.iter().copied()) || !has_moved(&mut after.iter()),
                false => !has_own_past && has_moved(&mut now.iter().copied()),
            }
        };
        let was = Vec::from_iter(before.iter().filter(is_source));
        let Some((file, _)) = now.first().or(was.first()).filter(|_| !was.is_empty()) else {
            continue;
        };
        let pin = |side: &Side, version: &str, files: &[&(String, BTreeSet<String>)]| {
            let origin = ChartOrigin::Files(files.iter().map(|(path, _)| path.clone()).collect());
            let name = if now.len() > 1 && !folder.is_empty() {
                folder
            } else {
                file
            };
            let held = files.first().map_or(file, |(path, _)| path);
            applied(
                side,
                held,
                PinnedVersion::unpublished(base_name(name), version, file, origin),
            )
        };
        let mut earlier = pin(old, BEFORE, &was);
        // A CRD that has gone to another folder or to an address is still applied.
        let is_elsewhere = |(path, names): &(String, BTreeSet<String>)| {
            parent(path) != folder && was.iter().any(|(_, had)| !had.is_disjoint(names))
        };
        earlier.release.options.prunes &=
            !after.iter().any(is_elsewhere) && !has_new_address(old, new);
        bumps.push(PinBump {
            old: earlier,
            new: pin(new, AFTER, &now),
            version_differs: true,
        });
    }
    bumps
}

fn has_new_address(old: &Side, new: &Side) -> bool {
    let all = |side: &Side| {
        BTreeSet::from_iter(
            side.kustomizations
                .0
                .values()
                .flat_map(|it| it.remote.clone()),
        )
    };
    !all(new).is_subset(&all(old))
}

/// Each address of a kustomization that has made way for a like one, or for none.
fn of_addresses(old: &Side, new: &Side) -> Vec<PinBump> {
    let mut bumps = Vec::new();
    for (path, after) in &new.kustomizations.0 {
        let Some(before) = old.kustomizations.0.get(path) else {
            continue;
        };
        let mut gone = Vec::from_iter(before.remote.difference(&after.remote));
        for address in after.remote.difference(&before.remote) {
            let likeness = |other: &&String| strsim::levenshtein(other, address);
            let Some(was) = gone.iter().copied().min_by_key(likeness) else {
                continue;
            };
            gone.retain(|it| *it != was);
            let text = new.documents.checkout.text(path);
            let line = (1..)
                .zip(text.lines())
                .find(|(_, line)| line.contains(address));
            let pin = |address: &str, other: &str| {
                let chart = PinnedVersion {
                    line: line.map_or(1, |(line, _)| line),
                    ..of_address(address, other, path)
                };
                applied(new, path, chart)
            };
            bumps.push(PinBump {
                old: pin(was, address),
                new: pin(address, was),
                version_differs: true,
            });
        }
        gone.retain(|address| {
            new.kustomizations
                .0
                .values()
                .all(|it| !it.remote.contains(*address))
        });
        for address in gone {
            let chart = PinnedVersion {
                version: BEFORE.into(),
                ..of_address(address, address, path)
            };
            let origin = match &chart.origin {
                ChartOrigin::Address(_) => ChartOrigin::Files(Vec::new()),
                unresolved => unresolved.clone(),
            };
            let nothing = PinnedVersion::unpublished(&chart.name, AFTER, path, origin);
            bumps.push(PinBump {
                old: applied(old, path, chart),
                new: applied(new, path, nothing),
                version_differs: true,
            });
        }
    }
    bumps
}

/// Its version is the first part that `other` lacks.
fn of_address(address: &str, other: &str, file: &str) -> PinnedVersion {
    let shown = without_credentials(address);
    let is_end = |c: char| "/?=&".contains(c);
    let is_secret = |part: &&str| part.contains('@');
    let mut parts = address.split(is_end).filter(|it| !is_secret(it));
    let version = parts.find(|part| {
        other.split(is_end).all(|it| it != *part)
            && (shown.contains(*part) || address.contains(&format!("ref={part}")))
    });
    let place = shown.split('?').next().unwrap_or_default();
    let is_file = ["https://", "http://"]
        .iter()
        .any(|it| address.starts_with(it))
        && is_manifest(address)
        // Where a download fails, kustomize hands the query to git.
        && !address.contains('?');
    let origin = match is_file {
        true => ChartOrigin::Address(address.into()),
        false => ChartOrigin::Unresolved(format!(
            "{place} is a kustomization in another repository, which is not read"
        )),
    };
    PinnedVersion::unpublished(base_name(place), version.unwrap_or(AFTER), file, origin)
}

/// Plain manifests are applied whole, by Flux if a build of it has the file, and else as by Argo CD or kubectl.
fn applied(side: &Side, file: &str, chart: PinnedVersion) -> PinnedChart {
    let build = side.builds.iter().find(|it| it.files.contains(file));
    let kustomization = side
        .documents
        .kustomization_in(parent(file))
        .map_or(file, String::as_str);
    let sync = sync_of(
        side.documents,
        side.kustomizations,
        kustomization,
        &side.found.folders,
    );
    let has_flux = side.builds.iter().any(|it| !it.layers.is_empty());
    let deployer = if has_flux {
        DeployerKind::Flux
    } else {
        DeployerKind::Argocd
    };
    let deployment = sync.unwrap_or(Deployment::of(deployer)).with_crds(true);
    let mut release = Rollout::plain(&chart.name, deployment);
    release.options.prunes = build.is_some_and(|it| it.pruned.contains(file));
    PinnedChart::new(
        PinFormat::Copy,
        build.map_or(file, |it| &it.root),
        chart,
        release,
    )
}
