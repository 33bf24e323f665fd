//! The pins that differ between the base and the work tree.

use std::collections::{BTreeSet, HashMap};

use super::checkout::{Checkout, Checkouts};
use super::documents::{Documents, FileRole, ParsedFile};
use super::kustomize;
use super::pin::{ChartOrigin, PinFormat, PinnedChart};
use super::pins;
use crate::error::{Error, Result};
use crate::input::source::below;

/// The keys under which a version is written.
const VERSION_KEYS: [&str; 3] = ["version", "targetRevision", "tag"];
/// The kinds that hold a pin or a source.
const PIN_KINDS: [&str; 5] = [
    "HelmRelease",
    "HelmRepository",
    "OCIRepository",
    "HelmChart",
    "Application",
];

pub struct Bumps {
    pub changed: Vec<PinBump>,
    /// Files that have changed, and whose pins cannot be read.
    pub unread: Vec<UnreadFile>,
    /// Every pin of the work tree.
    pub all: Vec<PinnedChart>,
    /// The pins that only the work tree has, and those that only the base has.
    pub added: Vec<PinnedChart>,
    pub removed: Vec<PinnedChart>,
    /// The files that hold parts of objects.
    pub patch_files: BTreeSet<String>,
}

pub struct PinBump {
    pub old: PinnedChart,
    pub new: PinnedChart,
    /// False if only the values differ.
    pub version_differs: bool,
}

pub struct UnreadFile {
    pub path: String,
    pub is_template: bool,
    pub error: Error,
}

impl Bumps {
    pub fn find(checkouts: &Checkouts) -> Result<Self> {
        let (old_documents, new_documents) = Documents::of_both(checkouts);
        let (old, new) = rayon::join(|| pins::all(&old_documents), || pins::all(&new_documents));
        let all = new?;
        let pin_files: BTreeSet<&str> = all.iter().map(|pin| pin.chart.file.as_str()).collect();
        let unread = unread_files(checkouts, &old_documents, &new_documents);
        let Matched {
            pairs,
            removed,
            added,
        } = Matched::of(old?, all.clone());
        let mut changed: Vec<PinBump> = Vec::new();
        for (old, new) in pairs {
            let version_differs = old.chart.version != new.chart.version
                || old.chart.origin != new.chart.origin && !both_unresolved(&old, &new)
                || input_differs(&new, checkouts, &pin_files);
            let differs = version_differs || old.release.values != new.release.values || new.is_off;
            // Several clusters may share one release.
            let is_known = |known: &PinBump| {
                known.old.chart == old.chart
                    && known.new.chart == new.chart
                    && known.new.release == new.release
            };
            if differs && !old.is_off && !changed.iter().any(is_known) {
                changed.push(PinBump {
                    old,
                    new,
                    version_differs,
                });
            }
        }
        changed.sort_by_key(|bump| (bump.new.chart.file.clone(), bump.new.chart.line));
        Ok(Self {
            changed,
            unread,
            added,
            removed,
            patch_files: kustomize::patch_files(&new_documents),
            all,
        })
    }
}

fn both_unresolved(old: &PinnedChart, new: &PinnedChart) -> bool {
    [old, new]
        .iter()
        .all(|pin| matches!(pin.chart.origin, ChartOrigin::Unresolved(_)))
}

struct Matched {
    pairs: Vec<(PinnedChart, PinnedChart)>,
    removed: Vec<PinnedChart>,
    added: Vec<PinnedChart>,
}

