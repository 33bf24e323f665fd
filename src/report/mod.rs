//! The result of a run. Every output format is made from it, and `--format json` is this, serialised.

mod chart;
pub mod excerpt;
#[cfg(test)]
mod json_schema;
mod kinds;

pub use chart::{
    BumpVerdict, Change, ChartReport, CrdEntry, Finding, HurtObject, NotesVerdict, PlainUpgrade,
    Purpose, Report, Witness,
};
pub use kinds::{Delivery, Effect, Impact, Level, Mark, Outcome, Status};
