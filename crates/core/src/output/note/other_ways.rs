//! What a note says of a Job that can apply the CRDs, of earlier releases, and of CRDs that leave the chart.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::text;
use crate::escape::{markdown_block, markdown_code, shell_word};
use crate::judge::Described;
use crate::judge::upgrade::paths::Path;
use crate::judge::upgrade::{CrdHazard, Hazard};
use crate::model::chart::CrdJob;
use crate::model::inventory::Elsewhere;
use crate::words::{all_of, some_of};

/// The flags that switch on a Job, if that applies every CRD that Helm does not.
pub fn optional_job(hazards: &[Described]) -> Option<String> {
    let mut jobs = hazards
        .iter()
        .filter_map(|described| match described.hazard {
            Hazard::Crd(crd, CrdHazard::NotApplied) if crd.under_given_values => {
                Some(&crd.wanted.as_ref()?.job)
            }
            _ => None,
        });
    let first = jobs.next()?;
    let CrdJob::Behind(settings) = first else {
        return None;
    };
    let flags: Vec<String> = settings
        .iter()
        .map(|setting| format!("--set {}", shell_word(&setting.to_string())))
        .collect();
    let flags = markdown_code(&flags.join(" "));
    jobs.all(|job| job == first).then_some(flags)
}

/// A line for the users of each run of releases that fares worse than the last one.
pub fn earlier_releases(paths: &[Path]) -> Option<String> {
    let mut lines = Vec::new();
    for path in paths {
        let advice = path.advice().into_iter();
        let advice = Vec::from_iter(advice.map(|(harm, step)| format!("{harm}, so {step}")));
        if !advice.is_empty() {
            lines.push(format!(
                "**From {}:** {}.",
                path.releases(),
                text(&advice.join("; "))
            ));
        }
    }
    match lines.as_slice() {
        [] | [_] => lines.pop(),
        _ => Some(format!("- {}", lines.join("\n- "))),
    }
}

/// The steps for each chart that takes CRDs over.
pub fn hand_overs(hazards: &[Described]) -> Vec<String> {
    let mut by_chart = BTreeMap::<(&str, bool), BTreeSet<&str>>::new();
    for described in hazards {
        if let Hazard::Crd(crd, CrdHazard::HandedOver(home)) = described.hazard {
            by_chart
                .entry((&home.chart, home.is_template))
                .or_default()
                .insert(&crd.name);
        }
    }
    let paragraph = |((chart, is_template), crds): ((&str, bool), BTreeSet<&str>)| {
        let names = all_of(crds.iter().copied().map(markdown_code));
        let intro = format!("The chart {} now ships {names}.", markdown_code(chart));
        if !is_template {
            return format!("{intro} Take further updates from there.");
        }
        let crds: Vec<String> = crds
            .into_iter()
            .map(|crd| shell_word(crd).to_string())
            .collect();
        let crds = crds.join(" ");
        let commands = format!(
            "kubectl label crd {crds} app.kubernetes.io/managed-by=Helm --overwrite &&\n\
             kubectl annotate crd {crds} meta.helm.sh/release-name=\"${{CRD_RELEASE:?}}\" meta.helm.sh/release-namespace=\"${{CRD_NAMESPACE:?}}\" --overwrite"
        );
        format!(
            "{intro} After the upgrade, hand the CRDs over, with `CRD_RELEASE` and `CRD_NAMESPACE` set to the release \
             that you will install that chart as. Then install it; with Helm 4, add `--force-conflicts`.\n\n{}",
            markdown_block("sh", &commands).trim_end()
        )
    };
    by_chart.into_iter().map(paragraph).collect()
}

/// Tells of the CRDs that stay behind. Deleting is offered only for those that live on nowhere.
pub fn orphans(hazards: &[Described]) -> Option<String> {
    let mut sentences = Vec::new();
    let mut dead = BTreeSet::new();
    let mut alive = BTreeSet::new();
    let mut used = BTreeSet::new();
    for described in hazards {
        let Hazard::Crd(crd, CrdHazard::Orphaned) = described.hazard else {
            continue;
        };
        let name = markdown_code(&crd.name);
        if let Some(Elsewhere::Renamed(successor)) = &crd.elsewhere {
            sentences.push(format!(
                "{} takes the place of {name}. Objects do not move to a new API group by themselves: create them again under it.",
                markdown_code(successor),
            ));
        }
        match &crd.elsewhere {
            Some(Elsewhere::StillUsed(_)) => used.insert(name),
            None if crd.offered.is_none() => dead.insert(name),
            _ => alive.insert(name),
        };
    }
    if !used.is_empty() {
        sentences.push(format!(
            "**Keep {} in the cluster**, since the chart still makes such objects. Updates are now yours to apply, \
             and so is the CRD itself before you install in a new cluster.",
            all_of(used)
        ));
    }
    if !alive.is_empty() {
        sentences.push(format!("Helm leaves {} in the cluster.", some_of(alive, 3)));
    }
    if !dead.is_empty() {
        sentences.push(format!(
            "Helm leaves {} in the cluster. Once nothing uses such a CRD, `kubectl delete crd` removes it with all its objects.",
            some_of(dead, 3)
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
