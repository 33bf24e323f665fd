//! The user's Helm. What its messages mean is decided here, and nowhere else.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::{self, ProcessLimits, path_variable};
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::limits;

/// Helm ran, and refused.
#[derive(Debug, Clone)]
pub struct HelmError {
    pub kind: HelmErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HelmErrorKind {
    /// The chart's `kubeVersion` rules out the version that it is rendered for.
    KubeVersion,
    /// A template called `required` or `fail`.
    TemplateRefused,
    /// A template is not well formed.
    TemplateSyntax,
    /// The repository or registry answered, and lacks that version of the chart.
    NoSuchVersion,
    /// The registry does not speak TLS.
    PlainHttp,
    NoSuchRelease,
    Other,
}

/// What Helm printed, or why it refused. The outer error is for a Helm that did not run to its end.
pub type HelmReply<T> = Result<std::result::Result<T, HelmError>>;

/// The pieces of a manifest, each after the name of its template. What stands before any `# Source:` has an empty name.
pub fn by_template(manifest: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut pieces = manifest.split("---\n# Source: ");
    let unnamed = pieces.next().map(|text| ("", text));
    let named = pieces.filter_map(|piece| piece.split_once('\n'));
    unnamed.into_iter().chain(named)
}

impl HelmError {
    fn read(stderr: &str) -> Self {
        // Warnings come before the error.
        let message = stderr
            .split_once("Error: ")
            .map_or(stderr, |(_, error)| error);
        let message = message.replace("Use --debug flag to render out invalid YAML", "");
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            kind: kind_of(&message),
            message,
        }
    }
}

fn kind_of(message: &str) -> HelmErrorKind {
    let is_not_in_index = message.contains("no chart version found")
        || (message.starts_with("chart \"") && message.contains("\" not found in "));
    let is_not_in_registry = message.contains("could not locate a version")
        || (message.contains("FetchReference") && message.ends_with(": not found"))
        || message
            .split_once(' ')
            .is_some_and(|(reference, rest)| reference.contains('/') && rest == "not found");
    if message.contains("requires kubeVersion") {
        HelmErrorKind::KubeVersion
    } else if message.starts_with("execution error") {
        HelmErrorKind::TemplateRefused
    } else if message.starts_with("parse error") {
        HelmErrorKind::TemplateSyntax
    } else if message == "release: not found" {
        HelmErrorKind::NoSuchRelease
    } else if is_not_in_index || is_not_in_registry {
        HelmErrorKind::NoSuchVersion
    } else if message.contains("HTTP response to HTTPS client") {
        HelmErrorKind::PlainHttp
    } else {
        HelmErrorKind::Other
    }
}

/// `HELM_BIN`, which Helm sets for plugins, or else `helm` on the path.
pub fn command() -> Command {
    let mut helm = Command::new(path_variable("HELM_BIN").unwrap_or("helm".into()));
    // With it, errors come with stack traces and rendered values.
    helm.env_remove("HELM_DEBUG");
    helm
}

/// Runs a [`command`]. `label` names it in errors.
pub fn run(helm: &mut Command, label: &str, limits: ProcessLimits) -> HelmReply<String> {
    Ok(match process::run(helm, label, limits)? {
        Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
        Err(stderr) => Err(HelmError::read(&stderr)),
    })
}

/// The major and the minor number of the Helm in use.
pub fn version() -> Result<(u32, u32)> {
    let printed = run(
        command().args(["version", "--short"]),
        "helm",
        ProcessLimits::default(),
    )?;
    let printed = printed.map_err(|said| Error::tool("helm version", said.message))?;
    let mut numbers = printed.trim_start_matches('v').split(['.', '+', '\n']);
    let mut next = || numbers.next()?.parse().ok();
    next().zip(next()).ok_or_else(|| {
        Error::tool(
            "helm version",
            format!("{} is not a version", printed.trim()),
        )
    })
}

/// One run of `helm template`.
pub struct TemplateRun<'a> {
    pub chart: &'a Path,
    pub release: &'a str,
    pub namespace: &'a str,
    pub kube_version: &'a str,
    pub values_files: Vec<PathBuf>,
    /// Each is the argument of one `--set`.
    pub settings: Vec<String>,
    pub api_versions: Vec<&'a str>,
    pub is_upgrade: bool,
    pub timeout: Duration,
}

