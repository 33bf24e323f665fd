//! A live conversion webhook.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::common::{Run, Sandbox, project};

/// It is stopped when dropped.
pub struct Webhook {
    server: Child,
    port: String,
    /// Its certificate in base64.
    pub bundle: String,
    _files: Sandbox,
}

impl Webhook {
    pub fn start() -> Self {
        let files = Sandbox::new();
        let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1";
        files
            .command("openssl")
            .args(request.split(' '))
            .run()
            .exits(0);
        let mut python = files.command("python3");
        let mut server = python
            .arg(project("tests/script/webhook.py"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let port = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            server,
            port,
            bundle: BASE64_STANDARD.encode(files.read("cert.pem")),
            _files: files,
        }
    }

    /// `crd`, converted by this webhook.
    pub fn converts(&self, mut crd: Value) -> Value {
        let client =
            json!({"url": format!("https://127.0.0.1:{}/", self.port), "caBundle": self.bundle});
        crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}});
        crd
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}
