//! Version ranges as Helm reads them, by the rules of Masterminds/semver 3. Cargo's rules differ.

use std::sync::LazyLock;

use regex::Regex;

use crate::version::{self, Version};

const VERSION: &str = r"v?[0-9xX*]+(?:\.[0-9xX*]+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?";

static HYPHEN_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"({VERSION})\s+-\s+({VERSION})")).expect("the pattern is valid")
});
static FIRST_BOUND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r"^\s*(!=|>=|=>|<=|=<|~>|[=<>~^]?)\s*({VERSION})(?:\s*,|\s+|$)"
    ))
    .expect("the pattern is valid")
});

/// Alternatives, each of which is a list of bounds that all have to hold. A text that is no range matches nothing.
#[derive(Debug, Clone, Default)]
pub struct VersionRange(Vec<Vec<RangeBound>>);

#[derive(Debug, Clone)]
struct RangeBound {
    operator: String,
    /// With 0 for each number that is left open.
    version: Version,
    /// How many numbers are given: 2 for `1.2` and for `1.2.x`.
    given: usize,
}

impl VersionRange {
    pub fn parse(text: &str) -> Self {
        let text = HYPHEN_RANGE.replace_all(text, ">=$1, <=$2");
        let alternatives: Option<Vec<_>> = text.split("||").map(bounds).collect();
        Self(alternatives.unwrap_or_default())
    }

    pub fn matches(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            // One bound with a pre-release opens the whole alternative to pre-releases.
            let takes_pre_releases = bounds.iter().any(|bound| !bound.version.pre.is_empty());
            (version.pre.is_empty() || takes_pre_releases)
                && bounds.iter().all(|bound| bound.holds(version))
        })
    }

    /// Whether it names one version.
    pub fn is_exact(&self) -> bool {
        let bounds = self.0.concat();
        matches!(&bounds[..], [bound] if bound.given == 3 && matches!(bound.operator.as_str(), "" | "="))
    }
}

fn bounds(mut text: &str) -> Option<Vec<RangeBound>> {
    let mut bounds = Vec::new();
    while bounds.is_empty() || !text.trim().is_empty() {
        let found = FIRST_BOUND.captures(text)?;
        bounds.push(RangeBound::new(&found[1], &found[2])?);
        text = &text[found[0].len()..];
    }
    Some(bounds)
}

impl RangeBound {
    fn new(operator: &str, text: &str) -> Option<Self> {
        let text = text.trim_start_matches('v');
        let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let mut numbers: Vec<&str> = numbers
            .split('.')
            .take_while(|number| !matches!(*number, "x" | "X" | "*"))
            .collect();
        let given = numbers.len();
        numbers.resize(3, "0");
        Some(Self {
            operator: operator.into(),
            version: version::parse(&format!("{}{suffix}", numbers.join(".")))?,
            given,
        })
    }

    fn holds(&self, version: &Version) -> bool {
        let own = &self.version;
        // How `version` compares in its first `count` numbers.
        let in_first = |count: usize| {
            [version.major, version.minor, version.patch][..count]
                .cmp(&[own.major, own.minor, own.patch][..count])
        };
        match (self.operator.as_str(), self.given) {
            ("" | "=", 3) => version == own,
            ("~" | "~>", 3) if version::stable(own) == Version::new(0, 0, 0) => version >= own,
            ("" | "=" | "~" | "~>", given) => version >= own && in_first(given.min(2)).is_eq(),
            ("!=", 1) => in_first(1).is_ne(),
            ("!=", 2) => in_first(2).is_ne() || version.pre != own.pre,
            ("!=", _) => version != own,
            (">", given @ (1 | 2)) => in_first(given).is_gt(),
            (">", _) => version > own,
            ("<", _) => version < own,
            (">=" | "=>", _) => version >= own,
            ("<=" | "=<", 3) => version <= own,
            ("<=" | "=<", 1) => in_first(1).is_le(),
            ("<=" | "=<", _) => in_first(2).is_le(),
            // What is left is `^`, which fixes the numbers up to the first that is not 0.
            (_, given) if own.major > 0 || given == 1 => version >= own && in_first(1).is_eq(),
            (_, given) if own.minor > 0 || given == 2 => version >= own && in_first(2).is_eq(),
            _ => version >= own && in_first(3).is_eq(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_helm_reads_them() {
        for (version, inside, outside) in [
            (
                "1.2.3",
                "1.2.3;v1.2.3;1.2.*;1.x.x;1;~1.2;~>1.2;^1.0.0;>= 1.0 < 2;>=1.0.0,<2;0.9 || 1.2;1.0 - 1.2;*;*-0;1.x.x-0;!=0.9.0;=>1.2.3;<=1.2;~0.0.0",
                "1.2.0;1.1.*;~1.1;~>1.0;>=1.0.0, <1.2.3;>1.2;>1;!=1.x;^0.2;soon;;1.2.3 || soon",
            ),
            (
                "1.0.1-rc.1",
                ">=1.0.0-0;*-0;1.x.x-0;>=1.0.0-0 <2.0.0;1.0.1-rc.1",
                "*;>=1.0.0;^1.0.0;1.0.1",
            ),
            ("0.2.5", "^0.2.1;^0;~0.2", "^0.1.0;^0.0.5;^0.0"),
        ] {
            let version = version::parse(version).unwrap();
            for range in inside.split(';') {
                assert!(
                    VersionRange::parse(range).matches(&version),
                    "{version} in {range}"
                );
            }
            for range in outside.split(';') {
                assert!(
                    !VersionRange::parse(range).matches(&version),
                    "{version} not in {range}"
                );
            }
        }
    }
}
