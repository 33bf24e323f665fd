//! One run of `helm template`, and the objects that it prints.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use rayon::prelude::*;

use super::origin;
use super::scan::Template;
use super::workspace::{Repairs, Workspace};
use super::{Renderer, Settings};
use crate::error::{Error, Result};
use crate::input::chart::{Resource, Shipped, SizeLimit};
use crate::input::tools::process::{self, ProcessLimits};
use crate::input::tools::scratch::Scratch;
use crate::limits;
use crate::report::Delivery;
use crate::schema::crd;
use crate::yaml::{self, Node};

/// What to render.
#[derive(Default, Clone)]
pub struct Job<'a> {
    /// The files of the templates.
    pub wanted: BTreeSet<&'a str>,
    /// Set after the user's values.
    pub settings: Vec<String>,
    pub api_versions: Vec<String>,
    pub is_upgrade: bool,
    pub lookup: Option<String>,
}

#[derive(Debug, Default, Clone)]
pub struct Rendered {
    pub crds: Vec<Shipped>,
    /// The template of each of `crds`.
    pub templates: Vec<String>,
    pub resources: Vec<Resource>,
    /// All that Helm printed.
    pub text: String,
}

impl Renderer<'_> {
    /// Renders a job. The inner error is what Helm said of the chart.
    pub(super) fn run(
        &self,
        job: &Job,
        repairs: &Repairs,
    ) -> Result<std::result::Result<Rendered, String>> {
        let scratch = Scratch::new()?;
        let wanted = job
            .wanted
            .iter()
            .copied()
            .filter(|file| !repairs.left_out.contains(*file))
            .collect();
        let (chart, scan, texts, lookup) =
            (self.chart, self.scan, self.texts, job.lookup.as_deref());
        Workspace {
            chart,
            scan,
            texts,
            repairs,
            wanted: &wanted,
            lookup,
        }
        .write(&scratch)?;

        let Settings {
            values,
            kube_version,
            release,
            namespace,
            timeout_seconds,
        } = self.settings;
        let mut helm = process::helm();
        helm.args([
            "template",
            &format!("--namespace={namespace}"),
            &format!("--kube-version={kube_version}"),
        ]);
        for (index, file) in values.files.iter().enumerate() {
            helm.arg("--values")
                .arg(scratch.write(&format!("values-{index}.yaml"), file.text()?.as_bytes())?);
        }
        helm.args(
            values
                .settings
                .iter()
                .chain(&job.settings)
                .map(|setting| format!("--set={setting}")),
        );
        let is_api = |api: &&String| {
            api.chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '/' | '-'))
        };
        helm.args(
            job.api_versions
                .iter()
                .filter(is_api)
                .map(|api| format!("--api-versions={api}")),
        );
        helm.args(["--api-versions", super::CRD_API]);
        helm.args(job.is_upgrade.then_some("--is-upgrade"))
            .env_remove("HELM_DEBUG");
        helm.args(["--", release]).arg(scratch.path().join("chart"));

        let label = format!("helm template of {}", self.chart.top.metadata.file);
        let bounds = ProcessLimits {
            time: Some(Duration::from_secs(*timeout_seconds)),
            memory: Some(limits::RENDER_BYTES),
        };
        match process::run(&mut helm, &label, bounds)? {
            Ok(output) => self
                .read(String::from_utf8_lossy(&output).into_owned())
                .map(Ok),
            Err(complaint) => {
                let error = complaint
                    .split_once("Error: ")
                    .map_or(complaint.as_str(), |(_, error)| error);
                let error = error.replace("Use --debug flag to render out invalid YAML", "");
                Ok(Err(error
                    .replace(&*scratch.path().to_string_lossy(), "")
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")))
            }
        }
    }

    fn read(&self, text: String) -> Result<Rendered> {
        let templates: HashMap<&str, &Template> = self
            .scan
            .templates
            .iter()
            .map(|template| (template.source.as_str(), template))
            .collect();
        let pieces: Vec<_> = text
            .split("---\n# Source: ")
            .filter_map(|piece| piece.split_once('\n'))
            .collect();
        let size_limit = SizeLimit::new(&self.chart.top.metadata.file);
        let parts = pieces.par_iter().map(|&(source, body)| {
            size_limit.take(0)?;
            let template = templates.get(source);
            let file = template.map_or(source, |template| &template.file.name);
            let unreadable = |error: Error| {
                Error::input(
                    file,
                    format!("renders to YAML that cannot be read: {error}"),
                )
            };
            let mut part = Rendered::default();
            for document in yaml::objects("line", body).map_err(unreadable)? {
                size_limit.take(document.mappings())?;
                if crd::is_crd(&document) {
                    let mut shipped = self.locate(document, source, file, body);
                    shipped.subchart = template.and_then(|template| template.subchart.alias_path());
                    part.crds.push(shipped);
                    part.templates.push(source.into());
                } else {
                    part.resources.push(Resource::read(&document, source, file));
                }
            }
            Ok(part)
        });
        let mut whole = Rendered::default();
        for part in parts.collect::<Vec<Result<Rendered>>>() {
            let part = part?;
            whole.crds.extend(part.crds);
            whole.templates.extend(part.templates);
            whole.resources.extend(part.resources);
        }
        Ok(Rendered { text, ..whole })
    }

    /// Reads a rendered CRD with the lines of the text that it was made from, or with none.
    fn locate(&self, mut document: Node, source: &str, file: &str, body: &str) -> Shipped {
        let origin = origin::of(&self.origins, source, &document, body);
        if origin
            .and_then(|origin| {
                origin.with_document(|written| document.take_lines_from(Some(&written), 0))
            })
            .is_none()
        {
            document.take_lines_from(None, 0);
        }
        let shipped = Shipped::read(document, origin.map_or(file, |origin| origin.file));
        templated(Shipped {
            always_kept: shipped.kept && origin.is_some_and(origin::Origin::always_keeps),
            ..shipped
        })
    }
}

/// Sets the delivery of a CRD that comes from a template.
pub fn templated(mut shipped: Shipped) -> Shipped {
    shipped.delivery = if shipped.hooks.is_empty() {
        Delivery::Template
    } else {
        Delivery::Hook
    };
    shipped
}
