//! Values of the old schema, one for each class that a focus tells apart.

use std::borrow::Cow;

use super::partition::Focus;
use super::schema_cursor::{self, holds};
use super::{Search, Side, scalars};
use crate::schema::apiserver::{self, Cause, Fault, Format, Verdict, cel};
use crate::schema::crd::{Schema, Type};
use crate::yaml::Json;

/// The old rules of an object are taken into a focus until it has this many fields.
const MOST_FIELDS: usize = 10;

/// An old schema, and whether it is that of the whole object.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub schema: &'a Schema,
    pub root: bool,
}

impl<'a> Node<'a> {
    pub fn inner(schema: &'a Schema) -> Self {
        Self {
            schema,
            root: false,
        }
    }
}

pub struct Values {
    /// The plainest first. A value that the old schema rejects is only here if others of its class may be valid.
    pub list: Vec<Json>,
    /// Whether every valid value is in the class of one in the list.
    pub complete: bool,
    /// Whether each class has one member.
    pub singletons: bool,
}

impl Values {
    pub fn all(list: Vec<Json>) -> Self {
        Self {
            list,
            complete: true,
            singletons: true,
        }
    }

    fn extend(&mut self, other: Self) {
        self.list.extend(other.list);
        self.complete &= other.complete;
        self.singletons &= other.singletons;
    }
}

/// How much of the old schema's logic is taken into account.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The rules and junctors of an object or list are only repaired.
    Quick,
    /// They split the classes too, so that they can rule some out.
    Thorough,
}

/// The old constraints that are true or false for whole classes.
#[derive(Default)]
struct Decisive<'a> {
    junctors: bool,
    rules: Vec<&'a str>,
}

impl Search<'_> {
    pub(super) fn field<'s>(&self, node: Node<'s>, name: &str) -> Option<Cow<'s, Schema>> {
        schema_cursor::field(node.schema, name, node.root.then_some(&self.identity))
    }

    /// A small value that the old schema keeps, or failing that, one that it nearly does.
    pub(super) fn sample(&self, node: Node) -> Json {
        let plain = holds(node.schema, Type::String)
            .then(|| scalars::plain_string(node.schema))
            .flatten();
        if let Some(text) =
            plain.filter(|text| node.schema.validations.is_empty() || self.keeps(node, text))
        {
            return text;
        }
        let list = self.values(node, &Focus::default(), Depth::Quick).list;
        let first = list.first().cloned();
        let thorough = || self.values(node, &Focus::opaque(), Depth::Thorough).list;
        let default = node.schema.default.as_deref().cloned();
        let mut all = list
            .into_iter()
            .chain(default)
            .chain(std::iter::once_with(thorough).flatten());
        all.find(|value| self.keeps(node, value))
            .or(first)
            .unwrap_or_default()
    }

    pub(super) fn keeps(&self, node: Node, value: &Json) -> bool {
        self.write(Side::Old, node, value, None).intact()
    }

    pub(super) fn values(&self, node: Node, focus: &Focus, depth: Depth) -> Values {
        if let Some(value) = &focus.pinned {
            return Values::all(vec![value.clone()]);
        }
        if self.budget.is_spent() {
            return Values {
                list: Vec::new(),
                complete: false,
                singletons: false,
            };
        }
        let schema = node.schema;
        let mut focus = focus.clone();
        let decisive = absorb(schema, &mut focus, depth);
        let mut values = Values::all(Vec::new());
        let only = focus.container();
        let holds = |schema, kind| holds(schema, kind) && only.is_none_or(|only| only == kind);
        if holds(schema, Type::String) {
            values.extend(scalars::strings(schema, &focus, self.budget));
        }
        if holds(schema, Type::Integer) {
            values.extend(scalars::integers(schema, &focus));
        }
        if holds(schema, Type::Number) {
            values.extend(scalars::fractions(schema, &focus));
        }
        if holds(schema, Type::Boolean) {
            values.list.extend([true, false].map(Json::from));
        }
        if !schema.allowed.is_empty() {
            values.list.extend(
                schema
                    .allowed
                    .iter()
                    .filter(|it| it.is_array() || it.is_object())
                    .cloned(),
            );
        } else {
            if holds(schema, Type::Object) {
                values.extend(self.objects(node, &focus, depth));
            }
            if holds(schema, Type::Array) {
                values.extend(self.lists(schema, &focus, depth));
            }
        }
        values
            .list
            .extend((schema.nullable && only.is_none()).then_some(Json::Null));
        let (mut kept, mut doubtful) = (Vec::new(), Vec::new());
        for value in std::mem::take(&mut values.list) {
            if self.budget.is_spent() {
                values.complete = false;
                break;
            }
            let write = self.write(Side::Old, node, &value, None);
            let alone = values.singletons
                || value == ""
                || value.is_string() && focus.constants.contains(&value);
            let rules_out =
                |fault: &Fault| fault.sure && (alone || decisive.covers(fault, schema, &focus));
            let fails_all_of = || {
                schema
                    .all_of
                    .iter()
                    .any(|it| apiserver::check(it, &write.stored) == Verdict::Rejected)
            };
            if write.intact() {
                kept.push(value);
            } else if !(write.faults.iter().any(rules_out) || decisive.junctors && fails_all_of()) {
                match self.repair(node, &value, &focus) {
                    Some(repaired) => kept.push(repaired),
                    None => doubtful.push(value),
                }
            }
        }
        Values {
            list: [kept, doubtful].concat(),
            ..values
        }
    }
}

