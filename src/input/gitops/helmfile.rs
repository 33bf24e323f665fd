//! The releases of a helmfile.

use super::checkout::resolve;
use super::dependencies::locked;
use super::deployed::{DeployedFolder, FoundPins};
use super::documents::{Documents, FileRole, ParsedFile};
use super::pin::{HelmOptions, PinnedChart, PinnedVersion, Rollout};
use super::placeholder;
use super::values::PinValues;
use crate::input::source::remote::without_credentials;
use crate::limits;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{join, parent};
use crate::report::DeployerKind;
use crate::yaml::{Located, LocatedValue};

/// The lists in which a release adds to what it inherits.
const VALUE_LISTS: [&str; 5] = ["values", "secrets", "set", "setString", "hooks"];

/// The keys of a release with which helmfile changes what the chart renders.
const REWRITING_KEYS: [&str; 7] = [
    "jsonPatches",
    "strategicMergePatches",
    "transformers",
    "dependencies",
    "postRenderer",
    "condition",
    "installedTemplate",
];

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
                Located::of_helmfile(&file.name, &placeholder::masked(&file.text().ok()?)).ok()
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
            let defaults = self.setting(|layer| &layer["defaultInherit"]).into_iter();
            let defaults = defaults.flat_map(|names| names.text().into_iter().chain(names.texts()));
            let release = self.with_inherited(own, &Vec::from_iter(defaults), &[]);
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

    /// A release or a template, with all that it inherits. `open` are the templates that led to it.
    fn with_inherited(&self, own: &Located, defaults: &[&str], open: &[&str]) -> Located {
        let nothing = Located::default();
        let named = own["inherit"]
            .items()
            .iter()
            .filter_map(|entry| Some((entry["template"].text()?, &entry["except"])));
        let mut parts = Vec::new();
        for (name, except) in defaults.iter().map(|name| (*name, &nothing)).chain(named) {
            let template = self.setting(|layer| &layer["templates"][name]);
            if let Some(template) =
                template.filter(|_| !open.contains(&name) && open.len() < limits::INHERITANCE_DEPTH)
            {
                let inherited = self.with_inherited(template, &[], &[open, &[name]].concat());
                parts.push(
                    except
                        .texts()
                        .fold(inherited, |it, key| it.with_entry(key, None)),
                );
            }
        }
        parts.push(own.clone());
        let set = parts
            .iter()
            .flat_map(Located::entries)
            .filter(|(_, value)| !value.is_null());
        let merged = own.with_entries(set.map(|(key, value)| (key.as_str(), value.clone())));
        VALUE_LISTS.iter().fold(merged, |merged, key| {
            let items: Vec<Located> = parts
                .iter()
                .flat_map(|part| part[key].items())
                .cloned()
                .collect();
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
        let named = self
            .setting(|layer| &layer["lockFilePath"])
            .and_then(Located::text);
        let version = named
            .and_then(|it| resolve(parent(self.path), it))
            .or(lock)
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
        let nothing = Located::default();
        let setting = |key: &str| {
            let of_file = self.setting(|layer| layer["helmDefaults"][key].or(&layer[key]));
            release[key].or(of_file.unwrap_or(&nothing))
        };
        let deployment = Deployment {
            adopts: setting("takeOwnership").is_true(),
            uninstalls_on_failure: release["updateStrategy"].text() == Some("reinstallIfForbidden"),
            ..Deployment::of(DeployerKind::Helm)
        };
        let namespace = self
            .setting(|layer| &layer["namespace"])
            .unwrap_or(&release["namespace"]);
        let unread = REWRITING_KEYS
            .into_iter()
            .filter(|key| !release[key].is_null());
        Rollout {
            name: release["name"].text().unwrap_or_default().into(),
            namespace: namespace.text().map(Into::into),
            options: HelmOptions {
                reuses_values: setting("reuseValues").is_true(),
                skips_schema: setting("skipSchemaValidation").is_true(),
                kube_version: setting("kubeVersion")
                    .spelled()
                    .filter(|it| !placeholder::is_unresolved(it)),
                api_versions: setting("apiVersions").texts().map(Into::into).collect(),
                unread_keys: unread.map(Into::into).collect(),
                ..HelmOptions::default()
            },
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
            if let Some(path) = secret.text().and_then(|it| resolve(parent(self.path), it)) {
                values.watch(&secret.with_text(&self.documents.checkout.text(&path)));
            }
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
