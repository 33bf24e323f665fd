//! A chart's values.

use crate::remark::{Remark, RemarkId};
use crate::words::some_of;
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

/// What an upgrade does with the values that a release has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reuse {
    /// `--reset-values`, which wins over the other two, as they do in this order.
    Reset,
    /// `--reuse-values`, which also keeps the old chart's defaults.
    Reuse,
    /// `--reset-then-reuse-values`.
    ResetThenReuse,
}

/// The values of one upgrade. They may hold secrets.
#[derive(Debug, Default)]
pub struct UpgradeValues {
    /// What the release was given so far.
    pub own: Json,
    pub given: Json,
    pub flag: Option<Reuse>,
}

impl UpgradeValues {
    /// With no flag, Helm forgets the release's values as soon as it is given any.
    pub fn reuse(&self) -> Reuse {
        let has_given = self.given.as_object().is_some_and(|it| !it.is_empty());
        self.flag.unwrap_or(if has_given {
            Reuse::Reset
        } else {
            Reuse::ResetThenReuse
        })
    }

    /// What the release will have been given.
    pub fn result(&self) -> Json {
        let mut values = Json::Object(Default::default());
        if self.reuse() != Reuse::Reset && self.own.is_object() {
            values = self.own.clone();
        }
        lay_over(&mut values, &self.given);
        values
    }

    /// Names the release's values that Helm forgets although no flag says so.
    pub fn remark(&self) -> Option<Remark> {
        let forgotten = keys_lacking(&self.own, &self.result());
        let text = format!(
            "with values given, Helm forgets the release's {}; --reset-then-reuse-values keeps them",
            some_of(&forgotten, 5)
        );
        (self.flag.is_none() && !forgotten.is_empty())
            .then(|| Remark::new(RemarkId::ValuesForgotten, text))
    }
}

/// As [`merge`], but a null takes a key away.
fn lay_over(base: &mut Json, over: &Json) {
    let (Json::Object(base), Json::Object(over)) = (base, over) else {
        return;
    };
    for (key, value) in over {
        match base.get_mut(key) {
            Some(_) if value.is_null() => drop(base.shift_remove(key)),
            Some(inner) if inner.is_object() && value.is_object() => lay_over(inner, value),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

fn keys_lacking(before: &Json, after: &Json) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, value) in before.as_object().into_iter().flatten() {
        match after.get(key) {
            None => keys.push(key.clone()),
            Some(inner) => keys.extend(
                keys_lacking(value, inner)
                    .iter()
                    .map(|it| format!("{key}.{it}")),
            ),
        }
    }
    keys
}
