//! An object for each class.

use serde_json::{Map, json};

use super::candidates::{Candidates, Depth, MOST_MEMBERS, Subschema};
use super::partition::{Partition, Presence};
use super::schema_cursor::{self, IMPLICIT};
use super::search::WitnessSearch;
use super::strings;
use crate::crd::{Schema, Type};
use crate::yaml::Json;

type JsonFields = Map<String, Json>;

const MOST_COMBINATIONS: usize = 2048;
/// Fields that are varied where it is not known which matter.
const VARIED: usize = 8;

/// The values that one field of the partition may take, where `None` is its absence.
struct FieldOptions<'a> {
    name: &'a str,
    values: Vec<Option<Json>>,
}

/// An index into the options of each field, for the plainest combinations, and whether those are all.
fn combinations(fields: &[FieldOptions]) -> (Vec<Vec<usize>>, bool) {
    let mut complete = true;
    // A combination weighs more for each field that leaves its first option, and for each later option.
    let mut weighted: Vec<(usize, Vec<usize>)> = vec![(0, Vec::new())];
    for field in fields {
        let mut longer = Vec::new();
        for (weight, indexes) in &weighted {
            let affordable = (MOST_COMBINATIONS / (weight + 1) + 1).max(16);
            complete &= field.values.len() <= affordable;
            for index in 0..field.values.len().min(affordable) {
                let added = if index == 0 { 0 } else { index + 2 };
                longer.push((weight + added, indexes, index));
            }
        }
        longer.sort_by_key(|(weight, ..)| *weight);
        complete &= longer.len() <= MOST_COMBINATIONS;
        longer.truncate(MOST_COMBINATIONS);
        let extended =
            |(weight, indexes, index): (_, &Vec<_>, _)| (weight, [&indexes[..], &[index]].concat());
        weighted = longer.into_iter().map(extended).collect();
    }
    (
        weighted.into_iter().map(|(_, indexes)| indexes).collect(),
        complete,
    )
}

