//! What a chart is compared with: its last release, or failing that the start of the changes under review.

use super::branch::{Branch, Standing};
use super::last_release;
use super::numbering::{is_next_after, is_zero};
use super::release_mode::PastChanges;
use super::review_start::ReviewStart;
use super::tag_families::YEAR_SECONDS;
use super::tags::{Numbering, ReleaseTags, Tag, TaggedChart};
use crate::error::{Error, Result};
use crate::input::source::Entry;
use crate::input::tools::git::ObjectId;
use crate::model::config::ReleaseMode;
use crate::version::Version;

const UNTAGGED: &str = "no earlier release of the chart is tagged";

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
    /// The version, if the baseline is a release.
    pub release: Option<Version>,
}

/// The search for one chart's baseline.
pub struct BaselineSearch<'a> {
    pub branch: &'a Branch,
    pub releases: &'a ReleaseTags,
    /// From `Chart.yaml`.
    pub version: &'a Version,
    /// From the user.
    pub given_version: Option<&'a Version>,
}

impl BaselineSearch<'_> {
    pub fn find(&self) -> Result<Baseline> {
        self.require_the_pull_request()?;
        let ci = &self.branch.ci;
        // A job may tag the commit before it runs the check.
        let is_being_built = |tag: &&Tag| match &ci.tag {
            Some(name) => *name == tag.name && self.branch.is_at(tag),
            None => ci.is_ci && ci.target_branch.is_none() && self.branch.is_at(tag),
        };
        if let Some(tag) = self.releases.tags.iter().rfind(is_being_built) {
            return self.before(&tag.version);
        }
        match (self.numbering()?, self.given_version) {
            (Numbering::Agrees, given) => self.by_version(given.unwrap_or(self.version)),
            (Numbering::Placeholder, Some(version)) => self.before(version),
            (Numbering::Placeholder, None) => self.for_placeholder(),
            (Numbering::Independent, _) => self.by_unrelated_tags(),
        }
    }

    /// The baseline of the release that is tagged `version`.
    pub fn before(&self, version: &Version) -> Result<Baseline> {
        let numbering = self.numbering()?;
        let baseline = match self.stable_release_below(version)? {
            Some(release) => self.at_release(release, "the release before this one")?,
            None if self.branch.repository.shallow => return Err(self.no_baseline()),
            None => Baseline {
                reason: Some("this is the chart's first release".into()),
                ..Baseline::default()
            },
        };
        Ok(Baseline {
            new_version: (numbering != Numbering::Independent).then(|| version.clone()),
            is_placeholder: numbering == Numbering::Placeholder,
            ..baseline
        })
    }

    /// What the version in `Chart.yaml` is worth on this branch, which may be more or less than at the tags.
    pub fn numbering(&self) -> Result<Numbering> {
        let tags = self.releases;
        let series = (self.version.major, self.version.minor);
        let highest = tags.tags.last().map(|tag| &tag.version);
        Ok(match tags.numbering {
            Numbering::Independent if !is_zero(self.version) => Numbering::Independent,
            _ if is_zero(self.version) => Numbering::Placeholder,
            // Someone has set the next version by hand.
            Numbering::Placeholder if Some(self.version) > highest => {
                let released = tags.highest(|_| true)?.and_then(|release| release.declared);
                if released.as_ref() == Some(self.version) {
                    Numbering::Placeholder
                } else {
                    Numbering::Agrees
                }
            }
            // Only the release branches get their version, and this branch keeps an old one.
            Numbering::Agrees
                if last_release::branched_off(self.branch, self.releases, |tag| {
                    tag.series() > series
                })?
                .is_some() =>
            {
                Numbering::Placeholder
            }
            numbering => numbering,
        })
    }

    fn require_the_pull_request(&self) -> Result<()> {
        if self.branch.ci.may_lack_pull_request
            && self
                .branch
                .fork()?
                .is_none_or(|fork| fork.standing != Standing::Ahead)
        {
            return Err(Error::Usage(
                "on pull_request_target the checkout is the target branch, without the changes of the pull request; \
                 run on pull_request, or check out `github.event.pull_request.head.sha` with `fetch-depth: 0`"
                    .into(),
            ));
        }
        Ok(())
    }

    fn stable_release_below(&self, version: &Version) -> Result<Option<TaggedChart>> {
        let is_below = |tag: &Tag| tag.is_stable() && tag.version < *version;
        if let Some(release) = self.releases.highest(is_below)? {
            return Ok(Some(release));
        }
        match self
            .releases
            .earlier(&self.branch.tags)?
            .into_iter()
            .rfind(is_below)
        {
            Some(tag) => self.releases.at(&tag),
            None => Ok(None),
        }
    }

    /// The baseline where tags and `Chart.yaml` have the same numbers.
    fn by_version(&self, version: &Version) -> Result<Baseline> {
        let start = self.start()?;
        if let Some(ReviewStart {
            commit: Some(commit),
            is_proposal,
            ..
        }) = &start
            && let Some(there) = self.releases.locator.version_at(commit)?
        {
            if there > *version {
                return self.at_start(start, "the version was higher there");
            }
            if self.was_released_untagged(&there, version, commit, *is_proposal)? {
                return self.at_start(start, &format!("its version, {there}, has no usable tag"));
            }
        }
        if let Some(own) = self.releases.highest(|tag| tag.version == *version)? {
            return self.at_release(own, "the release of this version");
        }
        match self.stable_release_below(version)? {
            Some(last) => self.at_release(last, "the last release"),
            None => self.at_start(start, UNTAGGED),
        }
    }

    /// Whether the version `there`, which the chart has at `start`, was released although no tag shows it.
    fn was_released_untagged(
        &self,
        there: &Version,
        version: &Version,
        start: &ObjectId,
        is_proposal: bool,
    ) -> Result<bool> {
        let Some(last) = self.releases.highest(|tag| tag.version <= *there)? else {
            return Ok(false);
        };
        if !there.pre.is_empty() || last.tag.version == *there {
            return Ok(false);
        }
        let is_newest = self
            .releases
            .tags
            .last()
            .is_some_and(|tag| tag.version <= *there);
        let has_misplaced_tag = self.releases.tags.iter().any(|tag| tag.version == *there);
        if !is_newest && !has_misplaced_tag {
            return Ok(false);
        }
        if !is_proposal {
            // Commits on this branch are all checked against the last tag, unless tagging has stopped.
            let is_pushed = self.branch.fork()?.is_some_and(|fork| !fork.is_own_branch);
            return Ok(is_pushed && !is_next_after(&last.tag.version, there));
        }
        // Patches since the last tag may still wait for their release, and they hide no missing bump.
        let is_patched = there.major > 0 && last.tag.series() == (there.major, there.minor);
        if is_patched && there == version && !has_misplaced_tag {
            return Ok(false);
        }
        if has_misplaced_tag || there != version || !is_next_after(&last.tag.version, there) {
            return Ok(true);
        }
        // The version may have been raised ahead of its release. That does not happen where each merge is one.
        let changes = PastChanges::read(&self.releases.locator, start)?;
        Ok(changes.bumped >= 3 && changes.mode() == ReleaseMode::EveryMerge)
    }

    fn for_placeholder(&self) -> Result<Baseline> {
        let baseline = match last_release::find(self.branch, self.releases)? {
            Some(release) => self.at_nearest(release)?,
            None => self.at_start(self.start()?, UNTAGGED)?,
        };
        Ok(Baseline {
            new_version: baseline.old_version.clone(),
            is_placeholder: true,
            ..baseline
        })
    }

    /// The baseline where the tags only mark the commits at which the chart was published.
    fn by_unrelated_tags(&self) -> Result<Baseline> {
        let start = self.start()?;
        let Some(release) = last_release::find(self.branch, self.releases)? else {
            return self.at_start(start, UNTAGGED);
        };
        if let Some(ReviewStart {
            commit: Some(commit),
            ..
        }) = &start
            && self.releases.locator.version_at(commit)? > release.declared
            && self
                .branch
                .repository
                .commit_time(commit)?
                .saturating_sub(release.tag.time)
                > YEAR_SECONDS
        {
            let why = format!(
                "the version has moved on since {}, which is over a year older",
                release.tag.name
            );
            return self.at_start(start, &why);
        }
        self.at_nearest(release)
    }

    fn at_nearest(&self, release: TaggedChart) -> Result<Baseline> {
        if self.branch.contains(&release.tag)? {
            self.at_release(release, "the nearest tag")
        } else {
            self.at_release(release, "the last release, from a branch of this one")
        }
    }

    fn at_release(&self, release: TaggedChart, why: &str) -> Result<Baseline> {
        let TaggedChart { tag, folder, .. } = release;
        let numbering = self.numbering()?;
        let mut reason = format!("compared with the tag {}, {why}", tag.name);
        if numbering == Numbering::Placeholder {
            reason += "; Chart.yaml holds a placeholder";
        }
        Ok(Baseline {
            entry: Some(Entry::Folder(folder)),
            label: Some(format!("git:{}", tag.name)),
            reason: Some(reason),
            commit: Some(tag.commit),
            old_version: (numbering != Numbering::Independent).then(|| tag.version.clone()),
            release: Some(tag.version),
            ..Baseline::default()
        })
    }

    fn start(&self) -> Result<Option<ReviewStart>> {
        ReviewStart::find(self.branch, &self.releases.locator)
    }

    fn at_start(&self, start: Option<ReviewStart>, why: &str) -> Result<Baseline> {
        let ReviewStart { commit, place, .. } = start.ok_or_else(|| self.no_baseline())?;
        let Some(commit) = commit else {
            let reason = Some("the chart is new: no earlier commit exists".into());
            return Ok(Baseline {
                reason,
                ..Baseline::default()
            });
        };
        // A shallow clone may only lack the tags.
        if self.branch.repository.shallow && Some(&commit) == self.branch.head.as_ref() {
            return Err(self.no_baseline());
        }
        let chart = self.releases.locator.at(&commit)?;
        let reason = match chart {
            Some(_) => format!("compared with {place}: {why}"),
            None => format!("the chart is new: it is not at {place}"),
        };
        Ok(Baseline {
            entry: chart.map(|chart| Entry::Folder(chart.folder)),
            label: Some(format!("git:{commit:.12}")),
            reason: Some(reason),
            commit: Some(commit),
            ..Baseline::default()
        })
    }

    /// For a baseline that the user names: the versions that stand for the placeholder in `Chart.yaml`.
    pub fn with_versions(&self, named: Baseline) -> Result<Baseline> {
        let tags = self.releases.numbered();
        let at_baseline = tags
            .iter()
            .rfind(|tag| Some(&tag.commit) == named.commit.as_ref());
        let old_version = match at_baseline {
            Some(tag) => Some(tag.version.clone()),
            None if named.old_version.is_some() => named.old_version.clone(),
            None => {
                last_release::find(self.branch, self.releases)?.map(|release| release.tag.version)
            }
        };
        let is_release = |tag: &&Tag| {
            self.branch.is_at(tag)
                && (!self.branch.is_checked_out || Some(&tag.name) == self.branch.ci.tag.as_ref())
        };
        let new_version = match tags.iter().rfind(is_release) {
            Some(tag) => Some(tag.version.clone()),
            None => old_version.clone(),
        };
        Ok(Baseline {
            old_version,
            new_version,
            is_placeholder: true,
            ..named
        })
    }

    fn no_baseline(&self) -> Error {
        self.branch.repository.missing(&format!(
            "found no release tag of {} ({}) and no merge base; --target-branch names the branch, and --against a baseline",
            self.releases.locator.name, self.releases.locator.path
        ))
    }
}
