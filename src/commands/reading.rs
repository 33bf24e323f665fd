//! How every command reads and renders charts.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::input::chart::values::Overrides;
use crate::input::render::RenderSettings;
use crate::input::repo::dependencies::{Loaded, Loader};
use crate::input::repo::project::Project;
use crate::input::source::{self, Opener, Source, disk};
use crate::model::config::Config;
use crate::schema::KubeVersion;
use crate::version::{self, Version};

/// The flags on reading, as they were given.
pub struct ReadingFlags<'a> {
    pub values: &'a [PathBuf],
    pub set: &'a [String],
    pub kube_version: Option<&'a str>,
    pub render_timeout: Option<u64>,
    pub fetch_dependencies: bool,
    pub follow_outside_links: bool,
    pub excerpts: bool,
}

pub struct Reading {
    pub opener: Opener,
    pub render: RenderSettings,
    pub fetch_dependencies: bool,
    /// Whether the report is to show source lines, as only text does.
    pub excerpts: bool,
}

impl Reading {
    pub fn new(flags: &ReadingFlags) -> Result<Self> {
        if let Some(text) = flags.kube_version
            && KubeVersion::parse(text).is_none()
        {
            return Err(Error::Usage(format!(
                "--kube-version {text} is not a version of Kubernetes, such as 1.30"
            )));
        }
        let defaults = RenderSettings::default();
        let files = flags
            .values
            .iter()
            .map(|path| disk::given_file(path))
            .collect::<Result<_>>()?;
        Ok(Self {
            opener: Opener {
                follow_outside_links: flags.follow_outside_links,
                ..Opener::default()
            },
            render: RenderSettings {
                values: Overrides {
                    files,
                    settings: flags.set.into(),
                },
                kube_version: flags.kube_version.map(Into::into),
                timeout_seconds: flags.render_timeout.unwrap_or(defaults.timeout_seconds),
                ..defaults
            },
            fetch_dependencies: flags.fetch_dependencies,
            excerpts: flags.excerpts,
        })
    }

    /// A loader for charts whose repository is not looked into.
    pub fn loader(&self) -> Loader<'static> {
        Loader {
            branch: None,
            fetch: self.fetch_dependencies,
        }
    }

    /// The chart that the user names with `source`.
    pub fn chart(&self, source: &str) -> Result<Loaded> {
        let entry = self.opener.open(&Source::parse(source), None)?;
        self.loader().load(source::chart_files(&entry)?)
    }
}

pub fn parse_version(text: &str) -> Result<Version> {
    version::parse(text).ok_or_else(|| Error::Usage(format!("{text} is not a version")))
}

/// The configuration of the working directory, or the `given` one.
pub fn config_here(given: Option<&Path>, follow_outside_links: bool) -> Result<Config> {
    Ok(Project::read(Path::new("."), given, follow_outside_links)?.config)
}
