//! The result of a run. Every output format is made from it, and `--format json` is this, serialised.

mod chart;
mod deployed;
pub mod excerpt;
#[cfg(test)]
mod json_schema;
mod kinds;

pub use chart::{
    BumpVerdict, ChartReport, CrdEntry, Finding, HurtObject, NotesVerdict, PlainUpgrade, Purpose,
    Report, UpgradePath,
};
pub use crdlint_schema::{Change, Effect, Impact, Level, Mark, Quoting, Witness};
pub use deployed::{Pin, ReleaseName};
pub use kinds::{Delivery, DeployerKind, Outcome, Status};
