//! Tells which releases have the same CRDs, so that they need not be rendered and compared.

use std::collections::HashMap;
use std::sync::Mutex;

use super::past::ChartPast;
use crate::commands::check;
use crate::error::Result;
use crate::input::chart::{Chart, Packaging, values};
use crate::input::render::{RenderSettings, fingerprint};
use crate::input::repo::crd_sources::Sourcing;
use crate::input::repo::dependencies::{self, Loader};
use crate::input::repo::locate::ChartHeader;
use crate::input::source::Folder;
use crate::input::source::git::ObjectId;
use crate::model;
use crate::model::chart::Dependency;
use crate::report::Delivery;
use crate::sync::lock;

/// How far dependencies of dependencies are followed. Two charts may depend on each other.
const SIBLING_DEPTH: usize = 3;

pub struct Fingerprinter<'a> {
    past: &'a ChartPast<'a>,
    /// Under the given values and under each profile.
    settings: Vec<RenderSettings>,
    /// The fingerprints of dependencies, by their tree.
    siblings: Mutex<HashMap<ObjectId, Vec<u8>>>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(past: &'a ChartPast<'a>) -> Result<Self> {
        let settings = check::settings_of(past.session, &past.chart)?;
        Ok(Self {
            past,
            settings: settings.into_iter().map(|(_, settings)| settings).collect(),
            siblings: Mutex::default(),
        })
    }

    /// Equal for two releases with the same CRDs, and empty for one that can have none.
    pub fn of_release(&self, folder: &Folder) -> Result<Vec<u8>> {
        self.of_chart(folder, &self.past.sourcing(folder)?, 0)
    }

    fn of_chart(&self, folder: &Folder, sourcing: &Sourcing, depth: usize) -> Result<Vec<u8>> {
        let added = sourcing
            .source()
            .map(|source| (source.files.clone(), Delivery::Other));
        let chart = Chart {
            packaging: Packaging {
                added,
                has_crd_job: None,
            },
            ..Chart::load(folder.chart_files()?)?
        };
        let mut digest = Vec::new();
        for settings in &self.settings {
            digest.extend(fingerprint::of(&chart, settings)?.unwrap_or_default());
        }
        let has_own = !digest.is_empty();
        for dependency in chart
            .metadata
            .dependencies
            .iter()
            .filter(|it| chart.package.vendored(it).is_none())
        {
            let brought = self.of_dependency(&chart, dependency, has_own, depth)?;
            if !brought.is_empty() {
                digest.extend(brought);
                digest.extend(switches(&chart, dependency)?.bytes());
            }
        }
        Ok(digest)
    }

    /// What a dependency that is not vendored brings. A library counts if the chart has CRDs that may use it.
    fn of_dependency(
        &self,
        chart: &Chart,
        dependency: &Dependency,
        has_crds: bool,
        depth: usize,
    ) -> Result<Vec<u8>> {
        let range = dependencies::wanted(&chart.files, dependency)?.range;
        let loader = Loader {
            branch: Some(&self.past.history.branch),
            fetch: false,
        };
        let sibling = if depth < SIBLING_DEPTH {
            loader.sibling(&chart.files, dependency, &range)?
        } else {
            None
        };
        let Some((Folder::Git(folder), _)) = sibling else {
            let is_fetched =
                self.past.session.options.fetch_dependencies && !dependency.repository.is_empty();
            return Ok(if is_fetched {
                range.into_bytes()
            } else {
                Vec::new()
            });
        };
        let tree = folder.tree.clone();
        let folder = Folder::Git(folder);
        if has_crds && ChartHeader::read(&folder)?.is_some_and(|header| header.is_library) {
            return Ok(tree.as_bytes().into());
        }
        if let Some(known) = lock(&self.siblings).get(&tree) {
            return Ok(known.clone());
        }
        let fingerprint = self.of_chart(&folder, &Sourcing::None, depth + 1)?;
        lock(&self.siblings).insert(tree, fingerprint.clone());
        Ok(fingerprint)
    }
}

/// All in the defaults of `chart` that reaches a dependency or switches it.
fn switches(chart: &Chart, dependency: &Dependency) -> Result<String> {
    let defaults = chart
        .package
        .files
        .get("values.yaml")
        .map(values::read)
        .transpose()?
        .unwrap_or_default();
    let conditions = dependency.conditions.iter().map(String::as_str);
    let paths = conditions.chain([dependency.key(), "global", "tags"]);
    let values: Vec<String> = paths
        .map(|path| format!("{path}={}", model::values::at(&defaults, path)))
        .collect();
    Ok([values, dependency.tags.clone()].concat().join("\n"))
}
