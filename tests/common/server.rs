//! A real API server, reached through `kubectl proxy`, since a process for each request would take minutes.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value as Json;
use tempfile::TempDir;

use super::Cluster;
use super::apiserver::Lease;

pub struct Server {
    folder: TempDir,
    proxy: Child,
    /// Unless a [`Cluster`] holds it.
    _lease: Option<Lease>,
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
        Self::on(Lease::shared())
    }

    /// Starts the first `kube-apiserver` in these folders.
    pub fn start_from(path: &str) -> Self {
        Self::on(Lease::own("PATH", path))
    }

    pub fn of(cluster: &Cluster) -> Self {
        Self::behind_proxy(&cluster.kubeconfig(), None)
    }

    fn on(lease: Lease) -> Self {
        Self::behind_proxy(&lease.kubeconfig(), Some(lease))
    }

    fn behind_proxy(kubeconfig: &Path, lease: Option<Lease>) -> Self {
        let folder = TempDir::new().unwrap();
        let proxy = Command::new("kubectl")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", folder.path())
            .env("KUBECONFIG", kubeconfig)
            .current_dir(folder.path())
            .args(["proxy", "--unix-socket=socket"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let server = Self {
            folder,
            proxy,
            _lease: lease,
        };
        wait_until("kubectl proxy", || {
            UnixStream::connect(server.folder.path().join("socket")).is_ok()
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
        _ = self.proxy.kill().and_then(|()| self.proxy.wait());
    }
}
