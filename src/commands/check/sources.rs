//! The CRDs of a chart that lie outside it: in a generated source, or in another chart.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::Candidate;
use crate::error::Result;
use crate::input::chart::{Chart, Package, Packaging, crds_dir};
use crate::input::render::{self, RenderSettings};
use crate::input::repo::branch::Branch;
use crate::input::repo::crd_sources::{AddedCrds, CrdSource, SourceSearch, Sourcing};
use crate::input::repo::layout::RepositoryLayout;
use crate::input::source::{ChartFiles, Folder, crd_names};
use crate::judge::Comparison;
use crate::judge::source_drift::{self, SourceDrift};
use crate::model::chart::{Contents, Shipped};
use crate::model::config::{Config, CrdDelivery};
use crate::model::inventory::Elsewhere;
use crate::model::paths::{is_in_crds_dir, join};
use crate::remark::{Remark, RemarkId};
use crate::report::{Delivery, Finding, Impact, Level};
use crate::schema::crd::Crd;
use crate::words;

/// What the repository has for `chart`.
pub fn sourcing(chart: &Candidate, branch: &Branch) -> Result<Sourcing> {
    let search = SourceSearch {
        layout: &*branch.layout()?,
        repository: &branch.repository,
        head: branch.head.as_ref(),
        chart: &chart.files,
        config: &chart.config,
    };
    search.find()
}

/// The files of a chart without the CRDs that a build has left in it.
pub fn without_built_crds(files: &ChartFiles, layout: &RepositoryLayout) -> Result<ChartFiles> {
    let mut loaded = files.loaded.clone();
    for (path, file) in &files.loaded {
        if !layout.files.contains(&file.name) && !crd_names::in_file(path, file)?.is_empty() {
            loaded.remove(path);
        }
    }
    Ok(ChartFiles {
        loaded,
        ..files.clone()
    })
}

/// What packaging makes of the two sides, and a remark on what was assumed.
pub struct Packagings {
    pub old: Packaging,
    pub new: Packaging,
    pub remark: Option<Remark>,
}

pub fn packagings(old: Option<&Chart>, sourcing: &Sourcing, config: &Config) -> Result<Packagings> {
    let stated = Packaging {
        added: None,
        has_crd_job: config
            .crd_delivery
            .map(|delivery| delivery == CrdDelivery::Job),
    };
    let as_they_are = Packagings {
        old: stated.clone(),
        new: stated.clone(),
        remark: None,
    };
    let Sourcing::Added(added) = sourcing else {
        return Ok(as_they_are);
    };
    let (old_source, delivery) = match old.map(own_delivery).transpose()?.flatten() {
        // The old chart had CRDs of its own. Adding a guessed source would hide that this release drops them.
        Some(_) if !added.is_evident => return Ok(as_they_are),
        Some(delivery) => (None, config.crd_delivery.unwrap_or(delivery)),
        None => {
            let top = old.and_then(top_in_git);
            (
                top.map(|top| added.source.at(&top)).transpose()?,
                added.delivery,
            )
        }
    };
    let adding = |source: Option<&CrdSource>| Packaging {
        added: source.map(|source| (source.files.clone(), in_reports(delivery))),
        ..stated.clone()
    };
    Ok(Packagings {
        old: adding(old_source.as_ref()),
        new: adding(Some(&added.source)),
        remark: Some(assumption(added, delivery, config)),
    })
}

/// How a chart ships the CRDs among its own files, if it has any.
fn own_delivery(chart: &Chart) -> Result<Option<CrdDelivery>> {
    for (path, file) in &chart.files.loaded {
        if !crd_names::in_file(path, file)?.is_empty() {
            return Ok(Some(if is_in_crds_dir(path) {
                CrdDelivery::CrdsDir
            } else {
                CrdDelivery::Template
            }));
        }
    }
    Ok(None)
}

fn in_reports(delivery: CrdDelivery) -> Delivery {
    match delivery {
        CrdDelivery::CrdsDir => Delivery::CrdsDir,
        CrdDelivery::Template => Delivery::Template,
        CrdDelivery::Job => Delivery::Other,
    }
}

fn assumption(added: &AddedCrds, delivery: CrdDelivery, config: &Config) -> Remark {
    let places = words::some_of(&added.source.places, 3);
    let how = match delivery {
        CrdDelivery::CrdsDir => "as if they were in crds/",
        CrdDelivery::Template => "as if they were templates",
        CrdDelivery::Job => "as if every upgrade applied them",
    };
    let why = match config.crd_delivery {
        Some(_) => "as configured",
        None => "assumed; `crd-delivery` in .crdlint.yaml says otherwise",
    };
    Remark::new(
        RemarkId::CrdSource,
        format!("the chart has no CRD in git, so those of {places} are judged, {how} ({why})"),
    )
}

/// The findings on where the chart's copies differ from `source`.
pub fn drift(
    old: Option<&Chart>,
    chart: &Chart,
    source: &CrdSource,
    comparison: &Comparison,
    layout: &RepositoryLayout,
    settings: &RenderSettings,
) -> Result<Vec<Finding>> {
    let generated = read_source(source, chart, settings)?;
    let drifts = differing_copies(chart, &generated, comparison, layout, settings)?;
    if drifts.is_empty() {
        return Ok(Vec::new());
    }
    // A source that cannot be read at the last release counts as new.
    let earlier = old
        .and_then(top_in_git)
        .and_then(|top| read_source(&source.at(&top).ok()?, chart, settings).ok())
        .unwrap_or_default();
    let is_patched = source.is_patched(&layout.top);
    let mut findings = Vec::new();
    for drift in drifts {
        if comparison.impact() == Impact::None && is_staged_elsewhere(&drift, chart, layout)? {
            continue;
        }
        match drift.left_behind(&earlier, &generated)? {
            Some(behind) => findings.push(behind.finding()),
            None if is_patched && drift.copy_file().is_some() => {}
            None => findings.push(drift.finding().with_level(Level::Note)),
        }
    }
    Ok(findings)
}

