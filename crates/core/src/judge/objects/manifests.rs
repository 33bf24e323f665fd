//! What new CRDs do to the objects that users keep in files.

use rayon::prelude::*;

use super::CrdFate;
use super::hurt::{Hurt, Question, only_gain};
use crate::model::manifests::{Manifests, UnreadManifest};
use crate::model::substitution::is_substituted;
use crate::remark::{Remark, RemarkId};
use crate::report::{Effect, Finding, HurtObject};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::Path;
use crate::schema::object_check;
use crate::words;
use crate::yaml::{Json, Located};

/// What one manifest meets.
#[derive(Default)]
struct ManifestHarms {
    hurt: Vec<HurtObject>,
    /// Whether it does more than gain a new field.
    is_harmed: bool,
    question: Option<Finding>,
}

#[derive(Default)]
pub struct TriedManifests {
    pub hurt: Vec<HurtObject>,
    pub findings: Vec<Finding>,
    /// Says how many were tried, if none is hurt.
    pub remark: Option<Remark>,
}

pub fn check(
    fates: &[CrdFate],
    manifests: &Manifests,
    kube: Option<KubeVersion>,
) -> TriedManifests {
    let mut tried = TriedManifests::default();
    for fate in fates {
        let (hurt, findings) = check_crd(fate, manifests, kube);
        tried.hurt.extend(hurt);
        tried.findings.extend(findings);
    }
    let number: usize = fates
        .iter()
        .map(|fate| manifests.of_crd(fate.crd()).count())
        .sum();
    if tried.findings.is_empty() && !manifests.objects.is_empty() {
        let text = format!("no manifest is hurt ({number} tried)");
        tried.remark = Some(Remark::new(RemarkId::NoObjectHurt, text));
    }
    tried
}

fn check_crd(
    fate: &CrdFate,
    manifests: &Manifests,
    kube: Option<KubeVersion>,
) -> (Vec<HurtObject>, Vec<Finding>) {
    let crd = fate.crd();
    let objects: Vec<&Located> = manifests.of_crd(crd).collect();
    let of_object = |object: &&Located| {
        harms(
            fate,
            object,
            manifests.patch_files.contains(&*object.file),
            kube,
        )
    };
    let results: Vec<ManifestHarms> = objects.par_iter().map(of_object).collect();
    let hurt: Vec<HurtObject> = results.iter().flat_map(|it| it.hurt.clone()).collect();
    let mut findings = Vec::new();
    if let Some(first) = hurt.first() {
        let number = results.iter().filter(|it| !it.hurt.is_empty()).count();
        let some = format!("{} of {}", words::count(number, "manifest"), crd.name);
        let finding = match first.effect {
            Effect::LeftBehind => Finding::new(Rule::ObjectsLeftBehind, format!("the new chart no longer has the CRD for {some}")),
            Effect::Deleted => Finding::new(Rule::ObjectsHurt, format!("the objects of {some} are deleted with their CRD"))
                .help("keep the CRD from being deleted; what is not in a file, such as their status, cannot be restored"),
            _ if results.iter().any(|it| it.is_harmed) => Finding::new(Rule::ObjectsHurt, format!("the new CRDs hurt {some}"))
                .help("change the manifests to fit the new CRD, before the upgrade or together with it"),
            _ => only_gain(&some),
        };
        findings.push(finding.near(first.file.as_deref().unwrap_or_default(), first.line));
    }
    findings.extend(results.into_iter().filter_map(|it| it.question));
    findings.extend(unread(fate, manifests));
    (
        hurt,
        findings.into_iter().map(|it| it.about(&crd.name)).collect(),
    )
}

fn harms(
    fate: &CrdFate,
    object: &Located,
    is_patch: bool,
    kube: Option<KubeVersion>,
) -> ManifestHarms {
    // SOPS takes its own key away when it decrypts.
    let body = object.with_entry("sops", None).to_json();
    let entry = |hurt: &Hurt| HurtObject {
        file: Some(object.file.to_string()),
        line: Some(match &hurt.path {
            Some(path) => path.line_in(object),
            None => object["apiVersion"].line,
        }),
        ..hurt.entry(&fate.crd().name, &body)
    };
    let (old, new) = match *fate {
        CrdFate::Replaced { old, new } => (old, new),
        CrdFate::Ends(_, effect) => {
            return ManifestHarms {
                hurt: vec![entry(&Hurt::whole(effect))],
                is_harmed: true,
                question: None,
            };
        }
    };
    let question = |path: &Path, why: String| {
        let message = format!(
            "{} {} could not be judged: {path} {why}",
            object.kind(),
            object.name()
        );
        Some(
            Finding::new(Rule::ObjectsUndecided, message).near(&*object.file, path.line_in(object)),
        )
    };
    let mut result = ManifestHarms::default();
    for harm in object_check::manifest_harms(old, new, object.api().1, &body, kube) {
        let hurt = match Hurt::of(harm) {
            Ok(hurt) => hurt,
            Err(Question { path, doubt }) => {
                result.question = question(&path, doubt);
                continue;
            }
        };
        match hurt.path.as_ref().map(|path| (path, path.get(&body))) {
            // What a patch leaves out may be in the object that it patches, and so may what a rule on a whole object reads.
            Some((_, None)) if is_patch => {}
            Some((_, Some(Json::Object(_)))) if is_patch && hurt.effect == Effect::Rejected => {}
            Some((path, Some(value)))
                if hurt.effect == Effect::Rejected && is_filled_in_later(value) =>
            {
                result.question = question(path, "is encrypted, or filled in later".into());
            }
            _ => {
                result.is_harmed |= hurt.is_harm;
                result.hurt.push(entry(&hurt));
            }
        }
    }
    result
}

/// Whether the server sees another value than the file has. For a whole object, any value inside it counts.
fn is_filled_in_later(value: &Json) -> bool {
    match value {
        Json::String(text) => is_substituted(text),
        Json::Array(items) => items.iter().any(is_filled_in_later),
        Json::Object(entries) => entries.values().any(is_filled_in_later),
        _ => false,
    }
}

/// What was not read passes only where it is a template, which no edit can make readable.
fn unread(fate: &CrdFate, manifests: &Manifests) -> Vec<Finding> {
    let crd = fate.crd();
    let files = manifests.unread.iter().filter(|file| file.may_hold(crd));
    let finding = |file: &UnreadManifest| {
        let finding = match &file.error {
            Some(error) => Finding::new(
                Rule::ObjectsUnread,
                format!("a manifest of {} cannot be read: {error}", crd.name),
            )
            .help("correct the file, or name it under `exclude` in .crdlint.yaml"),
            None => Finding::new(
                Rule::ObjectsUndecided,
                format!(
                    "{} is a template, so its objects of {} were not tried",
                    file.file, crd.name
                ),
            )
            .help("render it, and pass the result with --objects"),
        };
        finding.near(&file.file, None)
    };
    files.map(finding).collect()
}
