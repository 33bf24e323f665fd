//! Steps as text: a script in POSIX `sh`, a few lines to paste, or sentences.

mod paste;
pub mod refusal;
mod script;
mod sentences;
mod sources;

pub use paste::{Pasted, to_paste};
pub use script::{Direction, ScriptRequest};
pub use sentences::sentences;
pub use sources::{Publication, Sources};
