//! Runs `helm template`, to find templated CRDs and other resources.

mod gates;
mod helm;
pub mod inventory;
mod lookup;
mod origin;
pub mod scan;
mod skip;
mod template;
mod variants;
mod workspace;

use std::collections::BTreeSet;

pub use helm::Rendered;
pub use lookup::secret_data;
pub use template::COMPUTED;

use crate::error::{Error, Result};
use crate::input::chart::cache::Cache;
use crate::input::chart::values::Overrides;
use crate::input::chart::{ChartTree, Contents};
use crate::input::cluster::ClusterState;
use crate::schema::crd::Crd;
use crate::{limits, words};
use helm::Job;
use scan::{Scan, Template, Text};
use workspace::Repairs;

/// Every current cluster lists this, and Helm without a cluster does not.
pub const CRD_API: &str = "apiextensions.k8s.io/v1/CustomResourceDefinition";

/// How many failing templates are left out one by one before all that yield no CRD are.
const SINGLE_OMISSIONS: usize = 3;

#[derive(Debug, Clone)]
pub struct Settings {
    pub values: Overrides,
    /// Always passed, since the default differs between Helm 3 and 4.
    pub kube_version: String,
    pub release: String,
    pub namespace: String,
    pub timeout_seconds: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            values: Overrides::default(),
            kube_version: "1.34.0".into(),
            release: "release-name".into(),
            namespace: "default".into(),
            timeout_seconds: limits::RENDER_SECONDS,
        }
    }
}

pub struct Renderer<'a> {
    chart: &'a ChartTree<'a>,
    scan: &'a Scan<'a>,
    origins: Vec<origin::Origin<'a>>,
    texts: &'a Cache<Text>,
    settings: &'a Settings,
}

/// A render of a fresh install.
pub struct Install<'a> {
    pub rendered: Rendered,
    job: Job<'a>,
    repairs: Repairs,
}

impl<'a> Renderer<'a> {
    pub fn new(
        chart: &'a ChartTree<'a>,
        scan: &'a Scan<'a>,
        texts: &'a Cache<Text>,
        settings: &'a Settings,
    ) -> Self {
        Self {
            chart,
            scan,
            origins: origin::all(scan),
            texts,
            settings,
        }
    }

