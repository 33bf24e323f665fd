//! Makes a witness show one edit alone, by mending what other edits of the same release find wrong with it.

use super::partition::{Focus, Presence};
use super::schema_cursor::{self, Place, Step};
use super::values::{Depth, Node};
use super::{Harm, Search, Side};
use crate::schema::apiserver::{self, Cause, Fault};
use crate::schema::crd::Schema;
use crate::yaml::Json;

/// Faults mended in one object, and values tried for each.
const MENDINGS: (usize, usize) = (12, 64);

/// How many steps of a fault's path lead towards a place.
fn shared_steps(fault: &Fault, steps: &[Step]) -> usize {
    let same = |(taken, step): &(&apiserver::PathStep, &Step)| match (taken, step) {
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

impl Search<'_> {
    /// The object with as few other faults as can be, or `None` if they hide the harm at `at`.
    pub(super) fn isolate(&self, at: &Place, harm: Harm, mut object: Json) -> Option<Json> {
        let (root, steps) = (
            at.ancestors().last().map_or(at, |(root, _)| root),
            at.steps(),
        );
        let faults = |object: &Json| {
            self.write(
                Side::New,
                Node {
                    schema: root.new,
                    root: true,
                },
                object,
                None,
            )
            .faults
        };
        let (mut left, mut tried) = (faults(&object), Vec::new());
        for _ in 0..MENDINGS.0 {
            let foreign = left
                .iter()
                .find(|fault| shared_steps(fault, &steps) < steps.len() && !tried.contains(*fault));
            let Some(fault) = foreign.filter(|_| !self.budget.is_spent()).cloned() else {
                break;
            };
            let valid = |object: &Json| {
                self.keeps(
                    Node {
                        schema: root.old,
                        root: true,
                    },
                    object,
                )
            };
            let options = self
                .alternatives(root, &steps, &object, &fault)
                .unwrap_or_default()
                .into_iter();
            let objects = options
                .filter_map(|part| with_part(&object, &fault, part))
                .take(MENDINGS.1);
            let mended = objects
                .map(|object| (faults(&object), object))
                .filter(|(found, _)| !found.contains(&fault));
            let mut mended: Vec<_> = mended.collect();
            mended.sort_by_key(|(found, _)| found.len());
            if let Some(best) = mended.into_iter().find(|(_, object)| valid(object)) {
                (left, object) = best;
            }
            tried.push(fault);
        }
        let hides = |fault: &Fault| match &fault.cause {
            Cause::Required(name) => steps.last() != Some(&Step::Field(name)),
            _ => shared_steps(fault, &steps) < fault.path.0.len(),
        };
        let hidden = match harm {
            Harm::Lost => left.iter().any(hides),
            Harm::Rule(_) => left.iter().any(Fault::stops_rules),
            _ => false,
        };
        (!hidden).then_some(object)
    }

    /// Other values for the part of an object that is at fault, which keep what it holds along `steps`.
    fn alternatives(
        &self,
        root: &Place,
        steps: &[Step],
        object: &Json,
        fault: &Fault,
    ) -> Option<Vec<Json>> {
        let node = Node {
            schema: schema_at(root.old, fault)?,
            root: fault.path.0.is_empty(),
        };
        let mut focus = match &fault.cause {
            Cause::Required(name) => Focus {
                presence: Presence::Present,
                ..Focus::default()
            }
            .under(Step::Field(name)),
            Cause::Rule(rule) | Cause::RuleError(rule) => Focus::of_rule(rule),
            Cause::Keyword(keyword) => Focus::of_keyword(schema_at(root.new, fault)?, keyword),
        };
        let shared = shared_steps(fault, steps);
        match steps.get(shared).filter(|_| shared == fault.path.0.len()) {
            Some(Step::Field(name)) => drop(focus.fields.remove(*name)),
            Some(Step::Item | Step::Value) => return None,
            None => {}
        }
        Some(match fault.path.get(object)? {
            Json::Object(base) => self.variants(node, base, &focus, Depth::Quick).list,
            _ => self.values(node, &focus, Depth::Quick).list,
        })
    }
}
