//! What the charts of one run share: the flags, the open repositories and their tags.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::options::Options;
use crate::commands::reading::{Reading, ReadingFlags};
use crate::error::Result;
use crate::input::repo::branch::Branch;
use crate::input::repo::project::Project;
use crate::input::source::Folder;
use crate::model::config::Config;
use crate::model::config::presets::Preset;
use crate::sync::lock;

pub struct Session<'a> {
    pub options: &'a Options,
    pub reading: Reading,
    preset: Option<Preset>,
    branches: Mutex<HashMap<BranchKey, Arc<Branch>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct BranchKey {
    repository: PathBuf,
    reference: String,
    /// Its settings decide the target branch and the form of tags.
    config_file: String,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let reading = Reading::new(&ReadingFlags {
            values: &options.values,
            set: &options.set,
            kube_version: options.kube_version.as_deref(),
            render_timeout: options.render_timeout,
            fetch_dependencies: options.fetch_dependencies,
            follow_outside_links: options.follow_outside_links,
            excerpts: options.excerpts,
        })?;
        let preset = options.policy.as_deref().map(Preset::named).transpose()?;
        Ok(Self {
            options,
            reading,
            preset,
            branches: Mutex::default(),
        })
    }

    /// The settings that hold in the folder `start`.
    pub fn project(&self, start: &Path) -> Result<Arc<Project>> {
        Project::read(
            start,
            self.options.config.as_deref(),
            self.options.follow_outside_links,
        )
        .map(Arc::new)
    }

    /// The configuration of the chart `name`, under the flags.
    pub fn config(&self, project: &Project, name: &str) -> Config {
        let mut config = project.config.for_chart(name);
        config.policy = self.preset.or(config.policy);
        config
    }

    /// The branch of `folder` at `reference`, if it is in a repository.
    pub fn branch(
        &self,
        project: &Project,
        folder: &Folder,
        reference: &str,
    ) -> Result<Option<Arc<Branch>>> {
        if folder.path_in_repository().is_none() {
            return Ok(None);
        }
        let repository = self.reading.opener.repository_of(Some(folder))?;
        let key = BranchKey {
            repository: repository.folder.clone(),
            reference: reference.into(),
            config_file: project.config_file.clone(),
        };
        let mut branches = lock(&self.branches);
        if let Some(known) = branches.get(&key) {
            return Ok(Some(known.clone()));
        }
        let target = project.hints(self.options.target_branch.as_deref());
        let branch = Arc::new(Branch::open(
            repository,
            reference,
            target,
            project.config.clone(),
        )?);
        branches.insert(key, branch.clone());
        Ok(Some(branch))
    }
}
