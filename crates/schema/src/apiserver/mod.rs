//! A model of the API server: which CRDs it takes, and what it does to the objects that are written under them.
//! `docs/model.md` says how far it can be trusted.

mod feature;
pub mod format;
mod names;
pub(crate) mod number;
mod path;
pub mod pattern;
pub mod quantity;
#[cfg(test)]
pub(crate) mod tests;
mod validate_crd;
mod write;

pub use feature::Feature;
pub(crate) use feature::as_stored;
pub use format::Format;
pub use path::{Path, PathStep};
pub use validate_crd::{
    ANNOTATION_BYTES, Assessment, Caution, CautionKind, Requirement, Shortfall, assess,
};
pub use write::{
    Admission, Cause, Edit, EditKind, Fault, Write, decode_object, write, write_object,
    write_status,
};
pub(crate) use write::{check, decode, seen_by_root_rules};
