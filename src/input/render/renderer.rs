//! One run of `helm template`, and the objects that it prints.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use rayon::prelude::*;

use super::inputs::Inputs;
use super::origin::{self, Origin};
use super::scan::{Scan, Template};
use super::settings::RenderSettings;
use super::workspace::{Repairs, Workspace};
use crate::error::{Error, Result};
use crate::input::chart::{ChartTree, SizeLimit};
use crate::input::tools::helm::{self, HelmError, HelmReply, TemplateRun};
use crate::input::tools::scratch::Scratch;
use crate::model::chart::{Resource, Setting, Shipped};
use crate::model::inventory::CRD_API;
use crate::schema::crd::{self, Crd};
use crate::yaml::{self, Node};

const VALUES_TEMPLATE: &str = "{apiVersion: v1, kind: Values, metadata: {name: values}, values: {{ toJson .Values | toJson }} }";

pub struct Renderer<'a> {
    pub chart: &'a ChartTree<'a>,
    pub scan: &'a Scan<'a>,
    pub origins: Vec<Origin<'a>>,
    pub settings: &'a RenderSettings,
}

/// What to render.
#[derive(Debug, Default, Clone)]
pub struct Job<'a> {
    /// The files of the templates.
    pub wanted: BTreeSet<&'a str>,
    /// Set after the user's values.
    pub settings: Vec<Setting>,
    pub api_versions: Vec<String>,
    pub is_upgrade: bool,
    /// The named templates that answer `lookup`.
    pub lookup: Option<Vec<String>>,
    /// Whether to print one more object, whose `values` is the merged values as JSON.
    pub prints_values: bool,
    /// Whether the chart's version gets a `+DIGEST`, as it does under Flux.
    pub has_digest: bool,
}

#[derive(Debug, Default, Clone)]
pub struct Rendered {
    pub crds: Vec<RenderedCrd>,
    pub resources: Vec<Resource>,
    /// All that Helm printed.
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct RenderedCrd {
    pub shipped: Shipped,
    /// As Helm names it after `# Source:`.
    pub template: String,
}

impl<'a> Renderer<'a> {
    pub fn new(chart: &'a ChartTree<'a>, scan: &'a Scan<'a>, settings: &'a RenderSettings) -> Self {
        Self {
            chart,
            scan,
            origins: origin::all(scan),
            settings,
        }
    }

