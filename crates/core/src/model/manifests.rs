//! The custom resources that users keep in files.

use std::collections::BTreeSet;

use crate::error::Error;
use crate::schema::crd::Crd;
use crate::yaml::Located;

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Located>,
    /// The files whose objects are only parts.
    pub patch_files: BTreeSet<String>,
    pub unread: Vec<UnreadManifest>,
}

/// A file that mentions an API group in question, and is not YAML as it stands.
pub struct UnreadManifest {
    pub file: String,
    pub text: String,
    /// `None` for a template.
    pub error: Option<Error>,
}

impl Manifests {
    /// These, and the objects of `others` that are in other files.
    pub fn with(mut self, others: &Self) -> Self {
        let known: BTreeSet<_> = self
            .objects
            .iter()
            .map(|object| object.file.clone())
            .collect();
        self.objects.extend(
            others
                .objects
                .iter()
                .filter(|object| !known.contains(&object.file))
                .cloned(),
        );
        self
    }

    pub fn of_crd<'a>(&'a self, crd: &'a Crd) -> impl Iterator<Item = &'a Located> {
        self.objects
            .iter()
            .filter(|object| object.is(&crd.group, &crd.names.kind))
    }
}

impl UnreadManifest {
    pub fn may_hold(&self, crd: &Crd) -> bool {
        let is_its_kind = |line: &str| {
            line.contains("kind")
                && line
                    .split(|c: char| !c.is_alphanumeric())
                    .any(|word| word == crd.names.kind)
        };
        self.text.contains(&format!("{}/", crd.group)) && self.text.lines().any(is_its_kind)
    }
}
