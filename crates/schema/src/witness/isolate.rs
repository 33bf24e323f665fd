//! Makes a witness show one edit alone, by repairing what other edits of the same release find wrong with it.

use super::breakage::Breakage;
use super::candidates::{Depth, Subschema};
use super::partition::{Partition, Presence};
use super::schema_cursor::{self, Cursor};
use super::search::{WhichCrd, WitnessSearch};
use crate::apiserver::{self, Cause, Fault};
use crate::crd::{Schema, Step};
use crate::yaml::Json;

/// Faults that are repaired in one object.
const REPAIRS: usize = 12;
/// Values that are tried for each.
const ALTERNATIVES: usize = 64;

/// How many steps of a fault's path lead towards a place.
fn shared_steps(fault: &Fault, steps: &[Step<&str>]) -> usize {
    let same = |(taken, step): &(&apiserver::PathStep, &Step<&str>)| match (taken, step) {
        (apiserver::PathStep::Key(key), Step::Field(name)) => key == name,
        (apiserver::PathStep::Key(_), Step::Value)
        | (apiserver::PathStep::Index(_), Step::Item) => true,
        _ => false,
    };
    fault.path.0.iter().zip(steps).take_while(same).count()
}

fn schema_at<'s>(root: &'s Schema, fault: &Fault) -> Option<&'s Schema> {
    fault
        .path
        .0
        .iter()
        .try_fold(root, |schema, step| match step {
            apiserver::PathStep::Key(key) => schema_cursor::below(schema, Step::Field(key)),
            apiserver::PathStep::Index(_) => schema_cursor::below(schema, Step::Item),
        })
}

fn with_part(object: &Json, fault: &Fault, part: Json) -> Option<Json> {
    let mut object = object.clone();
    let target = fault
        .path
        .0
        .iter()
        .try_fold(&mut object, |value, step| match step {
            apiserver::PathStep::Key(key) => value.get_mut(key),
            apiserver::PathStep::Index(index) => value.get_mut(index),
        })?;
    *target = part;
    Some(object)
}

impl WitnessSearch<'_> {
    /// The object with as few other faults as can be, or `None` if they hide the breakage at `at`.
    pub(super) fn isolate(
        &self,
        at: &Cursor,
        breakage: Breakage,
        mut object: Json,
    ) -> Option<Json> {
        let root = at.ancestors().last().map_or(at, |(root, _)| root);
        let steps = at.steps();
        let faults = |object: &Json| {
            self.write(WhichCrd::New, Subschema::new_at(root), object, None)
                .faults
        };
        let mut left = faults(&object);
        let mut tried = Vec::new();
        while tried.len() < REPAIRS && !self.budget.is_spent() {
            let is_elsewhere = |fault: &Fault| shared_steps(fault, &steps) < steps.len();
            let Some(fault) = left
                .iter()
                .find(|fault| is_elsewhere(fault) && !tried.contains(*fault))
                .cloned()
            else {
                break;
            };
            let parts = self
                .alternatives(root, &steps, &object, &fault)
                .unwrap_or_default();
            let mut repaired: Vec<_> = parts
                .into_iter()
                .take(ALTERNATIVES)
                .filter_map(|part| with_part(&object, &fault, part))
                .map(|object| (faults(&object), object))
                .filter(|(found, _)| !found.contains(&fault))
                .collect();
            repaired.sort_by_key(|(found, _)| found.len());
            let is_valid = |object: &Json| self.keeps(Subschema::old_at(root), object);
            if let Some(best) = repaired.into_iter().find(|(_, object)| is_valid(object)) {
                (left, object) = best;
            }
            tried.push(fault);
        }
        let hides = |fault: &Fault| match &fault.cause {
            Cause::Required(name) => steps.last() != Some(&Step::Field(name)),
            _ => shared_steps(fault, &steps) < fault.path.0.len(),
        };
        let hidden = match breakage {
            Breakage::Lost => left.iter().any(hides),
            Breakage::Rule(_) => left.iter().any(Fault::stops_rules),
            _ => false,
        };
        (!hidden).then_some(object)
    }

    /// Other values for the part of an object that is at fault, which keep what it holds along `steps`.
    fn alternatives(
        &self,
        root: &Cursor,
        steps: &[Step<&str>],
        object: &Json,
        fault: &Fault,
    ) -> Option<Vec<Json>> {
        let node = Subschema {
            schema: schema_at(root.old, fault)?,
            root: fault.path.0.is_empty(),
        };
        let mut partition = match &fault.cause {
            Cause::Required(name) => Partition {
                presence: Presence::Present,
                ..Partition::default()
            }
            .under(Step::Field(name)),
            Cause::Rule(rule) | Cause::RuleError(rule) => Partition::of_rule(rule),
            Cause::Keyword(keyword) => Partition::of_keyword(schema_at(root.new, fault)?, keyword),
        };
        let shared = shared_steps(fault, steps);
        if shared == fault.path.0.len() {
            // The part at fault holds the offending value, which has to stay.
            match steps.get(shared) {
                Some(Step::Field(name)) => {
                    partition.fields.remove(*name);
                }
                Some(Step::Item | Step::Value) => return None,
                None => {}
            }
        }
        Some(match fault.path.get(object)? {
            Json::Object(base) => self.variants(node, base, &partition, Depth::Quick).list,
            _ => self.values(node, &partition, Depth::Quick).list,
        })
    }
}
