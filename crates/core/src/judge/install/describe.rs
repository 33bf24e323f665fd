//! A fault in words.

use super::fault::{Copies, Fault, FaultKind};
use super::jobs::CONFIG_MAP_BYTES;
use crate::judge::age::Age;
use crate::report::{Finding, Level};
use crate::rules::Rule;
use crate::schema::apiserver::ANNOTATION_BYTES;
use crate::words::some_of;

pub fn describe(fault: &Fault) -> Finding {
    let (rule, message) = in_words(&fault.kind, &fault.subject);
    let finding = Finding::new(rule, message);
    let finding = match fault.kind {
        FaultKind::JobForbidden(_) => finding
            .help("bind its account to a ClusterRole that may get, create and patch these CRDs"),
        FaultKind::JobLacks(_) => {
            finding.help("make that a hook of the same event, with a lower helm.sh/hook-weight")
        }
        _ => finding,
    };
    fault
        .age
        .told_in(finding)
        .with_level(level(fault))
        .at(&fault.file, fault.line)
        .about(&fault.subject)
}

/// Only a new fault that is sure to fail is an error. An old one that is not is no news while its CRD stays as it is.
fn level(fault: &Fault) -> Level {
    let kind = &fault.kind;
    match (fault.age, kind) {
        (Age::New, _) if kind.is_sure_to_fail() => Level::Error,
        _ if kind.is_sure_to_fail() => Level::Warning,
        (
            _,
            FaultKind::DefinedTwice {
                copies: Copies::EqualInCrdsDir,
                ..
            },
        ) if fault.age != Age::New => Level::Note,
        (Age::Touched, FaultKind::DroppedKeys(_)) | (Age::Old, _) => Level::Note,
        (Age::New | Age::Touched, _) => Level::Warning,
    }
}

