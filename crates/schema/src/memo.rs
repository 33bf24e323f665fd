//! Remembers what a text compiles to. CRDs repeat the same few patterns and rules hundreds of times.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

/// When the entries may take this much, all are dropped.
const CAPACITY_BYTES: usize = 64 << 20;

pub struct Memo<T>(RwLock<Remembered<T>>);

struct Remembered<T> {
    by_text: BTreeMap<String, Arc<T>>,
    bytes: usize,
}

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(Remembered {
            by_text: BTreeMap::new(),
            bytes: 0,
        }))
    }

    /// `compile` also says about how many bytes its result can come to take.
    pub fn get(&self, text: &str, compile: impl FnOnce(&str) -> (T, usize)) -> Arc<T> {
        if let Some(known) = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .by_text
            .get(text)
        {
            return Arc::clone(known);
        }
        let (compiled, bytes) = compile(text);
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if known.bytes > CAPACITY_BYTES {
            *known = Remembered {
                by_text: BTreeMap::new(),
                bytes: 0,
            };
        }
        known.bytes += bytes;
        Arc::clone(
            known
                .by_text
                .entry(text.to_owned())
                .or_insert(Arc::new(compiled)),
        )
    }
}

/// Why a pattern or a rule did not compile.
#[derive(Debug, Clone, PartialEq)]
pub enum Unreadable {
    /// The server refuses it too.
    Refused(String),
    /// It is past a limit of ours, or only some Kubernetes versions take it.
    Unsupported,
}
