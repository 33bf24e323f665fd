//! The typed, normalised CRD: `apiextensions` v1 and v1beta1 in one model, with the server's defaults filled in.

mod definition;
mod fields;
mod path;
mod read;
mod read_conversion;
mod read_schema;
mod read_version;
mod root;
mod schema;

pub(crate) use definition::Scale;
pub use definition::{Crd, Version};
pub use fields::{Defect, Holding};
pub use path::{SchemaPath, Step};
pub use read::is_crd;
pub(crate) use schema::{
    Additional, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, Range, Type,
    VALIDATIONS,
};
pub use schema::{Lines, ListType, Schema, Validation};
