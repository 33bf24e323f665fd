//! A pair, compared and judged, and the note that goes with the verdict.

use std::collections::BTreeMap;

use super::pair::{Pair, parse_version};
use super::session::Session;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::repo::branch::Branch;
use crate::input::repo::config::ReleaseMode;
use crate::input::repo::{dependencies, notes_files, release_mode};
use crate::input::source;
use crate::judge::chart_diff::{self, Comparison, Settings};
use crate::judge::policy::notes::{Action, Crd, VersionStep};
use crate::judge::policy::{self, Handling, Ignore, Release, Side};
use crate::output::edit::note::NoteTarget;
use crate::output::note::{self, Publication};
use crate::report::{ChartReport, Impact, Outcome};
use crate::rules::Rule;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct Judged {
    pub report: ChartReport,
    pub comparison: Comparison,
    /// `None` for a new chart.
    pub release: Option<Release>,
    /// The version that the note and the script are for: the chart's, or while that is still the old one, the next.
    pub version: Version,
    pub publication: Publication,
    pub used_ignores: Vec<Ignore>,
}

impl Session<'_> {
    pub fn judge(&self, pair: Pair) -> Result<Judged> {
        let needs_git = pair.history.is_some() || !pair.metadata.dependencies.is_empty();
        let history = if needs_git {
            self.history_of(&pair)?
        } else {
            None
        };
        let mut judged =
            self.compare(&pair, history.as_ref().map(|(branch, _)| branch.as_ref()))?;
        judged.report.remarks.splice(0..0, pair.base.reason.clone());
        let has_news = judged.has_news();
        // Tags only refine the advice, so a named base does without them where git cannot be had.
        let history = history.or_else(|| has_news.then(|| self.history_of(&pair).ok()?).flatten());
        let releases = history.as_ref().map(|(_, releases)| releases);
        if let Some(release) = judged.release.as_mut().filter(|_| has_news) {
            let (releasing, remark) = self.releasing(&pair)?;
            judged.report.remarks.extend(remark);
            let is_unreleased = release.old.version == release.new.version;
            let merged = if is_unreleased && !pair.target.is_named {
                pair.already_merged()?
            } else {
                None
            };
            release.is_deferred =
                is_unreleased && (releasing == ReleaseMode::Later || merged.is_some());
            judged.report.remarks.extend(
                merged.map(|branch| format!("these changes are on {branch} already, unreleased")),
            );
            let tags = releases.iter().flat_map(|releases| releases.numbered());
            // A release that is judged after the fact is no backport.
            if !tags
                .clone()
                .any(|tag| tag.version == release.new.version && tag.version > release.old.version)
            {
                release.tagged = tags.map(|tag| tag.version.clone()).collect();
            }
        }
        judged.apply_policy(&pair);

        let name = &pair.metadata.name;
        let from_readme = || {
            notes_files::chart_reference(
                &notes_files::read(&Chart::load(pair.files.clone()).ok()?, &pair.config).ok()?,
                name,
            )
        };
        let tag = releases.and_then(|releases| releases.tag_for(&judged.version));
        let is_as_written = pair.base.new_version.is_none()
            && judged
                .release
                .iter()
                .any(|it| it.new.version == judged.version);
        let prefix = if pair.metadata.version.starts_with('v') {
            "v"
        } else {
            ""
        };
        judged.publication = Publication {
            version: if is_as_written {
                judged.comparison.new_version.clone()
            } else {
                format!("{prefix}{}", judged.version)
            },
            chart: pair
                .config
                .chart_reference
                .as_ref()
                .map(|it| it.replace("{name}", name))
                .or_else(from_readme)
                .filter(|it| !it.starts_with('-')),
            // A dependency that is not vendored has its files at another tag, or nowhere in git.
            raw_base: tag
                .filter(|_| pair.holds(judged.comparison.changes.iter().map(|change| &change.file)))
                .and_then(|tag| {
                    notes_files::raw_url(&pair.metadata.raw, &pair.path(), &tag, &pair.config)
                }),
        };
        if judged.needs_note() {
            judged.report.suggested_note = judged.note();
        }
        Ok(judged)
    }

    /// The verdict on a past release.
    pub fn audit(&self, pair: Pair, branch: &Branch) -> Result<ChartReport> {
        let mut judged = self.compare(&pair, Some(branch))?;
        judged.apply_policy(&pair);
        Ok(judged.report)
    }

    fn releasing(&self, pair: &Pair) -> Result<(ReleaseMode, Option<String>)> {
        let (way, evidence) = match (pair.config.releasing, &pair.history) {
            (Some(way), _) => (way, "as configured".into()),
            (None, None) => return Ok((ReleaseMode::EveryMerge, None)),
            (None, Some(_)) if pair.base.is_placeholder => {
                (ReleaseMode::Later, "by the tag".into())
            }
            (None, Some((branch, _))) => {
                // The commits under review are no evidence.
                let fork = branch
                    .fork()?
                    .filter(|fork| !fork.is_own_branch)
                    .map(|fork| fork.commit);
                let Some(since) = fork.or(pair.base.commit.clone()) else {
                    return Ok((ReleaseMode::EveryMerge, None));
                };
                release_mode::infer(branch, &since, &pair.metadata.name, &pair.path())?
            }
        };
        Ok((way, Some(format!("{way} ({evidence})"))))
    }

    /// Everything but the policy.
    fn compare(&self, pair: &Pair, branch: Option<&Branch>) -> Result<Judged> {
        let loader = dependencies::Loader {
            branch,
            fetch: self.options.fetch_dependencies,
        };
        let (old, new) = match &pair.base.entry {
            Some(entry) => {
                let (old, new) =
                    loader.load_pair(source::chart_files(entry)?, pair.files.clone())?;
                (Some(old), new)
            }
            None => (None, loader.load(pair.files.clone())?),
        };
        let remarks: Vec<String> = new
            .remarks
            .iter()
            .filter(|it| old.as_ref().is_none_or(|old| !old.remarks.contains(it)))
            .map(|it| it.text.clone())
            .collect();
        let (old, new) = (old.map(|old| old.chart), new.chart);
        let given = |version: &Option<Version>, chart: &Chart| {
            version
                .as_ref()
                .filter(|it| parse_version(&chart.metadata.version).ok().as_ref() != Some(it))
                .map(Version::to_string)
        };
        let settings = Settings {
            discovered: !pair.target.is_named,
            old_version: old
                .as_ref()
                .and_then(|old| given(&pair.base.old_version, old)),
            new_version: given(&pair.base.new_version, &new),
            ..self.settings.clone()
        };
        let comparison = self.worst_profile(pair, old.as_ref(), &new, &settings)?;
        let mut report = ChartReport {
            against: pair.base.label.clone(),
            ..comparison.report()
        };
        report.remarks.extend(remarks);
        let side = |chart: &Chart, text: &str| -> Result<Side> {
            let notes = crate::judge::policy::notes::Notes::parse(
                &notes_files::read(chart, &pair.config)?,
                &chart.metadata.name,
            );
            Ok(Side {
                version: parse_version(text)?,
                text: text.into(),
                notes,
            })
        };
        let release = old.as_ref().zip(comparison.old_version.as_deref()).map(
            |(old, old_version)| -> Result<Release> {
                Ok(Release {
                    old: side(old, old_version)?,
                    new: side(&new, &comparison.new_version)?,
                    place: (new.metadata.file.clone(), Some(new.metadata.version_line)),
                    crds: handlings(&comparison),
                    is_deferred: false,
                    tagged: Vec::new(),
                })
            },
        );
        let (release, version) = (
            release.transpose()?,
            parse_version(&comparison.new_version)?,
        );
        Ok(Judged {
            report,
            comparison,
            release,
            version,
            publication: Publication::default(),
            used_ignores: Vec::new(),
        })
    }

    /// The comparison under the values that fare worst, with the findings under the others.
    fn worst_profile(
        &self,
        pair: &Pair,
        old: Option<&Chart>,
        new: &Chart,
        settings: &Settings,
    ) -> Result<Comparison> {
        let weight = |it: &Comparison| {
            let outcome = it
                .plain_upgrade
                .map(|outcome| outcome.helm3.max(outcome.helm4));
            (outcome, it.changes.iter().map(|change| change.impact).max())
        };
        let mut worst = chart_diff::charts(old, new, settings)?;
        for (name, profile) in &pair.config.profiles {
            let mut settings = settings.clone();
            let files = profile.values.iter().map(|path| self.project.file(path));
            settings
                .render
                .values
                .files
                .splice(0..0, files.collect::<Result<Vec<_>>>()?);
            settings
                .render
                .values
                .settings
                .splice(0..0, profile.set.clone());
            let mut other = chart_diff::charts(old, new, &settings)?;
            if weight(&other) > weight(&worst) {
                other.remarks.push(format!(
                    "the outcome is that of the profile {name}, which fares worst"
                ));
                std::mem::swap(&mut worst, &mut other);
            }
            other.findings.retain(|it| {
                !worst
                    .findings
                    .iter()
                    .any(|known| (known.rule, &known.subject) == (it.rule, &it.subject))
            });
            worst.findings.extend(other.findings);
        }
        Ok(worst)
    }
}

