//! Finds the source or the ConfigMap that a release refers to.

use std::collections::HashMap;

use crate::yaml::Located;

/// The objects of all builds by kind and name, each with the root of its build.
pub struct ObjectIndex<'a>(HashMap<&'a str, HashMap<&'a str, Vec<InBuild<'a>>>>);

type InBuild<'a> = (&'a str, &'a Located);

/// A reference from an object of the build `root`.
pub struct ObjectReference<'a> {
    pub root: &'a str,
    pub from: &'a Located,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
}

impl<'a> ObjectIndex<'a> {
    pub fn new(builds: impl IntoIterator<Item = (&'a str, &'a [Located])>) -> Self {
        let mut objects = HashMap::<_, HashMap<_, Vec<_>>>::new();
        for (root, of_build) in builds {
            for object in of_build {
                objects
                    .entry(object.kind())
                    .or_default()
                    .entry(object.name())
                    .or_default()
                    .push((root, object));
            }
        }
        Self(objects)
    }

    /// The object, or why there is none. Where namespaces do not tell several apart, the nearest file counts.
    pub fn find(&self, reference: &ObjectReference) -> Result<&'a Located, String> {
        let &ObjectReference {
            root,
            from,
            kind,
            name,
            ..
        } = reference;
        let namespace = reference.namespace.or(from.namespace());
        let fits = |(_, object): &&(&str, &Located)| {
            object
                .namespace()
                .zip(namespace)
                .is_none_or(|(one, other)| one == other)
        };
        let candidates: Vec<_> = self
            .0
            .get(kind)
            .and_then(|of_kind| of_kind.get(name))
            .into_iter()
            .flatten()
            .filter(fits)
            .collect();
        let nearness = |(build, object): &(&str, &Located)| {
            let shared = object
                .file
                .split('/')
                .zip(from.file.split('/'))
                .take_while(|(one, other)| one == other);
            (
                *build == root,
                object.namespace() == namespace,
                shared.count(),
            )
        };
        let Some(best) = candidates.iter().max_by_key(|it| nearness(it)) else {
            let place = namespace
                .map(|namespace| format!("{namespace}/"))
                .unwrap_or_default();
            return Err(format!("the repository has no {kind} {place}{name}"));
        };
        let content = |object: &Located| object["spec"].or(&object["data"]).to_json();
        let is_rival = |other: &&&(&str, &Located)| {
            !std::ptr::eq(other.1, best.1)
                && nearness(other) == nearness(best)
                && content(other.1) != content(best.1)
        };
        match candidates.iter().find(is_rival) {
            Some((_, rival)) => Err(format!(
                "both {} and {} have a {kind} {name}",
                rival.file, best.1.file
            )),
            None => Ok(best.1),
        }
    }
}
