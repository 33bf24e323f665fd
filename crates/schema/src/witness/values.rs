//! Values of the old schema, one for each class that a partition tells apart.

use std::borrow::Cow;

use super::candidates::{Candidates, Depth, Subschema};
use super::partition::{Partition, Presence};
use super::schema_cursor::{self, holds};
use super::search::{WhichCrd, WitnessSearch};
use super::{numbers, strings};
use crate::apiserver::{self, Admission, Cause, Fault, Format};
use crate::cel;
use crate::crd::{Schema, Type};
use crate::yaml::Json;

/// The old rules of an object are taken into a partition until it has this many fields.
const MOST_FIELDS: usize = 10;

/// The old constraints that are true or false for whole classes.
#[derive(Default)]
struct Decisive<'a> {
    junctors: bool,
    rules: Vec<&'a str>,
}

impl WitnessSearch<'_> {
    pub(super) fn field<'s>(&self, node: Subschema<'s>, name: &str) -> Option<Cow<'s, Schema>> {
        schema_cursor::field(node.schema, name, node.root.then_some(&self.identity))
    }

    /// A small value that the old schema keeps, or failing that, one that it nearly does.
    pub(super) fn sample(&self, node: Subschema) -> Json {
        if node.root || self.budget.is_spent() {
            return self.find_sample(node);
        }
        self.budget.sample(node.schema, || self.find_sample(node))
    }

    fn find_sample(&self, node: Subschema) -> Json {
        if holds(node.schema, Type::String)
            && let Some(text) = strings::plain(node.schema)
            && (node.schema.validations.is_empty() || self.keeps(node, &text))
        {
            return text;
        }
        let plain = self
            .first_values(node, &Partition::default(), Depth::Quick, 1)
            .list;
        let default = node.schema.default.as_deref();
        if let Some(valid) = plain
            .iter()
            .chain(default)
            .find(|value| self.keeps(node, value))
        {
            return valid.clone();
        }
        let guessed = self
            .first_values(node, &Partition::opaque(), Depth::Thorough, 1)
            .list;
        let valid = guessed.into_iter().find(|value| self.keeps(node, value));
        valid.or(plain.into_iter().next()).unwrap_or_default()
    }

    /// One value for each class, without those that the old schema is known to forbid. Valid ones come first.
    pub(super) fn values(
        &self,
        node: Subschema,
        partition: &Partition,
        depth: Depth,
    ) -> Candidates {
        self.first_values(node, partition, depth, usize::MAX)
    }

    /// As [`Self::values`], until `most` valid ones are found.
    pub(super) fn first_values(
        &self,
        node: Subschema,
        partition: &Partition,
        depth: Depth,
        most: usize,
    ) -> Candidates {
        if let Some(value) = &partition.pinned {
            return Candidates::all(vec![value.clone()]);
        }
        if self.budget.is_spent() {
            return Candidates::of_classes(Vec::new(), false);
        }
        let schema = node.schema;
        let mut partition = partition.clone();
        let decisive = absorb(schema, &mut partition, depth);
        let Candidates {
            list,
            mut complete,
            singletons,
        } = self.of_every_type(node, &partition, depth);
        let mut valid = Vec::new();
        let mut doubtful = Vec::new();
        for value in list {
            if self.budget.is_spent() || valid.len() == most {
                complete = false;
                break;
            }
            let write = self.write(WhichCrd::Old, node, &value, None);
            if write.intact() {
                valid.push(value);
                continue;
            }
            let is_whole_class = singletons
                || value == ""
                || value.is_string() && partition.constants.contains(&value);
            let rules_out = |fault: &Fault| {
                fault.sure && (is_whole_class || decisive.covers(fault, node, &partition))
            };
            let rejects =
                |branch| apiserver::check(branch, &write.stored, self.kube) == Admission::Rejected;
            if write.faults.iter().any(rules_out)
                || decisive.junctors && schema.all_of.iter().any(rejects)
            {
                continue;
            }
            match self.repair(node, &value, &partition) {
                Some(repaired) => valid.push(repaired),
                None => doubtful.push(value),
            }
        }
        valid.extend(doubtful);
        Candidates {
            list: valid,
            complete,
            singletons,
        }
    }

    /// One value for each class, valid or not.
    fn of_every_type(&self, node: Subschema, partition: &Partition, depth: Depth) -> Candidates {
        let schema = node.schema;
        let container = partition.container();
        let may_be = |kind| holds(schema, kind) && container.is_none_or(|only| only == kind);
        let mut values = Candidates::all(Vec::new());
        if may_be(Type::String) {
            values.extend(strings::of_each_class(schema, partition, self.budget));
        }
        if may_be(Type::Integer) {
            values.extend(numbers::integers(schema, partition));
        }
        if may_be(Type::Number) {
            values.extend(numbers::fractions(schema, partition));
        }
        if may_be(Type::Boolean) {
            values.list.extend([true, false].map(Json::from));
        }
        let members = schema
            .allowed
            .iter()
            .filter(|it| it.is_array() || it.is_object());
        values.list.extend(members.cloned());
        if schema.allowed.is_empty() && may_be(Type::Object) {
            values.extend(self.objects(node, partition, depth));
        }
        if schema.allowed.is_empty() && may_be(Type::Array) {
            values.extend(self.lists(schema, partition, depth));
        }
        if schema.nullable && container.is_none() {
            values.list.push(Json::Null);
        }
        values
    }
}

