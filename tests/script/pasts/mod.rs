//! Charts and pasts built at random, held to one rule: every value that a user stored is in the cluster, or the script
//! had `ACCEPT_LOSS=1` and `restore.sh` brings it back. Most upgrades have to complete.
//!
//! `CRDLINT_FIRST_PAST` is the first seed, and `CRDLINT_PASTS` how many to try.

mod make;
mod objects;

use fastrand::Rng;
use serde_json::Value;

use super::site::{Site, backup_of};
use super::webhook::Webhook;
use crate::common::{Cluster, HELMS, Ran, Run, setting};
use make::{make_past, write_charts};
use objects::{Values, beside_writer, create, touch_all, values_in, values_of, versions_with};

/// How many share a server.
const BATCH: usize = 4;

#[test]
fn no_past_makes_a_script_lose_a_value() {
    let first = setting("CRDLINT_FIRST_PAST", 0);
    let seeds: Vec<u64> = (first..first + setting("CRDLINT_PASTS", 2)).collect();
    let webhook = Webhook::start();
    let mut failed = Vec::new();
    let mut completed = 0;
    for batch in seeds.chunks(BATCH) {
        let cluster = Cluster::start();
        let (cluster, webhook) = (&cluster, &webhook);
        std::thread::scope(|scope| {
            let start = |seed: u64| {
                std::thread::Builder::new()
                    .name(format!("seed {seed}"))
                    .spawn_scoped(scope, move || live(cluster, webhook, seed))
            };
            let threads = Vec::from_iter(batch.iter().map(|&seed| (seed, start(seed).unwrap())));
            for (seed, thread) in threads {
                match thread.join() {
                    Ok(is_complete) => completed += usize::from(is_complete),
                    Err(_) => failed.push(seed),
                }
            }
        });
    }
    println!("{completed} of {} upgrades completed", seeds.len());
    assert_eq!(failed, Vec::<u64>::new(), "these seeds fail");
    assert!(2 * completed >= seeds.len(), "most scripts refused");
}

/// How a script ended.
struct Ending {
    ran: Ran,
    /// If it needed a yes.
    backup: Option<String>,
    /// What was stored before it, or meanwhile.
    stored: Values,
    /// Those of them that only an earlier storage version holds, and that the next write would have erased.
    doomed: Values,
}

#[track_caller]
fn assert_within(values: &Values, whole: &Values, why: &str) {
    assert_eq!(Vec::from_iter(values.difference(whole)), [""; 0], "{why}");
}

/// Runs a script as a user would, who says yes only when it asks. It completes, or it has changed nothing.
fn follow(site: &Site, script: &str, major: u8, mut writer: Option<Rng>, story: &str) -> Ending {
    let is_busy = writer.is_some();
    let mut stored = values_in(site, "served");
    let doomed = &stored - &values_in(site, "storage");
    let storage = versions_with(site, "storage");
    let marks = site.marks();
    let mut run = |answer: &str, stored: &mut Values| {
        let work = || site.run(script, major, &["RESTORE_CRDS=1", answer], &[]);
        let Some(random) = &mut writer else {
            return work();
        };
        let (ran, written) = beside_writer(site, random.fork(), work);
        stored.extend(written);
        ran
    };

    let mut ran = run("ACCEPT_LOSS=0", &mut stored);
    let has_refused = ran.stderr.contains("Nothing was changed");
    let asks = ran.stderr.contains("would erase:");
    let why = format!("{story}: {ran:?}");
    assert!(ran.code == 0 || has_refused || asks, "{why}");
    assert!(!has_refused || site.marks() == marks, "{why}");
    // Under the same storage version, a write erases only what it would have erased before.
    if versions_with(site, "storage") != storage {
        touch_all(site, &major.to_string());
    }
    // The running controller writes objects too, which erases what was doomed.
    let spared = if is_busy {
        &stored - &doomed
    } else {
        stored.clone()
    };
    assert_within(
        &spared,
        &values_in(site, "served"),
        &format!("lost without a yes: {why}"),
    );

    let mut backup = None;
    if asks {
        ran = run("ACCEPT_LOSS=1", &mut stored);
        assert_eq!(ran.code, 0, "{story}: {ran:?}");
        touch_all(site, &format!("{major}-yes"));
        backup = Some(backup_of(&ran));
    }
    if is_busy {
        stored = &stored - &doomed;
    }
    Ending {
        ran,
        backup,
        stored,
        doomed,
    }
}

