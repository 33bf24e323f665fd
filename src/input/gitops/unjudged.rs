//! Starts from the files that differ, and finds those that may change a release and gave no pin.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::checkout::{Checkout, Checkouts};
use super::documents::{Documents, FileRole, ParsedFile};
use super::inputs::keyed_lines_differ;
use super::post_render;
use super::side::Side;
use crate::error::Error;
use crate::model::paths::parent;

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
/// How many lines from a version its chart is looked for.
const NEARBY: usize = 8;

/// A version beside a word for one, and not that of an API, of Kubernetes or of Helm itself.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:^|[^a-z]|chart|target)(?:version|revision)\b.*\d\.\d")
        .expect("the pattern is valid")
});
static CHART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)helm_?release|/spec/chart/|targetRevision|helm +(?:upgrade|install)|chart(?:_?(?:name|ref|version))?["']?\s*[:=]|helm\.?(?:v\d\.)?(?:release|chart)\("#)
        .expect("the pattern is valid")
});

/// A file that has changed, and is not judged.
pub struct UnreadFile {
    pub path: String,
    pub line: Option<u32>,
    pub cause: Unread,
}

pub enum Unread {
    Malformed(Error),
    /// It is a template that cannot be read, and a version in it has changed.
    Template,
    /// The version of a chart has changed in it, for a deployer that is not read.
    OtherDeployer,
    /// kustomize refuses it for this reason, on the base too or for want of what was taken out.
    NotBuilt(String),
    /// It is a kustomization whose patches of plain CRDs have changed.
    PatchedCrds,
}

pub fn files(checkouts: &Checkouts, old: &Side, new: &Side) -> Vec<UnreadFile> {
    let mut unread = malformed(checkouts, old.documents, new.documents);
    for failure in new.builds.iter().flat_map(|it| &it.failures) {
        let is_known = unread.iter().any(|it| failure.files.contains(&it.path));
        if is_known || failure.files.is_disjoint(&checkouts.changed) {
            continue;
        }
        let mut earlier = old.builds.iter().flat_map(|it| &it.failures);
        let is_new = !failure.is_cut && earlier.all(|it| it.path != failure.path);
        let cause = match is_new {
            true => Unread::Malformed(Error::input(
                &failure.path,
                format!("kustomize refuses it: {}", failure.message),
            )),
            false => Unread::NotBuilt(failure.message.clone()),
        };
        unread.push(UnreadFile {
            path: failure.path.clone(),
            line: None,
            cause,
        });
    }
    unread.extend(patched_crds(old, new));
    let mut read: BTreeSet<&String> = unread.iter().map(|it| &it.path).collect();
    for side in [old, new] {
        let pins = side.found.pins.iter();
        read.extend(pins.flat_map(|it| {
            it.release
                .values
                .files
                .iter()
                .chain([&it.file, &it.chart.file])
        }));
        read.extend(
            side.found
                .folders
                .iter()
                .flat_map(|it| &it.rollout.values.files),
        );
        read.extend(side.builds.iter().flat_map(|it| &it.built));
        read.extend(
            side.documents
                .with_role(FileRole::Chart)
                .map(|(path, _)| path),
        );
    }
    let others = checkouts
        .changed
        .iter()
        .filter(|path| !read.contains(path) && !is_prose_or_tooling(path));
    let others = Vec::from_iter(others.filter_map(|path| of_other_deployer(checkouts, path)));
    unread.extend(others);
    unread
}

fn is_prose_or_tooling(path: &str) -> bool {
    let endings = [".md", ".txt", ".rst", ".adoc", ".lock", ".json5"];
    endings.iter().any(|it| path.ends_with(it))
        || path.contains("renovate")
        || path.starts_with("docs/")
}

