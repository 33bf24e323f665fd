//! Evaluation that ends without a value, and the logic that can do without one.

/// Why an expression has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    /// The server's evaluation ends in an error too.
    Error,
    /// The server's result is not known.
    Unknown,
}

/// CEL's `&&`: one false part decides, whatever the others are.
pub fn all(parts: impl Iterator<Item = Result<bool, Stop>>) -> Result<bool, Stop> {
    let mut worst = None;
    for part in parts {
        match part {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(stop) => worst = worst.max(Some(stop)),
        }
    }
    worst.map_or(Ok(true), Err)
}

/// CEL's `||`.
pub fn any(parts: impl Iterator<Item = Result<bool, Stop>>) -> Result<bool, Stop> {
    all(parts.map(|part| part.map(|holds| !holds))).map(|none| !none)
}
