//! From the parser's tree to terms.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, MapExpr, SelectExpr,
    SourceInfo,
};

use super::loops::{self, LoopParts};
use super::term::{Access, Constant, Fold, Member, Mixing, Term, TermId, TermTree};
use crate::apiserver::Feature;
use crate::cel::check::functions::{FUNCTIONS, type_name};
use crate::memo::Unreadable;

/// `optMap` doubles its receiver, so a short chain of them can make very many terms.
const MOST_TERMS: usize = 20_000;
/// The server's parser gives up at about this depth.
const DEEPEST_TERM: usize = 200;

type Converted = Result<TermId, Unreadable>;

pub fn terms(parsed: &IdedExpr, positions: &SourceInfo) -> Result<TermTree, Unreadable> {
    let mut converter = Converter {
        positions,
        tree: TermTree::default(),
        depth: 0,
        mixing: Mixing::Forbidden,
    };
    converter.convert(parsed)?;
    Ok(converter.tree)
}

/// `a.b.c`, if the expression is only that.
fn dotted_name(node: &IdedExpr) -> Option<String> {
    match &node.expr {
        Expr::Ident(name) => Some(name.trim_start_matches('.').to_owned()),
        Expr::Select(select) if !select.test => Some(format!(
            "{}.{}",
            dotted_name(&select.operand)?,
            select.field
        )),
        _ => None,
    }
}

/// The first name of `a.b.c`, found without building the whole.
fn first_name(mut node: &IdedExpr) -> Option<&str> {
    loop {
        match &node.expr {
            Expr::Ident(name) => return Some(name),
            Expr::Select(select) => node = &select.operand,
            _ => return None,
        }
    }
}

fn variable(macro_name: &str, node: &IdedExpr) -> Result<String, Unreadable> {
    match &node.expr {
        Expr::Ident(name) => Ok(name.clone()),
        _ => Err(Unreadable::Refused(format!(
            "a variable of `{macro_name}` has to be a plain name"
        ))),
    }
}

struct Converter<'a> {
    positions: &'a SourceInfo,
    tree: TermTree,
    depth: usize,
    mixing: Mixing,
}

