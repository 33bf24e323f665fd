//! What the old rules and junctors say of the paths that a proof has met.

use super::normal::{at, bind, rebase, simplify};
use super::prover::{AllMacro, MOST_NODES, Prover};
use super::sat::Literal;
use crate::cel::rule::get;
use crate::cel::syntax::expr::Expr;
use crate::crd::{Additional, Schema, Type, Validation};

/// Of more rules than this on one node, only those that name a field of the goal are premises.
const MANY_RULES: usize = 32;

fn has_word(text: &str, word: &str) -> bool {
    let ends_word = |rest: &str| !rest.starts_with(|it: char| it.is_alphanumeric() || it == '_');
    text.match_indices(word)
        .any(|(at, _)| ends_word(&text[at + word.len()..]))
}

impl Prover<'_> {
    pub fn add_premises(&mut self) {
        while self.nodes < MOST_NODES {
            if let Some(path) = self.unvisited.pop_front() {
                self.add_old_rules(&path);
            } else if let Some((index, item)) = self.unapplied.pop_front() {
                let AllMacro {
                    range,
                    body,
                    truth: whole,
                } = self.loops[index].clone();
                let (list, item) = self.items[item].clone();
                if range == list {
                    let present = self.present(&item);
                    let one = self.truth(&bind(&body, &item, 0));
                    self.solver.require(&[!whole.yes, !present, one.yes]);
                    self.solver.require(&[!one.no, !present, whole.no]);
                }
            } else {
                break;
            }
        }
    }

    /// An object that an update leaves equal has the fields that it had.
    pub fn add_same_presence(&mut self, old_field: &Expr) {
        let Expr::Field(old_parent, name) = old_field else {
            return;
        };
        // The server's equality overlooks a field that stands in the place of a null or of an undeclared one.
        let is_closed = |object: &Schema| {
            !object.preserve_unknown
                && !object.embedded_resource
                && object.additional == Additional::Absent
                && object.properties.iter().all(|(_, field)| !field.nullable)
        };
        let this = Expr::Name("self".into());
        let parent = rebase(old_parent, &this, &this);
        if self.schema(old_parent).is_some_and(is_closed)
            && let Some(equal) = self.equal(&parent, old_parent)
        {
            let both = [self.present(&parent), self.present(old_parent), equal];
            let unchanged = self.solver.and(&both);
            let had = self.present(old_field);
            let has = self.present(&Expr::Field(Box::new(parent), name.clone()));
            self.solver.require(&[!unchanged, !had, has]);
            self.solver.require(&[!unchanged, had, !has]);
        }
    }

    fn add_old_rules(&mut self, path: &Expr) {
        // The object before an update may owe its validity to ratcheting.
        if path.names("oldSelf") {
            return;
        }
        let Some(schema) = self.schema(path) else {
            return;
        };
        let has_bearing = |rule: &&Validation| {
            schema.validations.len() <= MANY_RULES
                || self
                    .goal_fields
                    .iter()
                    .any(|name| has_word(&rule.rule, name))
        };
        for rule in Vec::from_iter(schema.validations.iter().filter(has_bearing)) {
            let parsed = get(&rule.rule);
            let Some(tree) = parsed.tree() else { continue };
            let runs = self.runs(path, parsed.is_transition() && !rule.optional_old_self);
            let passes = self.truth(&at(&simplify(tree), path, rule)).yes;
            self.solver.require(&[!runs, passes]);
        }
        if schema.kind == Some(Type::Object) && schema.branches().next().is_some() {
            let present = self.present(path);
            let holds = self.junctors(schema, path, schema);
            self.solver.require(&[!present, holds]);
        }
    }

    /// That an object meets the junctors of `branch`. Only `required` is understood in them.
    fn junctors(&mut self, branch: &Schema, path: &Expr, object: &Schema) -> Literal {
        let mut each = |branches: &[Schema]| -> Vec<Literal> {
            branches
                .iter()
                .map(|branch| self.meets(branch, path, object))
                .collect()
        };
        let mut parts = each(&branch.all_of);
        let any_of = each(&branch.any_of);
        let one_of = each(&branch.one_of);
        if let Some(not) = &branch.not {
            parts.push(!self.meets(not, path, object));
        }
        for alternatives in [&any_of, &one_of] {
            if !alternatives.is_empty() {
                parts.push(self.solver.or(alternatives));
            }
        }
        parts.push(self.solver.at_most_one(&one_of));
        self.solver.and(&parts)
    }

    fn meets(&mut self, branch: &Schema, path: &Expr, object: &Schema) -> Literal {
        let mut parts = vec![self.junctors(branch, path, object)];
        for name in &branch.required {
            let is_plain = object.property(name).is_some_and(|field| !field.nullable);
            let field = Expr::Field(Box::new(path.clone()), name.clone());
            parts.push(if is_plain {
                self.present(&field)
            } else {
                self.solver.variable()
            });
        }
        let other_keywords = Schema {
            required: Vec::new(),
            all_of: Vec::new(),
            any_of: Vec::new(),
            one_of: Vec::new(),
            not: None,
            ..branch.clone()
        };
        if other_keywords != Schema::default() {
            parts.push(self.solver.variable());
        }
        self.solver.and(&parts)
    }
}
