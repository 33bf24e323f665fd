//! Patterns with the syntax and meaning of Go's `regexp`.

mod characters;
mod classes;
mod graph;
mod matcher;
mod search;
#[cfg(test)]
mod tests;
mod translate;

pub use matcher::get;
pub use search::{Search, search};
