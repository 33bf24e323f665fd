//! Gives each term its type, and each call the overloads that can serve it, as the server's checker does.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::functions::{FUNCTIONS, Overload, type_name};
use super::hints;
use super::shape::{RESERVED, Shape};
use super::types::{CelType, Constructor, Substitution};
use crate::apiserver::Feature;
use crate::cel::syntax::term::{
    ACCUMULATOR, Access, Call, Constant, Fold, Member, Term, TermId, TermTree,
};
use crate::memo::Unreadable;

/// A chain of `map` can double a type at each step.
const MOST_TYPE_PARTS: usize = 200;

type Checked<'a> = Result<CelType<'a>, Unreadable>;

/// What `self` and `oldSelf` are.
#[derive(Clone, Copy)]
pub struct Variables<'a> {
    pub shape: Shape<'a>,
    pub optional_old_self: bool,
}

/// An expression that the server's checker takes.
pub struct Compiled<'a> {
    pub tree: Arc<TermTree>,
    pub shape: Shape<'a>,
    /// For each term.
    types: Vec<CelType<'a>>,
    /// For each term. A call on `dyn` can have several.
    pub overloads: Vec<Vec<&'static Overload>>,
    pub features: BTreeSet<Feature>,
    pub reads_old_self: bool,
}

impl<'a> Compiled<'a> {
    pub fn type_of(&self, term: TermId) -> &CelType<'a> {
        &self.types[term]
    }

    pub fn text_of(&self, term: TermId) -> Option<&str> {
        match &self.tree.terms[term] {
            Term::Constant(Constant::Text(text)) => Some(text),
            _ => None,
        }
    }
}

pub fn check<'a>(
    tree: Arc<TermTree>,
    variables: Variables<'a>,
) -> Result<Compiled<'a>, Unreadable> {
    let this = CelType::of(variables.shape);
    let old = if variables.optional_old_self {
        CelType::optional(this.clone())
    } else {
        this.clone()
    };
    let mut checker = Checker {
        terms: &tree.terms,
        scope: vec![("self", this), ("oldSelf", old)],
        substitution: Substitution::default(),
        compiled: Compiled {
            tree: Arc::clone(&tree),
            shape: variables.shape,
            types: vec![CelType::Dyn; tree.terms.len()],
            overloads: vec![Vec::new(); tree.terms.len()],
            features: tree.features.clone(),
            reads_old_self: false,
        },
    };
    checker.check(tree.root())?;
    let mut compiled = checker.compiled;
    for found in &mut compiled.types {
        *found = checker
            .substitution
            .resolve(found)
            .replace_variables(&|_| CelType::Dyn);
    }
    Ok(compiled)
}

fn refuse<T>(cause: String) -> Result<T, Unreadable> {
    Err(Unreadable::Refused(cause))
}

struct Checker<'t, 'a> {
    terms: &'t [Term],
    /// The variables, innermost last. The first two are `self` and `oldSelf`.
    scope: Vec<(&'t str, CelType<'a>)>,
    substitution: Substitution<'a>,
    compiled: Compiled<'a>,
}

