//! From a report or a plan to text: a file for each format. Nothing here reads or writes.

mod audit;
pub mod deliver;
pub mod edit;
mod fold;
mod format;
pub mod github;
mod gitlab;
pub mod history;
pub mod init;
mod items;
mod json;
mod junit;
mod look;
mod markdown;
pub mod note;
pub mod paint;
mod relevance;
pub mod rules;
mod sarif;
mod sentences;
pub mod steps;
pub mod text;

pub use format::{OutputFormat, report};
pub use look::Look;
