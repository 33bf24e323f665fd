//! Plain files of CRDs: those in `crds/`, and those given to `diff`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::Chart;
use super::cache::Cache;
use super::helm_yaml;
use super::{ChartTree, SizeLimit, Subchart};
use crate::error::{Error, Result};
use crate::input::source::File;
use crate::limits::MIB;
use crate::model::chart::{Contents, CrdJob, Form, Keep, Shipped};
use crate::model::paths::is_in_crds_dir;
use crate::report::Delivery;
use crate::report::excerpt::SourceLine;
use crate::schema::crd::{self, Defect, Holding};
use crate::yaml::{self, Node};

/// A run holds the CRDs of its first files whole, and packs the rest. Few charts have this much, old and new together.
const WHOLE_BYTES: usize = 12 * MIB as usize;

/// What a manifest holds.
#[derive(Debug, Default)]
pub struct Manifest {
    crds: Vec<Shipped>,
    /// The mappings in its CRDs, which is what its memory grows with.
    mappings: usize,
    /// Why Helm could not install it from `crds/`.
    defects: Vec<Defect>,
    /// Whether the first line that is no comment is `---`, and whether the last is.
    starts_separated: bool,
    ends_separated: bool,
}

impl Manifest {
    /// Reads one of the files that `size_limit` is for.
    fn read(file: &File, cache: &Cache<Self>, size_limit: &SizeLimit) -> Result<Arc<Self>> {
        let holding = if cache.bytes_read() < WHOLE_BYTES {
            Holding::Whole
        } else {
            Holding::Packed
        };
        let manifest = cache.get(file, |bytes| Self::parse(&file.name, bytes, holding))?;
        size_limit.take(manifest.mappings)?;
        Ok(manifest)
    }

    fn parse(name: &str, bytes: &[u8], holding: Holding) -> Result<Self> {
        let text = yaml::decode(name, bytes)?;
        let documents =
            yaml::objects_as_written(name, &text).map_err(|error| explained(error, &text))?;
        let has_content = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
        let is_separator = |line: &str| line.starts_with("---");
        let mut manifest = Self {
            starts_separated: text.lines().find(has_content).is_some_and(is_separator),
            ends_separated: text.lines().rfind(has_content).is_some_and(is_separator),
            ..Self::default()
        };
        if documents.is_empty() {
            manifest.defects.push(Defect::new(
                1,
                "the file holds no object, so `helm install` fails on it",
            ));
        } else if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
            manifest.defects.push(Defect::new(
                1,
                "the file is UTF-16, so `helm install` fails on it; save it as UTF-8",
            ));
        }
        manifest.defects.extend(helm_yaml::defect(&text));
        let form = if documents.iter().all(|(it, _)| crd::is_crd(it)) {
            Form::PlainFile
        } else {
            Form::Extracted
        };
        for (document, repeated_key) in documents {
            if crd::is_crd(&document) {
                manifest.mappings += document.mappings();
                manifest.crds.push(Shipped {
                    form,
                    repeated_key,
                    ..Shipped::read_as(document, name, holding)
                });
            } else {
                manifest.defects.extend(not_installable(&document));
            }
        }
        Ok(manifest)
    }

    pub fn crds<'a>(&'a self, file: &'a File) -> impl Iterator<Item = Shipped> + 'a {
        self.crds.iter().map(|shipped| Shipped {
            file: file.name.clone(),
            ..shipped.clone()
        })
    }
}

fn not_installable(document: &Node) -> Option<Defect> {
    let message = match (
        document.text_at(&["apiVersion"]),
        document.text_at(&["kind"]),
    ) {
        (_, Some("Kustomization")) if document.get("spec").is_none() => {
            "a Kustomization is not an object, so `helm install` fails on it; list the file in .helmignore"
        }
        (Some(api), Some(_)) if api.starts_with("apiextensions.k8s.io/") => {
            "the kind must be CustomResourceDefinition"
        }
        (Some(_), Some(_)) => return None,
        _ => "a document lacks apiVersion or kind, so `helm install` fails on it",
    };
    Some(Defect::new(document.line, message))
}

/// A syntax error with its line of `text`, and with a hint if that is a template.
fn explained(error: yaml::Error, text: &str) -> Error {
    let yaml::Error {
        file,
        line,
        mut cause,
    } = error;
    if text.lines().any(|line| line.trim_start().starts_with("{{")) {
        cause += " (it looks like a template, and Helm renders only templates/)";
    }
    // Among other manifests there may be a Secret.
    let may_be_shown = text.contains("CustomResourceDefinition") && !text.contains("kind: Secret");
    let text = match line {
        Some(number) if may_be_shown => {
            let line = text.lines().nth((number as usize).saturating_sub(1));
            line.map(|line| SourceLine::new(number, line).text)
        }
        _ => None,
    };
    Error::Input {
        file,
        line,
        cause,
        text,
    }
}

