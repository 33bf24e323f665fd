//! What the tests share: the real binary, git, Helm and an API server, cut off from the user's own setup.

mod apiserver;
mod crds;
pub mod http;
pub mod server;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use apiserver::Lease;
pub use crds::{annotated, crd, kept, only_if, versioned, widgets_with};

pub const BINARY: &str = env!("CARGO_BIN_EXE_crdlint");
/// Both Helms, as `tests/run` puts them on the path.
pub const HELMS: [&str; 2] = ["helm3", "helm4"];

/// A path in this repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folders in `fixtures/KIND`, sorted.
pub fn fixtures(kind: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(project("fixtures").join(kind))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// A number from the environment, for a longer run of a seeded test.
pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The caller's `PATH`, with the built crdlint first on it.
fn path() -> String {
    let built = Path::new(BINARY).parent().unwrap();
    format!("{}:{}", built.display(), env::var("PATH").unwrap())
}

/// Where a tool is on the path.
pub fn tool(name: &str) -> PathBuf {
    let found = env::split_paths(&env::var_os("PATH").unwrap())
        .map(|dir| dir.join(name))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH: run the tests with tests/run"))
}

/// Compares `actual` with a file in this repository, or with `UPDATE_EXPECTED=1` writes it there.
#[track_caller]
pub fn assert_current(path: impl AsRef<Path>, actual: &str) {
    let path = project("").join(path);
    if env::var_os("UPDATE_EXPECTED").is_some() {
        fs::write(&path, actual).unwrap();
    }
    let expected = fs::read_to_string(&path).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(expected.as_str(), actual)
        .unified_diff()
        .to_string();
    assert!(
        expected == actual,
        "{} is out of date; UPDATE_EXPECTED=1 rewrites it:\n{diff}",
        path.display()
    );
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that `text` is on standard output or standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no {text:?} in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// The only chart of a JSON report.
    #[track_caller]
    pub fn chart(&self) -> Value {
        let report = self.json();
        assert_eq!(report["charts"].as_array().unwrap().len(), 1, "{report:#}");
        report["charts"][0].clone()
    }
}

/// The `rule` of each of a chart's `findings` or `changes`.
pub fn rules(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item["rule"].as_str().unwrap())
        .collect()
}

pub trait Run {
    fn run(&mut self) -> Ran {
        self.feed("")
    }

    /// Runs with `input` on standard input.
    fn feed(&mut self, input: &str) -> Ran;
}

impl Run for Command {
    fn feed(&mut self, input: &str) -> Ran {
        let child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = child
            .unwrap_or_else(|error| panic!("{:?}: {error}; use tests/run", self.get_program()));
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ran = Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        record_findings(&ran);
        ran
    }
}

/// Adds the rule of each finding in a JSON report to the list from which `tests/run` tells that every rule fires.
fn record_findings(ran: &Ran) {
    let (Some(list), Ok(report)) = (
        env::var_os("CRDLINT_FIRED_RULES"),
        serde_json::from_str::<Value>(&ran.stdout),
    ) else {
        return;
    };
    let mut lines = String::new();
    for chart in report["charts"].as_array().into_iter().flatten() {
        for finding in chart["findings"].as_array().into_iter().flatten() {
            lines += finding["rule"].as_str().unwrap();
            lines += "\n";
        }
    }
    let mut file = fs::File::options().append(true).open(list).unwrap();
    file.write_all(lines.as_bytes()).unwrap();
}

/// A working directory, with a home and a temporary folder of its own beside it.
pub struct Sandbox {
    root: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        for folder in ["work", "home", "tmp"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root }
    }

    /// A sandbox that is an empty git repository, on the branch `main`.
    pub fn repository() -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
        sandbox
    }

    /// A path in the working directory. `../home` and `../tmp` are the other two.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join("work").join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// Replaces text that has to be in the file.
    #[track_caller]
    pub fn edit(&self, relative: &str, from: &str, to: &str) {
        let text = self.read(relative);
        assert!(text.contains(from), "no {from:?} in {relative}");
        self.write(relative, text.replace(from, to));
    }

    /// Copies the content of a folder, given from the top of this repository, over `to`.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        fs::create_dir_all(self.path(to)).unwrap();
        self.command("cp")
            .arg("-R")
            .arg(project("").join(from).join("."))
            .arg(self.path(to))
            .run()
            .exits(0);
    }

    /// A command that sees nothing of the caller's environment but `PATH`, with the built crdlint first on it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let (root, mut command) = (self.root.path(), Command::new(program));
        command
            .current_dir(root.join("work"))
            .env_clear()
            .env("PATH", path());
        command
            .env("HOME", root.join("home"))
            .env("TMPDIR", root.join("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        // kubectl and Helm are started thousands of times, and would spend much of each start on collecting garbage.
        command.env("GOGC", "400");
        // With no configuration at all, kubectl and Helm would try localhost:8080.
        command.env("KUBECONFIG", root.join("home/kubeconfig"));
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    pub fn crdlint(&self, args: &[&str]) -> Ran {
        self.command(BINARY).args(args).run()
    }

    /// The output of a git command that has to succeed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.command("git")
            .args(args)
            .run()
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }
}

/// Runs crdlint at the top of this repository.
pub fn crdlint(args: &[&str]) -> Ran {
    Sandbox::new()
        .command(BINARY)
        .current_dir(project(""))
        .args(args)
        .run()
}

/// An empty API server, and a sandbox whose commands reach it.
pub struct Cluster {
    pub sandbox: Sandbox,
    server: Lease,
}

impl Cluster {
    pub fn start() -> Self {
        Self::on(Lease::shared())
    }

    /// The usual test server lets everyone do everything.
    pub fn start_with_rbac() -> Self {
        Self::on(Lease::own("AUTHORIZATION_MODE", "RBAC"))
    }

    fn on(server: Lease) -> Self {
        let sandbox = Sandbox::new();
        for helm in HELMS {
            let folder = sandbox.path(&format!("../home/{helm}"));
            fs::create_dir_all(&folder).unwrap();
            std::os::unix::fs::symlink(tool(helm), folder.join("helm")).unwrap();
        }
        // A copy, since a test may add contexts to it.
        fs::copy(server.kubeconfig(), sandbox.path("../home/cluster-config")).unwrap();
        Self { sandbox, server }
    }

    /// Ends a server that is not shared.
    pub fn stop(&self) {
        self.server.stop();
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.sandbox.path("../home/cluster-config")
    }

    /// A command that reaches this cluster.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    /// As [`Self::command`], with `helm` on the path meaning one of [`HELMS`].
    pub fn command_with_helm(&self, helm: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        let first = self.sandbox.path(&format!("../home/{helm}"));
        command.env("PATH", format!("{}:{}", first.display(), path()));
        command
    }

    /// Runs the cluster's Jobs, until the result is dropped.
    pub fn node(&self) -> Node {
        let mut jobs = self.command(project("tests/jobs"));
        Node(
            jobs.stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn kubectl(&self, args: &[&str]) -> Ran {
        self.command("kubectl").args(args).run()
    }
}

pub struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
