//! The report as a pull request comment or a step summary.

mod chart;
mod deployed;
mod parts;
mod report;

pub use report::write;