/// Adds to `focus` what the old junctors and rules tell apart, where they look at the same values.
fn absorb<'a>(schema: &'a Schema, focus: &mut Focus, depth: Depth) -> Decisive<'a> {
    let mut decisive = Decisive::default();
    if depth == Depth::Quick && matches!(schema.kind, Some(Type::Object | Type::Array)) {
        return decisive;
    }
    let rules = schema.validations.iter().map(|it| it.rule.as_str());
    let mut waiting: Vec<_> = rules
        .map(|rule| (Some(rule), Focus::of_rule(rule)))
        .collect();
    waiting.insert(0, (None, Focus::of_junctors(schema)));
    let fits = |focus: &Focus, other: &Focus| {
        let more = other
            .fields
            .keys()
            .filter(|name| !focus.fields.contains_key(*name))
            .count();
        focus.overlaps(other) && focus.fields.len() + more <= MOST_FIELDS
    };
    while let Some(index) = waiting.iter().position(|(_, other)| fits(focus, other)) {
        let (rule, mut other) = waiting.remove(index);
        match rule {
            _ if !other.is_exact() => {
                // Its hints help to find valid values, but it rules out no class.
                if depth == Depth::Quick {
                    other.each(&|place| place.opaque = false);
                }
            }
            None => decisive.junctors = true,
            Some(rule) if cel::get(rule).is_transition() => {}
            Some(rule) => decisive.rules.push(rule),
        }
        focus.merge(other);
    }
    decisive
}

impl Decisive<'_> {
    /// Whether every value in the class of the one at fault has that fault.
    fn covers(&self, fault: &Fault, schema: &Schema, focus: &Focus) -> bool {
        fault.path.0.is_empty()
            && match &fault.cause {
                Cause::Rule(rule) | Cause::RuleError(rule) => self.rules.contains(&rule.as_str()),
                Cause::Required(name) => focus.fields.contains_key(name),
                Cause::Keyword("anyOf" | "oneOf" | "not") => self.junctors,
                // A keyword may also come from a branch of `allOf`.
                Cause::Keyword(_) if !self.junctors && !schema.all_of.is_empty() => false,
                Cause::Keyword("minProperties" | "maxProperties") => {
                    !focus.sizes.is_empty() && focus.fields.is_empty()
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