impl Matched {
    /// The same pull request may move a file or rename a release, so looser matches are tried on what is left.
    fn of(old: Vec<PinnedChart>, new: Vec<PinnedChart>) -> Self {
        fn namespace(pin: &PinnedChart) -> &str {
            pin.release.namespace.as_deref().unwrap_or_default()
        }
        let keys: [fn(&PinnedChart) -> Vec<&str>; 7] = [
            |pin| {
                vec![
                    &pin.root,
                    &pin.chart.file,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| {
                vec![
                    &pin.root,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| {
                vec![
                    &pin.chart.file,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| vec![namespace(pin), &pin.release.name, &pin.chart.name],
            |pin| vec![&pin.release.name, &pin.chart.name],
            |pin| vec![&pin.chart.file, &pin.chart.name],
            |pin| match pin.format {
                // All dependencies of a wrapper share its release, and those of kustomize may have none.
                PinFormat::Dependency | PinFormat::HelmCharts => vec![&pin.root, &pin.chart.name],
                _ => vec![namespace(pin), &pin.release.name],
            },
        ];
        let start = Self {
            pairs: Vec::new(),
            removed: old,
            added: new,
        };
        keys.into_iter().fold(start, Self::by)
    }

    fn by(mut self, key: fn(&PinnedChart) -> Vec<&str>) -> Self {
        let mut waiting = HashMap::<String, Vec<PinnedChart>>::new();
        for old in self.removed.into_iter().rev() {
            waiting.entry(key(&old).join("\n")).or_default().push(old);
        }
        let mut added = Vec::new();
        for new in self.added {
            match waiting.get_mut(&key(&new).join("\n")).and_then(Vec::pop) {
                Some(old) => self.pairs.push((old, new)),
                None => added.push(new),
            }
        }
        let mut removed: Vec<PinnedChart> = waiting.into_values().flatten().collect();
        removed.sort_by_key(|pin| (pin.root.clone(), pin.chart.file.clone(), pin.chart.line));
        Self {
            pairs: self.pairs,
            removed,
            added,
        }
    }
}

/// Whether the key that a version is filled in from has changed, in a file where it is not some other pin's.
fn input_differs(pin: &PinnedChart, checkouts: &Checkouts, pin_files: &BTreeSet<&str>) -> bool {
    let Some((key, places)) = &pin.chart.filled_from else {
        return false;
    };
    let is_variable = pin.chart.version.contains("${");
    checkouts.changed.iter().any(|path| {
        let is_of_other_pin = *path != pin.chart.file
            && (pin_files.contains(path.as_str()) || path.ends_with(".lock"));
        places.iter().any(|place| below(path, place).is_some())
            && (is_variable || !is_of_other_pin)
            && keyed_lines_differ(checkouts, path, &[key])
    })
}

/// Whether the lines of a file that set one of `keys` differ. It need not be YAML.
fn keyed_lines_differ(checkouts: &Checkouts, path: &str, keys: &[&str]) -> bool {
    let lines = |checkout: &Checkout| -> BTreeSet<String> {
        let sets_key = |line: &&str| {
            let mut words = line.split(|c: char| c.is_whitespace() || "{,".contains(c));
            words.any(|word| {
                word.split_once([':', '='])
                    .is_some_and(|(key, _)| keys.contains(&key.trim_matches(['"', '\''])))
            })
        };
        text_of(checkout, path)
            .lines()
            .filter(sets_key)
            .map(|line| line.trim().into())
            .collect()
    };
    lines(&checkouts.old) != lines(&checkouts.new)
}

/// Empty where the file is missing or cannot be read.
fn text_of(checkout: &Checkout, path: &str) -> String {
    let file = checkout.file(path).ok().flatten();
    file.and_then(|file| file.lossy_text().ok())
        .unwrap_or_default()
}

fn unread_files(checkouts: &Checkouts, old: &Documents, new: &Documents) -> Vec<UnreadFile> {
    let mut unread = Vec::new();
    for path in &checkouts.changed {
        // A file that is new or gone has no bump, but a new one that is broken may be the other half of a move.
        let Some(now) = new.files.get(path) else {
            continue;
        };
        let sides = [Some(now), old.files.get(path)];
        let Some((file, error)) = sides
            .into_iter()
            .flatten()
            .find_map(|file| Some((file, file.objects.as_ref().err()?)))
        else {
            continue;
        };
        let text = text_of(&checkouts.new, path);
        let is_template = file.template.is_some() || text.contains("{{");
        if may_hold_pin(file, &text)
            && (!is_template || keyed_lines_differ(checkouts, path, &VERSION_KEYS))
        {
            unread.push(UnreadFile {
                path: path.clone(),
                is_template,
                error: error.clone(),
            });
        }
    }
    unread
}

/// `text` is empty for a file that cannot be opened.
fn may_hold_pin(file: &ParsedFile, text: &str) -> bool {
    let is_kind_of_pin =
        |line: &str| line.contains("kind") && PIN_KINDS.iter().any(|kind| line.contains(kind));
    file.role != FileRole::Manifests || text.is_empty() || text.lines().any(is_kind_of_pin)
}
