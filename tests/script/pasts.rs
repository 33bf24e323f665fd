//! Charts and pasts built at random, held to one rule: every value that a user stored is in the cluster, or the script
//! had `ACCEPT_LOSS=1` and `restore.sh` brings it back.
//!
//! `CRDLINT_SEED` is the first seed, and `CRDLINT_PASTS` how many to try.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::site::{Site, backup_of, eventually, object, strings, version, yaml};
use super::webhook::Webhook;
use crate::common::{Cluster, HELMS, Ran, Run};

/// How many share a server.
const BATCH: usize = 5;
const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: {{ .Values.port | default 80 }} }]}}";

#[test]
fn no_past_makes_a_script_lose_a_value() {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |value| value.parse().unwrap())
    };
    let first = setting("CRDLINT_SEED", 0);
    let seeds: Vec<u64> = (first..first + setting("CRDLINT_PASTS", 3)).collect();
    let webhook = Webhook::start();
    let mut failed = Vec::new();
    for batch in seeds.chunks(BATCH) {
        let cluster = Cluster::start();
        let (cluster, webhook) = (&cluster, &webhook);
        std::thread::scope(|scope| {
            let start = |seed: u64| {
                std::thread::Builder::new()
                    .name(format!("seed {seed}"))
                    .spawn_scoped(scope, move || live(cluster, webhook, seed))
            };
            let threads: Vec<_> = batch
                .iter()
                .map(|&seed| (seed, start(seed).unwrap()))
                .collect();
            failed.extend(
                threads
                    .into_iter()
                    .filter_map(|(seed, thread)| thread.join().is_err().then_some(seed)),
            );
        });
    }
    assert_eq!(failed, Vec::<u64>::new(), "these seeds fail");
}

/// A spec in which any field but `size` may be missing.
fn random_spec(random: &mut Rng) -> Value {
    let mut some = |always: &'static str, others: &[&'static str]| {
        let chosen = others.iter().copied().filter(|_| random.u8(..8) > 0);
        strings(&chosen.chain([always]).collect::<Vec<_>>())
    };
    let mut spec = some("size", &["disk"]);
    spec["ports"] = json!({"type": "array", "items": object(some("name", &["host"]))});
    spec["zones"] =
        json!({"type": "object", "additionalProperties": object(some("id", &["rack"]))});
    if random.u8(..8) > 0 {
        spec["free"] = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    }
    spec
}

