//! The edits that make a chart pass, and keep the rest of its repository in step.

mod edits;
mod file_edit;
mod note;
mod pins;
mod release_please;

pub use edits::{Fixes, fixes};
pub use file_edit::FileEdit;
