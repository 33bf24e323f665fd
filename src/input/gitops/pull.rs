//! Downloads each published chart once.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use super::kustomize::Builder;
use crate::error::{Error, Result};
use crate::input::source::File;
use crate::input::source::remote::{Remote, host_of, without_credentials};
use crate::input::tools::helm;
use crate::sync::lock;

/// Each Helm holds the whole index of a repository, which can take hundreds of MiB.
const AT_ONCE: usize = 4;

type Download = Arc<OnceLock<Result<File>>>;

pub struct Downloads {
    /// A pull request must not choose where the runner sends a request.
    allowed_hosts: BTreeSet<String>,
    done: Mutex<HashMap<Remote, Download>>,
}

impl Downloads {
    /// The hosts of the user's own chart repositories are allowed too.
    pub fn from_hosts(hosts: impl IntoIterator<Item = String>) -> Self {
        Self {
            allowed_hosts: hosts.into_iter().map(|it| it.to_lowercase()).collect(),
            done: Mutex::default(),
        }
    }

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
        let download = lock(&self.done).entry(remote.clone()).or_default().clone();
        download.get_or_init(|| self.pull(remote)).clone()
    }

    /// The objects in a file on the web.
    pub fn manifests(&self, address: &str, builder: &Builder) -> Result<File> {
        let shown = without_credentials(address);
        let host = host_of(address).ok_or_else(|| Error::input(&shown, "has no host"))?;
        self.allow([host])?;
        let text = builder
            .fetched(address)?
            .map_err(|_| Error::input(&shown, "cannot be downloaded, or holds no manifests"))?;
        Ok(File::in_memory(shown, text.as_bytes().into()))
    }

    fn pull(&self, remote: &Remote) -> Result<File> {
        self.allow(remote.hosts())?;
        remote.pull()
    }

    fn allow(&self, hosts: impl IntoIterator<Item = String>) -> Result<()> {
        let is_users = |host: &String| {
            let known = helm::repositories();
            known
                .iter()
                .any(|(_, address)| host_of(address).as_ref() == Some(host))
        };
        let mut others = hosts
            .into_iter()
            .filter(|it| !self.allowed_hosts.contains(it));
        match others.find(|host| !is_users(host)) {
            Some(host) => Err(Error::Usage(format!(
                "no pin of the target branch gets its chart from {host}, so that was not contacted; \
                 `--allow-host {host}` allows it"
            ))),
            None => Ok(()),
        }
    }
}
