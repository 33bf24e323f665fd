//! Whether one schema has room for every value that another has room for.

use super::harm::ApiVersion;
use crate::crd::{Additional, Schema, Type};

/// What pruning leaves at one place of an object.
#[derive(Clone, Copy)]
enum Room<'a> {
    Nothing,
    /// Under `additionalProperties: true`, which empties every object.
    Scalars,
    Anything,
    /// `keeps_unknown` is handed down from a list to its items.
    Declared {
        schema: &'a Schema,
        keeps_unknown: bool,
    },
}

impl ApiVersion<'_> {
    /// Whether this version surely erases nothing of an object that was read in `other`.
    pub fn keeps_all_of(self, other: ApiVersion) -> bool {
        let is_unpruned = |it: ApiVersion| it.crd.preserve_unknown_fields;
        is_unpruned(self)
            || !is_unpruned(other)
                && Room::of(&self.version.schema).holds(Room::of(&other.version.schema))
    }
}

impl<'a> Room<'a> {
    fn of(schema: &'a Schema) -> Self {
        Self::Declared {
            schema,
            keeps_unknown: schema.preserve_unknown,
        }
    }

    fn holds(self, old: Self) -> bool {
        match (self, old) {
            (_, Self::Nothing) | (Self::Anything, _) | (Self::Scalars, Self::Scalars) => true,
            (Self::Declared { schema: now, .. }, Self::Declared { schema: before, .. }) => {
                let added = now.properties.iter();
                let added = added.filter(|(key, _)| before.property(key).is_none());
                let mut keys = before.properties.iter().chain(added);
                (now.nullable || !before.nullable)
                    && now.embedded_resource == before.embedded_resource
                    && self.field(None).holds(old.field(None))
                    && self.item().holds(old.item())
                    && keys.all(|(key, _)| self.field(Some(key)).holds(old.field(Some(key))))
            }
            _ => false,
        }
    }

    /// With no key, for one that is not declared.
    fn field(self, key: Option<&str>) -> Self {
        let Self::Declared {
            schema,
            keeps_unknown,
        } = self
        else {
            return self;
        };
        match (key.and_then(|key| schema.property(key)), &schema.additional) {
            (Some(declared), _) => Self::of(declared),
            (None, Additional::Schema(values)) => Self::of(values),
            (None, Additional::Bool(_)) => Self::Scalars,
            (None, Additional::Absent) if keeps_unknown => Self::Anything,
            (None, Additional::Absent) => Self::Nothing,
        }
    }

    fn item(self) -> Self {
        let Self::Declared {
            schema,
            keeps_unknown,
        } = self
        else {
            return self;
        };
        match &schema.items {
            Some(items) => Self::Declared {
                schema: items,
                keeps_unknown: keeps_unknown || items.preserve_unknown,
            },
            None if keeps_unknown && schema.kind != Some(Type::Object) => Self::Anything,
            None => Self::Nothing,
        }
    }
}
