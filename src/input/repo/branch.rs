//! The commit under review, and the branch that it is to be merged into.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use super::ci::CiBuild;
use super::layout::RepositoryLayout;
use super::locate::{ChartIndex, ChartLocator};
use super::tags::ReleaseTags;
use crate::error::{Error, Result};
use crate::input::source::{Folder, disk};
use crate::input::tools::git::{ObjectId, Repository};
use crate::model::config::Config;
use crate::model::releases::{Tag, Tags};
use crate::sync::lock;

/// Tried in this order when nothing says which branch is the default.
const USUAL_DEFAULTS: [&str; 6] = ["main", "master", "trunk", "develop", "devel", "dev"];

/// What git knows of one commit. Each question is put once, however many charts ask it.
#[derive(Debug)]
pub struct Branch {
    pub repository: Arc<Repository>,
    pub tags: Tags,
    /// `None` before the first commit.
    pub head: Option<ObjectId>,
    pub ci: CiBuild,
    hints: TargetBranch,
    /// For each chart's `tag-pattern`.
    config: Config,
    /// Whether this is the work tree's `HEAD`, and not a ref that the user named.
    pub is_checked_out: bool,
    /// By the name and the path of a chart.
    releases: Mutex<HashMap<(String, String), Arc<ReleaseTags>>>,
    index: OnceLock<Result<Arc<ChartIndex>>>,
    layout: OnceLock<Result<Arc<RepositoryLayout>>>,
    fork: OnceLock<Result<Option<Fork>>>,
    default_fork: OnceLock<Result<Option<Fork>>>,
    merged_tags: OnceLock<Result<HashSet<String>>>,
}

/// What the user, `ct.yaml` and CI say of the target branch.
#[derive(Debug, Clone, Default)]
pub struct TargetBranch {
    /// From the command line or the configuration. It has to exist.
    pub required: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    pub ci: CiBuild,
}

/// Where the commit under review left the target branch.
#[derive(Debug, Clone)]
pub struct Fork {
    /// The merge base.
    pub commit: ObjectId,
    pub branch: String,
    pub tip: ObjectId,
    /// Whether the target is just the local branch that is checked out, whose commits are the ones to check.
    pub is_own_branch: bool,
    pub position: Position,
}

/// Where the commit under review is, seen from the target branch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Position {
    /// It has commits that the target lacks.
    Ahead,
    /// It is on a local topic branch that has no commit of its own yet.
    NewBranch,
    /// It is on the target branch, as after a push. The merge base is the commit itself.
    OnTarget,
}

impl Branch {
    pub fn open(
        repository: Arc<Repository>,
        reference: &str,
        hints: TargetBranch,
        config: Config,
    ) -> Result<Self> {
        let tags = repository.tags()?.into_iter();
        let tags = tags.filter_map(|tag| Tag::parse(tag.name, tag.commit, tag.time));
        Ok(Self {
            tags: Tags::new(tags.collect()),
            head: repository.commit(reference)?,
            repository,
            ci: hints.ci.clone(),
            hints,
            config,
            is_checked_out: reference == "HEAD",
            releases: Mutex::default(),
            index: OnceLock::new(),
            layout: OnceLock::new(),
            fork: OnceLock::new(),
            default_fork: OnceLock::new(),
            merged_tags: OnceLock::new(),
        })
    }

    /// The top of the repository as it is under review: the work tree, if that is what `HEAD` stands for.
    fn top(&self) -> Result<Folder> {
        if self.is_checked_out
            && !self.repository.bare
            && let Some(folder) = disk::open(&self.repository.folder, false)?.folder()
        {
            return Ok(Folder::Disk(folder.top()));
        }
        Folder::at_ref(&self.repository, self.head.as_deref().unwrap_or("HEAD"))
    }

    pub fn index(&self) -> Result<Arc<ChartIndex>> {
        self.index
            .get_or_init(|| Ok(ChartIndex::new(self.repository.clone(), self.top()?)))
            .clone()
    }

    pub fn layout(&self) -> Result<Arc<RepositoryLayout>> {
        self.layout
            .get_or_init(|| RepositoryLayout::of(self.top()?, &self.repository).map(Arc::new))
            .clone()
    }

