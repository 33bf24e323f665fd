//! A module for each command. It joins the stages, and returns a report or the edits to make.

#![cfg_attr(
    not(test),
    deny(
        clippy::disallowed_methods,
        clippy::disallowed_types,
        clippy::disallowed_macros
    )
)]

pub mod audit;
pub mod check;
pub mod deliver;
pub mod describe;
pub mod diff;
pub mod excerpts;
pub mod file_edit;
pub mod fix;
pub mod history;
pub mod init;
pub mod installation;
pub mod migrate;
pub mod pool;
pub mod preflight;
pub mod prepare;
pub mod progress;
pub mod reading;
pub mod redactor;
pub mod review;
mod stopover;
