//! From an offending value to a complete object, and what each CRD does with that object.

use super::partition::Focus;
use super::schema_cursor::{IMPLICIT, Place, Step};
use super::values::{Depth, Node};
use super::{Question, Search, Side};
use crate::report::{Effect, Witness};
use crate::schema::apiserver::{self, Edit, EditKind, Path, Verdict, Write};
use crate::schema::crd::{Crd, Schema, Version};
use crate::yaml::Json;

/// The longest value that a summary shows whole.
const SHOWN_CHARS: usize = 100;

/// A value, and for a transition rule what it is updated to.
#[derive(Clone)]
pub struct Example {
    pub value: Json,
    pub updated: Option<Json>,
}

/// What came of putting an offending value into a complete object.
pub enum Trial {
    Shown(Witness),
    /// The object was valid, but another edit rejects it before this one can be seen.
    Hidden,
    /// The new CRD keeps it.
    Harmless,
    NotBuilt,
}

/// How the first part of `sent` that `stored` lacks or holds differently was changed. Added defaults are no loss.
fn loss(sent: &Json, stored: Option<&Json>) -> Option<EditKind> {
    match (sent, stored) {
        (_, None) => Some(EditKind::Pruned),
        (Json::Object(sent), Some(Json::Object(stored))) => {
            sent.iter().find_map(|(key, it)| loss(it, stored.get(key)))
        }
        (Json::Array(sent), Some(Json::Array(stored))) => {
            sent.iter().zip(stored).find_map(|(a, b)| loss(a, Some(b)))
        }
        (sent, Some(stored)) => (sent != stored).then_some(EditKind::NullReplaced),
    }
}

/// The values that some steps lead to.
pub fn descend<'v>(value: &'v Json, steps: &[(Step, &Place)]) -> Vec<&'v Json> {
    steps.iter().fold(vec![value], |values, (step, parent)| {
        let below = values.into_iter().flat_map(|value| -> Vec<&Json> {
            match (step, value) {
                (Step::Field(name), Json::Object(fields)) => {
                    fields.get(*name).into_iter().collect()
                }
                (Step::Item, Json::Array(items)) => items.iter().collect(),
                (Step::Value, Json::Object(fields)) => fields
                    .iter()
                    .filter(|(key, _)| parent.old.property(key).is_none())
                    .map(|(_, it)| it)
                    .collect(),
                _ => Vec::new(),
            }
        });
        below.collect()
    })
}

fn shown(value: &Json) -> String {
    // The Kelvin sign looks like a K, and is only in a witness because it is none.
    let spelled = |unit: u16| {
        u8::try_from(unit).ok().filter(u8::is_ascii).map_or_else(
            || format!("\\u{unit:04x}"),
            |ascii| char::from(ascii).to_string(),
        )
    };
    let text: String = value
        .to_string()
        .encode_utf16()
        .take(SHOWN_CHARS + 1)
        .map(spelled)
        .collect();
    let size = match value {
        _ if text.chars().count() <= SHOWN_CHARS => return text,
        Json::String(text) => format!(" ({} characters)", text.chars().count()),
        Json::Array(items) => format!(" ({} items)", items.len()),
        Json::Object(fields) => format!(" ({} fields)", fields.len()),
        _ => String::new(),
    };
    format!(
        "{}...{size}",
        text.chars().take(SHOWN_CHARS / 2).collect::<String>()
    )
}

