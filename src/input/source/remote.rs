//! Published charts. They come through `helm pull`, so that the user's logins and proxies apply.

use super::{File, base_name, disk};
use crate::error::{Error, Result};
use crate::input::tools::process;
use crate::input::tools::process::ProcessLimits;
use crate::input::tools::scratch::Scratch;

#[derive(Debug, Clone, PartialEq)]
pub struct Remote {
    /// `oci://…`, `REPO/CHART`, the URL of an archive, or a chart's name in `repository`.
    pub chart: String,
    /// The URL of a chart repository that Helm has not been told of.
    pub repository: Option<String>,
    /// A version or a range.
    pub version: Option<String>,
}

impl Remote {
    /// `oci://HOST/CHART[:VERSION]`, a URL, or `REPO/CHART@VERSION`.
    pub fn parse(text: &str) -> Option<Self> {
        let whole = || Self {
            chart: text.into(),
            repository: None,
            version: None,
        };
        let at = |chart: &str, version: String| Self {
            chart: chart.into(),
            repository: None,
            version: Some(version),
        };
        if let Some(address) = text.strip_prefix("oci://") {
            let last = address.rsplit_once('/').map_or("", |(_, last)| last);
            let tag = last
                .split_once([':', '@'])
                .filter(|_| !last.contains("@sha256:"))
                .map(|(_, tag)| tag);
            let chart = tag.and_then(|tag| text.get(..text.len() - tag.len() - 1));
            // A tag cannot hold the `+` of a version, so Helm pushes it as `_`.
            Some(
                chart
                    .zip(tag)
                    .map_or_else(whole, |(chart, tag)| at(chart, tag.replace('_', "+"))),
            )
        } else if is_url(text) {
            Some(whole())
        } else {
            let (chart, version) = text.split_once('@')?;
            let (repository, name) = chart.split_once('/')?;
            // Not a path, and not git's `origin/main@{1}`.
            let named =
                !repository.is_empty() && !repository.starts_with('.') && !name.contains('/');
            (named && !version.is_empty() && !version.contains(['{', '/']))
                .then(|| at(chart, version.into()))
        }
    }

    /// `REPO/CHART` or `REPO`, if Helm knows that repository.
    pub fn in_known_repository(text: &str) -> Option<Self> {
        let listed = process::output(
            process::helm().args(["repo", "list", "--output=json"]),
            "helm repo list",
        )
        .ok()?;
        let repositories: Vec<serde_json::Value> = serde_json::from_slice(&listed).ok()?;
        let known = repositories
            .iter()
            .any(|repository| repository["name"].as_str() == text.split('/').next());
        known.then(|| Self {
            chart: text.into(),
            repository: None,
            version: None,
        })
    }

    /// Whether this names one release, and not a place where releases are.
    pub fn is_pinned(&self) -> bool {
        let address = self.chart.split('?').next().unwrap_or_default();
        self.version.is_some()
            || address.ends_with(".tgz")
            || address.ends_with(".tar.gz")
            || address.contains("@sha256:")
    }

    /// The highest release of the chart `name` that is in `range`, at the place that this names.
    pub fn release_of(&self, name: &str, range: Option<String>) -> Self {
        let place = self.chart.trim_end_matches('/');
        let names_chart =
            place.contains('/') && (base_name(place) == name || !place.contains("://"));
        match is_url(place) {
            true => Self {
                chart: name.into(),
                repository: Some(place.into()),
                version: range,
            },
            false if names_chart => Self {
                chart: place.into(),
                repository: None,
                version: range,
            },
            false => Self {
                chart: format!("{place}/{name}"),
                repository: None,
                version: range,
            },
        }
    }

