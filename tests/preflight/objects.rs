use std::collections::BTreeSet;

use super::*;
use crate::common::rules;

/// The names of the objects that kubectl says are invalid.
fn refused(cluster: &Cluster, verb: &str, objects: &[Value]) -> BTreeSet<String> {
    let ran = cluster
        .command("kubectl")
        .args([verb, "--dry-run=server", "--validate=false", "-f-"])
        .feed(&list(objects));
    let names = objects
        .iter()
        .map(|object| object["metadata"]["name"].as_str().unwrap().to_owned());
    names
        .filter(|name| ran.stderr.contains(&format!("\"{name}\" is invalid")))
        .collect()
}

fn read(cluster: &Cluster, kinds: &str) -> Vec<Value> {
    cluster
        .kubectl(&["get", kinds, "--all-namespaces", "--output=json"])
        .exits(0)
        .json()["items"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn the_named_objects_are_those_that_the_server_rejects_or_prunes() {
    let cluster = Cluster::start();
    let port = json!({"type": "object", "properties": {"port": {"type": "integer"}, "name": {"type": "string"}}});
    let mut fields = json!({
        "size": {"type": "integer"},
        "colour": {"type": "string"},
        "mode": {"type": "string"},
        "ports": {"type": "array", "items": port},
        "limits": {"type": "object", "properties": {"low": {"type": "integer"}, "high": {"type": "integer"}}},
    });
    install(
        &cluster,
        "helm3",
        "a",
        &[(
            "crds/a.yaml",
            &crd_with("a", json!([version("v1", true, &fields)])),
        )],
    );
    fields.as_object_mut().unwrap().remove("colour");
    fields["size"]["maximum"] = json!(5);
    fields["mode"]["default"] = json!("safe");
    fields["ports"]["items"]["required"] = json!(["name"]);
    fields["limits"]["x-kubernetes-validations"] = json!([{"rule": "self.low <= self.high"}]);
    let new = crd_with("a", json!([version("v1", true, &fields)]));

    let mut random = fastrand::Rng::with_seed(7);
    let options = [
        ("size", json!([1, 5, 6])),
        ("colour", json!(["red"])),
        ("mode", json!(["fast"])),
        (
            "ports",
            json!([[], [{"name": "a"}], [{"name": "a"}, {"port": 1}]]),
        ),
        (
            "limits",
            json!([{"low": 1, "high": 2}, {"low": 2, "high": 1}, {"low": 1}]),
        ),
    ];
    let mut spec = || -> Value {
        let mut choose = |values: &Value| {
            random
                .choice(values.as_array().unwrap())
                .cloned()
                .filter(|_| random.bool())
        };
        options
            .iter()
            .filter_map(|(name, values)| Some((*name, choose(values)?)))
            .collect()
    };
    // Enough for more than one page.
    let mut objects: Vec<Value> = (0..60)
        .map(|index| widget("a", &format!("w{index}"), spec()))
        .collect();
    objects
        .iter_mut()
        .step_by(3)
        .for_each(|object| object["metadata"]["namespace"] = json!("kube-public"));
    apply(&cluster, &objects);

    let everything = "widgets,customresourcedefinitions,secrets";
    let (before, stored) = (read(&cluster, everything), read(&cluster, "widgets"));
    let report = preflight(&cluster, "a", &[("crds/a.yaml", &new)])
        .exits(1)
        .chart();
    assert_eq!(
        read(&cluster, everything),
        before,
        "a resourceVersion has moved"
    );
    assert_eq!(
        rules(&report["findings"])[..2],
        ["objects-hurt", "plain-upgrade-unsafe"]
    );
    assert!(
        report["objects"]
            .as_array()
            .unwrap()
            .iter()
            .all(|object| object.get("value").is_none())
    );
    command(&cluster, "a", "a-2.0.0")
        .arg("--show-values")
        .run()
        .exits(1)
        .says("kube-public/w")
        .says(": \"red\"");

    apply(&cluster, &[new]);
    let has_colour = |object: &Value| object["spec"].get("colour").is_some();
    let after = (0..100)
        .map(|_| read(&cluster, "widgets"))
        .find(|objects| !objects.iter().any(has_colour))
        .unwrap();
    let named = |is_wanted: &dyn Fn(&Value) -> bool| -> BTreeSet<String> {
        let objects = report["objects"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|object| is_wanted(object));
        let names: BTreeSet<_> = objects
            .map(|object| object["name"].as_str().unwrap().to_owned())
            .collect();
        assert!((3..50).contains(&names.len()), "{names:?}");
        names
    };
    let with_extra_field = |these: &[Value], those: &[Value]| -> BTreeSet<String> {
        let has_more = |a: &Value, b: &Value| {
            a["spec"]
                .as_object()
                .unwrap()
                .keys()
                .any(|key| b["spec"].get(key).is_none())
        };
        let pairs = these.iter().zip(those).filter(|(a, b)| has_more(a, b));
        pairs
            .map(|(object, _)| object["metadata"]["name"].as_str().unwrap().to_owned())
            .collect()
    };
    assert_eq!(
        named(&|object| object["effect"] == "pruned"),
        with_extra_field(&stored, &after)
    );
    assert_eq!(
        named(&|object| object["effect"] == "defaulted"),
        with_extra_field(&after, &stored)
    );
    assert_eq!(
        named(&|object| object["effect"] == "rejected"),
        refused(&cluster, "create", &objects)
    );
    let mut labelled = after;
    labelled
        .iter_mut()
        .for_each(|object| object["metadata"]["labels"] = json!({"edited": "yes"}));
    let is_stuck = |object: &Value| object["effect"] == "rejected" && object["ratcheted"] == false;
    assert_eq!(named(&is_stuck), refused(&cluster, "replace", &labelled));
}

#[test]
fn only_harm_to_an_object_fails_a_templated_upgrade() {
    let cluster = Cluster::start();
    install(
        &cluster,
        "helm4",
        "b",
        &[("templates/b.yaml", &crd("b", "pqr"))],
    );
    apply(&cluster, &[widget("b", "one", json!({"p": 1, "q": 2}))]);
    let upgrade = |new: &Value| preflight(&cluster, "b", &[("templates/b.yaml", new)]);
    let with = |field: &str, schema: Value| {
        let mut new = crd("b", "pqr");
        new["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
            [field] = schema;
        new
    };

    let unmet = upgrade(&crd("b", "pq"))
        .exits(0)
        .says("no object meets the breaking changes in widgets.b")
        .chart();
    assert_eq!(
        (&unmet["impact"], hurt(&unmet).len()),
        (&json!("breaking"), 0)
    );
    assert!(!rules(&unmet["findings"]).contains(&"crd-ahead"));
    assert_eq!(
        hurt(&upgrade(&crd("b", "pr")).exits(1).chart()),
        ["one pruned .spec.q"]
    );
    let bounded = with("q", json!({"type": "integer", "maximum": 1}));
    assert_eq!(
        hurt(&upgrade(&bounded).exits(1).chart()),
        ["one rejected .spec.q ratcheted"]
    );
    let defaulted = json!({"type": "integer", "default": 1});
    assert_eq!(
        hurt(&upgrade(&with("r", defaulted.clone())).exits(1).chart()),
        ["one defaulted .spec.r"]
    );
    assert_eq!(
        hurt(&upgrade(&with("s", defaulted)).exits(0).chart()),
        ["one defaulted .spec.s"]
    );
    let unknown = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "'%d'.format([self]) == '2'"}]});
    upgrade(&with("q", unknown))
        .exits(0)
        .says("objects-undecided")
        .says(".spec.q of default/one");

    let dropped = preflight(&cluster, "b", &[]).exits(1).chart();
    assert_eq!(
        (hurt(&dropped), &dropped["plain_upgrade"]["helm4"]),
        (vec!["one deleted".into()], &json!("deletes"))
    );
    cluster
        .kubectl(&[
            "annotate",
            "crd/widgets.b.example.com",
            "helm.sh/resource-policy=keep",
        ])
        .exits(0);
    assert_eq!(
        preflight(&cluster, "b", &[]).exits(0).chart()["plain_upgrade"]["helm4"],
        "orphaned"
    );
}

