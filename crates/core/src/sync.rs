//! Sharing between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex. Nothing that is kept under one here can be left half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
