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

pub use definition::{Crd, Scale, Version};
pub use fields::{Defect, Holding};
pub use path::{SchemaPath, Step};
pub use read::is_crd;
pub use schema::{
    Additional, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, Lines, ListType, MAP_TYPE, PRESERVE,
    Range, Schema, Type, VALIDATIONS, Validation,
};
