//! The ways in which an edit can hurt a value.

use super::build_resource::Example;
use super::partition::{Focus, Presence};
use super::schema_cursor::{Place, Step};
use super::values::Node;
use super::{Search, Side};
use crate::schema::apiserver::{self, Cause, Fault, Format, Hop, cel};
use crate::schema::crd::{EMBEDDED, LIST_TYPE, ListType, Schema, Validation};
use crate::yaml::{self, Json};

#[derive(Debug, Clone, Copy)]
pub enum Harm<'a> {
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
    /// It lacks a field, whose default is not valid once the defaults inside it are filled in.
    InvalidDefault(&'a str),
}

impl<'a> Harm<'a> {
    pub(super) fn is_transition(self) -> bool {
        matches!(self, Self::Rule(validation) if cel::get(&validation.rule).is_transition())
    }

    /// Whether the schemas alone show that no valid value comes to this harm.
    pub(super) fn is_ruled_out(self, at: &Place) -> bool {
        let format = |schema: &Schema| schema.format.as_deref().and_then(Format::named);
        match self {
            Self::Keyword("format") => {
                format(at.new).is_none_or(|new| format(at.old).is_some_and(|old| old.implies(new)))
            }
            Self::Keyword(LIST_TYPE) => at.old.item_count.max.is_some_and(|most| most <= 1),
            Self::Keyword("anyOf") => at.old.int_or_string && at.new.spells_out_int_or_string(),
            Self::Rule(validation) => {
                let hop = |step| match step {
                    Step::Field(name) => Hop::Field(String::from(name)),
                    Step::Item => Hop::Item,
                    Step::Value => Hop::Value,
                };
                let mut ancestors: Vec<_> = at
                    .ancestors()
                    .map(|(parent, step)| (parent.old, hop(step)))
                    .collect();
                ancestors.reverse();
                cel::implied(validation, at.old, at.new, &ancestors)
            }
            _ => false,
        }
    }

    pub(super) fn focus(self, at: &Place) -> Focus {
        let absent = |name: &str| {
            Focus {
                presence: Presence::Absent,
                ..Focus::default()
            }
            .under(Step::Field(name))
        };
        let mut focus = Focus::default();
        match self {
            Self::Lost | Self::Null => {}
            Self::Required(name) | Self::InvalidDefault(name) => focus = absent(name),
            Self::Outside(low, high) => {
                focus.constants = vec![yaml::number(low), yaml::number(high)]
            }
            Self::Keyword(EMBEDDED) => {
                focus
                    .fields
                    .extend(["apiVersion", "kind"].map(|name| (name.to_owned(), Focus::opaque())));
            }
            Self::Keyword(LIST_TYPE) => {
                // Two items that differ as the old type asks, and in nothing else.
                focus.opaque = true;
                match &at.old.list_type {
                    ListType::Map(keys) => {
                        let fields = keys.iter().map(|key| (key.clone(), Focus::opaque()));
                        let gone = fields
                            .filter(|(key, _)| !matches!(&at.new.list_type, ListType::Map(kept) if kept.contains(key)));
                        focus.at(&[Hop::Item]).fields.extend(gone);
                    }
                    ListType::Set => focus.at(&[Hop::Item]).opaque = true,
                    ListType::Atomic => {}
                }
            }
            Self::Keyword(keyword) => focus = Focus::of_keyword(at.new, keyword),
            Self::Rule(validation) => {
                focus = Focus::of_rule(&validation.rule);
                // Without a field that is now required, the server would not get as far as the rule.
                for name in at.new.required.iter().filter(|name| !at.old.requires(name)) {
                    if at.old.property(name).is_some()
                        && at.new.property(name).is_some_and(|it| it.default.is_none())
                    {
                        focus.fields.entry(name.clone()).or_default().presence = Presence::Present;
                    }
                }
            }
        }
        focus
    }

    /// The constraints that an edit left as they were, and that look one step down, where a default can trip them.
    pub(super) fn standing(parent: &'a Place, step: Step) -> Vec<Self> {
        let (old, new) = (parent.old, parent.new);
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
            .filter(|harm| harm.focus(parent).reaches(step))
            .collect()
    }
}

impl Search<'_> {
    /// Whether a value at a place comes to the harm, if the model can tell.
    pub(super) fn suffers(&self, at: &Place, harm: Harm, example: &Example) -> Option<bool> {
        let (before, value) = match &example.updated {
            Some(updated) => (Some(&example.value), updated),
            None => (None, &example.value),
        };
        match harm {
            Harm::Lost => return Some(true),
            Harm::Null => return Some(value.is_null()),
            Harm::Outside(low, high) => {
                let whole = value.is_i64() || high.fract() != 0.0 || high > i64::MAX as f64;
                return Some(
                    !(whole
                        && value
                            .as_f64()
                            .is_some_and(|number| (low..=high).contains(&number))),
                );
            }
            _ => {}
        }
        let write = self.write(
            Side::New,
            Node {
                schema: at.new,
                root: at.is_root(),
            },
            value,
            before,
        );
        if let Harm::Keyword("allOf") = harm {
            let verdicts: Vec<_> = at
                .new
                .all_of
                .iter()
                .map(|branch| apiserver::check(branch, &write.stored))
                .collect();
            let rejected = !value.is_null() && verdicts.contains(&apiserver::Verdict::Rejected);
            return (rejected || !verdicts.contains(&apiserver::Verdict::Unknown))
                .then_some(rejected);
        }
        let is_ours = |fault: &&Fault| match (harm, &fault.cause, fault.path.0.as_slice()) {
            (Harm::InvalidDefault(name), _, [apiserver::PathStep::Key(key), ..]) => key == name,
            (Harm::Keyword(keyword), Cause::Keyword(failed), []) => keyword == *failed,
            (Harm::Required(name), Cause::Required(lacking), []) => name == lacking,
            (Harm::Rule(validation), Cause::Rule(rule) | Cause::RuleError(rule), []) => {
                validation.rule == *rule
            }
            _ => false,
        };
        match write
            .faults
            .iter()
            .filter(is_ours)
            .map(|fault| fault.sure)
            .max()
        {
            Some(sure) => sure.then_some(true),
            None if matches!(harm, Harm::Rule(_))
                && write.faults.iter().any(Fault::stops_rules) =>
            {
                None
            }
            None => Some(false),
        }
    }
}

/// Lets the places that are compared with something unknown try the values of a default too.
pub fn hint(focus: &mut Focus, default: &Json) {
    match default {
        Json::Array(items) => items.iter().take(4).for_each(|item| hint(focus, item)),
        Json::Object(fields) => fields.values().take(4).for_each(|field| hint(focus, field)),
        _ => focus.each(&|place| {
            place
                .constants
                .extend(place.opaque.then(|| default.clone()))
        }),
    }
}
