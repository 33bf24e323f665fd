//! Holds the estimated costs of a version's expressions to the server's budgets.

use super::advice::Adviser;
use super::charge::{Charge, CostLimit, UNBOUNDED};
use super::{Assessment, Caution, CautionKind, Shortfall};
use crate::KubeVersion;
use crate::apiserver::Feature;
use crate::cel::Bounds;
use crate::crd::Version;

/// From this share of a budget, a cost is worth a warning.
const WARNING_PERCENT: u64 = 80;
/// Advice takes hundreds of estimates, so only the first few costly expressions of a version get it.
const MOST_ADVISED: usize = 8;

/// The estimates of servers before this one are modelled only in part, so none of them alone makes a defect.
const FULLY_MODELLED: KubeVersion = KubeVersion::v1(34);

/// Newest first.
const PRICINGS: [Feature; 6] = [
    Feature::CostOfNames,
    Feature::CostOfIntOrString,
    Feature::CostOfDyn,
    Feature::CostOfLibraryEquality,
    Feature::CostOfLoopResults,
    Feature::CostOfStrings,
];

pub fn check(
    charges: &[Charge],
    version: &Version,
    previous: Option<&Version>,
    found: &mut Assessment,
) {
    let mut limits: Vec<CostLimit> = CostLimit::all(charges.len()).collect();
    let modelled = found.kube.map(|kube| kube.max(FULLY_MODELLED));
    let mut costs = costs_on(charges, modelled);
    if limits.iter().all(|limit| limit.holds(&costs)) {
        older_servers(charges, found);
    }
    for (cost, on_given) in costs.iter_mut().zip(costs_on(charges, found.kube)) {
        *cost = on_given.min(*cost);
    }
    // An expression that is over its own budget explains the total.
    if (0..charges.len()).any(|index| !CostLimit::Expression(index).holds(&costs)) {
        limits.pop();
    }
    limits.retain(|limit| limit.spent(&costs) >= limit.budget() / 100 * WARNING_PERCENT);
    limits.sort_by_key(|limit| (limit.holds(&costs), line(*limit, charges, version)));

    for (position, limit) in limits.into_iter().enumerate() {
        let mut message = describe(limit, charges, &costs, version);
        if position < MOST_ADVISED {
            let previous = previous.map(|previous| &*previous.schema);
            let advice = Adviser::new(charges, &version.schema, previous, modelled).advise(limit);
            message = format!("{message}{advice}");
        }
        let line = line(limit, charges, version);
        let subject = match limit {
            CostLimit::Expression(index) => charges[index].text,
            CostLimit::Schema => &version.name,
        };
        if limit.holds(&costs) {
            let kind = CautionKind::NearBudget(limit.spent(&costs));
            found.cautions.push(Caution {
                line,
                kind,
                subject: subject.to_owned(),
                message,
            });
        } else {
            found.cel_defect(line, subject, message);
        }
    }
}

fn costs_on(charges: &[Charge], kube: Option<KubeVersion>) -> Vec<u64> {
    charges
        .iter()
        .map(|charge| charge.cost(&Bounds::on(kube)))
        .collect()
}

fn line(limit: CostLimit, charges: &[Charge], version: &Version) -> u32 {
    match limit {
        CostLimit::Expression(index) => charges[index].line,
        CostLimit::Schema => version.schema.lines.start,
    }
}

/// Finds the newest server whose cruder estimate is over a budget.
fn older_servers(charges: &[Charge], found: &mut Assessment) {
    for feature in PRICINGS {
        let costs = costs_on(charges, Some(feature.since().previous()));
        let is_over = CostLimit::all(charges.len()).any(|limit| !limit.holds(&costs));
        if is_over
            && let Some((dearest, _)) = charges.iter().zip(costs).max_by_key(|(_, cost)| *cost)
        {
            return found.require(feature, Shortfall::TooCostly, dearest.line);
        }
    }
}

fn describe(limit: CostLimit, charges: &[Charge], costs: &[u64], version: &Version) -> String {
    let subject = match limit {
        CostLimit::Expression(index) => format!("{} has", charges[index].name),
        CostLimit::Schema => format!("the rules of {} together have", version.name),
    };
    let spent = limit.spent(costs);
    let budget = grouped(limit.budget());
    if spent > UNBOUNDED {
        format!("{subject} an estimated cost without bound, over the budget of {budget}")
    } else if limit.holds(costs) {
        let percent = spent * 100 / limit.budget();
        format!(
            "{subject} an estimated cost of {}, {percent}% of the budget of {budget}",
            grouped(spent)
        )
    } else {
        format!(
            "{subject} an estimated cost of {}, over the budget of {budget}",
            grouped(spent)
        )
    }
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}