impl WitnessSearch<'_> {
    pub(super) fn objects(
        &self,
        node: Subschema,
        partition: &Partition,
        depth: Depth,
    ) -> Candidates {
        let mut base = JsonFields::new();
        for name in &node.schema.required {
            let has_default = node
                .schema
                .property(name)
                .is_some_and(|field| field.default.is_some());
            if !has_default
                && !partition.fields.contains_key(name)
                && let Some(field) = self.field(node, name)
            {
                base.insert(name.clone(), self.sample(Subschema::inner(&field)));
            }
        }
        for (name, usual) in self.implicit_fields(node) {
            let Some(field) = self.field(node, name) else {
                continue;
            };
            let field = Subschema::inner(&field);
            let fits = node.schema.property(name).is_none() || self.keeps(field, &usual);
            base.insert(
                name.to_owned(),
                if fits { usual } else { self.sample(field) },
            );
        }
        self.variants(node, &base, partition, depth)
    }

    /// What a resource has to have without its schema saying so.
    fn implicit_fields(&self, node: Subschema) -> Vec<(&'static str, Json)> {
        if node.root {
            vec![
                ("apiVersion", json!(self.identity.api_version)),
                ("kind", json!(self.identity.kind)),
                ("metadata", json!({"name": "example"})),
            ]
        } else if node.schema.embedded_resource {
            vec![("apiVersion", json!("v1")), ("kind", json!("Example"))]
        } else {
            Vec::new()
        }
    }

    /// `base` with every combination of values for the fields of the partition.
    pub(super) fn variants(
        &self,
        node: Subschema,
        base: &JsonFields,
        partition: &Partition,
        depth: Depth,
    ) -> Candidates {
        let (fields, has_all_values) = self.field_options(node, partition, depth);
        let (combinations, has_all_combinations) = combinations(&fields);
        let mut complete = !partition.opaque && has_all_values && has_all_combinations;
        let mut objects = Vec::new();
        for indexes in combinations {
            // The fields of the partition come first, so that a reader sees them first.
            let mut object = JsonFields::new();
            for (field, index) in fields.iter().zip(indexes) {
                if let Some(value) = &field.values[index] {
                    object.insert(field.name.to_owned(), value.clone());
                }
            }
            for (name, value) in base {
                if !partition.fields.contains_key(name) {
                    object.insert(name.clone(), value.clone());
                }
            }
            if !self.budget.spend_on_object(&object) {
                break;
            }
            objects.push(object);
        }
        if partition.items.is_some() || partition.values.is_some() {
            let entries = self.entries(node, partition, depth);
            // With several entries, or a test on the keys, there are more classes than these.
            complete &=
                entries.complete && partition.items.is_none() && partition.fields.is_empty();
            objects = with_entries(objects, &entries.list, partition);
        }
        if !partition.sizes.is_empty() {
            let fewest = node
                .schema
                .property_count
                .min
                .and_then(|it| usize::try_from(it).ok());
            let sizes: Vec<usize> = partition.sizes.iter().copied().chain(fewest).collect();
            let largest = sizes.iter().max().map_or(0, |size| size.saturating_add(1));
            let (spare, has_all_spare) =
                self.spare_fields(node, partition, largest.min(MOST_MEMBERS));
            complete &= has_all_spare;
            let closed = schema_cursor::undeclared(node.schema).is_none();
            complete &= (closed || largest <= MOST_MEMBERS)
                && partition.fields.is_empty()
                && partition.values.is_none();
            objects = objects
                .iter()
                .take(VARIED)
                .flat_map(|object| grown(object, &spare, &sizes))
                .collect();
        } else if partition.opaque
            && let Some(first) = objects.first()
        {
            objects.extend(self.varied(node, partition, first));
        }
        let list = objects.into_iter().map(Json::from).collect();
        Candidates::of_classes(list, complete && !self.budget.is_spent())
    }

    /// The options for each field of the partition, and whether they cover all its classes.
    fn field_options<'f>(
        &self,
        node: Subschema,
        partition: &'f Partition,
        depth: Depth,
    ) -> (Vec<FieldOptions<'f>>, bool) {
        let mut complete = true;
        let mut fields = Vec::new();
        for (name, inner) in &partition.fields {
            let is_implicit = node.root && IMPLICIT.contains(&name.as_str());
            let mut values = Vec::new();
            if inner.presence != Presence::Present && !is_implicit {
                values.push(None);
            }
            if inner.presence != Presence::Absent
                && let Some(field) = self.field(node, name)
            {
                if field.default.is_none() && node.schema.requires(name) {
                    values.clear();
                }
                let candidates = self.values(Subschema::inner(&field), inner, depth);
                complete &= candidates.complete;
                values.extend(candidates.list.into_iter().map(Some));
            }
            fields.push(FieldOptions { name, values });
        }
        (fields, complete)
    }

    /// Objects of one undeclared field each.
    fn entries(&self, node: Subschema, partition: &Partition, depth: Depth) -> Candidates {
        let Some(schema) = schema_cursor::undeclared(node.schema) else {
            return Candidates::all(Vec::new());
        };
        let text = Schema {
            kind: Some(Type::String),
            ..Schema::default()
        };
        let keys = match &partition.items {
            Some(keys) => strings::of_each_class(&text, keys, self.budget)
                .list
                .iter()
                .filter_map(Json::as_str)
                .map(str::to_owned)
                .collect(),
            None => Vec::from_iter(self.free_keys(node).next()),
        };
        let values = match &partition.values {
            Some(values) => self.values(Subschema::inner(schema), values, depth),
            None => Candidates::all(vec![self.sample(Subschema::inner(schema))]),
        };
        let entries = keys
            .iter()
            .flat_map(|key| values.list.iter().map(move |value| json!({key: value})));
        let complete = values.complete && keys.len() * values.list.len() <= MOST_COMBINATIONS;
        Candidates::of_classes(entries.take(MOST_COMBINATIONS).collect(), complete)
    }

    /// Names that neither side is likely to declare.
    fn free_keys(&self, node: Subschema) -> impl Iterator<Item = String> {
        let names = ["undeclared".to_owned()]
            .into_iter()
            .chain((2..).map(|number: usize| format!("undeclared{number}")));
        names.filter(move |name| node.schema.property(name).is_none())
    }

    /// Up to `count` fields outside the partition, with values. Those with a default are left out, since they count anyway.
    /// The flag says that no more could be had: they are enough, or a value was found for each field.
    fn spare_fields(
        &self,
        node: Subschema,
        partition: &Partition,
        count: usize,
    ) -> (Vec<(String, Json)>, bool) {
        let free =
            |name: &String| !partition.fields.contains_key(name) && !node.schema.requires(name);
        let mut declared: Vec<_> = node
            .schema
            .properties
            .iter()
            .filter(|(name, _)| free(name))
            .collect();
        declared.retain(|(name, field)| {
            field.default.is_none() && !(node.root && IMPLICIT.contains(&name.as_str()))
        });
        let available = declared.len();
        let declared = declared.into_iter().filter_map(|(name, field)| {
            let field = Subschema::inner(field);
            let value = self.sample(field);
            self.keeps(field, &value).then(|| (name.clone(), value))
        });
        let value = schema_cursor::undeclared(node.schema)
            .map(|schema| self.sample(Subschema::inner(schema)));
        let undeclared = self
            .free_keys(node)
            .map_while(|key| Some((key, value.clone()?)));
        let spare: Vec<_> = declared.chain(undeclared).take(count).collect();
        let is_all = spare.len() >= count.min(available);
        (spare, is_all)
    }

    /// Objects that differ from `object` in one field, for a constraint that looks at all of it.
    fn varied(
        &self,
        node: Subschema,
        partition: &Partition,
        object: &JsonFields,
    ) -> Vec<JsonFields> {
        let defaulted = node
            .schema
            .properties
            .iter()
            .filter(|(_, field)| field.default.is_some());
        let present = object
            .keys()
            .chain(defaulted.map(|(name, _)| name))
            .filter(|name| {
                !(partition.fields.contains_key(*name)
                    || node.root && IMPLICIT.contains(&name.as_str()))
            });
        let others = present.take(VARIED).filter_map(|name| {
            let field = self.field(node, name)?;
            let current = object.get(name).or(field.default.as_deref());
            let other = self
                .distinct(&field, &[], 2)
                .into_iter()
                .rfind(|value| Some(value) != current)?;
            Some((name.clone(), other))
        });
        let with = |(name, value)| {
            let mut object = object.clone();
            object.insert(name, value);
            object
        };
        let (spare, _) = self.spare_fields(node, partition, VARIED);
        spare.into_iter().chain(others).map(with).collect()
    }
}

