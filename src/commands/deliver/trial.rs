//! Renders the chart as the edits would leave it, and holds it to crdlint's own rules before anything is written.

use super::holder::PlacedEdit;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::File;
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::upgrade::{self, Hazard, ReleaseHazard};
use crate::model::chart::{CrdJob, Form, Shipped};
use crate::model::inventory::Inventory;
use crate::output::deliver::Way;
use crate::report::{Delivery, Level};

/// Why the way does not work for the chart, if it does not. `files` are the names of those in the `crds/` that it is for.
pub fn objection(
    chart: &Chart,
    way: Way,
    files: &[&str],
    edits: &[PlacedEdit],
    settings: &RenderSettings,
) -> Result<Option<String>> {
    let mut edited = chart.files.clone();
    for (place, edit) in edits {
        edited.loaded.remove(place);
        if !edit.after.is_empty() {
            let file = File::in_memory(edit.name.clone(), edit.after.clone().into_bytes());
            edited.loaded.insert(place.clone(), file);
        }
    }
    let edited = Chart::load(edited)?;
    let inventory = render::of_charts(Some(chart), &edited, settings, Scope::Everything)?;
    if inventory
        .new
        .left_out
        .iter()
        .any(|it| it.ends_with(way.file()))
    {
        return Ok(Some(format!("{} does not render", way.file())));
    }
    let crds = inventory
        .old
        .crds
        .iter()
        .filter(|it| files.contains(&it.file.as_str()));
    for shipped in crds {
        if let Some(objection) = of_crd(shipped, way, chart, &inventory)? {
            return Ok(Some(objection));
        }
    }
    let faults = |chart| render::values_faults(chart, settings);
    let known = faults(chart)?.len();
    if let Some(fault) = faults(&edited)?.into_iter().nth(known) {
        return Ok(Some(format!(
            "{} would refuse the new values: at {}, {}",
            fault.file, fault.path, fault.cause
        )));
    }
    let evaluation = Evaluation::new(&inventory, &VersionLabels::default())?;
    let is_keep =
        |path: &Option<String>, version: &Option<String>| path.is_none() && version.is_none();
    if let Some(change) = evaluation
        .changes
        .iter()
        .find(|it| !is_keep(&it.path, &it.version))
    {
        return Ok(Some(format!(
            "Helm's templates would alter {}: {}",
            change.crd, change.message
        )));
    }
    let is_caused = |hazard: &&Hazard| match hazard {
        Hazard::Install(fault) => fault.is_new(),
        Hazard::Release(
            ReleaseHazard::NearSizeLimit { .. } | ReleaseHazard::PastSizeLimit { .. },
        ) => way != Way::Guard,
        _ => false,
    };
    let mut findings = evaluation
        .hazards
        .iter()
        .filter(is_caused)
        .filter_map(upgrade::describe);
    Ok(findings
        .find(|it| it.level > Level::Note)
        .map(|it| it.message))
}

fn of_crd(
    shipped: &Shipped,
    way: Way,
    chart: &Chart,
    inventory: &Inventory,
) -> Result<Option<String>> {
    let crd = &shipped.crd;
    let name = &crd.name;
    let after = Vec::from_iter(inventory.new.variants(name));
    let has_job = after.iter().any(|it| it.job == CrdJob::Runs);
    Ok(match way {
        _ if shipped.source.legacy_api => {
            Some(format!("{name} is written as apiextensions.k8s.io/v1beta1"))
        }
        Way::Templates if shipped.delivery != Delivery::CrdsDir => Some(format!(
            "a template of the chart reads {} already",
            shipped.file
        )),
        Way::Templates if shipped.form != Form::PlainFile => {
            Some(format!("{} holds other objects beside CRDs", shipped.file))
        }
        Way::Templates if let Some(file) = render::maker_of(&chart.package, crd)? => Some(format!(
            "{file} makes an object of the kind {}, on which a first install would fail once its CRD is a template",
            crd.names.kind
        )),
        Way::Templates if !after.iter().any(|it| it.delivery == Delivery::Template) => Some(
            format!("a template cannot read {name} from {}", shipped.file),
        ),
        Way::Job if shipped.enabled && !has_job => Some(format!(
            "a template cannot read {name} from {}",
            shipped.file
        )),
        Way::Guard if has_job => Some(format!(
            "a Job of the chart applies {name}, and a guard would stop the upgrade before that"
        )),
        Way::Templates | Way::Job | Way::Guard => None,
    })
}
