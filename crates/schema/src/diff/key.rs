//! The key that a difference is about.

use crate::change::{KeyLocation, Position};
use crate::crd::Lines;
use crate::witness::schema_cursor::Cursor;

/// A keyword or the name of a field, with its line on each side that has it.
#[derive(Clone, Default)]
pub struct Key {
    pub name: Option<String>,
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// The line to report: that of the key in the new CRD, or of the mapping that lacks it. 0 if it is not known.
    pub line: u32,
}

impl Key {
    pub fn of(name: &str, old: &Lines, new: &Lines) -> Self {
        Self {
            name: Some(name.into()),
            old: old.has(name).then(|| old.of(name)),
            new: new.has(name).then(|| new.of(name)),
            line: new.of(name),
        }
    }

    /// A keyword of the schemas at a place.
    pub fn at(at: &Cursor, name: &str) -> Self {
        Self::of(name, &at.old.lines, &at.new.lines)
    }

    pub fn added(name: &str, line: u32) -> Self {
        Self {
            name: Some(name.into()),
            old: None,
            new: Some(line),
            line,
        }
    }

    pub fn removed(name: &str, old: u32, line: u32) -> Self {
        Self {
            name: Some(name.into()),
            old: Some(old),
            new: None,
            line,
        }
    }

    /// For a difference that no one key shows.
    pub fn near(line: u32) -> Self {
        Self {
            line,
            ..Self::default()
        }
    }

    /// Both sides are put in `file`. `None` if the key is written on neither.
    pub fn location(&self, file: &str) -> Option<KeyLocation> {
        let position = |line: Option<u32>| {
            Some(Position {
                line: line.filter(|line| *line > 0)?,
                file: file.into(),
            })
        };
        self.old.or(self.new).map(|_| KeyLocation {
            key: self.name.clone(),
            old: position(self.old),
            new: position(self.new),
        })
    }
}