/// An object without the fields that every object has.
fn content(object: &Json) -> Json {
    let fields = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !IMPLICIT.contains(&name.as_str()));
    fields
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// The offending value at a place, in one line.
pub fn summary(at: &Place, example: &Example) -> String {
    let show = |value: &Json| {
        if at.is_root() {
            shown(&content(value))
        } else {
            shown(value)
        }
    };
    let place = if at.is_root() {
        "the object".to_owned()
    } else {
        at.path()
    };
    match &example.updated {
        Some(updated) => format!(
            "{place} changed from {} to {}",
            show(&example.value),
            show(updated)
        ),
        None => format!("{place}: {}", show(&example.value)),
    }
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

impl Search<'_> {
    fn served(&self, side: Side) -> Option<(&Crd, &Version)> {
        let crd = if side == Side::Old {
            self.old
        } else {
            self.new?
        };
        Some((crd, crd.version(self.version)?))
    }

    /// Creates a value at a node, or creates `before` and updates it to the value.
    pub(super) fn write(
        &self,
        side: Side,
        node: Node,
        value: &Json,
        before: Option<&Json>,
    ) -> Write {
        self.budget.spend_on(value);
        self.budget
            .spend(node.schema.properties.len() / 16 + 8 * node.schema.validations.len());
        let write = match self.served(side).filter(|_| node.root) {
            Some((crd, version)) => self.submit(crd, version, before.into_iter().chain([value])),
            None => apiserver::write(node.schema, value, before),
        };
        self.budget.spend(write.faults.len());
        write
    }

    /// Sends each state of an object in turn, as a client of the old CRD does: the status goes to `/status`.
    fn submit<'v>(
        &self,
        crd: &Crd,
        version: &Version,
        states: impl Iterator<Item = &'v Json>,
    ) -> Write {
        let splits = version.status && self.served(Side::Old).is_some_and(|(_, old)| old.status);
        let mut last = Write {
            stored: Json::Null,
            edits: Vec::new(),
            faults: Vec::new(),
        };
        for state in states {
            last = apiserver::write_object(
                crd,
                version,
                state,
                Some(&last.stored).filter(|stored| !stored.is_null()),
                None,
            );
            if last.verdict() == Verdict::Accepted && splits && state.get("status").is_some() {
                last = apiserver::write_status(crd, version, state, &last.stored);
            }
            let lost = loss(&content(state), Some(&last.stored));
            last.edits = lost
                .map(|kind| Edit {
                    path: Path(Vec::new()),
                    kind,
                })
                .into_iter()
                .collect();
            if last.verdict() != Verdict::Accepted {
                break;
            }
        }
        last
    }

    /// What a CRD does to an object: `Ok(None)` if it keeps it, and an error if the model cannot tell.
    fn fate(&self, side: Side, example: &Example, relabelled: bool) -> Result<Option<Effect>, ()> {
        let (crd, version) = self.served(side).ok_or(())?;
        let mut write = self.submit(
            crd,
            version,
            [&example.value].into_iter().chain(&example.updated),
        );
        let preferred = crd
            .preferred_version()
            .filter(|other| other.name != version.name && crd.webhook.is_none());
        if let Some(preferred) = preferred.filter(|_| relabelled && write.intact()) {
            write =
                apiserver::write_object(crd, preferred, &write.stored, Some(&write.stored), None);
        }
        let sent = content(example.updated.as_ref().unwrap_or(&example.value));
        match write.verdict() {
            Verdict::Unknown => Err(()),
            Verdict::Rejected => Ok(Some(Effect::Rejected)),
            Verdict::Accepted => Ok(loss(&sent, Some(&write.stored)).map(|kind| {
                if kind == EditKind::Pruned {
                    Effect::Pruned
                } else {
                    Effect::Other
                }
            })),
        }
    }

    /// A valid object of the old CRD with `value` at a place.
    fn surround(&self, at: &Place, value: &Json) -> Option<Json> {
        at.ancestors()
            .try_fold(value.clone(), |value, (parent, step)| {
                let node = Node {
                    schema: parent.old,
                    root: parent.is_root(),
                };
                // Checking every level would take time quadratic in the depth. The root is always checked.
                if !node.root && takes_any_member(parent.old) {
                    return self.wrap(node, step, value);
                }
                let focus = Focus::pinned(value).under(step);
                [Depth::Quick, Depth::Thorough]
                    .into_iter()
                    .find_map(|depth| {
                        self.values(node, &focus, depth)
                            .list
                            .into_iter()
                            .find(|value| self.keeps(node, value))
                    })
            })
    }

    /// The smallest list or object around a value, unchecked.
    fn wrap(&self, node: Node, step: Step, value: Json) -> Option<Json> {
        if step == Step::Item {
            return Some(Json::Array(vec![value]));
        }
        let around = self.objects(node, &Focus::pinned(Json::Null).under(step), Depth::Quick);
        let mut object = around.list.into_iter().next()?;
        // The field in focus comes first.
        *object.as_object_mut()?.values_mut().next()? = value;
        Some(object)
    }

    fn complete(&self, at: &Place, example: &Example) -> Option<Example> {
        let updated = match &example.updated {
            Some(updated) => Some(arranged(self.surround(at, updated)?)),
            None => None,
        };
        Some(Example {
            value: arranged(self.surround(at, &example.value)?),
            updated,
        })
    }

    /// Completes an example and holds it to both CRDs.
    pub(super) fn witness(
        &self,
        question: &Question,
        example: &Example,
        mut summary: String,
    ) -> Trial {
        let Some(mut whole) = self.complete(question.around, example) else {
            return Trial::NotBuilt;
        };
        if whole.updated.is_none() {
            let Some(isolated) = self.isolate(question.at, question.harm, whole.value) else {
                return Trial::Hidden;
            };
            whole.value = arranged(isolated);
        }
        for relabelled in [false, true] {
            match (
                self.fate(Side::Old, &whole, relabelled),
                self.fate(Side::New, &whole, relabelled),
            ) {
                (Ok(None), Ok(None)) => {}
                (Ok(None), Ok(Some(effect))) => {
                    summary += if relabelled {
                        ", after any edit with kubectl"
                    } else {
                        ""
                    };
                    return Trial::Shown(Witness {
                        effect,
                        object: whole.value,
                        updated: whole.updated,
                        summary,
                    });
                }
                _ => return Trial::NotBuilt,
            }
        }
        Trial::Harmless
    }

    /// An object with a value at a place, for a URL that is gone.
    pub fn unserved(&self, at: &Place) -> Option<Witness> {
        self.budget.next_question();
        let example = Example {
            value: self.sample(Node {
                schema: at.old,
                root: at.is_root(),
            }),
            updated: None,
        };
        let whole = self
            .complete(at, &example)
            .filter(|whole| self.fate(Side::Old, whole, false) == Ok(None))?;
        let summary = match at.is_root() {
            true => format!(
                "any {} of {}",
                self.identity.kind, self.identity.api_version
            ),
            false => summary(at, &example),
        };
        Some(Witness {
            effect: Effect::NotServed,
            object: whole.value,
            updated: None,
            summary,
        })
    }
}
