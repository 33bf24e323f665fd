//! A real API server, reached through `kubectl proxy`, since a process for each request would take minutes.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value as Json;
use tempfile::TempDir;

const LAUNCHER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/apiserver");

pub struct Server {
    folder: TempDir,
    proxy: Option<Child>,
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if is_done() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("gave up waiting for {what}");
}

impl Server {
    pub fn start() -> Self {
        Self::start_from(&std::env::var("PATH").unwrap())
    }

    /// Starts the first `kube-apiserver` in these folders.
    pub fn start_from(path: &str) -> Self {
        let mut server = Self {
            folder: TempDir::new().unwrap(),
            proxy: None,
        };
        let folder = server.folder.path();
        let started = Command::new(LAUNCHER)
            .env("PATH", path)
            .arg("up")
            .arg(folder)
            .status()
            .unwrap();
        assert!(
            started.success(),
            "no API server: run the tests with tests/run"
        );
        let mut proxy = Command::new("kubectl");
        proxy
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", folder)
            .current_dir(folder);
        proxy
            .args(["--kubeconfig=kubeconfig", "proxy", "--unix-socket=socket"])
            .stdout(Stdio::null());
        server.proxy = Some(proxy.spawn().unwrap());
        wait_until("kubectl proxy", || {
            UnixStream::connect(folder.join("socket")).is_ok()
        });
        server
    }

    /// The object that the server answers with, or its reason to refuse the request.
    pub fn send(&self, method: &str, path: &str, body: &Json) -> Result<Json, String> {
        let mut stream = UnixStream::connect(self.folder.path().join("socket")).unwrap();
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let headers = format!(
            "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        if head[9..].starts_with('2') {
            Ok(serde_json::from_str(body).unwrap())
        } else {
            Err(body.to_owned())
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(proxy) = &mut self.proxy {
            _ = proxy.kill().and_then(|()| proxy.wait());
        }
        _ = Command::new(LAUNCHER)
            .arg("down")
            .arg(self.folder.path())
            .status();
    }
}
