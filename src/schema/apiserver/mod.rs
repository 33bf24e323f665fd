//! A model of the API server: which CRDs it takes, and what it does to the objects that are written under them.
//! `docs/model.md` says how far it can be trusted.

pub mod cel;
mod feature;
pub mod format;
mod memo;
mod number;
mod path;
pub mod pattern;
pub mod quantity;
#[cfg(test)]
pub mod tests;
mod validate_crd;
mod write;

pub use feature::Feature;
pub use format::Format;
pub use path::{Hop, Path, PathStep};
pub use validate_crd::defects;
#[allow(unused_imports)]
pub use write::{
    Cause, Edit, EditKind, Fault, Verdict, Write, check, check_on, write, write_object, write_on,
    write_status, write_status_on,
};
