//! Says which bound makes an expression costly, and how large that bound can be.

use std::cmp::Reverse;

use super::charge::{Charge, CostLimit, UNBOUNDED};
use crate::KubeVersion;
use crate::cel::Bounds;
use crate::crd::{Schema, SchemaPath};

/// No value in a request has more bytes, items or entries, so a larger bound means nothing.
const LARGEST_BOUND: u64 = 3 << 20;
const MOST_TRIED: usize = 12;
const MOST_NAMED: usize = 3;

const UNKNOWN_SIZE: &str = ": the server knows no size for one of its values, as for a result of `string()`, \
    `format()` or `orValue()`";
const IMPLIED_METADATA: &str = ": a bound on a field of the resource itself counts only if the schema declares all \
    of `apiVersion`, `kind`, `metadata.name` and `metadata.generateName`";

pub struct Adviser<'c, 'a> {
    charges: &'c [Charge<'a>],
    /// For each charge, its cost and the nodes whose bounds that depends on.
    estimates: Vec<(u64, Vec<&'a Schema>)>,
    root: &'a Schema,
    previous: Option<&'c Schema>,
    kube: Option<KubeVersion>,
}

/// A bound that a cost depends on.
struct CostBound<'a> {
    node: &'a Schema,
    path: SchemaPath,
    keyword: &'static str,
    value: Option<u64>,
    /// Its value in the previous form of the CRD, if it has since been raised or removed.
    was: Option<u64>,
}

impl<'c, 'a> Adviser<'c, 'a> {
    pub fn new(
        charges: &'c [Charge<'a>],
        root: &'a Schema,
        previous: Option<&'c Schema>,
        kube: Option<KubeVersion>,
    ) -> Self {
        let estimate = |charge: &Charge<'a>| {
            let bounds = Bounds::on(kube);
            (charge.cost(&bounds), bounds.asked())
        };
        Self {
            charges,
            estimates: charges.iter().map(estimate).collect(),
            root,
            previous,
            kube,
        }
    }

    /// The end of a sentence about a limit that is reached or nearly so.
    pub fn advise(&self, limit: CostLimit) -> String {
        let cost_bounds = self.cost_bounds(limit);
        let mut cures = Vec::new();
        for cost_bound in &cost_bounds {
            if cures.len() < MOST_NAMED
                && let Some(largest) = self.largest_fit(limit, &[cost_bound.node])
            {
                cures.push(cost_bound.cure(largest));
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
        let missing: Vec<&CostBound> = cost_bounds
            .iter()
            .filter(|cost_bound| cost_bound.value.is_none())
            .collect();
        for together in [missing, cost_bounds.iter().collect()] {
            let nodes: Vec<&Schema> = together.iter().map(|cost_bound| cost_bound.node).collect();
            if let Some(largest) = self.largest_fit(limit, &nodes) {
                let names = together
                    .iter()
                    .map(|cost_bound| format!("`{}` on {}", cost_bound.keyword, cost_bound.path));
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
            UNKNOWN_SIZE.to_owned()
        } else if asked.any(|node| SchemaPath::between(self.root, node).is_none()) {
            IMPLIED_METADATA.to_owned()
        } else {
            ": no bound is enough".to_owned()
        }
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
    fn cost_bounds(&self, limit: CostLimit) -> Vec<CostBound<'a>> {
        let mut cost_bounds: Vec<CostBound> = Vec::new();
        for node in self
            .estimates_of(limit)
            .into_iter()
            .flat_map(|(_, nodes)| nodes)
        {
            if cost_bounds.len() < MOST_TRIED
                && !cost_bounds.iter().any(|it| std::ptr::eq(it.node, *node))
            {
                cost_bounds.extend(self.cost_bound(node));
            }
        }
        cost_bounds.sort_by_key(|cost_bound| {
            (
                cost_bound.was.is_none(),
                cost_bound.value.is_some(),
                Reverse(cost_bound.value),
            )
        });
        cost_bounds
    }

    /// `None` for a field that the schema does not declare, as the name in `metadata` need not be.
    fn cost_bound(&self, node: &'a Schema) -> Option<CostBound<'a>> {
        let path = SchemaPath::between(self.root, node)?;
        let previous = self.previous.and_then(|root| path.get(root));
        let (keyword, value) = node.upper_bound();
        let was = previous.and_then(|schema| schema.upper_bound().1);
        let was = was.filter(|was| value.is_none_or(|value| value > *was));
        Some(CostBound {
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
                charge
                    .cost(&Bounds::on(self.kube).supposing(nodes.iter().map(|node| (*node, bound))))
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

impl CostBound<'_> {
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
