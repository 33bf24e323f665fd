//! The limit on the manifests of one chart, which threads read side by side.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};
use crate::limits;

pub struct SizeLimit<'a> {
    /// What the error names.
    place: &'a str,
    mappings: AtomicUsize,
}

impl<'a> SizeLimit<'a> {
    pub fn new(place: &'a str) -> Self {
        Self {
            place,
            mappings: AtomicUsize::new(0),
        }
    }

    /// Counts mappings that were read. Taking none asks whether it is worth reading more.
    pub fn take(&self, mappings: usize) -> Result<()> {
        if self.mappings.fetch_add(mappings, Ordering::Relaxed) + mappings > limits::CHART_MAPPINGS
        {
            let cause = format!(
                "the manifests hold more than the limit of {} mappings",
                limits::CHART_MAPPINGS
            );
            return Err(Error::input(self.place, cause));
        }
        Ok(())
    }
}
