//! Edits to a maintainer's files that leave every other byte as it is.

mod block;
pub mod chart_yaml;
mod line_end;
pub mod note;
#[cfg(test)]
mod tests;

pub use line_end::line_end;
