//! What the server works out about an expression before it runs one: `checker` gives each term a type, and `literals`
//! tries the constants.

pub mod checker;
pub mod functions;
mod hints;
mod literals;
pub mod shape;
#[cfg(test)]
mod tests;
pub mod types;

use checker::{Compiled, Variables};
use types::CelType;

use super::rule;
use crate::memo::Unreadable;

/// Parses and checks an expression that has to give a value of the type `wanted`.
pub fn compile<'a>(
    source: &str,
    variables: Variables<'a>,
    wanted: &CelType,
) -> Result<Compiled<'a>, Unreadable> {
    let compiled = checker::check(rule::get(source).terms()?, variables)?;
    literals::check(&compiled).map_err(Unreadable::Refused)?;
    let given = compiled.type_of(compiled.tree.root());
    if given != wanted {
        return Err(Unreadable::Refused(format!(
            "its type is {given}, and has to be {wanted}"
        )));
    }
    Ok(compiled)
}
