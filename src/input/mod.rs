//! The only code that reads files or starts processes. It hands on plain data.

pub mod chart;
pub mod cluster;
pub mod gitops;
pub mod render;
pub mod repo;
pub mod source;
pub mod template;
pub mod tools;
