//! Downloads each published chart once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::error::Result;
use crate::input::source::File;
use crate::input::source::remote::Remote;
use crate::sync::lock;

/// Each Helm holds the whole index of a repository, which can take hundreds of MiB.
const AT_ONCE: usize = 4;

type Download = Arc<OnceLock<Result<File>>>;

#[derive(Default)]
pub struct Downloads(Mutex<HashMap<Remote, Download>>);

impl Downloads {
    /// Downloads side by side, on threads of their own, since they mostly wait.
    pub fn fetch_all(&self, remotes: &[&Remote], done: &(dyn Fn() + Sync)) {
        let pending = Mutex::new(remotes.iter());
        let next = || lock(&pending).next();
        std::thread::scope(|scope| {
            for _ in 0..AT_ONCE {
                scope.spawn(|| {
                    while let Some(remote) = next() {
                        // An error is kept for the pin that asks.
                        let _ = self.archive(remote);
                        done();
                    }
                });
            }
        });
    }

    pub fn archive(&self, remote: &Remote) -> Result<File> {
        let download = lock(&self.0).entry(remote.clone()).or_default().clone();
        download.get_or_init(|| remote.pull()).clone()
    }
}
