//! Predictions, scripts and notes, held to a real API server and both Helms.

use super::charts::{Case, chart_yaml, check};
use super::release::Release;
use crate::common::{BINARY, Cluster, HELMS, Ran, Run, crd, rules};

const PLAIN: &str = r#"helm upgrade "$RELEASE" "$CHART" --namespace "$NAMESPACE""#;

/// The cases of every run. `CRDLINT_ALL_CASES=1` takes all, each with both Helms.
const USUAL: [&str; 4] = [
    "crds-stored-version-dropped",
    "move-crds-to-templates",
    "move-templates-to-crds",
    "scope-changed",
];
const AT_ONCE: usize = 9;

/// Different cases have different CRDs, so they can share a server.
fn in_parallel(cases: &[Case], work: impl Fn(&Case) + Sync) {
    for batch in cases.chunks(AT_ONCE) {
        std::thread::scope(|scope| {
            batch
                .iter()
                .for_each(|case| drop(scope.spawn(|| work(case))))
        });
    }
}

/// The cases are folders, which `helm pull` does not take. `tests/pipeline` pulls from a real repository.
const PULL_FROM_FOLDER: &str = r#"helm() {
  if [ "$1" = pull ]; then command helm package "$2" -d "$7" && tar -xzf "$7"/*.tgz -C "$7"; else command helm "$@"; fi
}
"#;

fn commands_of(note: &str) -> &str {
    note.split("```sh\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .unwrap()
}

#[test]
fn helm_does_what_is_predicted_and_the_scripts_go_there_and_back() {
    let cluster = Cluster::start();
    let cases = Case::usually(&USUAL);
    in_parallel(&cases, |case| {
        // The usual cases take turns with the Helms.
        let turn = USUAL.iter().position(|name| *name == case.name);
        let helms = match turn {
            Some(turn) if cases.len() == USUAL.len() => &[HELMS[turn % 2]][..],
            _ => &HELMS,
        };
        for helm in helms {
            there_and_back(&cluster, case, helm);
        }
    });
}

fn there_and_back(cluster: &Cluster, case: &Case, helm: &str) {
    let name = &case.name;
    let (outcome, ran) = Release::install(cluster, case, helm, "plain").run(PLAIN, "new", &[]);
    assert_eq!(
        outcome, case.expect["plain_upgrade"][helm],
        "{name}, {helm}: {ran:?}"
    );

    let allowed: Vec<&str> = case.expect["script"]
        .as_array()
        .unwrap()
        .iter()
        .map(|outcome| outcome.as_str().unwrap())
        .collect();
    let script = |flags: &[&str]| {
        cluster
            .sandbox
            .command(BINARY)
            .args(case.arguments("plan"))
            .args(flags)
            .run()
            .stdout
    };
    let release = Release::install(cluster, case, helm, "script");
    if allowed == ["refuses"] {
        let before = release.snapshot();
        release
            .run(&script(&[]), "new", &[])
            .1
            .exits(1)
            .says("Nothing was changed");
        assert_eq!(before, release.snapshot());
    } else if !allowed.is_empty() {
        let (forward, back) = (script(&[]), script(&["--rollback"]));
        let setting = ["--set", "unrelated=it's a $value"];
        for (script, side, arguments) in [
            (&forward, "new", &setting[..]),
            (&forward, "new", &setting),
            (&back, "old", &[]),
        ] {
            let (outcome, ran) = release.run(script, side, arguments);
            let allowed = if side == "new" {
                &allowed[..]
            } else {
                &["ok", "orphaned"]
            };
            assert!(
                allowed.contains(&outcome),
                "{name}, {helm}, to {side}: {outcome}: {ran:?}"
            );
        }
    }
}

#[test]
fn the_commands_of_a_note_and_the_steps_for_a_controller_make_a_plain_upgrade_safe() {
    let cluster = Cluster::start();
    let cases = [
        "crds-metadata-removed",
        "move-crds-to-templates",
        "move-templates-to-crds",
        "resource-of-new-crd",
    ]
    .map(Case::named);
    in_parallel(&cases, |case| {
        let note = cluster
            .sandbox
            .command(BINARY)
            .args(case.arguments("notes"))
            .run()
            .exits(0)
            .stdout;
        let commands = commands_of(&note);
        let (outcome, ran) = Release::install(&cluster, case, "helm3", "note").run(
            &format!("set -e\n{PULL_FROM_FOLDER}{commands}{PLAIN}"),
            "new",
            &[],
        );
        assert_eq!(outcome, "ok", "{}: {ran:?}", case.name);

        let steps = cluster
            .sandbox
            .command(BINARY)
            .args(case.arguments("plan"))
            .arg("--no-helm")
            .run()
            .exits(0)
            .stdout;
        let script =
            format!("set -e\nsteps() (\n{steps})\nSTEP=before steps\n{PLAIN}\nSTEP=after steps");
        let (outcome, ran) =
            Release::install(&cluster, case, "helm4", "steps").run(&script, "new", &[]);
        assert_eq!(outcome, "ok", "{}: {ran:?}", case.name);
    });
}

#[test]
fn names_stay_text_and_a_script_stops_before_it_harms() {
    let cluster = Cluster::start();
    let sandbox = &cluster.sandbox;
    let (old, new, template) = (
        "o'ld $HOME",
        "n\"ew `id`",
        "templates/it's a $(touch hacked).yaml",
    );
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: app\n";
    sandbox.write(&format!("{old}/Chart.yaml"), chart_yaml("demo", "1.0.0"));
    sandbox.write(
        &format!("{old}/crds/widgets.yaml"),
        crd("widgets", &["size", "\"it's $(touch hacked)\""]),
    );
    sandbox.write(&format!("{old}/{template}"), secret);
    sandbox.write(&format!("{new}/Chart.yaml"), chart_yaml("demo", "2.0.0"));
    sandbox.write(
        &format!("{new}/templates/widgets.yaml"),
        crd("widgets", &["size"]),
    );
    sandbox.write(
        &format!("{new}/{template}"),
        format!("{{{{ if .Release.IsInstall }}}}\n{secret}{{{{ end }}}}\n"),
    );
    sandbox.write(
        "plan.sh",
        sandbox
            .crdlint(&["plan", new, "--against", old])
            .exits(0)
            .stdout,
    );
    sandbox.command("shellcheck").arg("plan.sh").run().exits(0);

    cluster
        .command("helm")
        .args(["install", "demo", old])
        .run()
        .exits(0);
    let run = |arguments: &[&str]| {
        cluster
            .command("sh")
            .arg("plan.sh")
            .args(arguments)
            .env("RELEASE", "demo")
            .env("NAMESPACE", "default")
            .env("CHART", new)
            .run()
    };
    let generation = || {
        cluster
            .kubectl(&[
                "get",
                "crd",
                "widgets.example.com",
                "--output=jsonpath={.metadata.generation}",
            ])
            .stdout
    };
    let owner = |marks: [&str; 2]| {
        cluster
            .kubectl(&[&["annotate", "crd", "widgets.example.com"], &marks[..]].concat())
            .exits(0)
    };
    run(&["--dry-run"]).exits(2).says("would reach helm only");
    owner([
        "meta.helm.sh/release-name=other",
        "meta.helm.sh/release-namespace=default",
    ]);
    run(&[])
        .exits(1)
        .says("belongs to the release default/other");
    run(&["--values", "-"])
        .exits(2)
        .says("can be read only once");
    assert_eq!(generation(), "1");

    owner([
        "meta.helm.sh/release-name-",
        "meta.helm.sh/release-namespace-",
    ]);
    run(&[])
        .exits(0)
        .says("it's $(touch hacked)")
        .says("Saving to");
    assert_eq!(generation(), "2");
    cluster.kubectl(&["get", "secret", "app"]).exits(0);
    assert!(!sandbox.path("hacked").exists());
}

#[test]
fn a_release_near_or_past_the_limit_is_reported_as_helm_finds_it() {
    let cluster = Cluster::start();
    let sandbox = &cluster.sandbox;
    for (side, version) in [("old", "1.0.0"), ("new", "1.1.0")] {
        sandbox.write(&format!("{side}/Chart.yaml"), chart_yaml("demo", version));
        sandbox.write(
            &format!("{side}/crds/widgets.yaml"),
            crd("widgets", &["size"]),
        );
    }
    cluster
        .command("helm")
        .args(["install", "demo", "old"])
        .run()
        .exits(0);
    let mut random = fastrand::Rng::with_seed(1);
    for (kibibytes, outcome, reported) in
        [(600, "ok", false), (730, "ok", true), (810, "fails", true)]
    {
        sandbox.write(
            "new/noise.bin",
            (0..kibibytes * 1024)
                .map(|_| random.u8(..))
                .collect::<Vec<_>>(),
        );
        let chart = check(sandbox, &[]).chart();
        assert_eq!(
            rules(&chart["findings"]).contains(&"release-too-large"),
            reported,
            "{kibibytes} KiB"
        );
        for helm in HELMS {
            assert_eq!(chart["plain_upgrade"][helm], outcome);
            cluster
                .command(helm)
                .args(["upgrade", "demo", "new"])
                .run()
                .exits(i32::from(outcome == "fails"));
        }
    }
}

/// Installs the case's old chart as `release` with Helm 3, and pastes the commands of its note with Helm 4.
fn paste_note(cluster: &Cluster, case: &str, release: &str) -> Ran {
    let sandbox = &cluster.sandbox;
    for side in ["old", "new"] {
        sandbox.copy(Case::named(case).side(side), side);
        // Helm 4 assumes a later version where it has no cluster.
        sandbox.write(
            &format!("{side}/Chart.yaml"),
            sandbox.read(&format!("{side}/Chart.yaml")) + "kubeVersion: <1.35.0-0\n",
        );
    }
    let note = sandbox
        .crdlint(&["notes", "new", "--against", "old"])
        .exits(0)
        .stdout;
    cluster
        .command_with_helm("helm3", "helm")
        .args(["install", release, "old"])
        .run()
        .exits(0);
    let mut sh = cluster.command_with_helm("helm4", "sh");
    sh.args(["-c", commands_of(&note)])
        .env("RELEASE", release)
        .env("NAMESPACE", "default")
        .env("CHART", "new")
        .run()
}

#[test]
fn the_commands_of_a_note_take_no_crd_from_another_release() {
    let cluster = Cluster::start();
    let paste = |release| paste_note(&cluster, "move-crds-to-templates", release);
    paste("first").exits(0).says("labeled");
    assert_eq!(paste("second").exits(1).says("(first)").stdout, "");
}

#[test]
fn the_commands_of_a_note_render_a_crd_for_the_clusters_version() {
    let ran = paste_note(&Cluster::start(), "hook-pre-install", "first");
    assert_eq!(ran.exits(0).stdout.matches("serverside-applied").count(), 1);
}
