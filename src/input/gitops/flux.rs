//! Flux's HelmRelease, in every API version.

use sha2::{Digest, Sha256};

use super::checkout::resolve;
use super::deployed::{DeployedFolder, FoundPins};
use super::documents::{Documents, chart_of_template};
use super::kustomize::NOT_PRUNED;
use super::object_index::{ObjectIndex, ObjectReference};
use super::pin::{
    HelmOptions, HelmReleaseIdentity, PinnedChart, PinnedVersion, Rollout, unread_keys,
};
use super::values::PinValues;
use super::variables::UNREAD_VARIABLES;
use super::{placeholder, post_render};
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::join;
use crate::model::substitution;
use crate::report::DeployerKind;
use crate::yaml::Located;

/// The keys under which values are likely to have the revision of a source.
const REVISION_KEYS: [&str; 5] = ["tag", "semver", "commit", "digest", "version"];

/// The keys of a HelmRelease that are read, or have no bearing on its CRDs.
const SPEC_KEYS: &str = "chart chartRef interval timeout suspend releaseName targetNamespace storageNamespace dependsOn \
    maxHistory serviceAccountName persistentClient driftDetection install upgrade test rollback uninstall values valuesFrom \
    postRenderers commonMetadata kubeConfig healthCheckExprs waitStrategy";
const UPGRADE_KEYS: &str = "crds timeout remediation strategy disableWait disableWaitForJobs disableHooks cleanupOnFail \
    disableOpenAPIValidation disableSchemaValidation disableTakeOwnership preserveValues chartNameChangeStrategy \
    serverSideApply force";
/// The longest name that Helm takes for a release.
const LONGEST_NAME: usize = 53;

/// A HelmRelease in the build `root`.
pub struct HelmRelease<'a> {
    pub object: &'a Located,
    pub root: &'a str,
    pub index: &'a ObjectIndex<'a>,
    pub documents: &'a Documents<'a>,
}

/// The name of the Helm release, and the namespace that it is rendered for.
pub fn release_of(object: &Located) -> (String, Option<&str>) {
    let spec = &object["spec"];
    let target = spec["targetNamespace"].text();
    let name = match (spec["releaseName"].text(), target) {
        (Some(name), _) => name.into(),
        (None, Some(target)) => format!("{target}-{}", object.name()),
        (None, None) => object.name().into(),
    };
    let name = match name.get(..40) {
        Some(start) if name.len() > LONGEST_NAME && !placeholder::is_unresolved(&name) => {
            format!("{start}-{}", hex::encode(&Sha256::digest(&name)[..6]))
        }
        _ => name,
    };
    (name, target.or(object.namespace()))
}

/// For a Flux Kustomization that applies a release of another repository, which may hold CRDs.
pub fn of_remote_manifests(
    object: &Located,
    root: &str,
    index: &ObjectIndex,
) -> Option<PinnedChart> {
    let reference = &object["spec"]["sourceRef"];
    let source = index.find(&ObjectReference {
        root,
        from: object,
        kind: reference.kind(),
        name: reference["name"].text()?,
        namespace: reference["namespace"].text(),
    });
    let revision = revision(source.ok()?, &["commit", "digest", "semver", "tag"]);
    let name = reference["name"]
        .text()
        .filter(|it| *it != "flux-system" && !revision.is_null())?;
    let why = format!(
        "the manifests of the {} {name} are not read",
        reference.kind()
    );
    let release = Rollout::plain(object.name(), Deployment::of(DeployerKind::Flux));
    Some(PinnedChart::new(
        PinFormat::Copy,
        root,
        PinnedVersion::new(name, Err(why), revision, revision),
        release,
    ))
}

