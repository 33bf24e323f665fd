//! The edits that make a chart deliver its own CRDs.

mod holder;
mod run;
mod trial;

pub use run::{Delivery, advice, edits};
