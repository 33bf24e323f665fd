//! What each kind of change asks of a release.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::report::Impact;
use crate::version::Bump;

/// A ready-made policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// A change that Helm does not deliver needs a major version and a note
    #[default]
    Helm,
    /// Every CRD change needs a major version and a note
    Strict,
    /// Only a breaking change needs a major version
    Semver,
    /// As `helm`, but it asks only for the note, and never for a bump
    Notes,
}

/// A row of the policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Cell {
    Cosmetic,
    /// A compatible change that adds nothing to the API, such as a looser pattern.
    FixDelivered,
    CompatibleDelivered,
    CompatibleUndelivered,
    RiskyDelivered,
    RiskyUndelivered,
    /// Also a removed CRD, and an upgrade that deletes a CRD or fails on one.
    Breaking,
}

/// What a release has to do.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Demand {
    pub bump: Bump,
    pub notes: bool,
}

impl Cell {
    pub fn of(impact: Impact, delivered: bool) -> Option<Self> {
        Some(match (impact, delivered) {
            (Impact::None, _) => return None,
            (Impact::Cosmetic, _) => Self::Cosmetic,
            (Impact::Compatible, true) => Self::CompatibleDelivered,
            (Impact::Compatible, false) => Self::CompatibleUndelivered,
            (Impact::Risky, true) => Self::RiskyDelivered,
            (Impact::Risky, false) => Self::RiskyUndelivered,
            (Impact::Breaking, _) => Self::Breaking,
        })
    }
}

impl Preset {
    /// The preset that `--policy` names.
    pub fn named(name: &str) -> Result<Self> {
        serde_json::from_value(name.into())
            .map_err(|error| Error::Usage(format!("policy: {error}")))
    }

    pub fn demand(self, cell: Cell) -> Demand {
        let (bump, notes) = match (self, cell) {
            (Self::Notes, _) => (Bump::None, Self::Helm.demand(cell).notes),
            (Self::Strict, _) | (_, Cell::Breaking) => (Bump::Major, true),
            (_, Cell::Cosmetic | Cell::FixDelivered) => (Bump::None, false),
            (_, Cell::CompatibleDelivered) => (Bump::Minor, false),
            (Self::Semver, _) | (_, Cell::RiskyDelivered) => (Bump::Minor, true),
            (Self::Helm, Cell::CompatibleUndelivered | Cell::RiskyUndelivered) => {
                (Bump::Major, true)
            }
        };
        Demand { bump, notes }
    }
}