fn handlings(comparison: &Comparison) -> BTreeMap<String, Handling> {
    let changes = comparison.changes_by_crd();
    let handling = |(name, need): (&String, &crate::judge::upgrade::Need)| {
        let file = changes
            .get(name.as_str())
            .and_then(|changes| Some(changes.first()?.file.clone()));
        let action = need
            .must_prepare
            .then_some(Action::Prepare)
            .or(need.must_apply.then_some(Action::Apply));
        let handling = Handling {
            crd: Crd {
                name: name.clone(),
                file: file.unwrap_or_default(),
                action,
            },
            delivered: need.delivered,
            outcome: need.outcome,
            only_version_differs: need.only_version_stamps,
        };
        (name.clone(), handling)
    };
    comparison.needs.iter().map(handling).collect()
}

impl Judged {
    fn apply_policy(&mut self, pair: &Pair) {
        if let Some(release) = &self.release {
            let verdict = policy::judge(&mut self.report, release, &pair.config);
            if release.new.version <= release.old.version {
                self.version = verdict.version;
            }
            self.used_ignores = verdict.used_ignores;
            // The note leaves out what is ignored.
            self.comparison.changes.clone_from(&self.report.changes);
        }
        self.used_ignores.extend(policy::apply_levels(
            &mut self.report.findings,
            &pair.config,
        ));
    }

