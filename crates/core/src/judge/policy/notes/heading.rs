//! Which release a heading is about, and a new heading in the same style.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::version::{self, Bump, Version};

/// The release that a section is about.
#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    /// `1.2.3`, `From 1.x to 2.x`. A wildcard counts as 0.
    Release(Version),
    /// `Upgrading from 0.7.0`. It holds the first version after that one.
    After(Version),
    /// `Unreleased`, `Next release`.
    Unreleased,
    /// `Upgrade notice`: about some release, but it does not say which.
    Notice,
    /// `Upgrading`, `CRDs`: about every release.
    Standing,
}

impl Subject {
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Release(version) | Self::After(version) => Some(version),
            Self::Unreleased | Self::Notice | Self::Standing => None,
        }
    }
}

/// A version as a heading spells it.
struct Mention {
    /// Without the `v`.
    span: Range<usize>,
    version: Version,
    /// How many numbers are given before a wildcard or the end.
    numbers: usize,
    role: Role,
}

#[derive(PartialEq)]
enum Role {
    From,
    To,
    Plain,
}

/// After any other word, as in `Kubernetes 1.25`, a number is the version of something else.
const LEADING_WORDS: &str = "version versions release chart in for since of after upgrade upgrades upgrading \
                             migration migrating guide note notes change changes changelog breaking";

fn mentions(title: &str, chart: &str) -> Vec<Mention> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i-u)\bv?([0-9]+(?:\.(?:[0-9]+|x|\*)){0,2}(?:-(?:alpha|beta|rc|ea|pre|dev)(?:\.?[0-9]+)*)?)",
        ).expect("the pattern is valid")
    });
    let found = VERSION.captures_iter(title).take(8);
    let mentions = found.filter_map(|found| {
        let whole = found.get(0)?;
        let digits = found.get(1)?;
        let before = title.get(..whole.start())?.trim_end();
        let after = title.get(whole.end()..)?;
        let word = before
            .rsplit(|c: char| !c.is_alphanumeric())
            .find(|word| !word.is_empty());
        let word = word.unwrap_or_default().to_lowercase();
        let arrow = ["->", "→", "=>"]
            .iter()
            .any(|arrow| before.trim_end_matches(['`', ' ']).ends_with(arrow));
        let role = match word.as_str() {
            _ if arrow => Role::To,
            "to" => Role::To,
            "from" => Role::From,
            "" => Role::Plain,
            word if LEADING_WORDS
                .split_whitespace()
                .chain(chart.split('-'))
                .any(|known| known == word) =>
            {
                Role::Plain
            }
            _ => return None,
        };
        // A lone number is a step or a date, unless something marks it; `v1beta1` is an API version.
        let marked =
            digits.as_str().contains('.') || whole.start() < digits.start() || role != Role::Plain;
        if !marked || after.starts_with(char::is_alphanumeric) {
            return None;
        }
        let (core, _) = digits
            .as_str()
            .split_once('-')
            .unwrap_or((digits.as_str(), ""));
        let numbers = core
            .split('.')
            .take_while(|part| part.parse::<u64>().is_ok())
            .count();
        let version = version::parse(&digits.as_str().to_lowercase().replace(['x', '*'], "0"))?;
        Some(Mention {
            span: digits.range(),
            version,
            numbers,
            role,
        })
    });
    mentions.collect()
}

/// What the heading `title`, in the notes of the chart named `chart`, is about.
pub fn subject(title: &str, chart: &str) -> Option<Subject> {
    static UNRELEASED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^\W*(unreleased|upcoming|next (release|version)|next\W*$)")
            .expect("the pattern is valid")
    });
    static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\bupgrade (notice|warning)\b").expect("the pattern is valid")
    });
    static STANDING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(upgrad|updat|crds?\b|custom ?resource ?definition)")
            .expect("the pattern is valid")
    });
    static ONE_OCCASION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\bfrom\b|[0-9]\.[0-9x]|\bv[0-9]").expect("the pattern is valid")
    });
    if UNRELEASED.is_match(title) {
        return Some(Subject::Unreleased);
    }
    let mentions = mentions(title, chart);
    match mentions
        .iter()
        .find(|mention| mention.role == Role::To)
        .or(mentions.first())
    {
        Some(only) if only.role == Role::From => {
            let step = [Bump::Major, Bump::Minor]
                .get(only.numbers.saturating_sub(1))
                .unwrap_or(&Bump::Patch);
            Some(Subject::After(step.apply(&only.version)))
        }
        Some(mention) => Some(Subject::Release(mention.version.clone())),
        None if NOTICE.is_match(title) => Some(Subject::Notice),
        None if STANDING.is_match(title) && !ONE_OCCASION.is_match(title) => {
            Some(Subject::Standing)
        }
        None => None,
    }
}