/// Reads files side by side, and stops at the first that fails. The results are in order, and end with that one or soon after.
pub fn read_all<'a>(
    files: impl Iterator<Item = (&'a File, &'a SizeLimit<'a>)> + Send,
    cache: &Cache<Manifest>,
) -> impl Iterator<Item = Result<Arc<Manifest>>> {
    let has_failed = AtomicBool::new(false);
    let read = |(place, (file, size_limit))| {
        (
            place,
            Manifest::read(file, cache, size_limit)
                .inspect_err(|_| has_failed.store(true, Ordering::Relaxed)),
        )
    };
    let batch = files
        .take_while(|_| !has_failed.load(Ordering::Relaxed))
        .enumerate();
    let mut manifests: Vec<_> = batch.par_bridge().map(read).collect();
    manifests.sort_by_key(|(place, _)| *place);
    manifests.into_iter().map(|(_, manifest)| manifest)
}

/// The CRDs in the `crds/` of an old and a new chart, and of their subcharts.
///
/// All files are one batch of work, so that no thread waits for another to parse an equal file. The batch stops at a
/// fault, so the new chart's result holds only if the old one's is no error.
pub fn contents(
    old: Option<&ChartTree>,
    new: &ChartTree,
    cache: &Cache<Manifest>,
) -> (Result<Contents>, Result<Contents>) {
    let old_files = old.map(files).unwrap_or_default();
    let new_files = files(new);
    let old_limit = SizeLimit::new(&old.unwrap_or(new).top.metadata.file);
    let new_limit = SizeLimit::new(&new.top.metadata.file);
    let batch = old_files.iter().map(|&(_, file)| (file, &old_limit));
    let batch = batch.chain(new_files.iter().map(|&(_, file)| (file, &new_limit)));
    let mut manifests = read_all(batch, cache);
    (
        gather(&old_files, &mut manifests),
        gather(&new_files, &mut manifests),
    )
}

fn files<'a>(chart: &'a ChartTree) -> Vec<(&'a Subchart<'a>, &'a File)> {
    let of = |subchart: &'a Subchart| {
        subchart
            .package
            .files
            .iter()
            .filter(|(path, _)| is_in_crds_dir(path))
            .map(move |(_, file)| (subchart, file))
    };
    chart.subcharts.iter().flat_map(of).collect()
}

fn gather(
    files: &[(&Subchart, &File)],
    manifests: impl Iterator<Item = Result<Arc<Manifest>>>,
) -> Result<Contents> {
    let mut contents = Contents::default();
    let manifests: Vec<_> = manifests.take(files.len()).collect::<Result<_>>()?;
    for (index, ((subchart, file), manifest)) in files.iter().zip(&manifests).enumerate() {
        let next = manifests.get(index + 1);
        let is_joined = !manifest.ends_separated && next.is_some_and(|it| !it.starts_separated);
        contents.defects.extend(
            manifest
                .defects
                .iter()
                .map(|defect| (file.name.clone(), defect.clone())),
        );
        let count = manifest.crds(file).count();
        contents.crds.extend(
            manifest
                .crds(file)
                .enumerate()
                .map(|(at, shipped)| Shipped {
                    runs_into_next: is_joined && at + 1 == count,
                    subchart: subchart.alias_path(),
                    enabled: subchart.enabled,
                    gates: subchart.gates.clone(),
                    ..shipped
                }),
        );
    }
    Ok(contents)
}

/// The CRDs that the build adds to a chart.
pub fn added(chart: &Chart, cache: &Cache<Manifest>) -> Result<Vec<Shipped>> {
    let Some((files, delivery)) = &chart.packaging.added else {
        return Ok(Vec::new());
    };
    let size_limit = SizeLimit::new(&chart.metadata.file);
    let manifests = read_all(files.values().map(|file| (file, &size_limit)), cache);
    let mut crds = Vec::new();
    for (file, manifest) in files.values().zip(manifests) {
        crds.extend(manifest?.crds(file).map(|shipped| Shipped {
            delivery: *delivery,
            job: if *delivery == Delivery::Other {
                CrdJob::Runs
            } else {
                CrdJob::None
            },
            // The build may or may not give a template `keep`.
            keep: if *delivery == Delivery::Template && !shipped.is_kept() {
                Keep::Conditional
            } else {
                shipped.keep
            },
            ..shipped
        }));
    }
    Ok(crds)
}