impl<'t, 'a> Checker<'t, 'a> {
    fn check(&mut self, id: TermId) -> Checked<'a> {
        let found = match &self.terms[id] {
            Term::Constant(constant) => match constant {
                Constant::Null => CelType::Null,
                Constant::Bool => CelType::Bool,
                Constant::Int(_) => CelType::Int,
                Constant::Uint => CelType::Uint,
                Constant::Double => CelType::Double,
                Constant::Text(_) => CelType::String,
                Constant::Bytes(_) => CelType::Bytes,
            },
            Term::Name(name) => self.name(name)?,
            Term::Select(operand, field, access) => self.select(*operand, field, *access)?,
            Term::Call(call) => self.call(id, call)?,
            Term::List(items, _) => CelType::list(self.common_type(items.iter().copied())?),
            Term::Map(entries, _) => {
                let keys = entries.iter().map(|(key, _)| Member {
                    term: *key,
                    is_optional: false,
                });
                let values = entries.iter().map(|(_, value)| *value);
                CelType::map(self.common_type(keys)?, self.common_type(values)?)
            }
            Term::Fold(fold) => self.fold(fold)?,
            Term::Bind { name, value, body } => {
                let value = self.check(*value)?;
                self.scope.push((name, value));
                let body = self.resolved(*body)?;
                self.scope.pop();
                body
            }
        };
        if found.parts() > MOST_TYPE_PARTS {
            return Err(Unreadable::Unsupported);
        }
        self.compiled.types[id] = found.clone();
        Ok(found)
    }

    fn resolved(&mut self, id: TermId) -> Checked<'a> {
        let found = self.check(id)?;
        Ok(self.substitution.resolve(&found))
    }

    fn name(&mut self, name: &str) -> Checked<'a> {
        if let Some((_, found)) = self.scope.iter().rfind(|(known, _)| *known == name) {
            self.compiled.reads_old_self |= name == "oldSelf";
            return Ok(found.clone());
        }
        let Some((found, feature)) = type_name(name) else {
            let known = self.scope.iter().map(|(known, _)| *known);
            return refuse(hints::unknown_name(name, known, self.compiled.shape));
        };
        self.compiled.features.extend(feature);
        Ok(found)
    }

    fn select(&mut self, operand: TermId, field: &str, access: Access) -> Checked<'a> {
        let operand = self.resolved(operand)?;
        let inside = operand.inside_optional();
        let found = match inside.unwrap_or(&operand) {
            CelType::Generic(Constructor::Map, parameters) => parameters[1].clone(),
            CelType::Object(shape) => CelType::of(self.field(*shape, field)?),
            open @ (CelType::Dyn | CelType::Variable(_)) => {
                self.substitution.unify_one(&CelType::Dyn, open);
                CelType::Dyn
            }
            other => {
                return refuse(format!(
                    "`{field}` is read from a value of type {other}, which has no fields"
                ));
            }
        };
        Ok(match access {
            Access::Presence => CelType::Bool,
            Access::Plain if inside.is_none() => found,
            Access::Plain | Access::Optional => CelType::optional(found),
        })
    }

    fn field(&mut self, object: Shape<'a>, name: &str) -> Result<Shape<'a>, Unreadable> {
        if let Some(field) = object.field(name) {
            return Ok(field);
        }
        if RESERVED.contains(&name)
            && let Some(field) = object.property(name)
        {
            self.compiled.features.insert(Feature::ReservedFieldNames);
            return Ok(field);
        }
        refuse(hints::unknown_field(name, object))
    }

    fn call(&mut self, id: TermId, call: &Call) -> Checked<'a> {
        let Some(overloads) = FUNCTIONS.get(call.function.as_str()) else {
            // The first fault in a chain of calls is the one to tell. A bare name may be a namespace.
            if call.is_method && hints::receiver(call, self.terms).is_none() {
                self.check(call.arguments[0])?;
            }
            return refuse(hints::unknown_function(call, self.terms));
        };
        let mut given = Vec::new();
        for argument in &call.arguments {
            given.push(self.check(*argument)?);
        }
        let mut matching = Vec::new();
        let mut result = None;
        for overload in overloads.iter().filter(|it| it.is_method == call.is_method) {
            let Some(found) = self.apply(overload, &given) else {
                continue;
            };
            matching.push(overload);
            let differs = result.as_ref().is_some_and(|earlier| *earlier != found);
            result = Some(if differs { CelType::Dyn } else { found });
        }
        let Some(result) = result else {
            let given: Vec<_> = given
                .iter()
                .map(|it| self.substitution.resolve(it))
                .collect();
            return refuse(hints::no_overload(call, &given, self.terms));
        };
        // A server needs only one of them.
        let features = matching.iter().map(|overload| overload.feature);
        let oldest = features.min_by_key(|feature| feature.map(Feature::since));
        self.compiled.features.extend(oldest.flatten());
        self.compiled.overloads[id] = matching;
        Ok(result)
    }

    /// The type of the result, if the overload takes these arguments.
    fn apply(&mut self, overload: &Overload, given: &[CelType<'a>]) -> Option<CelType<'a>> {
        let first = self.substitution.reserve(2);
        let renamed = |declared: &CelType<'a>| {
            declared.replace_variables(&|number| CelType::Variable(first + number))
        };
        let wanted: Vec<_> = overload.parameters.iter().map(renamed).collect();
        if !self.substitution.unify(given, &wanted) {
            return None;
        }
        Some(self.substitution.resolve(&renamed(&overload.result)))
    }

    /// The type of the members of a literal. That they have only one is for `literals` to demand.
    fn common_type(&mut self, members: impl Iterator<Item = Member>) -> Checked<'a> {
        let mut common: Option<CelType> = None;
        for member in members {
            let mut found = self.check(member.term)?;
            if member.is_optional && found != CelType::Dyn {
                let Some(inside) = found.inside_optional() else {
                    return refuse(format!(
                        "`?` in a list or map needs an optional, not {found}"
                    ));
                };
                found = inside.clone();
            }
            common = Some(match common {
                None => found,
                Some(earlier) if self.substitution.unify_one(&earlier, &found) => {
                    earlier.wider(found)
                }
                Some(_) => CelType::Dyn,
            });
        }
        Ok(common.unwrap_or_else(|| self.substitution.fresh()))
    }

    fn fold(&mut self, fold: &'t Fold) -> Checked<'a> {
        let range = self.resolved(fold.range)?;
        let variables = match (&range, fold.variables.len()) {
            (CelType::Generic(Constructor::List, items), 2) => vec![CelType::Int, items[0].clone()],
            (CelType::Generic(Constructor::List | Constructor::Map, parameters), _) => {
                parameters.clone()
            }
            (CelType::Dyn | CelType::Variable(_), _) => {
                self.substitution.unify_one(&CelType::Dyn, &range);
                vec![CelType::Dyn; 2]
            }
            _ => {
                return refuse(format!(
                    "a loop runs over a value of type {range}, which is no list or map"
                ));
            }
        };
        let start = self.check(fold.start)?;
        let outside = self.scope.len();
        self.scope.push((ACCUMULATOR, start.clone()));
        self.scope
            .extend(fold.variables.iter().map(String::as_str).zip(variables));
        self.check(fold.condition)?;
        let step = self.check(fold.step)?;
        self.substitution.unify_one(&start, &step);
        self.scope.truncate(outside + 1);
        let result = self.resolved(fold.result)?;
        self.scope.truncate(outside);
        Ok(result)
    }
}
