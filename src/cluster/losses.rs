//! The values that would be erased, by name, for the operator who has to say yes.

use std::collections::{BTreeMap, BTreeSet};

use super::stop::Stop;
use crate::judge::objects::live::full_name;
use crate::schema::object_check::{Certainty, Erasure};
use crate::yaml::Json;

/// No more objects than this are named, so that memory stays flat.
const NAMED: usize = 200;

#[derive(Default)]
pub struct Losses {
    /// The fields of each object.
    named: BTreeMap<String, BTreeSet<String>>,
    has_more: bool,
    has_doubt: bool,
}

impl Losses {
    pub fn add(&mut self, crd: &str, object: &Json, erased: &[Erasure]) {
        if erased.is_empty() {
            return;
        }
        self.has_doubt |= erased.iter().any(|it| it.certainty != Certainty::Sure);
        let name = format!("{crd} {}", full_name(object));
        if self.named.len() < NAMED || self.named.contains_key(&name) {
            let paths = erased.iter().map(|it| it.path.to_string());
            self.named.entry(name).or_default().extend(paths);
        } else {
            self.has_more = true;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    pub fn list(&self) -> String {
        let mut text = String::from("These objects hold values that the new CRDs would erase:");
        for (object, paths) in &self.named {
            let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
            text += &format!("\n  {object}: {}", paths.join(" "));
        }
        if self.has_more {
            text += "\n  and more, which `crdlint preflight --all` lists";
        }
        if self.has_doubt {
            text +=
                "\nA conversion webhook may keep some of them, which cannot be shown beforehand.";
        }
        text
    }

    /// `state` is a sentence on what has been changed.
    pub fn stop(&self, state: &str) -> Stop {
        Stop::Refused(format!(
            "{}\n{state} Move or remove these values first, or set ACCEPT_LOSS=1 to save them and go on.",
            self.list()
        ))
    }
}
