//! A line of development: a commit, the tags of its repository, and the branch that it is to be merged into.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use super::config::Config;
use super::tags::{ReleaseTags, Tag, Tags};
use crate::error::Result;
use crate::input::source::git::{ObjectId, Repository};
use crate::input::tools::process::variable;
use crate::sync::lock;

/// What git knows of one commit. Each question is put once, however many charts ask it.
#[derive(Debug)]
pub struct Branch {
    pub repository: Arc<Repository>,
    pub tags: Tags,
    /// `None` before the first commit.
    pub head: Option<ObjectId>,
    hints: TargetBranch,
    /// For each chart's `tag-pattern`.
    config: Config,
    /// By the name and the path of a chart.
    releases: Mutex<HashMap<(String, String), Arc<ReleaseTags>>>,
    fork: OnceLock<Result<Option<Fork>>>,
    ancestors: OnceLock<Result<HashSet<String>>>,
}

/// What the user and `ct.yaml` say of the target branch.
#[derive(Debug, Clone, Default)]
pub struct TargetBranch {
    /// From the command line or the configuration. It has to exist.
    pub required: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
}

/// Where the line left the target branch.
#[derive(Debug, Clone)]
pub struct Fork {
    pub commit: ObjectId,
    pub branch: String,
    /// Whether the target is just the local branch that is checked out, whose commits are the ones to check.
    pub is_own_branch: bool,
}

/// The tag that CI is building.
pub fn tag_in_build() -> Option<String> {
    let on_github =
        variable("GITHUB_REF").and_then(|name| Some(name.strip_prefix("refs/tags/")?.to_owned()));
    let by_type = || {
        variable("GITHUB_REF_NAME")
            .filter(|_| variable("GITHUB_REF_TYPE").is_some_and(|it| it == "tag"))
    };
    on_github.or_else(by_type).or_else(|| {
        ["CI_COMMIT_TAG", "CIRCLE_TAG", "BUILDKITE_TAG"]
            .into_iter()
            .find_map(variable)
    })
}

impl Branch {
    pub fn open(
        repository: Arc<Repository>,
        reference: &str,
        hints: TargetBranch,
        config: Config,
    ) -> Result<Self> {
        let (tags, head) = (Tags::read(&repository)?, repository.commit(reference)?);
        Ok(Self {
            repository,
            tags,
            head,
            hints,
            config,
            releases: Mutex::default(),
            fork: OnceLock::new(),
            ancestors: OnceLock::new(),
        })
    }

    /// The release tags of the chart `name`, which is now at `path`.
    pub fn releases(&self, name: &str, path: &str) -> Result<Arc<ReleaseTags>> {
        let key = (name.to_owned(), path.to_owned());
        if let Some(known) = lock(&self.releases).get(&key) {
            return Ok(known.clone());
        }
        let pattern = self.config.for_chart(name).tag_pattern;
        let repository = self.repository.clone();
        let releases = Arc::new(ReleaseTags::of(
            repository,
            &self.tags,
            name,
            path,
            pattern.as_deref(),
        )?);
        lock(&self.releases).insert(key, releases.clone());
        Ok(releases)
    }

    pub fn fork(&self) -> Result<Option<Fork>> {
        self.fork.get_or_init(|| self.find_fork()).clone()
    }

    fn find_fork(&self) -> Result<Option<Fork>> {
        let Some(head) = &self.head else {
            return Ok(None);
        };
        let from_ci = || {
            ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]
                .into_iter()
                .find_map(variable)
        };
        let named = self.hints.required.clone().or_else(from_ci);
        let usual = self
            .hints
            .branch
            .iter()
            .cloned()
            .chain(["HEAD", "main", "master"].map(String::from));
        let branches: Vec<String> = named
            .clone()
            .map_or_else(|| usual.collect(), |branch| vec![branch]);
        let remotes = self
            .hints
            .remote
            .iter()
            .map(String::as_str)
            .chain(["upstream", "origin"]);
        let remote = remotes.flat_map(|remote| {
            branches
                .iter()
                .map(move |branch| format!("{remote}/{branch}"))
        });
        for branch in remote.chain(branches.iter().filter(|branch| *branch != "HEAD").cloned()) {
            let Some(tip) = self.repository.commit(&branch)? else {
                continue;
            };
            let Some(commit) = self.merge_base(&tip) else {
                break;
            };
            let is_own_branch = self
                .repository
                .git(&["symbolic-ref", "--short", "HEAD"])
                .is_ok_and(|it| it == branch);
            return Ok(Some(Fork {
                commit,
                branch,
                is_own_branch,
            }));
        }
        let Some(branch) = named else {
            let last = Fork {
                commit: head.clone(),
                branch: "HEAD".into(),
                is_own_branch: true,
            };
            return Ok(Some(last).filter(|_| !self.repository.shallow));
        };
        // CI may have fetched the base without its branch. GitHub checks out a merge whose first parent it is.
        let is_test_merge = variable("GITHUB_REF").is_some_and(|name| name.ends_with("/merge"))
            && self.repository.commit(&format!("{head}^2"))?.is_some();
        let base = variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")
            .or(is_test_merge.then(|| format!("{head}^1")));
        match base
            .map(|base| self.repository.commit(&base))
            .transpose()?
            .flatten()
        {
            Some(commit) => Ok(Some(Fork {
                commit,
                branch,
                is_own_branch: false,
            })),
            None if self.hints.required.is_none() => Ok(None),
            None => Err(self.repository.missing(&format!(
                "git has no merge base with the target branch {branch}"
            ))),
        }
    }

    pub fn merge_base(&self, other: &str) -> Option<ObjectId> {
        self.repository
            .git(&["merge-base", self.head.as_deref()?, other])
            .ok()
            .map(Into::into)
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.repository
            .git(&["merge-base", "--is-ancestor", older, newer])
            .is_ok()
    }

    /// A test for whether a tag is in the line's history.
    pub fn contains(&self) -> Result<impl Fn(&Tag) -> bool> {
        let list = || {
            let Some(head) = &self.head else {
                return Ok(HashSet::new());
            };
            let arguments = [
                "for-each-ref",
                "--format=%(refname:strip=2)",
                "--merged",
                head,
                "refs/tags",
            ];
            Ok(self
                .repository
                .git(&arguments)?
                .lines()
                .map(String::from)
                .collect())
        };
        let names = self
            .ancestors
            .get_or_init(list)
            .as_ref()
            .map_err(Clone::clone)?;
        Ok(|tag: &Tag| names.contains(&tag.name))
    }
}
