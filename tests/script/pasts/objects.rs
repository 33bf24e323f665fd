//! The users' objects, and the values that they hold.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::common::Ran;
use crate::script::site::{Site, eventually};

/// Each as `OBJECT.PATH=VALUE`.
pub type Values = BTreeSet<String>;

/// The names of the live CRD's versions that have this flag.
pub fn versions_with(site: &Site, flag: &str) -> Vec<String> {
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

/// Some of all the fields. Values repeat, so that only its path tells one from another.
fn random_values(random: &mut Rng) -> Value {
    let mut value = || random.choice(["3", "4"]).unwrap();
    let size = ("size", json!(value()));
    let parts = [
        ("disk", json!(value())),
        (
            "ports",
            json!([{"name": "first"}, {"name": "second", "host": value()}]),
        ),
        ("zones", json!({"east": {"id": value(), "rack": value()}})),
        ("free", json!({"any": [value()]})),
    ];
    let chosen = parts.into_iter().filter(|_| random.u8(..4) > 0);
    chosen.chain([size]).collect()
}

fn post(site: &Site, version: &str, name: &str, spec: Value) -> Ran {
    let widget = site.widget(version, name, spec);
    site.send(
        &["create", "--raw", &site.url(version), "--filename=-"],
        &widget,
    )
}

pub fn create(site: &Site, random: &mut Rng, name: &str) {
    let version = random.choice(versions_with(site, "served")).unwrap();
    let spec = random_values(random);
    eventually(|| post(site, &version, name, spec.clone()));
}

pub fn values_of(object: &Value) -> Values {
    fn walk(path: String, value: &Value, found: &mut Values) {
        match value {
            Value::Object(map) => map
                .iter()
                .for_each(|(key, it)| walk(format!("{path}.{key}"), it, found)),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(at, it)| walk(format!("{path}[{at}]"), it, found)),
            _ => drop(found.insert(format!("{path}={value}"))),
        }
    }
    let mut found = Values::new();
    walk(
        object["metadata"]["name"].as_str().unwrap().into(),
        &object["spec"],
        &mut found,
    );
    found
}

/// What the versions with this flag show.
pub fn values_in(site: &Site, flag: &str) -> Values {
    let deleted = &site.live_crd()["metadata"]["deletionTimestamp"];
    assert_eq!(*deleted, Value::Null, "the CRD is being deleted");
    let mut found = Values::new();
    for version in versions_with(site, flag) {
        let list = eventually(|| site.kubectl(&["get", "--raw", &site.url(&version)])).json();
        found.extend(list["items"].as_array().unwrap().iter().flat_map(values_of));
    }
    found
}

/// Writes every object through the storage version, which erases for good what that lacks.
pub fn touch_all(site: &Site, mark: &str) {
    let kind = format!(
        "widgets.{}.{}.example.com",
        versions_with(site, "storage")[0],
        site.name
    );
    let label = format!("touched={mark}");
    eventually(|| site.kubectl(&["label", &kind, "--all", "--overwrite", &label]));
}

/// Runs `work` while a user keeps creating objects and a controller writes their status.
/// Also returns the values that the server has taken.
pub fn beside_writer<T>(site: &Site, mut random: Rng, work: impl FnOnce() -> T) -> (T, Values) {
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let version = versions_with(site, "storage").remove(0);
    let kind = format!("widgets.{version}.{}.example.com", site.name);
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut taken = Values::new();
            while !stop.load(Ordering::Relaxed) {
                let name = format!("late-{}", random.u32(..));
                let created = post(site, &version, &name, random_values(&mut random));
                if created.code == 0 {
                    taken.extend(values_of(&created.json()));
                }
                let status = format!("--patch={}", json!({"status": {"seen": name}}));
                site.kubectl(&[
                    "patch",
                    &kind,
                    "one",
                    "--type=merge",
                    "--subresource=status",
                    &status,
                ]);
                std::thread::sleep(Duration::from_secs(1));
            }
            taken
        });
        let result = {
            let _stop = StopOnDrop(&stop);
            work()
        };
        (result, writer.join().unwrap())
    })
}
