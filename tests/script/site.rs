//! One release of widgets in a shared cluster, with a namespace, an API group and a folder of its own.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{BINARY, Cluster, Ran, Run, tool};

pub struct Site<'a> {
    pub cluster: &'a Cluster,
    /// Of the release, its namespace and its folder.
    pub name: String,
    helm: &'a str,
}

/// An object schema with these properties.
pub fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

/// The properties of a spec with these string fields.
pub fn strings(names: &[&str]) -> Value {
    names
        .iter()
        .map(|name| (*name, json!({"type": "string"})))
        .collect()
}

pub fn version(name: &str, storage: bool, spec: Value) -> Value {
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = object(json!({"spec": object(spec), "status": status}));
    json!({"name": name, "served": true, "storage": storage, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}})
}

pub fn yaml(value: &Value) -> String {
    serde_yaml::to_string(value).unwrap()
}

/// The server follows a CRD a moment after it is written.
#[track_caller]
pub fn eventually(action: impl Fn() -> Ran) -> Ran {
    for _ in 0..100 {
        let ran = action();
        if ran.code == 0 {
            return ran;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    action().exits(0)
}

/// What happens at one site, with the site's name and its Helm.
pub type Scenario = (&'static str, &'static str, fn(&Site));

/// Runs scenarios side by side on one server.
pub fn play(scenarios: &[Scenario]) {
    let cluster = Cluster::start();
    std::thread::scope(|scope| {
        for &(name, helm, scenario) in scenarios {
            let site = Site::new(&cluster, name, helm);
            std::thread::Builder::new()
                .name(name.into())
                .spawn_scoped(scope, move || scenario(&site))
                .unwrap();
        }
    });
}

impl<'a> Site<'a> {
    pub fn new(cluster: &'a Cluster, name: &str, helm: &'a str) -> Self {
        let site = Self {
            cluster,
            name: name.into(),
            helm,
        };
        site.write("bin/.keep", "");
        cluster.kubectl(&["create", "namespace", name]).exits(0);
        site
    }

    /// The same site, for a user of the other Helm.
    pub fn with_helm(&self, helm: &'a str) -> Self {
        Self {
            cluster: self.cluster,
            name: self.name.clone(),
            helm,
        }
    }

    pub fn write(&self, path: &str, text: &str) {
        self.cluster
            .sandbox
            .write(&format!("{}/{path}", self.name), text);
    }

    pub fn path(&self, path: &str) -> std::path::PathBuf {
        self.cluster.sandbox.path(&format!("{}/{path}", self.name))
    }

    /// Puts a script before a tool on the path. It finds the tool itself in `$real`.
    pub fn wrap(&self, name: &str, script: &str) {
        self.write(
            &format!("bin/{name}"),
            &format!("#!/bin/sh\nreal={}\n{script}\n", tool(name).display()),
        );
        self.command("chmod")
            .args(["+x", &format!("bin/{name}")])
            .run()
            .exits(0);
    }

    pub fn crd_name(&self) -> String {
        format!("widgets.{}.example.com", self.name)
    }

    pub fn crd(&self, versions: &[Value]) -> Value {
        let names = json!({"kind": "Widget", "plural": "widgets"});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": self.crd_name()},
            "spec": {"group": format!("{}.example.com", self.name), "names": names, "scope": "Namespaced", "versions": versions},
        })
    }

    /// A CRD with the one version v1, whose spec has these string fields.
    pub fn simple_crd(&self, fields: &[&str]) -> Value {
        self.crd(&[version("v1", true, strings(fields))])
    }

    /// Writes the chart of version `major`.0.0 to the folder `major`, with `crd` in the folder `place`.
    pub fn chart(&self, major: u8, place: &str, crd: &Value) {
        self.write(
            &format!("{major}/Chart.yaml"),
            &format!("apiVersion: v2\nname: widgets\nversion: {major}.0.0\n"),
        );
        self.write(&format!("{major}/{place}/widgets.yaml"), &yaml(crd));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.cluster.command_with_helm(self.helm, program);
        let path = command
            .get_envs()
            .find(|(name, _)| *name == "PATH")
            .unwrap()
            .1
            .unwrap()
            .to_owned();
        command.env(
            "PATH",
            format!("{}:{}", self.path("bin").display(), path.display()),
        );
        command
            .current_dir(self.path(""))
            .env("KUBECACHEDIR", self.path("cache"));
        command
    }

    pub fn helm(&self, verb: &str, arguments: &[&str]) -> Ran {
        self.helm_command(verb, arguments).run()
    }

    fn helm_command(&self, verb: &str, arguments: &[&str]) -> Command {
        let mut helm = self.command("helm");
        helm.args([verb, &self.name, "--namespace", &self.name])
            .args(arguments);
        helm
    }

    pub fn install(&self, arguments: &[&str]) {
        self.helm("install", &[&["./1"], arguments].concat())
            .exits(0);
    }

    /// Kills an upgrade to the chart `major` while it waits for a hook that never ends.
    pub fn interrupt_upgrade(&self, major: u8) {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/wait"}]});
        let metadata = json!({"name": "wait", "annotations": {"helm.sh/hook": "pre-upgrade"}});
        self.command("cp")
            .args(["-R", &major.to_string(), "stuck"])
            .run()
            .exits(0);
        self.write(
            "stuck/templates/wait.yaml",
            &yaml(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod})),
        );
        let mut helm = self
            .helm_command("upgrade", &["./stuck"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // It may also fail before it gets that far.
        while helm.try_wait().unwrap().is_none() && self.kubectl(&["get", "pod", "wait"]).code != 0
        {
            std::thread::sleep(Duration::from_millis(200));
        }
        _ = helm.kill();
        helm.wait().unwrap();
    }

    pub fn kubectl(&self, arguments: &[&str]) -> Ran {
        self.send(arguments, &Value::Null)
    }

    /// Runs kubectl with `input` on standard input.
    pub fn send(&self, arguments: &[&str], input: &Value) -> Ran {
        let mut kubectl = self.command(tool("kubectl").to_str().unwrap());
        kubectl
            .args(["--namespace", &self.name])
            .args(arguments)
            .feed(&input.to_string())
    }

    pub fn widget(&self, version: &str, name: &str, spec: Value) -> Value {
        json!({"apiVersion": format!("{}.example.com/{version}", self.name), "kind": "Widget", "metadata": {"name": name}, "spec": spec})
    }

    /// Applies a widget server-side, as a GitOps controller would.
    #[track_caller]
    pub fn store(&self, version: &str, name: &str, spec: Value) {
        let widget = self.widget(version, name, spec);
        eventually(|| {
            self.send(
                &[
                    "apply",
                    "--server-side",
                    "--field-manager=gitops",
                    "--filename=-",
                ],
                &widget,
            )
        });
    }

    /// The path of the widgets in a version, for `kubectl --raw`.
    pub fn url(&self, version: &str) -> String {
        format!(
            "/apis/{0}.example.com/{version}/namespaces/{0}/widgets",
            self.name
        )
    }

    #[track_caller]
    pub fn read(&self, version: &str, name: &str) -> Value {
        eventually(|| self.kubectl(&["get", "--raw", &format!("{}/{name}", self.url(version))]))
            .json()
    }

    /// Merges `spec` into that of a widget.
    pub fn edit(&self, name: &str, spec: Value) {
        let patch = format!("--patch={}", json!({"spec": spec}));
        self.kubectl(&["patch", &self.crd_name(), name, "--type=merge", &patch])
            .exits(0);
    }

    #[track_caller]
    pub fn live_crd(&self) -> Value {
        self.kubectl(&[
            "get",
            "crd",
            &self.crd_name(),
            "--output=json",
            "--show-managed-fields",
        ])
        .exits(0)
        .json()
    }

    /// What changes whenever the CRD's content or the release is written.
    pub fn marks(&self) -> String {
        let path = "--output=jsonpath={.metadata.generation} {.metadata.annotations} {.metadata.labels} {.status.storedVersions}";
        self.kubectl(&["get", "crd", &self.crd_name(), "--ignore-not-found", path])
            .exits(0)
            .stdout
            + &self.helm("history", &[]).stdout
    }

    pub fn crdlint(&self, arguments: &[&str]) -> Ran {
        self.command(BINARY).args(arguments).run()
    }

    pub fn preflight(&self, chart: &str, flags: &[&str]) -> Ran {
        self.crdlint(
            &[
                &[
                    "preflight",
                    chart,
                    "--release",
                    &self.name,
                    "--namespace",
                    &self.name,
                ],
                flags,
            ]
            .concat(),
        )
    }

    /// The script from chart 1 to chart 2.
    pub fn plan(&self, flags: &[&str]) -> String {
        self.crdlint(&[&["plan", "2", "--against=1"], flags].concat())
            .exits(0)
            .stdout
    }

    /// Runs a script that goes to the chart `major`, with `variables` such as `DRY_RUN=1`.
    pub fn run(&self, script: &str, major: u8, variables: &[&str], arguments: &[&str]) -> Ran {
        self.write("script.sh", script);
        let mut env = self.command("env");
        env.env("RELEASE", &self.name)
            .env("NAMESPACE", &self.name)
            .env("CHART", format!("./{major}"));
        env.args(variables)
            .args(["sh", "script.sh"])
            .args(arguments)
            .run()
    }
}

impl Site<'_> {
    /// Charts 1 and 2, where 2 adds the field `colour`.
    pub fn widened(&self, place: &str) {
        self.chart(1, place, &self.simple_crd(&["size"]));
        self.chart(2, place, &self.simple_crd(&["size", "colour"]));
    }

    /// Charts 1 and 2, where 2 drops the field `disk`.
    pub fn narrowed(&self, place: &str) {
        self.chart(1, place, &self.simple_crd(&["size", "disk"]));
        self.chart(2, place, &self.simple_crd(&["size"]));
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.live_crd()["spec"].to_string().contains(name)
    }

    /// Puts the template of the chart's CRD under a condition.
    pub fn gate(&self, major: u8, condition: &str) {
        let file = format!("{major}/templates/widgets.yaml");
        let crd = std::fs::read_to_string(self.path(&file)).unwrap();
        self.write(
            &file,
            &format!("{{{{- if {condition} }}}}\n{crd}{{{{- end }}}}\n"),
        );
    }
}

/// The folder that a script says it has saved to.
#[track_caller]
pub fn backup_of(ran: &Ran) -> String {
    ran.stdout
        .lines()
        .find_map(|line| line.strip_prefix("Saving to "))
        .expect("nothing was saved")
        .into()
}