    pub fn run(&self, job: &Job, repairs: &Repairs) -> HelmReply<Rendered> {
        let reply = match &self.settings.replies {
            Some(replies) => {
                replies.get(self.request(job, repairs)?, || self.template(job, repairs))
            }
            None => self.template(job, repairs),
        };
        match reply? {
            Ok(text) => self.read(text).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// A digest of all that [`Self::template`] depends on.
    fn request(&self, job: &Job, repairs: &Repairs) -> Result<Vec<u8>> {
        let RenderSettings {
            values,
            kube_version,
            release,
            namespace,
            ..
        } = self.settings;
        let request = (job, repairs, &values.settings);
        let target = (kube_version, release, namespace);
        let mut inputs = Inputs::of_package(self.chart.top);
        inputs.texts.push(format!("{request:?} {target:?}"));
        inputs.files.extend(values.files.iter().cloned());
        inputs.digest()
    }

    fn template(&self, job: &Job, repairs: &Repairs) -> HelmReply<String> {
        let scratch = Scratch::new()?;
        let wanted = job
            .wanted
            .iter()
            .copied()
            .filter(|file| !repairs.left_out.contains(*file))
            .collect();
        let workspace = Workspace {
            chart: self.chart,
            scan: self.scan,
            texts: &self.settings.caches.texts,
            repairs,
            wanted: &wanted,
            lookup: job.lookup.as_deref(),
            has_digest: job.has_digest,
        };
        workspace.write(&scratch)?;
        if job.prints_values {
            scratch.write(
                "chart/templates/crdlint-values.yaml",
                VALUES_TEMPLATE.as_bytes(),
            )?;
        }

        let values = &self.settings.values;
        let mut values_files = Vec::new();
        for (index, file) in values.files.iter().enumerate() {
            values_files
                .push(scratch.write(&format!("values-{index}.yaml"), file.text()?.as_bytes())?);
        }
        let run = TemplateRun {
            chart: &scratch.path().join("chart"),
            release: &self.settings.release,
            namespace: &self.settings.namespace,
            kube_version: self.settings.kube_version_for_helm(),
            values_files,
            settings: values
                .settings
                .iter()
                .cloned()
                .chain(job.settings.iter().map(Setting::to_string))
                .collect(),
            api_versions: job
                .api_versions
                .iter()
                .chain(&self.settings.api_versions)
                .map(String::as_str)
                .chain([CRD_API])
                .collect(),
            is_upgrade: job.is_upgrade,
            timeout: Duration::from_secs(self.settings.timeout_seconds),
        };
        match helm::template(
            &run,
            &format!("helm template of {}", self.chart.top.metadata.file),
        )? {
            Ok(text) => Ok(Ok(text)),
            Err(refusal) => {
                let message = refusal
                    .message
                    .replace(&*scratch.path().to_string_lossy(), "");
                Ok(Err(HelmError { message, ..refusal }))
            }
        }
    }

    /// The names that Helm gives to the templates in the chosen files.
    pub fn sources(&self, is_chosen: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let chosen = self
            .scan
            .templates
            .iter()
            .filter(|template| is_chosen(&template.file.name));
        chosen.map(|template| template.source.clone()).collect()
    }

    fn read(&self, text: String) -> Result<Rendered> {
        let templates: HashMap<&str, &Template> = self
            .scan
            .templates
            .iter()
            .map(|template| (template.source.as_str(), template))
            .collect();
        let pieces: Vec<_> = helm::by_template(&text).collect();
        let size_limit = SizeLimit::new(&self.chart.top.metadata.file);
        let read = |&(source, body): &(&str, &str)| {
            self.read_piece(source, templates.get(source).copied(), body, &size_limit)
        };
        // Collected first, so that of several errors the same one is always shown.
        let parts: Vec<Result<Rendered>> = pieces.par_iter().map(read).collect();
        let mut crds = Vec::new();
        let mut resources = Vec::new();
        for part in parts {
            let part = part?;
            crds.extend(part.crds);
            resources.extend(part.resources);
        }
        Ok(Rendered {
            crds,
            resources,
            text,
        })
    }

    /// Reads what Helm printed below one `# Source:`.
    fn read_piece(
        &self,
        source: &str,
        template: Option<&Template>,
        body: &str,
        size_limit: &SizeLimit,
    ) -> Result<Rendered> {
        size_limit.take(0)?;
        let file = template.map_or(source, |template| &template.file.name);
        let unreadable = |error: Error| {
            Error::input(
                file,
                format!("renders to YAML that cannot be read: {error}"),
            )
        };
        let mut part = Rendered::default();
        let documents = yaml::objects_as_written("line", body);
        for (document, repeated_key) in documents.map_err(|error| unreadable(error.into()))? {
            size_limit.take(document.mappings())?;
            if crd::is_crd(&document) {
                let subchart = template.and_then(|template| template.subchart.alias_path());
                let shipped = Shipped {
                    subchart,
                    repeated_key,
                    ..self.locate(document, source, file, body)
                };
                part.crds.push(RenderedCrd {
                    shipped,
                    template: source.into(),
                });
            } else {
                part.resources.push(Resource::read(&document, source, file));
            }
        }
        Ok(part)
    }

    /// Reads a rendered CRD with the lines of the text that it was made from, or with none.
    fn locate(&self, mut document: Node, source: &str, file: &str, body: &str) -> Shipped {
        let origin = origin::of(&self.origins, source, &document, body);
        let located = origin.and_then(|origin| {
            origin.with_document(|written| document.take_lines_from(Some(&written), 0))
        });
        if located.is_none() {
            document.take_lines_from(None, 0);
        }
        let shipped = Shipped::read(document, origin.map_or(file, |origin| origin.file));
        let keep_is_written_out = shipped.is_kept() && origin.is_some_and(Origin::always_keeps);
        shipped.in_template(keep_is_written_out)
    }
}

/// What `.Capabilities.APIVersions` lists for a CRD.
pub fn api_versions(crd: &Crd) -> Vec<String> {
    let mut listed = Vec::new();
    for version in crd.versions.iter().filter(|version| version.served) {
        listed.push(format!("{}/{}/{}", crd.group, version.name, crd.names.kind));
        listed.push(format!("{}/{}", crd.group, version.name));
    }
    listed
}
