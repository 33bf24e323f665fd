//! `.crdlint.yaml`. `schemas/config.schema.json`, for editors, is generated from the keys and their comments.

mod glob;
pub mod ignore;
mod keys;
mod parse;
pub mod presets;
#[cfg(test)]
mod schema;

pub use glob::Glob;
pub use keys::{Config, CrdDelivery, CrdPolicy, Profile, ReleaseMode, Versioning};
