//! Findings on what a chart takes from outside: copies of generated CRDs, and dependencies and files that were not read.

use super::chart_diff::{self, VersionLabels};
use super::upgrade::place_of;
use crate::error::Result;
use crate::model::chart::{Contents, Form, Shipped};
use crate::model::inventory::UnreadDependency;
use crate::model::paths::base_name;
use crate::report::{Finding, Impact};
use crate::rules::Rule;
use crate::words::some_of;

/// A generated CRD that the chart does not ship as it is.
#[derive(Debug, Clone)]
pub struct SourceDrift {
    pub name: String,
    source_file: String,
    /// The file of the chart's copy, and the places at which it differs. `None` if the chart has no copy.
    copy: Option<(String, Vec<String>)>,
}

/// Compares the schemas only. A chart is expected to have its own labels, webhooks and wording.
pub fn find(copies: &[Shipped], generated: &[Shipped]) -> Result<Vec<SourceDrift>> {
    let mut drifts = Vec::new();
    for source in generated {
        let variants: Vec<&Shipped> = copies
            .iter()
            .filter(|copy| copy.crd.name == source.crd.name)
            .collect();
        if variants
            .iter()
            .any(|copy| copy.crd.versions == source.crd.versions || copy.form == Form::TemplateText)
        {
            continue;
        }
        let copy = match variants
            .into_iter()
            .max_by_key(|copy| copy.source.json_bytes)
        {
            Some(copy) => Some((copy.file.clone(), differences(copy, source)?)),
            None => None,
        };
        let matters = match &copy {
            Some((_, places)) => !places.is_empty(),
            // The source may also hold the CRDs of other programs.
            None => copies.iter().any(|copy| copy.crd.group == source.crd.group),
        };
        if matters {
            drifts.push(SourceDrift {
                name: source.crd.name.clone(),
                source_file: source.file.clone(),
                copy,
            });
        }
    }
    Ok(drifts)
}

fn differences(copy: &Shipped, source: &Shipped) -> Result<Vec<String>> {
    let alone = |shipped: &Shipped| Contents {
        crds: vec![Shipped::of(shipped.crd.clone(), &copy.file)],
        ..Contents::default()
    };
    let old = alone(copy);
    let new = alone(source);
    let pairs = chart_diff::pair(&old, &new, &VersionLabels::default(), None)?;
    let changes = pairs.iter().flat_map(|pair| &pair.changes);
    // Values may decide which versions are served, so only a field or a new version counts.
    let mut places: Vec<String> = changes
        .filter(|change| {
            change.impact > Impact::Cosmetic
                && (change.path.is_some() || change.rule == Rule::VersionAdded)
        })
        .map(place_of)
        .collect();
    places.dedup();
    Ok(places)
}

impl SourceDrift {
    /// The file of the chart's copy, if it has one.
    pub fn copy_file(&self) -> Option<&str> {
        self.copy.as_ref().map(|(file, _)| file.as_str())
    }

    /// The part of the drift that the source's own changes account for: there the copy was left behind. Any other
    /// difference may be one that the project makes on purpose.
    pub fn left_behind(&self, earlier: &[Shipped], generated: &[Shipped]) -> Result<Option<Self>> {
        let [before, after] =
            [earlier, generated].map(|all| all.iter().find(|it| it.crd.name == self.name));
        let Some((before, after)) = before.zip(after) else {
            return Ok(Some(self.clone()));
        };
        let Some((file, places)) = &self.copy else {
            return Ok(None);
        };
        let moved = differences(before, after)?;
        let mut behind = places.clone();
        behind.retain(|place| moved.contains(place));
        Ok((!behind.is_empty()).then(|| Self {
            copy: Some((file.clone(), behind)),
            ..self.clone()
        }))
    }

    pub fn finding(&self) -> Finding {
        let Self {
            name,
            source_file,
            copy,
        } = self;
        let finding = match copy {
            Some((file, places)) => {
                let message = format!(
                    "the chart's {name} differs from its source {source_file} at {}",
                    some_of(places, 3)
                );
                Finding::new(Rule::CrdBehindSource, message).at(file, None)
            }
            None => Finding::new(
                Rule::CrdBehindSource,
                format!("the chart lacks {name}, which {source_file} defines"),
            )
            .at(source_file, None),
        };
        finding.about(name).help("copy the generated CRD into the chart; `crd-sources` in .crdlint.yaml names another source")
    }
}

/// `file` is the chart's `Chart.yaml`.
pub fn of_dependency(dependency: &UnreadDependency, file: &str) -> Finding {
    let name = &dependency.name;
    let what = match (&dependency.old_version, &dependency.new_version) {
        (Some(old), Some(new)) => format!("goes from {old} to {new}"),
        (Some(_), None) => "is dropped".into(),
        (None, _) => "is new".into(),
    };
    let message = format!("the dependency {name} {what}, and any CRDs in it were not compared");
    Finding::new(Rule::DependencyUnread, message)
        .at(file, None)
        .about(name)
        .help("--fetch-dependencies downloads it")
}

/// For a changed file that reached no comparison.
pub fn of_unread_file(file: &str) -> Finding {
    let name = base_name(file);
    let message = format!("{name} changed and looks like part of a CRD, but was not compared");
    Finding::new(Rule::CrdFileUnread, message)
        .at(file, None)
        .about(name)
}
