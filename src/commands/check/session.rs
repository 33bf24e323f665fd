//! What the charts of one run share: the configuration, the open repositories and their tags.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Options;
use crate::error::{Error, Result};
use crate::input::repo::branch::Branch;
use crate::input::repo::discover;
use crate::input::repo::project::Project;
use crate::input::source::{Entry, Folder, Opener, Source, base_name, disk};
use crate::judge::chart_diff::Settings;
use crate::judge::policy::{self, Config, Ignore, Preset};
use crate::report::{ChartReport, Finding};
use crate::rules::Rule;
use crate::sync::lock;

pub struct Session<'a> {
    pub options: &'a Options,
    pub project: Project,
    pub opener: Opener,
    pub settings: Settings,
    preset: Option<Preset>,
    lines: Mutex<HashMap<(PathBuf, String), Arc<Branch>>>,
}

/// A chart to check.
#[derive(Debug, Clone)]
pub struct Target {
    pub entry: Entry,
    /// The commit that it is at, or for a work tree, `HEAD`.
    pub reference: String,
    /// False if it was found and not asked for.
    pub is_named: bool,
}

impl Target {
    pub fn unreadable(&self, error: &Error) -> ChartReport {
        let path = match &self.entry {
            Entry::Folder(folder) => folder.name(),
            Entry::File(file) => file.name.clone(),
        };
        let name = Some(base_name(&path).into());
        ChartReport {
            name,
            path: Some(path),
            error: Some(error.to_string()),
            ..ChartReport::default()
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        // A chart in another repository is held to that one's configuration.
        let in_repository = |path: &&Path| {
            path.is_dir()
                && path
                    .canonicalize()
                    .is_ok_and(|path| path.ancestors().any(|it| it.join(".git").exists()))
        };
        let start = options
            .charts
            .first()
            .map(Path::new)
            .filter(in_repository)
            .unwrap_or(Path::new("."));
        let project = Project::read(
            start,
            options.config.as_deref(),
            options.follow_outside_links,
        )?;
        Ok(Self {
            project,
            ..Self::unconfigured(options)?
        })
    }

    /// For a command that applies no policy, and so is not stopped by a fault in the configuration.
    pub fn unconfigured(options: &'a Options) -> Result<Self> {
        let preset = options.policy.as_deref().map(Preset::named);
        let mut settings = Settings {
            crds_only: options.crds_only,
            ..Settings::default()
        };
        let render = &mut settings.render;
        render.values.files = options
            .values
            .iter()
            .map(|path| disk::given_file(path))
            .collect::<Result<_>>()?;
        render.values.settings.clone_from(&options.set);
        render.kube_version = options
            .kube_version
            .as_ref()
            .unwrap_or(&render.kube_version)
            .clone();
        render.timeout_seconds = options.render_timeout.unwrap_or(render.timeout_seconds);
        Ok(Self {
            options,
            project: Project::default(),
            opener: Opener {
                follow_outside_links: options.follow_outside_links,
                ..Opener::default()
            },
            settings,
            preset: preset.transpose()?,
            lines: Mutex::default(),
        })
    }

    pub fn config_of(&self, name: &str) -> Config {
        let mut config = self.project.config.for_chart(name);
        config.policy = self.preset.or(config.policy);
        config
    }

    /// The branch of `folder` at `reference`, if it is in a repository.
    pub fn branch(&self, folder: &Folder, reference: &str) -> Result<Option<Arc<Branch>>> {
        if folder.path_in_repository().is_none() {
            return Ok(None);
        }
        let repository = self.opener.repository_of(Some(folder))?;
        let mut lines = lock(&self.lines);
        let key = (repository.folder.clone(), reference.to_owned());
        if !lines.contains_key(&key) {
            let hints = self.project.hints(self.options.target_branch.as_deref());
            lines.insert(
                key.clone(),
                Arc::new(Branch::open(
                    repository,
                    reference,
                    hints,
                    self.project.config.clone(),
                )?),
            );
        }
        Ok(lines.get(&key).cloned())
    }

    /// The charts to check, and a report on each that has been deleted.
    pub fn targets(&self) -> Result<(Vec<Target>, Vec<ChartReport>)> {
        if self.options.charts.is_empty() {
            return self.discover();
        }
        let open = |text: &String| {
            let source = Source::parse(text);
            let reference = if let Source::Git { reference, .. } = &source {
                reference
            } else {
                "HEAD"
            };
            Ok(Target {
                entry: self.opener.open(&source, None)?,
                reference: reference.into(),
                is_named: true,
            })
        };
        Ok((
            self.options
                .charts
                .iter()
                .map(open)
                .collect::<Result<_>>()?,
            Vec::new(),
        ))
    }

    fn discover(&self) -> Result<(Vec<Target>, Vec<ChartReport>)> {
        let mut here = self
            .opener
            .open(&Source::Path(".".into()), None)?
            .folder()
            .cloned();
        let is_bare = ["HEAD", "objects", "refs"]
            .iter()
            .all(|name| Path::new(name).exists());
        if is_bare {
            here = Some(Folder::at_ref(
                &self.opener.repositories.open(Path::new("."))?,
                "HEAD",
            )?);
        }
        let here = here.ok_or_else(|| Error::input(".", "is not a folder"))?;
        let branch = self.branch(&here, "HEAD")?;
        let all = match (&here, &branch) {
            (Folder::Git(folder), _) => discover::at_commit(&folder.repository, "HEAD")?,
            (Folder::Disk(_), Some(branch)) => discover::in_work_tree(&branch.repository)?,
            (Folder::Disk(folder), None) => discover::outside_git(folder)?,
        };
        let (top, prefix) = (
            here.repository_root().unwrap_or(here.clone()),
            here.path_in_repository().unwrap_or_default(),
        );
        let (mut targets, mut present) = (Vec::new(), BTreeSet::new());
        for path in self.project.select(&all, &prefix) {
            // Git still lists one whose deletion is not staged.
            if let Some(entry) = top
                .find(&path)?
                .filter(|it| it.folder().is_some_and(|it| it.is_chart().unwrap_or(true)))
            {
                targets.push(Target {
                    entry,
                    reference: "HEAD".into(),
                    is_named: false,
                });
                present.insert(path);
            }
        }
        let deleted = branch
            .map(|branch| self.deleted(&branch, &prefix, &present, &targets))
            .transpose()?
            .unwrap_or_default();
        if targets.is_empty() && deleted.is_empty() {
            return Err(Error::Usage(
                "found no chart to check under the current directory; name one".into(),
            ));
        }
        Ok((targets, deleted))
    }

    fn deleted(
        &self,
        branch: &Branch,
        prefix: &str,
        present: &BTreeSet<String>,
        targets: &[Target],
    ) -> Result<Vec<ChartReport>> {
        let commit = match &self.options.against {
            Some(reference) => branch
                .repository
                .commit(reference.strip_prefix("git:").unwrap_or(reference))?,
            None => branch.fork()?.map(|fork| fork.commit),
        };
        let Some(commit) = commit else {
            return Ok(Vec::new());
        };
        let before = self
            .project
            .select(&discover::at_commit(&branch.repository, &commit)?, prefix);
        let top = Folder::at_ref(&branch.repository, &commit)?;
        let has_moved = |path: &String| {
            let name = top
                .find(path)
                .ok()
                .flatten()
                .and_then(|entry| chart_name(&entry));
            name.is_some()
                && targets
                    .iter()
                    .any(|target| chart_name(&target.entry) == name)
        };
        let is_gone = |path: &String| {
            !present
                .iter()
                .any(|here| base_name(here) == base_name(path))
                && !has_moved(path)
        };
        let report = |path: String| ChartReport {
            name: Some(base_name(&path).into()),
            path: Some(path.clone()),
            against: Some(format!(
                "git:{}",
                commit.chars().take(12).collect::<String>()
            )),
            findings: self.levelled(
                base_name(&path),
                vec![Finding::new(
                    Rule::ChartRemoved,
                    format!("the chart {path} has been deleted"),
                )],
            ),
            ..ChartReport::default()
        };
        Ok(before.into_iter().filter(is_gone).map(report).collect())
    }

    fn levelled(&self, chart: &str, mut findings: Vec<Finding>) -> Vec<Finding> {
        policy::apply_levels(&mut findings, &self.config_of(chart));
        findings
    }

    /// Adds a finding for each entry of the configuration that did nothing.
    pub fn report_unused(&self, charts: &mut [ChartReport], used: &[Ignore]) {
        let config = &self.project.config;
        let unused = |ignores: &[Ignore]| -> Vec<String> {
            let unused = ignores.iter().filter(|ignore| !used.contains(ignore));
            unused
                .map(|ignore| format!("this ignore matches nothing: {}", ignore.to_yaml()))
                .collect()
        };
        // What is for every chart can be called unused only when all were looked at.
        let saw_all = self.options.charts.is_empty()
            && self.project.is_here()
            && charts.iter().all(|chart| chart.error.is_none());
        let mut general = Vec::new();
        if saw_all {
            let strangers = config
                .overrides
                .keys()
                .filter(|name| !charts.iter().any(|it| it.name.as_ref() == Some(name)));
            general.extend(strangers.map(|name| {
                format!("`overrides` has an entry for {name}, but no chart has that name")
            }));
            general.extend(unused(&config.ignore));
        }
        for chart in charts.iter_mut().filter(|chart| chart.error.is_none()) {
            let name = chart.name.as_deref().unwrap_or_default();
            let own = config
                .overrides
                .get(name)
                .map(|own| unused(&own.ignore))
                .unwrap_or_default();
            let finding = |message| {
                Finding::new(Rule::IgnoreUnused, message).at(&self.project.config_file, None)
            };
            chart
                .findings
                .extend(self.levelled(name, general.drain(..).chain(own).map(finding).collect()));
        }
    }
}

fn chart_name(entry: &Entry) -> Option<String> {
    let text = entry.folder()?.file("Chart.yaml").ok()??.text().ok()?;
    crate::yaml::first_document("Chart.yaml", &text)
        .ok()?
        .text_at(&["name"])
        .map(Into::into)
}
