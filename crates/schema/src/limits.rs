//! Limits on YAML and on expressions. `docs/limits.md` lists them for users.

/// One mebibyte.
pub const MIB: u64 = 1 << 20;

/// Lists and mappings within each other.
pub const YAML_DEPTH: usize = 512;
/// Values in one YAML file.
pub(crate) const YAML_NODES: usize = 2_000_000;
/// Mappings in one YAML file. As a schema, each takes over half a kilobyte.
pub(crate) const YAML_MAPPINGS: usize = 500_000;
/// Memory that the anchors and aliases of one YAML file may take.
pub(crate) const ALIAS_BYTES: u64 = 32 * MIB;
/// That memory for each byte of the file, and what any file may take beyond it.
pub(crate) const ALIAS_FACTOR: u64 = 200;
pub(crate) const ALIAS_FLOOR: u64 = 64 << 10;
/// One pattern or CEL rule.
pub(crate) const EXPRESSION_BYTES: usize = 32 * 1024;

/// The cause to report for something that is larger than `limit` bytes.
pub fn too_large(what: &str, limit: u64) -> String {
    format!("{what} is larger than the limit of {} MiB", limit / MIB)
}
