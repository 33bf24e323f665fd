//! The report for a terminal.

mod changes;
pub mod excerpt;
mod findings;
mod objects;
mod page;
mod report;
mod summary;
mod word_diff;

pub use report::write;
