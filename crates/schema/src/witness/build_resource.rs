//! From an offending value to a complete custom resource.

use super::breakage::Breakage;
use super::candidates::{Depth, Subschema};
use super::example::{Example, content, summary};
use super::partition::Partition;
use super::schema_cursor::{Cursor, IMPLICIT};
use super::search::{Client, Handled, WhichCrd, WitnessSearch};
use crate::change::Witness;
use crate::crd::{Schema, Step};
use crate::kinds::Effect;
use crate::yaml::Json;

/// In bytes. With its managed fields, a larger object may not fit the 1.5 MiB that etcd takes.
const LARGEST_OBJECT: usize = 1 << 20;

/// What came of putting an offending value into a complete object.
pub enum Attempt {
    Shown(Witness),
    /// The object is hurt, but does not show it: another edit rejects it first, or takes its URL away.
    Hidden,
    /// The new CRD keeps it.
    Harmless,
    NotBuilt,
}

/// Whether a list or object asks nothing of its members beyond their own schemas.
fn takes_any_member(schema: &Schema) -> bool {
    let counts = [schema.item_count, schema.property_count];
    schema.validations.is_empty()
        && schema.branches().next().is_none()
        && schema.allowed.is_empty()
        && counts
            .iter()
            .all(|count| count.min <= Some(1) && count.max != Some(0))
}

/// In the order that people write a manifest.
fn arranged(object: Json) -> Json {
    let head = IMPLICIT
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), object.get(name)?.clone())));
    head.chain(content(&object).as_object().cloned().unwrap_or_default())
        .collect()
}

impl WitnessSearch<'_> {
    /// A valid object of the old CRD with `value` at a place.
    fn surround(&self, at: &Cursor, value: &Json) -> Option<Json> {
        let mut value = value.clone();
        for (parent, step) in at.ancestors() {
            let node = Subschema::old_at(parent);
            // Checking every level would take time quadratic in the depth. The root is always checked.
            value = if !node.root && takes_any_member(parent.old) {
                self.wrap(node, step, value)?
            } else {
                self.search_around(node, step, &value, Depth::Quick)
                    .or_else(|| self.search_around(node, step, &value, Depth::Thorough))?
            };
        }
        Some(value)
    }

    fn search_around(
        &self,
        node: Subschema,
        step: Step<&str>,
        value: &Json,
        depth: Depth,
    ) -> Option<Json> {
        let partition = Partition::pinned(value.clone()).under(step);
        let candidates = self.first_values(node, &partition, depth, 1).list;
        candidates.into_iter().find(|value| self.keeps(node, value))
    }

    /// The smallest list or object around a value, unchecked.
    fn wrap(&self, node: Subschema, step: Step<&str>, value: Json) -> Option<Json> {
        if step == Step::Item {
            return Some(Json::Array(vec![value]));
        }
        let around = self.objects(
            node,
            &Partition::pinned(Json::Null).under(step),
            Depth::Quick,
        );
        let mut object = around.list.into_iter().next()?;
        // The field of the partition comes first.
        *object.as_object_mut()?.values_mut().next()? = value;
        Some(object)
    }

    pub(super) fn complete(&self, at: &Cursor, example: &Example) -> Option<Example> {
        let updated = match &example.updated {
            Some(updated) => Some(arranged(self.surround(at, updated)?)),
            None => None,
        };
        Some(Example {
            value: arranged(self.surround(at, &example.value)?),
            updated,
        })
    }

    /// Holds a complete object, which has an offending value at `at`, to both CRDs.
    pub(super) fn witness(
        &self,
        at: &Cursor,
        breakage: Breakage,
        mut whole: Example,
        summary: String,
    ) -> Attempt {
        if !self.has_new_crd() {
            let is_valid = self.handle(WhichCrd::Old, &whole, Client::SameVersion) == Handled::Kept;
            return if is_valid {
                Attempt::Hidden
            } else {
                Attempt::NotBuilt
            };
        }
        if whole.value.to_string().len() > LARGEST_OBJECT {
            return Attempt::NotBuilt;
        }
        if whole.updated.is_none() && !self.is_for_kubectl() {
            let Some(isolated) = self.isolate(at, breakage, whole.value) else {
                return Attempt::Hidden;
            };
            whole.value = arranged(isolated);
        }
        for client in [Client::SameVersion, Client::ThenKubectl] {
            if self.handle(WhichCrd::Old, &whole, client) != Handled::Kept {
                return Attempt::NotBuilt;
            }
            let effect = match self.handle(WhichCrd::New, &whole, client) {
                Handled::Kept => continue,
                Handled::Unknown => return Attempt::NotBuilt,
                Handled::Hurt(_) if self.is_for_kubectl() && client == Client::SameVersion => {
                    return Attempt::Hidden;
                }
                // Two states of an object do not say that the second goes to `/status` without one.
                Handled::Hurt(_) if whole.drops_status() => return Attempt::Hidden,
                Handled::Hurt(effect) => effect,
            };
            return Attempt::Shown(Witness {
                effect,
                object: whole.value,
                updated: whole.updated,
                summary: match client {
                    Client::SameVersion => summary,
                    Client::ThenKubectl => summary + ", after any edit with kubectl",
                },
            });
        }
        Attempt::Harmless
    }

    /// An object with a value at a place, for a URL that is gone.
    pub fn unserved(&self, at: &Cursor) -> Option<Witness> {
        self.budget.next_question();
        let example = Example {
            value: self.sample(Subschema::old_at(at)),
            updated: None,
        };
        let whole = self.complete(at, &example)?;
        if self.handle(WhichCrd::Old, &whole, Client::SameVersion) != Handled::Kept {
            return None;
        }
        let summary = if at.is_root() {
            format!(
                "any {} of {}",
                self.identity.kind, self.identity.api_version
            )
        } else {
            summary(at, &example)
        };
        Some(Witness {
            effect: Effect::NotServed,
            object: whole.value,
            updated: None,
            summary,
        })
    }
}