impl Converter<'_> {
    fn convert(&mut self, node: &IdedExpr) -> Converted {
        if self.depth > DEEPEST_TERM || self.tree.terms.len() > MOST_TERMS {
            return Err(Unreadable::Unsupported);
        }
        self.depth += 1;
        let id = match &node.expr {
            Expr::Literal(literal) => self.tree.add_constant(constant(literal)),
            Expr::Ident(name) => self.tree.add_name(name.trim_start_matches('.')),
            Expr::Select(select) => self.select(node, select)?,
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => {
                let mut members = Vec::new();
                for (index, item) in list.elements.iter().enumerate() {
                    members.push(self.member(item, list.optional_indices.contains(&index))?);
                }
                self.tree.add(Term::List(members, self.mixing))
            }
            Expr::Map(map) => self.map(map)?,
            Expr::Comprehension(fold) => self.fold(node.id, fold)?,
            Expr::Struct(message) if !message.type_name.contains("google.protobuf.") => {
                return Err(Unreadable::Refused(format!(
                    "there is no message type `{}`",
                    message.type_name
                )));
            }
            Expr::Struct(_) | Expr::Unspecified => return Err(Unreadable::Unsupported),
        };
        self.depth -= 1;
        Ok(id)
    }

    fn member(&mut self, node: &IdedExpr, is_optional: bool) -> Result<Member, Unreadable> {
        if is_optional {
            self.tree.features.insert(Feature::Optionals);
        }
        Ok(Member {
            term: self.convert(node)?,
            is_optional,
        })
    }

    fn map(&mut self, map: &MapExpr) -> Converted {
        let mut entries = Vec::new();
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else {
                return Err(Unreadable::Unsupported);
            };
            entries.push((
                self.convert(&entry.key)?,
                self.member(&entry.value, entry.optional)?,
            ));
        }
        Ok(self.tree.add(Term::Map(entries, self.mixing)))
    }

    fn select(&mut self, node: &IdedExpr, select: &SelectExpr) -> Converted {
        if matches!(first_name(node), Some("google" | "net"))
            && let Some(name) = dotted_name(node)
        {
            if type_name(&name).is_some() {
                return Ok(self.tree.add_name(&name));
            }
            if name.starts_with("google.protobuf.") {
                return Err(Unreadable::Unsupported);
            }
        }
        let operand = self.convert(&select.operand)?;
        let access = if select.test {
            Access::Presence
        } else {
            Access::Plain
        };
        Ok(self
            .tree
            .add(Term::Select(operand, select.field.clone(), access)))
    }

    fn fold(&mut self, id: u64, fold: &ComprehensionExpr) -> Converted {
        // The parser expands this macro, which the server has only with two variables.
        let bracket = self
            .positions
            .offset_for(id)
            .map_or(0, |(start, _)| start as usize);
        let before = self.positions.source.get(..bracket).unwrap_or_default();
        if before.trim_end().ends_with("existsOne") {
            return Err(Unreadable::Refused(
                "`existsOne` needs two variables; did you mean `exists_one`?".to_owned(),
            ));
        }
        let fold = Fold {
            range: self.convert(&fold.iter_range)?,
            variables: vec![fold.iter_var.clone()],
            start: self.convert(&fold.accu_init)?,
            condition: self.convert(&fold.loop_cond)?,
            step: self.convert(&fold.loop_step)?,
            result: self.convert(&fold.result)?,
        };
        Ok(self.tree.add(Term::Fold(fold)))
    }

    /// The parser leaves the macros of libraries as calls, and takes a namespace for a receiver.
    fn call(&mut self, call: &CallExpr) -> Converted {
        let name = call.func_name.trim_start_matches('.');
        let Some(target) = call.target.as_deref() else {
            return match (name, &call.args[..]) {
                ("_?._", [operand, field]) => self.optional_select(operand, field),
                _ => self.plain_call(name, None, &call.args),
            };
        };
        match (name, &call.args[..]) {
            ("optMap" | "optFlatMap", [variable, body]) => {
                self.optional_map(name, target, variable, body)
            }
            ("sortBy", [variable, key]) => self.sort_by(target, variable, key),
            ("all" | "exists" | "exists_one" | "existsOne", [_, _, _])
            | ("transformList" | "transformMap" | "transformMapEntry", [_, _, _] | [_, _, _, _]) => {
                self.two_variable_loop(name, target, &call.args)
            }
            _ => {
                if let Expr::Ident(namespace) = &target.expr {
                    let qualified = format!("{namespace}.{name}");
                    if FUNCTIONS.contains_key(qualified.as_str()) {
                        return self.plain_call(&qualified, None, &call.args);
                    }
                }
                self.plain_call(name, Some(target), &call.args)
            }
        }
    }

    fn plain_call(
        &mut self,
        name: &str,
        target: Option<&IdedExpr>,
        arguments: &[IdedExpr],
    ) -> Converted {
        let outside = self.mixing;
        if name == "format" {
            self.mixing = Mixing::Allowed;
        }
        let mut converted = Vec::new();
        for argument in target.into_iter().chain(arguments) {
            converted.push(self.convert(argument)?);
        }
        self.mixing = outside;
        Ok(self.tree.add_call(name, target.is_some(), converted))
    }

    fn optional_select(&mut self, operand: &IdedExpr, field: &IdedExpr) -> Converted {
        let Expr::Literal(LiteralValue::String(field)) = &field.expr else {
            return Err(Unreadable::Unsupported);
        };
        self.tree.features.insert(Feature::Optionals);
        let operand = self.convert(operand)?;
        Ok(self.tree.add(Term::Select(
            operand,
            field.inner().to_owned(),
            Access::Optional,
        )))
    }

    /// `a.optMap(x, f)` is `a.hasValue() ? optional.of(f, with x as a.value()) : optional.none()`.
    fn optional_map(
        &mut self,
        name: &str,
        target: &IdedExpr,
        variable_name: &IdedExpr,
        body: &IdedExpr,
    ) -> Converted {
        let has_value = self.plain_call("hasValue", Some(target), &[])?;
        let bind = Term::Bind {
            name: variable(name, variable_name)?,
            value: self.plain_call("value", Some(target), &[])?,
            body: self.convert(body)?,
        };
        let mut mapped = self.tree.add(bind);
        if name == "optMap" {
            mapped = self.tree.add_call("optional.of", false, [mapped]);
        }
        let none = self.tree.add_call("optional.none", false, []);
        Ok(self
            .tree
            .add_call("_?_:_", false, [has_value, mapped, none]))
    }

    /// `a.sortBy(x, f)` sorts `a` by the list `a.map(x, f)`.
    fn sort_by(
        &mut self,
        target: &IdedExpr,
        variable_name: &IdedExpr,
        key: &IdedExpr,
    ) -> Converted {
        const INPUT: &str = "@input";
        let value = self.convert(target)?;
        let range = self.tree.add_name(INPUT);
        let variables = vec![variable("sortBy", variable_name)?];
        let parts = LoopParts {
            range,
            variables,
            filter: None,
            body: self.convert(key)?,
            mixing: self.mixing,
        };
        let keys = loops::expand("transformList", parts, &mut self.tree);
        let input = self.tree.add_name(INPUT);
        let body = self.tree.add_call("@sortBy", true, [input, keys]);
        Ok(self.tree.add(Term::Bind {
            name: INPUT.to_owned(),
            value,
            body,
        }))
    }

    fn two_variable_loop(
        &mut self,
        name: &str,
        target: &IdedExpr,
        arguments: &[IdedExpr],
    ) -> Converted {
        let [first, second, filter @ .., body] = arguments else {
            return Err(Unreadable::Unsupported);
        };
        let variables = vec![variable(name, first)?, variable(name, second)?];
        if variables[0] == variables[1] {
            return Err(Unreadable::Refused(format!(
                "the two variables of `{name}` have the same name"
            )));
        }
        self.tree.features.insert(Feature::TwoVariableMacros);
        let parts = LoopParts {
            range: self.convert(target)?,
            variables,
            filter: filter.first().map(|it| self.convert(it)).transpose()?,
            body: self.convert(body)?,
            mixing: self.mixing,
        };
        Ok(loops::expand(name, parts, &mut self.tree))
    }
}

fn constant(literal: &LiteralValue) -> Constant {
    match literal {
        LiteralValue::Null => Constant::Null,
        LiteralValue::Boolean(_) => Constant::Bool,
        LiteralValue::Int(number) => Constant::Int(*number.inner()),
        LiteralValue::UInt(_) => Constant::Uint,
        LiteralValue::Double(_) => Constant::Double,
        LiteralValue::String(text) => Constant::Text(text.inner().to_owned()),
        LiteralValue::Bytes(bytes) => Constant::Bytes(bytes.inner().len()),
    }
}
