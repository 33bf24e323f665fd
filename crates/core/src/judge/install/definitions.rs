//! The chart's CRDs beside each other, and beside what the cluster keeps of the old ones.

use std::collections::BTreeMap;

use super::fault::{Copies, Fault, FaultKind};
use crate::model::chart::{Contents, Shipped};
use crate::report::Delivery;
use crate::schema::crd::{Crd, Schema};

const PRESERVE_UNKNOWN_FIELDS: &str = "preserveUnknownFields";

pub fn duplicates(chart: &Contents) -> Vec<Fault> {
    // A hook or a Job beside `crds/` is a way to upgrade the CRD, and no second definition.
    let is_definition =
        |shipped: &&Shipped| matches!(shipped.delivery, Delivery::CrdsDir | Delivery::Template);
    let mut first_of = BTreeMap::new();
    let mut faults = Vec::new();
    for shipped in chart.enabled_crds().filter(is_definition) {
        let first = *first_of.entry(&shipped.crd.name).or_insert(shipped);
        if std::ptr::eq(first, shipped) {
            continue;
        }
        let copies = match (first.delivery, shipped.delivery) {
            (Delivery::CrdsDir, Delivery::CrdsDir)
                if first.crd.versions == shipped.crd.versions
                    && first.crd.names == shipped.crd.names =>
            {
                Copies::EqualInCrdsDir
            }
            (Delivery::CrdsDir, Delivery::CrdsDir) => Copies::DifferentInCrdsDir,
            (Delivery::Template, Delivery::Template) => Copies::InTemplates,
            _ => Copies::InCrdsDirAndTemplate,
        };
        let kind = FaultKind::DefinedTwice {
            other_file: first.file.clone(),
            copies,
        };
        faults.push(Fault::of_crd(kind, shipped, shipped.crd.lines.start));
    }
    faults
}

pub fn repeated_keys(chart: &Contents) -> impl Iterator<Item = Fault> {
    chart.enabled_crds().filter_map(|shipped| {
        let repeated = shipped.repeated_key.as_ref()?;
        let line = match shipped.delivery {
            Delivery::CrdsDir => repeated.line,
            _ => shipped.crd.lines.start,
        };
        Some(Fault::of_crd(
            FaultKind::KeyRepeated(repeated.key.clone()),
            shipped,
            line,
        ))
    })
}

/// A name that a CRD asks for in its API group.
#[derive(Clone, Copy)]
struct NameClaim<'a> {
    /// The key of `spec.names`.
    key: &'static str,
    name: &'a str,
}

impl<'a> NameClaim<'a> {
    fn all_of(crd: &'a Crd) -> Vec<Self> {
        let names = &crd.names;
        let single = [
            ("plural", &names.plural),
            ("singular", &names.singular),
            ("kind", &names.kind),
            ("listKind", &names.list_kind),
        ];
        let short = names.short_names.iter().map(|name| ("shortNames", name));
        single
            .into_iter()
            .chain(short)
            .map(|(key, name)| Self { key, name })
            .collect()
    }

    /// The server keeps the kinds of a group in one set, and all its other names in another.
    fn slot(self) -> (bool, &'a str) {
        (matches!(self.key, "kind" | "listKind"), self.name)
    }

    fn refused(self, shipped: &Shipped, holder: &Crd, is_left_over: bool) -> Fault {
        let kind = FaultKind::NameTaken {
            key: self.key,
            name: self.name.to_owned(),
            holder: holder.name.clone(),
            is_left_over,
        };
        Fault::of_crd(kind, shipped, shipped.crd.lines.of(self.key))
    }
}

/// The first name of each CRD that another CRD of the chart has.
pub fn name_clashes(chart: &Contents) -> Vec<Fault> {
    let mut holders = BTreeMap::new();
    let mut faults = Vec::new();
    for shipped in chart.enabled_crds() {
        let mut refused = None;
        for claim in NameClaim::all_of(&shipped.crd) {
            let holder: &Crd = holders
                .entry((&shipped.crd.group, claim.slot()))
                .or_insert(&*shipped.crd);
            if holder.name != shipped.crd.name && refused.is_none() {
                refused = Some(claim.refused(shipped, holder, false));
            }
        }
        faults.extend(refused);
    }
    faults
}

