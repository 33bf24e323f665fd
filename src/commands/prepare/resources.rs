//! Which steps on other resources the cluster really needs, and the files that they work from.

use rayon::prelude::*;
use serde_json::json;

use crate::cluster::{Run, Stop};
use crate::commands::installation::Installation;
use crate::error::Result;
use crate::judge::objects::own::MissingFields;
use crate::judge::upgrade::commands::TAKE_BACK_CHART;
use crate::judge::upgrade::{
    Pods, Refusal, ResourceRef, ResourceStep, Step, Upgrade, owns_volumes,
};
use crate::model::cluster::Owner;
use crate::model::values::merge;
use crate::yaml::Json;

/// The labels that the server gives a Job's pods.
const JOB_LABELS: [&str; 4] = [
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

#[derive(Default)]
pub struct Confirmed {
    pub steps: Vec<Step>,
    /// By name.
    pub files: Vec<(String, String)>,
    /// The live form of what is going to be overwritten or deleted.
    pub to_save: Vec<Json>,
}

pub struct Resources<'a> {
    pub installation: &'a Installation<'a>,
    pub upgrade: &'a Upgrade,
    pub missing: &'a [MissingFields],
}

impl Resources<'_> {
    pub fn confirm(&self, steps: &[Step]) -> Run<Confirmed> {
        let Installation {
            cluster, namespace, ..
        } = self.installation;
        let planned = steps.iter().filter_map(|step| match step {
            Step::Resource(resource, step) => Some((resource, step)),
            _ => None,
        });
        let planned: Vec<(&ResourceRef, &ResourceStep)> = planned.collect();
        let groups: Vec<_> = planned.chunk_by(|one, other| one.0 == other.0).collect();
        let live_form = |group: &&[(&ResourceRef, _)]| {
            group
                .first()
                .map_or(Ok(None), |it| cluster.resource(it.0, namespace))
        };
        let live: Vec<Option<Json>> = groups.par_iter().map(live_form).collect::<Result<_>>()?;
        let mut confirmed = Confirmed::default();
        for (group, live) in groups.iter().zip(&live) {
            for &(resource, step) in *group {
                self.add(resource, step, live.as_ref(), &mut confirmed)?;
            }
        }
        confirmed.files.dedup();
        confirmed.to_save.dedup();
        confirmed
            .files
            .extend(self.take_back_chart(&confirmed.steps)?);
        Ok(confirmed)
    }

    fn add(
        &self,
        resource: &ResourceRef,
        step: &ResourceStep,
        live: Option<&Json>,
        confirmed: &mut Confirmed,
    ) -> Run {
        let Installation {
            name, namespace, ..
        } = self.installation;
        let rendered = self.upgrade.after.iter().find(|it| resource.is(it));
        let body = rendered.map(|it| it.body.clone()).unwrap_or_default();
        let (file, to_save) = match (step, live.map(|it| (it, Owner::of(it, name, namespace)))) {
            (_, Some((_, Owner::Other(_)))) => return Ok(()),
            (ResourceStep::RemakeHook, _) if self.installation.release.is_some() => {
                (Some(body), None)
            }
            (ResourceStep::RemakeHook, _) | (_, None) => return Ok(()),
            (ResourceStep::Keep | ResourceStep::TakeBack, _) => (None, None),
            (ResourceStep::Adopt, Some((live, owner)))
                if owner == Owner::Nobody || is_hook(live) =>
            {
                (None, None)
            }
            (ResourceStep::Overwrite, Some((live, _))) if is_hook(live) => {
                (Some(self.over(body, live)), Some(live))
            }
            (ResourceStep::RestoreHook, Some((live, Owner::ThisRelease))) => {
                (Some(self.over(body, live)), Some(live))
            }
            (ResourceStep::Recreate(pods), Some((live, _)))
                if self.is_refused(resource, body, live)? =>
            {
                if *pods == Pods::Go && owns_volumes(live) {
                    let refusal = Refusal::RecreationDeletesVolumes(resource.label.clone());
                    confirmed.steps.push(Step::Refuse(refusal));
                }
                (None, Some(live))
            }
            (ResourceStep::Resend, _) => {
                let fields = self.missing.iter().find(|it| resource.is(&it.resource));
                (fields.map(MissingFields::patch), None)
            }
            (
                ResourceStep::Adopt
                | ResourceStep::Overwrite
                | ResourceStep::RestoreHook
                | ResourceStep::Recreate(_),
                _,
            ) => return Ok(()),
        };
        confirmed
            .steps
            .push(Step::Resource(resource.clone(), step.clone()));
        confirmed
            .files
            .extend(file.map(|it| (resource.file_name(), it.to_string())));
        confirmed.to_save.extend(to_save.cloned());
        Ok(())
    }

    /// `kubectl replace` would take away what controllers have added.
    fn over(&self, mut body: Json, live: &Json) -> Json {
        for key in ["finalizers", "ownerReferences"] {
            if !self.installation.is_server_side && live["metadata"][key].is_array() {
                merge(&mut body, json!({"metadata": {key: live["metadata"][key]}}));
            }
        }
        body
    }

    /// Whether the server refuses to update it, since a field can never change.
    fn is_refused(&self, resource: &ResourceRef, mut body: Json, live: &Json) -> Run<bool> {
        if resource.kind == "Job" {
            let labels = &live["spec"]["template"]["metadata"]["labels"];
            let given = JOB_LABELS.into_iter().filter(|key| labels[key].is_string());
            let labels: Json = given.map(|key| (key, labels[key].clone())).collect();
            let template = json!({"metadata": {"labels": labels}});
            merge(
                &mut body,
                json!({"spec": {"selector": live["spec"]["selector"], "template": template}}),
            );
        }
        let namespace = resource
            .namespace
            .as_ref()
            .unwrap_or(&self.installation.namespace);
        let arguments = [
            "replace",
            "--dry-run=server",
            &format!("--namespace={namespace}"),
        ];
        match self.installation.cluster.kubectl.send(&arguments, &body)? {
            Ok(_) => Ok(false),
            Err(said) if said.is_immutable() => Ok(true),
            Err(said) => Err(Stop::unchanged(format!(
                "the server refuses {}: {}",
                resource.label, said.message
            ))),
        }
    }

    /// Helm can fail to roll back to a resource that left the release and is still in the cluster. So this chart records
    /// a revision with the present manifest and the name of each such resource.
    fn take_back_chart(&self, steps: &[Step]) -> Result<Vec<(String, String)>> {
        let mut stubs = String::new();
        for step in steps {
            if let Step::Resource(it, ResourceStep::TakeBack) = step {
                let metadata = json!({"name": it.name, "namespace": it.namespace.as_deref().unwrap_or_default()});
                let stub =
                    json!({"apiVersion": it.api_version, "kind": it.kind, "metadata": metadata});
                stubs += &format!("\n---\n{stub}\n");
            }
        }
        if stubs.is_empty() {
            return Ok(Vec::new());
        }
        let Installation { cluster, name, .. } = self.installation;
        let manifest = cluster.manifest(name)?.unwrap_or_default();
        let about =
            |name| json!({"apiVersion": "v2", "name": name, "version": "0.0.0"}).to_string();
        let invalid = json!({"name": "NOT_A_NAME", "annotations": {"helm.sh/hook": "pre-upgrade"}});
        let stop = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": invalid});
        // Helm stores a subchart's output, and not also its files.
        let files = [
            ("Chart.yaml", about(TAKE_BACK_CHART)),
            ("charts/content/Chart.yaml", about("content")),
            ("charts/content/manifest", manifest + &stubs),
            (
                "charts/content/templates/all.yaml",
                r#"{{ .Files.Get "manifest" }}"#.into(),
            ),
            ("charts/content/templates/stop.yaml", stop.to_string()),
        ];
        Ok(files
            .map(|(path, text)| (format!("{TAKE_BACK_CHART}/{path}"), text))
            .into())
    }
}

fn is_hook(live: &Json) -> bool {
    live["metadata"]["annotations"]["helm.sh/hook"].is_string()
}
