//! What in the new chart Helm or the API server would refuse.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::age::{Age, Keys};
use super::chart_diff::CrdPair;
use crate::model::chart::{Form, Operation, Shipped};
use crate::model::inventory::Inventory;
use crate::model::paths::base_name;
use crate::report::{Delivery, Finding, Level};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::assess;
use crate::schema::crd::Defect;
use crate::words;

/// The first Kubernetes that does not serve `apiextensions.k8s.io/v1beta1`.
const WITHOUT_V1BETA1: KubeVersion = KubeVersion::v1(22);

#[derive(Debug, Clone)]
pub enum Invalid {
    /// A file in `crds/` that makes `helm install` fail.
    File {
        file: String,
        defect: Defect,
        age: Age,
    },
    /// A CRD that the server refuses, with at least one defect.
    Crd {
        shipped: Shipped,
        defects: Vec<Defect>,
        age: Age,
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
    let old_files = inventory.old.defects.iter();
    let earlier: Keys = old_files
        .map(|(file, defect)| file_keys(file, defect))
        .collect();
    let mut found = Vec::new();
    for (file, defect) in &contents.defects {
        found.push(Invalid::File {
            file: file.clone(),
            defect: defect.clone(),
            age: file_keys(file, defect).age(&earlier, false),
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
    let keys = |shipped: &Shipped| crd_keys(shipped, &shipped.defects(inventory.kube));
    let earlier = match inventory.state {
        Some(_) => inventory
            .old
            .variants(&shipped.crd.name)
            .map(keys)
            .collect(),
        // Two files of CRDs have no state, and are no releases.
        None => Keys::default(),
    };
    Some(Invalid::Crd {
        shipped: shipped.clone(),
        defects,
        age: keys(shipped).age(&earlier, false),
    })
}

fn file_keys(file: &str, defect: &Defect) -> Keys {
    Keys::of(base_name(file), [&defect.message])
}

fn crd_keys(shipped: &Shipped, defects: &[Defect]) -> Keys {
    Keys::of(&shipped.crd.name, defects.iter().map(|it| &it.message))
}

/// The defects of a CRD, in words that name a bound which the release raised.
fn defects(shipped: &Shipped, inventory: &Inventory) -> Vec<Defect> {
    let alone = shipped.defects(inventory.kube);
    let Some(previous) = inventory.old.variants(&shipped.crd.name).next() else {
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

    pub fn keys(&self) -> Keys {
        match self {
            Self::File { file, defect, .. } => file_keys(file, defect),
            Self::Crd {
                shipped, defects, ..
            } => crd_keys(shipped, defects),
            Self::BackToV1beta1(shipped) => Keys::of(&shipped.crd.name, ["v1beta1"]),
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
            Self::File { age, .. } | Self::Crd { age, .. } if *age != Age::New => {
                age.told_in(finding).with_level(Level::Warning)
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
