//! What a server takes only just, or only from some version of Kubernetes on.

use std::ops::Range;
use std::sync::Arc;

use super::age::{Age, Keys};
use crate::model::chart::{Form, Shipped, VersionRange};
use crate::model::inventory::Inventory;
use crate::report::{Finding, Level};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::{
    Assessment, Caution, CautionKind, Feature, Requirement, Shortfall, assess,
};
use crate::version::Version;
use crate::words;

#[derive(Debug, Clone)]
pub enum ServerHazard {
    /// A rule is near its budget or was not checked. One that the release made dearer is new.
    Rule {
        shipped: Shipped,
        caution: Caution,
        age: Age,
    },
    Floor(Floor),
}

/// The release needs a newer Kubernetes than one that it is meant for.
#[derive(Debug, Clone)]
pub struct Floor {
    /// The first CRD with the requirement.
    shipped: Shipped,
    requirement: Requirement,
    /// How many other CRDs need as new a version.
    others: usize,
    too_old: TooOld,
}

#[derive(Debug, Clone)]
enum TooOld {
    /// The version given, or that of the cluster.
    Given(KubeVersion),
    /// The lowest version that the chart's `kubeVersion` allows.
    Allowed { range: String, lowest: KubeVersion },
    /// The chart has no `kubeVersion`, and so claims to install on every server.
    Unstated,
    /// The last release allowed it, and the `kubeVersion` of this one no longer does.
    RuledOut,
}

pub fn hazards(inventory: &Inventory) -> Vec<ServerHazard> {
    let kube = inventory.kube;
    let is_unchanged = |new: &Shipped| inventory.old.crds.iter().any(|old| old.crd == new.crd);
    let mut assessed = Vec::new();
    for new in &inventory.new.crds {
        // A CRD that is refused has a graver finding.
        if new.form == Form::TemplateText || !new.defects(kube).is_empty() {
            continue;
        }
        let mut assessment = new.assessment(kube);
        let is_plain = assessment.cautions.is_empty() && assessment.requirements.is_empty();
        // One that is as before can only be too new for a version given.
        if is_plain || (kube.is_none() && is_unchanged(new)) {
            continue;
        }
        // The previous form serves only to word a caution.
        if !assessment.cautions.is_empty()
            && let Some(previous) = inventory.old.variants(&new.crd.name).next()
        {
            assessment = Arc::new(assess(&new.crd, Some(&previous.crd), kube));
        }
        assessed.push((new, assessment));
    }

    let mut hazards = Vec::new();
    for (shipped, assessment) in &assessed {
        for caution in &assessment.cautions {
            let earlier = inventory.old.variants(&shipped.crd.name).map(|old| {
                let cautions = &old.assessment(kube).cautions;
                Keys::from_iter(cautions.iter().map(|caution| caution_keys(old, caution)))
            });
            hazards.push(ServerHazard::Rule {
                shipped: (*shipped).clone(),
                caution: caution.clone(),
                age: caution_keys(shipped, caution).age(&earlier.collect(), false),
            });
        }
    }
    let was_needed = |new: &Requirement| {
        let implies_it = |old: &Requirement| {
            old.feature.since() >= new.feature.since() && (refuses(old) || !refuses(new))
        };
        let mut earlier = inventory.old.crds.iter();
        earlier.any(|old| old.assessment(kube).requirements.iter().any(implies_it))
    };
    hazards.extend(
        floors(&assessed, inventory, was_needed)
            .into_iter()
            .map(ServerHazard::Floor),
    );
    hazards
}

pub fn caution_keys(shipped: &Shipped, caution: &Caution) -> Keys {
    let (rule, cost) = match caution.kind {
        CautionKind::NearBudget(cost) => (Rule::CelCostNearBudget, cost),
        CautionKind::Unchecked => (Rule::CelUnchecked, 0),
    };
    Keys::weighing(
        &shipped.crd.name,
        format!("{rule} {}", caution.subject),
        cost,
    )
}

fn refuses(requirement: &Requirement) -> bool {
    requirement.shortfall != Shortfall::Dropped
}

/// The version below which the CRDs are refused, and if that is higher, the one below which they lose something.
fn floors(
    assessed: &[(&Shipped, Arc<Assessment>)],
    inventory: &Inventory,
    was_needed: impl Fn(&Requirement) -> bool,
) -> Vec<Floor> {
    let mut floors: Vec<Floor> = Vec::new();
    for is_refusal in [true, false] {
        let mut unmet = Vec::new();
        for (shipped, assessment) in assessed {
            let of_kind = assessment
                .requirements
                .iter()
                .filter(|it| refuses(it) == is_refusal);
            let mut with_server =
                of_kind.filter_map(|it| Some((*shipped, *it, too_old(it, inventory)?)));
            unmet.extend(with_server.next());
        }
        let Some(since) = unmet.iter().map(|(_, it, _)| it.feature.since()).max() else {
            continue;
        };
        unmet.retain(|(_, it, _)| it.feature.since() == since);
        unmet.dedup_by_key(|(shipped, ..)| &shipped.crd.name);
        let others = unmet.len() - 1;
        let (shipped, requirement, too_old) = unmet.swap_remove(0);
        // Nothing else tells that the very server in question refuses a CRD for its cost.
        let is_refused_here = is_refusal && matches!(too_old, TooOld::Given(_));
        let is_implied = floors.iter().any(|floor| floor.since() >= since);
        if !is_implied && (is_refused_here || !was_needed(&requirement)) {
            floors.push(Floor {
                shipped: shipped.clone(),
                requirement,
                others,
                too_old,
            });
        }
    }
    floors
}

