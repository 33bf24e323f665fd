//! A watch that kubectl holds open.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Stdio};

use super::kubectl::{Kubectl, KubectlError};
use super::process;
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::input::source::disk::plain;

/// It ends when dropped.
pub struct Watch {
    kubectl: Child,
    /// Kept open, since kubectl goes on logging.
    log: Option<BufReader<ChildStderr>>,
    events: PathBuf,
    _folder: Scratch,
}

impl Kubectl {
    /// Returns once the server has taken the request `raw`. The server has to end it within three minutes.
    pub fn watch(&self, raw: &str) -> Result<Watch> {
        let folder = Scratch::new()?;
        let events = folder.write("events", b"")?;
        let output = File::create(&events).map_err(|error| failed(plain(&error)))?;
        // A quiet watch prints nothing, so only the log tells that it is open.
        let mut command = self.command(&["get", raw, "--v=6", "--request-timeout=3m"]);
        command
            .stdin(Stdio::null())
            .stdout(output)
            .stderr(Stdio::piped());
        let mut kubectl = process::spawn(&mut command)?;
        let mut watch = Watch {
            log: kubectl.stderr.take().map(BufReader::new),
            kubectl,
            events,
            _folder: folder,
        };
        let mut said = String::new();
        for line in watch
            .log
            .iter_mut()
            .flat_map(BufRead::lines)
            .map_while(|it| it.ok())
        {
            if line.contains("watch=true") && line.contains("200 OK") {
                said.clear();
                break;
            }
            said += &(line + "\n");
        }
        if said.is_empty() {
            Ok(watch)
        } else {
            Err(failed(KubectlError::read(&said).message))
        }
    }
}

impl Watch {
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.kubectl.try_wait(), Ok(None))
    }

    /// Waits until the server ends it, and hands over each event as a line of JSON.
    pub fn finish(mut self, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let status = self.kubectl.wait().map_err(|error| failed(plain(&error)))?;
        let events = File::open(&self.events).map_err(|error| failed(plain(&error)))?;
        for line in BufReader::new(events).lines() {
            take(&line.map_err(|error| failed(plain(&error)))?)?;
        }
        if status.success() {
            Ok(())
        } else {
            Err(failed(status))
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.kubectl.kill();
        let _ = self.kubectl.wait();
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::tool("kubectl", format!("cannot watch the objects: {cause}"))
}
