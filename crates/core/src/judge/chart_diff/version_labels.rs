//! Differences that every release has: its own version in a CRD, and a freshly generated certificate.

use std::collections::BTreeMap;

use crate::model::chart::Metadata;
use crate::report::{Change, Impact};
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// Each version of the old release, with what it has become. Longer ones come first.
#[derive(Debug, Default)]
pub struct VersionLabels(Vec<(String, String)>);

impl VersionLabels {
    /// `released` are the versions under which the two were published, where that is known.
    pub fn of_charts(old: &Metadata, new: &Metadata, released: Option<(&str, &str)>) -> Self {
        let mut versions = vec![
            (old.version.as_str(), new.version.as_str()),
            (&old.app_version, &new.app_version),
        ];
        versions.extend(released);
        Self::of_versions(&versions)
    }

    /// From each version of the old release, the chart's or the app's, and that of the new one.
    pub fn of_versions(versions: &[(&str, &str)]) -> Self {
        let bare = |version: &str| version.trim_start_matches('v').to_owned();
        // Links to documentation leave the patch number out, and labels cannot hold a `+`.
        let series = |version: &str| {
            bare(version)
                .split('.')
                .take(2)
                .collect::<Vec<_>>()
                .join(".")
        };
        let label = |version: &str| bare(version).replace('+', "_");
        let forms = versions.iter().flat_map(|(old, new)| {
            [
                (bare(old), bare(new)),
                (label(old), label(new)),
                (series(old), series(new)),
            ]
        });
        let mut forms: Vec<_> = forms
            .filter(|(old, new)| old != new && old.contains('.'))
            .collect();
        forms.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        Self(forms)
    }

    /// Whether two texts differ only in these versions.
    fn only_difference(&self, mut old: &str, mut new: &str) -> bool {
        loop {
            let version = self
                .0
                .iter()
                .find_map(|(was, now)| old.strip_prefix(was).zip(new.strip_prefix(now)));
            let mut old_chars = old.chars();
            let mut new_chars = new.chars();
            (old, new) = match (version, old_chars.next(), new_chars.next()) {
                (Some(rest), ..) => rest,
                (None, Some(one), Some(other)) if one == other => {
                    (old_chars.as_str(), new_chars.as_str())
                }
                (None, one, other) => return one == other,
            };
        }
    }

    /// Whether a change is only that of a version.
    pub fn explain(&self, change: &Change) -> bool {
        change.impact == Impact::Cosmetic
            && self.only_difference(&change.old.to_string(), &change.new.to_string())
    }

    /// A templated CRD with the old one's certificate, and with its labels where only the version differs.
    pub fn without_noise(&self, old: &Crd, new: &Crd) -> Crd {
        let mut new = new.clone();
        let restore = |old: &BTreeMap<String, String>, new: &mut BTreeMap<String, String>| {
            for (key, value) in new.iter_mut() {
                let own_version =
                    matches!(key.as_str(), "helm.sh/chart" | "app.kubernetes.io/version");
                if let Some(was) = old
                    .get(key)
                    .filter(|was| own_version || self.only_difference(was, value))
                {
                    value.clone_from(was);
                }
            }
        };
        restore(&old.labels, &mut new.labels);
        restore(&old.annotations, &mut new.annotations);
        let bundle = old
            .webhook
            .as_ref()
            .and_then(|webhook| webhook.pointer("/clientConfig/caBundle"));
        if let Some((bundle, fresh)) = bundle.zip(
            new.webhook
                .as_mut()
                .and_then(|webhook| webhook.pointer_mut("/clientConfig/caBundle")),
        ) {
            *fresh = Json::clone(bundle);
        }
        new
    }
}
