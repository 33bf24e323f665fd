//! The words with which changes and findings are ranked and sorted.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants are written as words, the same in every format.
macro_rules! words {
    ($($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $variant:ident,)* })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $(#[$about])*
        #[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(out)
            }
        }
    )*};
}

words! {
    /// Whom a change hurts, least first.
    #[derive(Default)]
    Impact {
        /// The server stores the same CRD.
        #[default]
        None,
        /// Only words change.
        Cosmetic,
        /// Every object that worked is stored as before.
        Compatible,
        /// Behaviour changes under users, or the question could not be decided.
        Risky,
        /// An object or request that worked is rejected or loses data.
        Breaking,
    }
    /// How much a finding matters, least first.
    Level {
        /// Worth knowing.
        Note,
        /// Worth a look.
        Warning,
        /// Fails the check.
        Error,
    }
    /// What a new CRD does to an object.
    #[non_exhaustive]
    Effect {
        /// The server refuses it.
        Rejected,
        /// It loses a field.
        Pruned,
        /// A value of it is replaced.
        Other,
        /// Its URL is gone.
        NotServed,
        /// It gains a default.
        Defaulted,
        /// It is deleted with its CRD.
        Deleted,
        /// It stays, with a CRD that the chart no longer has.
        LeftBehind,
    }
    /// Why a change may matter less.
    #[non_exhaustive]
    Mark {
        /// It is under `.status`, which controllers write.
        Status,
        /// It is in an alpha version.
        Alpha,
        /// It lies inside a type that the CRD takes from Kubernetes.
        Embedded,
        /// It is a default that is empty or `false`, or that of a new field which switches nothing on.
        HarmlessDefault,
        /// It is a new field of an object that declares its fields, and keeps unknown ones too.
        BesideUnknown,
    }
}

impl Effect {
    /// As it reads after "is".
    #[doc(hidden)]
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Pruned => "silently dropped",
            Self::Other => "altered",
            Self::NotServed => "no longer served",
            Self::Defaulted => "given a default",
            Self::Deleted => "deleted",
            Self::LeftBehind => "left behind",
        }
    }
}

impl Mark {
    /// As an aside on the change.
    #[doc(hidden)]
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Status => "under .status, which controllers write",
            Self::Embedded => "in a type that comes from Kubernetes",
            Self::Alpha => "in an alpha version",
            Self::HarmlessDefault => "users can go on leaving the field out",
            Self::BesideUnknown => {
                "the old CRD keeps it as an unknown field; only a stray value of this name is hurt"
            }
        }
    }
}
