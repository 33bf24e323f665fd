//! A chart's releases, found from the tags of its repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::Result;
use crate::input::source::git::{ObjectId, Repository};
use crate::input::source::{Entry, Folder, base_name};
use crate::version::{self, Version};
use crate::yaml;

/// A tag that ends in a version.
#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    pub version: Version,
    pub commit: ObjectId,
}

/// The tags of a repository, by what stands before the version: `widgets-`, `v` or nothing.
#[derive(Debug, Default)]
pub struct Tags(BTreeMap<String, Vec<Tag>>);

impl Tags {
    pub fn read(repository: &Repository) -> Result<Self> {
        let listed = repository.git(&[
            "for-each-ref",
            "--format=%(refname:strip=2) %(objectname) %(*objectname)",
            "refs/tags",
        ])?;
        let mut tags = Self::default();
        for line in listed.lines() {
            let mut words = line.split_whitespace();
            let (Some(name), Some(commit)) = (words.next(), words.last()) else {
                continue;
            };
            // A name such as `app-2-1.0.0` can be split in more than one place.
            let starts = name.char_indices().filter(|&(at, c)| {
                c.is_ascii_digit()
                    && !name[..at]
                        .ends_with(|before: char| before.is_ascii_digit() || before == '.')
            });
            for (at, _) in starts.filter(|&(at, _)| {
                name[at..]
                    .split('-')
                    .next()
                    .is_some_and(|core| core.contains('.'))
            }) {
                if let Some(version) = version::parse(&name[at..]) {
                    tags.0.entry(name[..at].into()).or_default().push(Tag {
                        name: name.into(),
                        version,
                        commit: commit.into(),
                    });
                }
            }
        }
        Ok(tags)
    }

    fn with_prefixes(&self, stems: &[String]) -> Vec<Tag> {
        let prefixes = stems
            .iter()
            .flat_map(|stem| [stem.clone(), format!("{stem}v")]);
        let mut tags: Vec<Tag> = prefixes
            .filter_map(|prefix| self.0.get(&prefix))
            .flatten()
            .cloned()
            .collect();
        tags.sort_by(|a, b| (&a.version, &a.name).cmp(&(&b.version, &b.name)));
        tags.dedup_by(|a, b| a.version == b.version);
        tags
    }
}

/// A chart as it was at a tag.
#[derive(Debug, Clone)]
pub struct TaggedChart {
    pub tag: Tag,
    pub folder: Folder,
    /// The version in `Chart.yaml` there, which is not always the one that was released.
    pub declared: Option<Version>,
}

/// How the numbers of a chart's tags relate to the version in its `Chart.yaml`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Numbering {
    /// They are the same.
    Agrees,
    /// The tag has the version. `Chart.yaml` stays as it is, or lags behind.
    Placeholder,
    /// `Chart.yaml` has the version. The tags count something else, and only mark what was published.
    Independent,
}

/// The tags that may be releases of one chart, lowest version first.
#[derive(Debug)]
pub struct ReleaseTags {
    pub repository: Arc<Repository>,
    pub tags: Vec<Tag>,
    pub numbering: Numbering,
    name: String,
    path: String,
}

/// How many of the newest tags are looked at to learn a scheme.
const SAMPLE: usize = 5;
/// By how many releases `Chart.yaml` may lag behind the tags.
const LAG: usize = 12;

impl ReleaseTags {
    /// Picks the most specific tag scheme that is in use. `pattern` holds `{version}` at its end, and maybe `{name}`.
    pub fn of(
        repository: Arc<Repository>,
        all: &Tags,
        name: &str,
        path: &str,
        pattern: Option<&str>,
    ) -> Result<Self> {
        let separated = |stems: &[&str]| -> Vec<String> {
            stems
                .iter()
                .flat_map(|stem| ["-", "_", "/", "@"].map(|separator| format!("{stem}{separator}")))
                .collect()
        };
        let last_word = name.rsplit('-').next().unwrap_or(name);
        let named = [
            format!("helm-{name}"),
            format!("{name}-chart"),
            format!("{name}-helm-chart"),
        ];
        // Each scheme comes with whether its tags can be taken for this chart's when their numbers differ.
        let schemes = match pattern {
            Some(pattern) => vec![(
                vec![pattern.replace("{name}", name).replace("{version}", "")],
                true,
            )],
            None => vec![
                (separated(&named.each_ref().map(String::as_str)), true),
                (separated(&[name, path]), true),
                (separated(&["helm", "chart", "helm-chart", "charts"]), true),
                (separated(&[last_word, base_name(path)]), false),
                (vec![String::new()], true),
            ],
        };
        let (name, path) = (name.into(), path.into());
        let mut releases = Self {
            repository,
            tags: Vec::new(),
            numbering: Numbering::Agrees,
            name,
            path,
        };
        let mut fallback = None;
        for (stems, is_own) in schemes {
            releases.tags = all.with_prefixes(&stems);
            let mut recent = Vec::new();
            for tag in releases.tags.iter().rev().take(SAMPLE) {
                recent.extend(releases.at(tag)?);
                if recent.last().is_some_and(TaggedChart::agrees) {
                    return Ok(releases);
                }
            }
            if is_own
                && fallback.is_none()
                && recent
                    .first()
                    .is_some_and(|newest| !newest.is_of_a_neighbour())
            {
                fallback = Some((releases.tags.clone(), releases.tell_numbering(&recent)?));
            }
        }
        let (tags, numbering) = fallback.unwrap_or((Vec::new(), Numbering::Agrees));
        Ok(Self {
            tags,
            numbering,
            ..releases
        })
    }

