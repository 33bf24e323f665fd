//! Roles that name each of the chart's kinds, and were not told of a new one.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Fault, FaultKind};
use crate::model::chart::{Contents, Resource, members};
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// The CRDs of one API group.
#[derive(Default)]
struct GroupKinds<'a> {
    former: Vec<&'a Crd>,
    added: Vec<&'a Crd>,
}

pub fn lacking_new_crds(old: &Contents, new: &Contents) -> Vec<Fault> {
    // A role that was not rendered may be the one that has the kind.
    if !new.left_out.is_empty() {
        return Vec::new();
    }
    let mut groups = BTreeMap::<&str, GroupKinds>::new();
    for shipped in new.enabled_crds() {
        let kinds = groups.entry(&shipped.crd.group).or_default();
        if old.enabled_crd(&shipped.crd.name).is_some() {
            kinds.former.push(&shipped.crd);
        } else {
            kinds.added.push(&shipped.crd);
        }
    }
    groups.retain(|_, kinds| !kinds.former.is_empty() && !kinds.added.is_empty());
    let roles: Vec<&Resource> = new
        .resources
        .iter()
        .filter(|resource| matches!(resource.kind.as_str(), "Role" | "ClusterRole"))
        .collect();
    let mut faults = Vec::new();
    for role in roles.iter().filter(|role| !role.is_hook()) {
        let mut lacking = BTreeSet::new();
        for kinds in groups
            .values()
            .filter(|kinds| kinds.former.iter().all(|crd| grants(role, crd)))
        {
            // Naming one kind shows no wish to name them all, unless no role at all has the new one.
            let may_supply =
                |other: &Resource| kinds.former.len() == 1 || serve_the_same(role, other, new);
            for crd in &kinds.added {
                let can_grant = role.kind == "ClusterRole" || crd.namespaced;
                if can_grant
                    && !roles
                        .iter()
                        .any(|other| grants(other, crd) && may_supply(other))
                {
                    lacking.insert(crd.name.clone());
                }
            }
        }
        if !lacking.is_empty() {
            faults.push(Fault::of_resource(
                FaultKind::RoleLacks(lacking.into_iter().collect()),
                role,
            ));
        }
    }
    faults
}

fn grants(role: &Resource, crd: &Crd) -> bool {
    let lists = |list: &Json, wanted: &str| members(list).any(|name| name == wanted || name == "*");
    members(&role.body["rules"]).any(|rule| {
        lists(&rule["apiGroups"], &crd.group) && lists(&rule["resources"], &crd.names.plural)
    })
}

/// Whether two roles are one, or give their rights to the same account or to the same aggregated role.
fn serve_the_same(role: &Resource, other: &Resource, chart: &Contents) -> bool {
    std::ptr::eq(role, other) || !audience(role, chart).is_disjoint(&audience(other, chart))
}

/// The names of the subjects that a role is bound to, and the labels by which it is aggregated.
fn audience<'a>(role: &'a Resource, chart: &'a Contents) -> BTreeSet<&'a str> {
    let binds_it = |binding: &&Resource| {
        binding.body["roleRef"]["kind"] == role.kind.as_str()
            && binding.body["roleRef"]["name"] == role.name.as_str()
    };
    let subjects = chart
        .resources
        .iter()
        .filter(binds_it)
        .flat_map(|binding| members(&binding.body["subjects"]));
    let labels = role.body["metadata"]["labels"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.as_str());
    subjects
        .filter_map(|subject| subject["name"].as_str())
        .chain(labels.filter(|key| key.contains("aggregate")))
        .collect()
}
