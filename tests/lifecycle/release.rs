//! A release of a case on a real API server, and a judgement of what a command did to it.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::charts::Case;
use crate::common::{Cluster, Ran, Run};

const CRD: &str = "CustomResourceDefinition";

/// Labels and annotations that Helm and the scripts add.
const MARKS: [&str; 3] = ["helm.sh/", "/managed-by", "argocd.argoproj.io/sync-options"];

/// Objects by kind and name.
pub type Objects = BTreeMap<(String, String), Value>;

pub struct Release<'a> {
    cluster: &'a Cluster,
    case: &'a Case,
    helm: &'a str,
    namespace: String,
    /// The built-in kinds that the old chart holds.
    kinds: Vec<String>,
}

fn by_name(objects: impl IntoIterator<Item = Value>) -> Objects {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let alive = objects
        .into_iter()
        .filter(|object| object.is_object() && object["metadata"]["deletionTimestamp"].is_null());
    alive
        .map(|object| {
            (
                (text(&object["kind"]), text(&object["metadata"]["name"])),
                object,
            )
        })
        .collect()
}

fn documents(text: &str) -> Objects {
    by_name(
        serde_yaml::Deserializer::from_str(text)
            .map(|document| Value::deserialize(document).unwrap()),
    )
}

/// A CRD is served a moment after it is written.
fn retried(action: impl Fn() -> Ran) -> Ran {
    let succeeded = (0..40)
        .map(|_| action())
        .find(|ran| ran.code == 0 || (std::thread::sleep(Duration::from_millis(250)), false).1);
    succeeded.unwrap_or_else(action).exits(0)
}

impl<'a> Release<'a> {
    /// Installs the old chart and creates the user's objects.
    pub fn install(cluster: &'a Cluster, case: &'a Case, helm: &'a str, purpose: &str) -> Self {
        let mut release = Self {
            cluster,
            case,
            helm,
            namespace: format!("{}-{helm}-{purpose}", case.name),
            kinds: Vec::new(),
        };
        release
            .tool("helm")
            .args(["install", "demo", &case.side("old"), "--create-namespace"])
            .args(case.values())
            .run()
            .exits(0);
        let held = documents(
            &release
                .tool("helm")
                .args(["get", "manifest", "demo"])
                .run()
                .exits(0)
                .stdout,
        );
        let built_in = |object: &&Value| {
            object["kind"] != CRD
                && !object["apiVersion"]
                    .as_str()
                    .unwrap()
                    .contains("example.com")
        };
        release.kinds = held
            .values()
            .filter(built_in)
            .map(|object| object["kind"].as_str().unwrap().into())
            .collect();
        if !documents(&std::fs::read_to_string(case.side("objects.yaml")).unwrap()).is_empty() {
            retried(|| {
                release
                    .tool("kubectl")
                    .args([
                        "create",
                        "--validate=false",
                        "-f",
                        &case.side("objects.yaml"),
                    ])
                    .run()
            });
        }
        release
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.cluster.command_with_helm(self.helm, program);
        command.env(
            "KUBECACHEDIR",
            self.cluster
                .sandbox
                .path(&format!("../home/cache/{}", self.namespace)),
        );
        command
    }

    pub fn tool(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.args(["--namespace", &self.namespace]);
        command
    }