    /// Tells a placeholder from a version that is counted on its own, given releases whose numbers are not their tags'.
    fn tell_numbering(&self, recent: &[TaggedChart]) -> Result<Numbering> {
        let spread = self
            .tags
            .iter()
            .step_by(self.tags.len() / SAMPLE + 1)
            .map(|tag| self.at(tag));
        let spread: Vec<TaggedChart> = spread
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?;
        let stands_in = |release: &TaggedChart| {
            let is_constant = recent
                .iter()
                .chain(&spread)
                .all(|other| other.declared == release.declared || other.agrees());
            let mut earlier = self
                .tags
                .iter()
                .rev()
                .skip_while(|tag| tag.version >= release.tag.version)
                .take(LAG);
            release.declared.as_ref().is_none_or(|declared| {
                *declared < release.tag.version
                    && (is_constant || earlier.any(|tag| tag.version == *declared))
            })
        };
        Ok(if recent.iter().all(stands_in) {
            Numbering::Placeholder
        } else {
            Numbering::Independent
        })
    }

    /// The chart at a tag, if a chart of this name is there.
    pub fn at(&self, tag: &Tag) -> Result<Option<TaggedChart>> {
        let found = locate(
            &Folder::at_ref(&self.repository, &tag.commit)?,
            &self.name,
            &self.path,
        )?;
        Ok(found.map(|(folder, declared)| TaggedChart {
            tag: tag.clone(),
            folder,
            declared,
        }))
    }

    /// The highest release among the tags that are `wanted`.
    pub fn highest(&self, wanted: impl Fn(&Tag) -> bool) -> Result<Option<TaggedChart>> {
        self.tags
            .iter()
            .rev()
            .filter(|tag| wanted(tag))
            .find_map(|tag| self.at(tag).transpose())
            .transpose()
    }

    /// The tags whose numbers are versions of the chart.
    pub fn numbered(&self) -> &[Tag] {
        if self.numbering == Numbering::Independent {
            &[]
        } else {
            &self.tags
        }
    }

    /// The name that the tag of `version` has or will have.
    pub fn tag_for(&self, version: &Version) -> Option<String> {
        let tags = self.numbered();
        if let Some(tag) = tags.iter().find(|tag| tag.version == *version) {
            return Some(tag.name.clone());
        }
        let last = tags
            .iter()
            .rev()
            .find(|tag| tag.version.pre.is_empty() && !tag.name.contains('+'))?;
        Some(format!(
            "{}{version}",
            last.name
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        ))
    }
}

/// The chart `name` in a repository, with its version. It is at `path` now, but charts get moved.
pub fn locate(top: &Folder, name: &str, path: &str) -> Result<Option<(Folder, Option<Version>)>> {
    let elsewhere = [
        "",
        "charts/",
        "chart/",
        "helm/",
        "stable/",
        "deploy/charts/",
    ]
    .map(|at| format!("{at}{name}"));
    for place in [path]
        .into_iter()
        .chain(elsewhere.iter().map(String::as_str))
        .chain([""])
    {
        let Ok(Some(Entry::Folder(folder))) = top.find(place) else {
            continue;
        };
        let Some(file) = folder.file("Chart.yaml")? else {
            continue;
        };
        let text = file.text().unwrap_or_default();
        // One in the same place that cannot be parsed is taken to be this chart, so that reading it reports the fault.
        let metadata = yaml::first_document(&file.name, &text).unwrap_or_default();
        if metadata
            .text_at(&["name"])
            .map_or(place == path, |declared| declared == name)
        {
            return Ok(Some((
                folder,
                metadata
                    .get("version")
                    .and_then(|node| version::parse(&node.to_text())),
            )));
        }
    }
    Ok(None)
}

impl TaggedChart {
    /// Whether the tag has the version of a chart beside this one.
    fn is_of_a_neighbour(&self) -> bool {
        let Ok(Some(Entry::Folder(parent))) = self.folder.find("..") else {
            return false;
        };
        let has_its_version = |name: &String| matches!(locate(&parent, name, name), Ok(Some((_, Some(version)))) if version == self.tag.version);
        parent
            .names()
            .is_ok_and(|names| names.iter().any(has_its_version))
    }

    /// Whether the tag and `Chart.yaml` name the same version.
    pub fn agrees(&self) -> bool {
        self.declared.as_ref() == Some(&self.tag.version)
    }
}
