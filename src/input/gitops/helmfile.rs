//! The releases of a helmfile.

use super::checkout::resolve;
use super::dependencies::locked;
use super::deployed::{DeployedFolder, FoundPins};
use super::documents::{Documents, FileRole, ParsedFile};
use super::pin::{PinnedChart, PinnedVersion, Rollout};
use super::values::PinValues;
use super::{patch, placeholder};
use crate::input::source::remote::without_credentials;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{join, parent};
use crate::report::DeployerKind;
use crate::yaml::{Located, LocatedValue};

/// The lists in which a release adds to what it inherits.
const VALUE_LISTS: [&str; 5] = ["values", "secrets", "set", "setString", "hooks"];

pub struct Helmfile<'a> {
    path: &'a str,
    file: &'a ParsedFile,
    documents: &'a Documents<'a>,
    /// The documents of its bases, and then its own.
    layers: Vec<Located>,
}

impl<'a> Helmfile<'a> {
    pub fn new(path: &'a str, file: &'a ParsedFile, documents: &'a Documents<'a>) -> Self {
        let mut layers = Vec::new();
        for base in file
            .objects()
            .iter()
            .flat_map(|document| document["bases"].texts())
        {
            let read = |path: String| {
                let file = documents.checkout.file(&path).ok()??;
                Located::objects(&file.name, &placeholder::masked(&file.text().ok()?)).ok()
            };
            // A base that cannot be read shows as a repository or a version that is missing.
            layers.extend(
                resolve(parent(path), base)
                    .and_then(read)
                    .into_iter()
                    .flatten(),
            );
        }
        layers.extend(file.objects().iter().cloned());
        Self {
            path,
            file,
            documents,
            layers,
        }
    }

    pub fn add_to(&self, found: &mut FoundPins) {
        for own in self
            .file
            .objects()
            .iter()
            .flat_map(|document| document["releases"].items())
        {
            let release = self.with_inherited(own);
            let Some(reference) = release["chart"].text() else {
                continue;
            };
            let rollout = self.rollout(&release);
            if let Some(path) = resolve(parent(self.path), reference)
                && (reference.starts_with('.')
                    || self
                        .documents
                        .checkout
                        .paths
                        .contains(&join(&path, "Chart.yaml")))
            {
                found.folders.push(DeployedFolder {
                    path,
                    generated: None,
                    rollout,
                });
                continue;
            }
            found.pins.push(PinnedChart {
                format: PinFormat::Helmfile,
                root: self.path.into(),
                file: self.path.into(),
                chart: self.chart(reference, &release).filled_from(self.inputs()),
                release: rollout,
                is_off: release["installed"].is_false(),
                helm_release: None,
                is_deployer_assumed: false,
            });
        }
    }

    /// Its own folder, and those of its bases and of the values of its environments.
    fn inputs(&self) -> Vec<String> {
        let folder = parent(self.path);
        let mut places = vec![folder.to_owned()];
        for layer in &self.layers {
            let of_environments = layer["environments"]
                .entries()
                .map(|(_, environment)| &environment["values"]);
            for written in of_environments
                .chain([&layer["values"], &layer["bases"]])
                .flat_map(Located::texts)
            {
                let fixed = written
                    .split_once(['*', '«'])
                    .map_or(written, |(start, _)| parent(start));
                places.extend(resolve(folder, fixed));
            }
        }
        places
    }

