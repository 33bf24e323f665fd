//! The distinctions that some constraints draw between values.
//!
//! They split the values of a schema into classes whose members the constraints cannot tell apart, so that one member
//! can stand for each. Where that is not so, the partition is `opaque`, and only gives hints.

use std::collections::BTreeMap;

use crate::apiserver::Format;
use crate::crd::{Additional, Range, Schema, Step, Type};
use crate::yaml::{self, Json};

/// What some constraints look at in a value, and so which values they can tell apart.
#[derive(Debug, Clone, Default)]
pub struct Partition {
    /// What the value is compared with.
    pub constants: Vec<Json>,
    /// What it may have to be a multiple of.
    pub steps: Vec<f64>,
    /// What its length or count is compared with.
    pub sizes: Vec<usize>,
    pub patterns: Vec<String>,
    /// Strings to try beside those of the classes.
    pub guesses: Vec<String>,
    /// Whether a CEL rule reads the value, which it cannot do with every valid one.
    pub read_by_rule: bool,
    pub fields: BTreeMap<String, Partition>,
    /// For the items of a list, or the keys of a map.
    pub items: Option<Box<Partition>>,
    /// For the values of a map.
    pub values: Option<Box<Partition>>,
    /// How many constraints speak of all items or of some.
    pub quantifiers: usize,
    /// Whether the constraints also tell values apart in ways that are not listed here.
    pub opaque: bool,
    pub presence: Presence,
    /// The only value to consider.
    pub pinned: Option<Json>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    #[default]
    Either,
    Present,
    Absent,
}

fn join<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    /// Past this length, a repeat costs less than the search for it.
    const SHORT: usize = 64;
    for item in more {
        if known.len() > SHORT || !known.contains(&item) {
            known.push(item);
        }
    }
}

impl Partition {
    pub fn opaque() -> Self {
        Self {
            opaque: true,
            ..Self::default()
        }
    }

    pub fn absent() -> Self {
        Self {
            presence: Presence::Absent,
            ..Self::default()
        }
    }

    pub fn pinned(value: Json) -> Self {
        Self {
            pinned: Some(value),
            presence: Presence::Present,
            ..Self::default()
        }
    }

    /// This partition as its parent sees it.
    pub fn under(mut self, step: Step<&str>) -> Self {
        self.presence = self.presence.max(Presence::Present);
        match step {
            Step::Field(name) => Self {
                fields: [(name.to_owned(), self)].into(),
                ..Self::default()
            },
            Step::Item => Self {
                items: Some(Box::new(self)),
                quantifiers: 1,
                ..Self::default()
            },
            Step::Value => Self {
                values: Some(Box::new(self)),
                ..Self::default()
            },
        }
    }

    pub fn at(&mut self, route: &[Step]) -> &mut Self {
        route.iter().fold(self, |partition, step| match step {
            Step::Field(name) => partition.fields.entry(name.clone()).or_default(),
            Step::Item => partition.items.get_or_insert_default(),
            Step::Value => partition.values.get_or_insert_default(),
        })
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.fields
            .values()
            .chain(self.items.as_deref())
            .chain(self.values.as_deref())
    }

    /// Changes this partition and every one below it.
    pub fn each(&mut self, change: &impl Fn(&mut Self)) {
        change(self);
        let children = self
            .fields
            .values_mut()
            .chain(self.items.as_deref_mut())
            .chain(self.values.as_deref_mut());
        children.for_each(|child| child.each(change));
    }

    /// The type that a value must have, if something has to be present inside it.
    pub fn container(&self) -> Option<Type> {
        let needed = |inner: &Self| inner.presence == Presence::Present;
        if self.items.as_deref().is_some_and(needed) {
            return Some(Type::Array);
        }
        self.children().any(needed).then_some(Type::Object)
    }

    pub fn is_exact(&self) -> bool {
        !self.opaque && self.children().all(Self::is_exact)
    }

    /// As [`Self::is_exact`], where it is no matter what a rule does with a field whose every value is tried.
    pub fn is_exact_for(&self, schema: &Schema) -> bool {
        let is_enumerated = match schema.kind {
            Some(Type::String | Type::Integer) => !schema.allowed.is_empty(),
            kind => kind == Some(Type::Boolean),
        };
        let field_is_exact = |(name, inner): (&String, &Self)| match schema.property(name) {
            Some(field) => inner.is_exact_for(field),
            None => inner.is_exact(),
        };
        let mut members = self.items.iter().chain(&self.values);
        is_enumerated
            || !self.opaque
                && self.fields.iter().all(field_is_exact)
                && members.all(|inner| inner.is_exact())
    }