    /// The release tags of the chart `name`, which is now at `path`.
    pub fn releases(&self, name: &str, path: &str) -> Result<Arc<ReleaseTags>> {
        let key = (name.to_owned(), path.to_owned());
        if let Some(known) = lock(&self.releases).get(&key) {
            return Ok(known.clone());
        }
        let pattern = self.config.for_chart(name).tag_pattern;
        let locator = ChartLocator::new(self.index()?, name, path);
        let releases = Arc::new(ReleaseTags::find(locator, &self.tags, pattern.as_deref())?);
        lock(&self.releases).insert(key, releases.clone());
        Ok(releases)
    }

    /// `None` if the target branch is unknown, or shares no commit with this one.
    pub fn fork(&self) -> Result<Option<Fork>> {
        self.fork.get_or_init(|| self.find_fork()).clone()
    }

    /// As [`Self::fork`], from the default branch even where a pull request is for another.
    fn default_fork(&self) -> Result<Option<Fork>> {
        self.default_fork
            .get_or_init(|| self.find_default_fork())
            .clone()
    }

    fn find_fork(&self) -> Result<Option<Fork>> {
        let Some(name) = self
            .hints
            .required
            .as_ref()
            .or(self.ci.target_branch.as_ref())
        else {
            return self.default_fork();
        };
        if let Some(fork) = self.fork_from(&[name.as_str()])? {
            return Ok(Some(fork));
        }
        if let Some(revision) = &self.ci.target_commit
            && let Some(tip) = self.repository.commit(revision)?
        {
            // In a shallow clone, the commits between the two may be missing.
            let commit = self.merge_base(&tip)?.unwrap_or(tip.clone());
            return self.fork_at(commit, name.clone(), tip).map(Some);
        }
        if self.hints.required.is_some() && self.head.is_some() {
            let what = format!("git has no merge base with the target branch {name}");
            return Err(self.repository.missing(&what));
        }
        Ok(None)
    }

    fn find_default_fork(&self) -> Result<Option<Fork>> {
        let stated = [&self.hints.branch, &self.ci.default_branch];
        let mut names: Vec<&str> = stated.into_iter().flatten().map(String::as_str).collect();
        names.push("HEAD");
        names.extend(USUAL_DEFAULTS);
        match self.fork_from(&names)? {
            Some(fork) => Ok(Some(fork)),
            None => self.fork_from_only_branch(),
        }
    }

    /// With one other branch, that is the target. With none, the branch under review is the default one.
    fn fork_from_only_branch(&self) -> Result<Option<Fork>> {
        let Some(head) = &self.head else {
            return Ok(None);
        };
        let own = self.checked_out_branch()?;
        let references = self.repository.branches()?;
        let (mut others, mut at_head) = (BTreeSet::new(), BTreeSet::new());
        for reference in &references {
            let name = branch_name(reference);
            let is_ours = match &own {
                Some(own) => own == name,
                None => self.repository.commit(reference)?.as_ref() == Some(head),
            };
            if is_ours {
                at_head.insert(name);
            } else {
                others.insert(name);
            }
        }
        match Vec::from_iter(others)[..] {
            [] if self.repository.shallow => Ok(None),
            [] if at_head.is_empty() => self
                .fork_at(head.clone(), "HEAD".into(), head.clone())
                .map(Some),
            [] => self.fork_from(&Vec::from_iter(at_head)),
            [only] => self.fork_from(&[only]),
            _ => Ok(None),
        }
    }

    /// The fork from the first of these branches that exists, on a remote or else locally.
    fn fork_from(&self, names: &[&str]) -> Result<Option<Fork>> {
        let remotes = self
            .hints
            .remote
            .iter()
            .map(String::as_str)
            .chain(["upstream", "origin"]);
        let mut candidates = Vec::new();
        for remote in remotes {
            candidates.extend(names.iter().map(|name| format!("{remote}/{name}")));
        }
        candidates.extend(
            names
                .iter()
                .filter(|name| **name != "HEAD")
                .map(ToString::to_string),
        );
        for branch in candidates {
            if let Some(tip) = self.repository.commit(&branch)? {
                let Some(commit) = self.merge_base(&tip)? else {
                    return Ok(None);
                };
                return self.fork_at(commit, branch, tip).map(Some);
            }
        }
        Ok(None)
    }

