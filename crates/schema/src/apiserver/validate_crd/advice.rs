//! Says which bound makes an expression costly, and how large that bound can be.

use std::cmp::Reverse;

use super::charge::{Charge, CostLimit, UNBOUNDED};
use crate::apiserver::Hop;
use crate::apiserver::compile::Bounds;
use crate::crd::Schema;

/// No value in a request has more bytes, items or entries, so a larger bound means nothing.
const LARGEST_BOUND: u64 = 3 << 20;
const MOST_TRIED: usize = 12;
const MOST_NAMED: usize = 3;

pub struct Adviser<'c, 'a> {
    charges: &'c [Charge<'a>],
    /// For each charge, its cost and the nodes whose bounds that depends on.
    estimates: Vec<(u64, Vec<&'a Schema>)>,
    root: &'a Schema,
    previous: Option<&'c Schema>,
}

/// A bound that a cost depends on.
struct Lever<'a> {
    node: &'a Schema,
    path: String,
    keyword: &'static str,
    value: Option<u64>,
    /// Its value in the previous form of the CRD, if it has since been raised or removed.
    was: Option<u64>,
}

impl<'c, 'a> Adviser<'c, 'a> {
    pub fn new(charges: &'c [Charge<'a>], root: &'a Schema, previous: Option<&'c Schema>) -> Self {
        let estimate = |charge: &Charge<'a>| {
            let bounds = Bounds::default();
            (charge.cost(&bounds), bounds.asked())
        };
        Self {
            charges,
            estimates: charges.iter().map(estimate).collect(),
            root,
            previous,
        }
    }

    /// The end of a sentence about a limit that is reached or nearly so.
    pub fn advise(&self, limit: CostLimit) -> String {
        let levers = self.levers(limit);
        let mut cures = Vec::new();
        for lever in &levers {
            if cures.len() < MOST_NAMED
                && let Some(largest) = self.largest_fit(limit, &[lever.node])
            {
                cures.push(lever.cure(largest));
            }
        }
        if !cures.is_empty() {
            return format!(": {}", cures.join("; or "));
        }
        let costs: Vec<u64> = self.estimates.iter().map(|(cost, _)| *cost).collect();
        if limit.holds(&costs) {
            return String::new();
        }
        // No one bound is enough.
        let missing: Vec<&Lever> = levers
            .iter()
            .filter(|lever| lever.value.is_none())
            .collect();
        for together in [missing, levers.iter().collect()] {
            let nodes: Vec<&Schema> = together.iter().map(|lever| lever.node).collect();
            if let Some(largest) = self.largest_fit(limit, &nodes) {
                let names = together
                    .iter()
                    .map(|lever| format!("`{}` on {}", lever.keyword, lever.path));
                return format!(
                    ": it fits with {}, each at most {largest}",
                    Vec::from_iter(names).join(" and ")
                );
            }
        }
        let mut asked = self
            .estimates_of(limit)
            .into_iter()
            .flat_map(|(_, nodes)| nodes);
        if limit.spent(&costs) > UNBOUNDED {
": the server knows no size for one of its values, as for a result of `string()`, `format()` or `orValue()`"
} else if asked.any(|node| hops_up(self.root, node).is_none()) {
": a bound on a field of the resource itself counts only if the schema declares all of `apiVersion`, `kind`, `metadata.name` and `metadata.generateName`"
} else { ": no bound is enough" }.to_owned()
    }

    /// The estimates that count towards a limit, dearest first.
    fn estimates_of(&self, limit: CostLimit) -> Vec<&(u64, Vec<&'a Schema>)> {
        let mut estimates: Vec<_> = match limit {
            CostLimit::Expression(index) => vec![&self.estimates[index]],
            CostLimit::Schema => self.estimates.iter().collect(),
        };
        estimates.sort_by_key(|(cost, _)| Reverse(*cost));
        estimates
    }

    /// Those that were raised or removed come first, then those that are missing.
    fn levers(&self, limit: CostLimit) -> Vec<Lever<'a>> {
        let mut levers: Vec<Lever> = Vec::new();
        for node in self
            .estimates_of(limit)
            .into_iter()
            .flat_map(|(_, nodes)| nodes)
        {
            if levers.len() < MOST_TRIED && !levers.iter().any(|it| std::ptr::eq(it.node, *node)) {
                levers.extend(self.lever(node));
            }
        }
        levers.sort_by_key(|lever| {
            (
                lever.was.is_none(),
                lever.value.is_some(),
                Reverse(lever.value),
            )
        });
        levers
    }

    /// `None` for a field that the schema does not declare, as the name in `metadata` need not be.
    fn lever(&self, node: &'a Schema) -> Option<Lever<'a>> {
        let mut path = String::new();
        let mut previous = self.previous;
        for hop in hops_up(self.root, node)?.iter().rev() {
            match hop {
                Hop::Field(name) => path += &format!(".{name}"),
                Hop::Item => path += "[]",
                Hop::Value => path += ".*",
            }
            previous = previous.and_then(|schema| match hop {
                Hop::Field(name) => schema.property(name),
                Hop::Item => schema.items.as_deref(),
                Hop::Value => schema.values(),
            });
        }
        let (keyword, value) = node.upper_bound();
        let was = previous.and_then(|schema| schema.upper_bound().1);
        let was = was.filter(|was| value.is_none_or(|value| value > *was));
        Some(Lever {
            node,
            path,
            keyword,
            value,
            was,
        })
    }

    fn costs_supposing(&self, nodes: &[&'a Schema], bound: u64) -> Vec<u64> {
        let is_changed = |asked: &&Schema| nodes.iter().any(|node| std::ptr::eq(*node, *asked));
        let cost = |(charge, (cost, asked)): (&Charge<'a>, &(u64, Vec<&Schema>))| {
            if asked.iter().any(is_changed) {
                charge.cost(&Bounds::supposing(nodes, bound))
            } else {
                *cost
            }
        };
        self.charges.iter().zip(&self.estimates).map(cost).collect()
    }

    /// The largest bound on `nodes` under which `limit` holds, and every other limit that these bounds can keep.
    fn largest_fit(&self, limit: CostLimit, nodes: &[&'a Schema]) -> Option<u64> {
        let lowest = self.costs_supposing(nodes, 1);
        if !limit.holds(&lowest) || limit.holds(&self.costs_supposing(nodes, LARGEST_BOUND)) {
            return None;
        }
        let kept: Vec<CostLimit> = CostLimit::all(self.charges.len())
            .filter(|limit| limit.holds(&lowest))
            .collect();
        let mut fitting = 1;
        let mut too_large = LARGEST_BOUND;
        while fitting + 1 < too_large {
            let middle = fitting.midpoint(too_large);
            let costs = self.costs_supposing(nodes, middle);
            if kept.iter().all(|limit| limit.holds(&costs)) {
                fitting = middle;
            } else {
                too_large = middle;
            }
        }
        Some(fitting)
    }
}

impl Lever<'_> {
    fn cure(&self, largest: u64) -> String {
        let Self { path, keyword, .. } = self;
        let state = match (self.value, self.was) {
            (Some(value), Some(was)) => {
                format!("`{keyword}` on {path} was raised from {was} to {value}")
            }
            (Some(value), None) => format!("`{keyword}` on {path} is {value}"),
            (None, Some(was)) => format!("`{keyword}: {was}` was removed from {path}"),
            (None, None) => format!("{path} has no `{keyword}`"),
        };
        format!("{state}, and at most {largest} fits")
    }
}

/// The way from `root` down to `node`, last hop first.
fn hops_up(root: &Schema, node: &Schema) -> Option<Vec<Hop>> {
    if std::ptr::eq(root, node) {
        return Some(Vec::new());
    }
    let via = |child: &Schema, hop: &dyn Fn() -> Hop| {
        let mut hops = hops_up(child, node)?;
        hops.push(hop());
        Some(hops)
    };
    let mut fields = root.properties.iter();
    fields
        .find_map(|(name, child)| via(child, &|| Hop::Field(name.clone())))
        .or_else(|| via(root.items.as_deref()?, &|| Hop::Item))
        .or_else(|| via(root.values()?, &|| Hop::Value))
}
