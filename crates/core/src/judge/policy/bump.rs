//! Whether a step between two versions is large enough, and which would be.

use crate::version::{self, Bump, Version};

/// Whether `new` announces a change that needs `required`.
pub fn suffices(old: &Version, new: &Version, required: Bump) -> bool {
    required == Bump::None
        || (new > old && Bump::between(old, new).max(announced(old)) >= required.number_after(old))
}

/// The bump that a pre-release already stands for: 2.0.0-rc.1 is the major step, and 2.0.0 need not be another.
fn announced(version: &Version) -> Bump {
    match (version.minor, version.patch) {
        _ if version.pre.is_empty() => Bump::None,
        (0, 0) => Bump::Major,
        (_, 0) => Bump::Minor,
        _ => Bump::Patch,
    }
}

/// The lowest version that suffices. A pre-release stays one.
pub fn next(old: &Version, new: &Version, required: Bump) -> Version {
    let number = required.number_after(old);
    let next = if announced(old) >= number {
        version::stable(old)
    } else {
        number.apply(old)
    };
    let pre_release = Version {
        pre: new.pre.clone(),
        ..next.clone()
    };
    if new > old && pre_release > *old {
        pre_release
    } else {
        next
    }
}

/// Whether one of the `tagged` versions has already opened the series that `version` would.
pub fn is_taken(version: &Version, tagged: &[Version]) -> bool {
    let in_series = |tag: &Version| match (version.minor, version.patch) {
        (0, 0) => tag.major == version.major,
        (_, 0) => (tag.major, tag.minor) == (version.major, version.minor),
        _ => tag == version,
    };
    tagged
        .iter()
        .any(|tag| tag.pre.is_empty() && in_series(tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_version_is_the_lowest_that_suffices() {
        for (old, new, required, wanted) in [
            ("1.4.2", "1.5.0", Bump::Major, "2.0.0"),
            ("1.4.2", "1.4.2", Bump::Minor, "1.5.0"),
            ("0.4.2", "0.4.3", Bump::Major, "0.5.0"),
            ("0.4.2", "0.4.2", Bump::Minor, "0.4.3"),
            ("1.4.2", "1.5.0-rc.1", Bump::Major, "2.0.0-rc.1"),
            ("2.0.0-rc.1", "2.0.0-rc.1", Bump::Major, "2.0.0"),
            ("1.5.0-rc.1", "1.5.0", Bump::Major, "2.0.0"),
            ("1.4.2", "1.0.0", Bump::Patch, "1.4.3"),
        ] {
            let (old, new) = (version::parse(old).unwrap(), version::parse(new).unwrap());
            assert!(!suffices(&old, &new, required), "{old} to {new}");
            assert_eq!(next(&old, &new, required).to_string(), wanted);
            assert!(
                suffices(&old, &next(&old, &new, required), required),
                "{old} to {wanted}"
            );
        }
    }
}
