//! Finds the pins that differ from the base, and has each judged.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::bump::Reviewer;
use super::entry;
use super::sides::Charts;
use crate::commands::progress::Progress;
use crate::commands::reading::Reading;
use crate::error::{Error, Result};
use crate::input::gitops::manifests;
use crate::input::gitops::{
    self, Builder, Bumps, ChartOrigin, Checkouts, Downloads, PinBump, PinnedChart,
};
use crate::input::repo::branch::Branch;
use crate::input::repo::project::Project;
use crate::input::repo::review_start;
use crate::input::source::remote::Remote;
use crate::input::source::{Folder, disk};
use crate::model::paths::below;
use crate::report::{ChartReport, DeployerKind, Report};
use crate::words::{count, some_of};

pub struct ReviewRequest<'a> {
    /// The files and folders whose pins are reviewed. With none, those below the working directory.
    pub paths: &'a [String],
    pub against: Option<&'a str>,
    pub target_branch: Option<&'a str>,
    pub config: Option<&'a Path>,
    pub deployer: Option<DeployerKind>,
    /// More manifests, beside the repository's own.
    pub objects: &'a [String],
    /// Where charts may be downloaded, beside the hosts that the base names.
    pub allowed_hosts: &'a [String],
    /// Whether to name the bumps only.
    pub list: bool,
}

pub struct Review {
    pub report: Report,
    /// What was passed over, and has no entry.
    pub asides: Vec<String>,
}

pub fn run(request: &ReviewRequest, reading: &Reading, progress: &dyn Progress) -> Result<Review> {
    let Places { start, top, paths } = Places::of(request.paths, reading)?;
    let repository = reading.opener.repository_of(Some(&top))?;
    let project = Project::read(&start, request.config, reading.opener.follow_outside_links)?;
    let config = &project.config;
    let branch = Branch::open(
        repository.clone(),
        "HEAD",
        project.hints(request.target_branch),
        config.clone(),
    )?;
    let base = review_start::of_repository(&branch, request.against)?;
    let checkouts = Checkouts::open(&repository, &top, &base.commit)?;
    let bumps = Bumps::find(&checkouts, &reading.render, Builder::new(request.list))?;

    let is_included = |path: &str| {
        config
            .exclude
            .iter()
            .all(|glob| glob.matching_part(path).is_none())
    };
    let is_asked =
        |path: &str| is_included(path) && paths.iter().any(|asked| below(path, asked).is_some());
    let is_wanted = |pin: &PinnedChart| {
        is_included(&pin.chart.file) && (is_asked(&pin.chart.file) || is_asked(&pin.file))
    };
    let changed: Vec<&PinBump> = bumps
        .changed
        .iter()
        .filter(|bump| is_wanted(&bump.new))
        .collect();
    let unread = bumps.unread.iter().filter(|file| is_asked(&file.path));
    let mut charts: Vec<ChartReport> = unread
        .map(|file| entry::of_unread_file(file, config, request.list))
        .collect();
    let pins = Vec::from_iter(bumps.all.iter().filter(|pin| is_wanted(pin)));
    let removed = Vec::from_iter(bumps.removed.iter().filter(|pin| is_wanted(pin)));
    let unread = Vec::from_iter(bumps.unread_unchanged.iter().filter(|path| is_asked(path)));
    let bumped = bumps.changed.iter().map(|bump| &bump.new);
    let excluded = Vec::from_iter(
        bumped
            .filter(|pin| !is_included(&pin.chart.file) || !is_included(&pin.file))
            .filter(|pin| !is_wanted(pin)),
    );
    let unjudged = [
        aside(
            &removed,
            "removed, and so not judged; whether that uninstalls them is up to the deployer",
        ),
        aside(&excluded, "changed, and left out by `exclude`"),
        bumps.builder.lacked_kubectl().then(|| {
            "kubectl is not on PATH, so kustomizations were read without their patches".into()
        }),
    ];
    let unjudged = Vec::from_iter(unjudged.into_iter().flatten());
    if pins.is_empty() && changed.is_empty() && unjudged.is_empty() && charts.is_empty() {
        let why = if unread.is_empty() {
            let place = match request.paths {
                [] => String::new(),
                paths => format!(" in {}", some_of(paths, 3)),
            };
            format!(
                "no HelmRelease, Application, helmfile, helmCharts or chart with dependencies{place}"
            )
        } else {
            format!("{} cannot be read", some_of(&unread, 3))
        };
        return Err(Error::Usage(format!("found no pinned chart: {why}")));
    }

    let hosts = bumps.base_hosts.iter().chain(request.allowed_hosts);
    let downloads = &Downloads::from_hosts(hosts.cloned());
    let reviewer = Reviewer {
        reading,
        config,
        deployer: request.deployer,
        base: &base,
        repository: &repository,
        charts: Charts {
            checkouts: &checkouts,
            downloads,
            builder: &bumps.builder,
            given: &reading.render,
        },
        bumps: &bumps,
        is_included: &is_included,
        given_objects: &manifests::given(&reading.opener, request.objects)?,
    };
    if request.list {
        charts.extend(changed.iter().map(|bump| reviewer.list(bump)));
    } else {
        let remotes = remotes(&changed);
        progress.add(remotes.len() + changed.len());
        downloads.fetch_all(&remotes, &|| progress.step());
        let judged = changed
            .par_iter()
            .map(|bump| reviewer.review(bump))
            .inspect(|_| progress.step());
        charts.extend(judged.collect::<Vec<_>>());
    }
    let added = Vec::from_iter(bumps.added.iter().filter(|pin| is_wanted(pin)));
    let if_empty = Some(format!(
        "no {}pinned chart differs from {} ({} read)",
        if unjudged.is_empty() && added.is_empty() {
            ""
        } else {
            "other "
        },
        base.place,
        count(pins.len(), "pin")
    ));
    Ok(Review {
        report: Report {
            if_empty,
            unjudged: Some(unjudged.join("; ")).filter(|it| !it.is_empty()),
            ..Report::new(charts)
        },
        asides: asides(&pins, &added, &unread),
    })
}