impl<'a> HelmRelease<'a> {
    pub fn add_to(&self, found: &mut FoundPins) {
        let spec = &self.object["spec"];
        let reference = &spec["chartRef"];
        let mut template = &spec["chart"]["spec"];
        let chart = if self.is_of_helm_operator() {
            of_helm_operator(&spec["chart"])
        } else if let Some(chart) = self.of_unwritten_chart() {
            Some(chart)
        } else if reference.is_null() {
            self.of_template(self.object, template, found)
        } else {
            match self.find(self.object, reference) {
                Ok(source) if source.kind() == "HelmChart" => {
                    template = &source["spec"];
                    self.of_template(source, template, found)
                }
                Ok(source) if source.kind() == "OCIRepository" => {
                    Some(of_oci_repository(source).or_watching(self.documents, &REVISION_KEYS))
                }
                Ok(source) => Some(unresolved(
                    reference,
                    format!("the chart comes from a {}", source.kind()),
                )),
                Err(why) => Some(unresolved(reference, why)),
            }
        };
        let Some(chart) = chart else {
            return;
        };
        // The version may be written in the release or in its source, and either may be a chart's template.
        let inputs = [&*self.object.file, &chart.file]
            .into_iter()
            .filter_map(|file| chart_of_template(self.documents.checkout, file))
            .map(String::from)
            .collect();
        let storage = spec["storageNamespace"].text().or(self.object.namespace());
        found.pins.push(PinnedChart {
            format: PinFormat::HelmRelease,
            root: self.root.into(),
            file: self.object.file.to_string(),
            chart: chart
                .or_watching(self.documents, &["version"])
                .filled_from(inputs),
            release: self.rollout(template),
            is_off: false,
            helm_release: Some(HelmReleaseIdentity {
                name: self.object.name().into(),
                storage_namespace: storage.map(Into::into),
                is_pruned: self.object[NOT_PRUNED].is_null()
                    && self.object["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"]
                        .text()
                        != Some("disabled"),
            }),
            is_deployer_assumed: false,
        });
    }

    /// Flux 1 ran Helm as it is.
    fn is_of_helm_operator(&self) -> bool {
        self.object.api().0 == "helm.fluxcd.io"
    }

    /// For a template that names no chart, since an action adds that.
    fn of_unwritten_chart(&self) -> Option<PinnedVersion> {
        self.documents.template(&self.object.file)?;
        let spec = &self.object["spec"];
        let template = &spec["chart"]["spec"];
        if !template["chart"].or(&spec["chartRef"]["name"]).is_null() {
            return None;
        }
        let place = [template, &spec["chart"], &spec["chartRef"], spec]
            .into_iter()
            .find(|it| it.line > 0)?;
        Some(PinnedVersion::new(
            self.object.name(),
            Err("the HelmRelease's chart is filled in by a template".into()),
            &template["version"],
            place,
        ))
    }

