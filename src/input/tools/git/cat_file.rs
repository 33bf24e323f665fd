//! The two `git cat-file` processes of a repository: one for contents and one for sizes. Each starts at its first request.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use super::tree::ObjectId;
use crate::error::{Error, Result};
use crate::input::source::read;
use crate::input::tools::process;
use crate::sync::lock;

#[derive(Debug, Default)]
pub struct CatFile {
    contents: Mutex<Option<Batch>>,
    sizes: Mutex<Option<Batch>>,
}

#[derive(Debug)]
struct Batch {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl CatFile {
    /// The id and the content of what `request` names. `git` makes the command for the repository.
    pub fn object(
        &self,
        git: impl Fn() -> Command,
        request: &str,
        name: &str,
    ) -> Result<Option<(ObjectId, Vec<u8>)>> {
        let start = || Batch::start(git().args(["cat-file", "--batch"]));
        ask(&self.contents, start, request, name, |id, size, replies| {
            let bytes = read::read_limited(replies.take(size), size, name)?;
            replies
                .read_exact(&mut [0])
                .map_err(|error| broken(name, &error))?;
            Ok((id.into(), bytes))
        })
    }

    pub fn size(&self, git: impl Fn() -> Command, id: &str, name: &str) -> Result<Option<u64>> {
        ask(
            &self.sizes,
            || Batch::start(git().args(["cat-file", "--batch-check"])),
            id,
            name,
            |_, size, _| Ok(size),
        )
    }
}

/// Sends a request, and if git has the object, hands its id, its size and the rest of the reply to `read_reply`.
fn ask<T>(
    slot: &Mutex<Option<Batch>>,
    start: impl Fn() -> Result<Batch>,
    request: &str,
    name: &str,
    read_reply: impl FnOnce(&str, u64, &mut BufReader<ChildStdout>) -> Result<T>,
) -> Result<Option<T>> {
    if request.contains(char::is_control) {
        return Ok(None);
    }
    let mut slot = lock(slot);
    // After an error the stream is at an unknown place, so the process goes back only on success.
    let mut batch = slot.take().map_or_else(start, Ok)?;
    let mut header = String::new();
    batch
        .requests
        .write_all(format!("{request}\n").as_bytes())
        .map_err(|error| broken(name, &error))?;
    batch
        .replies
        .read_line(&mut header)
        .map_err(|error| broken(name, &error))?;
    let size = header
        .trim_end()
        .rsplit(' ')
        .next()
        .and_then(|size| size.parse::<u64>().ok());
    let id = header.split(' ').next().unwrap_or_default();
    let answer = size
        .map(|size| read_reply(id, size, &mut batch.replies))
        .transpose()?;
    // In a partial clone, some versions of git exit when they are asked for an object that they lack.
    if !header.is_empty() {
        *slot = Some(batch);
    }
    Ok(answer)
}

fn broken(name: &str, error: &std::io::Error) -> Error {
    Error::tool("git cat-file", format!("{name}: {}", read::plain(error)))
}

impl Batch {
    fn start(git: &mut Command) -> Result<Self> {
        let mut child = process::spawn(
            git.stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        )?;
        match (child.stdin.take(), child.stdout.take()) {
            (Some(requests), Some(replies)) => Ok(Self {
                child,
                requests,
                replies: BufReader::new(replies),
            }),
            _ => Err(Error::tool("git cat-file", "has no pipes")),
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
