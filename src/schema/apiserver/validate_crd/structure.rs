//! What the server demands of a schema's shape: that it is "structural", and that its list types make sense.

use super::defects::Defects;
use crate::schema::crd::{
    Additional, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, ListType, MAP_TYPE, PRESERVE,
    VALIDATIONS,
};
use crate::schema::crd::{Schema, Type, Version};

/// The first keyword whose condition holds.
fn first(keywords: &[(&'static str, bool)]) -> Option<&'static str> {
    keywords
        .iter()
        .find(|(_, present)| *present)
        .map(|(keyword, _)| *keyword)
}

impl Schema {
    fn has_list_type(&self) -> bool {
        self.list_type != ListType::Atomic || self.other.contains_key(LIST_TYPE)
    }

    fn has_map_type(&self) -> bool {
        self.atomic_map || self.other.contains_key(MAP_TYPE)
    }
}

impl Defects {
    pub fn structure(&mut self, version: &Version) {
        let root = &*version.schema;
        let lines = &root.lines;
        self.demand(
            root.kind.is_none_or(|kind| kind == Type::Object),
            lines.of("type"),
            || "the root of a schema must have `type: object`".into(),
        );
        let forbidden = [
            ("nullable", root.nullable),
            (
                "additionalProperties",
                root.additional != Additional::Absent,
            ),
        ];
        if let Some(keyword) = first(&forbidden) {
            self.defect(
                lines.of(keyword),
                format!("`{keyword}` is not allowed at the root of a schema"),
            );
        }
        let beside_status = [
            ("allOf", !root.all_of.is_empty()),
            ("anyOf", !root.any_of.is_empty()),
            ("oneOf", !root.one_of.is_empty()),
            ("not", root.not.is_some()),
            ("enum", !root.allowed.is_empty()),
            ("default", root.default.is_some()),
            ("minProperties", root.property_count.min.is_some()),
            ("maxProperties", root.property_count.max.is_some()),
            (MAP_TYPE, root.has_map_type()),
        ];
        if let Some(keyword) = first(&beside_status).filter(|_| version.status) {
            self.defect(
                lines.of(keyword),
                format!("`{keyword}` is not allowed at the root beside the status subresource"),
            );
        }
        if let Some(metadata) = root.property("metadata") {
            let mut rest = Schema {
                kind: None,
                default: None,
                ..metadata.clone()
            };
            rest.properties
                .retain(|(name, _)| name != "name" && name != "generateName");
            self.demand(rest == Schema::default(), metadata.lines.start, || {
                "the root's `metadata` can only restrict `name` and `generateName`".into()
            });
        }
        root.branches()
            .for_each(|branch| self.declared_outside(branch, root));
        self.node(root, true);
    }

    /// The server makes this check for the junctors of the root alone.
    fn declared_outside(&mut self, branch: &Schema, outside: &Schema) {
        for (name, child) in &branch.properties {
            match outside.field(name) {
                Some(declared) => self.declared_outside(child, declared),
                None => self.defect(
                    child.lines.start,
                    format!("`{name}` must also be declared outside the junctor"),
                ),
            }
        }
        branch
            .branches()
            .for_each(|inner| self.declared_outside(inner, outside));
    }

    fn node(&mut self, schema: &Schema, root: bool) {
        let lines = &schema.lines;
        let typed = schema.kind.is_some() || schema.other.contains_key("type");
        self.demand(
            typed || schema.int_or_string || schema.preserve_unknown,
            lines.start,
            || format!("a field needs a `type`, unless it has `{INT_OR_STRING}` or `{PRESERVE}`"),
        );
        self.demand(
            schema.kind != Some(Type::Array) || schema.items.is_some(),
            lines.start,
            || "an array needs `items`".into(),
        );
        let open = matches!(
            schema.additional,
            Additional::Absent | Additional::Bool(true)
        );
        self.demand(
            open || schema.properties.is_empty(),
            lines.of("additionalProperties"),
            || "`additionalProperties` is not allowed beside `properties`".into(),
        );
        self.demand(
            !(schema.int_or_string && schema.preserve_unknown),
            lines.of(PRESERVE),
            || format!("`{PRESERVE}` is not allowed beside `{INT_OR_STRING}`"),
        );
        if schema.embedded_resource {
            let shaped = schema.kind == Some(Type::Object)
                && schema.additional == Additional::Absent
                && (schema.preserve_unknown || !schema.properties.is_empty());
            self.demand(shaped, lines.of(EMBEDDED), || {
                format!("an embedded resource must be an object with `properties` or `{PRESERVE}`, and no map")
            });
        }
        if root || schema.embedded_resource {
            for (name, kind) in [
                ("apiVersion", Type::String),
                ("kind", Type::String),
                ("metadata", Type::Object),
            ] {
                if let Some(field) = schema
                    .property(name)
                    .filter(|field| field.kind != Some(kind))
                {
                    self.defect(
                        field.lines.start,
                        format!("`{name}` must have `type: {}`", kind.name()),
                    );
                }
            }
        }
        self.demand(
            !schema.has_map_type() || schema.kind == Some(Type::Object),
            lines.of(MAP_TYPE),
            || format!("`{MAP_TYPE}` needs `type: object`"),
        );
        self.demand(
            !schema.has_list_type() || schema.kind == Some(Type::Array),
            lines.of(LIST_TYPE),
            || format!("`{LIST_TYPE}` needs `type: array`"),
        );
        self.list_items(schema);
        for (index, branch) in schema.all_of.iter().enumerate() {
            self.branch(branch, index == 0 && branch.spells_out_int_or_string());
        }
        let any_of = schema
            .any_of
            .iter()
            .filter(|_| !schema.spells_out_int_or_string());
        any_of
            .chain(&schema.one_of)
            .chain(schema.not.as_deref())
            .for_each(|branch| self.branch(branch, false));
        schema.children().for_each(|child| self.node(child, false));
    }

    fn list_items(&mut self, list: &Schema) {
        let Some(items) = list
            .items
            .as_deref()
            .filter(|_| list.list_type != ListType::Atomic)
        else {
            return;
        };
        let line = list.lines.of(LIST_TYPE);
        self.demand(!items.nullable, line, || {
            "the items of a set or map list cannot be nullable".into()
        });
        let ListType::Map(keys) = &list.list_type else {
            let atomic = (items.kind != Some(Type::Object) || items.atomic_map)
                && items.list_type == ListType::Atomic;
            return self.demand(atomic, line, || {
                "the items of a set must be scalars, or atomic".into()
            });
        };
        self.demand(
            !keys.is_empty() && items.kind == Some(Type::Object),
            line,
            || format!("a map list needs `{LIST_KEYS}`, and objects for items"),
        );
        let mut seen = std::collections::BTreeSet::new();
        for key in keys {
            let usable = items.property(key).is_some_and(|field| {
                let scalar = !matches!(field.kind, Some(Type::Array | Type::Object));
                scalar && !field.nullable && (items.requires(key) || field.default.is_some())
            });
            self.demand(usable && seen.insert(key), list.lines.of(LIST_KEYS), || {
                format!(
                    "the list key `{key}` must be a scalar field, named once, required or defaulted, and not nullable"
                )
            });
        }
    }

    fn branch(&mut self, branch: &Schema, skip_any_of: bool) {
        let forbidden = [
            ("type", branch.kind.is_some()),
            ("description", branch.description.is_some()),
            ("title", branch.other.contains_key("title")),
            ("default", branch.default.is_some()),
            ("nullable", branch.nullable),
            (
                "additionalProperties",
                !matches!(
                    branch.additional,
                    Additional::Absent | Additional::Bool(false)
                ),
            ),
            (PRESERVE, branch.preserve_unknown),
            (EMBEDDED, branch.embedded_resource),
            (INT_OR_STRING, branch.int_or_string),
            (LIST_TYPE, branch.has_list_type()),
            (MAP_TYPE, branch.has_map_type()),
            (VALIDATIONS, !branch.validations.is_empty()),
        ];
        if let Some(keyword) = first(&forbidden) {
            self.defect(
                branch.lines.of(keyword),
                format!("`{keyword}` is not allowed inside allOf, anyOf, oneOf or not"),
            );
        }
        let any_of = branch.any_of.iter().filter(|_| !skip_any_of);
        let inner = any_of
            .chain(&branch.all_of)
            .chain(&branch.one_of)
            .chain(branch.not.as_deref());
        inner
            .chain(branch.children())
            .for_each(|inner| self.branch(inner, false));
    }
}
