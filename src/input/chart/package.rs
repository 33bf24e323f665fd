//! A chart's files, sorted into the chart itself and its subcharts.

use std::collections::BTreeMap;

use super::metadata::read_metadata;
use crate::error::{Error, Result};
use crate::input::source::{ChartFiles, File, Tree, archive};
use crate::model::chart::{Dependency, Metadata, VersionRange};
use crate::model::paths::{is_in_crds_dir, join};
use crate::report::Delivery;
use crate::yaml::Json;
use crate::{limits, version};

/// One version of a chart, with its vendored subcharts unpacked.
#[derive(Debug, Clone)]
pub struct Chart {
    pub metadata: Metadata,
    pub files: ChartFiles,
    pub package: Package,
    pub packaging: Packaging,
}

/// What the files of a chart do not show of its CRDs.
#[derive(Debug, Clone, Default)]
pub struct Packaging {
    /// Files of CRDs that the build adds to the chart, and how it then delivers them.
    pub added: Option<(Tree, Delivery)>,
    /// Whether a Job applies `crds/` in an upgrade, where the configuration says so.
    pub has_crd_job: Option<bool>,
}

/// A chart or a subchart.
#[derive(Debug, Clone)]
pub struct Package {
    pub metadata: Metadata,
    /// Everything but `charts/`.
    pub files: Tree,
    pub subcharts: Vec<Package>,
}

impl Chart {
    pub fn load(files: ChartFiles) -> Result<Self> {
        let package = Package::load(
            files.loaded.clone(),
            &files.path,
            0,
            &mut archive::Allowance::default(),
        )?;
        Ok(Self {
            metadata: package.metadata.clone(),
            files,
            package,
            packaging: Packaging::default(),
        })
    }

    /// The same chart with other default values.
    pub fn with_defaults(&self, values: &Json) -> Self {
        let mut chart = self.clone();
        let file = File::in_memory("the release's values".into(), values.to_string().into());
        chart.package.files.insert("values.yaml".into(), file);
        chart
    }
}

impl Package {
    /// Whether any of its files or its subcharts' has this text.
    pub fn holds(&self, text: &str) -> bool {
        let finder = memchr::memmem::Finder::new(text);
        let mut contents = self.files.values().filter_map(|file| file.bytes().ok());
        contents.any(|bytes| finder.find(&bytes).is_some())
            || self.subcharts.iter().any(|subchart| subchart.holds(text))
    }

    fn load(
        tree: Tree,
        place: &str,
        depth: usize,
        unpacked: &mut archive::Allowance,
    ) -> Result<Self> {
        if depth > limits::SUBCHART_DEPTH {
            return Err(Error::input(
                place,
                format!(
                    "is deeper than the limit of {} subcharts",
                    limits::SUBCHART_DEPTH
                ),
            ));
        }
        let metadata = read_metadata(&tree, place)?;
        let mut files = Tree::new();
        let mut vendored = BTreeMap::<String, Tree>::new();
        for (path, file) in tree {
            let Some(below_charts) = path.strip_prefix("charts/") else {
                files.insert(path, file);
                continue;
            };
            // Helm skips these.
            if below_charts.starts_with(['_', '.']) {
                continue;
            }
            if let Some((folder, inner)) = below_charts.split_once('/') {
                vendored
                    .entry(folder.into())
                    .or_default()
                    .insert(inner.into(), file);
            } else if below_charts.ends_with(".tgz") {
                vendored.insert(below_charts.into(), archive::unpack(&file, unpacked)?);
            }
        }
        let subcharts = vendored.into_iter().map(|(name, tree)| {
            Self::load(
                tree,
                &join(place, &format!("charts/{name}")),
                depth + 1,
                unpacked,
            )
        });
        Ok(Self {
            metadata,
            files,
            subcharts: subcharts.collect::<Result<_>>()?,
        })
    }

    /// The subchart that a dependency names, if it is vendored. Of several, Helm takes the first in range.
    pub fn vendored(&self, dependency: &Dependency) -> Option<&Package> {
        let named: Vec<&Package> = self
            .subcharts
            .iter()
            .filter(|subchart| subchart.metadata.name == dependency.name)
            .collect();
        if named.len() < 2 {
            return named.first().copied();
        }
        let range = VersionRange::parse(&dependency.version);
        let is_in_range = |subchart: &&Package| {
            version::parse(&subchart.metadata.version)
                .is_some_and(|version| range.matches(&version))
        };
        named.iter().copied().find(is_in_range).or(Some(named[0]))
    }

    /// The dependencies that are declared here or in a subchart, and not vendored.
    pub fn unvendored(&self) -> Vec<&Dependency> {
        let own = self
            .metadata
            .dependencies
            .iter()
            .filter(|dependency| self.vendored(dependency).is_none());
        own.chain(self.subcharts.iter().flat_map(Self::unvendored))
            .collect()
    }
}

/// Where each file of a `crds/` lies in the published archive, by its name in reports.
/// `helm package` unpacks every subchart into a folder of that chart's name.
pub fn packaged_files(package: &Package) -> BTreeMap<String, String> {
    let name = &package.metadata.name;
    let mut files = BTreeMap::new();
    for (path, file) in package
        .files
        .iter()
        .filter(|(path, _)| is_in_crds_dir(path))
    {
        files.insert(file.name.clone(), format!("{name}/{path}"));
    }
    for (file, path) in package.subcharts.iter().flat_map(packaged_files) {
        files.insert(file, format!("{name}/charts/{path}"));
    }
    files
}
