//! Steps as shell: a whole script in POSIX `sh` that needs only `kubectl` and `helm`, or a few lines to paste.

mod commands;
mod frame;
mod library;
mod paste;
pub mod refusal;
mod request;
mod text;

pub use paste::{Publication, lines_to_paste};
pub use request::{Direction, ScriptRequest};
pub use text::write;
