//! Two forms of one object, compared by path.

use crate::apiserver::{Path, PathStep};
use crate::yaml::Json;

/// Keys at the top of an object that a conversion has no say in.
const IDENTITY: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The topmost places at which `before` has a value, and `after` has another or none.
pub fn lost_between(before: &Json, after: &Json) -> Vec<Path> {
    let mut lost = Vec::new();
    for (key, value) in before.as_object().into_iter().flatten() {
        if !IDENTITY.contains(&key.as_str()) {
            let mut path = Path(vec![PathStep::Key(key.clone())]);
            add_lost(value, after.get(key), &mut path, &mut lost);
        }
    }
    lost
}

fn add_lost(before: &Json, after: Option<&Json>, path: &mut Path, lost: &mut Vec<Path>) {
    let mut below = |step, before, after| {
        path.0.push(step);
        add_lost(before, after, path, lost);
        path.0.pop();
    };
    match (before, after) {
        (Json::Object(fields), Some(Json::Object(others))) => {
            for (key, value) in fields {
                below(PathStep::Key(key.clone()), value, others.get(key));
            }
        }
        (Json::Array(items), Some(Json::Array(others))) if items.len() == others.len() => {
            for (index, (item, other)) in items.iter().zip(others).enumerate() {
                below(PathStep::Index(index), item, Some(other));
            }
        }
        _ if after != Some(before) && !scalars(before).is_empty() => lost.push(path.clone()),
        _ => {}
    }
}

/// The strings, numbers and booleans in a value.
fn scalars(value: &Json) -> Vec<&Json> {
    match value {
        Json::Null => Vec::new(),
        Json::Array(items) => items.iter().flat_map(scalars).collect(),
        Json::Object(fields) => fields.values().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

/// What a webhook's answer lacks of an object.
pub(super) struct Shortfall {
    /// The places whose values did not each turn up at a place that is new.
    pub paths: Vec<Path>,
    /// Whether the answer has other values that are new, and that may stand for them.
    pub may_be_recoded: bool,
}

/// A value counts as renamed only where it turns up once more at a new place, so an equal value elsewhere hides no loss.
pub(super) fn shortfall(stored: &Json, converted: &Json) -> Shortfall {
    let gone = lost_between(stored, converted);
    let left = scalars_at(stored, &gone);
    let arrived = scalars_at(converted, &lost_between(converted, stored));
    let times = |value: &Json, among: &[&Json]| among.iter().filter(|it| **it == value).count();
    let is_short = |value: &&Json| times(value, &left) > times(value, &arrived);
    let is_extra = |value: &&Json| times(value, &arrived) > times(value, &left);
    let annotations = |object: &Json| object["metadata"]["annotations"].clone();
    Shortfall {
        may_be_recoded: arrived.iter().any(is_extra)
            || annotations(stored) != annotations(converted),
        paths: gone
            .into_iter()
            .filter(|path| {
                path.get(stored)
                    .is_some_and(|it| scalars(it).iter().any(is_short))
            })
            .collect(),
    }
}

fn scalars_at<'a>(object: &'a Json, paths: &[Path]) -> Vec<&'a Json> {
    let values = paths.iter().filter_map(|path| path.get(object));
    values.flat_map(scalars).collect()
}
