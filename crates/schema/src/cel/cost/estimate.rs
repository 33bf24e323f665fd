//! The worst cost of one evaluation of an expression, to the server's number.
//!
//! Terms are visited in the server's order, and sizes are looked up when it does so. `SizePaths` says why that matters.

use super::call::{NEW_LIST, NEW_MAP, PricedArgument, call_cost};
use super::size::{MemberSizes, Size, SizePath, SizePaths, SizeStep};
use crate::apiserver::Feature;
use crate::cel::check::checker::Compiled;
use crate::cel::check::functions::Price;
use crate::cel::check::shape::Bounds;
use crate::cel::check::types::{CelType, Constructor};
use crate::cel::syntax::term::{ACCUMULATOR, Access, Call, Constant, Fold, Member, Term, TermId};

pub fn cost<'a>(compiled: &Compiled<'a>, bounds: &Bounds<'a>) -> u64 {
    let mut estimator = Estimator {
        compiled,
        bounds,
        paths: SizePaths::default(),
        scope: Vec::new(),
    };
    estimator.estimate(compiled.tree.root()).cost
}

/// What is known of a term.
#[derive(Clone, Copy, Default)]
struct Estimate {
    cost: u64,
    /// A size that follows from the term itself. It goes before the schema's.
    size: Option<Size>,
    path: SizePath,
    /// A size that goes after the schema's: that of a scalar, or of what a variable was given.
    fallback_size: Option<Size>,
    members: Option<MemberSizes>,
}

impl Estimate {
    fn costing(cost: u64) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

struct Estimator<'t, 'a> {
    compiled: &'t Compiled<'a>,
    bounds: &'t Bounds<'a>,
    paths: SizePaths<'t>,
    /// The variables of the loops around a term, innermost last.
    scope: Vec<(&'t str, Estimate)>,
}

impl<'t> Estimator<'t, '_> {
    fn estimate(&mut self, id: TermId) -> Estimate {
        let mut estimate = match &self.compiled.tree.terms[id] {
            Term::Constant(constant) => {
                let size = match constant {
                    Constant::Text(text) => text.chars().count(),
                    Constant::Bytes(count) => *count,
                    _ => 1,
                };
                Estimate {
                    size: Some(Size::exactly(size as u64)),
                    ..Estimate::default()
                }
            }
            Term::Name(name) => self.name(name),
            Term::Select(operand, field, access) => self.select(*operand, field, *access),
            Term::Call(call) => self.call(id, call),
            Term::List(items, _) => self.list(items),
            Term::Map(entries, _) => self.map(entries),
            Term::Fold(fold) => self.fold(fold),
            Term::Bind { name, value, body } => self.bind(name, *value, *body),
        };
        if self.compiled.type_of(id).is_scalar() {
            estimate.fallback_size = Some(Size::exactly(1));
        }
        estimate
    }

    fn size(&self, estimate: &Estimate) -> Option<Size> {
        let in_schema = || {
            self.paths
                .size(estimate.path, self.compiled.shape, self.bounds)
        };
        estimate.size.or_else(in_schema).or(estimate.fallback_size)
    }

    /// An estimate whose size is looked up at once.
    fn sized(&mut self, id: TermId) -> Estimate {
        let estimate = self.estimate(id);
        Estimate {
            size: self.size(&estimate),
            ..estimate
        }
    }

    fn name(&mut self, name: &'t str) -> Estimate {
        match self.scope.iter().rfind(|(known, _)| *known == name) {
            Some((_, variable)) => Estimate {
                cost: 1,
                ..*variable
            },
            None => Estimate {
                path: self
                    .paths
                    .extend(SizePath::default(), SizeStep::Field(name)),
                ..Estimate::costing(1)
            },
        }
    }

