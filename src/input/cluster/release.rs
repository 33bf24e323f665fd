//! Reads the installed release from Helm's records.

use std::collections::BTreeMap;

use super::client::{Cluster, parse, unreadable};
use crate::error::Result;
use crate::input::tools::helm::{self, HelmErrorKind};
use crate::model::chart::{Resource, Shipped};
use crate::model::cluster::{History, InstalledRelease, Revision, RevisionContent};
use crate::model::paths::is_manifest;
use crate::report::Delivery;
use crate::schema::crd;
use crate::yaml::{self, Json};

/// No command prints a release's `crds/` folder, but this template of `helm get all` does, whatever the storage.
/// It prints one line for each fact, with texts in hexadecimal.
const FACTS: &str = r#"{{ with .Release -}}
namespace {{ printf "%x" .Namespace }}
chart {{ printf "%x" .Chart.Metadata.Name }}
version {{ printf "%x" .Chart.Metadata.Version }}
{{ range .Chart.Metadata.Dependencies -}}
subchart {{ printf "%x" .Name }}
{{ end -}}
manifest {{ printf "%x" .Manifest }}
{{ range .Hooks -}}
file {{ printf "%x" .Path }}
hook {{ printf "%x" .Manifest }}
{{ end -}}
{{ range .Chart.Files }}{{ if eq (printf "%.5s" .Name) "crds/" -}}
file {{ printf "%x" .Name }}
crds {{ printf "%x" .Data }}
{{ end }}{{ end }}{{ end }}"#;

impl Cluster<'_> {
    pub fn release_at(&self, history: &History, revision: u64) -> Result<InstalledRelease> {
        let earlier = history.revisions.iter().filter(|it| it.number < revision);
        Ok(InstalledRelease {
            name: history.name.clone(),
            revision,
            content: self.revision(&history.name, revision)?,
            earlier: earlier.cloned().collect(),
        })
    }

    /// What the user set, or with `with_defaults` all that the chart was rendered with. It may hold secrets.
    pub fn values(&self, name: &str, revision: u64, with_defaults: bool) -> Result<Json> {
        let what = format!("the release {name}");
        let revision = format!("--revision={revision}");
        let all = format!("--all={with_defaults}");
        let arguments = [
            "get",
            "values",
            &revision,
            &all,
            "--output=json",
            "--",
            name,
        ];
        parse("helm", &what, &self.read_with_helm(&what, &arguments)?)
    }

    /// That of the newest revision. `None` if the release is not stored here.
    pub fn manifest(&self, name: &str) -> Result<Option<String>> {
        match self.helm(&["get", "manifest", "--", name])? {
            Ok(manifest) => Ok(Some(manifest)),
            Err(said) if said.kind == HelmErrorKind::NoSuchRelease => Ok(None),
            Err(said) => Err(unreadable(
                "helm",
                &format!("the release {name}"),
                &said.message,
            )),
        }
    }

    /// `None` if there is no release of this name. Helm installs over one that was uninstalled with its history kept.
    pub fn history(&self, name: &str) -> Result<Option<History>> {
        let what = &format!("the release {name}");
        let history = match self.helm(&["history", "--output=json", "--", name])? {
            Ok(history) => parse("helm", what, &history)?,
            Err(said) if said.kind == HelmErrorKind::NoSuchRelease => return Ok(None),
            Err(said) => return Err(unreadable("helm", what, &said.message)),
        };
        let read = |revision: &Json| {
            let text = |key: &str| revision[key].as_str().unwrap_or_default().to_owned();
            Some(Revision {
                number: revision["revision"].as_u64()?,
                chart: text("chart"),
                status: text("status"),
            })
        };
        let revisions = history.as_array().into_iter().flatten();
        let revisions: Vec<Revision> = revisions.filter_map(read).collect();
        let is_installed = revisions
            .last()
            .is_some_and(|it| it.status != "uninstalled");
        Ok(is_installed.then(|| History {
            name: name.into(),
            revisions,
        }))
    }

    pub fn revision(&self, name: &str, number: u64) -> Result<RevisionContent> {
        let what = format!("the release {name}");
        let facts = self.read_with_helm(
            &what,
            &[
                "get",
                "all",
                &format!("--revision={number}"),
                "--template",
                FACTS,
                "--",
                name,
            ],
        )?;
        let mut content = RevisionContent::default();
        let mut file = String::new();
        for (key, digits) in facts.lines().filter_map(|line| line.split_once(' ')) {
            let bytes = hex::decode(digits)
                .map_err(|_| unreadable("helm", &what, "the answer is garbled"))?;
            let text = || yaml::decode(&what, &bytes);
            match key {
                "namespace" => content.namespace = text()?.into(),
                "version" => content.chart_version = text()?.into(),
                "manifest" => add_manifest(&mut content, &what, &text()?)?,
                "chart" => content.chart_name = text()?.into(),
                "subchart" => content.subcharts.push(text()?.into()),
                "file" => file = text()?.into(),
                "hook" => add(&mut content, &what, &file, &text()?, Delivery::Hook)?,
                "crds" if is_manifest(&file) => {
                    add(&mut content, &what, &file, &text()?, Delivery::CrdsDir)?;
                }
                _ => {}
            }
        }
        if content.namespace.is_empty() {
            return Err(unreadable("helm", &what, "the answer is empty"));
        }
        Ok(content)
    }

    /// The namespace that Helm uses: the given one, or that of the context.
    pub fn namespace(&self) -> Result<String> {
        if let Some(given) = &self.namespace {
            return Ok(given.clone());
        }
        Ok(self
            .read_with_helm("the namespace", &["env", "HELM_NAMESPACE"])?
            .trim()
            .into())
    }

    /// Whether the Helm in use would write the CRDs of this release, or of a new one, with server-side apply.
    pub fn applies_server_side(&self, release: Option<&InstalledRelease>) -> Result<bool> {
        if self.is_helm_3() {
            return Ok(false);
        }
        let Some(InstalledRelease { name, .. }) = release else {
            return Ok(true);
        };
        let what = format!("the release {name}");
        let metadata =
            self.read_with_helm(&what, &["get", "metadata", "--output=json", "--", name])?;
        Ok(parse("helm", &what, &metadata)?["applyMethod"] == "ssa")
    }
}