    /// Renders a fresh install, and adds what it gives to `contents`, which holds the CRDs of `crds/`.
    pub fn install(&self, crds_only: bool, contents: &mut Contents) -> Result<Install<'a>> {
        let chosen = self
            .scan
            .templates
            .iter()
            .filter(|template| !crds_only || template.may_yield_crd || template.is_crd_job());
        // Helm installs `crds/` before it renders.
        let api_versions = contents
            .crds
            .iter()
            .filter(|shipped| shipped.enabled)
            .flat_map(|shipped| apis(&shipped.crd))
            .collect();
        let job = Job {
            wanted: chosen.map(|template| template.file.name.as_str()).collect(),
            api_versions,
            ..Job::default()
        };
        let stubbed = workspace::stubbed_names(self.chart, self.scan);
        if !stubbed.is_empty() && !job.wanted.is_empty() {
            contents.remarks.push(format!(
                "rendered as empty, since no vendored chart defines them: {}",
                words::some_of(stubbed, 3)
            ));
        }
        let mut repairs = Repairs::default();
        let rendered = self.run_with_repairs(&job, &mut repairs, &mut contents.remarks)?;
        self.add_crds(&rendered, &job, &repairs, contents)?;
        contents.left_out = self
            .sources(&repairs.left_out.iter().map(String::as_str).collect())
            .map(Into::into)
            .collect();
        contents.resources = if crds_only {
            Vec::new()
        } else {
            rendered.resources.clone()
        };
        Ok(Install {
            rendered,
            job,
            repairs,
        })
    }

    /// What an upgrade from `state` renders, if that can differ from a fresh install.
    pub fn upgrade(
        &self,
        install: &Install<'a>,
        state: &ClusterState,
        remarks: &mut Vec<String>,
    ) -> Result<Option<Rendered>> {
        let api_versions: Vec<String> = state
            .crds
            .values()
            .flat_map(|live| apis(&live.crd))
            .collect();
        let has_output = |template: &Template| {
            install.rendered.templates.contains(&template.source)
                || install
                    .rendered
                    .resources
                    .iter()
                    .any(|r| r.template == template.source)
        };
        let may_differ = |template: &&Template| {
            let traits = &template.traits;
            let asks_for_own_api = traits.asks_apis.iter().any(|api| match api {
                Some(api) => api_versions.contains(api) && !install.job.api_versions.contains(api),
                None => template.may_yield_crd,
            });
            let random_secret = traits.random && traits.holds_secret && has_output(template);
            (traits.asks_operation || traits.looks_up || asks_for_own_api || random_secret)
                && template.subchart.enabled
        };
        let chosen: Vec<&Template> = self.scan.templates.iter().filter(may_differ).collect();
        let rendered_before = |file: &&str| {
            install.job.wanted.contains(file) && !install.repairs.left_out.contains(*file)
        };
        let wanted: BTreeSet<&str> = chosen
            .iter()
            .map(|template| template.file.name.as_str())
            .filter(rendered_before)
            .collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let lookup = chosen.iter().any(|template| template.traits.looks_up);
        let lookup = lookup
            .then(|| lookup::template(state, &self.settings.release, &self.settings.namespace));
        let mut repairs = install.repairs.clone();
        let job = Job {
            wanted,
            api_versions,
            is_upgrade: true,
            lookup,
            settings: Vec::new(),
        };
        let mut rendered = self.run_with_repairs(&job, &mut repairs, remarks)?;

        let done = job
            .wanted
            .iter()
            .copied()
            .filter(|file| !repairs.left_out.contains(*file))
            .collect();
        let done: BTreeSet<&str> = self.sources(&done).collect();
        let before = &install.rendered;
        for (shipped, template) in before
            .crds
            .iter()
            .zip(&before.templates)
            .filter(|(_, template)| !done.contains(template.as_str()))
        {
            rendered.crds.push(shipped.clone());
            rendered.templates.push(template.clone());
        }
        rendered.resources.extend(
            before
                .resources
                .iter()
                .filter(|resource| !done.contains(resource.template.as_str()))
                .cloned(),
        );
        Ok(Some(rendered))
    }

    /// The names that Helm gives to the templates in these files.
    fn sources(&self, files: &BTreeSet<&str>) -> impl Iterator<Item = &'a str> + use<'a> {
        let templates = self
            .scan
            .templates
            .iter()
            .filter(|template| files.contains(template.file.name.as_str()));
        templates
            .map(|template| template.source.as_str())
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// Renders, and after each failure mends the copy in the mildest way that answers Helm's complaint.
    fn run_with_repairs(
        &self,
        job: &Job,
        repairs: &mut Repairs,
        remarks: &mut Vec<String>,
    ) -> Result<Rendered> {
        let mut omissions = 0;
        loop {
            if job
                .wanted
                .iter()
                .all(|file| repairs.left_out.contains(*file))
            {
                return Ok(Rendered::default());
            }
            let complaint = match self.run(job, repairs)? {
                Ok(rendered) => return Ok(rendered),
                Err(complaint) => complaint,
            };
            let named = self
                .scan
                .templates
                .iter()
                .filter_map(|template| Some((complaint.find(&template.source)?, template)));
            let culprit = named
                .min_by_key(|(at, template)| (*at, std::cmp::Reverse(template.source.len())))
                .map(|(_, template)| template);
            let brief: String = complaint.chars().take(240).collect();
            let may_go = |template: &Template| {
                !template.may_yield_crd && !repairs.left_out.contains(&template.file.name)
            };
            if complaint.contains("requires kubeVersion") && !repairs.drop_kube_version {
                repairs.drop_kube_version = true;
                remarks.push(format!(
                    "kubeVersion was set aside; --kube-version picks another version ({brief})"
                ));
            } else if complaint.starts_with("execution error") && !repairs.lenient {
                repairs.lenient = true;
                remarks.push(format!(
                    "required values were given placeholders and `fail` was skipped ({brief})"
                ));
            } else if let Some(culprit) =
                culprit.filter(|culprit| may_go(culprit) && !complaint.starts_with("parse error"))
            {
                omissions += 1;
                let all = omissions > SINGLE_OMISSIONS;
                let going = self.scan.templates.iter().filter(|template| {
                    may_go(template) && (all || template.source == culprit.source)
                });
                let going: Vec<String> = going.map(|template| template.file.name.clone()).collect();
                repairs.left_out.extend(going);
                remarks.push(match all {
                    true => {
                        "more templates failed, so only those that can yield a CRD were rendered"
                            .into()
                    }
                    false => format!(
                        "{} was left out, since it does not render ({brief})",
                        culprit.file.name
                    ),
                });
            } else {
                let file = culprit.map_or(&self.chart.top.metadata.file, |template| {
                    &template.file.name
                });
                return Err(Error::input(
                    file,
                    format!("helm template fails: {complaint}"),
                ));
            }
        }
    }
}

/// What `.Capabilities.APIVersions` lists for a CRD.
fn apis(crd: &Crd) -> Vec<String> {
    let served = crd
        .versions
        .iter()
        .filter(|version| version.served)
        .map(|version| format!("{}/{}", crd.group, version.name));
    served
        .flat_map(|api| [format!("{api}/{}", crd.names.kind), api])
        .collect()
}
