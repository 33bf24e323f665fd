//! What to check.

use std::path::PathBuf;

/// What to check. Each field is the flag of `crdlint check` with the same name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The charts, each a source as the command line takes it. If empty, every chart under the current directory.
    pub charts: Vec<String>,
    /// The source or git ref to compare with. If `None`, each chart's last release.
    pub against: Option<String>,
    /// The branch whose merge base is used for a chart that has no release tags.
    pub target_branch: Option<String>,
    /// `helm`, `strict`, `semver` or `notes`.
    pub policy: Option<String>,
    /// The configuration file, in place of the repository's `.crdlint.yaml`.
    pub config: Option<PathBuf>,
    /// Values files with which both charts are rendered.
    pub values: Vec<PathBuf>,
    /// Values, each as `key=value`.
    pub set: Vec<String>,
    /// The version of Kubernetes to render for.
    pub kube_version: Option<String>,
    /// The old chart's version, where `Chart.yaml` holds a placeholder.
    pub old_version: Option<String>,
    /// The new chart's version, where `Chart.yaml` holds a placeholder.
    pub new_version: Option<String>,
    /// Skip the checks on other resources.
    pub crds_only: bool,
    /// Download the dependencies that a chart declares and does not vendor.
    pub fetch_dependencies: bool,
    /// Follow links that lead out of the repository.
    pub follow_outside_links: bool,
    /// The seconds that one `helm template` may take.
    pub render_timeout: Option<u64>,
    /// Read the source lines that the text report shows.
    pub(crate) excerpts: bool,
}