    fn list(&self, arguments: &[&str]) -> Vec<Value> {
        retried(|| self.tool("kubectl").arg("get").args(arguments).run()).json()["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn crds(&self) -> Vec<Value> {
        let all = self.list(&["crd", "--output=json"]).into_iter();
        all.filter(|crd| crd["spec"]["group"] == format!("{}.example.com", self.case.name))
            .collect()
    }

    fn built_ins(&self) -> Vec<Value> {
        if self.kinds.is_empty() {
            Vec::new()
        } else {
            self.list(&[&self.kinds.join(","), "--output=json"])
        }
    }

    pub fn snapshot(&self) -> Objects {
        let mut objects = by_name(self.built_ins());
        for (key, crd) in by_name(self.crds()) {
            let spec = &crd["spec"];
            let url = format!(
                "/apis/{}/{}/{}",
                spec["group"], spec["versions"][0]["name"], spec["names"]["plural"]
            )
            .replace('"', "");
            objects.extend(by_name(self.list(&["--raw", &url])));
            objects.insert(key, crd);
        }
        objects
    }

    /// Runs a script that is meant to take the release to `side`, and names the outcome as the report would.
    pub fn run(&self, script: &str, side: &str, arguments: &[&str]) -> (&'static str, Ran) {
        let before = self.snapshot();
        let file = format!("{}.sh", self.namespace);
        self.cluster.sandbox.write(&file, script);
        let mut sh = self.command("sh");
        sh.arg(file)
            .args(arguments)
            .env("RELEASE", "demo")
            .env("NAMESPACE", &self.namespace)
            .env("CHART", self.case.side(side))
            .env("RESTORE_CRDS", "1")
            .env("ACCEPT_LOSS", "1");
        let done = AtomicBool::new(false);
        let ran = std::thread::scope(|scope| {
            scope.spawn(|| self.collect_orphans(&done));
            (sh.run(), done.store(true, Ordering::Relaxed)).0
        });
        (self.judge(&before, side, ran.code), ran)
    }

    /// Stands in for the garbage collector, without which `--cascade=orphan` never ends.
    fn collect_orphans(&self, done: &AtomicBool) {
        while self.kinds.iter().any(|kind| kind == "StatefulSet") && !done.load(Ordering::Relaxed) {
            for object in self
                .built_ins()
                .iter()
                .filter(|object| object["metadata"]["finalizers"] == json!(["orphan"]))
            {
                let name = object["metadata"]["name"].as_str().unwrap();
                self.tool("kubectl")
                    .args([
                        "patch",
                        "statefulset",
                        name,
                        "--type=merge",
                        r#"--patch={"metadata":{"finalizers":null}}"#,
                    ])
                    .run();
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    fn judge(&self, before: &Objects, side: &str, code: i32) -> &'static str {
        let values = self
            .tool("helm")
            .args(["get", "values", "demo", "--output=yaml"])
            .run()
            .exits(0)
            .stdout;
        let fresh = self
            .tool("helm")
            .args([
                "template",
                "demo",
                &self.case.side(side),
                "--include-crds",
                "--values=-",
            ])
            .feed(&values);
        let (wanted, after) = (documents(&fresh.exits(0).stdout), self.snapshot());
        let is_lost = |(key, was): (&(String, String), &Value)| match (
            key.0.as_str(),
            key.1.as_str(),
            after.get(key),
        ) {
            (CRD, _, Some(now)) | (_, "mine", Some(now))
                if now["metadata"]["uid"] != was["metadata"]["uid"] =>
            {
                true
            }
            (_, "mine", Some(now)) => now["spec"] != was["spec"],
            ("Secret", _, Some(now)) => wanted.contains_key(key) && now["data"] != was["data"],
            (kind, name, now) => {
                now.is_none() && (kind == CRD || name == "mine" || wanted.contains_key(key))
            }
        };
        if before.iter().any(is_lost) {
            "deletes"
        } else if code != 0 {
            "fails"
        } else if !wanted.iter().all(|(key, wanted)| {
            after
                .get(key)
                .is_some_and(|live| is_as_wanted(live, wanted))
        }) {
            "stale"
        } else if after
            .keys()
            .any(|key| key.0 == CRD && !wanted.contains_key(key))
        {
            "orphaned"
        } else {
            "ok"
        }
    }
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        for crd in if std::thread::panicking() {
            Vec::new()
        } else {
            self.crds()
        } {
            self.tool("kubectl")
                .args([
                    "delete",
                    "crd",
                    "--ignore-not-found",
                    crd["metadata"]["name"].as_str().unwrap(),
                ])
                .run()
                .exits(0);
        }
    }
}

fn is_as_wanted(live: &Value, wanted: &Value) -> bool {
    let parts = |crd: &Value| {
        let own = |part: &str| -> Vec<(String, Value)> {
            let entries = crd["metadata"][part]
                .as_object()
                .cloned()
                .unwrap_or_default()
                .into_iter();
            let own: BTreeMap<_, _> = entries
                .filter(|(key, _)| !MARKS.iter().any(|mark| key.contains(mark)))
                .collect();
            own.into_iter().collect()
        };
        let spec = &crd["spec"];
        json!([
            spec["versions"],
            spec["names"]["shortNames"],
            spec["conversion"]["webhook"].is_null(),
            own("labels"),
            own("annotations")
        ])
    };
    ["spec", "roleRef"]
        .iter()
        .all(|key| holds(&live[key], &wanted[key]))
        && (wanted["kind"] != CRD || parts(live) == parts(wanted))
}

fn holds(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Null => true,
        Value::Object(entries) => entries.iter().all(|(key, value)| holds(&live[key], value)),
        Value::Array(items) => live.as_array().is_some_and(|live| {
            live.len() == items.len() && live.iter().zip(items).all(|(a, b)| holds(a, b))
        }),
        _ => live == wanted,
    }
}
