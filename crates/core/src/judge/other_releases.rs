//! Releases that list an object in an API version which is not served. Helm cannot read such a release.

use super::upgrade::{Refusal, Upgrade, serves};
use crate::model::chart::Resource;
use crate::report::Finding;
use crate::rules::Rule;

/// Another release, and one of its objects in a version that the upgrade ends.
pub struct Stranded {
    /// `NAMESPACE/NAME`.
    pub release: String,
    crd: String,
    object: String,
    api_version: String,
}

/// Whether the upgrade stops serving any version.
pub fn ends_a_version(upgrade: &Upgrade) -> bool {
    let mut crds = upgrade.given().filter_map(|crd| crd.both());
    crds.any(|(live, new)| {
        let mut served = live.served_versions();
        served.any(|version| new.served_version(&version.name).is_none())
    })
}

impl Stranded {
    /// One for each CRD by which `upgrade` strands the release with this manifest.
    pub fn by(upgrade: &Upgrade, release: &str, manifest: &[Resource]) -> Vec<Self> {
        let mut stranded = Vec::new();
        for (live, new) in upgrade.given().filter_map(|crd| crd.both()) {
            let is_ended = |it: &&Resource| it.is_of(live) && serves(live, it) && !serves(new, it);
            stranded.extend(manifest.iter().find(is_ended).map(|object| Self {
                release: release.into(),
                crd: live.name.clone(),
                object: object.label(),
                api_version: object.api_version.clone(),
            }));
        }
        stranded
    }

    pub fn crd(&self) -> &str {
        &self.crd
    }

    pub fn finding(&self) -> Finding {
        let message = format!(
            "the release {} lists {} as {}, so once that version is gone, Helm cannot upgrade it",
            self.release, self.object, self.api_version
        );
        Finding::new(Rule::ReleaseStranded, message)
            .help("first upgrade that release to templates that use a version which stays")
            .about(&self.crd)
    }

    pub fn refusal(&self) -> Refusal {
        Refusal::Strands {
            release: self.release.clone(),
            api_version: self.api_version.clone(),
        }
    }
}

/// For a release whose manifest has `object`, in a version that is not served.
pub fn already_stranded(object: &Resource) -> Finding {
    let message = format!(
        "the release lists {} as {}, which the cluster does not serve, so Helm cannot upgrade it",
        object.label(),
        object.api_version
    );
    Finding::new(Rule::ReleaseStranded, message).about(object.label())
}
