//! The gate: find the charts and their baselines, compare them, and judge the releases.

mod candidate;
mod checked;
mod earlier;
mod evaluate;
mod milestones;
mod options;
mod pair;
mod run;
mod schedule;
mod session;
mod sources;
mod targets;

pub use candidate::Candidate;
pub use checked::CheckedChart;
pub use evaluate::crd_digest;
pub use options::Options;
pub use pair::ChartPair;
pub use run::{check, run};
pub use schedule::versioning;
pub use session::Session;
pub use sources::sourcing;
pub use targets::{Target, Targets};
