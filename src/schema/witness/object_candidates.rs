//! An object for each class, and the repair of one that fails a rule.

use serde_json::{Map, json};

use super::partition::{Focus, Presence};
use super::schema_cursor::{self, IMPLICIT};
use super::values::{Depth, Node, Values};
use super::{Search, Side, scalars};
use crate::schema::apiserver::{Cause, Fault};
use crate::schema::crd::{Schema, Type};
use crate::yaml::Json;

type Object = Map<String, Json>;

const MOST_COMBINATIONS: usize = 2048;
/// The most fields or items that a value is filled up to.
pub const MOST_MEMBERS: usize = 20_000;
/// Faults mended in one object, and combinations tried for each.
const REPAIRS: (usize, usize) = (8, 128);
/// Fields that are varied where it is not known which matter.
const VARIED: usize = 8;

impl Search<'_> {
    pub(super) fn objects(&self, node: Node, focus: &Focus, depth: Depth) -> Values {
        let mut base = Object::new();
        // The fields in focus come first, so that a reader sees them first.
        for name in &node.schema.required {
            let filled = node
                .schema
                .property(name)
                .is_some_and(|field| field.default.is_some());
            if !filled && !focus.fields.contains_key(name) {
                base.extend(
                    self.field(node, name)
                        .map(|field| (name.clone(), self.sample(Node::inner(&field)))),
                );
            }
        }
        let usual = match node.root {
            true => {
                json!({"apiVersion": self.identity.api_version, "kind": self.identity.kind, "metadata": {"name": "example"}})
            }
            false if node.schema.embedded_resource => {
                json!({"apiVersion": "v1", "kind": "Example"})
            }
            false => Json::Null,
        };
        for (name, value) in usual.as_object().into_iter().flatten() {
            let Some(field) = self.field(node, name) else {
                continue;
            };
            let fits =
                node.schema.property(name).is_none() || self.keeps(Node::inner(&field), value);
            base.insert(
                name.clone(),
                if fits {
                    value.clone()
                } else {
                    self.sample(Node::inner(&field))
                },
            );
        }
        self.variants(node, &base, focus, depth)
    }

    /// `base` with every combination of values for the fields in focus.
    pub(super) fn variants(
        &self,
        node: Node,
        base: &Object,
        focus: &Focus,
        depth: Depth,
    ) -> Values {
        let mut complete = !focus.opaque;
        let mut choices: Vec<(&String, Vec<Option<Json>>)> = Vec::new();
        for (name, inner) in &focus.fields {
            let fixed = node.root && IMPLICIT.contains(&name.as_str());
            let may_lack = inner.presence != Presence::Present && !fixed;
            let mut options = Vec::from_iter(may_lack.then_some(None));
            if let Some(field) = self
                .field(node, name)
                .filter(|_| inner.presence != Presence::Absent)
            {
                if field.default.is_none() && node.schema.requires(name) {
                    options.clear();
                }
                let values = self.values(Node::inner(&field), inner, depth);
                complete &= values.complete;
                options.extend(values.list.into_iter().map(Some));
            }
            choices.push((name, options));
        }
        // Each combination is its weight and an index for each field. The lightest are kept.
        let mut combinations = vec![(0, Vec::new())];
        for (_, options) in &choices {
            let longer = |(weight, indexes): (usize, Vec<usize>)| {
                let count = options
                    .len()
                    .min(MOST_COMBINATIONS / (weight + 1) + 1)
                    .max(options.len().min(16));
                complete &= count == options.len();
                (0..count).map(move |index| {
                    (
                        weight + index + 2 * index.min(1),
                        [&indexes[..], &[index]].concat(),
                    )
                })
            };
            combinations = combinations.into_iter().flat_map(longer).collect();
            combinations.sort_by_key(|(weight, _)| *weight);
            complete &= combinations.len() <= MOST_COMBINATIONS;
            combinations.truncate(MOST_COMBINATIONS);
        }
        let build = |(_, indexes): (usize, Vec<usize>)| {
            let chosen = choices
                .iter()
                .zip(indexes)
                .filter_map(|((name, options), index)| {
                    Some(((*name).clone(), options.get(index)?.clone()?))
                });
            let rest = base
                .iter()
                .filter(|(name, _)| !focus.fields.contains_key(*name));
            let object: Object = chosen
                .chain(rest.map(|(name, value)| (name.clone(), value.clone())))
                .collect();
            self.budget.spend_on_object(&object).then_some(object)
        };
        let mut objects: Vec<Object> = combinations.into_iter().map_while(build).collect();
        if focus.items.is_some() || focus.values.is_some() {
            let entries = self.entries(node, focus, depth);
            // With several entries, or a test on the keys, there are more classes than these.
            complete &= entries.complete && focus.items.is_none() && focus.fields.is_empty();
            let needed = focus
                .values
                .as_ref()
                .is_some_and(|values| values.presence == Presence::Present);
            let with = |object: &Object, entry: &Json| {
                entry
                    .as_object()
                    .into_iter()
                    .flatten()
                    .chain(object)
                    .map(|(k, v)| (k.clone(), v.clone()))
                    .collect()
            };
            let filled = objects
                .iter()
                .take(VARIED)
                .flat_map(|object| entries.list.iter().map(|entry| with(object, entry)));
            objects = [
                if needed { Vec::new() } else { objects.clone() },
                filled.collect(),
            ]
            .concat();
        }
        if !focus.sizes.is_empty() {
            let fewest = node
                .schema
                .property_count
                .min
                .and_then(|fewest| usize::try_from(fewest).ok());
            let sizes: Vec<usize> = focus.sizes.iter().copied().chain(fewest).collect();
            let largest = sizes.iter().max().map_or(0, |size| size.saturating_add(1));
            let spare = self.spare_fields(node, focus, largest.min(MOST_MEMBERS));
            let closed = schema_cursor::undeclared(node.schema).is_none();
            complete &= (closed || largest <= MOST_MEMBERS)
                && focus.fields.is_empty()
                && focus.values.is_none();
            objects = objects
                .iter()
                .take(VARIED)
                .flat_map(|object| grown(object, &spare, &sizes))
                .collect();
        } else if let Some(first) = objects.first().cloned().filter(|_| focus.opaque) {
            objects.extend(self.varied(node, focus, &first));
        }
        Values {
            list: objects.into_iter().map(Json::from).collect(),
            complete: complete && !self.budget.is_spent(),
            singletons: false,
        }
    }

    /// Objects of one undeclared field each.
    fn entries(&self, node: Node, focus: &Focus, depth: Depth) -> Values {
        let Some(schema) = schema_cursor::undeclared(node.schema) else {
            return Values::all(Vec::new());
        };
        let text = Schema {
            kind: Some(Type::String),
            ..Schema::default()
        };
        let keys = match &focus.items {
            Some(keys) => scalars::strings(&text, keys, self.budget)
                .list
                .iter()
                .filter_map(Json::as_str)
                .map(str::to_owned)
                .collect(),
            None => Vec::from_iter(self.free_keys(node).next()),
        };
        let values = match &focus.values {
            Some(values) => self.values(Node::inner(schema), values, depth),
            None => Values::all(vec![self.sample(Node::inner(schema))]),
        };
        let entries = keys
            .iter()
            .flat_map(|key| values.list.iter().map(move |value| json!({key: value})));
        let complete = values.complete && keys.len() * values.list.len() <= MOST_COMBINATIONS;
        Values {
            list: entries.take(MOST_COMBINATIONS).collect(),
            complete,
            singletons: false,
        }
    }

    /// Names that neither side is likely to declare.
    fn free_keys(&self, node: Node) -> impl Iterator<Item = String> {
        let names = ["undeclared".to_owned()]
            .into_iter()
            .chain((2..).map(|number: usize| format!("undeclared{number}")));
        names.filter(move |name| node.schema.property(name).is_none())
    }

    /// Up to `count` fields outside the focus, with values. Those with a default come last, since they count anyway.
    fn spare_fields(&self, node: Node, focus: &Focus, count: usize) -> Vec<(String, Json)> {
        let free = |name: &String| !focus.fields.contains_key(name) && !node.schema.requires(name);
        let mut declared: Vec<_> = node
            .schema
            .properties
            .iter()
            .filter(|(name, _)| free(name))
            .collect();
        declared.retain(|(name, field)| {
            field.default.is_none() && !(node.root && IMPLICIT.contains(&name.as_str()))
        });
        let declared = declared
            .into_iter()
            .map(|(name, field)| (name.clone(), self.sample(Node::inner(field))));
        let value =
            schema_cursor::undeclared(node.schema).map(|schema| self.sample(Node::inner(schema)));
        let undeclared = self
            .free_keys(node)
            .map_while(|key| Some((key, value.clone()?)));
        declared.chain(undeclared).take(count).collect()
    }

    /// Objects that differ from `object` in one field, for a constraint that looks at all of it.
    fn varied(&self, node: Node, focus: &Focus, object: &Object) -> Vec<Object> {
        let present = object
            .keys()
            .filter(|name| !focus.fields.contains_key(*name) && !IMPLICIT.contains(&name.as_str()));
        let others = present.take(VARIED).filter_map(|name| {
            let field = self.field(node, name)?;
            Some((name.clone(), self.distinct(&field, &[], 2).pop()?))
        });
        let with = |(name, value)| {
            let mut object = object.clone();
            object.insert(name, value);
            object
        };
        self.spare_fields(node, focus, VARIED)
            .into_iter()
            .chain(others)
            .map(with)
            .collect()
    }

    /// Makes an object valid by changing fields outside `frozen`, one fault at a time.
    pub(super) fn repair(&self, node: Node, value: &Json, frozen: &Focus) -> Option<Json> {
        let mut object = value.as_object()?.clone();
        let faults = |value: &Json| self.write(Side::Old, node, value, None).faults;
        let mut left = faults(value);
        for _ in 0..REPAIRS.0 {
            let fault = left.first()?.clone();
            let mut focus = focus_of(node.schema, &fault);
            focus
                .fields
                .retain(|name, _| !frozen.fields.contains_key(name));
            // A field outside the focus must not move the object into another class.
            if !frozen.sizes.is_empty() || focus.fields.is_empty() && focus.sizes.is_empty() {
                return None;
            }
            let mut best: Option<(Vec<Fault>, Json)> = None;
            for variant in self
                .variants(node, &object, &focus, Depth::Quick)
                .list
                .into_iter()
                .take(REPAIRS.1)
            {
                let found = faults(&variant);
                if found.is_empty() {
                    return self.keeps(node, &variant).then_some(variant);
                }
                let mended = found
                    .iter()
                    .all(|other| (&other.path, &other.cause) != (&fault.path, &fault.cause));
                if mended
                    && best
                        .as_ref()
                        .is_none_or(|(fewest, _)| found.len() < fewest.len())
                {
                    best = Some((found, variant));
                }
            }
            let (found, Json::Object(variant)) = best? else {
                return None;
            };
            (left, object) = (found, variant);
        }
        None
    }
}

/// What has to change to mend a fault. One below the object's own level can only come from `allOf`.
fn focus_of(schema: &Schema, fault: &Fault) -> Focus {
    match &fault.cause {
        Cause::Rule(rule) | Cause::RuleError(rule) if fault.path.0.is_empty() => {
            Focus::of_rule(rule)
        }
        Cause::Keyword(keyword @ "minProperties") if schema.property_count.min.is_some() => {
            Focus::of_keyword(schema, keyword)
        }
        _ => Focus::of_junctors(schema),
    }
}

/// `object` with more and more of the spare fields: every small number of them, and those near each size.
fn grown(object: &Object, spare: &[(String, Json)], sizes: &[usize]) -> Vec<Object> {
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
