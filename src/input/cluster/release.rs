//! Reads the installed release from Helm's records.

use super::client::{Cluster, parse, unreadable};
use crate::error::{Error, Result};
use crate::input::tools::helm::{self, HelmErrorKind};
use crate::model::chart::Resource;
use crate::model::cluster::{InstalledRelease, Revision, RevisionContent};
use crate::model::paths::is_manifest;
use crate::schema::crd::{self, Crd};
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
{{ range .Hooks }}{{ if eq .Kind "CustomResourceDefinition" -}}
crds {{ printf "%x" .Manifest }}
{{ end }}{{ end -}}
{{ range .Chart.Files }}{{ if eq (printf "%.5s" .Name) "crds/" -}}
file {{ printf "%x" .Name }}
crds {{ printf "%x" .Data }}
{{ end }}{{ end }}{{ end }}"#;

impl Cluster<'_> {
    /// `None` if there is no release of this name.
    pub fn release(&self, name: &str) -> Result<Option<InstalledRelease>> {
        let what = format!("the release {name}");
        let Some(mut earlier) = self.history(name, &what)? else {
            return Ok(None);
        };
        let deployed = earlier
            .iter()
            .rposition(|revision| revision.status == "deployed");
        match earlier.last() {
            // Its history was kept, and Helm installs over that.
            Some(last) if last.status == "uninstalled" => return Ok(None),
            Some(last) if last.status.starts_with("pending") || last.status == "uninstalling" => {
                return Err(pending(name, last));
            }
            _ => {}
        }
        // Helm upgrades from the last revision that was deployed, or if none was, from the last that failed.
        earlier.truncate(deployed.map_or(usize::MAX, |at| at + 1));
        let number = earlier
            .pop()
            .ok_or_else(|| unreadable("helm", &what, "it has no revision"))?
            .number;
        Ok(Some(InstalledRelease {
            name: name.into(),
            revision: number,
            content: self.revision(name, number)?,
            earlier,
        }))
    }

    /// What the user set. It may hold secrets.
    pub fn values(&self, release: &InstalledRelease) -> Result<Json> {
        let what = format!("the release {}", release.name);
        let revision = format!("--revision={}", release.revision);
        let values = self.read_with_helm(
            &what,
            &[
                "get",
                "values",
                &revision,
                "--output=json",
                "--",
                &release.name,
            ],
        )?;
        parse("helm", &what, &values)
    }

    fn history(&self, name: &str, what: &str) -> Result<Option<Vec<Revision>>> {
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
        Ok(Some(
            history
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(read)
                .collect(),
        ))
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
        // Hooks come before the first file.
        let mut file: Option<String> = None;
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
                "file" => file = Some(text()?.into()),
                _ if file.as_deref().is_none_or(is_manifest) => {
                    add_crds(&mut content, &what, file.as_ref(), &text()?)?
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
        Ok(self
            .read_with_helm("the namespace", &["env", "HELM_NAMESPACE"])?
            .trim()
            .into())
    }

    /// Whether the Helm in use would write the CRDs of this release, or of a new one, with server-side apply.
    pub(super) fn applies_server_side(&self, release: Option<&InstalledRelease>) -> Result<bool> {
        if self
            .read_with_helm("its version", &["version", "--short"])?
            .starts_with("v3")
        {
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

fn pending(name: &str, last: &Revision) -> Error {
    Error::Usage(format!(
        "the release {name} is {}, and Helm does not upgrade it in that state. Wait for the Helm that is at work on it; \
         if that was killed, delete the Secret sh.helm.release.v1.{name}.v{}",
        last.status, last.number
    ))
}

fn add_crds(
    content: &mut RevisionContent,
    what: &str,
    file: Option<&String>,
    text: &str,
) -> Result<()> {
    for document in yaml::objects(what, text)?.into_iter().filter(crd::is_crd) {
        let crd = Crd::read(document).0;
        content
            .crd_files
            .extend(file.map(|file| (crd.name.clone(), file.clone())));
        content.other_crds.push(crd);
    }
    Ok(())
}

fn add_manifest(content: &mut RevisionContent, what: &str, manifest: &str) -> Result<()> {
    for (template, body) in helm::by_template(manifest) {
        for document in yaml::objects(what, body)? {
            if crd::is_crd(&document) {
                content.managed_crds.push(Crd::read(document).0);
            } else {
                content
                    .resources
                    .push(Resource::read(&document, template, template));
            }
        }
    }
    Ok(())
}
