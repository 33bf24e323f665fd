//! The user's own git. No command here writes to the repository or opens a connection.

mod cat_file;
mod error;
mod log;
mod repository;
mod tree;

pub use repository::{Repositories, Repository};
pub use tree::{EntryMode, Listing, ObjectId};
