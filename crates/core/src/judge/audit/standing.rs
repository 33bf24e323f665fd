//! Whether a live CRD is older or newer than the chart's.

use crate::judge::upgrade::drift::places;
use crate::model::cluster::Records;
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::{Crd, Version};
use crate::schema::{KubeVersion, diff};

#[derive(Default)]
pub struct CrdStanding {
    /// The places at which it lacks what the chart has.
    pub behind: Vec<String>,
    /// The places at which it allows more than the chart, and no earlier chart of the release explains that.
    pub ahead: Vec<String>,
    /// The worst that applying the chart's CRD does.
    pub impact: Impact,
}

impl CrdStanding {
    pub fn of(live: &Crd, installed: &Crd, records: &Records, kube: Option<KubeVersion>) -> Self {
        let differences = |other: &Crd| -> Vec<Change> {
            let mut changes = diff::compare(Some(live), Some(other), "", kube);
            // Operators set up their own conversion webhook when they start.
            changes.retain(|change| {
                change.impact > Impact::Cosmetic
                    && (change.rule != Rule::ConversionChanged || live.webhook.is_none())
            });
            changes
        };
        let changes = differences(installed);
        let mut earlier = records.earlier.iter().filter(|crd| crd.name == live.name);
        let is_from_earlier_chart =
            !changes.is_empty() && earlier.any(|crd| differences(crd).is_empty());
        let is_ahead =
            |change: &&Change| change.impact == Impact::Breaking && !is_from_earlier_chart;
        let (ahead, behind): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(is_ahead);
        // A newer CRD may have a default, a rule or a storage version of its own, and still lack nothing.
        let lacks_nothing = !ahead.is_empty()
            && behind.iter().all(|change| {
                !matches!(
                    change.rule,
                    Rule::FieldAdded | Rule::VersionAdded | Rule::EnumWidened
                )
            });
        Self {
            impact: Impact::of(&changes),
            behind: if lacks_nothing {
                Vec::new()
            } else {
                places(behind)
            },
            ahead: places(ahead),
        }
    }
}

/// Whether rewriting the objects that are stored as `version` may erase a field of theirs.
pub fn migration_may_erase(crd: &Crd, version: &str, kube: Option<KubeVersion>) -> bool {
    let (Some(from), Some(to)) = (crd.version(version), crd.storage_version()) else {
        return true;
    };
    // Only a look at the objects shows what a webhook loses.
    if crd.webhook.is_some() {
        return true;
    }
    let with_schema_of = |source: &Version| Crd {
        versions: vec![Version {
            schema: source.schema.clone(),
            ..to.clone()
        }],
        ..crd.clone()
    };
    let changes = diff::compare(
        Some(&with_schema_of(from)),
        Some(&with_schema_of(to)),
        "",
        kube,
    );
    changes
        .iter()
        .any(|change| matches!(change.rule, Rule::FieldRemoved | Rule::UnknownFieldsPruned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_is_safe_only_with_every_field_kept_and_no_webhook() {
        let webhook = "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://example.com'}}}";
        for (stored_field, conversion, may_erase) in [
            ("size", "{strategy: None}", false),
            ("width", "{strategy: None}", true),
            ("size", webhook, true),
        ] {
            let version = |name: &str, storage: bool, field: &str| {
                let schema = format!("{{type: object, properties: {{{field}: {{type: string}}}}}}");
                format!(
                    "{{name: {name}, served: true, storage: {storage}, schema: {{openAPIV3Schema: {schema}}}}}"
                )
            };
            let text = format!(
                "spec: {{conversion: {conversion}, versions: [{}, {}]}}",
                version("v1", false, stored_field),
                version("v2", true, "size")
            );
            let (crd, _) = Crd::read(crate::yaml::first_document("a.yaml", &text).unwrap());
            assert_eq!(migration_may_erase(&crd, "v1", None), may_erase, "{text}");
        }
    }
}
