//! One side of a review, read as exactly as a focus asks.

use super::deployed::FoundPins;
use super::documents::Documents;
use super::kustomize::{self, Build, Builder, Focus, Kustomizations};
use super::pins;
use crate::error::Result;

pub struct Side<'a> {
    pub documents: &'a Documents<'a>,
    pub kustomizations: &'a Kustomizations,
    pub builds: Vec<Build>,
    pub found: FoundPins,
}

impl<'a> Side<'a> {
    pub fn read(
        documents: &'a Documents,
        kustomizations: &'a Kustomizations,
        focus: &Focus,
        builder: &Builder,
    ) -> Result<Self> {
        let builds = kustomize::builds(documents, kustomizations, focus, builder)?;
        Ok(Self {
            found: pins::all(documents, kustomizations, &builds),
            documents,
            kustomizations,
            builds,
        })
    }
}
