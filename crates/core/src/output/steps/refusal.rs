//! Why no script is safe, and what a person can do instead.

use crate::judge::upgrade::Refusal;
use crate::words::some_of;

/// A clause that can follow "because".
pub fn reason(refusal: &Refusal) -> String {
    match refusal {
        Refusal::InvalidChart(fault) => fault.clone(),
        Refusal::ImmutableCrdField { crd, field } => format!(
            "the {field} of {crd} changes, which takes deleting the CRD and all its objects"
        ),
        Refusal::NoVersionToMigrateTo { crd } => {
            format!("{crd} keeps no served version that its objects can be converted to")
        }
        Refusal::CannotAdopt { crd, release } | Refusal::OwnedElsewhere { crd, release } => {
            format!("{crd} belongs to the release {release}")
        }
        Refusal::CrdAhead { crd, places } => format!(
            "{crd} in the cluster is ahead of the chart, which would take away {}",
            some_of(places, 3)
        ),
        Refusal::Strands {
            release,
            api_version,
        } => format!(
            "the release {release} lists an object as {api_version}, and without that version Helm cannot upgrade it"
        ),
        Refusal::RecreationLosesData(label) => {
            format!("{label} has to be recreated, and its data may be nowhere else")
        }
        Refusal::RecreationDeletesVolumes(label) => {
            format!("{label} has to be recreated, and deleting it would delete its volumes")
        }
        Refusal::HookCollides(label) => {
            format!("{label} becomes an upgrade hook, and exists already")
        }
        Refusal::HookLosesData(label) => {
            format!("{label} becomes an upgrade hook, which Helm deletes and makes anew")
        }
        Refusal::ReleaseTooLarge { percent } => {
            format!("the release takes about {percent}% of the 1 MiB that Helm can store")
        }
    }
}

pub fn steps(refusal: &Refusal) -> Vec<String> {
    match refusal {
        Refusal::InvalidChart(_) => vec!["Correct the chart; `crdlint check` lists every fault.".into()],
        Refusal::ImmutableCrdField { crd, field } => vec![
            "Stop the controller, and save the objects:".into(),
            format!("  kubectl get {crd} --all-namespaces --output=yaml >saved.yaml"),
            "Delete the CRD, which deletes the objects and whatever they own:".into(),
            format!("  kubectl delete crd {crd}"),
            "Run Helm, and apply the chart's CRD if Helm does not.".into(),
            format!("In saved.yaml, adjust the {field} and remove each uid and resourceVersion. Then:"),
            "  kubectl create --filename=saved.yaml".into(),
        ],
        Refusal::NoVersionToMigrateTo { .. } => vec![
            "Install a release that serves both the old and the new version, with its webhook running.".into(),
            "Then write this script again, against that release.".into(),
        ],
        Refusal::CannotAdopt { .. } => vec!["Switch this CRD off in the values of one of the two releases, after giving it `keep`.".into()],
        Refusal::OwnedElsewhere { .. } => vec!["Upgrade the CRD through that release, or leave it out of this one.".into()],
        Refusal::CrdAhead { .. } => vec!["Choose a newer chart, or leave this CRD as it is and run Helm without it.".into()],
        Refusal::Strands { release, .. } => vec![format!("First upgrade {release} to templates that use a version which stays.")],
        Refusal::RecreationLosesData(label) => vec![format!("Save {label}, delete it, and run Helm with values that give it the same data.")],
        Refusal::RecreationDeletesVolumes(label) => vec![
            format!("Set persistentVolumeClaimRetentionPolicy.whenDeleted of {label} to Retain, and wait until its claims have no owner."),
            format!("Then delete {label}, and run Helm."),
        ],
        Refusal::HookCollides(label) | Refusal::HookLosesData(label) => vec![format!("Save what {label} holds, delete it, run Helm, and put back what you need.")],
        Refusal::ReleaseTooLarge { .. } => vec!["Use a smaller chart, or Helm's SQL storage driver.".into()],
    }
}
