//! The installed release, as Helm has recorded it.

use super::{Cluster, failure, parse};
use crate::error::{Error, Result};
use crate::input::chart::Resource;
use crate::input::source::{File, is_manifest};
use crate::schema::crd::{self, Crd};
use crate::yaml::{self, Json, Node};

/// No command prints a release's `crds/` folder, but this template of `helm get all` does, whatever the storage.
/// It prints one line for each fact, with texts in hexadecimal.
const FACTS: &str = r#"{{ with .Release -}}
namespace {{ printf "%x" .Namespace }}
version {{ printf "%x" .Chart.Metadata.Version }}
manifest {{ printf "%x" .Manifest }}
{{ range .Hooks }}{{ if eq .Kind "CustomResourceDefinition" -}}
crds {{ printf "%x" .Manifest }}
{{ end }}{{ end -}}
{{ range .Chart.Files }}{{ if eq (printf "%.5s" .Name) "crds/" -}}
file {{ printf "%x" .Name }}
crds {{ printf "%x" .Data }}
{{ end }}{{ end }}{{ end }}"#;

pub struct InstalledRelease {
    pub name: String,
    pub namespace: String,
    pub chart_version: String,
    /// What the user set. It may hold secrets.
    pub values: Json,
    /// The CRDs in the manifest, which Helm updates and deletes.
    pub managed_crds: Vec<Crd>,
    /// Hooks, and `crds/` of the top chart. Helm keeps no record of a subchart's.
    pub other_crds: Vec<Crd>,
    pub resources: Vec<Resource>,
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| {
        char::from(byte)
            .to_digit(16)
            .and_then(|digit| u8::try_from(digit).ok())
    };
    text.as_bytes()
        .as_chunks()
        .0
        .iter()
        .map(|&[high, low]| Some(digit(high)? * 16 + digit(low)?))
        .collect()
}

impl Cluster<'_> {
    pub fn release(&self, name: &str) -> Result<InstalledRelease> {
        let what = format!("the release {name}");
        let revision = format!("--revision={}", self.current_revision(name, &what)?);
        let (values, facts) = rayon::join(
            || {
                self.helm(
                    &what,
                    &["get", "values", &revision, "--output=json", "--", name],
                )
            },
            || {
                self.helm(
                    &what,
                    &["get", "all", &revision, "--template", FACTS, "--", name],
                )
            },
        );
        let mut release = InstalledRelease {
            name: name.into(),
            namespace: String::new(),
            chart_version: String::new(),
            values: parse("helm", &what, &values?)?,
            managed_crds: Vec::new(),
            other_crds: Vec::new(),
            resources: Vec::new(),
        };
        let (facts, mut is_read) = (facts?, true);
        for (key, hex) in String::from_utf8_lossy(&facts)
            .lines()
            .filter_map(|line| line.split_once(' '))
        {
            let bytes =
                from_hex(hex).ok_or_else(|| failure("helm", &what, "the answer is garbled"))?;
            let text = || File::in_memory(what.clone(), bytes).text();
            match key {
                "namespace" => release.namespace = text()?,
                "version" => release.chart_version = text()?,
                "manifest" => release.read_manifest(&what, &text()?)?,
                "file" => is_read = is_manifest(&text()?),
                _ if is_read => {
                    let text = text()?;
                    release.other_crds.extend(
                        yaml::objects(&what, &text)?
                            .into_iter()
                            .filter(crd::is_crd)
                            .map(read),
                    );
                }
                _ => {}
            }
        }
        if release.namespace.is_empty() {
            Err(failure("helm", &what, "the answer is empty"))
        } else {
            Ok(release)
        }
    }

    /// Helm upgrades from the last revision that was deployed, or if none was, from the last that failed.
    fn current_revision(&self, name: &str, what: &str) -> Result<u64> {
        let history = parse(
            "helm",
            what,
            &self.helm(what, &["history", "--output=json", "--", name])?,
        )?;
        let revisions = history.as_array().map(Vec::as_slice).unwrap_or_default();
        let status = revisions
            .last()
            .and_then(|last| last["status"].as_str())
            .unwrap_or_default();
        if status.starts_with("pending") || status.starts_with("uninstall") {
            return Err(Error::Usage(format!(
                "{what} is {status}, and Helm does not upgrade it in that state"
            )));
        }
        let current = revisions
            .iter()
            .rfind(|revision| revision["status"] == "deployed")
            .or(revisions.last());
        current
            .and_then(|found| found["revision"].as_u64())
            .ok_or_else(|| failure("helm", what, "it has no revision"))
    }
}

fn read(document: Node) -> Crd {
    Crd::read(document).0
}

impl InstalledRelease {
    fn read_manifest(&mut self, what: &str, manifest: &str) -> Result<()> {
        for (template, body) in manifest
            .split("---\n# Source: ")
            .map(|piece| piece.split_once('\n').unwrap_or_default())
        {
            for document in yaml::objects(what, body)? {
                if crd::is_crd(&document) {
                    self.managed_crds.push(read(document));
                } else {
                    self.resources
                        .push(Resource::read(&document, template, template));
                }
            }
        }
        Ok(())
    }
}