    fn select(&mut self, operand: TermId, field: &'t str, access: Access) -> Estimate {
        let from = self.estimate(operand);
        match access {
            Access::Presence => Estimate::costing(from.cost),
            Access::Optional => Estimate::costing(from.cost.saturating_add(1)),
            Access::Plain => {
                let is_charged = matches!(
                    self.compiled.type_of(operand),
                    CelType::Object(_) | CelType::Generic(Constructor::Map, _)
                );
                Estimate {
                    path: self.paths.extend(from.path, SizeStep::Field(field)),
                    ..Estimate::costing(from.cost.saturating_add(is_charged.into()))
                }
            }
        }
    }

    fn call(&mut self, id: TermId, call: &Call) -> Estimate {
        // The receiver is visited last.
        let (receiver, rest) = call.arguments.split_at(call.is_method.into());
        let mut arguments: Vec<Estimate> = rest
            .iter()
            .chain(receiver)
            .map(|id| self.sized(*id))
            .collect();
        arguments.rotate_right(receiver.len());

        let mut result = Estimate::default();
        for overload in &self.compiled.overloads[id] {
            let price = self.price(overload.price, &call.function);
            let (cost, size) = call_cost(price, &self.operands(price, call, &arguments));
            result.cost = result.cost.max(cost);
            if let Some(size) = size
                && self.keeps_size(price, &call.function)
            {
                result.size = Some(result.size.map_or(size, |other| other.or(size)));
            }
            match (price, &arguments[..]) {
                (Price::Conditional, [_, first, second])
                | (Price::Append | Price::Concatenate, [first, second]) => {
                    result.members = MemberSizes::of_either(first.members, second.members);
                }
                (Price::Same, [value]) => result.members = value.members,
                (Price::IndexList | Price::IndexMap, [from, _]) => {
                    result.path = self.paths.extend(from.path, SizeStep::Element);
                    result.size = from.members.map(|members| members.values);
                }
                _ => {}
            }
            result.size = self.size(&result);
        }
        let argument_cost = match (call.function.as_str(), &arguments[..]) {
            ("_?_:_", [test, then, otherwise]) => {
                test.cost.saturating_add(then.cost.max(otherwise.cost))
            }
            _ => total(arguments.iter().map(|argument| argument.cost)),
        };
        result.cost = result.cost.saturating_add(argument_cost);
        result
    }

    /// The price on the server that estimates.
    fn price(&self, newest: Price, function: &str) -> Price {
        let lacks = |feature| self.bounds.lacks(feature);
        match (newest, function) {
            (Price::Equality, _) if lacks(Feature::CostOfLibraryEquality) => Price::ScanSmaller,
            (Price::Same, _) if lacks(Feature::CostOfDyn) => Price::Fixed(1),
            (_, "quantity" | "isQuantity") if lacks(Feature::CostOfQuantities) => Price::Fixed(1),
            _ => newest,
        }
    }

    /// Whether the server that estimates knows the size of a call's result.
    fn keeps_size(&self, price: Price, function: &str) -> bool {
        match (price, function) {
            (Price::Concatenate | Price::Append | Price::Conditional, _) => true,
            (_, "url") => !self.bounds.lacks(Feature::CostOfLibraryEquality),
            _ => !self.bounds.lacks(Feature::CostOfStrings),
        }
    }

    fn operands(
        &self,
        price: Price,
        call: &Call,
        arguments: &[Estimate],
    ) -> Vec<PricedArgument<'t>> {
        let mut operands = Vec::new();
        for (id, argument) in call.arguments.iter().zip(arguments) {
            let item_size = match price {
                Price::Join | Price::EachItem => {
                    self.paths
                        .item_size(argument.path, self.compiled.shape, self.bounds)
                }
                _ => None,
            };
            operands.push(PricedArgument {
                of_type: self.compiled.type_of(*id),
                known_size: argument.size,
                item_size: item_size.unwrap_or(Size::UNKNOWN),
                constant: match self.compiled.tree.terms[*id] {
                    Term::Constant(Constant::Int(number)) => Some(number),
                    _ => None,
                },
            });
        }
        operands
    }

