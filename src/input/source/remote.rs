//! Published charts. They come through `helm pull`, so that the user's logins and proxies apply.

use super::{File, disk};
use crate::error::{Error, Result};
use crate::input::tools::helm::{self, HelmError, HelmErrorKind, HelmReply};
use crate::input::tools::process::ProcessLimits;
use crate::input::tools::scratch::Scratch;
use crate::model::paths::base_name;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
            let tag = if last.contains("@sha256:") {
                None
            } else {
                last.split_once([':', '@']).map(|(_, tag)| tag)
            };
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

    /// The chart `name` at an address as `Chart.yaml` writes it: an alias, a registry or a repository.
    pub fn in_repository(name: &str, address: &str, version: Option<String>) -> Self {
        let address = address.trim_end_matches('/');
        let (chart, repository) =
            if let Some(known) = address.strip_prefix('@').or(address.strip_prefix("alias:")) {
                (format!("{known}/{name}"), None)
            } else if address.starts_with("oci://") {
                (format!("{address}/{name}"), None)
            } else {
                (name.into(), Some(address.into()))
            };
        Self {
            chart,
            repository,
            version,
        }
    }

    /// `REPO/CHART` or `REPO`, if Helm knows that repository.
    pub fn in_known_repository(text: &str) -> Option<Self> {
        let repository = text.split('/').next()?;
        let is_known = helm::repositories()
            .iter()
            .any(|(name, _)| name == repository);
        is_known.then(|| Self {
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
        let (chart, repository) = if is_url(place) {
            (name.into(), Some(place.into()))
        } else if names_chart {
            (place.into(), None)
        } else {
            (format!("{place}/{name}"), None)
        };
        Self {
            chart,
            repository,
            version: range,
        }
    }

    /// Downloads the archive.
    pub fn pull(&self) -> Result<File> {
        self.pull_with(&[])
    }

    /// As [`Self::pull`], with more flags for `helm pull`.
    pub fn pull_with(&self, flags: &[String]) -> Result<File> {
        self.download(flags)?
            .map_err(|refusal| self.error(&refusal))
    }

    /// As [`Self::pull`], but a version that is not published is no error.
    pub fn pull_if_published(&self) -> Result<Option<File>> {
        match self.download(&[])? {
            Ok(archive) => Ok(Some(archive)),
            Err(refusal) if refusal.kind == HelmErrorKind::NoSuchVersion => Ok(None),
            Err(refusal) => Err(self.error(&refusal)),
        }
    }

    fn download(&self, given: &[String]) -> HelmReply<File> {
        let scratch = Scratch::new()?;
        let pull = |flags: &[&str]| {
            let mut helm = helm::command();
            helm.arg("pull")
                .args(given)
                .args(flags)
                .arg("--destination")
                .arg(scratch.path());
            helm.args(
                self.version
                    .iter()
                    .map(|version| format!("--version={version}")),
            );
            helm.args(self.repository.iter().map(|url| format!("--repo={url}")));
            helm::run(
                helm.arg("--").arg(&self.chart),
                &self.label(),
                ProcessLimits::default(),
            )
        };
        let reply = match pull(&[])? {
            // As in Docker, a registry on this machine needs no TLS; nothing else may go without.
            Err(refusal)
                if refusal.kind == HelmErrorKind::PlainHttp && self.is_on_this_machine() =>
            {
                pull(&["--plain-http"])?
            }
            // Helm sends the user's login only to a repository that is called by its name.
            Err(refusal) if refusal.kind == HelmErrorKind::Other => match self.by_known_name() {
                Some(known) => return known.download(given),
                None => Err(refusal),
            },
            reply => reply,
        };
        if let Err(refusal) = reply {
            return Ok(Err(refusal));
        }
        let archive = std::fs::read_dir(scratch.path())
            .ok()
            .and_then(|mut files| files.next()?.ok());
        let archive = archive.ok_or_else(|| Error::tool(self.label(), "downloaded nothing"))?;
        let name = archive.file_name().to_string_lossy().into_owned();
        let bytes = disk::read(&archive.path(), &name)?;
        Ok(Ok(File::in_memory(name, bytes)))
    }

    fn by_known_name(&self) -> Option<Self> {
        let address = self.repository.as_ref()?.trim_end_matches('/');
        let (name, _) = helm::repositories()
            .into_iter()
            .find(|(_, url)| url.trim_end_matches('/') == address)?;
        Some(Self {
            chart: format!("{name}/{}", self.chart),
            repository: None,
            version: self.version.clone(),
        })
    }

    fn label(&self) -> String {
        format!("helm pull {}", without_credentials(&self.chart))
    }

    fn error(&self, refusal: &HelmError) -> Error {
        Error::tool(self.label(), redacted(&refusal.message))
    }

    /// Where a download may go, each with its port. A repository that Helm knows by name has none.
    pub fn hosts(&self) -> impl Iterator<Item = String> {
        self.repository
            .iter()
            .chain([&self.chart])
            .filter_map(|it| host_of(it))
    }

    fn is_on_this_machine(&self) -> bool {
        let address = without_credentials(&self.chart);
        let host = address
            .strip_prefix("oci://")
            .and_then(|rest| rest.split(['/', ':']).next());
        matches!(host, Some("localhost" | "127.0.0.1"))
    }
}

/// The host and the port in an address, as Go finds them.
pub fn host_of(address: &str) -> Option<String> {
    let (_, rest) = address.split_once("://")?;
    let authority = rest.split(['/', '?', '#']).next()?;
    authority.rsplit('@').next().map(str::to_lowercase)
}

fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// Helm's message, without the credentials in the addresses that it quotes.
fn redacted(message: &str) -> String {
    let ends = |c: char| c.is_whitespace() || c == '"';
    let word = |word: &str| {
        let address = word.trim_end_matches(ends);
        without_credentials(address) + word.strip_prefix(address).unwrap_or_default()
    };
    message.split_inclusive(ends).map(word).collect()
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
    fn a_host_cannot_pass_for_another() {
        for address in [
            "https://me@A:1/b",
            "http://a:1#@b/",
            "oci://a:1?@b",
            "https://b@a:1",
        ] {
            assert_eq!(host_of(address).as_deref(), Some("a:1"), "{address}");
        }
    }

    #[test]
    fn credentials_stay_out_of_messages() {
        let message = r#"Get "https://me:secret@host/b.tgz?token=secret": refused"#;
        assert_eq!(redacted(message), r#"Get "https://host/b.tgz": refused"#);
    }
}
