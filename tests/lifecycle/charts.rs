//! Small charts for tests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{BINARY, Ran, Run, Sandbox, crd, fixtures};

pub fn chart_yaml(name: &str, version: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\n")
}

/// The charts `old` (1.0.0) and `new` (1.1.0), each with these files and `more` in its `Chart.yaml`.
pub fn pair(more: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, version) in [("old", "1.0.0"), ("new", "1.1.0")] {
        sandbox.write(
            &format!("{side}/Chart.yaml"),
            chart_yaml("demo", version) + more,
        );
        files
            .iter()
            .for_each(|(path, text)| sandbox.write(&format!("{side}/{path}"), text));
    }
    sandbox
}

/// Two charts with the same CRD.
pub fn widgets() -> Sandbox {
    pair("", &[("crds/widgets.yaml", &crd("widgets", &["size"]))])
}

/// Runs a check that may take no more than 768 MiB of data.
pub fn capped(sandbox: &Sandbox, new: &str) -> Ran {
    sandbox
        .command("sh")
        .args([
            "-c",
            r#"ulimit -d 786432 && exec "$0" check "$1" --against old"#,
            BINARY,
            new,
        ])
        .run()
}

pub fn check(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.crdlint(
        &[
            &["check", "new", "--against", "old", "--format", "json"],
            flags,
        ]
        .concat(),
    )
}

/// Each CRD of a report as `PLURAL STATUS`, with ` off` if the values do not render it.
pub fn statuses(chart: &Value) -> Vec<String> {
    let line = |crd: &Value| {
        let (name, status) = (
            crd["name"].as_str().unwrap(),
            crd["status"].as_str().unwrap(),
        );
        format!(
            "{} {status}{}",
            name.split('.').next().unwrap(),
            if crd["enabled"] == true { "" } else { " off" }
        )
    };
    chart["crds"].as_array().unwrap().iter().map(line).collect()
}

/// A folder of `fixtures/lifecycle`.
pub struct Case {
    pub name: String,
    pub path: PathBuf,
    pub expect: Value,
}

impl Case {
    pub fn all() -> Vec<Self> {
        fixtures("lifecycle")
            .iter()
            .map(|path| Self::at(path))
            .collect()
    }

    /// These cases, or with `CRDLINT_ALL_CASES=1` all of them.
    pub fn usually(names: &[&str]) -> Vec<Self> {
        if std::env::var_os("CRDLINT_ALL_CASES").is_some() {
            Self::all()
        } else {
            names.iter().map(|name| Self::named(name)).collect()
        }
    }

    pub fn named(name: &str) -> Self {
        Self::at(&crate::common::project("fixtures/lifecycle").join(name))
    }

    fn at(path: &Path) -> Self {
        let expect =
            serde_json::from_slice(&std::fs::read(path.join("expect.json")).unwrap()).unwrap();
        Self {
            name: path.file_name().unwrap().to_str().unwrap().into(),
            path: path.into(),
            expect,
        }
    }

    pub fn side(&self, side: &str) -> String {
        self.path.join(side).to_str().unwrap().into()
    }

    pub fn values(&self) -> Vec<String> {
        self.expect["install_set"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|set| format!("--set={}", set.as_str().unwrap()))
            .collect()
    }

    /// The arguments that compare its two charts.
    pub fn arguments(&self, command: &str) -> Vec<String> {
        [
            vec![
                command.into(),
                self.side("new"),
                "--against".into(),
                self.side("old"),
            ],
            self.values(),
        ]
        .concat()
    }
}
