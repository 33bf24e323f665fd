//! A list for each class.

use std::collections::BTreeSet;

use super::candidates::{Candidates, Depth, MOST_MEMBERS, Subschema};
use super::partition::{Partition, Presence};
use super::schema_cursor::{self, holds};
use super::search::WitnessSearch;
use super::strings;
use crate::crd::{ListType, Schema, Step, Type};
use crate::yaml::Json;

/// Items that are tried in pairs.
const PAIRED: usize = 40;
/// Sets of items that are tried, of each size above two.
const SUBSETS: usize = 130;
/// Where the classes are not known, a longer list begins with one item only.
const SHORT: usize = 8;

/// Whether the constraints can tell a list of two items from the lists of each alone.
fn needs_pairs(partition: &Partition) -> bool {
    partition.opaque || partition.quantifiers > 1
}

fn map_keys(list: &Schema) -> &[String] {
    match &list.list_type {
        ListType::Map(keys) => keys,
        ListType::Atomic | ListType::Set => &[],
    }
}

/// What a list begins with, and whether that is all that the partition can tell apart. Each quantifier can ask for an
/// item of its own, and sees neither order nor repeats.
fn beginnings<'v>(items: &'v [Json], partition: &Partition) -> (Vec<Vec<&'v Json>>, bool) {
    let mut beginnings: Vec<_> = items.iter().map(|item| vec![item]).collect();
    if !needs_pairs(partition) {
        return (beginnings, true);
    }
    let paired = &items[..items.len().min(PAIRED)];
    if partition.opaque {
        for first in paired {
            beginnings.extend(paired.iter().map(|second| vec![first, second]));
        }
    }
    let mut subsets: Vec<Vec<usize>> = (0..paired.len()).map(|index| vec![index]).collect();
    for size in 2..=partition.quantifiers.min(paired.len()) {
        let mut larger = Vec::new();
        for subset in &subsets {
            let next = subset.last().map_or(0, |last| last + 1);
            larger.extend((next..paired.len()).map(|index| [&subset[..], &[index]].concat()));
        }
        if size > 2 && larger.len() > SUBSETS {
            return (beginnings, false);
        }
        if size > 2 || !partition.opaque {
            beginnings.extend(
                larger
                    .iter()
                    .map(|subset| subset.iter().map(|index| &paired[*index]).collect()),
            );
        }
        subsets = larger;
    }
    (beginnings, items.len() <= PAIRED)
}

/// `beginning`, filled up to `size` with spare items that are no duplicates, if there are enough.
fn filled(beginning: &[&Json], spare: &[Json], keys: &[String], size: usize) -> Option<Json> {
    let is_duplicate = |a: &Json, b: &Json| match keys {
        [] => a == b,
        keys => keys.iter().all(|key| a[key] == b[key]),
    };
    let fresh = spare
        .iter()
        .filter(|other| !beginning.iter().any(|item| is_duplicate(item, other)));
    let items: Vec<Json> = beginning
        .iter()
        .copied()
        .chain(fresh)
        .take(size)
        .cloned()
        .collect();
    (beginning.len() < size && items.len() == size).then_some(Json::Array(items))
}

