//! Asks Helm itself what a chart would be given, with a chart that holds nothing.

use super::client::{Cluster, parse};
use crate::error::Result;
use crate::input::chart::values::Overrides;
use crate::input::tools::scratch::Scratch;
use crate::yaml::Json;

const CHART: &str = r#"{"apiVersion": "v2", "name": "probe", "version": "0.0.0"}"#;

impl Cluster<'_> {
    /// `.Capabilities.APIVersions`, which has every version of every kind.
    pub fn api_versions(&self) -> Result<Vec<String>> {
        let what = "the cluster's APIs";
        let release = self.probe(what, &[])?;
        let notes = release["info"]["notes"].as_str().unwrap_or_default();
        let listed = parse("helm", what, notes)?;
        let apis = listed.as_array().into_iter().flatten();
        Ok(apis.filter_map(Json::as_str).map(Into::into).collect())
    }

    /// The values that these flags of Helm give together.
    pub fn values_of_flags(&self, flags: &[String]) -> Result<Json> {
        if flags.is_empty() {
            return Ok(Json::Null);
        }
        Ok(self.probe("the given values", flags)?["config"].clone())
    }

    pub fn values_of(&self, given: &Overrides) -> Result<Json> {
        let scratch = Scratch::new()?;
        let mut flags = Vec::new();
        // A fault in a file is told under that file's own name.
        given.to_json()?;
        for (index, file) in given.files.iter().enumerate() {
            let path = scratch.write(&format!("{index}.yaml"), file.text()?.as_bytes())?;
            flags.push(format!("--values={}", path.display()));
        }
        flags.extend(given.settings.iter().map(|it| format!("--set={it}")));
        self.values_of_flags(&flags)
    }

    /// A dry run of an install. It needs no rights.
    fn probe(&self, what: &str, flags: &[String]) -> Result<Json> {
        let scratch = Scratch::new()?;
        scratch.write("Chart.yaml", CHART.as_bytes())?;
        scratch.write(
            "templates/NOTES.txt",
            b"{{ toJson .Capabilities.APIVersions }}",
        )?;
        let dry_run = if self.is_helm_3() {
            "--dry-run"
        } else {
            "--dry-run=server"
        };
        let chart = scratch.path().to_string_lossy();
        let mut arguments = vec!["install", "crdlint-probe", &chart, dry_run, "--output=json"];
        arguments.extend(flags.iter().map(String::as_str));
        parse("helm", what, &self.read_with_helm(what, &arguments)?)
    }
}
