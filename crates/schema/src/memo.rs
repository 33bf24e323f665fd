//! Remembers what a text compiles to. CRDs repeat the same few patterns and rules hundreds of times.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

/// When the entries may take this much, all are dropped.
const CAPACITY_BYTES: usize = 64 << 20;

pub struct Memo<T>(LazyLock<RwLock<Remembered<T>>>);

struct Remembered<T> {
    by_text: HashMap<String, Arc<T>, foldhash::fast::RandomState>,
    bytes: usize,
}

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self {
            by_text: HashMap::default(),
            bytes: 0,
        }
    }
}

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(RwLock::default))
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
            *known = Remembered::default();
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
