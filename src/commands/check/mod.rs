//! The gate: find the charts and their baselines, compare them, and judge the releases.

mod candidate;
mod checked;
mod evaluate;
mod options;
mod pair;
mod run;
mod session;
mod targets;

pub use candidate::{Candidate, GitHistory};
pub use checked::CheckedChart;
pub use options::Options;
pub use pair::ChartPair;
pub use run::{check, run};
pub use session::Session;
pub use targets::{Target, Targets};