/// The first objects with each of the entries, after the objects as they are if the partition allows an empty map.
fn with_entries(
    objects: Vec<JsonFields>,
    entries: &[Json],
    partition: &Partition,
) -> Vec<JsonFields> {
    let mut filled = Vec::new();
    for object in objects.iter().take(VARIED) {
        for entry in entries.iter().filter_map(Json::as_object) {
            filled.push(entry.clone().into_iter().chain(object.clone()).collect());
        }
    }
    let needs_entry = partition
        .values
        .as_ref()
        .is_some_and(|values| values.presence == Presence::Present);
    if needs_entry {
        filled
    } else {
        [objects, filled].concat()
    }
}

/// `object` with more and more of the spare fields: every small number of them, and those near each size.
fn grown(object: &JsonFields, spare: &[(String, Json)], sizes: &[usize]) -> Vec<JsonFields> {
    let near = |count: &usize| {
        sizes
            .iter()
            .any(|size| size.abs_diff(object.len() + count) <= 1)
    };
    let counts = (0..=spare.len())
        .filter(|count| *count <= 4 * VARIED || *count == spare.len() || near(count));
    counts
        .map(|count| {
            object
                .clone()
                .into_iter()
                .chain(spare.iter().take(count).cloned())
                .collect()
        })
        .collect()
}
