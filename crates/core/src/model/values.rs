//! A chart's values.

use crate::yaml::Json;

pub fn merge(base: &mut Json, over: Json) {
    match (base, over) {
        (Json::Object(base), Json::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Json::Null), value));
        }
        (base, over) => *base = over,
    }
}

/// The value at a path such as `crds.install`, or null.
pub fn at<'a>(values: &'a Json, path: &str) -> &'a Json {
    path.split('.').fold(values, |value, key| &value[key])
}
