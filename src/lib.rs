//! Checks that a Helm chart's version and notes tell users about its CRD changes.

// The commands other than `check`, and their formats, are reached only through the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod cluster;
mod commands;
mod input;

use crdlint_core::{
    error, escape, judge, limits, model, output, remark, report, secrets, sync, version, words,
};
use crdlint_schema::{self as schema, rules, yaml};

pub use commands::check::{Options, check};
pub use error::Error;
pub use report::{
    BumpVerdict, Change, ChartReport, CrdEntry, Delivery, Effect, Finding, HurtObject, Impact,
    Level, Mark, NotesVerdict, Outcome, PlainUpgrade, Report, Status, UpgradePath, Witness,
};
pub use rules::Rule;
pub use version::Bump;
