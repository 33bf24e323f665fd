//! The user's own git, Helm and kubectl.

pub mod git;
pub mod helm;
pub mod kubectl;
pub mod process;
pub mod scratch;
pub mod watch;