impl WitnessSearch<'_> {
    pub(super) fn lists(&self, schema: &Schema, partition: &Partition, depth: Depth) -> Candidates {
        let item = Subschema::inner(schema_cursor::items(schema));
        let keys = map_keys(schema);
        let mut sizes = self.list_sizes(schema, partition);
        let too_large = sizes.split_off(&(MOST_MEMBERS + 1));
        let largest = sizes.last().copied().unwrap_or(0);
        let items = match &partition.items {
            _ if largest == 0 => Candidates::all(Vec::new()),
            Some(inner) => self.values(item, inner, depth),
            None if partition.opaque => {
                Candidates::of_classes(self.distinct(item.schema, keys, 3), false)
            }
            None => Candidates::of_classes(vec![self.sample(item)], true),
        };
        let (beginnings, has_all_beginnings) = beginnings(&items.list, partition);
        let complete =
            !partition.opaque && too_large.is_empty() && items.complete && has_all_beginnings;
        let is_unique = schema.list_type != ListType::Atomic;
        let spare = if largest > 1 && (is_unique || !schema.validations.is_empty()) {
            self.distinct(item.schema, keys, largest + 1)
        } else {
            Vec::new()
        };

        let mut lists = Vec::new();
        if sizes.contains(&0) {
            lists.push(Json::Array(Vec::new()));
        }
        for size in sizes {
            let longest = if partition.opaque && size > SHORT {
                1
            } else {
                size
            };
            for beginning in beginnings.iter().filter(|it| it.len() <= longest) {
                // Repeats keep the list in its class, but may be invalid where other items would do.
                let mut found = Vec::from_iter(filled(beginning, &spare, keys, size));
                if found.is_empty() || !is_unique || partition.items.is_some() {
                    found.push(
                        beginning
                            .iter()
                            .copied()
                            .cycle()
                            .take(size)
                            .cloned()
                            .collect(),
                    );
                }
                if !found.iter().all(|list| self.budget.spend_on(list)) {
                    return Candidates::of_classes(lists, false);
                }
                lists.extend(found);
            }
        }
        // The sizes above go no further than a pair needs.
        for beginning in beginnings.iter().filter(|it| it.len() > 2) {
            let list = beginning.iter().copied().cloned().collect();
            if !self.budget.spend_on(&list) {
                return Candidates::of_classes(lists, false);
            }
            lists.push(list);
        }
        Candidates::of_classes(lists, complete)
    }

    /// The valid sizes at which a list may change its class.
    fn list_sizes(&self, schema: &Schema, partition: &Partition) -> BTreeSet<usize> {
        let count = |limit: i64| usize::try_from(limit).unwrap_or(0);
        let mut fewest = schema.item_count.min.map_or(0, count);
        let mut most = schema.item_count.max.map_or(usize::MAX, count);
        let mut sizes = BTreeSet::from([0, fewest]);
        for size in &partition.sizes {
            sizes.extend([size.saturating_sub(1), *size, size.saturating_add(1)]);
        }
        if !partition.sizes.is_empty()
            && let Some(different) = self.identities(schema)
        {
            most = most.min(different);
        }
        if needs_pairs(partition) {
            sizes.extend([1, 2]);
        }
        if let Some(items) = &partition.items {
            sizes.insert(1);
            if items.presence == Presence::Present {
                fewest = fewest.max(1);
            }
        }
        // A limit that no one list can reach may be on the sum of several.
        if partition.opaque && partition.sizes.iter().any(|size| *size > most) {
            sizes.insert(most);
        }
        sizes.retain(|size| (fewest..=most).contains(size));
        sizes
    }

    /// How many different items a set or a keyed list can have, if they are few.
    fn identities(&self, list: &Schema) -> Option<usize> {
        let count = |schema: &Schema| {
            let values = self.values(Subschema::inner(schema), &Partition::opaque(), Depth::Quick);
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
        let node = Subschema::inner(schema);
        let first = self.sample(node);
        let candidates: Vec<Json> = match &first {
            Json::String(_) => {
                let texts = strings::distinct(schema, count, self.budget);
                texts.into_iter().map(Json::from).collect()
            }
            Json::Number(number) if schema.allowed.is_empty() => {
                let start = number.as_f64().unwrap_or(0.0);
                let step = schema.multiple_of.unwrap_or(1.0);
                let upwards = (0..count).map(|index| start + index as f64 * step);
                let downwards = (1..=count).map(|index| start - index as f64 * step);
                upwards.chain(downwards).map(crate::yaml::number).collect()
            }
            Json::Object(_) if schema.allowed.is_empty() => {
                self.distinct_objects(schema, keys, count)
            }
            Json::Array(_) if schema.allowed.is_empty() => {
                let items = self.distinct(schema_cursor::items(schema), &[], count);
                items
                    .into_iter()
                    .map(|item| Json::Array(vec![item]))
                    .collect()
            }
            _ => self.values(node, &Partition::default(), Depth::Quick).list,
        };
        let mut valid = Vec::new();
        for value in candidates {
            if valid.len() == count || self.budget.is_spent() {
                break;
            }
            if self.keeps(node, &value) {
                valid.push(value);
            }
        }
        if valid.is_empty() { vec![first] } else { valid }
    }

    /// Objects that differ in the one scalar field that has the most values to offer.
    fn distinct_objects(&self, schema: &Schema, keys: &[String], count: usize) -> Vec<Json> {
        /// Fields that are looked at.
        const FIELDS: usize = 4;
        let names: Vec<&String> = match keys {
            [] => schema
                .required
                .iter()
                .chain(schema.properties.iter().map(|(name, _)| name))
                .collect(),
            keys => keys.iter().collect(),
        };
        let widest = names
            .into_iter()
            .filter_map(|name| Some((name, schema.property(name)?)))
            .filter(|(_, field)| !holds(field, Type::Object) && field.items.is_none())
            .take(FIELDS)
            .map(|(name, field)| (name, self.distinct(field, &[], count)))
            .min_by_key(|(_, values)| count.saturating_sub(values.len()));
        let (step, values) = match (widest, schema_cursor::undeclared(schema)) {
            (Some((name, values)), _) => (Step::Field(name.as_str()), values),
            (None, Some(values)) => (Step::Value, self.distinct(values, &[], count)),
            (None, None) => return Vec::new(),
        };
        let around = |value| {
            let partition = Partition::pinned(value).under(step);
            self.values(Subschema::inner(schema), &partition, Depth::Quick)
                .list
                .into_iter()
                .next()
        };
        values.into_iter().filter_map(around).collect()
    }
}
