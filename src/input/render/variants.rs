//! The CRDs that the given values do not render: those behind other values, and those that a Job applies.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::carried;
use super::gates::Gates;
use super::origin::{Origin, OriginKind};
use super::renderer::{Job, Renderer};
use super::repair::Repaired;
use super::scan::Template;
use super::workspace::Repairs;
use crate::error::{Error, Result};
use crate::input::chart::SizeLimit;
use crate::model::chart::{CrdJob, Form, Operation, Setting, Shipped};
use crate::model::paths::is_in_crds_dir;
use crate::remark::{Remark, RemarkId};
use crate::report::Delivery;
use crate::words;
use crate::yaml::Node;

/// The most renders that are spent on other values.
const ATTEMPTS: usize = 32;

/// Every CRD of a chart, under any values.
#[derive(Default)]
pub struct Variants {
    pub crds: Vec<Shipped>,
    /// The text of the templated CRDs that have conditions inside their spec, in enough forms to take every branch.
    pub written: Vec<Shipped>,
    pub gate_keys: BTreeSet<String>,
    pub remarks: Vec<Remark>,
}

/// Settings to try, each with the files of the templates that it may switch.
type Attempts<'a> = BTreeMap<Vec<Setting>, BTreeSet<&'a str>>;

/// Adds to the CRDs of `crds_dir` those that `job` gave, and then those that other values give.
pub fn find<'a>(
    renderer: &Renderer<'a>,
    job: &Job<'a>,
    given: &Repaired,
    crds_dir: &[Shipped],
) -> Result<Variants> {
    let mut gates = BTreeMap::new();
    let mut single = Attempts::new();
    let mut combined = Attempts::new();
    let mut found = Variants {
        crds: crds_dir.into(),
        ..Variants::default()
    };
    for template in renderer
        .scan
        .templates
        .iter()
        .filter(|template| template.may_yield_crd)
    {
        let own = Gates::of(template, renderer.scan, renderer.chart.values()?);
        gates.insert(
            &template.source,
            [template.subchart.gates.as_slice(), &own.on].concat(),
        );
        add_attempts(&mut single, template, one_at_a_time(template, &own));
        add_attempts(&mut combined, template, all_at_once(&own));
        found.gate_keys.extend(own.keys);
    }
    for rendered in &given.rendered.crds {
        let gates = gates.get(&rendered.template).cloned().unwrap_or_default();
        found.crds.push(Shipped {
            gates,
            ..rendered.shipped.clone()
        });
    }

    // Switching a part on often makes its values required.
    let repairs = Repairs {
        lenient: true,
        ..given.repairs.clone()
    };
    found.try_settings(renderer, single, job, &repairs)?;
    if renderer
        .origins
        .iter()
        .any(|origin| found.lacks_text_of(origin, renderer))
    {
        found.try_settings(renderer, combined, job, &repairs)?;
    }
    for origin in renderer
        .origins
        .iter()
        .filter(|origin| origin.has_conditional_parts(&renderer.origins))
    {
        let read = |document: Node| as_text(Shipped::read(document, origin.file));
        found.written.extend(origin.with_each_branch(read));
    }
    found.add_unrendered(renderer, given)?;
    let carried = carried::crds(&given.rendered.resources, &found.crds)?;
    found.crds.extend(carried);
    Ok(found)
}

fn one_at_a_time(template: &Template, gates: &Gates) -> Vec<Vec<Setting>> {
    let settings = gates.off.iter().chain(&gates.alternatives);
    let mut attempts: Vec<_> = settings.map(|setting| vec![setting.clone()]).collect();
    if !template.subchart.enabled {
        attempts.push(Vec::new());
    }
    attempts
}

/// Every switch that is off, alone and with each alternative.
fn all_at_once(gates: &Gates) -> Vec<Vec<Setting>> {
    let mut attempts = vec![gates.off.clone()];
    for alternative in &gates.alternatives {
        attempts.push([gates.off.as_slice(), std::slice::from_ref(alternative)].concat());
    }
    attempts.retain(|settings| settings.len() > 1);
    attempts
}

fn add_attempts<'a>(attempts: &mut Attempts<'a>, template: &Template<'a>, more: Vec<Vec<Setting>>) {
    let subchart = template.subchart;
    let enabling: &[Setting] = if subchart.enabled {
        &[]
    } else {
        &subchart.gates
    };
    for settings in more {
        attempts
            .entry([enabling, &settings].concat())
            .or_default()
            .insert(&template.file.name);
    }
}

/// A CRD that was read from the text of its template.
fn as_text(shipped: Shipped) -> Shipped {
    Shipped {
        enabled: false,
        form: Form::TemplateText,
        ..shipped.in_template(false)
    }
}

impl Variants {
    /// Whether no render has given this CRD from its own file.
    fn lacks(&self, origin: &Origin) -> bool {
        let is_this = |known: &Shipped| {
            known.file == origin.file && origin.name.is_none_or(|name| name == known.crd.name)
        };
        let is_installed_as_it_is =
            matches!(origin.place, OriginKind::DataFile(path) if is_in_crds_dir(path));
        !is_installed_as_it_is && !self.crds.iter().any(is_this)
    }

