//! The values that decide whether a template yields its CRDs, and in which form.

use std::collections::{BTreeMap, BTreeSet};

use super::scan::{Scan, Template, names_kind};
use super::template::{self, Action};
use crate::model::chart::Setting;
use crate::model::values;
use crate::yaml::Json;

/// What the conditions of one template ask of the values.
#[derive(Debug, Default)]
pub struct Gates {
    pub keys: BTreeSet<String>,
    /// Switches that are on now.
    pub on: Vec<Setting>,
    /// Switches that are off now.
    pub off: Vec<Setting>,
    /// Other settings that may yield something else: a switch turned off, or a word that a value is compared with.
    pub alternatives: Vec<Setting>,
}

impl Gates {
    pub fn of(template: &Template, scan: &Scan, merged: &Json) -> Self {
        let mut gates = Self::default();
        let included = template
            .traits
            .includes
            .iter()
            .filter_map(|name| scan.define(name))
            .map(|define| define.text.as_str());
        let sources = included
            .filter(|text| names_kind(text, "CustomResourceDefinition") || text.contains(".Files"));
        for text in sources.chain([template.text.text.as_str()]) {
            for (condition, has_other_side) in deciding_conditions(text, scan) {
                gates.add(
                    &condition,
                    has_other_side,
                    &template.subchart.prefix,
                    merged,
                );
            }
        }
        for settings in [&mut gates.on, &mut gates.off, &mut gates.alternatives] {
            settings.sort();
            settings.dedup();
        }
        gates
    }

    /// The gates of the Job in a template.
    pub fn of_job(template: &Template, scan: &Scan, merged: &Json) -> Self {
        let text = &template.text.text;
        let mut gates = Self::default();
        let mut open: Vec<&str> = Vec::new();
        let mut read = 0;
        for action in template::actions(text) {
            if names_kind(&text[read..action.span.start], "Job") {
                break;
            }
            read = action.span.end;
            if action.opens_block() {
                open.push(action.code);
            } else if action.keyword() == "end" {
                open.pop();
            }
        }
        for condition in open {
            gates.add(
                &expanded(condition, &BTreeMap::new(), scan),
                false,
                &template.subchart.prefix,
                merged,
            );
        }
        gates
    }

    fn add(&mut self, condition: &str, has_other_side: bool, prefix: &str, merged: &Json) {
        let operands = ["eq", "ne"]
            .into_iter()
            .flat_map(|function| template::string_arguments(condition, function));
        let words: Vec<_> = operands
            .filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '-'))
            .collect();
        let may_negate = has_other_side
            || template::calls(condition, "not")
            || template::calls(condition, "ne")
            || condition.contains("false");
        for key in keys(condition) {
            let key = if key.starts_with("global.") {
                key
            } else {
                format!("{prefix}{key}")
            };
            match values::at(merged, &key) {
                Json::Bool(true) => {
                    self.on.push(Setting::new(&key, true));
                    if may_negate {
                        self.alternatives.push(Setting::new(&key, false));
                    }
                }
                Json::Bool(false) | Json::Null => self.off.push(Setting::new(&key, true)),
                Json::String(now) => self.alternatives.extend(
                    words
                        .iter()
                        .filter(|word| *word != now)
                        .map(|word| Setting::new(&key, word)),
                ),
                _ => continue,
            }
            self.keys.insert(key);
        }
    }
}

/// The paths after `.Values.`, also where they are written `(.Values.a).b`.
pub fn keys(code: &str) -> Vec<String> {
    let paths = code.replace(").", ".");
    let paths = paths.split(".Values.").skip(1);
    paths
        .filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.'))
                .next()
        })
        .map(Into::into)
        .collect()
}

struct Block {
    condition: String,
    has_else: bool,
    /// Whether it holds a CRD or a part of its spec, and not only labels and annotations.
    decides: bool,
}

/// The conditions around CRDs and inside their specs, each with whether being false can yield something too.
fn deciding_conditions(text: &str, scan: &Scan) -> Vec<(String, bool)> {
    let mut open = Vec::<Block>::new();
    let mut conditions = Vec::new();
    let mut variables = BTreeMap::<&str, String>::new();
    let mut read = 0;
    let mut in_spec = false;
    for action in template::actions(text) {
        let before = &text[read..action.span.start];
        read = action.span.end;
        let top_level_keys = before
            .split('\n')
            .skip(1)
            .filter(|line| line.starts_with(|c: char| c.is_alphabetic() || c == '-'));
        in_spec = top_level_keys
            .last()
            .map_or(in_spec, |line| line.starts_with("spec:"));
        let decides = names_kind(before, "CustomResourceDefinition")
            || (in_spec && !before.trim().is_empty())
            || may_yield(&action, scan);
        open.iter_mut().for_each(|block| block.decides |= decides);
        let code = expanded(action.code, &variables, scan);
        match (action.keyword(), open.last_mut()) {
            ("else", Some(block)) => {
                block.condition += &format!(" {code}");
                block.has_else = true;
            }
            ("end", _) => conditions.extend(
                open.pop()
                    .filter(|block| block.decides)
                    .map(|block| (block.condition, block.has_else)),
            ),
            ("if" | "with", _) => open.push(Block {
                condition: code,
                has_else: false,
                decides: false,
            }),
            _ if action.opens_block() => open.push(Block {
                condition: String::new(),
                has_else: false,
                decides,
            }),
            _ if action.is_assignment() => {
                // A variable carries the conditions under which it is set to wherever it is used.
                let around: String = open
                    .iter()
                    .map(|block| format!(" not {}", block.condition))
                    .collect();
                let name = action.code.split_whitespace().next().unwrap_or_default();
                let reassigned = !action.code.contains(":=");
                *variables.entry(name).or_default() +=
                    &format!(" {code}{}", if reassigned { &around } else { "" });
            }
            _ => {}
        }
        if may_yield(&action, scan) && !action.is_assignment() && action.code.contains('$') {
            conditions.push((
                expanded(action.code, &variables, scan).replacen(action.code, "", 1),
                true,
            ));
        }
    }
    conditions
}

fn may_yield(action: &Action, scan: &Scan) -> bool {
    let yields = |text: &str| {
        [".Files", ".Get ", ".Glob "]
            .iter()
            .any(|call| text.contains(call))
            || names_kind(text, "CustomResourceDefinition")
    };
    yields(action.code) || included(action.code, scan).any(yields)
}

fn included<'a>(code: &'a str, scan: &'a Scan) -> impl Iterator<Item = &'a str> {
    let names = template::first_arguments(code, "include")
        .chain(template::first_arguments(code, "template"));
    names
        .flatten()
        .filter_map(|name| scan.define(name))
        .map(|define| define.text.as_str())
}

/// The code with that of the variables and helpers that it names, cut short so that chains of them stay small.
fn expanded(code: &str, variables: &BTreeMap<&str, String>, scan: &Scan) -> String {
    let names = code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '$' | '_'));
    let parts = names
        .filter_map(|name| variables.get(name).map(String::as_str))
        .chain(included(code, scan).filter(|text| !text.contains(':') || text.contains(":=")));
    [code]
        .into_iter()
        .chain(parts)
        .flat_map(|part| part.chars().chain([' ']))
        .take(4096)
        .collect()
}