pub fn template(run_of: &TemplateRun, label: &str) -> HelmReply<String> {
    let mut helm = command();
    // A render is short, and would spend a quarter of its time on garbage. Near its limit, Go collects as it must.
    if path_variable("GOGC").is_none() && path_variable("GOMEMLIMIT").is_none() {
        helm.env("GOGC", "400");
        helm.env("GOMEMLIMIT", (limits::RENDER_BYTES / 2).to_string());
    }
    helm.arg("template");
    helm.arg(format!("--namespace={}", run_of.namespace));
    helm.arg(format!("--kube-version={}", run_of.kube_version));
    for file in &run_of.values_files {
        helm.arg("--values").arg(file);
    }
    helm.args(
        run_of
            .settings
            .iter()
            .map(|setting| format!("--set={setting}")),
    );
    // Helm reads the flag as CSV, and no real API has another character.
    let is_api = |api: &&&str| {
        api.chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '/' | '-'))
    };
    helm.args(
        run_of
            .api_versions
            .iter()
            .filter(is_api)
            .map(|api| format!("--api-versions={api}")),
    );
    if run_of.is_upgrade {
        helm.arg("--is-upgrade");
    }
    helm.args(["--", run_of.release]).arg(run_of.chart);
    run(
        &mut helm,
        label,
        ProcessLimits {
            time: Some(run_of.timeout),
            memory: Some(limits::RENDER_BYTES),
        },
    )
}

/// What the post-renderer that `flags` name makes of `manifest`. Only Helm knows how to start one.
pub fn post_render(manifest: &str, flags: &[String]) -> Result<String> {
    let chart = Scratch::new()?;
    chart.write(
        "Chart.yaml",
        b"{apiVersion: v2, name: manifest, version: 0.0.0}",
    )?;
    chart.write("templates/all.yaml", br#"{{ .Files.Get "manifest" }}"#)?;
    chart.write("manifest", manifest.as_bytes())?;
    let label = "helm template with the post-renderer";
    let mut helm = command();
    helm.arg("template").arg(chart.path()).args(flags);
    run(&mut helm, label, ProcessLimits::default())?
        .map_err(|said| Error::tool(label, said.message))
}

/// The name and the address of each chart repository that Helm knows. Without a working Helm there are none.
pub fn repositories() -> Vec<(String, String)> {
    let mut helm = command();
    helm.args(["repo", "list", "--output=json"]);
    let Ok(Ok(listed)) = run(&mut helm, "helm repo list", ProcessLimits::default()) else {
        return Vec::new();
    };
    let listed: Vec<serde_json::Value> = serde_json::from_str(&listed).unwrap_or_default();
    listed
        .iter()
        .filter_map(|repository| {
            Some((
                repository["name"].as_str()?.into(),
                repository["url"].as_str()?.into(),
            ))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::HelmErrorKind::*;
    use super::*;

    #[test]
    fn only_a_version_that_is_missing_counts_as_missing() {
        for (stderr, kind) in [
            (
                r#"Error: chart "a" version "1.0.0" not found in https://example.com repository"#,
                NoSuchVersion,
            ),
            (
                r#"Error: chart "a" matching 1.0.0 not found in b index. (try 'helm repo update'): no chart version found for a-1.0.0"#,
                NoSuchVersion,
            ),
            (
                r#"Error: failed to perform "FetchReference" on source: example.com/a:1.0.0: not found"#,
                NoSuchVersion,
            ),
            ("Error: example.com/a:1.0.0: not found", NoSuchVersion),
            (
                "Error: could not locate a version matching provided version string <1.0.0",
                NoSuchVersion,
            ),
            ("Error: repo b not found", Other),
            (
                r#"Error: exec: "docker-credential-b": executable file not found in $PATH"#,
                Other,
            ),
            (
                "Error: failed to fetch https://example.com/a-1.0.0.tgz : 404 Not Found",
                Other,
            ),
            (
                "WARNING: insecure\nError: release: not found",
                NoSuchRelease,
            ),
            (
                "Error: execution error at (a/templates/b.yaml:1:3): not found",
                TemplateRefused,
            ),
        ] {
            assert_eq!(HelmError::read(stderr).kind, kind, "{stderr}");
        }
    }

    #[test]
    fn a_manifest_is_split_at_its_sources_and_loses_no_line() {
        let manifest = "a: 1\n---\n# Source: w/templates/b.yaml\nb: 2\n";
        let pieces: Vec<_> = super::by_template(manifest).collect();
        assert_eq!(pieces, [("", "a: 1\n"), ("w/templates/b.yaml", "b: 2\n")]);
    }
}