/// A title for the step from `old` to `new`, in the style of `model`.
pub fn in_style_of(model: &str, chart: &str, old: &Version, new: &Version) -> Option<String> {
    let (title, rest) = renumber(model, model, chart, old, new)?;
    // What follows is a date, a badge or words about that release.
    let closers = rest.chars().take_while(|c| "`])+".contains(*c));
    Some(title + &String::from_iter(closers))
}

/// `written`, which is the source of the heading `title`, with other versions and no other change.
pub fn renumbered(
    written: &str,
    title: &str,
    chart: &str,
    old: &Version,
    new: &Version,
) -> Option<String> {
    renumber(written, title, chart, old, new).map(|(start, rest)| start + rest)
}

/// `written` up to its new version, and the rest of it.
fn renumber<'a>(
    written: &'a str,
    title: &str,
    chart: &str,
    old: &Version,
    new: &Version,
) -> Option<(String, &'a str)> {
    let mentions = mentions(title, chart);
    let last = mentions
        .iter()
        .position(|mention| mention.role == Role::To)
        .unwrap_or(0);
    if mentions.get(last)?.role == Role::From {
        return None;
    }
    // `88.x` cannot head a note on 88.6.0, so a wildcard moves right until it can.
    let needed = if new.patch > 0 || old >= &version::stable(new) {
        3
    } else {
        1 + usize::from(new.minor > 0)
    };
    let mut start = String::new();
    let mut rest = written;
    for (index, mention) in mentions.iter().enumerate().take(last + 1) {
        let version = if index == last { new } else { old };
        let spelling = title.get(mention.span.clone())?;
        let (before, after) = rest.split_once(spelling)?;
        start += before;
        start += &spell(version, mention.numbers.max(needed), spelling);
        rest = after;
    }
    Some((start, rest))
}

fn spell(version: &Version, numbers: usize, model: &str) -> String {
    let wildcard = model
        .rsplit('.')
        .next()
        .filter(|last| matches!(*last, "x" | "X" | "*"));
    let wildcard = wildcard
        .map(|wildcard| format!(".{wildcard}"))
        .unwrap_or_default();
    match numbers {
        1 => format!("{}{wildcard}", version.major),
        2 => format!("{}.{}{wildcard}", version.major, version.minor),
        _ => version.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn v(text: &str) -> Version {
        version::parse(text).unwrap()
    }

    #[test]
    fn headings_name_their_release() {
        for (title, version) in [
            ("From 87.x to 88.x", "88.0.0"),
            ("0.27 to 0.28", "0.28.0"),
            ("<0.35.0 to 0.35.0", "0.35.0"),
            ("Upgrade from 27.X to 28.X+", "28.0.0"),
            ("1.x -> 2.x", "2.0.0"),
            ("[3.2.0] - 2022-10-10", "3.2.0"),
            ("Upgrading to `1.14.0`+", "1.14.0"),
            ("1.2.*", "1.2.0"),
            ("1.2.3 and above", "1.2.3"),
            ("28.0.0-rc1", "28.0.0-rc1"),
            ("⚠️ Version v0.14.3", "0.14.3"),
            ("widgets-2.0.0 (needs Kubernetes 1.30)", "2.0.0"),
        ] {
            assert_eq!(
                subject(title, "widgets"),
                Some(Subject::Release(v(version))),
                "{title}"
            );
        }
        assert_eq!(
            subject("Upgrading from v0.7.0 or earlier", "w"),
            Some(Subject::After(v("0.7.1")))
        );
        assert_eq!(
            subject("Upgrading from 1.x", "w"),
            Some(Subject::After(v("2.0.0")))
        );
        assert_eq!(subject("[Unreleased]", "w"), Some(Subject::Unreleased));
        for title in ["Upgrading", "2. Apply the CRDs"] {
            assert_eq!(subject(title, "w"), Some(Subject::Standing), "{title}");
        }
        for title in [
            "Kubernetes 1.25 support",
            "Upgrading from Helm 2",
            "2. Restart the pods",
            "Moving to v1beta1",
            "Next steps",
        ] {
            assert_eq!(subject(title, "widgets"), None, "{title}");
        }
    }

    #[test]
    fn a_new_heading_follows_the_model() {
        for (model, old, new, title) in [
            ("From 87.x to 88.x", "88.5.3", "89.0.0", "From 88.x to 89.x"),
            (
                "From 87.x to 88.x",
                "88.5.3",
                "88.6.0",
                "From 88.5.x to 88.6.x",
            ),
            (
                "From 87.x to 88.x",
                "88.5.3",
                "88.5.4",
                "From 88.5.3 to 88.5.4",
            ),
            ("[3.2.0] - 2022-10-10", "3.2.0", "4.0.0", "[4.0.0]"),
            (
                "Upgrading to `v1.14.0`+",
                "1.14.2",
                "2.0.0",
                "Upgrading to `v2.0.0`+",
            ),
        ] {
            assert_eq!(
                in_style_of(model, "widgets", &v(old), &v(new)).unwrap(),
                title
            );
        }
    }
}
