//! A place in an object, and the schemas that govern it.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::crd::{Additional, Crd, Range, Schema, SchemaPath, Step, Type};

const NAME_PATTERN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
/// A `generateName` from which the server can make a name.
const PREFIX_PATTERN: &str = r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*[a-z0-9][-a-z0-9]*$";
const NAME_LENGTH: i64 = 253;

/// The fields that a resource has without declaring them.
pub const IMPLICIT: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// What governs a field that is kept without being declared.
pub static ANYTHING: LazyLock<Schema> = LazyLock::new(|| Schema {
    preserve_unknown: true,
    nullable: true,
    ..Schema::default()
});

/// What governs a value that may be of any type, but whose objects are emptied.
pub static EMPTIED: LazyLock<Schema> = LazyLock::new(|| Schema {
    nullable: true,
    ..Schema::default()
});

/// A place in an object, with its schema in each CRD and the way back to the root.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub old: &'a Schema,
    pub new: &'a Schema,
    pub parent: Option<(&'a Cursor<'a>, Step<&'a str>)>,
}

impl<'a> Cursor<'a> {
    pub fn root(old: &'a Schema, new: &'a Schema) -> Self {
        Self {
            old,
            new,
            parent: None,
        }
    }

    pub fn child(&'a self, step: Step<&'a str>, old: &'a Schema, new: &'a Schema) -> Self {
        Self {
            old,
            new,
            parent: Some((self, step)),
        }
    }

    pub fn is_root(&self) -> bool {
        self.parent.is_none()
    }

    /// Each parent with the step down from it, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = (&'a Cursor<'a>, Step<&'a str>)> + use<'a> {
        std::iter::successors(self.parent, |(place, _)| place.parent)
    }

    /// The steps from the root.
    pub fn steps(&self) -> Vec<Step<&'a str>> {
        let mut steps: Vec<_> = self.ancestors().map(|(_, step)| step).collect();
        steps.reverse();
        steps
    }

    pub fn path(&self) -> SchemaPath {
        SchemaPath(self.steps().into_iter().map(Step::owned).collect())
    }
}

/// The schema of an object's undeclared fields, or `None` if they are pruned or refused.
pub fn undeclared(object: &Schema) -> Option<&Schema> {
    match &object.additional {
        Additional::Schema(values) => Some(values),
        Additional::Bool(true) => Some(&EMPTIED),
        Additional::Bool(false) => None,
        Additional::Absent => object.preserve_unknown.then_some(&ANYTHING),
    }
}

/// The schema of a list's items, declared or not.
pub fn items(list: &Schema) -> &Schema {
    list.items.as_deref().unwrap_or(if list.preserve_unknown {
        &ANYTHING
    } else {
        &EMPTIED
    })
}

/// Whether the type of `schema` allows values of type `kind`.
pub fn holds(schema: &Schema, kind: Type) -> bool {
    match schema.kind {
        _ if schema.int_or_string => matches!(kind, Type::Integer | Type::String),
        Some(Type::Number) => matches!(kind, Type::Integer | Type::Number),
        Some(own) => own == kind,
        None => true,
    }
}

/// What the root of an object says of itself.
#[derive(Default)]
pub struct Identity {
    pub api_version: String,
    pub kind: String,
}

impl Identity {
    pub fn of(crd: &Crd, version: &str) -> Self {
        Self {
            api_version: format!("{}/{version}", crd.group),
            kind: crd.names.kind.clone(),
        }
    }
}

/// The schema of a field with all that the server adds to it, or `None` if the field is not kept.
/// `root` is given if `object` is the root.
pub fn field<'a>(
    object: &'a Schema,
    name: &str,
    root: Option<&Identity>,
) -> Option<Cow<'a, Schema>> {
    let declared = object.property(name);
    if !((root.is_some() || object.embedded_resource) && IMPLICIT.contains(&name)) {
        return declared.or(undeclared(object)).map(Cow::Borrowed);
    }
    let text = Schema {
        kind: Some(Type::String),
        ..Schema::default()
    };
    let mut schema = declared.unwrap_or(&text).clone();
    match (name, root) {
        ("metadata", None) => {
            schema.kind = Some(Type::Object);
            schema.preserve_unknown = true;
        }
        ("metadata", Some(_)) => {
            let [mut prefix, mut name] =
                ["generateName", "name"].map(|name| schema.property(name).unwrap_or(&text).clone());
            let length = Range {
                min: None,
                max: Some(NAME_LENGTH),
            };
            name.all_of.push(Schema {
                pattern: Some(NAME_PATTERN.to_owned()),
                length,
                ..Schema::default()
            });
            prefix.all_of.push(Schema {
                pattern: Some(PREFIX_PATTERN.to_owned()),
                length,
                ..Schema::default()
            });
            schema.kind = Some(Type::Object);
            schema.required = vec!["name".to_owned()];
            schema.properties = vec![
                ("generateName".to_owned(), prefix),
                ("name".to_owned(), name),
            ];
        }
        (_, Some(identity)) => {
            let only = if name == "kind" {
                &identity.kind
            } else {
                &identity.api_version
            };
            schema.all_of.push(Schema {
                allowed: vec![only.as_str().into()],
                ..Schema::default()
            });
        }
        (_, None) => {}
    }
    Some(Cow::Owned(schema))
}

/// A schema that keeps unknown fields at every level, as all do under `spec.preserveUnknownFields`.
pub fn opened(schema: &Schema) -> Schema {
    fn open(schema: &mut Schema) {
        schema.preserve_unknown |= holds(schema, Type::Object);
        schema
            .properties
            .iter_mut()
            .for_each(|(_, child)| open(child));
        schema.items.iter_mut().for_each(|items| open(items));
        match &mut schema.additional {
            Additional::Schema(values) => open(values),
            Additional::Bool(true) => schema.additional = Additional::Absent,
            Additional::Absent | Additional::Bool(false) => {}
        }
    }
    let mut schema = schema.clone();
    open(&mut schema);
    schema
}

/// The schema with `x-kubernetes-preserve-unknown-fields` spelled out on the items of each list that has it, as the
/// server hands it down. `None` if there is no such list.
pub fn with_inherited_preserving(schema: &Schema) -> Option<Schema> {
    fn hands_down(schema: &Schema) -> bool {
        schema.preserve_unknown
            && schema
                .items
                .as_ref()
                .is_some_and(|items| !items.preserve_unknown)
            || schema.children().any(hands_down)
    }
    fn spell_out(schema: &mut Schema) {
        if let Some(items) = &mut schema.items {
            items.preserve_unknown |= schema.preserve_unknown;
            spell_out(items);
        }
        for (_, field) in &mut schema.properties {
            spell_out(field);
        }
        if let Additional::Schema(values) = &mut schema.additional {
            spell_out(values);
        }
    }
    if !hands_down(schema) {
        return None;
    }
    let mut schema = schema.clone();
    spell_out(&mut schema);
    Some(schema)
}

/// The schema one step down, or `None` if nothing is kept there.
pub fn below<'a>(schema: &'a Schema, step: Step<&str>) -> Option<&'a Schema> {
    match step {
        Step::Field(name) => schema.property(name).or(undeclared(schema)),
        Step::Item => Some(items(schema)),
        Step::Value => undeclared(schema),
    }
}