fn in_words(kind: &FaultKind, subject: &str) -> (Rule, String) {
    match kind {
        FaultKind::FileTooLarge(bytes) => (
            Rule::ChartFileTooLarge,
            format!(
                "Helm does not load the chart: {subject} has {bytes} bytes, and the maximum file size is 5 MiB"
            ),
        ),
        FaultKind::DefinedTwice { other_file, copies } => {
            let consequence = match copies {
                Copies::EqualInCrdsDir => "Argo CD reports it as repeated",
                Copies::DifferentInCrdsDir => {
                    "the two differ, and Helm 3 installs the first and Helm 4 the last"
                }
                Copies::InCrdsDirAndTemplate => {
                    "helm install fails, since the one from crds/ does not belong to the release"
                }
                Copies::InTemplates => "an install with Helm 3 fails on the second",
            };
            (
                Rule::CrdDuplicate,
                format!("{subject} is defined twice, here and in {other_file}: {consequence}"),
            )
        }
        FaultKind::NameTaken {
            key,
            name,
            holder,
            is_left_over,
        } => {
            let what = if *key == "shortNames" {
                "short name"
            } else {
                key
            };
            let reason = if holder == subject {
                "the CRD in the cluster has it as another of its names, so an upgrade with --wait fails".to_owned()
            } else if *is_left_over {
                format!("{holder}, which stays in the cluster, has it already")
            } else {
                format!("{holder} asks for it too, and whichever comes second is not served")
            };
            (
                Rule::CrdNameConflict,
                format!("the API server refuses the {what} `{name}` of {subject}: {reason}"),
            )
        }
        FaultKind::DroppedKeys(keys) => {
            let keys = some_of(keys.iter().map(|key| format!("`{key}`")), 3);
            (
                Rule::CrdKeyDropped,
                format!(
                    "the API server does not store {keys} of {subject}, so Argo CD can show it as out of sync for good"
                ),
            )
        }
        FaultKind::KeepsUnknownFields { has_defaults, .. } => {
            let consequence = if *has_defaults {
                "so the API server refuses its defaults"
            } else {
                "so its objects are still not pruned"
            };
            (
                Rule::CrdKeepsUnknownFields,
                format!(
                    "{subject} leaves v1beta1, but keeps preserveUnknownFields: true in the cluster, {consequence}"
                ),
            )
        }
        FaultKind::ServiceMissing(service) => (
            Rule::ConversionServiceMissing,
            format!(
                "{subject} is converted through the Service {service}, which the chart does not have"
            ),
        ),
        FaultKind::PortMissing { service, port } => (
            Rule::ConversionServiceMissing,
            format!(
                "{subject} is converted through port {port} of the Service {service}, which has no such port"
            ),
        ),
        FaultKind::PlaceholderCaBundle => (
            Rule::ConversionCaPlaceholder,
            format!(
                "the caBundle of {subject} holds no certificate; once an injector has filled it in, writing the CRD again fails"
            ),
        ),
        FaultKind::CertificateMissing(certificate) => (
            Rule::ConversionCaMissing,
            format!(
                "the CA of {subject} is injected from the Certificate {certificate}, which the chart does not have"
            ),
        ),
        FaultKind::KeyRepeated(key) => (
            Rule::CrdKeyRepeated,
            format!("{subject} has the key `{key}` twice in one mapping, and only the last counts"),
        ),
        FaultKind::VersionInLabel(key) => (
            Rule::VersionLabelInvalid,
            format!(
                "the label {key} holds the chart's version, so the API server refuses it once Flux has added `+DIGEST`"
            ),
        ),
        FaultKind::BesideItsCrd(kind) => (
            Rule::ObjectBesideCrd,
            format!(
                "a first install fails on {subject}: Helm looks for the kind {kind} before it creates the templated CRD"
            ),
        ),
        FaultKind::BlockedBy {
            webhook,
            with_helm3,
        } => {
            let helm = if *with_helm3 { "" } else { " with Helm 4" };
            (
                Rule::WebhookBlocksObject,
                format!(
                    "a first install{helm} fails on {subject}: the webhook of {webhook} is asked about it before any pod can answer"
                ),
            )
        }
        FaultKind::JobLacks(object) => (
            Rule::CrdJobFails,
            format!("{subject} needs {object}, which Helm writes only after the Job has ended"),
        ),
        FaultKind::VersionNotServed { crd, version } => (
            Rule::ResourceInvalid,
            format!("{subject} is written in {version}, which the chart's {crd} does not serve"),
        ),
        FaultKind::ObjectRejected { crd, path, cause } => (
            Rule::ResourceInvalid,
            format!("the chart's {crd} rejects {subject}: {path} {cause}"),
        ),
        FaultKind::ObjectPruned { crd, path } => (
            Rule::ResourceInvalid,
            format!(
                "{subject} sets {path}, which the chart's {crd} does not declare: Helm 3 loses the value, and Helm 4 fails"
            ),
        ),
        FaultKind::JobConflicts(crd) => {
            let victim = crd.as_deref().unwrap_or("any changed CRD");
            (
                Rule::CrdJobFails,
                format!(
                    "{subject} applies server-side without --force-conflicts, so it meets a conflict on {victim} that Helm installed"
                ),
            )
        }
        FaultKind::JobCannotApply(crd) => (
            Rule::CrdJobFails,
            format!(
                "{subject} fails on {crd}, which is too large for `kubectl apply` without --server-side"
            ),
        ),
        FaultKind::JobForbidden(crds) => (
            Rule::CrdJobFails,
            format!(
                "{subject} may not write {}: no ClusterRole of the chart gives its account that right",
                some_of(crds, 3)
            ),
        ),
        FaultKind::ConfigMapTooLarge(bytes) => (
            Rule::ConfigMapTooLarge,
            format!(
                "the API server refuses {subject}: it holds {bytes} bytes, and the limit is {CONFIG_MAP_BYTES}"
            ),
        ),
        FaultKind::ConfigMapTooLargeToApply(bytes) => (
            Rule::ConfigMapTooLarge,
            format!(
                "{subject} has {bytes} bytes, and client-side apply, which Argo CD uses by default, takes {ANNOTATION_BYTES}"
            ),
        ),
        FaultKind::RoleLacks(crds) => (
            Rule::RoleLacksCrd,
            format!(
                "{subject} gives permission for every kind of its API group but the new {}",
                some_of(crds, 3)
            ),
        ),
    }
}