/// The top of the repository that a chart was read from, if that is a commit.
fn top_in_git(chart: &Chart) -> Option<Folder> {
    let top = chart.files.folder.as_ref()?.repository_root()?;
    matches!(top, Folder::Git(_)).then_some(top)
}

fn read_source(
    source: &CrdSource,
    chart: &Chart,
    settings: &RenderSettings,
) -> Result<Vec<Shipped>> {
    let packaging = Packaging {
        added: Some((source.files.clone(), Delivery::CrdsDir)),
        has_crd_job: None,
    };
    crds_dir::added(
        &Chart {
            packaging,
            ..chart.clone()
        },
        &settings.caches.manifests,
    )
}

/// Whether the repository has the same chart in a second folder, where the file has been edited or moved: then this one
/// is the copy that a release overwrites.
fn is_staged_elsewhere(
    drift: &SourceDrift,
    chart: &Chart,
    layout: &RepositoryLayout,
) -> Result<bool> {
    let mut files = chart.files.loaded.iter();
    let Some((inside, file)) = files.find(|(_, file)| drift.copy_file() == Some(&file.name)) else {
        return Ok(false);
    };
    for home in layout.other_homes(&drift.name, &chart.files.path)? {
        if home.chart != chart.metadata.name {
            continue;
        }
        let staged = layout.top.file(&join(&home.path, inside))?;
        if staged.map(|it| it.same_content(file)).transpose()? != Some(true) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn differing_copies(
    chart: &Chart,
    generated: &[Shipped],
    comparison: &Comparison,
    layout: &RepositoryLayout,
    settings: &RenderSettings,
) -> Result<Vec<SourceDrift>> {
    let upgrades = comparison
        .evaluations
        .iter()
        .filter_map(|evaluation| evaluation.upgrade.as_ref());
    let mut copies: Vec<Shipped> = upgrades
        .flat_map(|upgrade| &upgrade.crds)
        .filter_map(|crd| crd.offered.clone())
        .collect();
    // The comparison leaves out templates that have not changed.
    if comparison
        .remarks()
        .iter()
        .any(|remark| remark.id == RemarkId::RenderSkipped)
        || copies.is_empty()
    {
        copies = render::contents(chart, settings)?.crds;
    }
    let has_unread_dependency = !chart.package.unvendored().is_empty();
    let mut expected = Vec::new();
    for shipped in generated {
        let has_copy = copies.iter().any(|copy| copy.crd.name == shipped.crd.name);
        if has_copy
            || (!has_unread_dependency
                && layout
                    .other_homes(&shipped.crd.name, &chart.files.path)?
                    .is_empty())
        {
            expected.push(shipped.clone());
        }
    }
    source_drift::find(&copies, &expected)
}

/// What may tell where a CRD that has left a chart is now.
pub struct RemovedCrdSearch<'a> {
    pub layout: Option<&'a RepositoryLayout>,
    pub source: Option<&'a CrdSource>,
    pub has_unread_dependency: bool,
    /// Of the chart.
    pub path: &'a str,
    /// The new chart.
    pub package: &'a Package,
}

impl RemovedCrdSearch<'_> {
    pub fn find(&self, old: &Contents, new: &Contents) -> Result<BTreeMap<String, Elsewhere>> {
        let names = |contents: &Contents| -> BTreeSet<String> {
            contents
                .crds
                .iter()
                .map(|shipped| shipped.crd.name.clone())
                .collect()
        };
        let before = names(old);
        let after = names(new);
        let mut places = BTreeMap::new();
        for gone in old
            .crds
            .iter()
            .map(|shipped| &shipped.crd)
            .filter(|crd| !after.contains(&crd.name))
        {
            let homes = self
                .layout
                .map(|layout| layout.other_homes(&gone.name, self.path))
                .transpose()?;
            let is_successor = |other: &&Shipped| {
                other.crd.names.kind == gone.names.kind && !before.contains(&other.crd.name)
            };
            let place = if let Some(home) = homes.into_iter().flatten().next() {
                Elsewhere::Chart(home)
            } else if let Some(successor) = new.crds.iter().find(is_successor) {
                Elsewhere::Renamed(successor.crd.name.clone())
            } else if let Some(file) = self.user_of(gone, new)? {
                Elsewhere::StillUsed(file)
            } else if self.has_unread_dependency
                || self
                    .source
                    .is_some_and(|source| source.names.contains(&gone.name))
            {
                Elsewhere::Possibly
            } else {
                continue;
            };
            places.insert(gone.name.clone(), place);
        }
        Ok(places)
    }

    /// A template that makes an object of `crd`, under the given values or others.
    fn user_of(&self, crd: &Crd, new: &Contents) -> Result<Option<String>> {
        if self.has_unread_dependency {
            return Ok(None);
        }
        match new.resources.iter().find(|object| object.is_of(crd)) {
            Some(object) => Ok(Some(object.file.clone())),
            None => render::maker_of(self.package, crd),
        }
    }
}
