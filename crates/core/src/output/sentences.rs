//! The sentences that the formats share. Nothing here is escaped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::relevance;
use crate::report::{
    Change, ChartReport, DeployerKind, HurtObject, Impact, Level, Outcome, Purpose, Status,
};
use crate::rules::Rule;
use crate::words::{count, location};

/// `text`, cut to `most` characters.
pub fn clip(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text
            .chars()
            .take(most.saturating_sub(3))
            .chain("...".chars())
            .collect(),
        None => text.into(),
    }
}

/// Whether a policy or a cluster had a say, as it has not in a `diff` that passes.
pub fn is_judged(chart: &ChartReport) -> bool {
    chart.purpose != Purpose::Diff || !chart.passed()
}

/// The verdict, in a word or two.
pub fn verdict(chart: &ChartReport) -> String {
    match chart {
        ChartReport { error: Some(_), .. } => "not checked".into(),
        _ if !chart.passed() => "failed".into(),
        _ if is_judged(chart) => "passed".into(),
        ChartReport {
            impact: Impact::None,
            ..
        } => "unchanged".into(),
        _ => chart.impact.to_string(),
    }
}

pub fn name(chart: &ChartReport) -> &str {
    chart
        .name
        .as_deref()
        .or(chart.path.as_deref())
        .unwrap_or("CRDs")
}

/// `widgets 1.4.2 -> 1.5.0`.
pub fn release(chart: &ChartReport) -> String {
    match (&chart.old_version, &chart.new_version) {
        (_, version) if chart.purpose == Purpose::Audit => match (&chart.release, version) {
            (Some(release), Some(version)) => format!("{release} ({} {version})", name(chart)),
            (Some(release), None) => release.to_string(),
            (None, _) => name(chart).into(),
        },
        (Some(old), Some(new)) if old != new => format!("{} {old} -> {new}", name(chart)),
        (_, Some(version)) | (Some(version), _) => format!("{} {version}", name(chart)),
        _ => name(chart).into(),
    }
}

/// `apps/widgets.yaml:9, release shop/widgets, deployed by Flux`, or else the two sources.
pub fn origin(chart: &ChartReport) -> Option<String> {
    if let Some((pin, release)) = chart.pin.as_ref().zip(chart.release.as_ref()) {
        return Some(format!(
            "{}:{}, release {release}, deployed by {}",
            pin.file,
            pin.line,
            pin.deployer.title()
        ));
    }
    Some(format!(
        "{} against {}",
        chart.path.as_ref()?,
        chart.against.as_ref()?
    ))
}

/// The release, and what it lacks.
pub fn headline(chart: &ChartReport) -> String {
    gist(chart).map_or(release(chart), |gist| format!("{} {gist}", release(chart)))
}

fn gist(chart: &ChartReport) -> Option<String> {
    let fails = |rule| {
        chart
            .findings
            .iter()
            .any(|finding| finding.rule == rule && finding.level == Level::Error)
    };
    let version = chart
        .bump
        .as_ref()
        .and_then(|bump| bump.suggested_version.as_ref());
    let lacks_bump = fails(Rule::MajorBumpMissing) || fails(Rule::MinorBumpMissing);
    let version = if lacks_bump { version } else { None };
    match (version, fails(Rule::UpgradeNotesMissing)) {
        (Some(version), true) => Some(format!("needs version {version} and an upgrade note")),
        (Some(version), false) => Some(format!("needs version {version}")),
        (None, true) => Some("needs an upgrade note".into()),
        (None, false) => {
            let at = |level| {
                chart
                    .findings
                    .iter()
                    .filter(|finding| finding.level == level && !relevance::is_repeated(finding))
                    .count()
            };
            let levels = [Level::Error, Level::Warning]
                .into_iter()
                .filter(|level| at(*level) > 0);
            let counts: Vec<String> = levels
                .map(|level| count(at(level), &level.to_string()))
                .collect();
            (!counts.is_empty()).then(|| format!("has {}", counts.join(" and ")))
        }
    }
}

/// Whether a review has no two charts to compare.
fn is_uncompared(chart: &ChartReport) -> bool {
    chart.purpose == Purpose::Review && chart.outcome.is_none()
}

fn has_unread_dependency(chart: &ChartReport) -> bool {
    chart
        .findings
        .iter()
        .any(|finding| finding.rule == Rule::DependencyUnread)
}

/// `1 CRD changed, 2 unchanged; 4 changes: 1 breaking, 3 compatible`.
pub fn tally(chart: &ChartReport) -> String {
    // A CRD has an entry for each of its variants, and has changed unless they all fare alike.
    let mut statuses = BTreeMap::new();
    for crd in &chart.crds {
        let status = statuses.entry(&crd.name).or_insert(crd.status);
        if *status != crd.status {
            *status = Status::Changed;
        }
    }
    let mut states = Vec::new();
    for status in [
        Status::Changed,
        Status::Added,
        Status::Removed,
        Status::Unchanged,
    ] {
        match statuses.values().filter(|own| **own == status).count() {
            0 => {}
            number if states.is_empty() => {
                states.push(format!("{} {status}", count(number, "CRD")))
            }
            number => states.push(format!("{number} {status}")),
        }
    }
    let mut impacts = BTreeMap::new();
    for change in &chart.changes {
        *impacts
            .entry(Reverse(change.ignored.is_none().then_some(change.impact)))
            .or_insert(0) += 1;
    }
    let impacts = impacts
        .iter()
        .map(|(Reverse(impact), number)| match impact {
            Some(impact) => format!("{number} {impact}"),
            None => format!("{number} ignored"),
        });
    let impacts = impacts.collect::<Vec<_>>().join(", ");
    match chart.changes.len() {
        _ if is_uncompared(chart) => "CRDs not compared".into(),
        0 if chart
            .findings
            .iter()
            .any(|it| it.rule == Rule::CrdFileUnread) =>
        {
            "a changed file was not compared".into()
        }
        0 if states.is_empty() && has_unread_dependency(chart) => {
            "CRDs of dependencies not compared".into()
        }
        0 if states.is_empty() => "no CRD changes".into(),
        0 if has_unread_dependency(chart) => {
            format!("{}; CRDs of dependencies not compared", states.join(", "))
        }
        0 => states.join(", "),
        changes => format!(
            "{}; {}: {impacts}",
            states.join(", "),
            count(changes, "change")
        ),
    }
}

