//! The two CRDs of a search, and what the model of a write makes of a value under each.

use super::budget::Budget;
use super::candidates::Subschema;
use super::example::{Example, content, loss};
use super::schema_cursor::{Cursor, Identity};
use crate::KubeVersion;
use crate::apiserver::{self, Admission, Edit, EditKind, Feature, Path, Write};
use crate::cel::{self, Outcome};
use crate::crd::{Crd, Schema, Validation, Version};
use crate::kinds::Effect;
use crate::yaml::Json;

#[derive(Clone, Copy, PartialEq)]
pub enum WhichCrd {
    Old,
    New,
}

/// Who writes an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    /// A client of the API version that the object is written in.
    SameVersion,
    /// That client, and then kubectl, which edits the object through the preferred version.
    ThenKubectl,
}

/// What a CRD does to an object.
#[derive(PartialEq)]
pub enum Handled {
    Kept,
    Hurt(Effect),
    /// The model cannot tell.
    Unknown,
}

/// The objects of one API version, under two CRDs.
pub struct WitnessSearch<'a> {
    old: &'a Crd,
    new: Option<&'a Crd>,
    version: &'a str,
    /// The version through which kubectl edits a label, if the search is for what only such an edit breaks.
    edited_through: Option<&'a Version>,
    pub kube: Option<KubeVersion>,
    pub identity: Identity,
    pub(super) budget: &'a Budget,
}

impl<'a> WitnessSearch<'a> {
    pub fn new(
        old: &'a Crd,
        new: Option<&'a Crd>,
        version: &'a str,
        kube: Option<KubeVersion>,
        budget: &'a Budget,
    ) -> Self {
        Self {
            old,
            new,
            version,
            edited_through: None,
            kube,
            identity: Identity::of(old, version),
            budget,
        }
    }

    /// A search for objects that their own version keeps, but that kubectl can no longer label, because it goes
    /// through `preferred`. The new schema of its cursors is that version's.
    pub fn through(self, preferred: &'a Version) -> Self {
        Self {
            edited_through: Some(preferred),
            ..self
        }
    }

    pub(super) fn is_for_kubectl(&self) -> bool {
        self.edited_through.is_some()
    }

    /// Whether the write that is searched for leaves every value at a place unchanged, so that ratcheting applies.
    pub(super) fn is_ratcheted_at(&self, at: &Cursor) -> bool {
        self.is_for_kubectl()
            && !at.is_root()
            && Feature::Ratcheting.works_on(self.kube) != Some(false)
            && counts_as_unchanged(at.old, at.new)
    }

    pub(super) fn has_new_crd(&self) -> bool {
        self.new.is_some()
    }

    fn served(&self, side: WhichCrd) -> Option<(&Crd, &Version)> {
        let crd = match side {
            WhichCrd::Old => self.old,
            WhichCrd::New => self.new?,
        };
        Some((crd, crd.version(self.version)?))
    }

    /// Whether the old schema stores a value intact.
    pub(super) fn keeps(&self, node: Subschema, value: &Json) -> bool {
        self.write(WhichCrd::Old, node, value, None).intact()
    }

    /// Creates a value at a node, or creates `before` and updates it to the value.
    pub(super) fn write(
        &self,
        side: WhichCrd,
        node: Subschema,
        value: &Json,
        before: Option<&Json>,
    ) -> Write {
        self.budget.spend_on(value);
        self.budget
            .spend(node.schema.properties.len() / 16 + 8 * node.schema.validations.len());
        let write = match self.served(side) {
            Some((crd, version)) if node.root => {
                let version = match side {
                    WhichCrd::Old => version,
                    WhichCrd::New => self.edited_through.unwrap_or(version),
                };
                self.submit(crd, version, before.into_iter().chain([value]))
            }
            _ => apiserver::write(node.schema, value, before, self.kube),
        };
        self.budget.spend(write.faults.len());
        write
    }

