//! The ways in which an edit can break a value.

use super::candidates::Subschema;
use super::example::Example;
use super::partition::Partition;
use super::schema_cursor::Cursor;
use super::search::{WhichCrd, WitnessSearch};

use crate::KubeVersion;
use crate::apiserver::{self, Cause, EditKind, Fault, Format, Write};
use crate::cel;
use crate::cel::Claim;
use crate::crd::{EMBEDDED, LIST_TYPE, ListType, Schema, Step, Validation};
use crate::yaml::{self, Json};

#[derive(Debug, Clone, Copy)]
pub enum Breakage<'a> {
    /// The value is pruned, whatever it is.
    Lost,
    /// It is null, which is no longer kept.
    Null,
    /// It fails the new schema's keyword of this name.
    Keyword(&'static str),
    /// It lacks a field.
    Required(&'a str),
    /// It fails a CEL rule.
    Rule(&'a Validation),
    /// It is not a number within these bounds.
    Outside(f64, f64),
    /// It is not a string.
    NotText,
    /// It lacks a field, whose default is not valid once the defaults inside it are filled in.
    InvalidDefault(&'a str),
    /// It lacks a field and is then given one, which a transition rule now compares with the default.
    SetOverDefault(&'a str),
}

impl<'a> Breakage<'a> {
    pub(super) fn is_transition(self) -> bool {
        match self {
            Self::Rule(validation) => cel::get(&validation.rule).is_transition(),
            Self::SetOverDefault(_) => true,
            _ => false,
        }
    }

    /// Whether the schemas alone show that no valid value breaks in this way.
    /// `claim` is what has to hold of a rule.
    pub(super) fn is_ruled_out(self, at: &Cursor, claim: Claim) -> bool {
        let format = |schema: &Schema| schema.format.as_deref().and_then(Format::named);
        match self {
            Self::Keyword("format") => {
                format(at.new).is_none_or(|new| format(at.old).is_some_and(|old| old.implies(new)))
            }
            Self::Keyword(LIST_TYPE) => at.old.item_count.max.is_some_and(|most| most <= 1),
            Self::Keyword("anyOf") => at.old.int_or_string && at.new.spells_out_int_or_string(),
            Self::Rule(validation) => {
                let mut ancestors: Vec<_> = at
                    .ancestors()
                    .map(|(parent, step)| (parent.old, step))
                    .collect();
                ancestors.reverse();
                cel::proves(claim, validation, at.old, at.new, &ancestors)
            }
            _ => false,
        }
    }

    pub(super) fn partition(self, at: &Cursor) -> Partition {
        let mut partition = Partition::default();
        match self {
            Self::Lost | Self::Null | Self::NotText => {}
            Self::Required(name) | Self::InvalidDefault(name) => {
                partition = Partition::absent().under(Step::Field(name))
            }
            Self::SetOverDefault(name) => {
                partition
                    .fields
                    .insert(name.to_owned(), Partition::opaque());
            }
            Self::Outside(low, high) => {
                partition.constants = vec![yaml::number(low), yaml::number(high)]
            }
            Self::Keyword(EMBEDDED) => {
                partition.fields.extend(
                    ["apiVersion", "kind"].map(|name| (name.to_owned(), Partition::opaque())),
                );
                if at.old.property("metadata").is_some() {
                    partition
                        .fields
                        .insert("metadata".to_owned(), Partition::opaque());
                }
            }
            Self::Keyword(LIST_TYPE) => {
                // Two items that differ as the old type asks, and in nothing else.
                partition.opaque = true;
                match &at.old.list_type {
                    ListType::Map(keys) => {
                        let item = partition.at(&[Step::Item]);
                        for key in keys {
                            if !matches!(&at.new.list_type, ListType::Map(kept) if kept.contains(key))
                            {
                                item.fields.insert(key.clone(), Partition::opaque());
                            }
                        }
                    }
                    ListType::Set => partition.at(&[Step::Item]).opaque = true,
                    ListType::Atomic => {}
                }
            }
            Self::Keyword(keyword) => partition = Partition::of_keyword(at.new, keyword),
            Self::Rule(validation) => partition = Partition::of_rule(&validation.rule),
        }
        partition
    }

    /// Whether this is one of the faults of a value, if the model can tell.
    fn is_among(self, faults: &[Fault]) -> Option<bool> {
        let is_this = |fault: &&Fault| match (self, &fault.cause, fault.path.0.as_slice()) {
            (
                Self::InvalidDefault(name) | Self::SetOverDefault(name),
                _,
                [apiserver::PathStep::Key(key), ..],
            ) => key == name,
            (Self::Keyword(keyword), Cause::Keyword(failed), []) => keyword == *failed,
            (Self::Required(name), Cause::Required(lacking), []) => name == lacking,
            (Self::Rule(validation), Cause::Rule(rule) | Cause::RuleError(rule), []) => {
                validation.rule == *rule
            }
            _ => false,
        };
        let found: Vec<_> = faults.iter().filter(is_this).collect();
        if found.iter().any(|fault| fault.sure) {
            return Some(true);
        }
        let never_ran = matches!(self, Self::Rule(_)) && faults.iter().any(Fault::stops_rules);
        (found.is_empty() && !never_ran).then_some(false)
    }

    /// The constraints that an edit left as they were, and that look one step down, where a default can fail them.
    pub(super) fn unchanged_constraints(parent: &'a Cursor, step: Step<&str>) -> Vec<Self> {
        let Cursor { old, new, .. } = *parent;
        let keywords = [
            ("allOf", old.all_of == new.all_of),
            ("anyOf", old.any_of == new.any_of),
            ("oneOf", old.one_of == new.one_of),
            ("not", old.not == new.not),
            ("enum", old.allowed == new.allowed),
            (
                "minProperties",
                old.property_count.min == new.property_count.min,
            ),
            (
                "maxProperties",
                old.property_count.max == new.property_count.max,
            ),
            (
                LIST_TYPE,
                old.list_type == new.list_type && new.list_type != ListType::Atomic,
            ),
        ];
        let keywords = keywords
            .into_iter()
            .filter(|(_, same)| *same)
            .map(|(keyword, _)| Self::Keyword(keyword));
        let rules = new
            .validations
            .iter()
            .filter(|rule| old.validations.iter().any(|was| was.rule == rule.rule));
        keywords
            .chain(rules.map(Self::Rule))
            .filter(|breakage| breakage.partition(parent).reaches(step))
            .collect()
    }
}

impl WitnessSearch<'_> {
    /// Whether a value at a place breaks in this way, if the model can tell.
    pub(super) fn breaks(
        &self,
        at: &Cursor,
        breakage: Breakage,
        example: &Example,
    ) -> Option<bool> {
        let (before, value) = match &example.updated {
            Some(updated) => (Some(&example.value), updated),
            None => (None, &example.value),
        };
        let write = || self.write(WhichCrd::New, Subschema::new_at(at), value, before);
        let format = at.new.format.as_deref().and_then(Format::named);
        match (breakage, format, value) {
            (Breakage::Lost, ..) => Some(true),
            (Breakage::NotText, ..) => Some(!value.is_string()),
            (Breakage::Null, ..) => Some(value.is_null()),
            (Breakage::Outside(low, high), ..) => Some(!is_within(value, low, high)),
            // Whether this version of Kubernetes checks the format is for the caller to say.
            (Breakage::Keyword("format"), Some(format), Json::String(text)) => {
                format.accepts(text).map(|valid| !valid)
            }
            (Breakage::Keyword("allOf"), ..) if value.is_null() => Some(false),
            (Breakage::Keyword("allOf"), ..) => fails_all_of(at.new, &write().stored, self.kube),
            // The metadata of a resource loses the fields that `ObjectMeta` lacks.
            (Breakage::Keyword(EMBEDDED), ..) if loses_metadata(&write()) => Some(true),
            (Breakage::Rule(rule), ..) if !self.is_for_kubectl() => {
                self.fails_rule(at, rule, value, before)
            }
            _ if self.is_ratcheted_at(at) => {
                let mut faults = self
                    .write(WhichCrd::New, Subschema::new_at(at), value, Some(value))
                    .faults;
                faults.retain(|fault| !fault.ratcheted);
                breakage.is_among(&faults)
            }
            // Nothing is ratcheted, but a transition rule still sees the object as it was.
            _ if self.is_for_kubectl() && breakage.is_transition() => breakage.is_among(
                &self
                    .write(WhichCrd::New, Subschema::new_at(at), value, Some(value))
                    .faults,
            ),
            _ => breakage.is_among(&write().faults),
        }
    }
}

fn loses_metadata(write: &Write) -> bool {
    let metadata = apiserver::PathStep::Key("metadata".to_owned());
    write
        .edits
        .iter()
        .any(|edit| edit.kind == EditKind::Pruned && edit.path.0.first() == Some(&metadata))
}

/// Bounds that are themselves integers admit only integers.
fn is_within(value: &Json, low: f64, high: f64) -> bool {
    let wants_integer = high.fract() == 0.0 && high <= i64::MAX as f64;
    (value.is_i64() || !wants_integer)
        && value
            .as_f64()
            .is_some_and(|number| (low..=high).contains(&number))
}

/// The model reports the faults of an `allOf` branch as the node's own, so the branches are checked apart.
fn fails_all_of(schema: &Schema, value: &Json, kube: Option<KubeVersion>) -> Option<bool> {
    let mut fails = Some(false);
    for branch in &schema.all_of {
        match apiserver::check(branch, value, kube) {
            apiserver::Admission::Rejected => return Some(true),
            apiserver::Admission::Unknown => fails = None,
            apiserver::Admission::Accepted => {}
        }
    }
    fails
}

/// Lets the places that are compared with something unknown try the values of a default too.
pub fn hint(partition: &mut Partition, default: &Json) {
    match default {
        Json::Array(items) => items.iter().take(4).for_each(|item| hint(partition, item)),
        Json::Object(fields) => fields
            .values()
            .take(4)
            .for_each(|field| hint(partition, field)),
        _ => partition.each(&|place| {
            if place.opaque {
                place.constants.push(default.clone());
            }
        }),
    }
}
