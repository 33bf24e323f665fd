//! One verdict, whatever the profiles, the order of the arguments and the format.

mod commands;
mod configuration;
mod profiles;

use crate::common::{Ran, Sandbox};

fn chart_yaml(version: &str) -> String {
    format!("apiVersion: v2\nname: widgets\nversion: {version}\n")
}

/// The charts `old` (1.0.0) and `new` (1.0.1). Each row is a file, with its old and its new content.
fn pair(files: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/Chart.yaml", chart_yaml("1.0.0"));
    sandbox.write("new/Chart.yaml", chart_yaml("1.0.1"));
    for (path, old, new) in files {
        sandbox.write(&format!("old/{path}"), old);
        sandbox.write(&format!("new/{path}"), new);
    }
    sandbox
}

/// Runs a command on the two charts of [`pair`].
fn run(sandbox: &Sandbox, command: &str, flags: &[&str]) -> Ran {
    sandbox.crdlint(&[&[command, "new", "--against", "old"], flags].concat())
}
