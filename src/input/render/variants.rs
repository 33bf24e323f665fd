//! The CRDs that the given values do not render: those behind other values, and those that a Job applies.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Renderer;
use super::gates::Gates;
use super::helm::{Job, Rendered, templated};
use super::origin::{Origin, OriginKind};
use super::workspace::Repairs;
use crate::error::{Error, Result};
use crate::input::chart::crds_dir::is_in_crds_dir;
use crate::input::chart::{Contents, Shipped, SizeLimit};
use crate::report::Delivery;

/// The most renders that are spent on other values.
const ATTEMPTS: usize = 32;

impl Renderer<'_> {
    /// Adds the CRDs of `rendered` to `contents`, and then those that other values give.
    pub(super) fn add_crds(
        &self,
        rendered: &Rendered,
        base: &Job,
        repairs: &Repairs,
        contents: &mut Contents,
    ) -> Result<()> {
        let mut crds = rendered.crds.clone();
        let (mut single, mut combined) = (Vec::new(), Vec::new());
        for template in self
            .scan
            .templates
            .iter()
            .filter(|template| template.may_yield_crd)
        {
            let gates = Gates::of(template, self.scan, self.chart.values()?);
            for (shipped, _) in crds
                .iter_mut()
                .zip(&rendered.templates)
                .filter(|(_, source)| **source == template.source)
            {
                shipped.gates = [template.subchart.gates.as_slice(), &gates.on].concat();
            }
            let mounting = if template.subchart.enabled {
                &[]
            } else {
                template.subchart.gates.as_slice()
            };
            let with =
                |settings: &[String]| ([mounting, settings].concat(), template.file.name.as_str());
            single.extend((!template.subchart.enabled).then(|| with(&[])));
            single.extend(
                gates
                    .off
                    .iter()
                    .chain(&gates.alternatives)
                    .map(|setting| with(std::slice::from_ref(setting))),
            );
            for extra in gates.alternatives.iter().map(Some).chain([None]) {
                let all: Vec<String> = gates.off.iter().chain(extra).cloned().collect();
                combined.extend((all.len() > 1).then(|| with(&all)));
            }
            contents.gate_keys.extend(gates.keys);
        }
        contents.crds.extend(crds);

        self.try_settings(single, base, repairs, contents)?;
        if self
            .origins
            .iter()
            .any(|origin| self.is_unmatched(origin, contents))
        {
            self.try_settings(combined, base, repairs, contents)?;
        }
        for origin in self
            .origins
            .iter()
            .filter(|origin| origin.has_conditional_parts())
        {
            let written =
                origin.with_document(|document| templated(Shipped::read(document, origin.file)));
            contents.written.extend(written.map(|shipped| Shipped {
                enabled: false,
                unrendered: true,
                ..shipped
            }));
        }
        self.add_unrendered(rendered, contents)
    }

    /// Whether no render has given this text, from its own file or from a copy of it.
    fn is_unmatched(&self, origin: &Origin, contents: &Contents) -> bool {
        is_unseen(origin, contents)
            && self
                .origins
                .iter()
                .all(|other| other.text != origin.text || is_unseen(other, contents))
    }

    fn try_settings(
        &self,
        mut attempts: Vec<(Vec<String>, &str)>,
        base: &Job,
        repairs: &Repairs,
        contents: &mut Contents,
    ) -> Result<()> {
        attempts.sort();
        let jobs = attempts.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
            Some(Job {
                settings: alike.first()?.0.clone(),
                wanted: alike.iter().map(|(_, file)| *file).collect(),
                ..base.clone()
            })
        });
        let mut jobs: Vec<Job> = jobs.collect();
        if jobs.len() > ATTEMPTS {
            contents.remarks.push(format!(
                "only {ATTEMPTS} of {} settings that may switch CRDs were tried",
                jobs.len()
            ));
            jobs.truncate(ATTEMPTS);
        }
        // Switching a part on often makes its values required.
        let repairs = Repairs {
            lenient: true,
            ..repairs.clone()
        };
        let results: Vec<_> = jobs
            .par_iter()
            .with_max_len(1)
            .map(|job| self.run(job, &repairs))
            .collect::<Result<_>>()?;
        for (job, result) in jobs.iter().zip(results) {
            // Settings that the chart cannot render with are not ones that users have.
            for mut shipped in result.map(|rendered| rendered.crds).unwrap_or_default() {
                if !contents
                    .crds
                    .iter()
                    .any(|known| is_same_variant(known, &shipped))
                {
                    (shipped.enabled, shipped.gates) = (false, job.settings.clone());
                    contents.crds.push(shipped);
                }
            }
        }
        Ok(())
    }

    /// Reads the CRDs that no render gave from their text, so that none goes unread.
    fn add_unrendered(&self, rendered: &Rendered, contents: &mut Contents) -> Result<()> {
        let has_job = self
            .scan
            .templates
            .iter()
            .any(|template| template.is_crd_job());
        let job_runs = self.scan.templates.iter().any(|template| {
            template.is_crd_job()
                && rendered
                    .resources
                    .iter()
                    .any(|resource| resource.template == template.source)
        });
        let mut unswitched = BTreeSet::<&str>::new();
        let unseen: Vec<_> = self
            .origins
            .iter()
            .filter(|origin| is_unseen(origin, contents))
            .collect();
        let unmatched: BTreeSet<&str> = unseen
            .iter()
            .filter(|origin| self.is_unmatched(origin, contents))
            .map(|origin| origin.file)
            .collect();
        let size_limit = SizeLimit::new(&self.chart.top.metadata.file);
        let read = |origin: &&Origin| {
            origin
                .with_document(|document| {
                    size_limit
                        .take(document.mappings())
                        .map(|()| Shipped::read(document, origin.file))
                })
                .transpose()
        };
        let read: Vec<_> = unseen.par_iter().map(read).collect::<Result<_>>()?;
        for (origin, shipped) in unseen.into_iter().zip(read) {
            let cause = "holds a CRD that none of the tried values render; give values that do, with -f or --set";
            let mut shipped = templated(shipped.ok_or_else(|| Error::input(origin.file, cause))?);
            shipped.subchart = origin.subchart.alias_path();
            if has_job && matches!(origin.place, OriginKind::DataFile(_)) {
                let shipped_otherwise = contents
                    .crds
                    .iter()
                    .any(|known| known.enabled && known.crd.name == shipped.crd.name);
                (shipped.delivery, shipped.enabled) =
                    (Delivery::Other, job_runs && !shipped_otherwise);
            } else {
                (shipped.enabled, shipped.unrendered) = (false, true);
                unswitched.extend(unmatched.get(origin.file));
            }
            contents.crds.push(shipped);
        }
        if !unswitched.is_empty() {
            let files = crate::words::some_of(unswitched, 3);
            contents
                .remarks
                .push(format!("no values were found that render {files}, so the text was compared as it is written"));
        }
        Ok(())
    }
}

fn is_unseen(origin: &Origin, contents: &Contents) -> bool {
    let is_this = |known: &Shipped| {
        known.file == origin.file && origin.name.is_none_or(|name| name == known.crd.name)
    };
    !matches!(origin.place, OriginKind::DataFile(path) if is_in_crds_dir(path))
        && !contents.crds.iter().any(is_this)
}

fn is_same_variant(known: &Shipped, found: &Shipped) -> bool {
    let (one, other) = (&known.crd, &found.crd);
    (
        &one.name,
        &known.file,
        known.delivery,
        one.webhook.is_some(),
    ) == (
        &other.name,
        &found.file,
        found.delivery,
        other.webhook.is_some(),
    ) && (&one.names, one.namespaced, &one.versions)
        == (&other.names, other.namespaced, &other.versions)
}
