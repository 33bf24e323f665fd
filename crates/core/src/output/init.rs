//! What `init` prints, and the configuration that it writes.

use std::collections::BTreeMap;

use crate::escape::{terminal, yaml_scalar};
use crate::model::config::ignore::Ignore;
use crate::report::Delivery;
use crate::words::{all_of, count, some_of};

/// A repository as `init` finds it.
#[derive(Debug, Default)]
pub struct Discovery {
    pub charts: Vec<DiscoveredChart>,
    /// The commit to accept, if a chart fails today for its unreleased changes.
    pub backlog: Option<String>,
    /// The other errors of today, by the name of their chart.
    pub ignores: BTreeMap<String, Vec<Ignore>>,
    /// The folders of the charts that cannot be checked, with the cause.
    pub unreadable: BTreeMap<String, String>,
    pub uses_gitlab: bool,
}

#[derive(Debug)]
pub struct DiscoveredChart {
    pub name: String,
    pub path: String,
    /// How many CRDs it ships in each way.
    pub crds: BTreeMap<Delivery, usize>,
    /// The places outside the chart that its CRDs come from.
    pub sources: Vec<String>,
    /// How many release tags it has, and the name of the highest.
    pub tags: Option<(usize, String)>,
    /// What it is compared with.
    pub baseline: Option<String>,
    pub versioning: Option<String>,
    pub past: Option<PastVerdicts>,
}

/// The last releases of a chart under each policy.
#[derive(Debug)]
pub struct PastVerdicts {
    pub releases: usize,
    /// How many of them each policy fails.
    pub failed: Vec<(&'static str, usize)>,
}

pub fn summary(found: &Discovery) -> String {
    let (with_crds, without): (Vec<_>, Vec<_>) = found
        .charts
        .iter()
        .partition(|chart| !chart.crds.is_empty());
    let mut lines = Vec::new();
    for chart in with_crds {
        lines.extend(chart_lines(chart));
        lines.push(String::new());
    }
    if !without.is_empty() {
        let names = some_of(without.iter().map(|chart| &chart.name), 8);
        lines.push(format!(
            "No CRDs found in {}: {names}",
            count(without.len(), "chart")
        ));
    }
    for (path, cause) in &found.unreadable {
        lines.push(format!(
            "Excluded, since it cannot be checked: {path}: {cause}"
        ));
    }
    let text: String = lines.iter().map(|line| terminal(line) + "\n").collect();
    text.trim_end().to_owned() + "\n"
}

fn chart_lines(chart: &DiscoveredChart) -> Vec<String> {
    let way = |(delivery, number): (&Delivery, &usize)| match delivery {
        Delivery::CrdsDir => format!("{number} in crds/"),
        Delivery::Template => format!("{number} as templates"),
        Delivery::Hook => format!("{number} as hooks"),
        Delivery::Other => format!("{number} applied by a Job"),
    };
    let mut crds = all_of(chart.crds.iter().map(way));
    if !chart.sources.is_empty() {
        crds += &format!(", generated in {}", all_of(&chart.sources));
    }
    let tags = match &chart.tags {
        Some((number, last)) => format!("{number}, up to {last}"),
        None => "none found; if there are some, set `tag-pattern`".into(),
    };
    let mut lines = vec![
        format!("{} ({})", chart.name, chart.path),
        format!("  CRDs: {crds}"),
        format!("  release tags: {tags}"),
    ];
    lines.extend(
        chart
            .baseline
            .iter()
            .map(|it| format!("  compared with: {it}")),
    );
    lines.extend(
        chart
            .versioning
            .iter()
            .map(|it| format!("  versioning: {it}")),
    );
    if let Some(past) = &chart.past {
        let failed = past
            .failed
            .iter()
            .map(|(policy, number)| format!("{number} under {policy}"));
        lines.push(format!(
            "  of the last {}, would have failed by policy: {}",
            count(past.releases, "release"),
            all_of(failed)
        ));
    }
    lines
}

pub fn configuration(found: &Discovery) -> String {
    let mut text = String::from(
        "config-version: 1\n\n\
         # What a CRD change requires: helm, strict, semver or notes. Without this key it is helm, and\n\
         # a missing major is only a warning for a chart whose version is the app's or a date.\n\
         # policy: helm\n\n\
         # Each pull request brings the note for its own CRD changes, also where the version is set later.\n\
         rules:\n  upgrade-notes-missing: error\n",
    );
    if let Some(commit) = &found.backlog {
        text += &format!(
            "\n# Unreleased changes up to this commit are accepted. After the next release, this key has no effect.\n\
             backlog: \"{commit}\"\n"
        );
    }
    if !found.unreadable.is_empty() {
        text +=
            "\n# These charts could not be checked. `crdlint check FOLDER` says why.\nexclude:\n";
        for path in found.unreadable.keys() {
            text += &format!("  - {}\n", yaml_scalar(&globset::escape(path)));
        }
    }
    if !found.ignores.is_empty() {
        text += "\n# Errors that the charts have today. Remove each entry when it is fixed.\noverrides:\n";
        for (chart, ignores) in &found.ignores {
            text += &format!("  {}:\n    ignore:\n", yaml_scalar(chart));
            text.extend(
                ignores
                    .iter()
                    .map(|ignore| format!("      - {}\n", ignore.to_yaml())),
            );
        }
    }
    text
}

pub fn ci_step(found: &Discovery) -> &'static str {
    if found.uses_gitlab {
        "Add this job to .gitlab-ci.yml, with an image that has crdlint and Helm:\n\n  \
         crdlint:\n    rules: [{if: $CI_PIPELINE_SOURCE == \"merge_request_event\"}]\n    \
         variables: {GIT_DEPTH: 0}\n    script: [crdlint]\n"
    } else {
        "Add this step to a job that runs on pull requests, after the checkout. OWNER and REF say where you get crdlint:\n\n  \
         - uses: OWNER/crdlint@REF\n"
    }
}
