//! Places in a schema.

use std::fmt;

use super::Schema;

/// The way from a schema to one of its children. A walk borrows the name, and a path owns it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step<Name = String> {
    /// The field of this name.
    Field(Name),
    /// Any item of a list.
    Item,
    /// Any value of a map, or any field that is not declared.
    Value,
}

impl Step {
    pub(crate) fn borrowed(&self) -> Step<&str> {
        match self {
            Self::Field(name) => Step::Field(name),
            Self::Item => Step::Item,
            Self::Value => Step::Value,
        }
    }
}

impl Step<&str> {
    pub(crate) fn owned(self) -> Step {
        match self {
            Self::Field(name) => Step::Field(name.to_owned()),
            Self::Item => Step::Item,
            Self::Value => Step::Value,
        }
    }
}

impl Schema {
    /// The declared schema one step down.
    pub(crate) fn child(&self, step: Step<&str>) -> Option<&Schema> {
        match step {
            Step::Field(name) => self.property(name),
            Step::Item => self.items.as_deref(),
            Step::Value => self.values(),
        }
    }
}

/// The steps from the root of a schema. It is printed as `.spec.ports[].name`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SchemaPath(pub Vec<Step>);

impl SchemaPath {
    /// The path from `root` to that very `node`, and not to one that equals it.
    pub(crate) fn between(root: &Schema, node: &Schema) -> Option<Self> {
        if std::ptr::eq(root, node) {
            return Some(Self::default());
        }
        let fields = root.properties.iter();
        let fields = fields.map(|(name, _)| Step::Field(name.as_str()));
        fields.chain([Step::Item, Step::Value]).find_map(|step| {
            let mut path = Self::between(root.child(step)?, node)?;
            path.0.insert(0, step.owned());
            Some(path)
        })
    }

    /// The schema that it leads to, if that is declared.
    pub fn get<'a>(&self, root: &'a Schema) -> Option<&'a Schema> {
        let mut steps = self.0.iter();
        steps.try_fold(root, |schema, step| schema.child(step.borrowed()))
    }
}

impl fmt::Display for SchemaPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return out.write_str(".");
        }
        self.0.iter().try_for_each(|step| match step {
            Step::Field(name) => write!(out, ".{name}"),
            Step::Item => out.write_str("[]"),
            Step::Value => out.write_str(".*"),
        })
    }
}
