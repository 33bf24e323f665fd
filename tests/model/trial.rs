//! One round: install generated CRDs, write objects, edit the CRDs, and write again.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::generate::Generator;
use super::objects::{address, collection, content, group, is_intact, keeps, widget};
use super::samples::{manifest, version};
use super::tables;
use super::verdict::{self, Impact, Witness};
use crate::common::server::{Server, wait_until};
use crdlint_schema::apiserver::{Admission, Write, assess, write_object, write_status};
use crdlint_schema::crd::{Crd, Defect};
use crdlint_schema::yaml::{self, Json};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const DRY: &str = "?dryRun=All";
const EDITS_PER_ROUND: usize = 50;
const OBJECTS_PER_EDIT: usize = 10;
pub const ROOT: &str = "/spec/versions/0/schema/openAPIV3Schema";

/// A CRD before and after an edit, and objects to try.
struct Case {
    old: Json,
    new: Json,
    objects: Vec<Json>,
}

/// A case on its way through the server.
struct Trial {
    case: Case,
    impact: Impact,
    witnesses: Vec<Witness>,
    /// Each object that the old CRD accepted, and how it was stored.
    stored: Vec<(Json, Json)>,
}

struct Judge<'a> {
    server: Server,
    generator: Generator,
    tally: &'a mut Tally,
}

#[derive(Default)]
pub struct Tally {
    pub counts: BTreeMap<&'static str, usize>,
    pub disagreements: Vec<String>,
}

pub fn round(seed: u64, tally: &mut Tally) {
    let mut judge = Judge {
        server: Server::start(),
        generator: Generator(fastrand::Rng::with_seed(seed)),
        tally,
    };
    judge.round();
}

