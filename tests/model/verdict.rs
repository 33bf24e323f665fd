//! What `crdlint diff` says of an edit.

use std::process::Command;

use serde::Deserialize;

use crdlint_schema::yaml::Json;

#[derive(Deserialize)]
pub struct Change {
    pub impact: Impact,
    #[serde(default)]
    pub undecided: bool,
    pub witness: Option<Witness>,
}

#[derive(Deserialize, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    #[default]
    None,
    Cosmetic,
    Compatible,
    Risky,
    Breaking,
}

#[derive(Deserialize)]
pub struct Witness {
    pub effect: String,
    pub object: Json,
    pub updated: Option<Json>,
}

pub fn changes(old: &Json, new: &Json) -> Vec<Change> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.json"), old.to_string()).unwrap();
    std::fs::write(folder.path().join("new.json"), new.to_string()).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_crdlint"))
        .env_clear()
        .current_dir(&folder)
        .args(["diff", "old.json", "new.json", "--format", "json"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let mut report: Json = serde_json::from_slice(&output.stdout).unwrap();
    serde_json::from_value(report["charts"][0]["changes"].take()).unwrap()
}