#[test]
fn a_forgotten_stored_version_blocks_the_upgrade_until_the_script_has_run() {
    let cluster = Cluster::start();
    let fields = json!({"p": {"type": "integer"}});
    let both = |stored| {
        crd_with(
            "c",
            ["v1", "v2"]
                .iter()
                .map(|name| version(name, *name == stored, &fields))
                .collect(),
        )
    };
    install(&cluster, "helm3", "c", &[("templates/c.yaml", &both("v1"))]);
    let mut newer = widget("c", "newer", json!({"p": 2}));
    newer["apiVersion"] = json!("c.example.com/v2");
    apply(&cluster, &[widget("c", "older", json!({"p": 1})), newer]);
    let moved = chart(&cluster, "c", "1.1.0", &[("templates/c.yaml", &both("v2"))]);
    cluster
        .command("helm3")
        .args(["upgrade", "c", &moved])
        .run()
        .exits(0);

    let new = crd_with("c", json!([version("v2", true, &fields)]));
    let report = preflight(&cluster, "c", &[("templates/c.yaml", &new)])
        .exits(1)
        .says("stored-version-dropped")
        .chart();
    assert_eq!(
        (hurt(&report), &report["plain_upgrade"]["helm3"]),
        (vec!["older not-served".into()], &json!("fails"))
    );
    cluster
        .command("helm3")
        .args(["upgrade", "c", "c-2.0.0"])
        .run()
        .exits(1)
        .says("storedVersions");

    // The failed upgrade is now the last revision, and Helm goes on from the one before.
    let script = command(&cluster, "c", "c-2.0.0")
        .arg("--format=script")
        .run()
        .exits(1)
        .says("from 1.1.0 to 2.0.0");
    cluster.sandbox.write("upgrade.sh", script.stdout);
    cluster
        .command_with_helm("helm3", "sh")
        .arg("upgrade.sh")
        .run()
        .exits(0);
    assert_eq!(read(&cluster, "widgets.v2.c.example.com").len(), 2);
    let again = command(&cluster, "c", "c-2.0.0")
        .arg("--format=script")
        .run()
        .exits(0);
    assert!(!again.stdout.contains("\nmigrate "));
}
