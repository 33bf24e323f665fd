//! From what was read of charts and clusters to verdicts and text. Nothing here touches a file, a process or the
//! environment.
//!
//! This crate is a part of `crdlint`. Only the items that `crdlint` re-exports are stable.

#![cfg_attr(
    not(test),
    forbid(
        clippy::disallowed_methods,
        clippy::disallowed_types,
        clippy::disallowed_macros
    )
)]

pub mod error;
pub mod escape;
pub mod judge;
pub mod limits;
pub mod model;
pub mod output;
pub mod remark;
pub mod report;
pub mod secrets;
pub mod sync;
pub mod version;
pub mod words;

use crdlint_schema::{self as schema, rules, yaml};
