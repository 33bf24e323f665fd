use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use super::*;
use crate::common::{Sandbox, project, tool};

const SECRET: &str = "correct-horse-battery";

/// The manifests in `docs/preflight.md`.
fn documented_roles() -> String {
    let page = fs::read_to_string(project("docs/preflight.md")).unwrap();
    page.split_once("```yaml\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0
        .replace("[example.com]", "[d.example.com]")
}

#[test]
fn a_dependency_that_is_not_vendored_could_hide_a_crd() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "Chart.yaml",
        "apiVersion: v2\nname: a\nversion: 1.0.0\ndependencies: [{name: b, version: 1.0.0}]\n",
    );
    sandbox
        .crdlint(&["preflight", ".", "--release=a"])
        .exits(2)
        .says("charts/ lacks b");
}

#[test]
fn what_cannot_be_read_is_never_called_safe() {
    let cluster = Cluster::start_with_rbac();
    let secret = json!(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: {{ .Values.password }} }\n"
    );
    let gated = |fields| {
        json!(format!(
            "{{{{ if .Values.crds }}}}\n{}{{{{ end }}}}\n",
            serde_yaml::to_string(&crd("d", fields)).unwrap()
        ))
    };
    let old = chart(
        &cluster,
        "d",
        "1.0.0",
        &[
            ("templates/d.yaml", &gated("pq")),
            ("templates/s.yaml", &secret),
        ],
    );
    let values = format!("--set=crds=true,password={SECRET}");
    cluster
        .command("helm4")
        .args([
            "install",
            "d",
            &old,
            "-n=widgets",
            "--create-namespace",
            &values,
        ])
        .run()
        .exits(0);
    apply(
        &cluster,
        &(0..12)
            .map(|index| widget("d", &format!("w{index}"), json!({"p": 1})))
            .collect::<Vec<_>>(),
    );
    let new = chart(
        &cluster,
        "d",
        "2.0.0",
        &[
            ("templates/d.yaml", &gated("p")),
            ("templates/s.yaml", &secret),
        ],
    );
    let run = || {
        let mut command = command(&cluster, "d", &new);
        command
            .env("HELM_NAMESPACE", "widgets")
            .env("HELM_KUBECONTEXT", "");
        command
    };

    // The release's own values keep the CRD switched on, and those that are given win.
    for format in ["text", "json", "markdown", "sarif", "script"] {
        let ran = run()
            .args(["--format", format, "--show-values", "--all"])
            .run()
            .exits(0);
        assert!(!(ran.stdout + &ran.stderr).contains(SECRET));
    }
    run().arg("--set=crds=false").run().exits(1).says("deleted");
    let failing = json!(
        "{{ fail (print \"bad password \" .Values.password) }}\nkind: CustomResourceDefinition"
    );
    let broken = chart(&cluster, "d", "3.0.0", &[("templates/d.yaml", &failing)]);
    let ran = command(&cluster, "d", &broken)
        .arg("--namespace=widgets")
        .run()
        .says("bad password (hidden)");
    assert!(!(ran.stdout + &ran.stderr).contains(SECRET));

    flags_choose_the_cluster(&cluster, &run);
    least_privilege_is_enough(&cluster, &run);
    an_expired_page_token_is_an_error(&cluster, &run);
    run()
        .arg("--namespace=default")
        .run()
        .exits(2)
        .says("default/d is not found; did you mean widgets/d?");
    cluster.stop();
    run()
        .run()
        .exits(2)
        .says("cannot read the server's version")
        .says("refused");
}

fn flags_choose_the_cluster(cluster: &Cluster, run: &dyn Fn() -> Command) {
    run()
        .env("KUBECONFIG", "absent")
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig())
        .arg("--kube-context=local")
        .run()
        .exits(0);
    run()
        .arg("--kubeconfig=absent")
        .run()
        .exits(2)
        .says("absent: no such file");
    run()
        .arg("--kube-context=other")
        .run()
        .exits(2)
        .says("other");
    run()
        .env("HELM_KUBECONTEXT", "other")
        .run()
        .exits(2)
        .says("other");
}

fn least_privilege_is_enough(cluster: &Cluster, run: &dyn Fn() -> Command) {
    cluster
        .command("kubectl")
        .args(["apply", "--filename=-"])
        .feed(&documented_roles())
        .exits(0);
    let kubectl = |line: &str| {
        cluster
            .kubectl(&line.split(' ').collect::<Vec<_>>())
            .exits(0)
            .stdout
    };
    kubectl("create serviceaccount reader -n=widgets");
    kubectl(
        "create rolebinding reader -n=widgets --role=crdlint-preflight --serviceaccount=widgets:reader",
    );
    kubectl(
        "create clusterrolebinding reader --clusterrole=crdlint-preflight --serviceaccount=widgets:reader",
    );
    let token = kubectl("create token reader -n=widgets");
    let logins = [
        ("HELM_KUBETOKEN", token.trim()),
        ("HELM_KUBEASUSER", "system:serviceaccount:widgets:reader"),
    ];
    for login in logins {
        run().envs([login]).run().exits(0).says("(12 read)");
    }
    kubectl(
        r#"patch clusterrole crdlint-preflight --type=json --patch=[{"op":"remove","path":"/rules/1"}]"#,
    );
    for login in logins {
        run()
            .envs([login])
            .run()
            .exits(2)
            .says("cannot read the objects of widgets.d.example.com v1")
            .says("forbidden");
    }
}

/// A real token expires only when etcd compacts, after five minutes.
fn an_expired_page_token_is_an_error(cluster: &Cluster, run: &dyn Fn() -> Command) {
    let refusal = "echo 'Error from server (Expired): The provided continue parameter is too old' >&2; exit 1";
    let kubectl = format!(
        "#!/bin/sh\ncase $* in *continue=?*) {refusal} ;; esac\nexec '{}' \"$@\"\n",
        tool("kubectl").display()
    );
    cluster.sandbox.write("bin/kubectl", kubectl);
    fs::set_permissions(
        cluster.sandbox.path("bin/kubectl"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let path = format!(
        "{}:{}",
        cluster.sandbox.path("bin").display(),
        env::var("PATH").unwrap()
    );
    run()
        .env("PATH", path)
        .run()
        .exits(2)
        .says("continue parameter is too old");
}