    /// The last layer that has it decides.
    fn setting<'b>(&'b self, find: impl Fn(&'b Located) -> &'b Located) -> Option<&'b Located> {
        self.layers
            .iter()
            .rev()
            .map(find)
            .find(|value| !value.is_null())
    }

    fn with_inherited(&self, own: &Located) -> Located {
        let defaults = self.setting(|layer| &layer["defaultInherit"]);
        let defaults = defaults
            .iter()
            .flat_map(|names| names.text().into_iter().chain(names.texts()));
        let named = own["inherit"]
            .items()
            .iter()
            .filter_map(|entry| entry["template"].text());
        let templates: Vec<&Located> = defaults
            .chain(named)
            .filter_map(|name| self.setting(|layer| &layer["templates"][name]))
            .collect();
        let all = || templates.iter().copied().chain([own]);
        let merged = all().fold(Located::default(), |merged, next| {
            patch::merge(&merged, next)
        });
        VALUE_LISTS.iter().fold(merged, |merged, key| {
            let items: Vec<Located> = all().flat_map(|part| part[key].items()).cloned().collect();
            merged.with_entry(
                key,
                Some(own.with_content(LocatedValue::List(items.into()))),
            )
        })
    }

    fn chart(&self, reference: &str, release: &Located) -> PinnedVersion {
        let written = &release["chart"];
        let version = &release["version"];
        if reference.starts_with("oci://") {
            return match reference
                .rsplit_once(':')
                .filter(|(_, tag)| !tag.contains('/'))
            {
                Some((address, tag)) if !address.contains('@') => {
                    PinnedVersion::in_registry(address, &written.with_text(tag), written)
                }
                _ => PinnedVersion::in_registry(reference, version, written),
            };
        }
        let Some((repository, name)) = reference
            .split_once('/')
            .filter(|_| !reference.contains("://"))
        else {
            let shown = placeholder::unmasked(&without_credentials(reference));
            return PinnedVersion::new(
                &shown,
                Err(format!(
                    "{shown} is not a chart of a repository or a registry"
                )),
                version,
                written,
            );
        };
        let lock = self
            .path
            .trim_end_matches(".gotmpl")
            .rsplit_once('.')
            .map(|(stem, _)| format!("{stem}.lock"));
        let version = lock
            .and_then(|lock| locked(self.documents, &lock, name, version))
            .unwrap_or(version.clone());
        PinnedVersion::new(name, Ok(&self.address(repository)), &version, written)
    }

    /// A helmfile that includes this one may declare the repository. If none does, Helm has to know it.
    fn address(&self, repository: &str) -> String {
        let others = self
            .documents
            .with_role(FileRole::Helmfile)
            .flat_map(|(_, file)| file.objects());
        let mut declared = self
            .layers
            .iter()
            .rev()
            .chain(others)
            .flat_map(|layer| layer["repositories"].items());
        let entry = declared.find(|entry| entry["name"].text() == Some(repository));
        match entry.and_then(|entry| Some((entry["url"].text()?, entry["oci"].is_true()))) {
            Some((url, true)) => format!("oci://{}", url.trim_start_matches("oci://")),
            Some((url, false)) => url.into(),
            None => format!("@{repository}"),
        }
    }

    fn rollout(&self, release: &Located) -> Rollout {
        let default = self.setting(|layer| &layer["helmDefaults"]["takeOwnership"]);
        let adopts = release["takeOwnership"]
            .or(default.unwrap_or(&Located::default()))
            .is_true();
        let deployment = Deployment {
            adopts,
            ..Deployment::of(DeployerKind::Helm)
        };
        Rollout {
            name: release["name"].text().unwrap_or_default().into(),
            namespace: release["namespace"].text().map(Into::into),
            values: self.values(release),
            deployment: if self.is_only_rendered() {
                Deployment::of(DeployerKind::Argocd)
            } else {
                deployment.with_crds(release["hooks"].items().iter().any(applies_crds))
            },
        }
    }

    /// Only `helm template` has this flag. Such a helmfile is piped to kubectl, to bootstrap a cluster's CRDs.
    fn is_only_rendered(&self) -> bool {
        let arguments = self.setting(|layer| &layer["helmDefaults"]["args"]);
        arguments.is_some_and(|arguments| {
            arguments
                .texts()
                .any(|argument| argument.contains("--include-crds"))
        })
    }

    fn values(&self, release: &Located) -> PinValues {
        let mut values = PinValues::default();
        for entry in release["values"].items() {
            match entry.text() {
                Some(written) => values.add_file(
                    self.documents.checkout,
                    written,
                    resolve(parent(self.path), written),
                ),
                None => values.add(entry),
            }
        }
        for secret in release["secrets"].items() {
            values.leave_out(format!(
                "the secrets in {} are encrypted",
                placeholder::unmasked(secret.text().unwrap_or("the release"))
            ));
        }
        for (list, set) in [
            ("set", PinValues::set as fn(&mut PinValues, &str, &str)),
            ("setString", PinValues::set_string),
        ] {
            for entry in release[list].items() {
                let key = entry["name"].text().unwrap_or_default();
                let items: Vec<String> = entry["values"]
                    .items()
                    .iter()
                    .filter_map(Located::spelled)
                    .collect();
                match entry["value"].spelled() {
                    Some(value) => set(&mut values, key, &value),
                    None if !items.is_empty() => {
                        values.set(key, &format!("{{{}}}", items.join(",")))
                    }
                    None if entry["file"].is_null() => set(&mut values, key, ""),
                    None => values.leave_out(format!("{key} comes from a file")),
                }
            }
        }
        if !release["valuesTemplate"].is_null() || !release["setTemplate"].is_null() {
            values.leave_out("valuesTemplate and setTemplate are templates");
        }
        values.name_template(self.documents, self.path, 0);
        // `ref+` is a secret that helmfile looks up.
        values.name_placeholders(|text| placeholder::has_mask(text) || text.starts_with("ref+"));
        values
    }
}

/// Whether a hook has kubectl write CRDs before Helm runs.
fn applies_crds(hook: &Located) -> bool {
    let line = hook["command"]
        .text()
        .into_iter()
        .chain(hook["args"].texts())
        .collect::<Vec<_>>()
        .join(" ");
    hook["events"]
        .texts()
        .any(|event| matches!(event, "presync" | "preapply"))
        && line.contains("helm show crds")
        && (line.contains("kubectl apply") || line.contains("kubectl replace"))
}
