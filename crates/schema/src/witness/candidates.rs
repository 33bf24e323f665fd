//! The values that a search tries, and how far they cover what the old schema accepts.

use super::schema_cursor::Cursor;
use crate::crd::Schema;
use crate::yaml::Json;

/// The most fields or items that a value is filled up to.
pub const MOST_MEMBERS: usize = 20_000;

/// A schema, and whether it is that of the whole object.
#[derive(Clone, Copy)]
pub struct Subschema<'a> {
    pub schema: &'a Schema,
    pub root: bool,
}

impl<'a> Subschema<'a> {
    pub fn old_at(at: &Cursor<'a>) -> Self {
        Self {
            schema: at.old,
            root: at.is_root(),
        }
    }

    pub fn new_at(at: &Cursor<'a>) -> Self {
        Self {
            schema: at.new,
            root: at.is_root(),
        }
    }

    pub fn inner(schema: &'a Schema) -> Self {
        Self {
            schema,
            root: false,
        }
    }
}

pub struct Candidates {
    /// The plainest first. A value that the old schema rejects is only here if others of its class may be valid.
    pub list: Vec<Json>,
    /// Whether every valid value is in the class of one in the list.
    pub complete: bool,
    /// Whether each class has one member.
    pub singletons: bool,
}

impl Candidates {
    /// One value of each class, if `complete`, and else only of some.
    pub fn of_classes(list: Vec<Json>, complete: bool) -> Self {
        Self {
            list,
            complete,
            singletons: false,
        }
    }

    /// Every valid value.
    pub fn all(list: Vec<Json>) -> Self {
        Self {
            list,
            complete: true,
            singletons: true,
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.list.extend(other.list);
        self.complete &= other.complete;
        self.singletons &= other.singletons;
    }
}

/// How much of the old schema's logic is taken into account.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The rules and junctors of an object or list do not split classes; a value that fails them is repaired.
    Quick,
    /// They split the classes too, so that they can rule some out.
    Thorough,
}
