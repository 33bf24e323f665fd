//! What in the new chart Helm or the API server would refuse.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::chart_diff::CrdPair;
use crate::model::chart::{Form, Operation, Shipped};
use crate::model::inventory::Inventory;
use crate::report::{Delivery, Finding, Level};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::assess;
use crate::schema::crd::Defect;
use crate::words;

/// The first Kubernetes that does not serve `apiextensions.k8s.io/v1beta1`.
const WITHOUT_V1BETA1: KubeVersion = KubeVersion::v1(22);

/// `is_old` says that the last release had the fault too.
#[derive(Debug, Clone)]
pub enum Invalid {
    /// A file in `crds/` that makes `helm install` fail.
    File {
        file: String,
        defect: Defect,
        is_old: bool,
    },
    /// A CRD that the server refuses, with at least one defect.
    Crd {
        shipped: Shipped,
        defects: Vec<Defect>,
        is_old: bool,
    },
    /// A CRD that was v1 and is v1beta1 again. One that has always been v1beta1 is for old clusters.
    BackToV1beta1(Shipped),
}

/// Which clients fail on something invalid in an upgrade.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FailsWith {
    /// A Helm upgrade does not send it.
    Nothing,
    /// It has only unknown keys, which the server drops unless it is asked to be strict.
    StrictClient,
    AnyClient,
}

/// The invalid files and CRDs of a chart. A fault that several variants share is listed once.
pub fn check(inventory: &Inventory) -> Vec<Invalid> {
    let contents = &inventory.new;
    let mut found = Vec::new();
    for (file, defect) in &contents.defects {
        found.push(Invalid::File {
            file: file.clone(),
            defect: defect.clone(),
            is_old: file_had(file, defect, inventory),
        });
    }
    // The text of a template that no values rendered has placeholders in it, and is not what a server would get.
    let rendered = contents
        .crds
        .par_iter()
        .with_max_len(1)
        .filter(|shipped| shipped.form != Form::TemplateText);
    found.par_extend(rendered.filter_map(|shipped| of_crd(shipped, inventory)));
    let mut seen = BTreeSet::new();
    found.retain(|invalid| {
        let finding = invalid.finding();
        seen.insert((finding.file, finding.message))
    });
    found
}

fn of_crd(shipped: &Shipped, inventory: &Inventory) -> Option<Invalid> {
    let defects = defects(shipped, inventory);
    if defects.is_empty() {
        return None;
    }
    Some(Invalid::Crd {
        shipped: shipped.clone(),
        defects,
        is_old: crd_had_defects(shipped, inventory),
    })
}

fn file_had(file: &str, defect: &Defect, inventory: &Inventory) -> bool {
    let name = file.rsplit('/').next();
    let mut earlier = inventory.old.defects.iter();
    earlier
        .any(|(old_file, old)| old_file.rsplit('/').next() == name && old.message == defect.message)
}

/// Whether the last release had each defect of a CRD, as often.
fn crd_had_defects(shipped: &Shipped, inventory: &Inventory) -> bool {
    let messages = |shipped: &Shipped| {
        let mut counts = BTreeMap::<String, usize>::new();
        for defect in shipped.defects(inventory.kube) {
            *counts.entry(defect.message).or_default() += 1;
        }
        counts
    };
    let now = messages(shipped);
    let has_all = |old: &Shipped| {
        let before = messages(old);
        now.iter()
            .all(|(message, count)| before.get(message) >= Some(count))
    };
    // Two files of CRDs have no state, and are no releases.
    let mut earlier = inventory.old.crds.iter();
    inventory.state.is_some() && earlier.any(|old| old.crd.name == shipped.crd.name && has_all(old))
}

/// The defects of a CRD, in words that name a bound which the release raised.
fn defects(shipped: &Shipped, inventory: &Inventory) -> Vec<Defect> {
    let alone = shipped.defects(inventory.kube);
    let previous = inventory
        .old
        .crds
        .iter()
        .find(|old| old.crd.name == shipped.crd.name);
    let Some(previous) = previous else {
        return alone;
    };
    if alone.is_empty() {
        return alone;
    }
    let reworded = assess(&shipped.crd, Some(&previous.crd), inventory.kube).defects;
    // The two lists differ in more than words if the CRD was not read whole.
    let lines = |defects: &[Defect]| Vec::from_iter(defects.iter().map(|defect| defect.line));
    if lines(&reworded) == lines(&alone) {
        reworded
    } else {
        alone
    }
}

pub fn back_to_v1beta1(pair: &CrdPair, kube: Option<KubeVersion>) -> Option<Invalid> {
    let (old, new) = pair.old.zip(pair.new)?;
    let is_gone = kube.is_none_or(|kube| kube >= WITHOUT_V1BETA1);
    (is_gone && new.source.legacy_api && !old.source.legacy_api)
        .then(|| Invalid::BackToV1beta1(new.clone()))
}

impl Invalid {
    /// The CRD, unless the fault is in a file that holds none.
    pub fn shipped(&self) -> Option<&Shipped> {
        match self {
            Self::File { .. } => None,
            Self::Crd { shipped, .. } | Self::BackToV1beta1(shipped) => Some(shipped),
        }
    }

    pub fn fails_with(&self) -> FailsWith {
        let is_sent = |shipped: &Shipped| {
            shipped.delivery == Delivery::Template || shipped.is_hook_of(Operation::Upgrade)
        };
        match self {
            _ if !self.shipped().is_some_and(is_sent) => FailsWith::Nothing,
            Self::Crd { defects, .. } if defects.iter().all(|defect| defect.is_unknown_key) => {
                FailsWith::StrictClient
            }
            _ => FailsWith::AnyClient,
        }
    }

    /// A fault that the last release had too does not fail the check.
    pub fn finding(&self) -> Finding {
        let finding = self.as_error();
        match self {
            Self::File { is_old: true, .. } | Self::Crd { is_old: true, .. } => {
                let message = format!("{} (as in the last release)", finding.message);
                Finding { message, ..finding }.with_level(Level::Warning)
            }
            _ => finding,
        }
    }

    fn as_error(&self) -> Finding {
        match self {
            Self::File { file, defect, .. } => {
                Finding::new(Rule::CrdInvalid, &defect.message).at(file, defect.line)
            }
            Self::Crd {
                shipped, defects, ..
            } => {
                let first = defects.first();
                let cause = first.map_or("", |first| &first.message);
                let mut message =
                    format!("the API server would refuse {}: {cause}", shipped.crd.name);
                if defects.len() > 1 {
                    message += &format!(" (and {})", words::count(defects.len() - 1, "more fault"));
                }
                Finding::new(Rule::CrdInvalid, message)
                    .at(&shipped.file, first.map(|first| first.line))
                    .about(&shipped.crd.name)
            }
            Self::BackToV1beta1(shipped) => {
                let name = &shipped.crd.name;
                let message = format!(
                    "{name} goes back to apiextensions.k8s.io/v1beta1, which is not served from Kubernetes {WITHOUT_V1BETA1}"
                );
                Finding::new(Rule::CrdInvalid, message)
                    .at(&shipped.file, shipped.crd.lines.start)
                    .about(name)
            }
        }
    }
}