/// The objects other than CRDs in the manifest of a release.
pub(super) fn resources_in(release: &str, manifest: &str) -> Result<Vec<Resource>> {
    let mut content = RevisionContent::default();
    add_manifest(&mut content, &format!("the release {release}"), manifest)?;
    Ok(content.resources)
}

fn add_manifest(content: &mut RevisionContent, what: &str, manifest: &str) -> Result<()> {
    for (template, body) in helm::by_template(manifest) {
        add(content, what, template, body, Delivery::Template)?;
    }
    Ok(())
}

fn add(
    content: &mut RevisionContent,
    what: &str,
    file: &str,
    text: &str,
    delivery: Delivery,
) -> Result<()> {
    let known = content.crds.len();
    for document in yaml::objects(what, text)? {
        match delivery {
            _ if crd::is_crd(&document) => content.crds.push(Shipped {
                delivery,
                ..Shipped::read(document, file)
            }),
            Delivery::Template => content
                .resources
                .push(Resource::read(&document, file, file)),
            Delivery::Hook => content.hooks.push(Resource::read(&document, file, file)),
            _ => {}
        }
    }
    if content.crds.len() > known {
        content.crd_texts.push(text.into());
    }
    Ok(())
}

/// The CRDs in some texts of YAML, by name. Each text comes with the name of its file.
pub fn crd_documents<'a>(
    texts: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<BTreeMap<String, Json>> {
    let mut documents = BTreeMap::new();
    for (file, text) in texts {
        for document in yaml::objects(file, text)?
            .iter()
            .filter(|it| crd::is_crd(it))
        {
            let name = document.text_at(&["metadata", "name"]).unwrap_or_default();
            documents.insert(name.to_owned(), document.to_json());
        }
    }
    Ok(documents)
}
