//! The words with which a report ranks and sorts things.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants are written as words, the same in every format.
macro_rules! words {
    ($($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $variant:ident,)* })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $(#[$about])*
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(out)
            }
        }
    )*};
}

words! {
    /// What a plain upgrade does, best first.
    #[derive(Default)]
    Outcome {
        /// The cluster ends up as the chart wants it.
        #[default]
        Ok,
        /// A CRD that the chart dropped stays.
        Orphaned,
        /// Helm succeeds, but a CRD is old or missing.
        Stale,
        /// Helm fails.
        Fails,
        /// Helm deletes data.
        Deletes,
    }
    /// How a CRD's content compares.
    Status {
        /// Only the new side has it.
        Added,
        /// Only the old side has it.
        Removed,
        /// It differs.
        Changed,
        /// It is the same.
        Unchanged,
    }
    /// How a chart ships a CRD.
    Delivery {
        /// In `crds/`, which Helm installs once.
        CrdsDir,
        /// As an ordinary template.
        Template,
        /// As a template with a hook annotation.
        Hook,
        /// As a file that no values render, which a Job applies.
        Other,
    }
    /// What deploys a release.
    DeployerKind {
        /// Helm's command line, also through helmfile.
        Helm,
        /// Flux's helm-controller.
        Flux,
        /// Argo CD, or anything else that applies what `helm template` prints.
        Argocd,
    }
}