    /// As [`Self::lacks`], and not from a copy of its file either.
    fn lacks_text_of(&self, origin: &Origin, renderer: &Renderer) -> bool {
        self.lacks(origin)
            && renderer
                .origins
                .iter()
                .all(|other| other.text != origin.text || self.lacks(other))
    }

    fn try_settings<'a>(
        &mut self,
        renderer: &Renderer,
        attempts: Attempts<'a>,
        given: &Job<'a>,
        repairs: &Repairs,
    ) -> Result<()> {
        if attempts.len() > ATTEMPTS {
            let text = format!(
                "only {ATTEMPTS} of {} settings that may switch CRDs were tried",
                attempts.len()
            );
            self.remarks
                .push(Remark::new(RemarkId::ValuesUntried, text));
        }
        let job = |(settings, wanted)| Job {
            settings,
            wanted,
            ..given.clone()
        };
        let jobs: Vec<Job> = attempts.into_iter().take(ATTEMPTS).map(job).collect();
        let replies: Vec<_> = jobs
            .par_iter()
            .with_max_len(1)
            .map(|job| renderer.run(job, repairs))
            .collect::<Result<_>>()?;
        for (job, reply) in jobs.iter().zip(replies) {
            // No user has settings with which the chart does not render.
            let Ok(rendered) = reply else { continue };
            for found in rendered.crds {
                if !self
                    .crds
                    .iter()
                    .any(|known| is_same_variant(known, &found.shipped))
                {
                    self.crds.push(Shipped {
                        enabled: false,
                        gates: job.settings.clone(),
                        ..found.shipped
                    });
                }
            }
        }
        Ok(())
    }

    /// Reads the CRDs that no render gave from their text, so that none goes unread.
    fn add_unrendered(&mut self, renderer: &Renderer, given: &Repaired) -> Result<()> {
        let jobs: Vec<&Template> = renderer
            .scan
            .templates
            .iter()
            .filter(|template| template.is_crd_job())
            .collect();
        let is_rendered = |job: &&Template| {
            given
                .rendered
                .resources
                .iter()
                .any(|resource| resource.template == job.source)
        };
        let job_runs = jobs.iter().any(is_rendered);
        let mut rendered_jobs = given.rendered.resources.iter().filter(|resource| {
            resource.kind == "Job" && jobs.iter().any(|job| job.source == resource.template)
        });
        let runs_in_upgrade = !job_runs
            || rendered_jobs.any(|job| !job.is_hook() || job.is_hook_of(Operation::Upgrade));
        let unseen: Vec<&Origin> = renderer
            .origins
            .iter()
            .filter(|origin| self.lacks(origin))
            .collect();
        let is_applied_by_job =
            |origin: &Origin| !jobs.is_empty() && matches!(origin.place, OriginKind::DataFile(_));
        let unswitched = unseen
            .iter()
            .filter(|origin| !is_applied_by_job(origin) && self.lacks_text_of(origin, renderer));
        let unswitched: BTreeSet<&str> = unswitched.map(|origin| origin.file).collect();

        let size_limit = SizeLimit::new(&renderer.chart.top.metadata.file);
        let read: Vec<Result<Shipped>> = unseen
            .par_iter()
            .map(|origin| read_text(origin, &size_limit))
            .collect();
        for (origin, shipped) in unseen.into_iter().zip(read) {
            let shipped = shipped?;
            if is_applied_by_job(origin) {
                let is_shipped_otherwise = self
                    .crds
                    .iter()
                    .any(|known| known.enabled && known.crd.name == shipped.crd.name);
                self.crds.push(Shipped {
                    delivery: Delivery::Other,
                    job: if runs_in_upgrade {
                        CrdJob::Runs
                    } else {
                        CrdJob::None
                    },
                    enabled: job_runs && !is_shipped_otherwise,
                    ..shipped
                });
            } else {
                self.crds.push(as_text(shipped));
            }
        }
        if !unswitched.is_empty() {
            let files = words::some_of(unswitched, 3);
            let text = format!(
                "no values were found that render {files}, so the text was compared as it is written"
            );
            self.remarks
                .push(Remark::new(RemarkId::ValuesUntried, text));
        }
        Ok(())
    }
}

fn read_text(origin: &Origin, size_limit: &SizeLimit) -> Result<Shipped> {
    let read = origin.with_document(|document| {
        size_limit.take(document.mappings())?;
        Ok(Shipped {
            subchart: origin.subchart.alias_path(),
            ..Shipped::read(document, origin.file)
        })
    });
    let cause =
        "holds a CRD that none of the tried values render; give values that do, with -f or --set";
    read.unwrap_or_else(|| Err(Error::input(origin.file, cause)))
}

/// Labels, annotations and certificates may differ from one render to the next.
fn is_same_variant(known: &Shipped, found: &Shipped) -> bool {
    known.file == found.file
        && known.delivery == found.delivery
        && known.crd.name == found.crd.name
        && known.crd.webhook.is_some() == found.crd.webhook.is_some()
        && known.crd.names == found.crd.names
        && known.crd.namespaced == found.crd.namespaced
        && known.crd.versions == found.crd.versions
}
