//! The annotations with which a chart tells Helm how to treat an object.

use crate::yaml::Node;

/// An event in `helm.sh/hook`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HookEvent {
    Pre(Operation),
    Post(Operation),
    /// A test, a deletion, or a name that Helm does not know.
    Other,
}

/// A command of Helm that runs hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Install,
    Upgrade,
    Rollback,
}

impl HookEvent {
    /// The events of an object. One that is no hook has none.
    pub fn all_of(document: &Node) -> Vec<Self> {
        match document.text_at(&["metadata", "annotations", "helm.sh/hook"]) {
            Some(events) => events.split(',').map(Self::parse).collect(),
            None => Vec::new(),
        }
    }

    fn parse(name: &str) -> Self {
        match name.trim().to_lowercase().as_str() {
            "pre-install" => Self::Pre(Operation::Install),
            "post-install" => Self::Post(Operation::Install),
            "pre-upgrade" => Self::Pre(Operation::Upgrade),
            "post-upgrade" => Self::Post(Operation::Upgrade),
            "pre-rollback" => Self::Pre(Operation::Rollback),
            "post-rollback" => Self::Post(Operation::Rollback),
            _ => Self::Other,
        }
    }

    pub fn is_part_of(self, operation: Operation) -> bool {
        self == Self::Pre(operation) || self == Self::Post(operation)
    }
}

/// Whether an object has `helm.sh/resource-policy: keep`.
pub fn has_keep(document: &Node) -> bool {
    document.text_at(&["metadata", "annotations", "helm.sh/resource-policy"]) == Some("keep")
}