    /// Whether the constraints look at the value that some steps lead to.
    pub fn reads(&self, steps: &[Step<&str>]) -> bool {
        let Some((step, rest)) = steps.split_first() else {
            return true;
        };
        let named = match step {
            Step::Field(name) => self.fields.get(*name),
            Step::Item => self.items.as_deref(),
            Step::Value => return self.reaches(*step) || !self.fields.is_empty(),
        };
        self.opaque || named.is_some_and(|inner| inner.reads(rest))
    }

    /// Whether the constraints look at what is one step down.
    pub fn reaches(&self, step: Step<&str>) -> bool {
        let anywhere =
            self.opaque || self.items.is_some() || self.values.is_some() || !self.sizes.is_empty();
        anywhere || matches!(step, Step::Field(name) if self.fields.contains_key(name))
    }

    /// Whether the constraints of both look at one field.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.fields.is_empty()
            || self
                .fields
                .keys()
                .any(|name| other.reaches(Step::Field(name)))
    }

    pub fn merge(&mut self, other: Self) {
        join(&mut self.constants, other.constants);
        join(&mut self.steps, other.steps);
        join(&mut self.sizes, other.sizes);
        join(&mut self.patterns, other.patterns);
        join(&mut self.guesses, other.guesses);
        self.read_by_rule |= other.read_by_rule;
        for (name, field) in other.fields {
            self.fields.entry(name).or_default().merge(field);
        }
        for (own, more) in [
            (&mut self.items, other.items),
            (&mut self.values, other.values),
        ] {
            if let Some(more) = more {
                own.get_or_insert_default().merge(*more);
            }
        }
        self.quantifiers += other.quantifiers;
        self.opaque |= other.opaque;
        self.presence = self.presence.max(other.presence);
        self.pinned = self.pinned.take().or(other.pinned);
    }

    pub fn compare_size(&mut self, size: i64) {
        join(&mut self.sizes, usize::try_from(size).ok());
    }

    /// The partition of one keyword of `schema`.
    pub fn of_keyword(schema: &Schema, keyword: &str) -> Self {
        let mut partition = Self::default();
        let mut sizes = |range: Range| {
            let limit = if keyword.starts_with("min") {
                range.min
            } else {
                range.max
            };
            if let Some(limit) = limit {
                partition.compare_size(limit);
            }
        };
        match keyword {
            "minLength" | "maxLength" => sizes(schema.length),
            "minItems" | "maxItems" => sizes(schema.item_count),
            "minProperties" | "maxProperties" => sizes(schema.property_count),
            "minimum" => partition.constants.extend(schema.minimum.map(yaml::number)),
            "maximum" => partition.constants.extend(schema.maximum.map(yaml::number)),
            "multipleOf" => partition.steps.extend(schema.multiple_of),
            "pattern" => partition.patterns.extend(schema.pattern.clone()),
            "enum" => {
                partition.constants.clone_from(&schema.allowed);
                partition.opaque = schema
                    .allowed
                    .iter()
                    .any(|member| member.is_array() || member.is_object());
            }
            "format" => {
                if let Some(format) = schema.format.as_deref().and_then(Format::named) {
                    partition
                        .patterns
                        .extend(format.pattern().map(str::to_owned));
                    partition
                        .constants
                        .extend(format.samples().iter().map(|sample| Json::from(*sample)));
                    partition.opaque = format.pattern().is_none();
                }
            }
            "allOf" => return Self::of_branches(&schema.all_of),
            "anyOf" => return Self::of_branches(&schema.any_of),
            "oneOf" => return Self::of_branches(&schema.one_of),
            "not" => return Self::of_branches(schema.not.as_deref()),
            _ => {}
        }
        partition
    }

    pub fn of_junctors(schema: &Schema) -> Self {
        Self::of_branches(schema.branches())
    }

    fn of_branches<'a>(branches: impl IntoIterator<Item = &'a Schema>) -> Self {
        let mut partition = Self::default();
        for branch in branches {
            partition.merge(Self::of_branch(branch));
        }
        partition
    }

    fn of_branch(branch: &Schema) -> Self {
        #[rustfmt::skip]
        const KEYWORDS: [&str; 12] = [
            "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minimum", "maximum",
            "multipleOf", "pattern", "enum", "format",
        ];
        let mut partition = Self::of_junctors(branch);
        for keyword in KEYWORDS {
            partition.merge(Self::of_keyword(branch, keyword));
        }
        for name in &branch.required {
            partition.fields.entry(name.clone()).or_default();
        }
        for (name, child) in &branch.properties {
            partition
                .fields
                .entry(name.clone())
                .or_default()
                .merge(Self::of_branch(child));
        }
        if let Some(items) = &branch.items {
            partition.quantifiers += 1;
            partition.at(&[Step::Item]).merge(Self::of_branch(items));
        }
        partition.opaque |= branch.additional != Additional::Absent;
        partition
    }
}
