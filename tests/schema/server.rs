//! Every witness of the fixtures, on a real API server.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::CASES;
use crate::common::server::Server;
use crate::common::{Cluster, Ran, Run};

/// Witnesses that are tried at once. The server holds the first write to a new CRD for two seconds.
const AT_ONCE: usize = 12;

/// One CRD of a case, installed under a group of its own.
struct Site<'a> {
    cluster: &'a Cluster,
    server: &'a Server,
    crd: Value,
    /// The old CRD, which clients were written for.
    client: &'a Value,
}

fn objects(output: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(output)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

fn version<'a>(crd: &'a Value, name: &str) -> Option<&'a Value> {
    crd["spec"]["versions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|version| version["name"] == name)
}

/// No webhook runs here. One that loses nothing is as good as the tested version's schema in every version.
fn installable(crd: &Value, group: &str, tested: &str) -> Value {
    let mut copy = crd.clone();
    copy["metadata"]["name"] = format!(
        "{}.{group}",
        crd["spec"]["names"]["plural"].as_str().unwrap()
    )
    .into();
    copy["spec"]["group"] = group.into();
    if crd["spec"]["conversion"]["strategy"] == "Webhook" {
        copy["spec"]["conversion"] = json!({"strategy": "None"});
        let schema = &version(crd, tested).unwrap()["schema"];
        copy["spec"]["versions"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["schema"] = schema.clone());
    }
    copy
}

fn loss(sent: &Value, stored: Option<&Value>) -> Option<&'static str> {
    match (sent, stored) {
        (_, None) => Some("pruned"),
        (Value::Object(sent), Some(stored)) => sent
            .iter()
            .find_map(|(key, value)| loss(value, stored.get(key))),
        (Value::Array(sent), Some(stored)) => sent
            .iter()
            .enumerate()
            .find_map(|(at, item)| loss(item, stored.get(at))),
        (sent, Some(stored)) => (sent != stored).then_some("other"),
    }
}

impl Site<'_> {
    fn send(&self, method: &str, url: &str, body: &Value) -> Result<Value, &'static str> {
        self.server.send(method, url, body).map_err(|said| {
            if said.contains(" is invalid") {
                return "rejected";
            }
            let is_missing = said.contains("\"NotFound\"") || said.starts_with("404");
            assert!(is_missing, "{url}: {said}");
            "not-served"
        })
    }

    /// Writes a witness as a client of the old CRD does, and says what became of it if it was not kept.
    fn effect(&self, witness: &Value, name: &str) -> Result<(), &'static str> {
        let tested = witness["object"]["apiVersion"]
            .as_str()
            .unwrap()
            .split_once('/')
            .unwrap()
            .1;
        let (group, plural) = (
            self.crd["spec"]["group"].as_str().unwrap(),
            self.client["spec"]["names"]["plural"].as_str().unwrap(),
        );
        let url = format!("/apis/{group}/{tested}/namespaces/default/{plural}");
        let has_status =
            version(self.client, tested).unwrap()["subresources"]["status"].is_object();
        let (mut stored, mut sent) = (Value::Null, Value::Null);
        for state in [&witness["object"], &witness["updated"]]
            .into_iter()
            .filter(|state| state.is_object())
        {
            sent = state.clone();
            sent["apiVersion"] = format!("{group}/{tested}").into();
            let update = |suffix: &str, stored: &Value| {
                let mut body = sent.clone();
                body["metadata"] = stored["metadata"].clone();
                self.send("PUT", &format!("{url}/{name}{suffix}"), &body)
            };
            stored = if stored.is_null() {
                self.send("POST", &url, &sent)?
            } else {
                update("", &stored)?
            };
            if has_status && state.get("status").is_some() {
                stored = update("/status", &stored)?;
            }
        }
        if witness["summary"]
            .as_str()
            .unwrap()
            .ends_with("with kubectl")
        {
            let labelled =
                self.cluster
                    .kubectl(&["label", &format!("{plural}.{group}"), name, "edited=once"]);
            if labelled.stderr.contains(" is invalid") {
                return Err("rejected");
            }
            labelled.exits(0);
            stored = self
                .cluster
                .kubectl(&["get", "--raw", &format!("{url}/{name}")])
                .exits(0)
                .json();
        }
        loss(&sent, Some(&stored)).map_or(Ok(()), Err)
    }
}

fn read(cluster: &Cluster, files: &[String]) -> Ran {
    let arguments = files.iter().flat_map(|file| ["-f", file]);
    cluster
        .command("kubectl")
        .args(["patch", "--local", "--type=json", "-p", "[]", "-o", "json"])
        .args(arguments)
        .run()
}

#[test]
fn the_old_crd_keeps_every_witness_and_the_new_one_does_what_it_says() {
    let cluster = Cluster::start();
    let server = Server::of(&cluster);
    let all = CASES.iter().flat_map(|case| {
        case.changes()
            .iter()
            .map(move |change| (case, &change["witness"]))
    });
    // The server no longer installs v1beta1.
    let witnesses: Vec<_> = all
        .filter(|(case, witness)| witness.is_object() && !case.name.contains("v1beta1"))
        .collect();
    assert!(witnesses.len() > 90, "only {} witnesses", witnesses.len());

    let files = witnesses
        .iter()
        .flat_map(|(case, _)| ["old.yaml", "new.yaml"].map(|file| case.folder.join(file)));
    let files: Vec<_> = files.map(|file| file.display().to_string()).collect();
    let crds: HashMap<_, _> = files
        .iter()
        .zip(objects(&read(&cluster, &files).exits(0).stdout))
        .collect();
    let site = |index: usize| {
        let tested = witnesses[index / 2].1["object"]["apiVersion"]
            .as_str()
            .unwrap()
            .split_once('/')
            .unwrap()
            .1;
        let crd = installable(
            &crds[&files[index]],
            &format!("site{index}.example.com"),
            tested,
        );
        Site {
            cluster: &cluster,
            server: &server,
            crd,
            client: &crds[&files[index - index % 2]],
        }
    };
    let sites: Vec<_> = (0..files.len()).map(site).collect();
    let manifest: String = sites.iter().map(|site| format!("{}\n", site.crd)).collect();
    cluster
        .command("kubectl")
        .args(["create", "--validate=false", "-f", "-"])
        .feed(&manifest)
        .exits(0);
    let established = "jsonpath={.items[*].status.conditions[?(@.type==\"Established\")].status}";
    let is_ready = || {
        cluster
            .kubectl(&["get", "crd", "-o", established])
            .stdout
            .matches("True")
            .count()
            == sites.len()
    };
    assert!(
        (0..300).any(|_| is_ready()),
        "the CRDs were not established"
    );

    let trials: Vec<_> = witnesses.iter().zip(sites.chunks(2)).collect();
    std::thread::scope(|scope| {
        for share in trials.chunks(trials.len().div_ceil(AT_ONCE)) {
            scope.spawn(move || {
                for ((case, witness), sites) in share {
                    let name = witness["object"]["metadata"]["name"].as_str().unwrap();
                    assert_eq!(
                        sites[0].effect(witness, name),
                        Ok(()),
                        "{}: {witness}",
                        case.name
                    );
                    let effect = witness["effect"].as_str().unwrap();
                    assert_eq!(
                        sites[1].effect(witness, name),
                        Err(effect),
                        "{}: {witness}",
                        case.name
                    );
                }
            });
        }
    });
}
