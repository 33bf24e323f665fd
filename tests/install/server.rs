//! What the findings say of Helm and the API server, tried on them.

use serde_json::Value;

use super::files::yaml_forms;
use super::{
    Files, grown_widgets, job, large_widgets, widgets, with_short_name, with_spec, write_chart,
};
use crate::common::{Cluster, HELMS, Ran, Run, crd};

/// A release with an API group of its own.
struct Trial<'a> {
    cluster: &'a Cluster,
    helm: &'a str,
    name: String,
}

impl Trial<'_> {
    fn in_own_group(&self, text: &str) -> String {
        text.replace("example.com", &format!("{}.example.com", self.name))
    }

    fn helm(&self, verb: &str, files: Files) -> Ran {
        let folder = format!("{}-{verb}", self.name);
        let files = files
            .into_iter()
            .map(|(path, text)| (path, self.in_own_group(&text)))
            .collect();
        write_chart(&self.cluster.sandbox, &folder, "1.0.0", &files);
        self.cluster
            .command(self.helm)
            .args([verb, &self.name, &folder, "--timeout=20s"])
            .run()
    }

    fn crd(&self, plural: &str) -> Ran {
        self.cluster.kubectl(&[
            "get",
            "crd",
            &self.in_own_group(&format!("{plural}.example.com")),
            "-o",
            "json",
        ])
    }

    #[track_caller]
    fn refuses_names_of(&self, plural: &str) {
        let name = self.in_own_group(&format!("crd/{plural}.example.com"));
        self.cluster
            .kubectl(&[
                "wait",
                "--for=condition=NamesAccepted=False",
                "--timeout=60s",
                &name,
            ])
            .exits(0);
    }
}

fn with_one_helm(cluster: &Cluster, helm: &str) {
    let trial = |name: &str| Trial {
        cluster,
        helm,
        name: format!("{name}-{helm}"),
    };
    for (index, (text, fault)) in yaml_forms().into_iter().enumerate() {
        let form = trial(&format!("yaml{index}"));
        let installed = form
            .helm("install", vec![("crds/a.yaml", text.clone())])
            .code
            == 0;
        assert_eq!(
            installed && form.crd("gadgets").code == 0,
            fault.is_none(),
            "{text}"
        );
    }
    trial("large")
        .helm("install", vec![("data.txt", "a".repeat((5 << 20) + 1))])
        .exits(1);
    trial("twice")
        .helm(
            "install",
            vec![("crds/a.yaml", widgets()), ("templates/a.yaml", widgets())],
        )
        .exits(1);

    let conflict = trial("conflict");
    conflict
        .helm("install", vec![("crds/a.yaml", widgets())])
        .exits(0);
    let apply = cluster
        .command("kubectl")
        .args(["apply", "--server-side", "-f", "-"])
        .feed(&conflict.in_own_group(&grown_widgets()));
    assert!(apply.stderr.contains("conflict"), "{}", apply.stderr);
    let upgrade = conflict.helm(
        "upgrade",
        vec![
            ("crds/a.yaml", large_widgets(1_100_000)),
            ("templates/a.yaml", job("")),
        ],
    );
    assert!(
        upgrade.stderr.to_lowercase().contains("too long"),
        "{}",
        upgrade.stderr
    );

    let names = trial("names");
    names
        .helm("install", vec![("templates/a.yaml", widgets())])
        .exits(0);
    let established = names.in_own_group("crd/widgets.example.com");
    cluster
        .kubectl(&["wait", "--for=condition=Established", &established])
        .exits(0);
    let wheels = with_short_name(&crd("wheels", &["size"]), "widgets");
    names
        .helm(
            "upgrade",
            vec![
                ("templates/a.yaml", with_short_name(&widgets(), "widget")),
                ("templates/b.yaml", wheels),
            ],
        )
        .exits(0);
    names.refuses_names_of("widgets");
    names.refuses_names_of("wheels");
}

fn keys_are_dropped(cluster: &Cluster) {
    let stored = |text: &str| -> Value {
        let arguments = ["create", "--dry-run=server", "-o", "json", "-f", "-"];
        cluster
            .command("kubectl")
            .args(arguments)
            .feed(text)
            .exits(0)
            .json()["spec"]
            .clone()
    };
    let columns = |more: &str| {
        widgets().replace("    served:", &format!("    additionalPrinterColumns: [{{name: a, type: string, jsonPath: .a{more}}}]\n    served:"))
    };
    assert_eq!(
        stored(&columns(", priority: 0, format: '', description: ''")),
        stored(&columns(""))
    );
    let mut text = with_spec(&widgets(), "preserveUnknownFields: false")
        .replace("  names:\n", "  names:\n    shortNames: []\n    categories: []\n")
        .replace("    served:", "    deprecated: false\n    additionalPrinterColumns: []\n    selectableFields: []\n    served:");
    for (empty, keys) in [
        (
            "false",
            "exclusiveMaximum exclusiveMinimum nullable uniqueItems x-kubernetes-embedded-resource x-kubernetes-int-or-string",
        ),
        (
            "[]",
            "allOf anyOf enum oneOf required x-kubernetes-list-map-keys x-kubernetes-validations",
        ),
        ("''", "description format pattern title"),
        ("{}", "properties"),
    ] {
        for key in keys.split(' ') {
            text += &format!("                {key}: {empty}\n");
        }
    }
    assert_eq!(stored(&text), stored(&widgets()));
}

#[test]
fn helm_and_the_server_do_what_the_findings_say() {
    let cluster = Cluster::start();
    keys_are_dropped(&cluster);
    std::thread::scope(|scope| {
        for helm in HELMS {
            let cluster = &cluster;
            scope.spawn(move || with_one_helm(cluster, helm));
        }
    });
}