    /// Whether a new rule refuses a request that creates `before` and updates it to the value, if the model can tell.
    /// The rule runs by itself, so that no other edit hides what it does.
    pub(super) fn fails_rule(
        &self,
        at: &Cursor,
        validation: &Validation,
        value: &Json,
        before: Option<&Json>,
    ) -> Option<bool> {
        self.budget.spend_on(value);
        self.budget.spend(at.new.properties.len() / 16 + 8);
        let requests = match self.served(WhichCrd::New) {
            Some((crd, version)) if at.is_root() => {
                apiserver::seen_by_root_rules(crd, version, before.into_iter().chain([value]))
            }
            _ => {
                let decode = |value| apiserver::decode(at.new, value);
                vec![(decode(value), before.map(decode))]
            }
        };
        let rule = cel::get(&validation.rule);
        let mut fails = Some(false);
        for (value, old) in requests.iter().filter(|(value, _)| !value.is_null()) {
            let old = old.as_ref().filter(|old| !old.is_null());
            let optional = validation.optional_old_self;
            match rule.run(at.new, value, old, optional, at.is_root()) {
                Outcome::Fails | Outcome::Errs => return Some(true),
                Outcome::Unknown => fails = None,
                Outcome::Passes => {}
            }
        }
        fails
    }

    /// Sends each state of an object in turn, as a client of the old CRD does: the status goes to `/status`.
    fn submit<'v>(
        &self,
        crd: &Crd,
        version: &Version,
        states: impl Iterator<Item = &'v Json>,
    ) -> Write {
        let uses_status = version.status
            && self
                .served(WhichCrd::Old)
                .is_some_and(|(_, old)| old.status);
        let mut last = Write {
            stored: Json::Null,
            edits: Vec::new(),
            faults: Vec::new(),
        };
        let mut had_status = false;
        for state in states {
            let has_status = state.get("status").is_some();
            let writes_status = uses_status && (has_status || had_status);
            had_status = has_status;
            let stored = (!last.stored.is_null()).then_some(&last.stored);
            last = apiserver::write_object(crd, version, state, stored, self.kube);
            if last.verdict() == Admission::Accepted && writes_status {
                last = apiserver::write_status(crd, version, state, &last.stored, self.kube);
            }
            // Of the edits of two requests, only what is missing at the end counts.
            last.edits.clear();
            if let Some(kind) = loss(&content(state), Some(&last.stored)) {
                last.edits.push(Edit {
                    path: Path(Vec::new()),
                    kind,
                });
            }
            if last.verdict() != Admission::Accepted {
                break;
            }
        }
        last
    }

    /// What one of the CRDs does to a complete object.
    pub(super) fn handle(&self, side: WhichCrd, example: &Example, client: Client) -> Handled {
        let Some((crd, version)) = self.served(side) else {
            return Handled::Unknown;
        };
        let mut write = self.submit(
            crd,
            version,
            [&example.value].into_iter().chain(&example.updated),
        );
        // A webhook is trusted to convert to a valid object.
        let preferred = crd
            .preferred_version()
            .filter(|other| other.name != version.name && crd.webhook.is_none());
        // The old CRD has to take the edit in any case, for the new one's refusal to mean anything.
        if client == Client::ThenKubectl
            && write.intact()
            && (preferred.is_some() || side == WhichCrd::Old)
        {
            write = apiserver::write_object(
                crd,
                preferred.unwrap_or(version),
                &write.stored,
                Some(&write.stored),
                self.kube,
            );
        }
        let sent = content(example.updated.as_ref().unwrap_or(&example.value));
        match write.verdict() {
            Admission::Unknown => Handled::Unknown,
            Admission::Rejected => Handled::Hurt(Effect::Rejected),
            Admission::Accepted => match loss(&sent, Some(&write.stored)) {
                None => Handled::Kept,
                Some(EditKind::Pruned) => Handled::Hurt(Effect::Pruned),
                Some(_) => Handled::Hurt(Effect::Other),
            },
        }
    }
}

/// To ratcheting, a value has changed if it gains a default or holds an undeclared field.
fn counts_as_unchanged(old: &Schema, new: &Schema) -> bool {
    let field_does = |(name, field): &(String, Schema)| match old.field(name) {
        Some(before) => {
            (field.default.is_none() || before.default.is_some())
                && counts_as_unchanged(before, field)
        }
        None => field.default.is_none(),
    };
    let both = |old: Option<&Schema>, new: Option<&Schema>| {
        old.zip(new)
            .is_none_or(|(old, new)| counts_as_unchanged(old, new))
    };
    !new.preserve_unknown
        && !new.embedded_resource
        && new.properties.iter().all(field_does)
        && both(old.items.as_deref(), new.items.as_deref())
        && both(old.values(), new.values())
}
