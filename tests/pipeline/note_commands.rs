//! The commands of a note, on a real API server with charts from a repository on loopback.

use crate::common::http::serve_folder;
use crate::common::{Cluster, HELMS, Run, crd};

/// The commands in a note's block, and the one that finds the affected objects.
fn commands(note: &str) -> (&str, &str) {
    let block = note.split("```sh\n").nth(1).unwrap();
    let finding = note.split("look through `").nth(1).unwrap();
    (
        block.split("```").next().unwrap(),
        finding.split('`').next().unwrap(),
    )
}

#[test]
fn they_are_short_work_with_both_helms_and_leave_no_conflict() {
    let cluster = Cluster::start();
    let sandbox = &cluster.sandbox;
    for (side, version, fields) in [
        ("old", "1.0.0", &["size", "colour"][..]),
        ("new", "2.0.0", &["size", "shape"]),
        ("newer", "3.0.0", &["size", "shape", "weight"]),
    ] {
        let metadata = |name| format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
        sandbox.write(&format!("{side}/Chart.yaml"), metadata("widgets"));
        // The archive has this subchart under its name, and not under that of its folder.
        sandbox.write(
            &format!("{side}/charts/crds/Chart.yaml"),
            metadata("definitions"),
        );
        sandbox.write(
            &format!("{side}/crds/anvils.yaml"),
            crd("anvils", &["size"]),
        );
        sandbox.write(&format!("{side}/crds/widgets.yaml"), crd("widgets", fields));
        sandbox.write(
            &format!("{side}/charts/crds/crds/it's.yaml"),
            crd("gadgets", fields),
        );
    }
    let url = serve_folder(sandbox.path("served"));
    let run = |helm, script: &str| {
        let mut sh = cluster.command_with_helm(helm, "sh");
        sh.args(["-ec", script])
            .env("CHART", "example/widgets")
            .run()
            .exits(0)
    };
    run(
        "helm4",
        &format!("helm package new -d served; helm repo index served; helm repo add example {url}"),
    );
    let note = sandbox
        .crdlint(&["notes", "new", "--against=old"])
        .exits(0)
        .stdout;
    let (apply, find) = commands(&note);
    assert!(apply.lines().count() <= 4, "{apply}");

    sandbox.write(
        "object.yaml",
        "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}, spec: {colour: teal}}",
    );
    for helm in HELMS {
        run(
            helm,
            "helm install first old; kubectl create -f object.yaml",
        );
        run(helm, find).says("teal");
        run(helm, apply);
        run(helm, "kubectl get crd gadgets.example.com -o yaml").says("shape");
        run(helm, "helm upgrade first new");
        run(
            "helm4",
            "helm install second newer; helm uninstall first second; kubectl delete crd --all",
        );
    }
}
