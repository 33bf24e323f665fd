//! What those who deploy with Flux or Argo CD have to do, from the forecast for each.

use std::collections::BTreeSet;

use crate::escape::markdown_code;
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdHazard, Forecast, Hazard};
use crate::model::deployment::{Deployment, ReleaseChange};
use crate::report::{DeployerKind, Outcome};
use crate::schema::apiserver::ANNOTATION_BYTES;
use crate::words::all_of;

/// A line for each of the `controllers` that needs one. `has_steps` tells whether Helm's users have any.
pub fn lines(
    comparison: &Comparison,
    controllers: &[DeployerKind],
    has_steps: bool,
) -> Vec<String> {
    let mut lines = Vec::new();
    for controller in controllers {
        let sentences = match controller {
            DeployerKind::Flux if has_steps => vec![for_flux(comparison).into()],
            DeployerKind::Argocd => for_argo_cd(comparison, has_steps),
            DeployerKind::Flux | DeployerKind::Helm => continue,
        };
        if !sentences.is_empty() {
            lines.push(format!("- {}: {}", controller.title(), sentences.join(" ")));
        }
    }
    lines
}

/// The hazards under any values, each with its outcome.
fn forecast(comparison: &Comparison, deployment: Deployment) -> Vec<(Hazard, Outcome)> {
    let mut hazards = Vec::new();
    for evaluation in &comparison.evaluations {
        if let Some(upgrade) = &evaluation.upgrade {
            let forecast = Forecast::new(
                upgrade,
                &evaluation.hazards,
                deployment,
                &ReleaseChange::Upgrade,
            );
            hazards.extend(forecast.hazards);
        }
    }
    hazards
}

/// Whether a version goes, so that objects may have to be rewritten whoever applies the CRD.
fn needs_migration(hazard: &Hazard) -> bool {
    matches!(
        hazard,
        Hazard::Crd(
            _,
            CrdHazard::StoredVersionDropped(_) | CrdHazard::FormerVersionDropped(_)
        )
    )
}

fn for_flux(comparison: &Comparison) -> &'static str {
    let needs_steps = |deployment| {
        forecast(comparison, deployment)
            .iter()
            .any(|(hazard, outcome)| needs_migration(hazard) || *outcome >= Outcome::Stale)
    };
    let flux = Deployment::of(DeployerKind::Flux);
    if needs_steps(flux.with_crds(true)) {
        "it needs these steps too, so suspend the HelmRelease until they are done. \
         `crdlint plan --no-helm` writes them without the `helm upgrade`."
    } else if needs_steps(flux) {
        "set `.spec.upgrade.crds: CreateReplace` in the HelmRelease, and it applies the CRDs for you."
    } else {
        "with helm-controller 1.5 or later, it needs none of these steps."
    }
}

fn for_argo_cd(comparison: &Comparison, has_steps: bool) -> Vec<String> {
    let hazards = forecast(comparison, Deployment::of(DeployerKind::Argocd));
    let ends_in = |wanted| {
        let found = hazards
            .iter()
            .filter(move |(_, outcome)| *outcome == wanted);
        found.map(|(hazard, _)| hazard)
    };
    let deleted: BTreeSet<&str> = ends_in(Outcome::Deletes).filter_map(Hazard::crd).collect();
    let fails =
        ends_in(Outcome::Fails).any(|it| !matches!(it, Hazard::Crd(_, CrdHazard::TooLarge)));
    let mut sentences = Vec::new();
    if !deleted.is_empty() {
        sentences.push(format!(
            "**each sync deletes {} with all its objects**, since it makes a Helm hook anew, and `Prune=false` does \
             not stop that. Keep such a CRD out of the Application, and apply it separately.",
            all_of(deleted.into_iter().map(markdown_code))
        ));
    } else if fails || hazards.iter().any(|(hazard, _)| needs_migration(hazard)) {
        sentences.push(
            "a sync can fail without these steps, so turn automatic sync off until they are done."
                .into(),
        );
    } else if hazards
        .iter()
        .any(|(it, _)| matches!(it, Hazard::Crd(_, CrdHazard::NotOwned)))
    {
        sentences.push("it needs none of these steps. As with `--skip-crds`, `skipCrds` does not leave out a CRD that is a template.".into());
    } else if has_steps {
        sentences.push(
            "it needs none of these steps, and applies the CRDs unless `skipCrds` is set.".into(),
        );
    }
    if needs_server_side_apply(comparison, has_steps) {
        sentences.push("A CRD of this size needs the sync option `ServerSideApply=true`.".into());
    }
    // Argo CD does not track CRDs, unless a chart gives them the label that it tracked by before 3.0.
    if ends_in(Outcome::Orphaned).any(|it| matches!(it, Hazard::Crd(_, CrdHazard::Deleted))) {
        sentences.push(
            "It leaves a CRD that the chart drops, unless it tracks by label and the CRD has \
             `app.kubernetes.io/instance`; `Prune=false` guards that one."
                .into(),
        );
    }
    sentences
}

/// Where a plain upgrade will do, only a CRD that has just outgrown the limit is news.
fn needs_server_side_apply(comparison: &Comparison, has_steps: bool) -> bool {
    let upgrades = comparison.evaluations.iter().flat_map(|it| &it.upgrade);
    upgrades.flat_map(|upgrade| &upgrade.crds).any(|crd| {
        let [was, is] = [&crd.old, &crd.wanted].map(|side| {
            side.as_ref()
                .is_some_and(|it| it.source.json_bytes > ANNOTATION_BYTES)
        });
        is && crd.differs() && !crd.is_applied_by_job() && (has_steps || !was)
    })
}