/// Writes the charts 1, 2 and 3, and says what they are like.
fn write_charts(site: &Site, webhook: &Webhook, random: &mut Rng) -> String {
    const STAGES: [&[(&str, bool)]; 4] = [
        &[("v1beta1", true)],
        &[("v1beta1", true), ("v1", false)],
        &[("v1beta1", false), ("v1", true)],
        &[("v1", true)],
    ];
    const PLACES: [&str; 4] = ["crds", "template", "kept", "gated"];
    let mut stage = random.usize(..3);
    let mut place = random.choice(PLACES).unwrap();
    let mut story = String::new();
    for major in 1..=3 {
        let versions: Vec<Value> = STAGES[stage]
            .iter()
            .map(|&(name, storage)| version(name, storage, random_spec(random)))
            .collect();
        let has_webhook = versions.len() > 1 && random.u8(..3) == 0;
        let mut crd = if has_webhook {
            webhook.converts(site.crd(&versions))
        } else {
            site.crd(&versions)
        };
        if place == "kept" {
            crd["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
        }
        site.chart(
            major,
            if place == "crds" { "crds" } else { "templates" },
            &crd,
        );
        if place == "gated" {
            site.write(
                &format!("{major}/templates/widgets.yaml"),
                &format!("{{{{- if .Values.crds }}}}\n{}{{{{- end }}}}\n", yaml(&crd)),
            );
        }
        site.write(&format!("{major}/templates/service.yaml"), SERVICE);
        story += &format!(
            "{place} {stage}{}, ",
            if has_webhook { " webhook" } else { "" }
        );
        stage = (stage + random.usize(..3)).min(3);
        if random.u8(..4) == 0 {
            place = random.choice(PLACES).unwrap();
        }
    }
    story
}

/// The names of the live CRD's versions that have this flag.
fn versions_with(site: &Site, flag: &str) -> Vec<String> {
    let crd = site.live_crd();
    let chosen = crd["spec"]["versions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|version| version[flag] == true);
    chosen
        .map(|version| version["name"].as_str().unwrap().into())
        .collect()
}

/// Creates a widget with some of all the fields. Each value is unique, and starts with `value-`.
fn create(site: &Site, random: &mut Rng, name: &str) {
    let version = random.choice(versions_with(site, "served")).unwrap();
    let value = |field: &str| format!("value-{name}-{field}");
    let parts = [
        ("disk", json!(value("disk"))),
        (
            "ports",
            json!([{"name": value("first")}, {"name": value("second"), "host": value("host")}]),
        ),
        (
            "zones",
            json!({"east": {"id": value("id"), "rack": value("rack")}}),
        ),
        ("free", json!({"any": [value("any")]})),
    ];
    let spec: Value = parts
        .into_iter()
        .filter(|_| random.u8(..4) > 0)
        .chain([("size", json!(value("size")))])
        .collect();
    let widget = site.widget(&version, name, spec);
    eventually(|| {
        site.send(
            &["create", "--raw", &site.url(&version), "--filename=-"],
            &widget,
        )
    });
}

/// The users' values that any version shows.
fn values(site: &Site) -> BTreeSet<String> {
    assert_eq!(
        site.live_crd()["metadata"]["deletionTimestamp"],
        Value::Null,
        "the CRD is being deleted"
    );
    let mut found = BTreeSet::new();
    for version in versions_with(site, "served") {
        let list = eventually(|| site.kubectl(&["get", "--raw", &site.url(&version)])).stdout;
        found.extend(
            list.split('"')
                .filter(|text| text.starts_with("value-"))
                .map(String::from),
        );
    }
    found
}

/// Writes every object through the storage version, which erases for good what that lacks.
fn touch_all(site: &Site, mark: &str) {
    // No script can know what a webhook that has yet to run will lose.
    if site.live_crd()["spec"]["conversion"]["strategy"] == "Webhook" {
        return;
    }
    let kind = format!(
        "widgets.{}.{}.example.com",
        versions_with(site, "storage")[0],
        site.name
    );
    eventually(|| {
        site.kubectl(&[
            "label",
            &kind,
            "--all",
            "--overwrite",
            &format!("touched={mark}"),
        ])
    });
}

/// Lets the release live through some trouble. Returns the chart that it runs in the end.
fn make_past(site: &Site, random: &mut Rng, story: &mut String) -> u8 {
    site.install(&["--set=crds=true"]);
    create(site, random, "one");
    create(site, random, "two");
    // A plain upgrade would delete a CRD that leaves the templates, and that is not what is tested here.
    let is_deleted = site.path("2/crds").exists() && !site.path("1/crds").exists();
    let deployed = if !is_deleted && random.u8(..4) > 0 && site.helm("upgrade", &["./2"]).code == 0
    {
        2
    } else {
        1
    };
    *story += &format!("runs {deployed}");
    create(site, random, "three");
    let crd = site.crd_name();
    if random.u8(..3) == 0 {
        *story += ", kubectl owns the CRD";
        let live = site.live_crd();
        let copy = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": {"name": crd}, "spec": live["spec"]});
        site.send(
            &[
                "apply",
                "--server-side",
                "--force-conflicts",
                "--filename=-",
            ],
            &copy,
        )
        .exits(0);
    }
    if random.u8(..4) == 0 {
        *story += ", an operator patched it";
        let patch = r#"[{"op":"add","path":"/spec/versions/0/deprecated","value":true}]"#;
        eventually(|| {
            site.kubectl(&[
                "patch",
                "crd",
                &crd,
                "--field-manager=operator",
                "--type=json",
                "--patch",
                patch,
            ])
        });
    }
    match random.u8(..6) {
        0 | 1 => {
            *story += ", a failed upgrade";
            let chart = format!("./{}", random.choice([deployed, 3]).unwrap());
            site.helm("upgrade", &[&chart, "--set=port=808080"])
                .exits(1);
        }
        2 => {
            *story += ", an interrupted upgrade";
            site.interrupt_upgrade(deployed);
        }
        _ => {}
    }
    deployed
}

/// Runs `work` while a controller keeps writing an object of its own.
fn beside_writer<T>(site: &Site, work: impl FnOnce() -> T) -> T {
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let version = versions_with(site, "storage").remove(0);
    site.store(&version, "hot", json!({"size": "s"}));
    let kind = format!("widgets.{version}.{}.example.com", site.name);
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
                site.kubectl(&[
                    "patch",
                    &kind,
                    "hot",
                    "--type=merge",
                    "--subresource=status",
                    &format!(r#"--patch={{"status":{{"round":{round}}}}}"#),
                ]);
                std::thread::sleep(Duration::from_secs(1));
            }
        });
        let _stop = StopOnDrop(&stop);
        work()
    })
}

/// How a script ended.
struct Ending {
    ran: Ran,
    had_yes: bool,
}

/// Runs a script as a user would: doing what it says, and saying yes only when it asks.
fn follow(site: &Site, script: &str, major: u8, story: &str) -> Ending {
    let before = values(site);
    let storage = versions_with(site, "storage");
    let marks = site.marks();
    let ran = site.run(script, major, &["RESTORE_CRDS=1"], &[]);
    if ran.stderr.contains("Nothing was changed") {
        assert_eq!(site.marks(), marks, "{story}: {ran:?}");
    }
    if ran.stderr.contains("ACCEPT_LOSS=1") {
        assert_eq!(values(site), before, "{story}");
        let ran = site.run(script, major, &["RESTORE_CRDS=1", "ACCEPT_LOSS=1"], &[]);
        touch_all(site, &major.to_string());
        return Ending { ran, had_yes: true };
    }
    // Under the same storage version, a write erases only what it would have erased before.
    if versions_with(site, "storage") != storage {
        touch_all(site, &major.to_string());
    }
    let lost: Vec<String> = before.difference(&values(site)).cloned().collect();
    assert_eq!(
        lost,
        Vec::<String>::new(),
        "{story}: lost without a yes: {ran:?}"
    );
    Ending {
        ran,
        had_yes: false,
    }
}

