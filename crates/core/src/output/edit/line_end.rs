//! The line ends of a file.

/// The line end that most of `text` uses.
pub fn line_end(text: &str) -> &'static str {
    match text.matches('\n').count() {
        0 if text.contains('\r') => "\r",
        lines if text.matches("\r\n").count() * 2 > lines => "\r\n",
        _ => "\n",
    }
}
