//! Chart versions as Helm reads them, and the size of a step between two.

use std::fmt;

pub use semver::Version;
use serde::{Deserialize, Serialize};

/// Which number of a version grows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Bump {
    /// No number.
    #[default]
    None,
    /// The third.
    Patch,
    /// The second.
    Minor,
    /// The first.
    Major,
}

impl fmt::Display for Bump {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

impl Bump {
    /// The number that grew from `old` to `new`.
    #[doc(hidden)]
    pub fn between(old: &Version, new: &Version) -> Self {
        match (
            new.major.cmp(&old.major),
            new.minor.cmp(&old.minor),
            new.patch.cmp(&old.patch),
        ) {
            (major, ..) if major.is_gt() => Self::Major,
            (major, minor, _) if major.is_eq() && minor.is_gt() => Self::Minor,
            (major, minor, patch) if major.is_eq() && minor.is_eq() && patch.is_gt() => Self::Patch,
            _ => Self::None,
        }
    }

    /// The number that has to grow after `old` for a bump of this weight: below 1.0.0, the next one down.
    pub(crate) fn number_after(self, old: &Version) -> Self {
        match self {
            Self::Major if old.major == 0 => Self::Minor,
            Self::Minor if old.major == 0 => Self::Patch,
            other => other,
        }
    }

    /// The version after `old` in which this number grows.
    #[doc(hidden)]
    pub fn apply(self, old: &Version) -> Version {
        match self {
            Self::Major => Version::new(old.major.saturating_add(1), 0, 0),
            Self::Minor => Version::new(old.major, old.minor.saturating_add(1), 0),
            Self::Patch => Version::new(old.major, old.minor, old.patch.saturating_add(1)),
            Self::None => old.clone(),
        }
    }
}

/// Reads a version as leniently as Helm does: `v1.2.3`, `1.2` and `0.46.00` are all versions.
pub fn parse(text: &str) -> Option<Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let mut numbers = numbers.split('.').map(|number| number.parse::<u64>().ok());
    let mut version = Version::new(
        numbers.next()??,
        numbers.next().unwrap_or(Some(0))?,
        numbers.next().unwrap_or(Some(0))?,
    );
    if let Some(pre) = suffix
        .split('+')
        .next()
        .and_then(|pre| pre.strip_prefix('-'))
    {
        let parts: Vec<String> = pre
            .split('.')
            .map(|part| part.parse::<u64>().map_or(part.into(), |n| n.to_string()))
            .collect();
        version.pre = semver::Prerelease::new(&parts.join("."))
            .ok()
            .filter(|pre| !pre.is_empty())?;
    }
    numbers.next().is_none().then_some(version)
}

/// The version without its pre-release part.
pub fn stable(version: &Version) -> Version {
    Version::new(version.major, version.minor, version.patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_helm_reads_them() {
        for (text, meant) in [
            ("v1.2.3", "1.2.3"),
            ("1.2", "1.2.0"),
            ("0.46.00", "0.46.0"),
            ("1.0.0-rc.01+b", "1.0.0-rc.1"),
        ] {
            assert_eq!(parse(text).unwrap().to_string(), meant);
        }
        for text in ["", "one", "1.2.3.4", "1..2", "1.2.3-", "1.x"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
