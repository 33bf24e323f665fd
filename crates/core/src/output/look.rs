//! How a report that people read should look.

/// A comment on GitHub may have 65,536 characters. This leaves some for whoever posts it.
const COMMENT_BYTES: usize = 65_000;

#[derive(Debug, Clone, Copy)]
pub struct Look {
    pub colour: bool,
    /// Fold nothing.
    pub all: bool,
    /// Tell how the check ran, and repeat standing findings.
    pub verbose: bool,
    /// Show each witness whole.
    pub witnesses: bool,
    /// The bytes that Markdown may take.
    pub room: usize,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            colour: false,
            all: false,
            verbose: false,
            witnesses: false,
            room: COMMENT_BYTES,
        }
    }
}
