//! The values that decide whether a template yields its CRDs, and in which form.

use std::collections::{BTreeMap, BTreeSet};

use super::scan::{Scan, Template, names_kind};
use super::text::find_kind;
use crate::input::template::{self, Action, Node};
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
            let mut search = ConditionSearch::new(scan);
            search.visit(&template::parse(text));
            for condition in search.found {
                gates.add(&condition, &template.subchart.prefix, merged);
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
        let job = find_kind(text, "Job").unwrap_or(text.len());
        for head in template::blocks_around(text, job) {
            let condition = Condition {
                code: expanded(head.code, &BTreeMap::new(), scan),
                has_other_side: false,
            };
            gates.add(&condition, &template.subchart.prefix, merged);
        }
        gates
    }

    fn add(&mut self, condition: &Condition, prefix: &str, merged: &Json) {
        let operands = ["eq", "ne"]
            .into_iter()
            .flat_map(|function| template::string_arguments(&condition.code, function));
        let words: Vec<_> = operands
            .filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '-'))
            .collect();
        for key in keys(&condition.code) {
            let may_negate = condition.may_negate(&key);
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
fn keys(code: &str) -> Vec<String> {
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

/// What a block asks, with the variables and the helpers that it names.
#[derive(Default)]
struct Condition {
    code: String,
    /// Whether being false can yield something too.
    has_other_side: bool,
}

impl Condition {
    /// Whether turning `key` off may yield something. It cannot in `if and KEY (not OTHER)`.
    fn may_negate(&self, key: &str) -> bool {
        let code = &self.code;
        let is_key = |operand: &&str| operand.trim_start_matches('$') == format!(".Values.{key}");
        let is_asked_once = keys(code).iter().filter(|other| *other == key).count() == 1;
        let only_helps = match template::operands(code).as_deref() {
            Some(["if", "and" | "or", operands @ ..]) => {
                is_asked_once && operands.iter().any(is_key)
            }
            _ => false,
        };
        let has_negation =
            template::calls(code, "not") || template::calls(code, "ne") || code.contains("false");
        self.has_other_side || (has_negation && !only_helps)
    }
}

/// Finds the conditions around CRDs and inside their specs. Those around labels and annotations do not count.
struct ConditionSearch<'a> {
    scan: &'a Scan<'a>,
    /// The code that each variable is set from.
    variables: BTreeMap<&'a str, String>,
    /// Of the blocks that the search is in, the outermost first.
    open: Vec<Condition>,
    in_spec: bool,
    found: Vec<Condition>,
}

impl<'a> ConditionSearch<'a> {
    fn new(scan: &'a Scan<'a>) -> Self {
        Self {
            scan,
            variables: BTreeMap::new(),
            open: Vec::new(),
            in_spec: false,
            found: Vec::new(),
        }
    }

    /// Whether the nodes hold a CRD or a part of its spec.
    fn visit(&mut self, nodes: &[Node<'a>]) -> bool {
        let mut holds_crd = false;
        for node in nodes {
            holds_crd |= match node {
                Node::Text(text) => self.visit_text(text),
                Node::Action(action) => self.visit_action(action),
                Node::Block(block) => {
                    let in_head = self.visit_action(&block.head);
                    let mut condition = Condition::default();
                    if block.head.is_condition() {
                        condition.code = expanded(block.head.code, &self.variables, self.scan);
                    }
                    self.open.push(condition);
                    let in_body = self.visit(&block.body);
                    self.found.extend(self.open.pop().filter(|_| in_body));
                    in_head || in_body
                }
            };
        }
        holds_crd
    }

    fn visit_text(&mut self, text: &str) -> bool {
        let is_top_level = |line: &&str| line.starts_with(|c: char| c.is_alphabetic() || c == '-');
        if let Some(line) = text.split('\n').skip(1).filter(is_top_level).last() {
            self.in_spec = line.starts_with("spec:");
        }
        names_kind(text, "CustomResourceDefinition") || (self.in_spec && !text.trim().is_empty())
    }

    fn visit_action(&mut self, action: &Action<'a>) -> bool {
        let code = expanded(action.code, &self.variables, self.scan);
        let may_yield = may_yield(action, self.scan);
        if action.keyword() == "else"
            && let Some(condition) = self.open.last_mut()
        {
            condition.code += &format!(" {code}");
            condition.has_other_side = true;
        }
        if action.is_assignment() {
            let name = action.code.split_whitespace().next().unwrap_or_default();
            let variable = self.variables.entry(name).or_default();
            *variable += &format!(" {code}");
            // A variable that is reassigned depends on the conditions around the assignment.
            if !action.code.contains(":=") {
                variable.extend(self.open.iter().map(|it| format!(" not {}", it.code)));
            }
        } else if may_yield && action.code.contains('$') {
            self.found.push(Condition {
                code: code.replacen(action.code, "", 1),
                has_other_side: true,
            });
        }
        may_yield
    }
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
