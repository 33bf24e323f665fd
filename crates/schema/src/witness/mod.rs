//! Searches for a witness: an object that the old CRD stores intact and the new one does not.
//!
//! An edit names a place in the schema and a [`Breakage`]. The constraints there split the old schema's values into
//! equivalence classes, and the model of a write is run on one value of each. If a valid one breaks, a complete object
//! is built around it. If none does, and the classes cover every value, that is a proof.

mod breakage;
mod budget;
mod build_resource;
mod candidates;
mod decide;
mod example;
mod guesses;
mod isolate;
mod lists;
mod numbers;
mod object_candidates;
mod partition;
mod repair;
mod rule;
pub mod schema_cursor;
mod search;
mod strings;
mod values;

pub use breakage::Breakage;
pub use budget::Budget;
pub use decide::Safety;
pub use search::WitnessSearch;
