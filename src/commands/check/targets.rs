//! Which charts to check: those that are named, or those under the working directory.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::session::Session;
use crate::error::{Error, Result};
use crate::input::repo::branch::Branch;
use crate::input::repo::discover;
use crate::input::repo::layout::RepositoryLayout;
use crate::input::repo::locate::{ChartHeader, ChartLocator};
use crate::input::repo::project::Project;
use crate::input::source::{Entry, Folder, Source};
use crate::judge::policy;
use crate::model::paths::{base_name, join};
use crate::report::{ChartReport, Finding};
use crate::rules::Rule;

/// A chart to check.
#[derive(Debug, Clone)]
pub struct Target {
    pub entry: Entry,
    /// The commit that it is at, or for a work tree, `HEAD`.
    pub reference: String,
    /// False if it was found and not asked for.
    pub is_named: bool,
    /// The settings of its own repository.
    pub project: Arc<Project>,
}

pub struct Targets {
    pub present: Vec<Target>,
    /// A report on each chart that the branch has deleted.
    pub deleted: Vec<ChartReport>,
}

impl Target {
    pub fn path(&self) -> String {
        match &self.entry {
            Entry::Folder(folder) => folder.name(),
            Entry::File(file) => file.name.clone(),
        }
    }

    pub fn unreadable(&self, error: &Error) -> ChartReport {
        let path = self.path();
        let name = Some(base_name(&path).into());
        ChartReport {
            name,
            path: Some(path),
            error: Some(error.to_string()),
            ..ChartReport::default()
        }
    }
}

impl Targets {
    pub fn find(session: &Session) -> Result<Self> {
        if session.options.charts.is_empty() {
            return discover(session);
        }
        let present = session
            .options
            .charts
            .iter()
            .map(|source| named(session, source))
            .collect::<Result<_>>()?;
        Ok(Self {
            present,
            deleted: Vec::new(),
        })
    }
}

fn named(session: &Session, text: &str) -> Result<Target> {
    let source = Source::parse(text);
    let entry = session.reading.opener.open(&source, None)?;
    // A chart in no repository, or at another commit, is held to the configuration of the working directory.
    let start = match entry.folder() {
        Some(Folder::Disk(folder)) if folder.in_repository() => &folder.path,
        _ => Path::new("."),
    };
    let reference = match source {
        Source::Git { reference, .. } => reference,
        _ => "HEAD".into(),
    };
    Ok(Target {
        project: session.project(start)?,
        entry,
        reference,
        is_named: true,
    })
}

fn discover(session: &Session) -> Result<Targets> {
    let project = session.project(Path::new("."))?;
    let here = working_folder(session)?;
    let branch = session.branch(&project, &here, "HEAD")?;
    let all = match (&here, &branch) {
        (_, Some(branch)) => branch.layout()?.chart_folders(),
        (Folder::Disk(folder), None) => discover::outside_git(folder)?,
        (Folder::Git(_), None) => BTreeSet::new(),
    };
    let top = here.repository_root().unwrap_or(here.clone());
    let prefix = here.path_in_repository().unwrap_or_default();
    let mut present = Vec::new();
    for path in project.select(&all, &prefix) {
        // Git still lists a chart whose deletion is not staged. An unreadable chart is reported when it is checked.
        if let Some(Entry::Folder(folder)) = top.find(&path)?
            && folder.is_chart().unwrap_or(true)
        {
            present.push(Target {
                entry: Entry::Folder(folder),
                reference: "HEAD".into(),
                is_named: false,
                project: project.clone(),
            });
        }
    }
    let deleted = match &branch {
        Some(branch) => deleted(session, &project, branch, &prefix, &present)?,
        None => Vec::new(),
    };
    if present.is_empty() && deleted.is_empty() {
        return Err(Error::Usage(
            "found no chart to check under the current directory; name one, or run `crdlint review` if this repository deploys charts".into(),
        ));
    }
    Ok(Targets { present, deleted })
}

/// The working directory, or in a bare repository the top of `HEAD`.
fn working_folder(session: &Session) -> Result<Folder> {
    let opener = &session.reading.opener;
    let Entry::Folder(here) = opener.open(&Source::Path(".".into()), None)? else {
        return Err(Error::input(".", "is not a folder"));
    };
    let names = here.names()?;
    let is_bare = ["HEAD", "objects", "refs"]
        .iter()
        .all(|part| names.iter().any(|name| name == part));
    if is_bare {
        Folder::at_ref(&opener.repositories.open(Path::new("."))?, "HEAD")
    } else {
        Ok(here)
    }
}

/// The charts that were there when the changes under review began, and that live on under no folder or name.
fn deleted(
    session: &Session,
    project: &Project,
    branch: &Branch,
    prefix: &str,
    present: &[Target],
) -> Result<Vec<ChartReport>> {
    let commit = match &session.options.against {
        Some(reference) => branch
            .repository
            .commit(reference.strip_prefix("git:").unwrap_or(reference))?,
        None => branch
            .before_push()?
            .or(branch.fork()?.map(|fork| fork.commit)),
    };
    let Some(commit) = commit else {
        return Ok(Vec::new());
    };
    let layout = branch.layout()?;
    let folders: Vec<&Folder> = present
        .iter()
        .filter_map(|target| target.entry.folder())
        .collect();
    let top = Folder::at_ref(&branch.repository, &commit)?;
    let before = RepositoryLayout::of(top.clone(), &branch.repository)?;
    let mut gone = project.select(&before.chart_folders(), prefix);
    gone.retain(|path| {
        let is_present = folders
            .iter()
            .any(|folder| folder.path_in_repository().as_ref() == Some(path));
        !is_present && !layout.skipped.contains(&join(path, "Chart.yaml"))
    });
    for folder in &folders {
        if !gone.is_empty()
            && let Some((name, path)) = chart_name(folder).zip(folder.path_in_repository())
            && let Some(was) = ChartLocator::new(branch.index()?, &name, &path).at(&commit)?
        {
            gone.retain(|path| Some(path) != was.folder.path_in_repository().as_ref());
        }
    }
    let mut reports = Vec::new();
    for path in gone {
        let name = top
            .subfolder(&path)?
            .as_ref()
            .and_then(chart_name)
            .unwrap_or_else(|| base_name(&path).into());
        let finding = Finding::new(
            Rule::ChartRemoved,
            format!("the chart {path} has been deleted"),
        );
        reports.push(ChartReport {
            findings: policy::with_levels(vec![finding], &session.config(project, &name)).findings,
            name: Some(name),
            path: Some(path),
            against: Some(format!("git:{commit:.12}")),
            ..ChartReport::default()
        });
    }
    Ok(reports)
}

fn chart_name(folder: &Folder) -> Option<String> {
    ChartHeader::read(folder).ok()??.name
}
