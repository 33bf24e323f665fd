//! A list for each class.

use std::collections::BTreeSet;

use super::object_candidates::MOST_MEMBERS;
use super::partition::{Focus, Presence};
use super::schema_cursor::{self, Step, holds};
use super::values::{Depth, Node, Values};
use super::{Search, scalars};
use crate::schema::crd::{ListType, Schema, Type};
use crate::yaml::Json;

/// Items that are tried in pairs.
const PAIRED: usize = 40;

impl Search<'_> {
    pub(super) fn lists(&self, schema: &Schema, focus: &Focus, depth: Depth) -> Values {
        let item = Node::inner(schema_cursor::items(schema));
        let count = |limit: Option<i64>| limit.map(|limit| usize::try_from(limit).unwrap_or(0));
        let (fewest, most) = (
            count(schema.item_count.min).unwrap_or(0),
            count(schema.item_count.max).unwrap_or(usize::MAX),
        );
        let most = if focus.sizes.is_empty() {
            most
        } else {
            most.min(self.identities(schema).unwrap_or(usize::MAX))
        };
        let in_pairs = focus.opaque || focus.quantifiers > 1;
        let near = focus
            .sizes
            .iter()
            .flat_map(|size| [size.saturating_sub(1), *size, size.saturating_add(1)]);
        let sizes = near
            .chain([0, fewest])
            .chain((focus.items.is_some() || in_pairs).then_some(1))
            .chain(in_pairs.then_some(2));
        let needed = focus
            .items
            .as_ref()
            .is_some_and(|items| items.presence == Presence::Present);
        let mut sizes: BTreeSet<usize> = sizes
            .filter(|size| (fewest.max(needed.into())..=most).contains(size))
            .collect();
        let mut complete = !focus.opaque
            && focus.quantifiers <= 2
            && sizes.split_off(&(MOST_MEMBERS + 1)).is_empty();
        let largest = sizes.last().copied().unwrap_or(0);
        let keys = match &schema.list_type {
            ListType::Map(keys) => keys.as_slice(),
            ListType::Atomic | ListType::Set => &[],
        };
        let items = match &focus.items {
            _ if largest == 0 => Vec::new(),
            Some(inner) => {
                let values = self.values(item, inner, depth);
                complete &= values.complete;
                values.list
            }
            None if focus.opaque => self.distinct(item.schema, keys, 3),
            None => vec![self.sample(item)],
        };
        let unique = schema.list_type != ListType::Atomic;
        let has_logic = !schema.validations.is_empty();
        let spare = if largest > 1 && (unique || has_logic) {
            self.distinct(item.schema, keys, largest + 1)
        } else {
            Vec::new()
        };
        let mut starts: Vec<Vec<&Json>> = items.iter().map(|item| vec![item]).collect();
        if in_pairs {
            complete &= items.len() <= PAIRED;
            for (index, first) in items.iter().enumerate().take(PAIRED) {
                let from = if focus.opaque { 0 } else { index + 1 };
                starts.extend(
                    items
                        .iter()
                        .take(PAIRED)
                        .skip(from)
                        .map(|second| vec![first, second]),
                );
            }
        }
        let mut list = Vec::from_iter(sizes.remove(&0).then(|| Json::Array(Vec::new())));
        let identity = |item: &Json| match keys {
            [] => vec![item.clone()],
            keys => keys.iter().map(|key| item[key].clone()).collect(),
        };
        for size in sizes {
            for start in starts.iter().filter(|start| start.len() <= size) {
                // Repeats keep the list in its class. Where they are not valid, other items may still show the harm.
                let repeated = start.iter().copied().cycle().take(size).cloned().collect();
                let fresh = spare
                    .iter()
                    .filter(|other| start.iter().all(|item| identity(item) != identity(other)));
                let filled: Vec<Json> = start
                    .iter()
                    .copied()
                    .chain(fresh)
                    .take(size)
                    .cloned()
                    .collect();
                let differs = start.len() < size && filled.len() == size;
                let stands_in = differs && unique && focus.items.is_none();
                for candidate in differs
                    .then_some(filled)
                    .into_iter()
                    .chain((!stands_in).then_some(repeated))
                {
                    let candidate = Json::Array(candidate);
                    if !self.budget.spend_on(&candidate) {
                        return Values {
                            list,
                            complete: false,
                            singletons: false,
                        };
                    }
                    list.push(candidate);
                }
            }
        }
        Values {
            list,
            complete,
            singletons: false,
        }
    }

    /// How many different items a set or a keyed list can have, if they are few.
    fn identities(&self, list: &Schema) -> Option<usize> {
        let count = |schema: &Schema| {
            let values = self.values(Node::inner(schema), &Focus::opaque(), Depth::Quick);
            (values.complete && values.singletons).then_some(values.list.len())
        };
        let item = list.items.as_deref()?;
        match &list.list_type {
            ListType::Atomic => None,
            ListType::Set => count(item),
            ListType::Map(keys) => keys.iter().try_fold(1, |all: usize, key| {
                all.checked_mul(count(item.property(key)?)?)
            }),
        }
    }

    /// Up to `count` valid values that differ, if they are objects then in one of `keys`.
    pub(super) fn distinct(&self, schema: &Schema, keys: &[String], count: usize) -> Vec<Json> {
        let node = Node::inner(schema);
        let first = self.sample(node);
        let candidates: Vec<Json> = match &first {
            Json::String(_) => scalars::distinct_strings(schema, count, self.budget)
                .into_iter()
                .map(Json::from)
                .collect(),
            Json::Number(number) if schema.allowed.is_empty() => {
                let (start, step) = (
                    number.as_f64().unwrap_or(0.0),
                    schema.multiple_of.unwrap_or(1.0),
                );
                let both_ways =
                    (0..count).flat_map(|index| [index as f64 * step, (index + 1) as f64 * -step]);
                let mut numbers: Vec<f64> = both_ways.map(|offset| start + offset).collect();
                numbers.sort_by_key(|number| *number < start);
                numbers.into_iter().map(crate::yaml::number).collect()
            }
            Json::Object(_) if schema.allowed.is_empty() => {
                let scalar = |name: &&String| {
                    schema
                        .property(name)
                        .is_some_and(|field| !holds(field, Type::Object) && field.items.is_none())
                };
                let names = keys.iter().chain(
                    schema
                        .required
                        .iter()
                        .chain(schema.properties.iter().map(|(name, _)| name))
                        .filter(|_| keys.is_empty()),
                );
                let options = names.filter(scalar).take(4).filter_map(|name| {
                    Some((name, self.distinct(schema.property(name)?, &[], count)))
                });
                let widest = options.min_by_key(|(_, values)| count.saturating_sub(values.len()));
                let (step, values) = match (widest, schema_cursor::undeclared(schema)) {
                    (Some((name, values)), _) => (Step::Field(name), values),
                    (None, Some(values)) => (Step::Value, self.distinct(values, &[], count)),
                    (None, None) => return vec![first],
                };
                let around = |value| {
                    self.values(node, &Focus::pinned(value).under(step), Depth::Quick)
                        .list
                        .into_iter()
                        .next()
                };
                values.into_iter().filter_map(around).collect()
            }
            Json::Array(_) if schema.allowed.is_empty() => self
                .distinct(schema_cursor::items(schema), &[], count)
                .into_iter()
                .map(|item| Json::Array(vec![item]))
                .collect(),
            _ => self.values(node, &Focus::default(), Depth::Quick).list,
        };
        let candidates = candidates
            .into_iter()
            .take_while(|_| !self.budget.is_spent());
        let valid: Vec<Json> = candidates
            .filter(|value| self.keeps(node, value))
            .take(count)
            .collect();
        if valid.is_empty() { vec![first] } else { valid }
    }
}
