//! Steps as text: a script in POSIX `sh`, a few lines to paste, or sentences.

mod paste;
pub mod refusal;
mod script;
mod sentences;

pub use paste::{Pasted, Publication, to_paste};
pub use script::{Direction, ScriptRequest};
pub use sentences::sentences;
