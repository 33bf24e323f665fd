//! The threads that commands run on.

use crate::error::{Error, Result};

/// Schemas are walked by recursion, to the depth of `limits::YAML_DEPTH`.
const STACK_BYTES: usize = 32 << 20;
/// More threads than this cost memory and gain nothing.
const MOST_THREADS: usize = 8;

/// Runs `work` where it, and what it does in parallel, has stacks that are deep enough.
pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build();
    pool.map_err(|error| Error::Stopped {
        cause: format!("cannot start threads: {error}"),
    })?
    .install(work)
}