/// Adds to `partition` what the old junctors and rules tell apart, where they look at the same values.
fn absorb<'a>(schema: &'a Schema, partition: &mut Partition, depth: Depth) -> Decisive<'a> {
    let mut decisive = Decisive::default();
    if depth == Depth::Quick && matches!(schema.kind, Some(Type::Object | Type::Array)) {
        return decisive;
    }
    let rules = schema.validations.iter().map(|it| it.rule.as_str());
    let mut waiting: Vec<_> = rules
        .map(|rule| (Some(rule), Partition::of_rule(rule)))
        .collect();
    waiting.insert(0, (None, Partition::of_junctors(schema)));
    let fits = |partition: &Partition, other: &Partition| {
        let more = other
            .fields
            .keys()
            .filter(|name| !partition.fields.contains_key(*name))
            .count();
        partition.overlaps(other) && partition.fields.len() + more <= MOST_FIELDS
    };
    while let Some(index) = waiting.iter().position(|(_, other)| fits(partition, other)) {
        let (rule, mut other) = waiting.remove(index);
        match rule {
            _ if !other.is_exact_for(schema) => {
                // Its hints help to find valid values, but it rules out no class.
                if depth == Depth::Quick {
                    other.each(&|place| place.opaque = false);
                }
            }
            None => decisive.junctors = true,
            Some(rule) if cel::get(rule).is_transition() => {}
            Some(rule) => decisive.rules.push(rule),
        }
        partition.merge(other);
    }
    decisive
}

/// Whether an object cannot reach its `minProperties` without the fields that have to be absent.
fn has_too_few_fields(node: Subschema, partition: &Partition) -> bool {
    let schema = node.schema;
    let may_have = |(name, field): &&(String, Schema)| {
        field.default.is_some()
            || partition
                .fields
                .get(name)
                .is_none_or(|it| it.presence != Presence::Absent)
    };
    let is_closed =
        !node.root && !schema.embedded_resource && schema_cursor::undeclared(schema).is_none();
    let most = schema.properties.iter().filter(may_have).count();
    is_closed
        && schema
            .property_count
            .min
            .is_some_and(|fewest| (most as i64) < fewest)
}

impl Decisive<'_> {
    /// Whether every value in the class of the one at fault has that fault.
    fn covers(&self, fault: &Fault, node: Subschema, partition: &Partition) -> bool {
        let schema = node.schema;
        fault.path.0.is_empty()
            && match &fault.cause {
                Cause::Rule(rule) | Cause::RuleError(rule) => self.rules.contains(&rule.as_str()),
                Cause::Required(name) => partition.fields.contains_key(name),
                Cause::Keyword("anyOf" | "oneOf" | "not") => self.junctors,
                // A keyword may also come from a branch of `allOf`.
                Cause::Keyword(_) if !self.junctors && !schema.all_of.is_empty() => false,
                Cause::Keyword("minProperties") if has_too_few_fields(node, partition) => true,
                Cause::Keyword("minProperties" | "maxProperties") => {
                    !partition.sizes.is_empty() && partition.fields.is_empty()
                }
                Cause::Keyword("format") => {
                    schema
                        .format
                        .as_deref()
                        .and_then(Format::named)
                        .and_then(Format::pattern)
                        .is_some()
                        && schema.all_of.is_empty()
                }
                Cause::Keyword("minItems" | "maxItems") => true,
                Cause::Keyword(keyword) => [
                    "type",
                    "enum",
                    "minimum",
                    "maximum",
                    "multipleOf",
                    "minLength",
                    "maxLength",
                    "pattern",
                ]
                .contains(keyword),
            }
    }
}