/// The values of the objects that a backup lists as hurt.
fn saved_in(backup: &str) -> Values {
    let text = std::fs::read_to_string(format!("{backup}/erased.jsonl")).unwrap_or_default();
    let entries = text
        .lines()
        .map(|it| serde_json::from_str::<Value>(it).unwrap());
    entries.flat_map(|it| values_of(&it["object"])).collect()
}

/// Does what the script says of a pending release.
fn clear_pending(site: &Site, script: &str, story: &str) {
    let stopped = follow(site, script, 3, None, story).ran.exits(1);
    let history = site.helm("history", &["--output=json"]).json();
    let revision = history.as_array().unwrap().len();
    let secret = format!("sh.helm.release.v1.{}.v{revision}", site.name);
    assert!(
        stopped.stderr.contains(&secret) || script.contains("No script can"),
        "{stopped:?}"
    );
    site.kubectl(&["delete", "secret", &secret]).exits(0);
}

/// Returns whether the upgrade completed.
fn live(cluster: &Cluster, webhook: &Webhook, seed: u64) -> bool {
    let random = &mut Rng::with_seed(seed);
    let first = Site::new(cluster, &format!("s{seed}"), random.choice(HELMS).unwrap());
    let mut story = write_charts(&first, webhook, random);
    let deployed = make_past(&first, random, &mut story);
    let site = &first.with_helm(random.choice(HELMS).unwrap());
    let plan = |against: u8, flags: &[&str]| {
        let against = format!("--against={against}");
        let arguments = [&["plan", "3", &against, "--set=crds=true"], flags].concat();
        site.crdlint(&arguments).exits(0).stdout
    };
    // A script that was planned from chart 2 may meet a release that has skipped it.
    let planned_from = random.choice([deployed, 2]).unwrap();
    let mut script = plan(planned_from, &[]);
    if site.helm("status", &[]).stdout.contains("STATUS: pending") {
        clear_pending(site, &script, &story);
    }
    if random.u8(..3) == 0 {
        script = site.preflight("3", &["--format=script"]).stdout;
        story += "; preflight";
    } else {
        story += &format!("; planned from {planned_from}");
    }

    let writer = random.bool().then(|| random.fork());
    let forward = follow(site, &script, 3, writer, &story);
    if forward.ran.code != 0 {
        println!(
            "seed {seed}: {story}: refused: {}",
            forward.ran.stderr.replace('\n', " ")
        );
        return false;
    }
    create(site, random, "four");
    let back = follow(
        site,
        &plan(deployed, &["--rollback"]),
        deployed,
        None,
        &story,
    );
    story += &format!(
        ": yes {}; rollback exits {}, yes {}",
        forward.backup.is_some(),
        back.ran.code,
        back.backup.is_some()
    );

    // Each backup is restored under the CRD that it was taken from, the newest first. No one CRD may hold all values.
    let mut seen = values_in(site, "served");
    for ending in [back, forward] {
        let Some(backup) = &ending.backup else {
            continue;
        };
        let mut sh = site.command("sh");
        sh.envs([("RESTORE_CRDS", "1"), ("ACCEPT_LOSS", "1")]);
        let ran = sh.arg(format!("{backup}/restore.sh")).run();
        let why = format!("not restored: {story}: {ran:?}");
        assert!(ran.code == 0 || !ending.doomed.is_empty(), "{why}");
        seen.extend(values_in(site, "served"));
        // No write can store a value that the storage version lacks.
        let kept = &seen | &(&ending.doomed & &saved_in(backup));
        assert_within(&ending.stored, &kept, &why);
    }
    println!("seed {seed}: {story}");
    true
}
