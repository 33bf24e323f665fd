//! The report for a terminal.

mod page;
mod word_diff;

pub use page::write;
