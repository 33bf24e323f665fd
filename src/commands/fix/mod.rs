//! The edits that make a chart pass, and keep the rest of its repository in step.

mod edits;
mod note;
mod pins;
mod release_please;

pub use edits::{Fixes, fixes};