/// The new names that the cluster has given away already: to the same CRD under another key, which only a first
/// install gets away with, or to a CRD that the upgrade leaves behind.
pub fn names_left_taken(old: &Contents, new: &Contents) -> Vec<Fault> {
    let stays_behind = |shipped: &&Shipped| {
        new.enabled_crd(&shipped.crd.name).is_none()
            && (shipped.delivery != Delivery::Template || shipped.is_kept())
    };
    let left_over: Vec<&Shipped> = old.enabled_crds().filter(stays_behind).collect();
    let holds = |holder: &Crd, claim: NameClaim| {
        NameClaim::all_of(holder)
            .iter()
            .any(|held| held.slot() == claim.slot())
    };
    let first_refused = |shipped: &Shipped| {
        let before = old.enabled_crd(&shipped.crd.name);
        let had = before
            .map(|before| NameClaim::all_of(&before.crd))
            .unwrap_or_default();
        let claims = NameClaim::all_of(&shipped.crd);
        for claim in &claims {
            if had
                .iter()
                .any(|held| held.key == claim.key && held.name == claim.name)
            {
                continue;
            }
            // A name that the CRD gives up in the same update is free for it afterwards.
            let keeps_under_old_key = had.iter().any(|held| {
                held.slot() == claim.slot()
                    && claims
                        .iter()
                        .any(|kept| kept.key == held.key && kept.name == held.name)
            });
            if keeps_under_old_key {
                return Some(claim.refused(shipped, &shipped.crd, false));
            }
            if let Some(holder) = left_over
                .iter()
                .find(|it| it.crd.group == shipped.crd.group && holds(&it.crd, *claim))
            {
                return Some(claim.refused(shipped, &holder.crd, true));
            }
        }
        None
    };
    new.enabled_crds().filter_map(first_refused).collect()
}

fn spells_out_preserving(crd: &Crd) -> bool {
    crd.lines
        .keys
        .iter()
        .any(|(key, _)| *key == PRESERVE_UNKNOWN_FIELDS)
}

pub fn dropped_keys(chart: &Contents, previous: &Contents) -> Vec<Fault> {
    let mut faults = Vec::new();
    for shipped in chart.enabled_crds() {
        // The release that leaves v1beta1 has to write that key.
        let leaves_v1beta1 = previous
            .enabled_crd(&shipped.crd.name)
            .is_some_and(|old| old.crd.preserve_unknown_fields);
        let is_needed =
            |written: &str| leaves_v1beta1 && written.starts_with(PRESERVE_UNKNOWN_FIELDS);
        let dropped: Vec<_> = shipped
            .source
            .dropped_keys
            .iter()
            .filter(|key| !is_needed(&key.written))
            .collect();
        if let Some(first) = dropped.first() {
            let keys = dropped.iter().map(|key| key.written.clone()).collect();
            // The lines of a template's output are not those of its file.
            let line = if shipped.delivery == Delivery::CrdsDir {
                first.line
            } else {
                shipped.crd.lines.start
            };
            faults.push(Fault::of_crd(FaultKind::DroppedKeys(keys), shipped, line));
        }
    }
    faults
}

/// The CRDs that leave v1beta1, whose default of `preserveUnknownFields: true` no patch takes out of the cluster.
pub fn legacy_preserving(old: &Contents, new: &Contents) -> Vec<Fault> {
    fn has_default(schema: &Schema) -> bool {
        schema.default.is_some() || schema.children().any(has_default)
    }
    let mut faults = Vec::new();
    for shipped in new.enabled_crds() {
        let crd = &shipped.crd;
        let had_the_default = old
            .enabled_crd(&crd.name)
            .is_some_and(|old| old.crd.preserve_unknown_fields && !spells_out_preserving(&old.crd));
        if had_the_default && !crd.written.legacy_api && !spells_out_preserving(crd) {
            let kind = FaultKind::KeepsUnknownFields {
                has_defaults: crd
                    .versions
                    .iter()
                    .any(|version| has_default(&version.schema)),
                is_templated: shipped.delivery == Delivery::Template,
            };
            faults.push(Fault::of_crd(kind, shipped, crd.lines.start));
        }
    }
    faults
}
