//! Compares the last release with the chart as it was at a few commits since.

use std::collections::BTreeSet;

use super::evaluate::{self, LoadedPair};
use super::pair::ChartPair;
use super::session::Session;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::input::repo::history::GitHistory;
use crate::input::repo::notes_files;
use crate::input::repo::review_start;
use crate::input::source::{Entry, Folder};
use crate::input::tools::git::ObjectId;
use crate::judge::Comparison;
use crate::judge::policy::notes::Notes;
use crate::judge::policy::{Milestone, Milestones};
use crate::judge::upgrade::{Hazard, ResourceHazard};
use crate::report::Level;

struct MilestoneSearch<'a> {
    session: &'a Session<'a>,
    pair: &'a ChartPair,
    history: &'a GitHistory,
    comparison: &'a Comparison,
}

pub fn find(
    session: &Session,
    pair: &ChartPair,
    charts: &LoadedPair,
    comparison: &Comparison,
) -> Result<Milestones> {
    let unchanged = Milestones {
        unchanged_templates: unchanged_templates(charts, comparison)?,
        ..Milestones::default()
    };
    let has_warnings = !comparison.outside.is_empty()
        || comparison
            .described()
            .iter()
            .any(|it| it.finding.level > Level::Note);
    let Some(history) = &pair.history else {
        return Ok(unchanged);
    };
    if charts.old.is_none() || !(comparison.has_news() || has_warnings) {
        return Ok(unchanged);
    }
    let search = MilestoneSearch {
        session,
        pair,
        history,
        comparison,
    };
    Ok(Milestones {
        review: search.review(),
        pre_release: search.pre_release()?,
        backlog: search.backlog()?,
        ..unchanged
    })
}

impl MilestoneSearch<'_> {
    fn review(&self) -> Option<Milestone> {
        // A baseline outside git has nothing to do with the branch that is checked out.
        if self.pair.searched.is_none() && self.pair.baseline.commit.is_none() {
            return None;
        }
        let GitHistory { branch, releases } = self.history;
        // If the start is unknown, every change counts as made by this branch.
        let start = review_start::of_chart(branch, &releases.locator).ok()??;
        start.is_proposal.then(|| self.at(&start.commit))
    }

    fn pre_release(&self) -> Result<Option<Milestone>> {
        let Some(old) = &self.comparison.old_version else {
            return Ok(None);
        };
        let old = parse_version(old)?;
        let new = parse_version(&self.comparison.new_version)?;
        let mut tags = self.history.releases.numbered().iter();
        let last = tags.rfind(|tag| !tag.is_stable() && old < tag.version && tag.version < new);
        Ok(last.map(|tag| self.at(&tag.commit)))
    }

    fn backlog(&self) -> Result<Option<Milestone>> {
        let Some(id) = &self.pair.chart.config.backlog else {
            return Ok(None);
        };
        let repository = &self.history.branch.repository;
        let missing =
            || repository.missing(&format!("git lacks the commit {id}, which `backlog` names"));
        let commit = repository.commit(id)?.ok_or_else(missing)?;
        // Once the backlog is released it excuses nothing, or undoing its changes would pass.
        let is_released = match &self.pair.baseline.commit {
            Some(release) => repository.is_ancestor(&commit, release)?,
            None => false,
        };
        Ok((!is_released).then(|| self.at(&commit)))
    }

    /// A chart that cannot be read there had nothing yet, which makes every change a later one.
    fn at(&self, commit: &ObjectId) -> Milestone {
        let found = self.history.releases.locator.folder_at(commit);
        found
            .unwrap_or_default()
            .and_then(|folder| self.compare(folder).ok())
            .unwrap_or_default()
    }

    fn compare(&self, folder: Folder) -> Result<Milestone> {
        let is_as_now = self.pair.is_as_at(&Entry::Folder(folder.clone()))?;
        let then = self.pair.with_chart_at(self.session, folder)?;
        let branch = &self.history.branch;
        let charts = evaluate::load(self.session, &then, Some(branch))?;
        let notes = notes_files::read(&charts.new, &then.chart.config)?;
        let notes = Notes::parse(&notes, &self.comparison.name);
        if is_as_now {
            return Ok(Milestone::new(self.comparison, notes));
        }
        let comparison = evaluate::compare(self.session, &then, &charts, Some(&*branch.layout()?))?;
        Ok(Milestone::new(&comparison, notes))
    }
}

fn unchanged_templates(charts: &LoadedPair, comparison: &Comparison) -> Result<BTreeSet<String>> {
    let mut unchanged = BTreeSet::new();
    for hazard in comparison.evaluations.iter().flat_map(|it| &it.hazards) {
        if let Hazard::Resource(secret, ResourceHazard::SecretRegenerated(_)) = hazard
            && let Some((path, file)) = charts
                .new
                .files
                .loaded
                .iter()
                .find(|(_, file)| file.name == secret.file)
            && let Some(before) = charts
                .old
                .as_ref()
                .and_then(|old| old.files.loaded.get(path))
            && before.same_content(file)?
        {
            unchanged.insert(file.name.clone());
        }
    }
    Ok(unchanged)
}
