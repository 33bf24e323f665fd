//! Compares a chart with a live cluster: its CRDs, its release, and each object that an upgrade would hurt.

mod drift;
mod objects;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use objects::Progress;

use crate::error::{Error, Result};
use crate::input::chart::{Chart, Contents};
use crate::input::cluster::live::{Cluster, InstalledRelease};
use crate::input::source::File;
use crate::judge::chart_diff::{self, Comparison, Settings};
use crate::report::{ChartReport, Finding, Outcome};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::words;
use crate::yaml::Json;

/// A value that is shorter is hardly a secret, and is likely to be an ordinary word of a message too.
const SHORTEST_SECRET: usize = 6;

pub struct Request<'a> {
    pub release: &'a str,
    pub chart: &'a Chart,
    /// The chart that the release runs, if the user has named it.
    pub installed: Option<&'a Chart>,
    /// The release's own name, namespace and values are added to these.
    pub settings: Settings,
    /// In place of the server's.
    pub kube_version: Option<&'a str>,
    pub show_values: bool,
}

/// The report, and the comparison that a script for this cluster is written from.
pub fn run(
    cluster: &Cluster,
    mut request: Request,
    progress: &dyn Fn(Progress),
) -> Result<(ChartReport, Comparison)> {
    let missing = request.chart.package.unvendored();
    if !missing.is_empty() {
        let names = words::some_of(missing.iter().map(|dependency| &dependency.name), 3);
        let cause = format!(
            "charts/ lacks {names}: run `helm dependency build`, or pass --fetch-dependencies"
        );
        return Err(Error::input(&request.chart.metadata.file, cause));
    }
    let server_version = cluster.kube_version()?;
    request.settings.render.kube_version =
        request.kube_version.map_or(server_version, str::to_owned);
    let release = cluster.release(request.release)?;
    let claimed = request.installed.map(|chart| {
        request
            .settings
            .old_version
            .as_ref()
            .unwrap_or(&chart.metadata.version)
    });
    if let Some(claimed) = claimed.filter(|claimed| **claimed != release.chart_version) {
        let actual = &release.chart_version;
        return Err(Error::Usage(format!(
            "--against names version {claimed}, but the release runs version {actual}"
        )));
    }
    let (mut comparison, live_findings) =
        compare(cluster, &request, &release).map_err(|error| match error {
            Error::Input { file, line, cause } => Error::Input {
                file,
                line,
                cause: without_values(cause, &release.values),
            },
            Error::Tool { tool, cause } if tool.starts_with("helm") => {
                Error::tool(tool, without_values(cause, &release.values))
            }
            other => other,
        })?;
    let census = objects::examine(cluster, &comparison, request.show_values, progress)?;
    comparison.remarks = comparison
        .remarks
        .into_iter()
        .map(|remark| without_values(remark, &release.values))
        .collect();

    let mut report = comparison.report();
    report.against = Some(format!("release {}/{}", release.namespace, release.name));
    report.remarks.extend(census.remark());
    report.findings.splice(
        0..0,
        census
            .findings()
            .into_iter()
            .chain(unsafe_upgrade(&comparison))
            .chain(live_findings),
    );
    report.objects = Some(census.hurt);
    Ok((report, comparison))
}

fn compare(
    cluster: &Cluster,
    request: &Request,
    release: &InstalledRelease,
) -> Result<(Comparison, Vec<Finding>)> {
    let mut settings = request.settings.clone();
    (settings.render.release, settings.render.namespace) =
        (release.name.clone(), release.namespace.clone());
    let own_values = File::in_memory(
        "the release's values".into(),
        release.values.to_string().into_bytes(),
    );
    settings.render.values.files.insert(0, own_values.clone());
    let wanted = enabled(chart_diff::contents(request.chart, &settings)?);

    let recorded = release.other_crds.iter().chain(&release.managed_crds);
    let mut installed: Crds = recorded
        .map(|crd| (crd.name.clone(), Arc::new(crd.clone())))
        .collect();
    if let Some(chart) = request.installed {
        let mut as_installed = settings.clone();
        (
            as_installed.render.values.files,
            as_installed.render.values.settings,
        ) = (vec![own_values], Vec::new());
        installed = enabled(chart_diff::contents(chart, &as_installed)?)
            .into_iter()
            .chain(installed)
            .collect();
    }
    let state = state::read(cluster, release, &installed, &wanted)?;
    let mut comparison =
        chart_diff::with_cluster(state, &release.chart_version, request.chart, &settings)?;
    let findings = drift::find(&mut comparison, &installed);
    Ok((comparison, findings))
}

/// CRDs by name.
type Crds = BTreeMap<String, Arc<Crd>>;

fn enabled(contents: Contents) -> Crds {
    let enabled = contents.crds.into_iter().filter(|shipped| shipped.enabled);
    enabled
        .map(|shipped| (shipped.crd.name.clone(), shipped.crd))
        .collect()
}

fn unsafe_upgrade(comparison: &Comparison) -> Option<Finding> {
    let outcomes = comparison.plain_upgrade?;
    let harm = match outcomes.helm3.max(outcomes.helm4) {
        Outcome::Ok | Outcome::Orphaned => return None,
        Outcome::Stale => "leaves a CRD old or missing",
        Outcome::Fails => "fails",
        Outcome::Deletes => "deletes data",
    };
    let helm = match outcomes.helm3.cmp(&outcomes.helm4) {
        std::cmp::Ordering::Less => " with Helm 4",
        std::cmp::Ordering::Equal => "",
        std::cmp::Ordering::Greater => " with Helm 3",
    };
    Some(Finding::new(
        Rule::PlainUpgradeUnsafe,
        format!("in this cluster, a plain `helm upgrade`{helm} {harm}"),
    ))
}

/// A template can put any value into the error that it fails with.
fn without_values(text: String, values: &Json) -> String {
    match values {
        Json::Object(entries) => entries.values().fold(text, without_values),
        Json::Array(items) => items.iter().fold(text, without_values),
        // Helm's messages are put on one line, so a value is looked for word by word as well.
        Json::String(value) => {
            let parts = std::iter::once(value.as_str()).chain(value.split_whitespace());
            parts
                .filter(|part| part.len() >= SHORTEST_SECRET)
                .fold(text, |text, part| text.replace(part, "(hidden)"))
        }
        Json::Number(number) => without_values(text, &number.to_string().into()),
        Json::Null | Json::Bool(_) => text,
    }
}
