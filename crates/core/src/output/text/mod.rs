//! The report for a terminal.

mod audit;
mod changes;
pub mod excerpt;
mod findings;
mod objects;
mod page;
mod pins;
mod report;
mod summary;
mod word_diff;

pub use report::write;
