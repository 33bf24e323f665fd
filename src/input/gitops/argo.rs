//! Argo CD's Application, and the template of an ApplicationSet.

use super::checkout::resolve;
use super::deployed::{DeployedFolder, FoundPins, GeneratedFolders};
use super::documents::{Documents, chart_of_template};
use super::pin::{HelmOptions, PinnedChart, PinnedVersion, Rollout, unread_keys};
use super::placeholder;
use super::values::PinValues;
use crate::model::config::Glob;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{base_name, join, parent};
use crate::version;
use crate::yaml::Located;

/// The keys under `helm` that are read, or have no bearing on CRDs.
const HELM_KEYS: &str = "releaseName valueFiles values valuesObject parameters fileParameters skipCrds skipSchemaValidation \
    skipTests ignoreMissingValueFiles kubeVersion apiVersions namespace passCredentials version";

/// An Application or an ApplicationSet in the build `root`.
pub struct Application<'a> {
    pub object: &'a Located,
    pub root: &'a str,
    pub documents: &'a Documents<'a>,
}

/// `sources` overrides `source`, and the dry source of a hydrator stands in for that.
pub fn sources(spec: &Located) -> &[Located] {
    match spec["sources"].items() {
        [] => std::slice::from_ref(spec["sourceHydrator"]["drySource"].or(&spec["source"])),
        several => several,
    }
}

/// The name under which Helm renders one of an Application's sources.
pub fn release_name<'a>(application: &'a Located, source: &'a Located) -> &'a str {
    let name = source["helm"]["releaseName"].text();
    name.unwrap_or(application.name())
}

