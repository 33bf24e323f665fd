//! YAML as kubectl and Helm read it, with a line for every node.

mod build;
mod located;
mod node;
mod packed;
mod read;
mod scalar;
#[cfg(test)]
mod tests;

pub use build::RepeatedKey;
pub use located::{Located, LocatedValue};
pub use node::{Entries, Node, Value};
pub(crate) use packed::PackedNode;
pub use read::{Error, decode, documents, first_document, objects, objects_as_written};
pub(crate) use scalar::number;
pub use serde_json::Value as Json;
