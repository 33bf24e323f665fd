//! Finds the chart, and tries a way on it.

use std::path::PathBuf;

use super::holder::{Holder, PlacedEdit};
use super::trial;
use crate::commands::check::{Options, Session, Targets};
use crate::commands::file_edit::FileEdit;
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::source;
use crate::model::paths::is_in_crds_dir;
use crate::output::deliver::{MOVED_CRDS, Way};
use crate::words::some_of;

/// What to write, and what is left to the maintainer.
pub struct Delivery {
    pub edits: Vec<FileEdit>,
    /// The folders that files have left, each before the one that holds it.
    pub emptied: Vec<PathBuf>,
    pub advice: Vec<String>,
}

/// A chart with the parts of it that have CRDs to deliver.
struct Subject<'a> {
    session: &'a Session<'a>,
    chart: Chart,
    holders: Vec<Holder>,
}

/// The edits, or why the way does not work for the chart.
type Attempt = std::result::Result<Vec<PlacedEdit>, String>;

/// An error if the way does not work for the chart. That names the one that does.
pub fn edits(options: &Options, way: Way) -> Result<Delivery> {
    let session = Session::new(options)?;
    let subject = Subject::find(&session)?;
    let edits = subject.attempt(way)?.map_err(|objection| {
        let works = |other: &Way| *other != way && matches!(subject.attempt(*other), Ok(Ok(_)));
        let other = Way::ALL.into_iter().find(works);
        let other = other
            .map(|it| format!("; `crdlint deliver {it}` fits"))
            .unwrap_or_default();
        Error::input(
            &subject.chart.files.path,
            format!("`deliver {way}` does not fit: {objection}{other}"),
        )
    })?;
    let mut advice = Vec::from_iter(subject.packed());
    let mut emptied = Vec::new();
    if way == Way::Templates && !edits.is_empty() {
        advice.push(format!(
            "have whatever generates the CRDs write them to {MOVED_CRDS}/"
        ));
        emptied.extend(subject.holders.iter().flat_map(Holder::crd_folders));
    }
    if edits
        .iter()
        .any(|(place, _)| place.ends_with("values.schema.json"))
    {
        advice.push(
            "if a tool generates values.schema.json or the README from the values, run it".into(),
        );
    }
    if !edits.is_empty() {
        advice.push(
            "`crdlint fix` sets the version and writes the note, if the release needs them".into(),
        );
    }
    Ok(Delivery {
        edits: edits.into_iter().map(|(_, edit)| edit).collect(),
        emptied,
        advice,
    })
}

/// Which way suits the chart, and why.
pub fn advice(options: &Options) -> Result<String> {
    let session = Session::new(options)?;
    let subject = Subject::find(&session)?;
    let name = &subject.chart.metadata.name;
    let mut lines = Vec::new();
    let mut best = None;
    for way in Way::ALL {
        let verdict = match subject
            .attempt(way)
            .unwrap_or_else(|error| Err(error.to_string()))
        {
            Ok(edits) if edits.is_empty() => {
                return Ok(format!(
                    "{name} has `deliver {way}` already: {}.",
                    way.effect()
                ));
            }
            Ok(_) => {
                best = best.or(Some(way));
                way.effect().into()
            }
            Err(objection) => format!("does not fit: {objection}"),
        };
        lines.push(format!("  {:<9}  {verdict}", way.to_string()));
    }
    let head = match best {
        Some(way) => format!(
            "`crdlint deliver {way}` suits {name}: of the ways that fit, it leaves users least to do."
        ),
        None => format!("No way fits {name}, so its users need a note with each CRD change."),
    };
    lines.extend(subject.packed());
    Ok(format!("{head}\n\n{}", lines.join("\n")))
}

impl<'a> Subject<'a> {
    fn find(session: &'a Session<'a>) -> Result<Self> {
        let targets = Targets::find(session)?.present;
        let mut found = Vec::new();
        for target in &targets {
            let chart = session
                .reading
                .loader()
                .load(source::chart_files(&target.entry)?)?
                .chart;
            let holders = Holder::all(&chart)?;
            if !holders.is_empty() || targets.len() == 1 {
                found.push(Self {
                    session,
                    chart,
                    holders,
                });
            }
        }
        if found.len() > 1 {
            let names = some_of(found.iter().map(|it| &it.chart.files.path), 5);
            return Err(Error::Usage(format!(
                "name one chart: {names} have a crds/"
            )));
        }
        let subject = found
            .pop()
            .ok_or_else(|| Error::Usage("no chart here has a crds/ to deliver".into()))?;
        if subject.holders.is_empty() {
            let cause = subject
                .packed()
                .unwrap_or("has no crds/ on disk, so there is nothing to deliver".into());
            return Err(Error::input(&subject.chart.files.path, cause));
        }
        Ok(subject)
    }

    /// Names the subcharts whose CRDs cannot be reached.
    fn packed(&self) -> Option<String> {
        let subcharts = self.chart.package.subcharts.iter();
        let packed = subcharts.filter(|it| {
            it.files
                .iter()
                .any(|(path, file)| is_in_crds_dir(path) && file.disk_path().is_none())
        });
        let names = some_of(packed.map(|it| &it.metadata.name), 3);
        (!names.is_empty()).then(|| {
            format!(
                "the CRDs of {names} are in a packed subchart; run `crdlint deliver` on its source"
            )
        })
    }

    fn attempt(&self, way: Way) -> Result<Attempt> {
        for holder in &self.holders {
            for other in [Way::Guard, Way::Job] {
                if other != way && way != Way::Guard && holder.has(other)? {
                    return Ok(Err(format!(
                        "it takes the place of `deliver {other}`; delete {} and the value {} first",
                        other.file(),
                        other.key()
                    )));
                }
            }
            if holder.crd_files().next().is_none() && !holder.has(way)? {
                return Ok(Err("its CRDs are templates already".into()));
            }
        }
        // A helper may want other arguments than the usual one.
        match self.attempt_with(way, way == Way::Job) {
            Ok(Err(_)) | Err(_) if way == Way::Job => self.attempt_with(way, false),
            attempt => attempt,
        }
    }

    fn attempt_with(&self, way: Way, has_labels: bool) -> Result<Attempt> {
        let mut edits = Vec::new();
        for holder in &self.holders {
            let labels = holder.labels_helper()?.filter(|_| has_labels);
            edits.extend(holder.edits(way, labels.as_deref())?);
        }
        if edits.is_empty() {
            return Ok(Ok(edits));
        }
        let files = self.holders.iter().flat_map(Holder::crd_files);
        let files = Vec::from_iter(files.map(|(_, file)| file.name.as_str()));
        let objection = trial::objection(
            &self.chart,
            way,
            &files,
            &edits,
            &self.session.reading.render,
        )?;
        Ok(objection.map_or(Ok(edits), Err))
    }
}