impl Judge<'_> {
    fn round(&mut self) {
        let tables = [tables::formats, tables::patterns, tables::rules]
            .map(|table| table(&mut self.generator));
        let mut cases: Vec<Case> = tables
            .into_iter()
            .enumerate()
            .map(|(index, rows)| self.table(index, rows))
            .collect();
        cases.extend((0..EDITS_PER_ROUND).map(|index| self.edited(index)));
        for case in &cases {
            self.server.send("POST", CRDS, &case.old).unwrap();
        }
        // For its first five seconds, the server delays every create of a new kind.
        std::thread::sleep(Duration::from_secs(5));
        let trials: Vec<Trial> = cases.into_iter().map(|case| self.before(case)).collect();
        trials.iter().for_each(|trial| self.apply(&trial.case.new));
        trials.iter().for_each(|trial| self.after(trial));
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.counts.entry(what).or_default() += 1;
    }

    /// Whether the server takes a CRD. What crdlint calls a defect, it must refuse.
    fn install(&mut self, manifest: &Json) -> Result<Json, String> {
        let (crd, mut found) = read(manifest);
        found.extend(assess(&crd, None, None).defects);
        let answer = self.server.send("POST", &format!("{CRDS}{DRY}"), manifest);
        match (&answer, found.first()) {
            (Ok(_), None) => self.count("CRDs accepted"),
            (Ok(_), Some(defect)) => self
                .tally
                .disagreements
                .push(format!("no defect: {}\n{manifest}", defect.message)),
            (Err(_), Some(_)) => self.count("CRDs refused by both"),
            (Err(_), None) => self.count("CRDs refused by the server alone"),
        }
        answer
    }

    fn table(&mut self, index: usize, mut rows: Vec<tables::Row>) -> Case {
        let crd = |spec: &Json| {
            manifest(
                &format!("table{index}.example.com"),
                json!([version("v1", true, spec)]),
            )
        };
        rows.retain(|(schema, values)| {
            let answer = self.install(&crd(schema));
            // Only a pattern may be refused, and then no samples were found for it.
            if let (Err(reason), false) = (&answer, values.is_empty()) {
                self.tally
                    .disagreements
                    .push(format!("a refused field: {reason}\n {schema}"));
            }
            answer.is_ok()
        });
        let fields: Json = rows
            .iter()
            .enumerate()
            .map(|(at, (schema, _))| (format!("f{at}"), schema.clone()))
            .collect();
        let old = crd(&json!({"type": "object", "properties": fields}));
        let specs = rows.iter().enumerate().flat_map(|(at, row)| {
            row.1
                .iter()
                .map(move |value| json!({format!("f{at}"): value}))
        });
        let objects = specs
            .enumerate()
            .map(|(index, spec)| widget(&old, index, spec))
            .collect();
        Case {
            new: old.clone(),
            old,
            objects,
        }
    }

    fn edited(&mut self, index: usize) -> Case {
        let (old, spec) = loop {
            let spec = self.generator.object(2);
            let mut versions = json!([version("v1", true, &spec)]);
            if self.generator.one_in(8) {
                let mut stored = spec.clone();
                self.generator.edit(&mut stored);
                versions = json!([
                    version("v1", false, &spec),
                    version("v1beta1", true, &stored)
                ]);
            } else if self.generator.one_in(5) {
                let scale =
                    json!({"specReplicasPath": ".spec.a", "statusReplicasPath": ".status.a"});
                versions[0]["subresources"] = self
                    .generator
                    .pick([json!({"status": {}}), json!({"scale": scale})]);
                versions[0]["schema"]["openAPIV3Schema"]["properties"]["status"] =
                    self.generator.object(0);
            }
            let old = manifest(&format!("edit{index}.example.com"), versions);
            if self.install(&old).is_ok() {
                break (old, spec);
            }
        };
        let new = loop {
            let mut new = old.clone();
            for _ in 0..self.generator.pick([1, 1, 2]) {
                self.generator
                    .edit(&mut new.pointer_mut(ROOT).unwrap()["properties"]["spec"]);
            }
            if new != old && self.install(&new).is_ok() {
                break new;
            }
        };
        // Most random objects are invalid, and those say little about an edit.
        let crd = read(&old).0;
        let mut object = |index| {
            let mut tries =
                (0..=index * 2).map(|_| widget(&old, index, self.generator.value(&spec)));
            let valid = tries
                .find(|object| write_object(&crd, &crd.versions[0], object, None, None).intact());
            valid.unwrap_or_else(|| widget(&old, index, self.generator.value(&spec)))
        };
        let objects = (0..OBJECTS_PER_EDIT).map(&mut object).collect();
        Case { old, new, objects }
    }

    fn compare(
        &mut self,
        crd: &Json,
        sent: &Json,
        old: Option<&Json>,
        model: &Write,
        answer: &Result<Json, String>,
    ) {
        self.count(if old.is_some() { "updates" } else { "creates" });
        match (model.verdict(), answer) {
            (Admission::Unknown, _) => self.count("not decided by the model"),
            (Admission::Rejected, Err(_)) => self.count("rejected"),
            (Admission::Accepted, Ok(stored)) if content(stored) == content(&model.stored) => {
                self.count(if model.faults.is_empty() {
                    "accepted"
                } else {
                    "ratcheted"
                });
            }
            _ => {
                let schema = crd.pointer(ROOT).unwrap()["properties"]["spec"].clone();
                let row = sent["spec"]
                    .as_object()
                    .and_then(|spec| schema["properties"].get(spec.keys().next()?));
                let versions = match row {
                    Some(row) if group(crd).starts_with("table") => row,
                    _ => &crd["spec"]["versions"],
                };
                self.tally.disagreements.push(format!(
                    "a write\n schema {versions}\n old    {}\n sent   {}\n model  {} {:?}\n server {}",
                    old.map(content).unwrap_or_default(),
                    content(sent),
                    content(&model.stored),
                    model.faults,
                    answer.as_ref().map_or_else(String::clone, |stored| content(stored).to_string()),
                ));
            }
        }
    }

    fn create(
        &mut self,
        manifest: &Json,
        crd: &Crd,
        object: &Json,
        query: &str,
    ) -> Result<Json, String> {
        let answer = self
            .server
            .send("POST", &(collection(object) + query), object);
        self.compare(
            manifest,
            object,
            None,
            &write_object(crd, &crd.versions[0], object, None, None),
            &answer,
        );
        answer
    }

    fn wrong_verdict(
        &mut self,
        what: &str,
        case: &Case,
        object: &Json,
        answer: &Result<Json, String>,
    ) {
        let [old, new] = [&case.old, &case.new].map(|crd| &crd["spec"]["versions"]);
        let answer = answer.as_ref().map(|stored| content(stored).to_string());
        self.tally.disagreements.push(format!(
            "{what}\n old {old}\n new {new}\n object {object}\n server {answer:?}"
        ));
    }

    fn before(&mut self, case: Case) -> Trial {
        let old = read(&case.old).0;
        let url = collection(&case.objects[0]);
        wait_until(&url, || self.server.send("GET", &url, &Json::Null).is_ok());
        let mut stored = Vec::new();
        for object in &case.objects {
            stored.extend(
                self.create(&case.old, &old, object, "")
                    .map(|answer| (object.clone(), answer)),
            );
        }
        let changes = verdict::changes(&case.old, &case.new);
        let impact = changes
            .iter()
            .map(|change| change.impact)
            .max()
            .unwrap_or_default();
        if case.old != case.new {
            self.count(match impact {
                Impact::Breaking => "edits called breaking",
                Impact::Risky if changes.iter().any(|change| change.undecided) => {
                    "edits left undecided"
                }
                Impact::Risky => "edits called risky",
                _ => "edits called compatible",
            });
        }
        let mut witnesses: Vec<Witness> = changes
            .into_iter()
            .filter_map(|change| change.witness)
            .collect();
        for (index, witness) in witnesses.iter_mut().enumerate() {
            for object in witness.updated.iter_mut().chain([&mut witness.object]) {
                object["metadata"]["name"] = json!(format!("witness{index}"));
            }
            self.witness_before(&case, witness);
        }
        Trial {
            case,
            impact,
            witnesses,
            stored,
        }
    }

    /// The old CRD has to store a witness as it is.
    fn witness_before(&mut self, case: &Case, witness: &mut Witness) {
        let query = if witness.updated.is_some() { "" } else { DRY };
        let mut answer = self.server.send(
            "POST",
            &(collection(&witness.object) + query),
            &witness.object,
        );
        if let (Some(updated), Ok(created)) = (&mut witness.updated, &answer) {
            updated["metadata"]["resourceVersion"] = created["metadata"]["resourceVersion"].clone();
            answer = self.server.send("PUT", &(address(updated) + DRY), updated);
        }
        let sent = witness.updated.as_ref().unwrap_or(&witness.object);
        if !is_intact(&answer, sent) {
            self.wrong_verdict(
                "a witness that the old CRD does not store",
                case,
                sent,
                &answer,
            );
        }
    }

    /// A selectable field tells when the server has switched to the new schema.
    fn apply(&mut self, manifest: &Json) {
        let url = format!("{CRDS}/{}", manifest["metadata"]["name"].as_str().unwrap());
        let mut live = self.server.send("GET", &url, &Json::Null).unwrap();
        live["spec"] = manifest["spec"].clone();
        live["spec"]["versions"][0]["selectableFields"] = json!([{"jsonPath": ".mark"}]);
        live.pointer_mut(ROOT).unwrap()["properties"]["mark"] = json!({"type": "string"});
        self.server.send("PUT", &url, &live).unwrap();
    }

    fn after(
        &mut self,
        Trial {
            case,
            impact,
            witnesses,
            stored,
        }: &Trial,
    ) {
        let url = collection(&case.objects[0]) + "?fieldSelector=mark%3Dx";
        wait_until(&url, || self.server.send("GET", &url, &Json::Null).is_ok());
        let crd = read(&case.new).0;
        for (sent, before) in stored {
            if case.old != case.new {
                let mut again = sent.clone();
                again["metadata"]["name"] = json!("again");
                let answer = self.create(&case.new, &crd, &again, DRY);
                if *impact <= Impact::Compatible && keeps(before, sent) {
                    self.count("objects under a compatible edit");
                    if !is_intact(&answer, &again) {
                        self.wrong_verdict("a missed breaking change", case, sent, &answer);
                    }
                }
            }
            self.update(case, &crd, &address(sent));
        }
        for witness in witnesses {
            self.witness_after(case, witness);
        }
    }

    /// The new CRD has to do to a witness what crdlint says.
    fn witness_after(&mut self, case: &Case, witness: &Witness) {
        self.count("witnesses");
        let (sent, mut answer) = match &witness.updated {
            Some(updated) => (
                updated,
                self.server.send("PUT", &(address(updated) + DRY), updated),
            ),
            None => (
                &witness.object,
                self.server.send(
                    "POST",
                    &(collection(&witness.object) + DRY),
                    &witness.object,
                ),
            ),
        };
        if witness.effect == "pruned" && is_intact(&answer, sent) && witness.updated.is_none() {
            // It may be lost only in the version that kubectl edits it through.
            self.server.send("POST", &collection(sent), sent).unwrap();
            let url = address(sent).replace("/v1beta1/", "/v1/");
            answer = self.server.send("GET", &url, &Json::Null);
            answer
                .iter_mut()
                .for_each(|read| read["apiVersion"] = sent["apiVersion"].clone());
        }
        if is_intact(&answer, sent) || answer.is_err() != (witness.effect == "rejected") {
            self.wrong_verdict(
                &format!("a witness that is not {}", witness.effect),
                case,
                sent,
                &answer,
            );
        }
    }

    fn update(&mut self, case: &Case, crd: &Crd, url: &str) {
        let root = &case.new.pointer(ROOT).unwrap()["properties"];
        let version = &crd.versions[0];
        if case.old == case.new && !root.to_string().contains("oldSelf") {
            return;
        }
        let old = self.server.send("GET", url, &Json::Null).unwrap();
        let mut new = old.clone();
        new["metadata"]["labels"] = json!({"edited": "yes"});
        if self.generator.0.bool() {
            new["spec"] = self.generator.update(&root["spec"], &old["spec"]);
        }
        if let Some(status) = root.get("status") {
            new["status"] = self.generator.value(status);
        }
        let (suffix, model) = if version.status && self.generator.0.bool() {
            ("/status", write_status(crd, version, &new, &old, None))
        } else {
            ("", write_object(crd, version, &new, Some(&old), None))
        };
        let answer = self
            .server
            .send("PUT", &format!("{url}{suffix}{DRY}"), &new);
        self.compare(&case.new, &new, Some(&old), &model, &answer);
    }
}

fn read(manifest: &Json) -> (Crd, Vec<Defect>) {
    Crd::read(yaml::first_document("test.json", &manifest.to_string()).unwrap())
}
