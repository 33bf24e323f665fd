//! Servers on loopback: a small one for a chart repository, a page of releases or GitHub's comments, and a registry.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::common::{Run, Sandbox};

pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

/// Answers with a status and a body until the tests end. Returns the server's URL.
pub fn serve(mut answer: impl FnMut(Request) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(request) = read(&stream) else {
                continue;
            };
            let (status, body) = answer(request);
            let head = format!(
                "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    url
}

pub fn serve_folder(folder: PathBuf) -> String {
    serve(move |request| {
        let file = folder.join(
            request
                .path
                .split('?')
                .next()
                .unwrap()
                .trim_start_matches('/'),
        );
        std::fs::read(file).map_or((404, Vec::new()), |bytes| (200, bytes))
    })
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let mut words = head.first()?.split(' ');
    let (method, path) = (words.next()?.into(), words.next()?.into());
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, String> = headers
        .map(|(name, value)| (name.to_lowercase(), value.into()))
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(Some(0), |length| length.parse().ok())?
    ];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        method,
        path,
        headers,
        body,
    })
}

/// A real OCI registry that holds these charts.
pub struct Registry {
    process: Child,
    pub url: String,
}

impl Registry {
    pub fn start(sandbox: &Sandbox, archives: &[&str]) -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let mut crane = sandbox.command("crane");
        let process = crane
            .args(["registry", "serve", "--address", &address])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let registry = Self {
            process,
            url: format!("oci://{address}/charts"),
        };
        let mut waits = (0..600).map(|_| std::thread::sleep(Duration::from_millis(50)));
        assert!(
            waits.any(|()| TcpStream::connect(&address).is_ok()),
            "crane did not start"
        );
        for archive in archives {
            sandbox
                .command("helm")
                .args(["push", "--plain-http", archive, &registry.url])
                .run()
                .exits(0);
        }
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
