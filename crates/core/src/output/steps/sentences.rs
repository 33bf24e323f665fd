//! What steps do, in words.

use crate::judge::upgrade::{CrdStep, Pods, ResourceStep, Step};
use crate::words::some_of;

/// A sentence for each kind of step, which names up to `most` of its subjects.
pub fn sentences<'a>(steps: impl IntoIterator<Item = &'a Step>, most: usize) -> Vec<String> {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for (form, subject) in steps.into_iter().filter_map(form) {
        match groups.iter_mut().find(|(other, _)| *other == form) {
            Some((_, subjects)) => subjects.push(subject),
            None => groups.push((form, vec![subject])),
        }
    }
    let sentence =
        |(form, names): (String, Vec<&str>)| form.replacen("{}", &some_of(names, most), 1);
    groups.into_iter().map(sentence).collect()
}

/// A sentence with `{}` for its subject, and the subject.
fn form(step: &Step) -> Option<(String, &str)> {
    let (form, subject) = match step {
        Step::Crd(crd, CrdStep::Migrate(migration)) => {
            let form = format!("Rewrite the objects of {{}} as {}.", migration.version);
            return Some((form, crd));
        }
        Step::Crd(crd, step) => (of_crd(step)?, crd.as_str()),
        Step::Resource(resource, step) => (of_resource(step), resource.label.as_str()),
        Step::SkipHooks => (
            "With Helm 3, add --no-hooks, since it fails on a CRD that is a hook.",
            "",
        ),
        Step::Refuse(_) => return None,
    };
    Some((form.into(), subject))
}

fn of_crd(step: &CrdStep) -> Option<&'static str> {
    Some(match step {
        CrdStep::Leave => "Leave {} as it is. RESTORE_CRDS=1 restores the old one.",
        CrdStep::SaveObjects { .. } => "Save the objects of {}.",
        CrdStep::StartPruning => "Switch pruning on for {}.",
        CrdStep::DropWebhook => "Remove the conversion webhook of {}.",
        CrdStep::Apply { .. } => "Apply {}.",
        CrdStep::Unset(_) => "Remove from {} what the chart no longer sets.",
        CrdStep::Adopt => "Hand {} to the release.",
        CrdStep::Keep => "Give {} the annotation keep.",
        CrdStep::RetireVersions { .. } => "Serve the old versions of {} until the release is done.",
        CrdStep::Migrate(_) | CrdStep::Await | CrdStep::ConfirmKeep => return None,
    })
}

fn of_resource(step: &ResourceStep) -> &'static str {
    match step {
        ResourceStep::Overwrite => "Replace {} with its form in the chart.",
        ResourceStep::Adopt => "Hand {} to the release.",
        ResourceStep::Keep => "Give {} the annotation keep.",
        ResourceStep::Recreate(Pods::Go) => {
            "Delete {}, since an immutable field changes. It is gone until Helm has run."
        }
        ResourceStep::Recreate(Pods::Stay) => {
            "Delete {} with --cascade=orphan, since an immutable field changes. Its pods keep running."
        }
        ResourceStep::TakeBack => "Record a revision that lists {} again.",
        ResourceStep::RemakeHook => "Afterwards, create {} again if Helm has deleted it.",
        ResourceStep::RestoreHook => "Afterwards, give {} its old content.",
        ResourceStep::Resend => "Afterwards, give {} the fields that an old CRD dropped.",
    }
}
