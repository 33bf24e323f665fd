//! Conversion webhooks that the server could not call.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::fault::{Fault, FaultKind};
use crate::model::chart::{Contents, Resource};
use crate::yaml::Json;

/// The Service that kubebuilder's scaffold names until kustomize replaces it.
const SCAFFOLD: (&str, &str) = ("system", "webhook-service");
const DEFAULT_PORT: u64 = 443;

pub fn faults(chart: &Contents, release: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    for shipped in chart.enabled_crds() {
        let Some(client) = shipped
            .crd
            .webhook
            .as_ref()
            .and_then(|webhook| webhook.get("clientConfig"))
        else {
            continue;
        };
        let mut found = Vec::new();
        if client["caBundle"].as_str().is_some_and(is_placeholder) {
            found.push(FaultKind::PlaceholderCaBundle);
        }
        // With one version there is nothing to convert.
        if shipped.crd.versions.len() > 1 {
            found.extend(of_service(&client["service"], chart, release));
            let source = shipped
                .crd
                .annotations
                .get("cert-manager.io/inject-ca-from");
            found.extend(source.and_then(|source| of_certificate(source, chart, release)));
        }
        faults.extend(
            found
                .into_iter()
                .map(|kind| Fault::of_crd(kind, shipped, shipped.crd.lines.of("conversion"))),
        );
    }
    faults
}

/// A bundle that is not base64 makes the CRD invalid, and an empty one is left out.
fn is_placeholder(bundle: &str) -> bool {
    STANDARD.decode(bundle).is_ok_and(|bytes| {
        !bytes.is_empty() && memchr::memmem::find(&bytes, b"-----BEGIN CERTIFICATE-----").is_none()
    })
}

fn of_service(service: &Json, chart: &Contents, release: &str) -> Option<FaultKind> {
    let name = service["name"].as_str()?;
    let namespace = service["namespace"].as_str()?;
    let services: Vec<&Resource> = chart
        .resources
        .iter()
        .filter(|resource| resource.kind == "Service")
        .collect();
    if let Some(found) = services.iter().find(|service| service.name == name) {
        let port = service["port"].as_u64().unwrap_or(DEFAULT_PORT);
        let ports = found.body["spec"]["ports"].as_array()?;
        let has_port = ports.iter().any(|offered| offered["port"] == port);
        return (!has_port).then(|| FaultKind::PortMissing {
            service: name.to_owned(),
            port,
        });
    }
    let is_missing = (namespace, name) == SCAFFOLD
        || has_all_its_services(chart)
            && !services.iter().any(|it| may_be_named(it, name, release));
    is_missing.then(|| FaultKind::ServiceMissing(format!("{namespace}/{name}")))
}

fn of_certificate(source: &str, chart: &Contents, release: &str) -> Option<FaultKind> {
    let name = source.rsplit('/').next()?;
    let mut certificates = chart.resources.iter().filter(|it| it.kind == "Certificate");
    let is_missing = has_all_its_services(chart)
        && !certificates.any(|it| it.name == name || may_be_named(it, name, release));
    is_missing.then(|| FaultKind::CertificateMissing(source.to_owned()))
}

/// False for a chart of CRDs alone, whose operator comes in another, and for one that was not rendered whole.
fn has_all_its_services(chart: &Contents) -> bool {
    let runs_something = chart.resources.iter().any(|resource| {
        matches!(
            resource.kind.as_str(),
            "Service" | "Deployment" | "StatefulSet" | "DaemonSet"
        )
    });
    runs_something && chart.left_out.is_empty() && !chart.has_unvendored_dependency
}

/// Whether an object would have `wanted` for its name in a release of another name. A CRD in `crds/` cannot follow
/// the release's name, so such charts tell their users what to call it.
fn may_be_named(service: &Resource, wanted: &str, release: &str) -> bool {
    service.name.strip_prefix(release).is_some_and(|own_part| {
        let wanted = format!("-{wanted}");
        !own_part.is_empty() && wanted.ends_with(own_part)
    })
}
