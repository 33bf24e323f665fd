//! Walks two schemas side by side. Each family of keywords adds its checks to [`SchemaDiff`] in a file of its own.

use super::delta::Delta;
use super::key::Key;
use crate::cel;
use crate::crd::{Schema, Step, Type};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{self, Cursor, holds};
use crate::witness::{Breakage, WitnessSearch};

pub struct SchemaDiff<'a> {
    pub search: &'a WitnessSearch<'a>,
    pub changes: Vec<Delta>,
}

impl<'a> SchemaDiff<'a> {
    /// The changes at and below a place.
    pub fn run(search: &'a WitnessSearch<'a>, at: &Cursor) -> Vec<Delta> {
        let mut walk = Self {
            search,
            changes: Vec::new(),
        };
        walk.node(at);
        walk.changes
    }

    pub fn node(&mut self, at: &Cursor) {
        // Undeclared values share one schema, which is also that of their children: the walk would never end.
        if std::ptr::eq(at.old, at.new) {
            return;
        }
        // A retyped field does not also list the constraints and children that went with its type.
        if self.retyped(at) {
            return;
        }
        self.wording(at);
        self.scalars(at);
        self.junctors(at);
        self.validations(at);
        self.collections(at);
        self.fields(at);
    }

    /// Records an edit whose impact is known.
    pub fn add(&mut self, at: &Cursor, change: Delta) {
        let retypes = matches!(
            change.rule,
            Rule::TypeChanged
                | Rule::FormatChanged
                | Rule::ListTypeChanged
                | Rule::AdditionalPropertiesChanged
        );
        let change = if retypes
            && change.impact < Impact::Breaking
            && !cel::is_typed_alike(at.old, at.new)
        {
            self.with_unchanged_rules(at, change)
        } else {
            change
        };
        self.changes.push(change.at(at.path()));
    }

    /// An edit that is harmless by itself can change the meaning of a rule that stays: `a / b` no longer rounds down.
    pub fn with_unchanged_rules(&self, at: &Cursor, change: Delta) -> Delta {
        let answers = self.search.ask_rules_that_read(at).into_iter();
        let parts = answers
            .map(|safety| change.clone().judged(safety, change.impact))
            .collect();
        let judged = change.clone().with_worst_of(parts);
        if judged.impact == change.impact {
            return change;
        }
        judged.with_message(format!(
            "{}, which changes what a validation rule reads",
            change.message
        ))
    }

    /// Records an edit that is as bad as the worst of its consequences, which are not listed themselves.
    pub fn add_with_parts(&mut self, at: &Cursor, change: Delta, parts: Vec<Delta>) {
        self.add(
            at,
            change.with_impact(Impact::Compatible).with_worst_of(parts),
        );
    }

    /// All that happens to the values one step below an object. `None` is a side that does not keep them.
    pub fn consequences(
        &self,
        parent: &Cursor,
        step: Step<&str>,
        old: Option<&Schema>,
        new: Option<&Schema>,
    ) -> Vec<Delta> {
        if !holds(parent.old, Type::Object) {
            return Vec::new();
        }
        match (old, new) {
            (None, _) => Vec::new(),
            (Some(old), Some(new)) => SchemaDiff::run(self.search, &parent.child(step, old, new)),
            (Some(old), None) => {
                let safety = self
                    .search
                    .ask(&parent.child(step, old, old), Breakage::Lost);
                vec![
                    Delta::new(Rule::FieldRemoved, Key::default(), "")
                        .judged(safety, Impact::Compatible),
                ]
            }
        }
    }

    /// All that happens to a field, whether it is declared, implicit or kept as an unknown one.
    pub fn field_consequences(&self, at: &Cursor, name: &str) -> Vec<Delta> {
        let root = at.is_root().then_some(&self.search.identity);
        let old = schema_cursor::field(at.old, name, root);
        let new = schema_cursor::field(at.new, name, root);
        self.consequences(at, Step::Field(name), old.as_deref(), new.as_deref())
    }

    /// Records an edit that is compatible unless a valid value meets `breakage`.
    pub fn judge(&mut self, at: &Cursor, change: Delta, breakage: Option<Breakage>) {
        let change = match breakage {
            Some(breakage) => change.judged(self.search.ask(at, breakage), Impact::Compatible),
            None => change.with_impact(Impact::Compatible),
        };
        self.add(at, change);
    }
}
