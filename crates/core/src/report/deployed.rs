//! Where a chart is deployed.

use std::fmt;

use serde::Serialize;

use super::kinds::DeployerKind;

/// The place at which a repository names a chart's version.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pin {
    /// From the top of the repository.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// What deploys it.
    pub deployer: DeployerKind,
}

/// A Helm release, or an Application of Argo CD.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReleaseName {
    /// Its name.
    pub name: String,
    /// The namespace that it is rendered for, if that is known.
    pub namespace: Option<String>,
}

impl fmt::Display for ReleaseName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(out, "{namespace}/{}", self.name),
            None => out.write_str(&self.name),
        }
    }
}

impl DeployerKind {
    /// As the subject of a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Helm => "Helm",
            Self::Flux => "Flux",
            Self::Argocd => "Argo CD",
        }
    }
}
