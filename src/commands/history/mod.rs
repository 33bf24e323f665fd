//! Every past release of a chart, each judged against what had been released by then.

mod past;
mod releases;
mod run;

pub use run::{Span, judge, run};
