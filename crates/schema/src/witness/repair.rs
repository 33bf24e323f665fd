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

impl WitnessSearch<'_> {
    /// Makes an object valid by changing fields outside `frozen`, one fault at a time.
    pub(super) fn repair(&self, node: Subschema, value: &Json, frozen: &Partition) -> Option<Json> {
        // Adding or removing a field would change the object's size, and so its class.
        if !value.is_object() || !frozen.sizes.is_empty() {
            return None;
        }
        let faults = |value: &Json| self.write(WhichCrd::Old, node, value, None).faults;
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
            for variant in variants.list.into_iter().take(ALTERNATIVES) {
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
