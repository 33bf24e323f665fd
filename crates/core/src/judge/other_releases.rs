//! Releases that list an object in an API version which is not served. Helm cannot read such a release.

use super::upgrade::{Refusal, Upgrade, serves};
use crate::error::Result;
use crate::model::chart::Resource;
use crate::report::{Finding, Level};
use crate::rules::Rule;

/// Another release, and one of its objects in a version that the upgrade ends.
pub struct Stranded {
    /// `NAMESPACE/NAME`.
    pub release: String,
    /// It is an earlier install of the same chart whose objects are all gone, so there is nothing left to upgrade.
    pub is_leftover: bool,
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
    /// `is_leftover` is asked only about a release that is stranded.
    pub fn by(
        upgrade: &Upgrade,
        release: &str,
        manifest: &[Resource],
        is_leftover: impl Fn() -> Result<bool>,
    ) -> Result<Vec<Self>> {
        let mut stranded = Vec::new();
        for (live, new) in upgrade.given().filter_map(|crd| crd.both()) {
            let is_ended = |it: &&Resource| it.is_of(live) && serves(live, it) && !serves(new, it);
            if let Some(object) = manifest.iter().find(is_ended) {
                stranded.push(Self {
                    release: release.into(),
                    is_leftover: is_leftover()?,
                    crd: live.name.clone(),
                    object: object.label(),
                    api_version: object.api_version.clone(),
                });
            }
        }
        Ok(stranded)
    }

    pub fn crd(&self) -> &str {
        &self.crd
    }

    pub fn finding(&self) -> Finding {
        let message = format!(
            "the release {} lists {} as {}, so once that version is gone, Helm cannot upgrade it",
            self.release, self.object, self.api_version
        );
        let finding = Finding::new(Rule::ReleaseStranded, message).about(&self.crd);
        if self.is_leftover {
            finding
                .help("its objects are gone already, so uninstall that release first")
                .with_level(Level::Warning)
        } else {
            finding.help("first upgrade that release to templates that use a version which stays")
        }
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
