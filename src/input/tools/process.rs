//! Running the user's own tools.

use std::ffi::OsString;
use std::io::{ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::input::source::disk::plain;
use crate::limits;
use crate::sync::lock;

/// The tools that [`run`] has started.
static RUNNING: Mutex<Vec<Weak<Mutex<Child>>>> = Mutex::new(Vec::new());

/// What one run of a tool may take.
#[derive(Debug, Clone, Copy, Default)]
pub struct ProcessLimits {
    pub time: Option<Duration>,
    /// In bytes. It holds on Linux only.
    pub memory: Option<u64>,
}

/// What a tool printed: its output if it succeeded, its standard error if not.
pub type Reply = std::result::Result<Vec<u8>, String>;

/// An environment variable. Helm hands a plugin every one of its own, empty if it was not set.
pub fn path_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// As [`path_variable`], for one that holds text.
pub fn variable(name: &str) -> Option<String> {
    path_variable(name)?.into_string().ok()
}

pub fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().map_err(|error| {
        let tool = command.get_program().to_string_lossy().into_owned();
        match error.kind() {
            ErrorKind::NotFound => Error::MissingTool {
                tool,
                cause: "it is not installed, or not on PATH".into(),
            },
            _ => Error::tool(tool, plain(&error)),
        }
    })
}

/// Runs a command to its end. `label` names it in errors.
pub fn run(command: &mut Command, label: &str, bounds: ProcessLimits) -> Result<Reply> {
    let (child, output, stderr) = {
        let mut running = lock(&RUNNING);
        let mut child = spawn(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        )?;
        if let Some(bytes) = bounds.memory {
            cap_memory(&child, bytes);
        }
        let output = drain(child.stdout.take());
        let stderr = drain(child.stderr.take());
        let child = Arc::new(Mutex::new(child));
        running.retain(|other| other.strong_count() > 0);
        running.push(Arc::downgrade(&child));
        (child, output, stderr)
    };
    let output = match output.recv_timeout(bounds.time.unwrap_or(Duration::MAX)) {
        Ok(output) if output.len() as u64 <= limits::OUTPUT_BYTES => Ok(output),
        Ok(_) => Err(limits::too_large("its output", limits::OUTPUT_BYTES)),
        Err(_) => Err(format!(
            "took longer than the limit of {} s",
            bounds.time.unwrap_or_default().as_secs()
        )),
    };
    if output.is_err() {
        // It may have ended by itself just now.
        let _ = lock(&child).kill();
    }
    let status = lock(&child)
        .wait()
        .map_err(|error| Error::tool(label, plain(&error)))?;
    let output = output.map_err(|cause| Error::tool(label, cause))?;
    if status.success() {
        return Ok(Ok(output));
    }
    let stderr = String::from_utf8_lossy(&stderr.recv().unwrap_or_default())
        .trim()
        .to_owned();
    // This is how Go's runtime dies.
    let is_fatal = stderr.starts_with("fatal error: ") || stderr.starts_with("runtime: ");
    if let Some(bytes) = bounds.memory
        && is_fatal
        && stderr.contains(" memory")
    {
        return Err(Error::tool(label, limits::too_large("its memory", bytes)));
    }
    Ok(Err(if stderr.is_empty() {
        status.to_string()
    } else {
        stderr
    }))
}

/// Ends the tools that are running, and starts no more. For a process that is about to exit.
pub fn stop_all() {
    let running = lock(&RUNNING);
    for child in running.iter().filter_map(Weak::upgrade) {
        // One that is locked has closed its output, and is being waited for.
        if let Ok(mut child) = child.try_lock() {
            let _ = child.kill();
        }
    }
    std::mem::forget(running);
}

/// Go reserves far more address space than it uses, so the cap is on data.
#[cfg(target_os = "linux")]
fn cap_memory(child: &Child, bytes: u64) {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let bytes = getrlimit(Resource::Data)
        .current
        .map_or(bytes, |own| own.min(bytes));
    // It fails only for a child that has ended already.
    let _ = prlimit(
        Some(Pid::from_child(child)),
        Resource::Data,
        Rlimit {
            current: Some(bytes),
            maximum: Some(bytes),
        },
    );
}

#[cfg(not(target_os = "linux"))]
fn cap_memory(_: &Child, _: u64) {}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            // A broken pipe means that the tool died, which its exit status tells.
            let _ = pipe.take(limits::OUTPUT_BYTES + 1).read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    receiver
}
