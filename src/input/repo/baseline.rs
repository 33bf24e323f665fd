//! What a chart is compared with: its last release, or failing that the merge base.

use super::branch::{Branch, Fork, tag_in_build};
use super::tags::{self, Numbering, ReleaseTags, Tag, TaggedChart};
use crate::error::Result;
use crate::input::source::git::ObjectId;
use crate::input::source::{Entry, Folder};
use crate::version::Version;

/// The old side of a comparison.
#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// `None` for a chart that is new.
    pub entry: Option<Entry>,
    /// As a source that `--against` takes.
    pub label: Option<String>,
    /// Why this one.
    pub reason: Option<String>,
    pub commit: Option<ObjectId>,
    /// The versions of the two sides, where the tags have them and `Chart.yaml` does not.
    pub old_version: Option<Version>,
    pub new_version: Option<Version>,
    /// Whether the new version is a placeholder, which only packaging replaces.
    pub is_placeholder: bool,
    /// The version, if the base is a release.
    pub release: Option<Version>,
}

/// The search for one chart's base.
pub struct BaselineSearch<'a> {
    pub branch: &'a Branch,
    pub releases: &'a ReleaseTags,
    pub name: &'a str,
    pub path: &'a str,
    /// From `Chart.yaml`.
    pub version: &'a Version,
    /// From the user.
    pub given_version: Option<&'a Version>,
}

