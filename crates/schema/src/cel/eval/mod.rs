//! Runs an expression on a value.

pub mod interpreter;
pub mod library;
pub mod stop;
pub mod time;
pub mod value;
