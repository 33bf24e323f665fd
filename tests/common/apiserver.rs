//! Real API servers. A start takes seconds, so a test hands its server on to the next one, emptied.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;

const LAUNCHER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/apiserver");

static IDLE: Mutex<Vec<Running>> = Mutex::new(Vec::new());

struct Running {
    folder: TempDir,
    /// Stops the server when its standard input closes, as it does however this process ends.
    guard: Child,
}

impl Running {
    fn start(variables: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let guard = Command::new("sh")
            .args([
                "-c",
                r#"trap '' INT; read -r _; "$0" down "$1"; rm -rf "$1""#,
                LAUNCHER,
            ])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Self { folder, guard };
        assert!(
            server.run("up", variables),
            "no API server: run the tests with tests/run"
        );
        server
    }

    /// Whether the launcher succeeds.
    fn run(&self, verb: &str, variables: &[(&str, &str)]) -> bool {
        Command::new(LAUNCHER)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path())
            .envs(variables.iter().copied())
            .arg(verb)
            .arg(self.folder.path())
            .status()
            .is_ok_and(|status| status.success())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // `wait` closes its standard input first.
        _ = self.guard.wait();
    }
}

/// An empty API server, which one test has to itself for as long as it holds this.
pub struct Lease {
    server: Option<Running>,
    is_shared: bool,
}

impl Lease {
    pub fn shared() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        Self {
            server: Some(idle.unwrap_or_else(|| Running::start(&[]))),
            is_shared: true,
        }
    }

    /// A server that the launcher starts with this variable set, and that no other test gets.
    pub fn own(variable: &str, value: &str) -> Self {
        Self {
            server: Some(Running::start(&[(variable, value)])),
            is_shared: false,
        }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.server
            .as_ref()
            .unwrap()
            .folder
            .path()
            .join("kubeconfig")
    }

    pub fn stop(&self) {
        assert!(!self.is_shared && self.server.as_ref().unwrap().run("down", &[]));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A test that failed may have left something that still writes to it.
        if let Some(server) = self.server.take()
            && self.is_shared
            && !std::thread::panicking()
            && server.run("reset", &[])
        {
            IDLE.lock().unwrap().push(server);
        }
    }
}
