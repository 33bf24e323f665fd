//! The upgrade from earlier releases. `CRDLINT_HISTORIES` and `CRDLINT_SEED` say which random ones are tried.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{CHART, CHART_YAML, Maintain, findings};
use crate::common::{Cluster, HELMS, Run, Sandbox, crd, kept, setting, versioned};

const SIZE: &str = "size: {type: string}";
const PLAIN: &str = "crds/crd.yaml";
const TEMPLATE: &str = "templates/crd.yaml";
/// From the best to the worst.
const OUTCOMES: [&str; 5] = ["ok", "orphaned", "stale", "fails", "deletes"];

/// A version, the file of its CRD, and the CRD.
type Release<'a> = (&'a str, &'a str, String);

fn write(sandbox: &Sandbox, folder: &str, (version, file, crd): &Release) {
    _ = fs::remove_dir_all(sandbox.path(folder));
    sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: widgets\nversion: {version}\n"),
    );
    sandbox.write(&format!("{folder}/{file}"), crd);
}

/// The last one is in the work tree.
fn history(releases: &[Release]) -> Sandbox {
    let repository = Sandbox::repository();
    let (last, earlier) = releases.split_last().unwrap();
    for release in earlier {
        write(&repository, CHART, release);
        repository.tag(&format!("widgets-{}", release.0));
    }
    write(&repository, CHART, last);
    repository
}

fn report(repository: &Sandbox) -> Value {
    repository.crdlint(&["--format=json"]).chart()
}

#[test]
fn users_of_a_dropped_version_are_told_where_to_stop() {
    let with = |versions: &[&str], fields: &str| kept(&versioned(versions, fields));
    let repository = history(&[
        ("1.0.0", TEMPLATE, with(&["v1beta1"], SIZE)),
        ("1.1.0", TEMPLATE, with(&["v1beta1"], SIZE)),
        ("2.0.0", TEMPLATE, with(&["v1beta1", "v1"], SIZE)),
        ("3.0.0", TEMPLATE, with(&["v1"], SIZE)),
        (
            "3.1.0",
            TEMPLATE,
            with(&["v1"], "size: {type: string}, colour: {type: string}"),
        ),
    ]);
    // The hazard is not this release's.
    let chart = repository.check(&[], 0);
    assert_eq!(
        chart["paths"][0],
        json!({"from": ["1.0.0", "1.1.0"], "outcome": "fails", "via": ["2.0.0"]})
    );
    repository.write(".crdlint.yaml", "upgrade-from: 2.0.0\n");
    assert_eq!(report(&repository)["paths"][0]["from"][0], "2.0.0");
}

#[test]
fn skipping_the_release_that_added_keep_is_warned_of() {
    let crd = versioned(&["v1"], SIZE);
    let repository = history(&[
        ("1.0.0", TEMPLATE, crd.clone()),
        ("1.0.1", TEMPLATE, kept(&crd)),
        ("1.0.2", PLAIN, crd),
    ]);
    let chart = report(&repository);
    assert_eq!(chart["paths"][0]["outcome"], "deletes");
    assert!(
        findings(&chart).contains(&"earlier-release-unsafe"),
        "{chart:#}"
    );
    repository
        .crdlint(&["notes"])
        .exits(0)
        .says("1.0.0")
        .says("helm.sh/resource-policy");
}

#[test]
fn a_note_also_applies_the_crds_that_an_earlier_release_changed() {
    let repository = Sandbox::repository();
    repository.write(
        CHART_YAML,
        "apiVersion: v2\nname: widgets\nversion: 1.0.0\n",
    );
    let inner = format!("{CHART}/charts/inner");
    repository.add_chart(&inner, "0.0.0");
    repository.write(
        &format!("{inner}/crds/gadgets.yaml"),
        crd("gadgets", &["size"]),
    );
    repository.release("1.0.0");
    repository.write(
        &format!("{inner}/crds/widgets.yaml"),
        crd("widgets", &["size", "shape"]),
    );
    let note = repository.crdlint(&["notes", CHART]).exits(0).stdout;
    let names_all = note.contains("helm show crds")
        || note.contains("gadgets.yaml")
        || !note.contains("widgets.yaml");
    assert!(note.contains("kubectl apply") && names_all, "{note}");
}