/// The repository, and what the user asks about in it.
struct Places {
    /// The folder in which the configuration is looked for first.
    start: PathBuf,
    top: Folder,
    /// From the top.
    paths: Vec<String>,
}

impl Places {
    fn of(given: &[String], reading: &Reading) -> Result<Self> {
        let absolute = given.iter().map(|path| disk::resolve(path));
        let absolute = absolute.collect::<Result<Vec<_>>>()?;
        let first = absolute
            .first()
            .unwrap_or(&reading.opener.working_directory)
            .clone();
        let start = disk::nearest_folder(&first).to_owned();
        let opened = disk::open(&start, reading.opener.follow_outside_links)?;
        let Some(top) = opened
            .folder()
            .filter(|folder| folder.in_repository())
            .map(disk::DiskFolder::top)
        else {
            return Err(Error::input(
                start.display(),
                "is not in a git repository, so there is nothing to compare with",
            ));
        };
        if let Some(other) = absolute.iter().find(|path| !path.starts_with(top.root())) {
            return Err(Error::input(
                other.display(),
                "is in another repository than the first path",
            ));
        }
        let paths = absolute
            .iter()
            .chain([&first])
            .map(|path| top.name_of(path))
            .collect();
        Ok(Self {
            start,
            top: Folder::Disk(top),
            paths,
        })
    }
}

/// The charts to download, each once.
fn remotes<'a>(bumps: &[&'a PinBump]) -> Vec<&'a Remote> {
    let mut remotes = Vec::new();
    let resolved = bumps.iter().filter(|bump| bump.unresolved().is_none());
    let pins = resolved.flat_map(|bump| [&bump.old, &bump.new]);
    for remote in pins.filter_map(|pin| pin.chart.origin.remote()) {
        if !remotes.contains(&remote) {
            remotes.push(remote);
        }
    }
    remotes
}

fn asides(all: &[&PinnedChart], added: &[&PinnedChart], unread: &[&String]) -> Vec<String> {
    let is_unresolved = |pin: &&PinnedChart| matches!(pin.chart.origin, ChartOrigin::Unresolved(_));
    let unresolved: Vec<&PinnedChart> = all.iter().copied().filter(is_unresolved).collect();
    let lines = [
        aside(added, "new, and so not judged"),
        aside(
            &unresolved,
            "not pinned to one published release, so they can change unseen",
        ),
        (!unread.is_empty()).then(|| {
            let files = some_of(unread, 3);
            format!("cannot be read, so a version in them can change unseen: {files}")
        }),
    ];
    lines.into_iter().flatten().collect()
}

fn aside(pins: &[&PinnedChart], what: &str) -> Option<String> {
    let names: BTreeSet<String> = pins
        .iter()
        .map(|pin| format!("{} ({})", pin.release.name, pin.file))
        .collect();
    let names = names.iter().map(|name| gitops::unmasked(name));
    (!pins.is_empty()).then(|| format!("{what}: {}", some_of(names, 3)))
}
