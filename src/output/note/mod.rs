//! The upgrade note: what changed in plain words, and then the commands.

pub mod artifact_hub;
mod blocks;
mod changes;
mod markdown;
mod other_ways;
mod steps;

pub use markdown::markdown;