impl Application<'_> {
    pub fn add_to(&self, found: &mut FoundPins) {
        let sources = sources(&self.application()["spec"]);
        if let Some((chart, source)) = self.of_unwritten_source(sources) {
            return found.pins.push(self.pin(chart, source));
        }
        for source in sources {
            let address = source["repoURL"].text().unwrap_or_default();
            let version = &source["targetRevision"];
            // Such an address is pulled as it is, whatever `chart` says.
            let chart = if address.starts_with("oci://") {
                PinnedVersion::in_registry(address, version, &source["repoURL"])
            } else if let Some(name) = source["chart"].text() {
                // Argo CD writes the address of a registry without its scheme.
                let scheme = if address.contains("://") {
                    ""
                } else {
                    "oci://"
                };
                PinnedVersion::new(
                    name,
                    Ok(&format!("{scheme}{address}")),
                    version,
                    &source["chart"],
                )
            } else if let Some(path) = source["path"].text().and_then(|path| resolve("", path)) {
                if placeholder::is_unresolved(&path) || self.is_own_folder(source, &path) {
                    let rollout = self.rollout(source, Some(&path));
                    found.folders.push(DeployedFolder {
                        generated: self.generated_folders(&path),
                        path,
                        rollout,
                    });
                    continue;
                }
                let is_chart =
                    !source["helm"].is_null() || path.contains("chart") || path.contains("helm");
                if !is_chart && version.text().and_then(version::parse).is_none() {
                    continue;
                }
                let name = if path.is_empty() {
                    base_name(address)
                } else {
                    &path
                };
                let why = if is_chart {
                    "the chart comes from a git repository, and is not published for `helm pull`"
                } else {
                    "the manifests of another git repository are not read"
                };
                PinnedVersion::new(name, Err(why.into()), version, &source["path"])
            } else {
                continue;
            };
            found.pins.push(self.pin(chart, source));
        }
    }

    fn pin(&self, chart: PinnedVersion, source: &Located) -> PinnedChart {
        PinnedChart {
            format: PinFormat::Application,
            root: self.root.into(),
            file: self.object.file.to_string(),
            chart: chart
                .or_watching(self.documents, &["targetRevision", "version"])
                .filled_from(self.inputs()),
            release: self.rollout(source, None),
            is_off: false,
            helm_release: None,
            is_deployer_assumed: false,
        }
    }

    /// Another repository may have a folder of the same name. One's own is followed at a branch, and has a chart if
    /// the source has settings for Helm.
    fn is_own_folder(&self, source: &Located, path: &str) -> bool {
        let checkout = self.documents.checkout;
        let Some(folder) = checkout.folder(path) else {
            return false;
        };
        let revision = source["targetRevision"].text();
        let has_chart = checkout.paths.contains(&join(&folder, "Chart.yaml"));
        let has_settings = source["helm"].entries().next().is_some();
        revision.and_then(version::parse).is_none() && (has_chart || !has_settings)
    }

    /// For a template in which no source says what it deploys, since an action adds that.
    fn of_unwritten_source<'a>(
        &'a self,
        sources: &'a [Located],
    ) -> Option<(PinnedVersion, &'a Located)> {
        self.documents.template(&self.object.file)?;
        let is_written = |source: &Located| {
            let address = source["repoURL"].text().unwrap_or_default();
            !source["chart"].or(&source["path"]).is_null() || address.starts_with("oci://")
        };
        if sources.iter().any(is_written) {
            return None;
        }
        let application = self.application();
        let spec = &application["spec"];
        let source = &spec["source"];
        let place = [source, &spec["sources"], spec]
            .into_iter()
            .find(|it| it.line > 0)?;
        let why = "the Application's source is filled in by a template";
        let chart = PinnedVersion::new(
            application.name(),
            Err(why.into()),
            &source["targetRevision"],
            place,
        );
        Some((chart, source))
    }

    fn is_set(&self) -> bool {
        self.object.kind() == "ApplicationSet"
    }

    fn application(&self) -> &Located {
        if self.is_set() {
            &self.object["spec"]["template"]
        } else {
            self.object
        }
    }

    /// The files and folders that a generator or a chart fills the template in from.
    fn inputs(&self) -> Vec<String> {
        let file = &*self.object.file;
        let mut places = vec![
            chart_of_template(self.documents.checkout, file)
                .unwrap_or(file)
                .to_owned(),
        ];
        for entry in self
            .git_generators()
            .iter()
            .flat_map(|git| git["files"].items())
        {
            let glob = entry["path"].text().unwrap_or_default();
            places.push(
                glob.split_once(['*', '{'])
                    .map_or(glob, |(start, _)| parent(start))
                    .into(),
            );
        }
        places
    }

    fn git_generators(&self) -> Vec<&Located> {
        let mut found = Vec::new();
        let mut pending: Vec<&Located> = self.object["spec"]["generators"].items().iter().collect();
        while let Some(generator) = pending.pop() {
            found.push(&generator["git"]);
            pending.extend(generator["matrix"].or(&generator["merge"])["generators"].items());
        }
        found
    }

    /// Where `path` starts with the folder that a git generator has found: the folders that it can find.
    fn generated_folders(&self, path: &str) -> Option<GeneratedFolders> {
        let starts_with_path = placeholder::inputs(path)
            .first()
            .is_some_and(|keys| keys.iter().all(|key| key == "path"));
        if !starts_with_path || !placeholder::unmasked(path).starts_with("{{") {
            return None;
        }
        let mut folders = GeneratedFolders::default();
        let mut is_known = false;
        for git in self.git_generators() {
            let of_files = git["files"]
                .items()
                .iter()
                .filter_map(|entry| Some((parent(entry["path"].text()?), entry)));
            for (pattern, entry) in git["directories"]
                .items()
                .iter()
                .filter_map(|entry| Some((entry["path"].text()?, entry)))
                .chain(of_files)
            {
                if placeholder::has_action(pattern) {
                    return None;
                }
                folders.add(pattern, entry["exclude"].is_true());
                is_known = true;
            }
        }
        is_known.then_some(folders)
    }

    /// `folder` is that of a chart in this repository.
    fn rollout(&self, source: &Located, folder: Option<&str>) -> Rollout {
        let application = self.application();
        let spec = &application["spec"];
        let deployment = Deployment::of_application(spec, source);
        // A template may add the option, or leave it out.
        let is_open = self.documents.template(&self.object.file).is_some()
            || !self.object["spec"]["templatePatch"].is_null();
        let helm = &source["helm"];
        Rollout {
            name: release_name(application, source).into(),
            namespace: helm["namespace"]
                .or(&spec["destination"]["namespace"])
                .text()
                .map(Into::into),
            options: HelmOptions {
                skips_schema: helm["skipSchemaValidation"].is_true(),
                ignores_missing_files: helm["ignoreMissingValueFiles"].is_true(),
                kube_version: helm["kubeVersion"]
                    .spelled()
                    .filter(|it| !placeholder::is_unresolved(it)),
                api_versions: helm["apiVersions"].texts().map(Into::into).collect(),
                unread_keys: unread_keys(helm, "helm.", HELM_KEYS),
                ..HelmOptions::default()
            },
            values: self.values(&source["helm"], folder),
            deployment: if is_open {
                Deployment {
                    is_server_side: None,
                    ..deployment
                }
            } else {
                deployment
            },
        }
    }

    fn values(&self, helm: &Located, folder: Option<&str>) -> PinValues {
        let checkout = self.documents.checkout;
        let mut values = PinValues::default();
        let named = Vec::from_iter(helm["valueFiles"].texts());
        let path_of = |written: &str| match (
            written
                .strip_prefix('$')
                .and_then(|rest| rest.split_once('/')),
            folder,
        ) {
            (Some((_, path)), _) => Some(resolve("", path)),
            (None, Some(_)) if written.starts_with('/') => Some(resolve("", written)),
            (None, Some(folder)) if !placeholder::is_unresolved(folder) => {
                Some(resolve(folder, written))
            }
            (None, _) => written.contains("://").then_some(None),
        };
        for written in &named {
            match path_of(written) {
                Some(Some(pattern))
                    if pattern.contains(['*', '?', '['])
                        && !placeholder::is_unresolved(&pattern) =>
                {
                    let glob = Glob::try_from(pattern).ok();
                    // A file that is also named keeps its named place.
                    let is_matched = |path: &&String| {
                        glob.iter().any(|it| it.matches(path))
                            && named
                                .iter()
                                .all(|it| path_of(it).flatten().as_ref() != Some(path))
                    };
                    for path in checkout.paths.iter().filter(is_matched) {
                        values.add_file(checkout, path, Some(path.clone()));
                    }
                }
                Some(path) => values.add_file(checkout, written, path),
                None => values.chart_files.push((*written).into()),
            }
        }
        values.add(helm["valuesObject"].or(&helm["values"]));
        for parameter in helm["parameters"].items() {
            let key = parameter["name"].text().unwrap_or_default();
            let value = parameter["value"].spelled().unwrap_or_default();
            if parameter["forceString"].is_true() {
                values.set_string(key, &value);
            } else {
                values.set(key, &value);
            }
        }
        for parameter in helm["fileParameters"].items() {
            values.leave_out(format!(
                "{} comes from a file",
                parameter["name"].text().unwrap_or_default()
            ));
        }
        values.name_template(self.documents, &self.object.file, self.object["spec"].line);
        if self.is_set() {
            values.name_placeholders(placeholder::has_action);
        } else {
            values.name_placeholders(placeholder::has_mask);
        }
        values
    }
}
