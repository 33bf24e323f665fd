//! Limits on input. `docs/limits.md` lists them for users.

pub use crdlint_schema::limits::{MIB, YAML_DEPTH, too_large};

/// One file. Helm stops at 5 MiB; `diff` also reads a whole cluster's CRDs from one file.
pub const FILE_BYTES: u64 = 32 * MIB;
/// The files of a chart, and again its archives unpacked. Helm has the same limit on an archive.
pub const CHART_BYTES: u64 = 100 * MIB;
/// Files and folders in one chart.
pub const CHART_FILES: usize = 20_000;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 64;
/// Charts within charts.
pub const SUBCHART_DEPTH: usize = 16;
/// Subcharts in one chart, with each alias counted.
pub const SUBCHARTS: usize = 1000;
/// Mappings in a chart's `crds/`, and again in what it renders.
pub const CHART_MAPPINGS: usize = 1_000_000;
/// Different forms of one CRD in one chart.
pub const VARIANTS: usize = 100;
/// Files in a repository under `review`.
pub const REPOSITORY_FILES: usize = 500_000;
/// Values in all manifests of such a repository, which are held at once.
pub const REPOSITORY_VALUES: usize = 8_000_000;
/// Templates of a helmfile that inherit from each other.
pub const INHERITANCE_DEPTH: usize = 12;
/// Files and objects that the kustomizations of one entry point take in, with each repeat counted.
pub const KUSTOMIZE_STEPS: usize = 200_000;
/// Helm releases in one `audit`.
pub const RELEASES: usize = 10_000;
/// Patterns in a `.helmignore`.
pub const IGNORE_PATTERNS: usize = 1000;
/// What one run of a tool may print.
pub const OUTPUT_BYTES: u64 = 128 * MIB;
/// One `helm template`, unless the user gives another limit.
pub const RENDER_SECONDS: u64 = 60;
/// The memory of one `helm template`.
pub const RENDER_BYTES: u64 = 2048 * MIB;
/// A command that reads only charts, unless the user gives another limit.
pub const COMMAND_SECONDS: u64 = 600;
