//! What fails a first install, though an upgrade may work.

use super::fault::{Fault, FaultKind};
use crate::model::chart::{Contents, Form, HookEvent, Operation, Resource, Shipped, members};
use crate::report::Delivery;
use crate::schema::crd::Crd;
use crate::yaml::Json;

pub fn faults(chart: &Contents) -> Vec<Fault> {
    let mut faults = Vec::new();
    for shipped in chart.enabled_crds() {
        let mut objects = chart.resources.iter().filter(|it| it.is_of(&shipped.crd));
        let is_early = |it: &&Resource| {
            !it.is_hook()
                || (it.runs_at(HookEvent::Pre(Operation::Install))
                    && shipped.delivery == Delivery::Template)
        };
        if comes_with_release(shipped, chart) {
            let kind = FaultKind::BesideItsCrd(shipped.crd.names.kind.clone());
            faults.extend(
                objects
                    .find(is_early)
                    .map(|it| Fault::of_resource(kind, it)),
            );
        } else if let Some(object) = objects.find(|it| !it.is_hook()) {
            faults.extend(
                blocked(object, &shipped.crd, chart).map(|it| Fault::of_resource(it, object)),
            );
        }
    }
    if let Some(label) = &chart.version_label {
        faults.push(Fault {
            subject: label.key.clone(),
            ..Fault::of_file(FaultKind::VersionInLabel(label.key.clone()), &label.file)
        });
    }
    faults
}

/// Whether a template is the only way in which the CRD is created. How a build ships a plain file is a guess.
fn comes_with_release(shipped: &Shipped, chart: &Contents) -> bool {
    let is_template = |it: &Shipped| {
        matches!(it.delivery, Delivery::Template | Delivery::Hook) && it.form == Form::Extracted
    };
    chart
        .variants(&shipped.crd.name)
        .filter(|it| it.enabled)
        .all(is_template)
}

fn blocked(object: &Resource, crd: &Crd, chart: &Contents) -> Option<FaultKind> {
    let is_own_service = |hook: &Json| {
        let name = &hook["clientConfig"]["service"]["name"];
        chart
            .resources
            .iter()
            .any(|it| it.kind == "Service" && *name == *it.name)
    };
    let blocks = |hook: &Json| is_own_service(hook) && is_asked_about(hook, object, crd);
    let mut configurations = chart
        .resources
        .iter()
        .filter(|it| it.kind.ends_with("WebhookConfiguration") && !it.is_hook());
    let configuration = configurations.find(|it| members(&it.body["webhooks"]).any(blocks))?;
    Some(FaultKind::BlockedBy {
        webhook: configuration.label(),
        // It has a place for neither kind, and sorts such by their names.
        with_helm3: configuration.kind < object.kind,
    })
}

/// Whether a create of the object surely fails if the webhook does not answer.
fn is_asked_about(hook: &Json, object: &Resource, crd: &Crd) -> bool {
    let lists =
        |list: &Json, name: &str| members(list).any(|it| it == name || it == "*" || it == "*/*");
    let matches = |rule: &Json| {
        lists(&rule["operations"], "CREATE")
            && lists(&rule["apiGroups"], &crd.group)
            && lists(&rule["apiVersions"], object.api().1)
            && lists(&rule["resources"], &crd.names.plural)
    };
    let selects_all = |key: &str| hook[key].as_object().is_none_or(|it| it.is_empty());
    hook["failurePolicy"] != "Ignore"
        && members(&hook["rules"]).any(matches)
        && ["objectSelector", "namespaceSelector"]
            .into_iter()
            .all(selects_all)
        && members(&hook["matchConditions"]).next().is_none()
}
