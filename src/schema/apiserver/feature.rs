//! What differs between releases of Kubernetes.

use crate::schema::KubeVersion;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// An update may keep a value that is no longer valid.
    Ratcheting,
    /// The formats `k8s-short-name` and `k8s-long-name` are checked.
    NameFormats,
    /// The formats `int32` and `float` are checked.
    NumberFormats,
}

impl Feature {
    /// The first release in which the feature works without a feature gate.
    pub fn since(self) -> KubeVersion {
        KubeVersion::v1(match self {
            Self::Ratcheting => 30,
            Self::NameFormats => 35,
            Self::NumberFormats => 36,
        })
    }

    /// Whether a server has the feature. `None` if its version is not known.
    pub fn works_on(self, kube: Option<KubeVersion>) -> Option<bool> {
        kube.map(|kube| kube >= self.since())
    }
}
