//! The upgrade note: what to do, what changed in plain words, and then the commands.

mod advice;
pub mod artifact_hub;
mod audience;
mod blocks;
mod changes;
mod controllers;
mod crd_index;
mod markdown;
mod opening;
mod other_ways;
mod phrases;
mod steps;
mod subjects;

pub use markdown::markdown;
