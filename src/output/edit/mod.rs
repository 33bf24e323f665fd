//! Edits to a maintainer's files that leave every other byte as it is.

pub mod chart_yaml;
pub mod note;