    fn fork_at(&self, commit: ObjectId, mut branch: String, tip: ObjectId) -> Result<Fork> {
        if branch.ends_with("/HEAD")
            && let Some(meant) = self
                .repository
                .symbolic_ref(&format!("refs/remotes/{branch}"))?
        {
            branch = meant.trim_start_matches("refs/remotes/").into();
        }
        if Some(&commit) != self.head.as_ref() {
            return Ok(Fork {
                commit,
                branch,
                tip,
                is_own_branch: false,
                position: Position::Ahead,
            });
        }
        let own = self.checked_out_branch()?;
        let is_topic = own
            .as_ref()
            .is_some_and(|own| *own != branch && !branch.ends_with(&format!("/{own}")));
        let position = if is_topic && !self.ci.is_ci {
            Position::NewBranch
        } else {
            Position::OnTarget
        };
        let is_own_branch = branch == "HEAD" || own.as_ref() == Some(&branch);
        Ok(Fork {
            commit,
            branch,
            tip,
            is_own_branch,
            position,
        })
    }

    fn checked_out_branch(&self) -> Result<Option<String>> {
        if !self.is_checked_out {
            return Ok(None);
        }
        let reference = self.repository.symbolic_ref("HEAD")?;
        Ok(reference.map(|reference| branch_name(&reference).into()))
    }

    pub fn merge_base(&self, other: &ObjectId) -> Result<Option<ObjectId>> {
        match &self.head {
            Some(head) => self.repository.merge_base(head, other),
            None => Ok(None),
        }
    }

    /// The first parent of the commit under review.
    pub fn parent(&self) -> Result<Option<ObjectId>> {
        match &self.head {
            Some(head) => self.repository.commit(&format!("{head}^1")),
            None => Ok(None),
        }
    }

    /// Where CI says that the branch stood before this push, if the clone has that commit.
    pub fn before_push(&self) -> Result<Option<ObjectId>> {
        let Some(revision) = &self.ci.before_push else {
            return Ok(None);
        };
        let commit = self.repository.commit(revision)?;
        Ok(commit.filter(|commit| Some(commit) != self.head.as_ref()))
    }

    /// Fails where CI has checked out the target branch in place of the pull request.
    pub fn require_pull_request(&self) -> Result<()> {
        let is_ahead = |fork: Fork| fork.position == Position::Ahead;
        if self.ci.may_lack_pull_request && !self.fork()?.is_some_and(is_ahead) {
            return Err(Error::Usage(
                "on pull_request_target the checkout is the target branch, without the changes of the pull request; \
                 run on pull_request, or check out `github.event.pull_request.head.sha` with `fetch-depth: 0`"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Whether `tag` is on a branch that left the default branch before the commit under review did.
    pub fn has_branched_off(&self, tag: &Tag) -> Result<bool> {
        let repository = &self.repository;
        let point = self.merge_base(&tag.commit)?;
        if point.as_ref().is_none_or(|point| *point == tag.commit) {
            return Ok(false);
        }
        // A tag on the target branch itself is a later release, and no release branch.
        let default = self.default_fork()?;
        for fork in self.fork()?.iter().chain(&default) {
            if repository.is_ancestor(&tag.commit, &fork.tip)? {
                return Ok(false);
            }
        }
        let Some(default) = default else {
            return Ok(point != self.head);
        };
        // A later release's branch leaves the default branch after this one does.
        match repository.merge_base(&tag.commit, &default.tip)? {
            Some(left_at) => repository.is_ancestor(&left_at, &default.commit),
            None => Ok(false),
        }
    }

    /// Whether a tag is on the commit under review.
    pub fn is_at(&self, tag: &Tag) -> bool {
        Some(&tag.commit) == self.head.as_ref()
    }

    /// Whether a tag is in the history of the commit under review.
    pub fn contains(&self, tag: &Tag) -> Result<bool> {
        let names = self.merged_tags.get_or_init(|| match &self.head {
            Some(head) => Ok(self
                .repository
                .tags_merged_into(head)?
                .into_iter()
                .collect()),
            None => Ok(HashSet::new()),
        });
        match names {
            Ok(names) => Ok(names.contains(&tag.name)),
            Err(error) => Err(error.clone()),
        }
    }
}

/// `main` for both `refs/heads/main` and `refs/remotes/origin/main`.
fn branch_name(reference: &str) -> &str {
    match reference.strip_prefix("refs/remotes/") {
        Some(rest) => rest.split_once('/').map_or(rest, |(_, name)| name),
        None => reference.trim_start_matches("refs/heads/"),
    }
}
