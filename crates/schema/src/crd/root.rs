//! The schema of a version, which waits packed if a run reads more CRDs than fit in memory comfortably.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::fields::{Holding, Reader};
use super::schema::Schema;
use crate::yaml::{Node, PackedNode};

/// It derefs to the [`Schema`] in either form. A packed one then stays in memory, so work that visits every CRD
/// starts with [`Crd::unpacked`](super::Crd::unpacked), whose copy is dropped afterwards.
#[derive(Debug, Clone)]
pub enum RootSchema {
    Whole(Arc<Schema>),
    Packed(Arc<PackedSchema>),
}

#[derive(Debug)]
pub struct PackedSchema {
    node: PackedNode,
    /// Whether it is from an `apiextensions.k8s.io/v1beta1` CRD.
    legacy: bool,
    whole: OnceLock<Schema>,
}

const KEY: &str = "openAPIV3Schema";

impl RootSchema {
    pub(super) fn read(reader: &mut Reader, node: Node) -> Self {
        if reader.holding == Holding::Whole {
            return reader.schema(KEY, node).into();
        }
        let packed = PackedSchema {
            node: PackedNode::new(&node),
            legacy: reader.legacy,
            whole: OnceLock::new(),
        };
        // Only its defects are wanted now.
        reader.schema(KEY, node);
        Self::Packed(Arc::new(packed))
    }

    pub(crate) fn is_packed(&self) -> bool {
        matches!(self, Self::Packed(_))
    }

    pub fn unpacked(&self) -> Arc<Schema> {
        match self {
            Self::Whole(schema) => schema.clone(),
            Self::Packed(packed) => Arc::new(packed.unpack()),
        }
    }
}

impl PackedSchema {
    fn unpack(&self) -> Schema {
        Reader::new(self.legacy, Holding::Whole).schema(KEY, self.node.unpack())
    }
}

impl Deref for RootSchema {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        match self {
            Self::Whole(schema) => schema,
            Self::Packed(packed) => packed.whole.get_or_init(|| packed.unpack()),
        }
    }
}

impl From<Schema> for RootSchema {
    fn from(schema: Schema) -> Self {
        Self::Whole(Arc::new(schema))
    }
}

impl Default for RootSchema {
    fn default() -> Self {
        Schema::default().into()
    }
}

impl PartialEq for RootSchema {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Whole(one), Self::Whole(other)) if Arc::ptr_eq(one, other) => true,
            (Self::Packed(one), Self::Packed(other)) if Arc::ptr_eq(one, other) => true,
            _ => self.unpacked() == other.unpacked(),
        }
    }
}