/// Whose outcome the report tells, as the subject of a sentence.
pub fn upgrader(chart: &ChartReport) -> &'static str {
    match chart.deployer {
        Some(DeployerKind::Flux) => "Flux's upgrade",
        Some(DeployerKind::Argocd) => "the sync",
        _ if chart.purpose == Purpose::Review => "Helm's upgrade",
        _ if chart.old_version.is_some() => "a plain `helm upgrade`",
        _ => "a plain `helm install`",
    }
}

/// What a plain upgrade does, unless that goes without saying.
pub fn plain_upgrade(chart: &ChartReport) -> Option<String> {
    let outcome = outcome(chart)?;
    Some(match relevance::why_it_passes(chart) {
        Some(why) => format!("{outcome}; it passes because {why}"),
        None => outcome,
    })
}

fn outcome(chart: &ChartReport) -> Option<String> {
    let does = |outcome| match outcome {
        Outcome::Ok => "does all that is needed",
        Outcome::Orphaned => "leaves a dropped CRD in the cluster",
        Outcome::Stale => "succeeds, but leaves a CRD old or missing",
        Outcome::Fails => "fails",
        Outcome::Deletes => "deletes data",
    };
    let upgrade = chart.plain_upgrade?;
    let is_plain = chart.purpose != Purpose::Review
        && matches!(chart.deployer, None | Some(DeployerKind::Helm));
    let outcomes = match chart.outcome {
        Some(own) if !is_plain => (own, own),
        _ => (upgrade.helm3, upgrade.helm4),
    };
    match outcomes {
        (Outcome::Ok, Outcome::Ok)
            if chart.impact <= Impact::Cosmetic && chart.purpose != Purpose::Preflight =>
        {
            None
        }
        (Outcome::Ok, Outcome::Ok) if has_unread_dependency(chart) => {
            Some("does what is needed for the CRDs that were compared".into())
        }
        (Outcome::Ok, Outcome::Ok) if chart.impact == Impact::Breaking => {
            Some("applies the CRDs, with their breaking changes".into())
        }
        (three, four) if three == four => Some(does(three).into()),
        (three, four) => Some(format!(
            "{} with Helm 3; with Helm 4 it {}",
            does(three),
            does(four)
        )),
    }
}

/// The CRD and API version of a change.
pub fn owner(change: &Change) -> String {
    change
        .version
        .as_ref()
        .map_or(change.crd.clone(), |version| {
            format!("{} {version}", change.crd)
        })
}

/// The CRD, API version and field of a change.
pub fn subject(change: &Change) -> String {
    change
        .path
        .as_ref()
        .map_or(owner(change), |path| format!("{} {path}", owner(change)))
}

/// What else there is to know of a change, each with its label.
pub fn asides(change: &Change) -> Vec<(&'static str, String)> {
    let witness = change.witness.iter().map(|witness| {
        (
            "example",
            format!("{} ({})", witness.summary, witness.effect.in_words()),
        )
    });
    let undecided = change.undecided.then(|| {
        (
            "note",
            "crdlint could not decide whether this rejects anything".into(),
        )
    });
    let marks = change
        .marks
        .iter()
        .map(|mark| ("note", mark.in_words().into()));
    let hint = change.hint.iter().map(|hint| ("hint", hint.clone()));
    let ignored = change
        .ignored
        .iter()
        .map(|reason| ("ignored", reason.clone()));
    let inherited =
        (change.introduced == Some(false)).then(|| ("note", "on the target branch already".into()));
    witness
        .chain(inherited)
        .chain(undecided)
        .chain(marks)
        .chain(hint)
        .chain(ignored)
        .collect()
}

/// `namespace/name`.
pub fn object_name(object: &HurtObject) -> String {
    object
        .namespace
        .as_ref()
        .map_or(object.name.clone(), |namespace| {
            format!("{namespace}/{}", object.name)
        })
}

/// For a manifest, ` (file:line)`.
pub fn object_place(object: &HurtObject) -> String {
    object
        .file
        .as_ref()
        .map(|file| format!(" ({})", location(file, object.line)))
        .unwrap_or_default()
}

/// What happens to an object.
pub fn fate(object: &HurtObject) -> String {
    let field = object
        .path
        .as_ref()
        .map(|path| format!("{path} "))
        .unwrap_or_default();
    let when = if object.ratcheted {
        " once it is edited or created anew"
    } else {
        ""
    };
    format!("{field}would be {}{when}", object.effect.in_words())
}

/// A rule's impact or level.
pub fn weight(rule: Rule) -> String {
    let description = rule.description();
    let impact = description.impact.map(|impact| impact.to_string());
    impact
        .or(description.level.map(|level| level.to_string()))
        .unwrap_or_default()
}
