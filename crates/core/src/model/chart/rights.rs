//! What a release lets one of its service accounts do to CRDs.

use super::resource::{Resource, members};
use crate::yaml::Json;

/// The rules on CRDs in the cluster roles that an account is bound to.
pub struct CrdRights<'a>(Vec<&'a Json>);

fn lists(list: &Json, wanted: &str) -> bool {
    members(list).any(|name| name == wanted || name == "*")
}

impl<'a> CrdRights<'a> {
    /// `None` if the account seems to get rights from outside `release`.
    pub fn of(account: &str, release: &'a [Resource]) -> Option<Self> {
        // A group or a user of this name may stand for the account.
        let is_account = |subject: &Json| {
            let name = subject["name"].as_str().unwrap_or_default();
            name == account || name.starts_with("system:")
        };
        let of_kind = |kind| release.iter().filter(move |it| it.kind == kind);
        let mut roles = Vec::new();
        for binding in of_kind("ClusterRoleBinding") {
            if members(&binding.body["subjects"]).any(is_account) {
                let name = &binding.body["roleRef"]["name"];
                roles.push(of_kind("ClusterRole").find(|role| *name == *role.name)?);
            }
        }
        let is_aggregated = |role: &&Resource| !role.body["aggregationRule"].is_null();
        if (roles.is_empty() && account != "default") || roles.iter().any(is_aggregated) {
            return None;
        }
        let rules = roles.iter().flat_map(|role| members(&role.body["rules"]));
        let is_on_crds = |rule: &&Json| {
            lists(&rule["apiGroups"], "apiextensions.k8s.io")
                && lists(&rule["resources"], "customresourcedefinitions")
        };
        Some(Self(rules.filter(is_on_crds).collect()))
    }

    /// Whether it may create the CRD of this name.
    pub fn may_create(&self, crd: &str) -> bool {
        self.allows("create", crd)
    }

    /// Whether it may change the CRD of this name.
    pub fn may_change(&self, crd: &str) -> bool {
        self.allows("patch", crd) || self.allows("update", crd)
    }

    fn allows(&self, verb: &str, crd: &str) -> bool {
        self.0.iter().any(|rule| {
            let mut names = members(&rule["resourceNames"]).peekable();
            lists(&rule["verbs"], verb) && (names.peek().is_none() || names.any(|name| name == crd))
        })
    }
}
