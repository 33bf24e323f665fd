//! What the server works out about a CEL expression before it runs one: its type and its worst cost.
//!
//! `syntax` parses, `check` gives each term a type, `literals` tries the constants, and `cost` prices the result.

mod call_cost;
mod check;
mod cost;
mod functions;
mod hints;
mod literals;
mod loops;
mod shape;
mod size;
mod syntax;
mod term;
#[cfg(test)]
mod tests;
mod types;

pub use check::{Compiled, Variables};
pub use cost::cost;
pub use shape::{Bounds, Shape};
pub use types::CelType;

use super::memo::Unreadable;

/// Parses and checks an expression that has to give a value of the type `wanted`.
pub fn compile<'a>(
    source: &str,
    variables: Variables<'a>,
    wanted: &CelType,
) -> Result<Compiled<'a>, Unreadable> {
    let compiled = check::check(syntax::parse(source)?, variables)?;
    literals::check(&compiled).map_err(Unreadable::Refused)?;
    let given = compiled.type_of(compiled.tree.root());
    if given != wanted {
        return Err(Unreadable::Refused(format!(
            "its type is {given}, and has to be {wanted}"
        )));
    }
    Ok(compiled)
}
