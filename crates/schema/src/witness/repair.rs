//! Makes a candidate valid under the old schema without moving it into another class.

use super::candidates::{Depth, Subschema};
use super::partition::Partition;
use super::search::{WhichCrd, WitnessSearch};
use crate::apiserver::{Cause, Fault};
use crate::crd::Schema;
use crate::yaml::Json;

/// Faults that are repaired in one object.
const REPAIRS: usize = 8;
/// Combinations that are tried for each.
const ALTERNATIVES: usize = 128;
/// Values that are tried for one field, if none of those will do.
const VALUES: usize = 8;

impl WitnessSearch<'_> {
    /// Makes an object valid by changing fields outside `frozen`, one fault at a time.
    pub(super) fn repair(&self, node: Subschema, value: &Json, frozen: &Partition) -> Option<Json> {
        // Adding or removing a field would change the object's size, and so its class.
        if !value.is_object() || !frozen.sizes.is_empty() {
            return None;
        }
        let faults = |value: &Json| self.write(WhichCrd::Old, node, value, None).faults;
        // There a closer look saves a thorough search of all the rules at once.
        let is_around_witness = frozen.fields.values().any(|it| it.pinned.is_some());
        let mut object = value.clone();
        let mut left = faults(value);
        for _ in 0..REPAIRS {
            let fault = left.first()?;
            let mut partition = partition_of(node.schema, fault);
            partition
                .fields
                .retain(|name, _| !frozen.fields.contains_key(name));
            if partition.fields.is_empty() && partition.sizes.is_empty() {
                return None;
            }
            // Filling an object up to `minProperties` must not add or overwrite one of the frozen fields.
            for name in frozen.fields.keys() {
                let as_it_is = object
                    .get(name)
                    .cloned()
                    .map_or_else(Partition::absent, Partition::pinned);
                partition.fields.insert(name.clone(), as_it_is);
            }
            let variants = self.variants(node, object.as_object()?, &partition, Depth::Quick);
            let mut improved = Vec::new();
            let varied = partition
                .fields
                .iter()
                .filter(|(name, _)| is_around_witness && !frozen.fields.contains_key(*name));
            let closer =
                varied.flat_map(|(name, inner)| self.with_field(node, &object, name, inner));
            for variant in variants.list.into_iter().take(ALTERNATIVES).chain(closer) {
                let found = faults(&variant);
                if found.is_empty() {
                    return self.keeps(node, &variant).then_some(variant);
                }
                if !found
                    .iter()
                    .any(|other| other.path == fault.path && other.cause == fault.cause)
                {
                    improved.push((found, variant));
                }
            }
            (left, object) = improved.into_iter().min_by_key(|(found, _)| found.len())?;
        }
        None
    }

    /// The object with other values of one field, found with a thorough look at that field's own rules.
    fn with_field(
        &self,
        node: Subschema,
        object: &Json,
        name: &str,
        wanted: &Partition,
    ) -> Vec<Json> {
        let Some(field) = self.field(node, name) else {
            return Vec::new();
        };
        let values = self.first_values(Subschema::inner(&field), wanted, Depth::Thorough, VALUES);
        let with = |value| {
            let mut object = object.clone();
            object[name] = value;
            object
        };
        values.list.into_iter().take(VALUES).map(with).collect()
    }
}

/// What has to change to repair a fault. One below the object's own level can only come from `allOf`.
fn partition_of(schema: &Schema, fault: &Fault) -> Partition {
    match &fault.cause {
        Cause::Rule(rule) | Cause::RuleError(rule) if fault.path.0.is_empty() => {
            Partition::of_rule(rule)
        }
        Cause::Keyword(keyword @ "minProperties") if schema.property_count.min.is_some() => {
            Partition::of_keyword(schema, keyword)
        }
        _ => Partition::of_junctors(schema),
    }
}