/// API versions only move on, while the CRD's place and fields change at random.
fn random_history(random: &mut Rng) -> Vec<Release<'static>> {
    let (mut stage, mut fields) = (0, SIZE.to_owned());
    let release = |version: &'static str| {
        stage = 2.min(stage + random.usize(..2));
        if random.bool() || version == "5.0.0" {
            fields += &format!(", f{}: {{type: string}}", &version[..1]);
        }
        let crd = versioned(
            [&["v1beta1"][..], &["v1beta1", "v1"], &["v1"]][stage],
            &fields,
        );
        match random.u8(..3) {
            0 => (version, PLAIN, crd),
            1 => (version, TEMPLATE, crd),
            _ => (version, TEMPLATE, kept(&crd)),
        }
    };
    ["1.0.0", "2.0.0", "3.0.0", "4.0.0", "5.0.0"]
        .map(release)
        .into()
}

fn upgrade(cluster: &Cluster, helm: &str, name: &str, from: &Release, to: &Release) -> usize {
    let run = |verb: &str, (version, file, crd): &Release| {
        let crd = crd.replace("example.com", &format!("{name}.example.com"));
        write(&cluster.sandbox, name, &(version, file, crd));
        cluster.command(helm).args([verb, name, name]).run()
    };
    run("install", from).exits(0);
    let has_failed = run("upgrade", to).code != 0;
    let live = cluster.kubectl(&[
        "get",
        "crd",
        &format!("widgets.{name}.example.com"),
        "--output=json",
    ]);
    let outcome = match () {
        () if live.code != 0 || live.stdout.contains("deletionTimestamp") => "deletes",
        () if has_failed => "fails",
        () if !live.stdout.contains("\"f5\"") => "stale",
        () => "ok",
    };
    OUTCOMES.iter().position(|it| *it == outcome).unwrap()
}

#[test]
fn each_path_of_a_random_history_is_what_the_worse_helm_does() {
    let cluster = Cluster::start();
    let first = setting("CRDLINT_SEED", 0);
    for seed in first..first + setting("CRDLINT_HISTORIES", 3) {
        let releases = random_history(&mut Rng::with_seed(seed));
        let chart = report(&history(&releases));
        let (last, earlier) = releases.split_last().unwrap();
        for from in earlier {
            let covers = |path: &&Value| {
                (path["from"][0].as_str()..=path["from"][1].as_str()).contains(&Some(from.0))
            };
            let path = chart["paths"].as_array().unwrap().iter().find(covers);
            let observed = HELMS.map(|helm| {
                upgrade(
                    &cluster,
                    helm,
                    &format!("s{seed}-{}-{helm}", &from.0[..1]),
                    from,
                    last,
                )
            });
            let worse = OUTCOMES[observed.into_iter().max().unwrap()];
            assert_eq!(
                path.unwrap()["outcome"],
                worse,
                "seed {seed}, from {}: {releases:#?}",
                from.0
            );
        }
    }
}

#[test]
fn the_tag_of_another_chart_is_no_earlier_release() {
    let repository = Sandbox::repository();
    let crd = versioned(&["v1"], SIZE);
    let other = "apiVersion: v2\nname: gadgets\nversion: 1.0.0\n";
    repository.write("charts/gadgets/Chart.yaml", other);
    write(&repository, CHART, &("1.0.0", TEMPLATE, crd.clone()));
    repository.tag("gadgets-1.0.0");
    write(&repository, CHART, &("1.0.1", TEMPLATE, kept(&crd)));
    repository.tag("widgets-1.0.1");
    write(&repository, CHART, &("1.0.2", PLAIN, crd));
    let chart = repository.crdlint(&[CHART, "--format=json"]).chart();
    assert_eq!(
        chart["paths"],
        json!([{"from": ["1.0.1", "1.0.1"], "outcome": "ok", "via": []}])
    );
}

#[test]
fn another_chart_that_cannot_be_read_does_not_stop_the_check() {
    let crd = versioned(&["v1"], SIZE);
    let repository = history(&[("1.0.1", TEMPLATE, kept(&crd)), ("1.0.2", PLAIN, crd)]);
    repository.git(&["tag", "gadgets-0.1.0"]);
    fs::create_dir(repository.path("charts/gadgets")).unwrap();
    std::os::unix::fs::symlink("gone", repository.path("charts/gadgets/Chart.yaml")).unwrap();
    let chart = repository.crdlint(&[CHART, "--format=json"]).chart();
    assert_eq!(chart["paths"][0]["from"], json!(["1.0.1", "1.0.1"]));
}