    /// Downloads the archive.
    pub fn pull(&self) -> Result<File> {
        let scratch = Scratch::new()?;
        let mut helm = process::helm();
        helm.arg("pull").arg("--destination").arg(scratch.path());
        helm.args(
            self.version
                .iter()
                .map(|version| format!("--version={version}")),
        );
        helm.args(self.repository.iter().map(|url| format!("--repo={url}")));
        let label = format!("helm pull {}", without_credentials(&self.chart));
        let mut reply = process::run(
            helm.arg("--").arg(&self.chart),
            &label,
            ProcessLimits::default(),
        )?;
        // As in Docker, a registry on this machine needs no TLS; nothing else may go without.
        if self.is_on_this_machine()
            && reply
                .as_ref()
                .is_err_and(|complaint| complaint.contains("HTTP response"))
        {
            let arguments = helm.get_args().skip(1);
            reply = process::run(
                process::helm()
                    .args(["pull", "--plain-http"])
                    .args(arguments),
                &label,
                ProcessLimits::default(),
            )?;
        }
        reply.map_err(|complaint| {
            Error::tool(&label, redacted(complaint.trim_start_matches("Error: ")))
        })?;
        let archive = std::fs::read_dir(scratch.path())
            .into_iter()
            .flatten()
            .flatten()
            .next();
        let archive = archive.ok_or_else(|| Error::tool(&label, "downloaded nothing"))?;
        let name = archive.file_name().to_string_lossy().into_owned();
        let bytes = disk::read(&archive.path(), &name)?;
        Ok(File::in_memory(name, bytes))
    }

    fn is_on_this_machine(&self) -> bool {
        let address = without_credentials(&self.chart);
        let host = address
            .strip_prefix("oci://")
            .and_then(|rest| rest.split(['/', ':']).next());
        matches!(host, Some("localhost" | "127.0.0.1"))
    }
}

fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// Helm's complaint, without the credentials in the addresses that it quotes.
fn redacted(complaint: &str) -> String {
    let ends = |c: char| c.is_whitespace() || c == '"';
    let word = |word: &str| {
        let address = word.trim_end_matches(ends);
        without_credentials(address) + word.strip_prefix(address).unwrap_or_default()
    };
    complaint.split_inclusive(ends).map(word).collect()
}

/// An address that is fit for a report: no `user:password@`, and no query, which may hold a token.
pub fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else {
        return address.into();
    };
    let rest = rest.split('?').next().unwrap_or(rest);
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!(
        "{scheme}://{}",
        &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_told_from_the_port_and_the_digest() {
        for (text, chart, version) in [
            ("oci://host:5000", "oci://host:5000", None),
            ("oci://host:5000/a/b", "oci://host:5000/a/b", None),
            (
                "oci://host:5000/b:1.2.3_x",
                "oci://host:5000/b",
                Some("1.2.3+x"),
            ),
            ("oci://host/b@1.2.3", "oci://host/b", Some("1.2.3")),
            (
                "oci://host/b:1.2.3@sha256:00",
                "oci://host/b:1.2.3@sha256:00",
                None,
            ),
            (
                "https://me@host/b-1.2.3.tgz",
                "https://me@host/b-1.2.3.tgz",
                None,
            ),
            ("repo/b@1.2.3", "repo/b", Some("1.2.3")),
        ] {
            let remote = Remote::parse(text).unwrap();
            assert_eq!(
                (remote.chart.as_str(), remote.version.as_deref()),
                (chart, version)
            );
        }
        for text in [
            "origin/main",
            "origin/main@{1}",
            "./b@1",
            "a/b/c@1",
            "b@1",
            "a/b@",
        ] {
            assert_eq!(Remote::parse(text), None, "{text}");
        }
    }

    #[test]
    fn only_this_machine_may_go_without_tls() {
        let local = |text| Remote::parse(text).unwrap().is_on_this_machine();
        assert!(local("oci://localhost:5000/b") && local("oci://127.0.0.1/b"));
        assert!(
            !local("oci://localhost:x@example.com/b") && !local("oci://localhost.example.com/b")
        );
    }

    #[test]
    fn credentials_stay_out_of_messages() {
        let complaint = r#"Get "https://me:secret@host/b.tgz?token=secret": refused"#;
        assert_eq!(redacted(complaint), r#"Get "https://host/b.tgz": refused"#);
    }
}
