//! The HelmChart of k3s, and the bundles of Fleet. Both run Helm as it is.

use super::checkout::resolve;
use super::deployed::{DeployedFolder, FoundPins};
use super::documents::Documents;
use super::object_index::{ObjectIndex, ObjectReference};
use super::pin::{HelmOptions, PinnedChart, PinnedVersion, Rollout, unread_keys};
use super::placeholder;
use super::values::PinValues;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{base_name, parent};
use crate::report::DeployerKind;
use crate::yaml::Located;

const HELM_CHART_KEYS: &str = "chart repo version targetNamespace createNamespace valuesContent values valuesSecrets set \
    failurePolicy takeOwnership serverSide forceConflicts bootstrap jobImage backOffLimit timeout repoCA repoCAConfigMap \
    authSecret authPassCredentials dockerRegistrySecret insecureSkipTLSVerify plainHTTP podSecurityContext securityContext \
    helmVersion";
const BUNDLE_KEYS: &str = "chart repo version releaseName values valuesFiles valuesFrom takeOwnership skipSchemaValidation \
    timeoutSeconds maxHistory atomic waitForJobs disableDNS disablePreProcess disableDependencyUpdate";

/// `None` for a chart that is written into the object.
pub fn of_helm_chart(object: &Located, root: &str, index: &ObjectIndex) -> Option<PinnedChart> {
    let spec = &object["spec"];
    let config = index.find(&ObjectReference {
        root,
        from: object,
        kind: "HelmChartConfig",
        name: object.name(),
        namespace: None,
    });
    let config = config.map(|it| it["spec"].clone()).unwrap_or_default();
    let mut values = PinValues::default();
    for part in [spec, &config] {
        values.add(&part["valuesContent"]);
        values.add(&part["values"]);
        if !part["valuesSecrets"].items().is_empty() {
            values.leave_out("those in valuesSecrets are not read");
        }
    }
    for (key, value) in spec["set"].entries() {
        values.set(key, &value.spelled().unwrap_or_default());
    }
    let on_failure = config["failurePolicy"].or(&spec["failurePolicy"]).text();
    let release = Rollout {
        name: object.name().into(),
        namespace: spec["targetNamespace"]
            .text()
            .or(object.namespace())
            .map(Into::into),
        values,
        deployment: Deployment {
            adopts: spec["takeOwnership"].is_true(),
            uninstalls_on_failure: on_failure.is_none_or(|it| it == "reinstall"),
            ..Deployment::of(DeployerKind::Helm)
        },
        options: HelmOptions {
            unread_keys: unread_keys(spec, ".spec.", HELM_CHART_KEYS),
            ..HelmOptions::default()
        },
    };
    Some(PinnedChart {
        file: object.file.to_string(),
        ..PinnedChart::new(PinFormat::K3s, root, chart(spec)?, release)
    })
}

/// From the keys `chart`, `repo` and `version`, which both formats have.
fn chart(holder: &Located) -> Option<PinnedVersion> {
    let (written, version) = (&holder["chart"], &holder["version"]);
    Some(match (written.text(), holder["repo"].text()) {
        (Some(address), _) | (None, Some(address)) if address.starts_with("oci://") => {
            PinnedVersion::in_registry(address, version, holder)
        }
        (Some(name), Some(repository)) => {
            PinnedVersion::new(name, Ok(repository), version, written)
        }
        (Some(name), None) => {
            let why = "the chart is not named by a repository and a version".into();
            PinnedVersion::new(base_name(name), Err(why), version.or(written), written)
        }
        (None, _) => return None,
    })
}

/// A pin for the bundle, and one for each target that has Helm settings of its own.
pub fn add_bundle(path: &str, bundle: &Located, documents: &Documents, found: &mut FoundPins) {
    let targets = bundle["targetCustomizations"]
        .items()
        .iter()
        .filter(|it| !it["helm"].is_null());
    for target in [&Located::default()].into_iter().chain(targets) {
        let own = target["helm"]
            .entries()
            .map(|(key, value)| (key.as_str(), value.clone()));
        let helm = own.fold(bundle["helm"].clone(), |helm, (key, value)| {
            helm.with_entry(key, Some(value))
        });
        let mut values = PinValues::default();
        for part in [&bundle["helm"], &target["helm"]] {
            values.add(&part["values"]);
            for file in part["valuesFiles"].texts() {
                values.add_file(documents.checkout, file, resolve(parent(path), file));
            }
            if !part["valuesFrom"].items().is_empty() {
                values.leave_out("those in valuesFrom are not read");
            }
        }
        values.name_placeholders(placeholder::is_unresolved);
        let release = Rollout {
            name: helm["releaseName"]
                .text()
                .unwrap_or(base_name(parent(path)))
                .into(),
            namespace: bundle["namespace"]
                .or(&bundle["defaultNamespace"])
                .text()
                .map(Into::into),
            values,
            deployment: Deployment {
                adopts: helm["takeOwnership"].is_true(),
                ..Deployment::of(DeployerKind::Helm)
            },
            options: HelmOptions {
                skips_schema: helm["skipSchemaValidation"].is_true(),
                unread_keys: unread_keys(&helm, "helm.", BUNDLE_KEYS),
                ..HelmOptions::default()
            },
        };
        let folder = resolve(parent(path), helm["chart"].text().unwrap_or_default());
        match folder.filter(|it| helm["repo"].is_null() && documents.checkout.folder(it).is_some())
        {
            Some(path) => found.folders.push(DeployedFolder {
                path,
                generated: None,
                rollout: release,
            }),
            None => {
                let root = format!("{path}#{}", target["name"].text().unwrap_or_default());
                found.pins.extend(
                    chart(&helm).map(|it| PinnedChart::new(PinFormat::Fleet, &root, it, release)),
                );
            }
        }
    }
}
