//! What a folder says of the chart in it.

use crate::error::Result;
use crate::input::chart::tokens;
use crate::input::source::{File, Folder};
use crate::model::releases::{Tag, TaggedChart, is_zero};
use crate::version::{self, Version};
use crate::yaml;

/// What a `Chart.yaml` says of itself. One that cannot be parsed says nothing.
#[derive(Debug, Clone, Default)]
pub struct ChartHeader {
    pub name: Option<String>,
    pub version: Option<Version>,
    pub app_version: Option<Version>,
}

impl ChartHeader {
    /// `None` if the folder holds no chart.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        folder
            .file("Chart.yaml")?
            .as_ref()
            .map(Self::of)
            .transpose()
    }

    pub fn of(file: &File) -> Result<Self> {
        let text = file.lossy_text()?;
        let text = tokens::as_placeholders(&text);
        let top = yaml::first_document(&file.name, &text).unwrap_or_default();
        let version = |key| version::parse(&top.get(key)?.to_text());
        Ok(Self {
            name: top.text_at(&["name"]).map(Into::into),
            version: version("version"),
            app_version: version("appVersion"),
        })
    }
}

/// A chart at one commit.
#[derive(Debug, Clone)]
pub struct FoundChart {
    pub folder: Folder,
    pub header: ChartHeader,
}

impl FoundChart {
    /// The chart in the folder `path` below `top`, whatever its name.
    pub fn at_path(top: &Folder, path: &str) -> Result<Option<Self>> {
        let Some(folder) = top.subfolder(path)? else {
            return Ok(None);
        };
        Ok(ChartHeader::read(&folder)?.map(|header| Self { folder, header }))
    }

    /// The chart as a release, if it was found at `tag`.
    pub fn tagged(&self, tag: &Tag) -> TaggedChart {
        TaggedChart {
            tag: tag.clone(),
            tree: match &self.folder {
                Folder::Git(folder) => Some(folder.tree.clone()),
                Folder::Disk(_) => None,
            },
            declared: self.header.version.clone().filter(|it| !is_zero(it)),
            app_version: self.header.app_version.clone(),
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.header.name.as_deref() == Some(name)
    }
}