    /// The cost of all of some terms, and the size of any one.
    fn each(&mut self, terms: impl Iterator<Item = TermId>) -> (u64, Size) {
        let estimates: Vec<Estimate> = terms.map(|id| self.sized(id)).collect();
        let sizes = estimates.iter().map(|it| it.size.unwrap_or(Size::UNKNOWN));
        (
            total(estimates.iter().map(|it| it.cost)),
            sizes.reduce(Size::or).unwrap_or(Size::exactly(0)),
        )
    }

    fn list(&mut self, items: &[Member]) -> Estimate {
        let (cost, values) = self.each(items.iter().map(|item| item.term));
        Estimate {
            size: Some(Size::exactly(items.len() as u64)),
            members: Some(MemberSizes {
                is_list: true,
                keys: Size::exactly(1),
                values,
            }),
            ..Estimate::costing(cost.saturating_add(NEW_LIST))
        }
    }

    fn map(&mut self, entries: &[(TermId, Member)]) -> Estimate {
        let (key_cost, keys) = self.each(entries.iter().map(|(key, _)| *key));
        let (value_cost, values) = self.each(entries.iter().map(|(_, value)| value.term));
        Estimate {
            size: Some(Size::exactly(entries.len() as u64)),
            members: Some(MemberSizes {
                is_list: false,
                keys,
                values,
            }),
            ..Estimate::costing(total([key_cost, value_cost, NEW_MAP]))
        }
    }

    fn push_variable(&mut self, name: &'t str, value: &Estimate) {
        let variable = Estimate {
            size: None,
            fallback_size: value.size,
            ..*value
        };
        self.scope.push((name, variable));
    }

    fn bind(&mut self, name: &'t str, value: TermId, body: TermId) -> Estimate {
        let value = self.sized(value);
        self.push_variable(name, &value);
        let body = self.sized(body);
        self.scope.pop();
        // The server writes a binding as a loop over an empty list.
        Estimate {
            size: body.size,
            members: body.members,
            ..Estimate::costing(total([NEW_LIST, value.cost, body.cost]))
        }
    }

    fn push_loop_variables(&mut self, fold: &'t Fold, range: &Estimate) {
        let has_list_type =
            self.compiled.type_of(fold.range).constructor() == Some(Constructor::List);
        let is_list = range
            .members
            .map_or(has_list_type, |members| members.is_list);
        let keys = range.members.map(|members| members.keys);
        let values = range.members.map(|members| members.values);
        let roles = match (is_list, fold.variables.len()) {
            (true, 1) => vec![(SizeStep::Element, values)],
            (true, _) => vec![(SizeStep::Index, keys), (SizeStep::Element, values)],
            (false, _) => vec![(SizeStep::Key, keys), (SizeStep::Element, values)],
        };
        for (name, (step, size)) in fold.variables.iter().zip(roles) {
            let path = self.paths.extend(range.path, step);
            self.push_variable(
                name,
                &Estimate {
                    path,
                    size,
                    ..Estimate::default()
                },
            );
        }
    }

    fn fold(&mut self, fold: &'t Fold) -> Estimate {
        let range = self.estimate(fold.range);
        let start = self.sized(fold.start);
        let outside = self.scope.len();
        self.push_variable(ACCUMULATOR, &start);
        self.push_loop_variables(fold, &range);
        let condition = self.estimate(fold.condition);
        let step = self.estimate(fold.step);
        self.scope.truncate(outside + 1);
        let result = self.estimate(fold.result);
        self.scope.truncate(outside);

        let rounds = self.size(&range).unwrap_or(Size::UNKNOWN);
        let looping = rounds
            .most
            .saturating_mul(condition.cost.saturating_add(step.cost));
        let estimate = Estimate::costing(total([range.cost, start.cost, looping, result.cost]));
        let builds_collection = start.members.is_some();
        if builds_collection && !self.bounds.lacks(Feature::CostOfLoopResults) {
            Estimate {
                size: Some(rounds),
                members: step.members,
                ..estimate
            }
        } else {
            estimate
        }
    }
}
