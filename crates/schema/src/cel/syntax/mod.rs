//! Parses an expression, and derives two trees from the result: terms, which have every step that the server charges
//! for, and an `Expr`, which has only the meaning.

mod expand;
pub mod expr;
mod loops;
pub mod term;

use expr::Expr;
use term::TermTree;

use crate::limits::EXPRESSION_BYTES;
use crate::memo::Unreadable;

/// There is no `Expr` for what is past the evaluator and the prover.
pub fn parse(source: &str) -> Result<(TermTree, Option<Expr>), Unreadable> {
    if source.len() > EXPRESSION_BYTES {
        return Err(Unreadable::Unsupported);
    }
    let parser = cel::parser::Parser::new().enable_optional_syntax(true);
    let (parsed, positions) = parser
        .parse_with_source_info(source)
        .map_err(|failure| unreadable(&failure))?;
    let terms = expand::terms(&parsed, &positions)?;
    Ok((terms, expr::convert(&parsed, &[])))
}

fn unreadable(failure: &cel::parser::ParseErrors) -> Unreadable {
    // The server's parser goes deeper than this one.
    let is_too_deep = failure
        .errors
        .iter()
        .any(|error| error.msg.to_lowercase().contains("recursion"));
    match failure.errors.first() {
        Some(error) if !is_too_deep => {
            let cause = error.msg.split(" expecting {").next().unwrap_or_default();
            let is_in_escape = cause.contains("token recognition") && cause.contains('\\');
            let hint = if is_in_escape {
                "; double each backslash, or write the string as r'...'"
            } else {
                ""
            };
            Unreadable::Refused(format!("{cause}{hint}"))
        }
        _ => Unreadable::Unsupported,
    }
}
