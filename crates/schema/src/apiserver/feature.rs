//! What differs between releases of Kubernetes. `docs/validity.md` has the same table, with its sources.

use std::borrow::Cow;
use std::fmt;

use crate::KubeVersion;
use crate::crd::{Additional, Crd, Schema};

/// Something that servers have from some release on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    // Keys of a CRD, which an older server drops.
    Rules,
    MessageExpression,
    ReasonAndFieldPath,
    OptionalOldSelf,
    SelectableFields,

    // Parts of CEL, which an older server refuses.
    GlobalMatches,
    Optionals,
    Quantities,
    MixedComparison,
    Sets,
    StringFormat,
    Addresses,
    NamedFormats,
    ReservedFieldNames,
    TwoVariableMacros,
    FirstAndLast,
    Semver,
    ListExtension,
    Includes,

    // What the estimate of a rule's cost knows. An older server's estimate is higher, but for quantities.
    CostOfStrings,
    CostOfLoopResults,
    CostOfQuantities,
    CostOfLibraryEquality,
    CostOfDyn,
    CostOfIntOrString,
    CostOfNames,

    // What a write of an object does.
    /// An update may keep a value that is no longer valid.
    Ratcheting,
    /// The formats `k8s-short-name` and `k8s-long-name` are checked.
    NameFormats,
    /// The formats `int32` and `float` are checked.
    NumberFormats,
}

impl Feature {
    /// The first release in which the feature works without a feature gate. For a CEL library that is one release
    /// after it came, since a server takes new rules only if the release before it could run them.
    pub fn since(self) -> KubeVersion {
        KubeVersion::v1(match self {
            Self::Rules => 25,
            Self::MessageExpression => 27,
            Self::ReasonAndFieldPath | Self::GlobalMatches => 28,
            Self::Optionals | Self::Quantities | Self::MixedComparison | Self::CostOfStrings => 29,
            Self::OptionalOldSelf
            | Self::Sets
            | Self::StringFormat
            | Self::CostOfLoopResults
            | Self::Ratcheting => 30,
            Self::SelectableFields | Self::Addresses | Self::CostOfQuantities => 31,
            Self::NamedFormats | Self::ReservedFieldNames | Self::CostOfLibraryEquality => 32,
            Self::TwoVariableMacros | Self::FirstAndLast | Self::CostOfDyn => 33,
            Self::Semver | Self::CostOfIntOrString => 34,
            Self::ListExtension | Self::NameFormats => 35,
            Self::NumberFormats => 36,
            Self::CostOfNames => 37,
            Self::Includes => 38,
        })
    }

    /// Whether a server has the feature. `None` if its version is not known.
    pub(crate) fn works_on(self, kube: Option<KubeVersion>) -> Option<bool> {
        kube.map(|kube| kube >= self.since())
    }

    /// Whether a server is known to be too old for the feature.
    pub fn is_missing_on(self, kube: Option<KubeVersion>) -> bool {
        self.works_on(kube) == Some(false)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Rules => "`x-kubernetes-validations`",
            Self::MessageExpression => "`messageExpression`",
            Self::ReasonAndFieldPath => "a rule's `reason` or `fieldPath`",
            Self::OptionalOldSelf => "`optionalOldSelf`",
            Self::SelectableFields => "`selectableFields`",
            Self::GlobalMatches => "CEL's `matches(a, b)` in place of `a.matches(b)`",
            Self::Optionals => "CEL's optional values",
            Self::Quantities => "CEL's quantity library",
            Self::MixedComparison => "an ordering of different number types in CEL",
            Self::Sets => "CEL's `sets` library",
            Self::StringFormat => "CEL's `format` or `strings.quote`",
            Self::Addresses => "CEL's IP and CIDR library",
            Self::NamedFormats => "CEL's library of named formats",
            Self::ReservedFieldNames => "a reserved word, unescaped, as a field name in CEL",
            Self::TwoVariableMacros => "a CEL macro with two variables",
            Self::FirstAndLast => "CEL's `first`, `last` or `unwrap`",
            Self::Semver => "CEL's semver library",
            Self::ListExtension => "CEL's list extension (`sort`, `distinct` and others)",
            Self::CostOfStrings => {
                "an `enum`, or the size of a string function's result, to bound a rule's cost"
            }
            Self::CostOfQuantities => "the cost of parsing a quantity",
            Self::CostOfDyn => "the size of a result of `dyn()` to bound a rule's cost",
            Self::CostOfLoopResults => {
                "the size of a result of `map` or `filter` to bound a rule's cost"
            }
            Self::CostOfLibraryEquality => {
                "the fixed cost of `==` between addresses, quantities or URLs"
            }
            Self::CostOfIntOrString => "the `maxLength` of an int-or-string to bound a rule's cost",
            Self::Includes => "CEL's `includes`",
            Self::CostOfNames => "the limit on an object's name to bound a rule's cost",
            Self::Ratcheting => "ratcheting",
            Self::NameFormats => "the format `k8s-short-name` or `k8s-long-name`",
            Self::NumberFormats => "the format `int32` or `float`",
        })
    }
}

/// The CRD without the keys that a server of this version drops.
pub fn as_stored(crd: &Crd, kube: Option<KubeVersion>) -> Cow<'_, Crd> {
    // The newest of the keys.
    if !Feature::SelectableFields.is_missing_on(kube) {
        return Cow::Borrowed(crd);
    }
    let mut stored = crd.clone();
    for version in &mut stored.versions {
        version.selectable_fields.clear();
        let mut schema = Schema::clone(&version.schema);
        drop_rule_keys(&mut schema, kube);
        version.schema = schema.into();
    }
    Cow::Owned(stored)
}

fn drop_rule_keys(schema: &mut Schema, kube: Option<KubeVersion>) {
    if Feature::Rules.is_missing_on(kube) {
        schema.validations.clear();
    }
    for validation in &mut schema.validations {
        if Feature::OptionalOldSelf.is_missing_on(kube) {
            validation.optional_old_self = false;
        }
        validation.wording.retain(|key, _| match key.as_str() {
            "messageExpression" => !Feature::MessageExpression.is_missing_on(kube),
            "reason" | "fieldPath" => !Feature::ReasonAndFieldPath.is_missing_on(kube),
            _ => true,
        });
    }
    for (_, property) in &mut schema.properties {
        drop_rule_keys(property, kube);
    }
    if let Some(items) = &mut schema.items {
        drop_rule_keys(items, kube);
    }
    if let Additional::Schema(values) = &mut schema.additional {
        drop_rule_keys(values, kube);
    }
}
