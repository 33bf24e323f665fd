//! Whose number a chart's version is, and when it is set, judged by the chart's past.

use super::baseline::skips_a_release;
use super::tags::YEAR_SECONDS;
use crate::model::config::{ReleaseMode, Versioning};
use crate::version::Version;

/// The last release of one minor version.
#[derive(Debug, Clone)]
pub struct PastRelease {
    pub version: Version,
    /// The chart's own version if that is the tag of an image, and otherwise `appVersion`.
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
        if self.mostly_follows_the_app() {
            let why = "its last minor versions were partly those of the app";
            return (Versioning::App, why.into());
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

    /// Whether the version has just jumped to the app's, or the two have just drifted apart within one major version.
    fn mostly_follows_the_app(&self) -> bool {
        match &self.series[..] {
            [last, before, ..] if last.follows_the_app() => skips_a_release(
                &before.version,
                &Version::new(last.version.major, last.version.minor, 0),
            ),
            [last, before, earlier, ..] => {
                let is_near = last
                    .app_version
                    .iter()
                    .any(|app| app.major == last.version.major);
                is_near && before.follows_the_app() && earlier.follows_the_app()
            }
            _ => false,
        }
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
        // Releases change the chart too, and may far outnumber its features. One commit in ten is a slip.
        let unbumped = seen - bumped;
        let (mode, other) = if unbumped > 1 && unbumped * 10 > seen {
            (ReleaseMode::Later, "every-merge")
        } else {
            (ReleaseMode::EveryMerge, "later")
        };
        let count = format!("{bumped} of the last {seen} changes to the chart set its version");
        let why = match (seen, bumped) {
            (0, _) => "assumed, since the chart has no history".into(),
            (2.., 0) => count,
            _ if unbumped == 0 => count,
            _ => format!("{count}; if that misleads, set `releasing: {other}` in .crdlint.yaml"),
        };
        (mode, why)
    }
}
