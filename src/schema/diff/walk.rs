//! Walks two schemas side by side. Each family of keywords adds its checks to [`Walk`] in a file of its own.

use crate::report::{Change, Impact};
use crate::schema::witness::schema_cursor::Place;
use crate::schema::witness::{Harm, Search};

pub struct Walk<'a> {
    pub search: &'a Search<'a>,
    pub changes: Vec<Change>,
}

impl<'a> Walk<'a> {
    /// The changes at and below a place.
    pub fn run(search: &'a Search<'a>, at: &Place) -> Vec<Change> {
        let mut walk = Self {
            search,
            changes: Vec::new(),
        };
        walk.node(at);
        walk.changes
    }

    pub fn node(&mut self, at: &Place) {
        // The schemas of undeclared values are shared, and are their own children.
        if std::ptr::eq(at.old, at.new) {
            return;
        }
        // A retyped field does not also list the constraints and children that went with its type.
        if self.retyped(at) {
            return;
        }
        self.wording(at);
        self.scalars(at);
        self.logic(at);
        self.collections(at);
        self.fields(at);
    }

    /// Records an edit whose impact is known.
    pub fn add(&mut self, at: &Place, change: Change) {
        self.changes.push(change.at(at.path()));
    }

    /// Records an edit that is compatible unless it does `harm`.
    pub fn judge(&mut self, at: &Place, change: Change, harm: Option<Harm>) {
        let change = match harm {
            Some(harm) => change.judged(self.search.ask(at, harm), Impact::Compatible),
            None => change.with_impact(Impact::Compatible),
        };
        self.add(at, change);
    }
}
