//! Places in an object.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::yaml::Json;
use crate::yaml::Located;

/// A place in an object.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path(pub Vec<PathStep>);

/// The way from a value to one of its members.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathStep {
    Key(String),
    Index(usize),
}

impl Path {
    /// The line of its value in `object`, or of the nearest parent that is there.
    pub fn line_in(&self, object: &Located) -> u32 {
        let mut here = object;
        for step in &self.0 {
            let next = match step {
                PathStep::Key(key) => Some(&here[key]),
                PathStep::Index(index) => here.items().get(*index),
            };
            match next {
                Some(next) if next.line > 0 => here = next,
                _ => break,
            }
        }
        here.line
    }

    /// The value that it leads to.
    pub fn get<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        self.0.iter().try_fold(root, |value, step| match step {
            PathStep::Key(key) => value.get(key),
            PathStep::Index(index) => value.get(index),
        })
    }

    /// As [`Self::get`], to change the value.
    pub fn get_mut<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(root, |value, step| match step {
            PathStep::Key(key) => value.get_mut(key),
            PathStep::Index(index) => value.get_mut(index),
        })
    }

    /// Whether it leads into `.status`.
    pub fn is_in_status(&self) -> bool {
        matches!(self.0.first(), Some(PathStep::Key(key)) if key == "status")
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str(".");
        }
        self.0.iter().try_for_each(|step| match step {
            PathStep::Key(key) => write!(f, ".{key}"),
            PathStep::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// The path of a walk, kept on the stack, so that a value without faults costs no allocation.
#[derive(Clone, Copy)]
pub(super) enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    pub fn path(&self) -> Path {
        let (mut path, step) = match self {
            Self::Root => return Path::default(),
            Self::Key(parent, key) => (parent.path(), PathStep::Key((*key).to_owned())),
            Self::Index(parent, index) => (parent.path(), PathStep::Index(*index)),
        };
        path.0.push(step);
        path
    }
}
