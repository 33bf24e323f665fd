//! Whose number a chart's version is, and when it is set, judged by the chart's past.

use super::tags::YEAR_SECONDS;
use crate::model::config::{ReleaseMode, Versioning};
use crate::version::Version;

/// The last release of one minor version.
#[derive(Debug, Clone)]
pub struct PastRelease {
    pub version: Version,
    /// `appVersion`. Without one, the chart's own version if its values hold that, as the tag of an image.
    pub app_version: Option<Version>,
    /// When the minor version began, in seconds since 1970.
    pub began: i64,
}

/// The last few minor versions of a chart.
#[derive(Debug, Clone, Default)]
pub struct PastReleases {
    /// Newest first.
    pub series: Vec<PastRelease>,
    /// The versions of the tags, if the build takes the chart's version from them and they are not named for a chart.
    pub repository_tags: Vec<Version>,
}

impl PastReleases {
    /// The versioning, and the evidence for it.
    pub fn versioning(&self) -> (Versioning, String) {
        let series = &self.series;
        if series.len() > 1 && series.iter().take(3).all(PastRelease::is_a_date) {
            let why = "its last versions begin with their year";
            return (Versioning::Calendar, why.into());
        }
        // Two numbers that both start at 0.1.0 are equal by chance.
        let following = series.iter().take_while(|it| it.follows_the_app()).count();
        if following > 1 {
            let why = format!("its last {following} minor versions were those of the app");
            return (Versioning::App, why);
        }
        let mut apps: Vec<&Version> = series.iter().flat_map(|it| &it.app_version).collect();
        apps.dedup();
        // A job may write the number of a tag into `appVersion` afterwards.
        let app_counts_on_its_own =
            apps.len() > 1 && !apps.iter().any(|app| self.repository_tags.contains(app));
        if !self.repository_tags.is_empty() && !app_counts_on_its_own {
            let why = "it is taken from the tags of the whole repository";
            return (Versioning::App, why.into());
        }
        let why = "the chart's version follows neither appVersion nor the calendar";
        (Versioning::Own, why.into())
    }
}

impl PastRelease {
    /// Whether `other` has the same major and minor number.
    pub fn is_in_series(&self, other: &Version) -> bool {
        (self.version.major, self.version.minor) == (other.major, other.minor)
    }

    /// A chart may count its patches on its own.
    fn follows_the_app(&self) -> bool {
        self.app_version.iter().any(|app| self.is_in_series(app))
    }

    /// `2025.3.0`, or `25.3.0` for a series that began around March 2025.
    fn is_a_date(&self) -> bool {
        let Version { major, minor, .. } = self.version;
        if (2000..2100).contains(&major) || (20_000_000..21_000_000).contains(&major) {
            return true;
        }
        if !(15..100).contains(&major) || !(1..=12).contains(&minor) {
            return false;
        }
        let months_since_1970 = self.began / (YEAR_SECONDS / 12);
        let named = (major + 30) * 12 + minor - 1;
        months_since_1970.abs_diff(named.cast_signed()) <= 3
    }
}

/// The last commits that changed what a chart installs.
#[derive(Debug, Clone, Copy, Default)]
pub struct PastChanges {
    pub seen: usize,
    /// How many of them also set the version.
    pub bumped: usize,
}

impl PastChanges {
    /// When the version is set, and the evidence for it.
    pub fn release_mode(self) -> (ReleaseMode, String) {
        let Self { seen, bumped } = self;
        // Releases change the chart too, and may outnumber its features. One commit alone is a slip.
        let unbumped = seen - bumped;
        let mode = if unbumped > 1 && unbumped * 3 >= seen {
            ReleaseMode::Later
        } else {
            ReleaseMode::EveryMerge
        };
        let why = match seen {
            0 => "assumed, since the chart has no history".into(),
            _ => format!("{bumped} of the last {seen} changes to the chart set its version"),
        };
        (mode, why)
    }
}
