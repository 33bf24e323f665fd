//! What happens to an object on the way through another version, where no webhook converts.

use super::delta::Delta;
use super::fields::shape;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::{Crd, Schema, Step, Type, Version};
use crate::kinds::{Effect, Impact};
use crate::rules::Rule;
use crate::witness::schema_cursor::{self, Cursor, IMPLICIT};
use crate::witness::{Breakage, Safety, WitnessSearch};

/// `other`, if the server prunes an object of `version` by its schema on the way through it.
fn pruning<'a>(crd: &Crd, version: &Version, other: Option<&'a Version>) -> Option<&'a Version> {
    let prunes = crd.webhook.is_none() && !crd.preserve_unknown_fields;
    other.filter(|other| prunes && other.name != version.name)
}

/// What the objects of a version that both CRDs serve newly lose in the storage version or the preferred one.
pub fn losses(
    (old, before): (&Crd, &Version),
    (new, after): (&Crd, &Version),
    search: &WitnessSearch,
) -> Vec<Delta> {
    let root = Cursor::root(&before.schema, &after.schema);
    let lost_in = |other: &Version, role: &str, earlier: &[&Schema]| {
        let message = format!(
            "field is lost in {}, {role}, which lacks it and has no conversion webhook",
            other.name
        );
        LostFields::find(search, &root, &other.schema, earlier, message)
    };
    let mut changes = Vec::new();
    let mut earlier: Vec<&Schema> = Vec::new();
    earlier.extend(pruning(old, before, old.storage_version()).map(|it| &*it.schema));
    if let Some(storage) = pruning(new, after, new.storage_version()) {
        changes.extend(lost_in(storage, "the storage version", &earlier));
        earlier.push(&storage.schema);
    }
    // What only an edit with kubectl erased before is a new loss in the storage version, but not here.
    earlier.extend(pruning(old, before, old.preferred_version()).map(|it| &*it.schema));
    if let Some(preferred) = pruning(new, after, new.preferred_version()) {
        changes.extend(lost_in(preferred, "the version kubectl uses", &earlier));
    }
    changes
}

/// The constraints of a newly preferred version that refuse an object of `version` when kubectl changes no more than
/// a label, unless `known` has them already. Ratcheting forgives most, but not a rule that ends in an error.
pub fn refused_edits(
    (old, version): (&Crd, &Version),
    new: &Crd,
    search: WitnessSearch,
    known: &[Delta],
) -> Vec<Delta> {
    let Some(preferred) = new.preferred_version() else {
        return Vec::new();
    };
    let was_preferred = old
        .preferred_version()
        .is_some_and(|it| it.name == preferred.name);
    if new.webhook.is_some()
        || preferred.name == version.name
        || (was_preferred && old.webhook.is_none())
    {
        return Vec::new();
    }
    let search = search.through(preferred);
    let mut changes = Vec::new();
    for change in SchemaDiff::run(&search, &Cursor::root(&version.schema, &preferred.schema)) {
        if known
            .iter()
            .any(|other| other.rule == change.rule && other.path == change.path)
        {
            continue;
        }
        let message = format!(
            "{} in {}, the version kubectl now uses",
            change.message, preferred.name
        );
        let change = change.with_message(message);
        let is_rule = matches!(change.rule, Rule::ValidationAdded | Rule::ValidationChanged);
        match &change.witness {
            Some(witness) if witness.effect == Effect::Rejected => changes.push(change),
            _ if is_rule && change.impact > Impact::Compatible => {
                changes.push(
                    change
                        .capped(Impact::Risky)
                        .judged(Safety::Undecided, Impact::Compatible),
                );
            }
            _ => {}
        }
    }
    changes
}

/// What stored objects lose when their version is retired, and they move to the new storage version unconverted.
/// `search` has no new CRD: that has no URL for such an object, so nothing can be a witness.
pub fn migration_losses(
    old: &Crd,
    stored: &Version,
    new: &Crd,
    search: &WitnessSearch,
) -> Vec<Delta> {
    let Some(successor) = pruning(new, stored, new.storage_version()) else {
        return Vec::new();
    };
    // The server refuses to drop a version until its objects are migrated, and until then the old webhook converts.
    let old_webhook_converts = old.webhook.is_some()
        && old.version(&successor.name).is_some()
        && new.version(&stored.name).is_none();
    if old_webhook_converts {
        return Vec::new();
    }
    let message = format!(
        "field is erased when stored objects move to {}, which lacks it and has no conversion webhook",
        successor.name
    );
    let root = Cursor::root(&stored.schema, &stored.schema);
    LostFields::find(search, &root, &successor.schema, &[], message)
}

/// A walk over the fields of one version, beside the schema of another that prunes them.
struct LostFields<'a> {
    search: &'a WitnessSearch<'a>,
    message: String,
    changes: Vec<Delta>,
}

impl<'a> LostFields<'a> {
    /// The fields that `other` prunes, and none of `earlier` did.
    fn find(
        search: &'a WitnessSearch<'a>,
        root: &Cursor,
        other: &Schema,
        earlier: &[&Schema],
        message: String,
    ) -> Vec<Delta> {
        let mut walk = Self {
            search,
            message,
            changes: Vec::new(),
        };
        walk.node(root, other, earlier);
        walk.changes
    }

    fn node(&mut self, at: &Cursor, other: &Schema, earlier: &[&Schema]) {
        let is_leaf = |schema: &Schema| schema.children().next().is_none();
        let keeps_all = is_leaf(at.old) && is_leaf(other) && other.preserve_unknown;
        if keeps_all || std::ptr::eq(at.old, other) {
            return;
        }
        if schema_cursor::holds(at.old, Type::Object) {
            let is_resource = at.is_root() || other.embedded_resource;
            for (name, _) in &at.old.properties {
                if !(is_resource && IMPLICIT.contains(&name.as_str())) {
                    self.child(at, Step::Field(name), other, earlier);
                }
            }
            self.child(at, Step::Value, other, earlier);
        }
        if at.old.items.is_some() {
            self.child(at, Step::Item, other, earlier);
        }
    }

    fn child(&mut self, parent: &Cursor, step: Step<&str>, other: &Schema, earlier: &[&Schema]) {
        let below = |schema| schema_cursor::below(schema, step);
        let earlier: Option<Vec<_>> = earlier.iter().copied().map(below).collect();
        // A field that its own version no longer keeps is reported there.
        let (Some(old), Some(new), Some(earlier)) = (below(parent.old), below(parent.new), earlier)
        else {
            return;
        };
        let at = parent.child(step, old, new);
        if let Some(other) = below(other) {
            return self.node(&at, other, &earlier);
        }
        let change = Delta::new(
            Rule::ConversionLosesField,
            Key::near(other.lines.start),
            self.message.clone(),
        )
        .values(shape(old), ())
        .at(at.path())
        .judged(self.search.ask(&at, Breakage::Lost), Impact::None);
        if change.impact > Impact::None {
            self.changes.push(change);
        }
    }
}
