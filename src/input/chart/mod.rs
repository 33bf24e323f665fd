//! A chart: its metadata, its subcharts, and the CRDs that it ships.

pub mod cache;
mod contents;
pub mod crds_dir;
mod metadata;
mod size_limit;
mod subcharts;
pub mod values;

pub use contents::{Contents, Resource, Shipped};
pub use metadata::{Dependency, Metadata};
pub use size_limit::SizeLimit;
pub use subcharts::{ChartTree, Subchart};

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::input::source::{ChartFiles, Tree, archive, join};
use crate::limits;

/// One version of a chart, with its vendored subcharts unpacked.
#[derive(Debug, Clone)]
pub struct Chart {
    pub metadata: Metadata,
    pub files: ChartFiles,
    pub package: Package,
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
        })
    }
}

impl Package {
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
        let metadata = Metadata::read(&tree, place)?;
        let (mut files, mut vendored) = (Tree::new(), BTreeMap::<String, Tree>::new());
        for (path, file) in tree {
            match path
                .strip_prefix("charts/")
                .map(|rest| (rest, rest.split_once('/')))
            {
                None => drop(files.insert(path, file)),
                Some((rest, _)) if rest.starts_with(['_', '.']) => {}
                Some((_, Some((folder, inner)))) => drop(
                    vendored
                        .entry(folder.into())
                        .or_default()
                        .insert(inner.into(), file),
                ),
                Some((name, None)) if name.ends_with(".tgz") => {
                    drop(vendored.insert(name.into(), archive::unpack(&file, unpacked)?))
                }
                Some(_) => {}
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

    /// The subchart that a dependency names, if it is vendored.
    pub fn vendored(&self, dependency: &Dependency) -> Option<&Package> {
        let named = self
            .subcharts
            .iter()
            .filter(|subchart| subchart.metadata.name == dependency.name);
        named.min_by_key(|subchart| subchart.metadata.version != dependency.version)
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
