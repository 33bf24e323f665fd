//! A value on its way through validation, paired with the old value for ratcheting and transition rules.

use std::collections::HashMap;

use super::{Cause, Fault};
use crate::KubeVersion;
use crate::apiserver::Feature;
use crate::apiserver::path::Trail;
use crate::crd::{ListType, Schema};
use crate::yaml::Json;

/// A value, with what ratcheting knows of it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub value: &'a Json,
    pub old: Option<&'a Json>,
    /// Whether ratcheting forgives a fault here, because this value, or one around it, is as before.
    pub unchanged: bool,
    pub trail: Trail<'a>,
    pub kube: Option<KubeVersion>,
    /// Whether it is in a `default` that is tried when the CRD is written.
    pub in_default: bool,
}

impl<'a> Site<'a> {
    pub fn top(
        schema: &Schema,
        value: &'a Json,
        old: Option<&'a Json>,
        kube: Option<KubeVersion>,
    ) -> Self {
        Self {
            value,
            old,
            unchanged: ratchets(schema, value, old, kube),
            trail: Trail::Root,
            kube,
            in_default: false,
        }
    }

    /// Visits each field or item that `schema` describes.
    pub fn children(&self, schema: &Schema, mut visit: impl FnMut(&Schema, &Site)) {
        let mut enter = |schema: &Schema, value: &Json, old: Option<&Json>, trail: Trail| {
            let site = Site {
                value,
                old,
                unchanged: self.unchanged || ratchets(schema, value, old, self.kube),
                trail,
                ..*self
            };
            visit(schema, &site);
        };
        match (self.value, &schema.items) {
            (Json::Object(fields), _) => {
                for (key, value) in fields {
                    let Some(schema) = schema.field(key) else {
                        continue;
                    };
                    enter(
                        schema,
                        value,
                        self.old.and_then(|old| old.get(key)),
                        Trail::Key(&self.trail, key),
                    );
                }
            }
            (Json::Array(items), Some(item_schema)) => {
                let olds = self.old.and_then(|old| Keyed::new(schema, old));
                for (index, item) in items.iter().enumerate() {
                    let old = olds.as_ref().and_then(|olds| olds.twin(item));
                    enter(item_schema, item, old, Trail::Index(&self.trail, index));
                }
            }
            _ => {}
        }
    }

    pub fn fault(&self, cause: Cause, sure: bool) -> Fault {
        Fault {
            path: self.trail.path(),
            cause,
            sure,
            ratcheted: self.unchanged,
        }
    }
}

/// The items of a map list, by their keys.
struct Keyed<'a> {
    keys: &'a [String],
    items: HashMap<Vec<Option<&'a Json>>, &'a Json>,
}

impl<'a> Keyed<'a> {
    fn new(schema: &'a Schema, list: &'a Json) -> Option<Self> {
        let ListType::Map(keys) = &schema.list_type else {
            return None;
        };
        // Reversed, so that the first of two duplicates wins.
        Some(Self {
            keys,
            items: list
                .as_array()?
                .iter()
                .rev()
                .map(|item| (key_of(keys, item), item))
                .collect(),
        })
    }

    /// The item that has the same keys as `item`.
    fn twin(&self, item: &'a Json) -> Option<&'a Json> {
        if !item.is_object() {
            return None;
        }
        self.items.get(&key_of(self.keys, item)).copied()
    }
}

pub fn key_of<'a>(keys: &[String], item: &'a Json) -> Vec<Option<&'a Json>> {
    keys.iter().map(|key| item.get(key)).collect()
}

fn ratchets(schema: &Schema, value: &Json, old: Option<&Json>, kube: Option<KubeVersion>) -> bool {
    !Feature::Ratcheting.is_missing_on(kube) && old.is_some_and(|old| same(schema, value, old))
}

/// Ratcheting's equality. It ignores the order of a map list, and never holds for an object with an undeclared field.
fn same(schema: &Schema, value: &Json, old: &Json) -> bool {
    match (value, old) {
        (Json::Object(fields), Json::Object(olds)) => {
            fields.len() == olds.len()
                && fields.iter().all(|(key, field)| {
                    schema
                        .field(key)
                        .zip(olds.get(key))
                        .is_some_and(|(schema, old)| same(schema, field, old))
                })
        }
        (Json::Array(items), Json::Array(olds)) => match (Keyed::new(schema, old), &schema.items) {
            (Some(keyed), Some(schema)) => {
                items.len() == olds.len()
                    && items
                        .iter()
                        .all(|item| keyed.twin(item).is_some_and(|old| same(schema, item, old)))
            }
            _ => items == olds,
        },
        _ => value == old,
    }
}
