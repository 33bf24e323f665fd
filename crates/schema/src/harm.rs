//! What a change costs users, which is the order that reports have.

use std::cmp::Reverse;

use crate::change::Change;
use crate::crd::Step;
use crate::kinds::{Effect, Impact, Mark};
use crate::rules::Rule;

/// From this many characters or items on, a cap is there for the cost of CEL rules, and few objects come near it.
const GENEROUS_LENGTH: f64 = 63.0;
const GENEROUS_COUNT: f64 = 16.0;
/// A maximum from here on is that of a port or of an integer type.
const GENEROUS_NUMBER: f64 = 32767.0;

/// Orders changes by what they cost. The greater is the worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Harm {
    impact: Impact,
    cost: Cost,
    is_stable_version: bool,
    /// Of two caps, the lower refuses more.
    cap: Reverse<u64>,
}

/// The least first. A side field is under `.status`, or in a type that comes from Kubernetes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cost {
    RefusedInSideField(Likelihood),
    RefusedRarely,
    LostInSideField,
    Refused(Likelihood),
    LostValues,
    LostVersion,
    LostCrd,
}

/// How ordinary an object is that a change refuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Likelihood {
    /// It has a huge or an empty value.
    Rare,
    /// It has a value of some shape, which may or may not be a sensible one.
    Possible,
    /// It has a value that the old CRD named or made room for, or lacks an optional field.
    Ordinary,
}

impl Change {
    /// For a change that breaks nothing, this still puts whole kinds before fields, and `.spec` before `.status`.
    #[doc(hidden)]
    pub fn harm(&self) -> Harm {
        let is_cap = self.rule == Rule::BoundTightened && self.keyword().starts_with("max");
        let cap = self.new.as_f64().filter(|_| is_cap);
        Harm {
            impact: self.impact,
            cost: self.cost(),
            is_stable_version: !self.marks.contains(&Mark::Alpha),
            cap: Reverse(cap.unwrap_or(0.0) as u64),
        }
    }

    fn keyword(&self) -> &str {
        self.details.key.as_deref().unwrap_or_default()
    }

    fn cost(&self) -> Cost {
        let first_step = self.details.path.as_ref().and_then(|path| path.0.first());
        let is_side_field = self.marks.contains(&Mark::Embedded)
            || matches!(first_step, Some(Step::Field(name)) if name == "status");
        let effect = self.witness.as_ref().map(|witness| witness.effect);
        let is_lost = matches!(effect, Some(Effect::Pruned | Effect::Other))
            || matches!(
                self.rule,
                Rule::FieldRemoved | Rule::UnknownFieldsPruned | Rule::ConversionLosesField
            );
        match self.rule {
            Rule::CrdRemoved | Rule::CrdAdded | Rule::ScopeChanged | Rule::KindChanged => {
                Cost::LostCrd
            }
            Rule::VersionRemoved
            | Rule::VersionUnserved
            | Rule::VersionAdded
            | Rule::VersionDeprecated
            | Rule::StorageVersionChanged => Cost::LostVersion,
            _ if is_lost && is_side_field => Cost::LostInSideField,
            _ if is_lost => Cost::LostValues,
            _ => match self.likelihood() {
                likelihood if is_side_field => Cost::RefusedInSideField(likelihood),
                Likelihood::Rare => Cost::RefusedRarely,
                likelihood => Cost::Refused(likelihood),
            },
        }
    }

    fn likelihood(&self) -> Likelihood {
        let is_about_updates = self.witness.as_ref().is_some_and(|it| it.updated.is_some());
        match self.rule {
            Rule::BoundTightened => self.likelihood_of_bound(),
            Rule::EnumNarrowed if !self.old.is_null() => Likelihood::Ordinary,
            Rule::RequiredAdded | Rule::TypeChanged | Rule::DefaultChanged | Rule::FieldAdded => {
                Likelihood::Ordinary
            }
            Rule::NullableRemoved | Rule::ListTypeChanged => Likelihood::Rare,
            _ if is_about_updates => Likelihood::Ordinary,
            _ => Likelihood::Possible,
        }
    }

    fn likelihood_of_bound(&self) -> Likelihood {
        let limit = self.new.as_f64().unwrap_or(0.0);
        let is_generous = match self.keyword() {
            "maxLength" => limit >= GENEROUS_LENGTH,
            "maxItems" | "maxProperties" => limit >= GENEROUS_COUNT,
            "maximum" => limit >= GENEROUS_NUMBER,
            "minimum" => limit <= 0.0,
            "minLength" | "minItems" | "minProperties" => limit <= 1.0,
            _ => false,
        };
        match (is_generous, self.old.is_null()) {
            (true, true) => Likelihood::Rare,
            (true, false) | (false, true) => Likelihood::Possible,
            (false, false) => Likelihood::Ordinary,
        }
    }
}
