//! From two charts to hazards, outcomes and steps, with no tool.

use serde_json::json;

use super::outcome::outcome;
use super::*;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::comparison::Comparison;
use crate::judge::evaluation::Evaluation;
use crate::model::chart::{Contents, Shipped};
use crate::model::cluster::{ClusterState, Owner};
use crate::model::inventory::Inventory;
use crate::report::{Delivery, Outcome};
use crate::yaml::{self, Json};

/// How a chart ships the CRD.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    CrdsDir,
    Template,
    Kept,
    UpgradeHook,
    Absent,
}

/// What the CRD is, beside the old chart's.
#[derive(Debug, Clone, Copy)]
pub enum Edit {
    Same,
    Reworded,
    FieldAdded,
    FieldRemoved,
    VersionReplaced,
    ScopeChanged,
}

const NAME: &str = "widgets.example.com";

fn document(edit: Edit, annotations: Json) -> Json {
    let text = json!({"type": "string"});
    let fields = match edit {
        Edit::FieldAdded => json!({"size": text, "colour": text, "shape": text}),
        Edit::FieldRemoved => json!({"size": text}),
        Edit::Reworded => {
            json!({"size": text, "colour": {"type": "string", "description": "Paint."}})
        }
        Edit::Same | Edit::VersionReplaced | Edit::ScopeChanged => {
            json!({"size": text, "colour": text})
        }
    };
    let version = if matches!(edit, Edit::VersionReplaced) {
        "v2"
    } else {
        "v1"
    };
    let scope = if matches!(edit, Edit::ScopeChanged) {
        "Cluster"
    } else {
        "Namespaced"
    };
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": NAME, "annotations": annotations},
        "spec": {
            "group": "example.com",
            "scope": scope,
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

fn contents(way: Way, edit: Edit) -> Contents {
    let (delivery, annotations) = match way {
        Way::CrdsDir => (Delivery::CrdsDir, json!({})),
        Way::Template => (Delivery::Template, json!({})),
        Way::Kept => (
            Delivery::Template,
            json!({"helm.sh/resource-policy": "keep"}),
        ),
        Way::UpgradeHook => (
            Delivery::Hook,
            json!({"helm.sh/hook": "pre-install,pre-upgrade"}),
        ),
        Way::Absent => return Contents::default(),
    };
    let text = document(edit, annotations).to_string();
    let shipped = Shipped::read(
        yaml::first_document("widgets.yaml", &text).unwrap(),
        "widgets.yaml",
    );
    Contents {
        crds: vec![Shipped {
            delivery,
            ..shipped
        }],
        ..Contents::default()
    }
}

fn compare(old: Contents, new: Contents, state: ClusterState) -> Comparison {
    let inventory = Inventory {
        old,
        new,
        state: Some(state),
        ..Inventory::default()
    };
    Comparison {
        name: "widgets".into(),
        evaluations: vec![Evaluation::new(&inventory, &VersionLabels::default()).unwrap()],
        ..Comparison::default()
    }
}

/// An upgrade from a fresh install.
pub fn comparison(from: Way, to: Way, edit: Edit) -> Comparison {
    let old = contents(from, Edit::Same);
    let state = ClusterState::assumed(&old);
    compare(old, contents(to, edit), state)
}

/// The names of the steps that a person has to take.
fn steps(comparison: &Comparison, deployer: Deployer) -> String {
    let plan = comparison.plan(&[deployer]);
    let names = plan
        .steps()
        .iter()
        .filter(|step| step.is_by_hand())
        .map(|step| {
            let text = match step {
                Step::Crd(_, step) => format!("{step:?}"),
                other => format!("{other:?}"),
            };
            text.chars()
                .take_while(char::is_ascii_alphabetic)
                .collect::<String>()
        });
    Vec::from_iter(names).join(" ")
}

#[test]
fn each_deployer_has_its_outcome() {
    use Outcome as O;
    for (from, to, edit, wanted) in [
        (Way::CrdsDir, Way::CrdsDir, Edit::Same, [O::Ok; 4]),
        (
            Way::CrdsDir,
            Way::CrdsDir,
            Edit::FieldAdded,
            [O::Stale, O::Stale, O::Stale, O::Ok],
        ),
        (
            Way::CrdsDir,
            Way::CrdsDir,
            Edit::ScopeChanged,
            [O::Stale, O::Stale, O::Stale, O::Fails],
        ),
        (Way::CrdsDir, Way::Absent, Edit::Same, [O::Orphaned; 4]),
        (
            Way::CrdsDir,
            Way::Template,
            Edit::Same,
            [O::Fails, O::Fails, O::Ok, O::Ok],
        ),
        (
            Way::Absent,
            Way::CrdsDir,
            Edit::Same,
            [O::Stale, O::Stale, O::Ok, O::Ok],
        ),
        (Way::Absent, Way::Template, Edit::Same, [O::Ok; 4]),
        (Way::Template, Way::Template, Edit::FieldRemoved, [O::Ok; 4]),
        (
            Way::Template,
            Way::Template,
            Edit::VersionReplaced,
            [O::Fails; 4],
        ),
        (
            Way::Template,
            Way::CrdsDir,
            Edit::Same,
            [O::Deletes, O::Deletes, O::Deletes, O::Ok],
        ),
        (
            Way::Template,
            Way::Absent,
            Edit::Same,
            [O::Deletes, O::Deletes, O::Deletes, O::Orphaned],
        ),
        (Way::Kept, Way::Absent, Edit::Same, [O::Orphaned; 4]),
        (
            Way::UpgradeHook,
            Way::UpgradeHook,
            Edit::FieldAdded,
            [O::Fails, O::Ok, O::Ok, O::Deletes],
        ),
    ] {
        let comparison = comparison(from, to, edit);
        let hazards = &comparison.evaluations[0].hazards;
        let worst = |deployer| {
            hazards
                .iter()
                .map(|hazard| outcome(hazard, deployer))
                .max()
                .unwrap_or_default()
        };
        let found = [
            Deployer::Helm3,
            Deployer::Helm4,
            Deployer::Flux,
            Deployer::ArgoCd,
        ]
        .map(worst);
        assert_eq!(found, wanted, "{from:?} to {to:?}, {edit:?}");
    }
}

#[test]
fn each_hazard_has_its_steps() {
    for (from, to, edit, wanted) in [
        (Way::CrdsDir, Way::CrdsDir, Edit::Same, ""),
        (Way::Template, Way::Template, Edit::FieldAdded, ""),
        (Way::CrdsDir, Way::CrdsDir, Edit::FieldAdded, "Apply"),
        (Way::Absent, Way::CrdsDir, Edit::Same, "Apply Await"),
        (Way::CrdsDir, Way::Template, Edit::Same, "Apply Adopt Keep"),
        (Way::Template, Way::Absent, Edit::Same, "Keep"),
        (Way::Template, Way::Template, Edit::ScopeChanged, "Refuse"),
        (
            Way::CrdsDir,
            Way::CrdsDir,
            Edit::VersionReplaced,
            "Migrate Apply RetireVersions",
        ),
        (
            Way::UpgradeHook,
            Way::UpgradeHook,
            Edit::FieldAdded,
            "Apply SkipHooks",
        ),
    ] {
        let found = steps(&comparison(from, to, edit), Deployer::Helm3);
        assert_eq!(found, wanted, "{from:?} to {to:?}, {edit:?}");
    }
}

#[test]
fn the_owner_of_a_live_crd_decides_whether_it_can_enter_the_release() {
    for (owner, outcome, wanted) in [
        (Owner::Nobody, Outcome::Fails, "Apply Adopt Keep"),
        (Owner::ThisRelease, Outcome::Ok, ""),
        (
            Owner::Other("default/other".into()),
            Outcome::Fails,
            "Refuse",
        ),
    ] {
        let old = contents(Way::CrdsDir, Edit::Same);
        let mut state = ClusterState::assumed(&old);
        let live = state.crds.get_mut(NAME).unwrap();
        live.owner = owner.clone();
        live.stored_versions = vec!["v1".into()];
        live.is_assumed = false;
        let comparison = compare(old, contents(Way::Template, Edit::Same), state);
        assert_eq!(
            comparison.plain_upgrade().unwrap().worst(),
            outcome,
            "{owner:?}"
        );
        assert_eq!(steps(&comparison, Deployer::Helm4), wanted, "{owner:?}");
    }
}

#[test]
fn a_script_refuses_only_for_the_values_in_use() {
    let harmless = comparison(Way::Template, Way::Template, Edit::Same)
        .evaluations
        .remove(0);
    let refused = comparison(Way::Template, Way::Template, Edit::ScopeChanged)
        .evaluations
        .remove(0);
    for (given, of_profile, refusals) in [(&harmless, &refused, 0), (&refused, &harmless, 1)] {
        let profile = Evaluation {
            profile: Some("other".into()),
            ..of_profile.clone()
        };
        let comparison = Comparison {
            evaluations: vec![given.clone(), profile],
            ..Comparison::default()
        };
        assert_eq!(comparison.plan(Deployer::HELMS).refusals().len(), refusals);
        assert_eq!(comparison.plain_upgrade().unwrap().worst(), Outcome::Fails);
    }
}

#[test]
fn advice_promises_what_the_script_does() {
    for (from, to, edit, wanted) in [
        (
            Way::CrdsDir,
            Way::CrdsDir,
            Edit::FieldAdded,
            "applies the CRD first",
        ),
        (
            Way::CrdsDir,
            Way::Kept,
            Edit::Same,
            "hands it to the release",
        ),
        (
            Way::Kept,
            Way::Kept,
            Edit::VersionReplaced,
            "migrates the objects first",
        ),
        (
            Way::Kept,
            Way::Kept,
            Edit::ScopeChanged,
            "no script can do this safely",
        ),
    ] {
        let advice = for_operator(comparison(from, to, edit).described()[0].hazard);
        assert!(
            advice.contains(wanted),
            "{from:?} to {to:?}, {edit:?}: {advice}"
        );
    }
}