    /// Whether any CRD changed, or a plain upgrade is not enough.
    pub fn has_news(&self) -> bool {
        let outcome = self
            .report
            .plain_upgrade
            .map(|outcome| outcome.helm3.max(outcome.helm4));
        self.report.impact > Impact::None || outcome > Some(Outcome::Ok)
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.report
            .findings
            .iter()
            .any(|finding| finding.rule == rule)
    }

    pub fn needs_note(&self) -> bool {
        self.report
            .notes
            .as_ref()
            .is_some_and(|notes| notes.required)
    }

    /// The note without its heading.
    pub fn note_body(&self) -> String {
        note::markdown(&self.comparison, &self.publication)
    }

    /// The note, headed in the style of the chart's notes, if there is anything to tell.
    pub fn note(&self) -> Option<String> {
        let (release, body) = (self.release.as_ref()?, self.note_body());
        let step = VersionStep {
            old: &release.old.version,
            new: &self.version,
        };
        let (chart, is_release) = (&self.comparison.name, step.new > step.old);
        let target = NoteTarget {
            chart,
            step,
            current: &release.new.version,
            is_release,
            before: &release.old.notes,
        };
        let documents: Vec<_> = release.new.notes.documents.iter().collect();
        (!body.is_empty())
            .then(|| format!("{}\n\n{body}", target.heading(target.choose(&documents))))
    }
}
