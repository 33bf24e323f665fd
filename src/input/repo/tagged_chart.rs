//! A chart as it was at a tag.

use super::locate::{ChartLocator, FoundChart};
use super::tag_families::Tag;
use crate::error::Result;
use crate::input::source::Folder;
use crate::model::paths::base_name;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct TaggedChart {
    pub tag: Tag,
    pub folder: Folder,
    pub name: Option<String>,
    /// The version in `Chart.yaml` there, which is not always the one that was released.
    pub declared: Option<Version>,
    pub app_version: Option<Version>,
}

impl TaggedChart {
    pub fn read(locator: &ChartLocator, tag: &Tag) -> Result<Option<Self>> {
        Ok(locator
            .at(&tag.commit)?
            .map(|FoundChart { folder, header }| Self {
                tag: tag.clone(),
                folder,
                name: header.name,
                declared: header.version,
                app_version: header.app_version,
            }))
    }

    /// Whether the tag and `Chart.yaml` name the same version.
    pub fn agrees(&self) -> bool {
        self.declared.as_ref() == Some(&self.tag.version)
    }

    pub fn counts_the_app(&self) -> bool {
        self.app_version.as_ref() == Some(&self.tag.version)
    }

    /// Whether the tag is that of a chart beside this one: it has that chart's name or its version.
    pub fn belongs_to_a_neighbour(&self, locator: &ChartLocator) -> Result<bool> {
        let Some(parent) = self.folder.subfolder("..")? else {
            return Ok(false);
        };
        for name in parent.names()? {
            if name != base_name(&self.folder.name())
                && let Some(chart) = locator.index.at_path(&parent, &name)?
            {
                let stem = self
                    .tag
                    .prefix()
                    .trim_end_matches('v')
                    .trim_end_matches(['-', '_', '/', '@']);
                if chart.is_named(stem) || chart.header.version.as_ref() == Some(&self.tag.version)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
