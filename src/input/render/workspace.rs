//! A temporary copy of a chart that `helm template` can render on a fresh clone.

use std::collections::BTreeSet;

use serde_json::json;

use super::scan::{Scan, Text, yields_manifests};
use crate::error::{Error, Result};
use crate::input::chart::cache::Cache;
use crate::input::chart::{ChartTree, LARGEST_FILE, Package};
use crate::input::template::replace_calls;
use crate::input::tools::scratch::Scratch;
use crate::limits;
use crate::model::paths::{base_name, is_in_crds_dir};
use crate::yaml::Json;

/// As long as the one that Flux adds to a version.
const DIGEST: &str = "0123abcd4567";

/// What is changed in the copy because a render failed without it.
#[derive(Debug, Clone, Default)]
pub struct Repairs {
    /// `required` gives a placeholder, and `fail` does nothing.
    pub lenient: bool,
    pub drop_kube_version: bool,
    /// Templates that are not rendered, by their file.
    pub left_out: BTreeSet<String>,
}

pub struct Workspace<'a> {
    pub chart: &'a ChartTree<'a>,
    pub scan: &'a Scan<'a>,
    pub texts: &'a Cache<Text>,
    pub repairs: &'a Repairs,
    /// The files of the templates to render. The others are emptied.
    pub wanted: &'a BTreeSet<&'a str>,
    /// The named templates that answer `lookup`, which finds nothing without a cluster.
    pub lookup: Option<&'a [String]>,
    pub has_digest: bool,
}

impl Workspace<'_> {
    /// Writes the chart to the folder `chart`.
    pub fn write(&self, scratch: &Scratch) -> Result<()> {
        self.write_package(self.chart.top, "chart", scratch, &mut 0)?;
        let stubs: Vec<String> = stubbed_names(self.chart, self.scan)
            .iter()
            .map(|name| format!("{{{{ define {name:?} }}}}{{{{ end }}}}"))
            .collect();
        let definitions = stubs.iter().chain(self.lookup.unwrap_or_default());
        for (index, text) in in_files(definitions).iter().enumerate() {
            let path = format!("chart/templates/_crdlint-{index}.tpl");
            scratch.write(&path, text.as_bytes())?;
        }
        Ok(())
    }

    fn write_package(
        &self,
        package: &Package,
        folder: &str,
        scratch: &Scratch,
        written: &mut u64,
    ) -> Result<()> {
        let mut write = |path: &str, bytes: &[u8]| {
            *written += bytes.len() as u64;
            if *written > limits::CHART_BYTES {
                return Err(Error::input(
                    &package.metadata.file,
                    limits::too_large("the chart", limits::CHART_BYTES),
                ));
            }
            scratch.write(&format!("{folder}/{path}"), bytes).map(drop)
        };
        write("Chart.yaml", self.metadata(package).to_string().as_bytes())?;
        for (path, file) in &package.files {
            if path.starts_with("templates/") {
                let text = Text::read(file, self.texts)?;
                let emptied = path.ends_with("NOTES.txt")
                    || (yields_manifests(path) && !self.wanted.contains(file.name.as_str()));
                if emptied && !text.defines.is_empty() {
                    let name = base_name(path);
                    write(
                        &format!("{}_crdlint_{name}", &path[..path.len() - name.len()]),
                        self.rewrite(&text.text).as_bytes(),
                    )?;
                }
                // An emptied template stays, since others include it for a checksum.
                let rewritten = if emptied {
                    String::new()
                } else {
                    self.rewrite(&text.text)
                };
                if rewritten == text.text {
                    // Helm sees the bytes that it would see in the chart, whatever their encoding.
                    write(path, &file.bytes()?)?;
                } else {
                    write(path, rewritten.as_bytes())?;
                }
            } else if self.is_read(path) {
                write(path, &file.bytes()?)?;
            }
        }
        let missing: BTreeSet<_> = package
            .metadata
            .dependencies
            .iter()
            .filter(|d| package.vendored(d).is_none())
            .map(|d| &d.name)
            .collect();
        for (index, name) in missing.into_iter().enumerate() {
            let stub = json!({"apiVersion": "v2", "name": name, "version": "0.0.0"});
            write(
                &format!("charts/stub{index}/Chart.yaml"),
                stub.to_string().as_bytes(),
            )?;
        }
        let mut subcharts = package.subcharts.iter().enumerate();
        subcharts.try_for_each(|(index, subchart)| {
            self.write_package(
                subchart,
                &format!("{folder}/charts/{index}"),
                scratch,
                written,
            )
        })
    }

    fn is_read(&self, path: &str) -> bool {
        match path {
            "values.yaml" => true,
            // `.helmignore` has been applied, and a schema may refer to the network.
            "Chart.yaml" | "Chart.lock" | "requirements.yaml" | "requirements.lock"
            | ".helmignore" | "values.schema.json" => false,
            _ if is_in_crds_dir(path) => self.scan.templates.iter().any(|template| {
                template.may_read(path) && self.wanted.contains(template.file.name.as_str())
            }),
            _ => self.scan.templates.iter().any(|template| {
                !template.traits.reads.is_empty()
                    && self.wanted.contains(template.file.name.as_str())
            }),
        }
    }

    fn metadata(&self, package: &Package) -> Json {
        let mut metadata = package
            .metadata
            .raw
            .as_object()
            .cloned()
            .unwrap_or_default();
        let dependencies = package.metadata.dependencies.iter().map(|dependency| {
            let mut entry = dependency.raw.as_object().cloned().unwrap_or_default();
            // Outside the range, Helm would ignore the alias.
            entry.extend(
                package
                    .vendored(dependency)
                    .is_none()
                    .then(|| ("version".into(), json!("0.0.0"))),
            );
            Json::Object(entry)
        });
        metadata.insert("dependencies".into(), dependencies.collect());
        if self.has_digest && std::ptr::eq(package, self.chart.top) {
            let version = package
                .metadata
                .version
                .split('+')
                .next()
                .unwrap_or_default();
            metadata.insert("version".into(), format!("{version}+{DIGEST}").into());
        }
        if self.repairs.drop_kube_version {
            metadata.remove("kubeVersion");
        }
        Json::Object(metadata)
    }

    fn rewrite(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if self.repairs.lenient {
            text = replace_calls(&text, "required", 1, |_| "default \"placeholder\"".into());
            text = replace_calls(&text, "fail", 0, |_| "and \"\"".into());
        }
        if self.lookup.is_some() {
            text = replace_calls(&text, "lookup", 4, |arguments| {
                format!(
                    "(include \"crdlint.lookup\" (list {}) | fromJson)",
                    arguments.join(" ")
                )
            });
        }
        text
    }
}

/// Spreads definitions over as few files as Helm's limit on their size allows.
fn in_files<'a>(definitions: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut files: Vec<String> = Vec::new();
    for definition in definitions {
        match files.last_mut() {
            Some(file) if (file.len() + definition.len()) as u64 <= LARGEST_FILE => {
                file.push_str(definition)
            }
            _ => files.push(definition.clone()),
        }
    }
    files
}

/// The named templates that an unvendored dependency would have to define.
pub fn stubbed_names(chart: &ChartTree, scan: &Scan) -> BTreeSet<String> {
    if chart.top.unvendored().is_empty() {
        return BTreeSet::new();
    }
    let included = scan
        .templates
        .iter()
        .flat_map(|template| &template.traits.includes);
    included
        .filter(|name| !scan.defines.contains_key(*name) && !name.contains("/templates/"))
        .cloned()
        .collect()
}
