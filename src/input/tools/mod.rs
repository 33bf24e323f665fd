//! The user's own git, Helm and kubectl.

pub mod git;
pub mod process;
pub mod scratch;
