//! A release's own custom resources, against what the cluster holds of them.

use crate::model::chart::Resource;
use crate::model::values::merge;
use crate::report::Finding;
use crate::rules::Rule;
use crate::schema::apiserver::{Path, PathStep};
use crate::schema::crd::Crd;
use crate::schema::object_check::{ApiVersion, lost_between};
use crate::words::some_of;
use crate::yaml::Json;

/// The fields that a manifest sets and its live object lacks. The server drops what its CRD does not know, and with
/// client-side apply Helm sends an unchanged field only once.
pub struct MissingFields {
    /// As it is to be.
    pub resource: Resource,
    pub paths: Vec<Path>,
}

impl MissingFields {
    /// Those that `crd` has a place for.
    pub fn of(resource: &Resource, live: &Json, crd: &Crd) -> Option<Self> {
        let dropped = dropped_by(crd, resource);
        let mut paths = lost_between(&resource.body, live);
        paths.retain(|path| {
            path.get(live).is_none() && is_set(resource, path) && !dropped.contains(path)
        });
        Self::unless_empty(resource, paths)
    }

    /// Those that `crd` has no place for.
    pub fn dropped(resource: &Resource, crd: &Crd) -> Option<Self> {
        let mut paths = dropped_by(crd, resource);
        paths.retain(|path| is_set(resource, path));
        Self::unless_empty(resource, paths)
    }

    /// Those that `next` sets as well, and that Helm therefore takes to be there.
    pub fn unsent_in(self, next: &Resource) -> Option<Self> {
        let mut paths = self.paths;
        paths.retain(|path| path.get(&next.body) == path.get(&self.resource.body));
        Self::unless_empty(next, paths)
    }

    fn unless_empty(resource: &Resource, paths: Vec<Path>) -> Option<Self> {
        (!paths.is_empty()).then(|| Self {
            resource: resource.clone(),
            paths,
        })
    }

    /// A merge patch that sends them. It has to send a list whole.
    pub fn patch(&self) -> Json {
        let mut patch = Json::Null;
        for path in &self.paths {
            let keys = path.0.iter().map_while(|step| match step {
                PathStep::Key(key) => Some(key),
                PathStep::Index(_) => None,
            });
            let keys: Vec<&String> = keys.collect();
            let value = keys.iter().fold(&self.resource.body, |it, key| &it[key]);
            let wrap = |inner, key: &&String| Json::from_iter([(key.as_str(), inner)]);
            merge(&mut patch, keys.iter().rev().fold(value.clone(), wrap));
        }
        patch
    }

    pub fn finding(&self) -> Finding {
        let label = self.resource.label();
        let message = format!(
            "{label} lacks {}, which the release sets",
            some_of(&self.paths, 3)
        );
        Finding::new(Rule::ResourceFieldMissing, message).about(label)
    }
}

fn dropped_by(crd: &Crd, resource: &Resource) -> Vec<Path> {
    let version = crd.version(resource.api().1);
    let erased = version.map(|version| ApiVersion { crd, version }.erases(&resource.body));
    erased.into_iter().flatten().map(|it| it.path).collect()
}

/// A controller that writes an object back leaves out zero values, and the status is not the chart's.
fn is_set(resource: &Resource, path: &Path) -> bool {
    let is_metadata = path.0.first() == Some(&PathStep::Key("metadata".into()));
    !path.is_in_status() && !is_metadata && path.get(&resource.body).is_some_and(has_content)
}

fn has_content(value: &Json) -> bool {
    match value {
        Json::Null => false,
        Json::Bool(flag) => *flag,
        Json::Number(number) => number.as_f64() != Some(0.0),
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => items.iter().any(has_content),
        Json::Object(fields) => fields.values().any(has_content),
    }
}