impl BaselineSearch<'_> {
    pub fn find(&self) -> Result<Baseline> {
        let built =
            tag_in_build().and_then(|name| self.releases.tags.iter().find(|tag| tag.name == name));
        if let Some(tag) = built.filter(|tag| Some(&tag.commit) == self.branch.head.as_ref()) {
            return self.before(&tag.version);
        }
        match (self.numbering(), self.given_version) {
            (Numbering::Independent, _) | (Numbering::Placeholder, None) => self.by_ancestry(),
            (Numbering::Placeholder, Some(version)) => self.before(version),
            (Numbering::Agrees, given) => self.by_version(given.unwrap_or(self.version)),
        }
    }

    /// The base of the release that is tagged `version`.
    pub fn before(&self, version: &Version) -> Result<Baseline> {
        let base = match self
            .releases
            .highest(|tag| tag.version < *version && self.is_stable(tag))?
        {
            Some(release) => self.at_release(release, "the release before this one"),
            None if self.branch.repository.shallow => return Err(self.no_base()),
            None => Baseline {
                reason: Some("this is the chart's first release".into()),
                ..Baseline::default()
            },
        };
        let new_version = (self.numbering() != Numbering::Independent).then(|| version.clone());
        Ok(Baseline {
            new_version,
            is_placeholder: self.numbering() == Numbering::Placeholder,
            ..base
        })
    }

    /// Some charts have their version on release branches only, and 0.0.0 elsewhere.
    pub fn numbering(&self) -> Numbering {
        let is_zero = (self.version.major, self.version.minor, self.version.patch) == (0, 0, 0);
        if is_zero {
            Numbering::Placeholder
        } else {
            self.releases.numbering
        }
    }

    fn is_stable(&self, tag: &Tag) -> bool {
        tag.version.pre.is_empty()
    }

    fn by_version(&self, version: &Version) -> Result<Baseline> {
        let fork = self.branch.fork()?;
        if let Some(fork) = &fork {
            let on_target = self.at_fork(fork)?.and_then(|(_, version)| version);
            let is_untagged = |target: &Version| {
                self.releases
                    .tags
                    .last()
                    .is_some_and(|tag| tag.version < *target)
            };
            match on_target {
                Some(target) if target > *version => {
                    return self.at_merge_base("the version was higher there");
                }
                Some(target)
                    if !fork.is_own_branch && target.pre.is_empty() && is_untagged(&target) =>
                {
                    return self
                        .at_merge_base(&format!("its version, {target}, is ahead of every tag"));
                }
                _ => {}
            }
        }
        match self.releases.highest(|tag| {
            tag.version == *version || (tag.version < *version && self.is_stable(tag))
        })? {
            Some(own) if own.tag.version == *version => {
                Ok(self.at_release(own, "the release of this version"))
            }
            Some(last) => Ok(self.at_release(last, "the last release")),
            None => self.at_merge_base("no earlier release of the chart is tagged"),
        }
    }

    fn by_ancestry(&self) -> Result<Baseline> {
        let contains = self.branch.contains()?;
        let is_here = |tag: &Tag| Some(&tag.commit) == self.branch.head.as_ref();
        let ancestor = self
            .releases
            .highest(|tag| contains(tag) && (self.is_stable(tag) || is_here(tag)))?;
        let newest = self
            .releases
            .highest(|tag| self.is_stable(tag))?
            .filter(|newest| !contains(&newest.tag));
        let base = match (newest, ancestor) {
            (Some(newest), ancestor) if self.branched_off(&newest.tag, ancestor.as_ref())? => {
                self.at_release(newest, "the last release, from a branch of this one")
            }
            (_, Some(ancestor)) => self.at_release(ancestor, "the nearest tag"),
            (_, None) => self.at_merge_base("no earlier release of the chart is tagged")?,
        };
        let is_placeholder = self.numbering() == Numbering::Placeholder;
        Ok(Baseline {
            new_version: base.old_version.clone().filter(|_| is_placeholder),
            is_placeholder,
            ..base
        })
    }

    /// Whether `tag` is on a release branch that left this branch after `ancestor`.
    fn branched_off(&self, tag: &Tag, ancestor: Option<&TaggedChart>) -> Result<bool> {
        let Some(point) = self.branch.merge_base(&tag.commit) else {
            return Ok(false);
        };
        let is_later = |older: &TaggedChart| {
            older.tag.commit != point && self.branch.is_ancestor(&older.tag.commit, &point)
        };
        let on_target = self
            .branch
            .fork()?
            .is_some_and(|fork| self.branch.is_ancestor(&tag.commit, &fork.branch));
        Ok(
            !on_target
                && Some(&point) != self.branch.head.as_ref()
                && ancestor.is_none_or(is_later),
        )
    }

    fn at_release(&self, release: TaggedChart, why: &str) -> Baseline {
        let TaggedChart { tag, folder, .. } = release;
        let in_tag = self.numbering() != Numbering::Independent;
        let placeholder = if self.numbering() == Numbering::Placeholder {
            "; Chart.yaml holds a placeholder"
        } else {
            ""
        };
        Baseline {
            entry: Some(Entry::Folder(folder)),
            label: Some(format!("git:{}", tag.name)),
            reason: Some(format!(
                "compared with the tag {}, {why}{placeholder}",
                tag.name
            )),
            commit: Some(tag.commit),
            old_version: in_tag.then(|| tag.version.clone()),
            release: Some(tag.version),
            ..Baseline::default()
        }
    }

    fn at_fork(&self, fork: &Fork) -> Result<Option<(Folder, Option<Version>)>> {
        tags::locate(
            &Folder::at_ref(&self.branch.repository, &fork.commit)?,
            self.name,
            self.path,
        )
    }

    fn at_merge_base(&self, why: &str) -> Result<Baseline> {
        let is_shallow = self.branch.repository.shallow;
        let fork = match self.branch.fork()? {
            // A commit compared with itself passes, and a shallow clone may only lack the tags.
            Some(fork) if !is_shallow || Some(&fork.commit) != self.branch.head.as_ref() => fork,
            None if self.branch.head.is_none() => {
                return Ok(Baseline {
                    reason: Some("the repository has no commit yet".into()),
                    ..Baseline::default()
                });
            }
            _ => return Err(self.no_base()),
        };
        let short: String = fork.commit.chars().take(12).collect();
        let place = if fork.branch == "HEAD" {
            "the last commit".into()
        } else {
            format!("the merge base with {}", fork.branch)
        };
        let entry = self
            .at_fork(&fork)?
            .map(|(folder, _)| Entry::Folder(folder));
        let reason = match entry {
            Some(_) => format!("compared with {place}: {why}"),
            None => format!("the chart is new: {place} does not have it"),
        };
        let label = Some(format!("git:{short}"));
        Ok(Baseline {
            entry,
            label,
            reason: Some(reason),
            commit: Some(fork.commit),
            ..Baseline::default()
        })
    }

    fn no_base(&self) -> crate::error::Error {
        let what = format!(
            "found no release tag of {} and no merge base (--against names a base)",
            self.name
        );
        self.branch.repository.missing(&what)
    }
}
