//! Expands the loops that the parser does not know. Each call in an expansion has its cost, so these are the server's.

use super::term::{ACCUMULATOR, Constant, Fold, Member, Mixing, Term, TermId, TermTree};

/// `range.name(variables, filter, body)`
pub struct LoopParts {
    pub range: TermId,
    pub variables: Vec<String>,
    pub filter: Option<TermId>,
    pub body: TermId,
    pub mixing: Mixing,
}

pub fn expand(name: &str, parts: LoopParts, tree: &mut TermTree) -> TermId {
    let so_far = tree.add_name(ACCUMULATOR);
    let always = tree.add_constant(Constant::Bool);
    let mut fold = Fold {
        range: parts.range,
        variables: parts.variables,
        start: always,
        condition: always,
        step: so_far,
        result: so_far,
    };
    let mut filter = parts.filter;
    match name {
        "all" => {
            fold.condition = tree.add_call("@not_strictly_false", false, [so_far]);
            fold.step = tree.add_call("_&&_", false, [so_far, parts.body]);
        }
        "exists" => {
            let not_found = tree.add_call("!_", false, [so_far]);
            fold.condition = tree.add_call("@not_strictly_false", false, [not_found]);
            fold.step = tree.add_call("_||_", false, [so_far, parts.body]);
        }
        "exists_one" | "existsOne" => {
            let one = tree.add_constant(Constant::Int(1));
            filter = Some(parts.body);
            fold.start = tree.add_constant(Constant::Int(0));
            fold.step = tree.add_call("_+_", false, [so_far, one]);
            fold.result = tree.add_call("_==_", false, [so_far, one]);
        }
        "transformList" => {
            let item = Member {
                term: parts.body,
                is_optional: false,
            };
            let list = tree.add(Term::List(vec![item], parts.mixing));
            fold.start = tree.add(Term::List(Vec::new(), parts.mixing));
            fold.step = tree.add_call("_+_", false, [so_far, list]);
        }
        // `transformMap` keeps each key, and the body of `transformMapEntry` gives whole entries.
        _ => {
            let mut arguments = vec![so_far, parts.body];
            if name == "transformMap" {
                arguments.insert(1, tree.add_name(&fold.variables[0]));
            }
            fold.start = tree.add(Term::Map(Vec::new(), parts.mixing));
            fold.step = tree.add_call("@insert", false, arguments);
        }
    }
    if let Some(filter) = filter {
        fold.step = tree.add_call("_?_:_", false, [filter, fold.step, so_far]);
    }
    tree.add(Term::Fold(fold))
}
