//! The version of Kubernetes that a verdict is for.

use std::fmt;

/// A minor release of Kubernetes. Where one is optional, a verdict without it has to hold for every supported release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion {
    major: u64,
    minor: u64,
}

impl KubeVersion {
    /// The newest release whose source the model follows.
    pub const NEWEST_KNOWN: Self = Self::v1(37);

    /// Kubernetes 1.`minor`.
    pub const fn v1(minor: u64) -> Self {
        Self { major: 1, minor }
    }

    /// The minor release before this one.
    pub(crate) fn previous(self) -> Self {
        Self {
            minor: self.minor.saturating_sub(1),
            ..self
        }
    }

    /// Reads a version as a user or a server writes it: `1.30`, `v1.30.2-eks-1552ad0`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let numbers = text.split(['-', '+']).next()?.split('.');
        let numbers: Option<Vec<u64>> = numbers.map(|number| number.parse().ok()).collect();
        match numbers?[..] {
            [major] => Some(Self { major, minor: 0 }),
            [major, minor] | [major, minor, _] => Some(Self { major, minor }),
            _ => None,
        }
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_users_and_servers_write_them() {
        for text in [
            "1.30",
            "v1.30.2",
            "1.30+",
            "v1.30.2-eks-1552ad0",
            "v1.30.2+k3s1",
        ] {
            assert_eq!(
                KubeVersion::parse(text),
                Some(KubeVersion::v1(30)),
                "{text}"
            );
        }
        for text in ["", "banana", "1,30", "1.x"] {
            assert_eq!(KubeVersion::parse(text), None, "{text}");
        }
    }
}
