//! What one expression takes from the budgets of its schema.

use crate::cel::{Bounds, Compiled, Shape, cost};
use crate::crd::Schema;

/// The most that one expression may cost, over all the values that it runs for.
pub const EXPRESSION_BUDGET: u64 = 10_000_000;
/// The most that the expressions of one version may cost together.
pub const SCHEMA_BUDGET: u64 = 100_000_000;
/// A cost above this comes from a value whose size the server does not know, and is no real figure.
pub const UNBOUNDED: u64 = u64::MAX / 100;

pub struct Charge<'a> {
    pub text: &'a str,
    /// What messages call the expression.
    pub name: String,
    pub line: u32,
    pub compiled: Compiled<'a>,
    pub shape: Shape<'a>,
    /// The nodes above it, whose lists and maps multiply its cost.
    pub above: Vec<&'a Schema>,
}

impl<'a> Charge<'a> {
    pub fn cost(&self, bounds: &Bounds<'a>) -> u64 {
        let once = cost(&self.compiled, bounds);
        once.saturating_mul(self.shape.cardinality(&self.above, bounds))
    }
}

/// One of the limits on cost.
#[derive(Clone, Copy, PartialEq)]
pub enum CostLimit {
    /// That of the charge at this index.
    Expression(usize),
    Schema,
}

impl CostLimit {
    /// The limits on this many charges.
    pub fn all(charges: usize) -> impl Iterator<Item = Self> {
        (0..charges).map(Self::Expression).chain([Self::Schema])
    }

    pub fn budget(self) -> u64 {
        match self {
            Self::Expression(_) => EXPRESSION_BUDGET,
            Self::Schema => SCHEMA_BUDGET,
        }
    }

    /// `costs` has the cost of each charge.
    pub fn spent(self, costs: &[u64]) -> u64 {
        match self {
            Self::Expression(index) => costs[index],
            Self::Schema => costs.iter().copied().fold(0, u64::saturating_add),
        }
    }

    pub fn holds(self, costs: &[u64]) -> bool {
        self.spent(costs) <= self.budget()
    }
}