/// A server that the chart is meant for, and that falls short of a requirement.
fn too_old(requirement: &Requirement, inventory: &Inventory) -> Option<TooOld> {
    // A server from before CEL refuses no rule: it drops them all.
    let oldest = if refuses(requirement) {
        Feature::Rules.since()
    } else {
        KubeVersion::v1(0)
    };
    let affected = oldest..requirement.feature.since();
    if let Some(given) = inventory.kube
        && affected.contains(&given)
    {
        return Some(TooOld::Given(given));
    }
    let Some(range) = &inventory.kube_version_range else {
        let is_unstated = inventory.kube.is_none() && refuses(requirement);
        return is_unstated.then_some(TooOld::Unstated);
    };
    if let Some(lowest) = lowest_allowed(range, &affected) {
        return Some(TooOld::Allowed {
            range: range.clone(),
            lowest,
        });
    }
    let old_range = inventory.old_kube_version_range.as_deref().unwrap_or("*");
    let was_allowed = inventory.state.is_some() && lowest_allowed(old_range, &affected).is_some();
    was_allowed.then_some(TooOld::RuledOut)
}

fn lowest_allowed(range: &str, among: &Range<KubeVersion>) -> Option<KubeVersion> {
    let range = VersionRange::parse(range);
    // The first patch and a late one stand for all of a minor release.
    let is_allowed = |minor: &u64| {
        [0, 99]
            .iter()
            .any(|patch| range.matches(&Version::new(1, *minor, *patch)))
    };
    let mut allowed = (0..100).filter(is_allowed).map(KubeVersion::v1);
    allowed.find(|version| among.contains(version))
}

impl ServerHazard {
    pub fn shipped(&self) -> &Shipped {
        match self {
            Self::Rule { shipped, .. } | Self::Floor(Floor { shipped, .. }) => shipped,
        }
    }

    pub fn finding(&self) -> Finding {
        let Shipped { crd, file, .. } = self.shipped();
        let (finding, line) = match self {
            Self::Rule { caution, age, .. } => {
                let rule = match caution.kind {
                    CautionKind::NearBudget(_) => Rule::CelCostNearBudget,
                    CautionKind::Unchecked => Rule::CelUnchecked,
                };
                let finding = Finding::new(rule, format!("in {}, {}", crd.name, caution.message));
                (
                    if *age == Age::New {
                        finding
                    } else {
                        finding.with_level(Level::Note)
                    },
                    caution.line,
                )
            }
            Self::Floor(floor) => (floor.finding(), floor.requirement.line),
        };
        finding.at(file, line).about(&crd.name)
    }
}

impl Floor {
    pub fn since(&self) -> KubeVersion {
        self.requirement.feature.since()
    }

    /// What users are told, as a sentence without its full stop.
    pub fn sentence(&self) -> String {
        let name = &self.shipped.crd.name;
        let subject = match self.others {
            0 => format!("{name} needs"),
            others => format!("{name} and {} need", words::count(others, "other CRD")),
        };
        let effect = match self.requirement.shortfall {
            Shortfall::Refused => "refuses the CRD",
            Shortfall::TooCostly => "estimates a cost over the budget, and refuses the CRD",
            Shortfall::Dropped => "ignores that",
        };
        format!(
            "{subject} Kubernetes {} for {}; an older server {effect}",
            self.since(),
            self.requirement.feature
        )
    }

    fn finding(&self) -> Finding {
        let finding = |meant_for: &str| {
            Finding::new(
                Rule::KubernetesTooOld,
                format!("{}, and {meant_for}", self.sentence()),
            )
        };
        let since = self.since();
        let help = format!(
            "set `kubeVersion: \">= {since}.0-0\"` in Chart.yaml, or do without the feature"
        );
        match &self.too_old {
            TooOld::Given(given) => finding(&format!("this check is for {given}")).help(help),
            TooOld::Allowed { range, lowest } => {
                let finding = finding(&format!("`kubeVersion: {range}` allows {lowest}"));
                // A server that ignores a rule only takes more, which is no reason to rule it out.
                if refuses(&self.requirement)
                    || self.requirement.feature == Feature::SelectableFields
                {
                    finding.help(help)
                } else {
                    finding.with_level(Level::Note)
                }
            }
            TooOld::Unstated => finding("the chart has no `kubeVersion`").help(help),
            TooOld::RuledOut => finding("`kubeVersion` now rules such a server out")
                .help("tell users in the upgrade note")
                .with_level(Level::Note),
        }
    }
}
