//! What an expression costs at worst.

mod call;
pub mod call_limit;
pub mod estimate;
mod size;