    fn find(&self, from: &'a Located, reference: &'a Located) -> Result<&'a Located, String> {
        self.index.find(&ObjectReference {
            root: self.root,
            from,
            kind: reference.kind(),
            name: reference["name"].text().unwrap_or_default(),
            namespace: reference["namespace"].text(),
        })
    }

    /// From the `spec` of a HelmChart, or its template in a HelmRelease. A chart of this very repository is no pin.
    fn of_template(
        &self,
        holder: &'a Located,
        template: &'a Located,
        found: &mut FoundPins,
    ) -> Option<PinnedVersion> {
        let name = template["chart"].text()?;
        let reference = &template["sourceRef"];
        let source = self.find(holder, reference);
        if reference.kind() == "HelmRepository" {
            let address = source.map(|source| source["spec"]["url"].text().unwrap_or_default());
            return Some(PinnedVersion::new(
                name,
                address,
                &template["version"],
                &template["chart"],
            ));
        }
        if let Some(path) = resolve("", name)
            && self
                .documents
                .checkout
                .paths
                .contains(&join(&path, "Chart.yaml"))
        {
            let mut values = PinValues::default();
            for file in template["valuesFiles"].texts() {
                values.add_file(self.documents.checkout, file, resolve("", file));
            }
            let rollout = self.rollout(&Located::default());
            found.folders.push(DeployedFolder {
                path,
                generated: None,
                rollout: Rollout {
                    values: values.under(&rollout.values),
                    ..rollout
                },
            });
            return None;
        }
        let revision = source.map_or(&template["version"], |source| {
            revision(source, &["commit", "name", "semver", "tag", "branch"])
        });
        let why = format!(
            "the chart comes from a {}, and is not published for `helm pull`",
            reference.kind()
        );
        let chart = PinnedVersion::new(name, Err(why), revision, &template["chart"]);
        Some(chart.or_watching(self.documents, &REVISION_KEYS))
    }

    fn rollout(&self, template: &Located) -> Rollout {
        let spec = &self.object["spec"];
        let mut values = PinValues::default();
        values.chart_files = template["valuesFiles"]
            .texts()
            .chain(template["valuesFile"].text())
            .map(Into::into)
            .collect();
        values.replaces_defaults = !template["valuesFiles"].items().is_empty();
        for entry in spec["valuesFrom"].items() {
            self.add_values_from(entry, &mut values);
        }
        values.add(&spec["values"]);
        values.name_template(self.documents, &self.object.file, spec.line);
        values.name_placeholders(|text| {
            substitution::variable(text).is_some() || placeholder::has_mask(text)
        });
        values.watch(&self.object[UNREAD_VARIABLES]);
        let (name, namespace) = release_of(self.object);
        let deployment = if self.is_of_helm_operator() {
            Deployment::of(DeployerKind::Helm)
        } else {
            Deployment::of_helm_release(spec)
        };
        Rollout {
            name,
            namespace: namespace.map(Into::into),
            values,
            deployment,
            options: self.options(template),
        }
    }

    fn options(&self, template: &Located) -> HelmOptions {
        let spec = &self.object["spec"];
        let upgrade = &spec["upgrade"];
        let unread = [
            unread_keys(spec, ".spec.", SPEC_KEYS),
            unread_keys(upgrade, ".spec.upgrade.", UPGRADE_KEYS),
        ];
        HelmOptions {
            reuses_values: upgrade["preserveValues"].is_true(),
            skips_schema: upgrade["disableSchemaValidation"].is_true(),
            skips_hooks: upgrade["disableHooks"].is_true(),
            ignores_missing_files: template["ignoreMissingValuesFiles"].is_true(),
            renames_in_place: upgrade["chartNameChangeStrategy"].text() == Some("InPlaceUpdate"),
            post_renderers: post_render::of_helm_release(spec),
            unread_keys: unread.concat(),
            ..HelmOptions::default()
        }
    }

    fn add_values_from(&self, entry: &'a Located, values: &mut PinValues) {
        let name = entry["name"].text().unwrap_or_default();
        let key = entry["valuesKey"].text().unwrap_or("values.yaml");
        if entry.kind() != "ConfigMap" {
            if let Ok(secret) = self.find(self.object, entry) {
                values.watch(secret["stringData"][key].or(&secret["data"][key]));
            }
            return values.leave_out(format!("those in the Secret {name} are not read"));
        }
        let is_set_inline = |path: &str| self.object["spec"]["values"][path].spelled().is_some();
        match (
            self.find(self.object, entry)
                .map(|found| &found["data"][key]),
            entry["targetPath"].text(),
        ) {
            (Err(why), _) => values.leave_out(why),
            (Ok(data), _) if data.is_null() => values.leave_out(format!(
                "the key {key} of the ConfigMap {name} cannot be read"
            )),
            // Flux merges the inline values last, and only below the top does that leave this one alone.
            (Ok(_), Some(path)) if is_set_inline(path) => {}
            (Ok(data), Some(path)) if entry["literal"].is_true() => {
                values.set_string(path, data.text().unwrap_or_default())
            }
            (Ok(data), Some(path)) => values.set(path, data.text().unwrap_or_default().trim_end()),
            (Ok(data), None) => values.add(data),
        }
    }
}

fn of_helm_operator(chart: &Located) -> Option<PinnedVersion> {
    let name = chart["name"].or(&chart["path"]).text()?;
    let address = chart["repository"]
        .text()
        .ok_or("the chart comes from git".into());
    Some(PinnedVersion::new(
        name,
        address,
        chart["version"].or(&chart["ref"]),
        chart,
    ))
}

fn of_oci_repository(source: &Located) -> PinnedVersion {
    let spec = &source["spec"];
    let address = spec["url"].text().unwrap_or_default();
    let revision = revision(source, &["digest", "semver", "tag"]);
    let pulled = PinnedVersion::in_registry(address, revision, &spec["url"]);
    let tag = &spec["ref"]["tag"];
    if spec["ref"]["digest"].is_null() || tag.is_null() {
        return pulled;
    }
    // The digest decides what is pulled, and the tag beside it is what people read.
    PinnedVersion {
        origin: pulled.origin,
        ..PinnedVersion::in_registry(address, tag, tag)
    }
}

/// The first of `keys` that the `ref` of a source has.
fn revision<'a>(source: &'a Located, keys: &[&str]) -> &'a Located {
    let reference = &source["spec"]["ref"];
    let values = keys.iter().map(|key| &reference[key]);
    values.reduce(Located::or).unwrap_or(reference)
}

fn unresolved(reference: &Located, why: String) -> PinnedVersion {
    PinnedVersion::new(
        reference["name"].text().unwrap_or_default(),
        Err(why),
        &Located::default(),
        reference,
    )
}