/// Copies of CRDs are compared as they are written. The patches of `helmCharts` are applied to their pins.
fn patched_crds(old: &Side, new: &Side) -> Vec<UnreadFile> {
    let patches = |side: &Side, path: &str| {
        let written = side.documents.files.get(path)?.objects().first()?;
        let all =
            post_render::of_kustomization(written, Some((side.documents.checkout, parent(path))))?;
        let all = all["patches"].to_string();
        (written["helmCharts"].is_null() && all.contains("CustomResourceDefinition")).then_some(all)
    };
    let changed = &new.documents.checkout.changed;
    let edited = new.kustomizations.0.iter().filter(|(path, safe)| {
        old.kustomizations.0.contains_key(*path)
            && safe
                .parts
                .iter()
                .chain([*path])
                .any(|it| changed.contains(it))
            && patches(old, path) != patches(new, path)
    });
    let named = |(path, _): (&String, _)| UnreadFile {
        path: path.clone(),
        line: None,
        cause: Unread::PatchedCrds,
    };
    edited.map(named).collect()
}

/// Whether a chart is named near a line.
fn is_near_chart(lines: &[&str], at: usize) -> bool {
    let mut near = lines
        .iter()
        .take(at + NEARBY + 1)
        .skip(at.saturating_sub(NEARBY));
    near.any(|it| CHART.is_match(it))
}

/// Whether `text` names a variable that a Terraform file beside `path` reads near a chart.
fn feeds_chart(checkout: &Checkout, path: &str, text: &str) -> bool {
    let words = text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
    let names = Vec::from_iter(
        words
            .filter(|it| it.contains("version"))
            .map(|it| format!("var.{it}")),
    );
    let is_beside = |it: &&String| it.ends_with(".tf") && parent(it) == parent(path);
    checkout
        .paths_below(parent(path))
        .filter(is_beside)
        .any(|file| {
            let text = checkout.text(file);
            let lines = Vec::from_iter(text.lines());
            (0..lines.len()).any(|at| {
                names.iter().any(|it| lines[at].contains(it)) && is_near_chart(&lines, at)
            })
        })
}

/// The first line with a new version of a chart.
fn of_other_deployer(checkouts: &Checkouts, path: &str) -> Option<UnreadFile> {
    // A new file holds no bump.
    if !checkouts.old.paths.contains(path) {
        return None;
    }
    let text = checkouts.new.text(path);
    let lines = Vec::from_iter(text.lines());
    let is_bump = |(at, line): &(usize, String)| {
        // A patch and a variable name the version above its value.
        let is_value = line.starts_with("value:") || line.starts_with("default");
        let above = if is_value { at.saturating_sub(3) } else { *at };
        let whole = lines[above..=*at].join(" ");
        !line.starts_with('#')
            && VERSION.is_match(&whole)
            && (is_near_chart(&lines, *at) || feeds_chart(&checkouts.new, path, &whole))
    };
    let (at, _) = checkouts.new_lines(path).into_iter().find(is_bump)?;
    Some(UnreadFile {
        path: path.into(),
        line: u32::try_from(at + 1).ok(),
        cause: Unread::OtherDeployer,
    })
}

fn malformed(checkouts: &Checkouts, old: &Documents, new: &Documents) -> Vec<UnreadFile> {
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
        let text = checkouts.new.text(path);
        let is_template = file.template.is_some() || text.contains("{{");
        if may_hold_pin(file, &text)
            && (!is_template || keyed_lines_differ(checkouts, path, &VERSION_KEYS))
        {
            unread.push(UnreadFile {
                path: path.clone(),
                line: None,
                cause: if is_template {
                    Unread::Template
                } else {
                    Unread::Malformed(error.clone())
                },
            });
        }
    }
    unread
}

/// The other files whose pins cannot be read. A version in them may come from a file that has changed.
pub fn unchanged(documents: &Documents, reported: &[UnreadFile]) -> Vec<String> {
    let is_unread = |(path, file): &(&String, &ParsedFile)| {
        file.objects.is_err()
            && reported.iter().all(|other| other.path != **path)
            && may_hold_pin(file, &documents.checkout.text(path))
    };
    let files = documents.with_role(FileRole::Manifests);
    let files = files.chain(documents.with_role(FileRole::Helmfile));
    files
        .filter(is_unread)
        .map(|(path, _)| path.clone())
        .collect()
}

/// `text` is empty for a file that cannot be opened.
fn may_hold_pin(file: &ParsedFile, text: &str) -> bool {
    let is_kind_of_pin =
        |line: &str| line.contains("kind") && PIN_KINDS.iter().any(|kind| line.contains(kind));
    file.role != FileRole::Manifests || text.is_empty() || text.lines().any(is_kind_of_pin)
}