/// Puts back the CRD that a backup holds, with any version that the cluster has stored objects in since.
fn put_saved_crd_back(site: &Site, backup: &str) {
    let text = std::fs::read_to_string(format!("{backup}/{}.crd.yaml", site.crd_name())).unwrap();
    let mut saved: Value = serde_yaml::from_str(&text).unwrap();
    let versions = saved["spec"]["versions"].as_array_mut().unwrap();
    for mut live in site.live_crd()["spec"]["versions"]
        .as_array()
        .unwrap()
        .clone()
    {
        if versions
            .iter()
            .all(|version| version["name"] != live["name"])
        {
            live["storage"] = false.into();
            versions.push(live);
        }
    }
    eventually(|| site.send(&["replace", "--filename=-"], &saved));
}

fn live(cluster: &Cluster, webhook: &Webhook, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let first = Site::new(cluster, &format!("s{seed}"), random.choice(HELMS).unwrap());
    let mut story = write_charts(&first, webhook, random);
    let deployed = make_past(&first, random, &mut story);
    let site = &first.with_helm(random.choice(HELMS).unwrap());
    let plan = |against: u8, flags: &[&str]| {
        site.crdlint(
            &[
                &[
                    "plan",
                    "3",
                    &format!("--against={against}"),
                    "--set=crds=true",
                ],
                flags,
            ]
            .concat(),
        )
        .exits(0)
        .stdout
    };
    // A script that was planned from chart 2 may meet a release that has skipped it.
    let planned_from = random.choice([deployed, 2]).unwrap();
    let mut script = plan(planned_from, &[]);
    if site.helm("status", &[]).stdout.contains("STATUS: pending") {
        let stopped = follow(site, &script, 3, &story)
            .ran
            .exits(1)
            .says("Nothing was changed");
        let secret = format!(
            "sh.helm.release.v1.{}.v{}",
            site.name,
            site.helm("history", &["--output=json"])
                .json()
                .as_array()
                .unwrap()
                .len()
        );
        assert!(
            stopped.stderr.contains(&secret) || script.contains("No script can"),
            "{stopped:?}"
        );
        site.kubectl(&["delete", "secret", &secret]).exits(0);
    }
    let is_from_preflight = random.u8(..3) == 0;
    if is_from_preflight {
        script = site.preflight("3", &["--format=script"]).stdout;
    }
    story += &if is_from_preflight {
        "; preflight".into()
    } else {
        format!("; planned from {planned_from}")
    };

    let stored = values(site);
    let forward = if random.bool() {
        beside_writer(site, || follow(site, &script, 3, &story))
    } else {
        follow(site, &script, 3, &story)
    };
    if forward.ran.code != 0 {
        let has_refused = forward.ran.stderr.contains("Nothing was changed");
        assert!(
            has_refused || (planned_from != deployed && !is_from_preflight),
            "{story}: {:?}",
            forward.ran
        );
        println!(
            "seed {seed}: {story}: stopped: {}",
            forward.ran.stderr.replace('\n', " ")
        );
    }
    let mut ending = format!("upgrade {}, yes {}", forward.ran.code, forward.had_yes);
    let mut backups = Vec::new();
    if forward.ran.code == 0 {
        create(site, random, "four");
        let back = follow(site, &plan(deployed, &["--rollback"]), deployed, &story);
        assert!(
            back.ran.code == 0 || back.ran.stderr.contains("Nothing was changed"),
            "{story}: back: {:?}",
            back.ran
        );
        ending += &format!("; rollback {}, yes {}", back.ran.code, back.had_yes);
        if back.had_yes {
            backups.push(backup_of(&back.ran));
        }
    }
    if forward.had_yes {
        backups.push(backup_of(&forward.ran));
    }

    // Each backup is restored under the CRD that it was taken from, the newest first.
    let mut seen = values(site);
    for backup in &backups {
        let restore = || site.command("sh").arg(format!("{backup}/restore.sh")).run();
        if backups.len() > 1 || restore().code != 0 {
            put_saved_crd_back(site, backup);
            let ran = restore();
            assert_eq!(ran.code, 0, "{story}: {ran:?}");
        }
        seen.extend(values(site));
    }
    assert_eq!(
        Vec::from_iter(stored.difference(&seen)),
        Vec::<&String>::new(),
        "{story}: not restored"
    );
    println!("seed {seed}: {story}: {ending}");
}
