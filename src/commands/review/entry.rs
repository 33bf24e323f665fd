//! The part of a review's entry that takes no chart.

use crate::input::gitops::{PinBump, Unread, UnreadFile, unmasked};
use crate::judge::policy::with_levels;
use crate::model::config::Config;
use crate::model::deployment::Deployment;
use crate::model::releases::ReviewStart;
use crate::report::{ChartReport, Finding, Pin, Purpose, ReleaseName};
use crate::rules::Rule;

/// `rest`, under the names of a bump.
pub fn named(
    bump: &PinBump,
    deployment: Deployment,
    base: &ReviewStart,
    rest: ChartReport,
) -> ChartReport {
    let PinBump { old, new, .. } = bump;
    ChartReport {
        name: Some(new.chart.name.clone()),
        against: Some(format!(
            "git:{}",
            base.commit.get(..12).unwrap_or(&base.commit)
        )),
        old_version: Some(old.chart.version.clone()),
        new_version: Some(new.chart.version.clone()),
        deployer: Some(deployment.deployer),
        pin: Some(Pin {
            file: new.chart.file.clone(),
            line: new.chart.line,
            deployer: deployment.deployer,
        }),
        release: Some(ReleaseName {
            name: unmasked(&new.release.name),
            namespace: new.release.namespace.as_deref().map(unmasked),
        }),
        ..rest
    }
}

/// For charts that cannot be told. If the version may have changed, that is no pass unless the configuration says so.
pub fn unresolved(
    finding: Finding,
    may_be_bump: bool,
    config: &Config,
    purpose: Purpose,
) -> ChartReport {
    let message = finding.message.clone();
    let findings = with_levels(vec![finding], config).findings;
    let is_accepted = findings.is_empty() || config.rules.contains_key(&Rule::PinUnresolved);
    let error = (may_be_bump && !is_accepted && purpose == Purpose::Review).then_some(message);
    ChartReport {
        findings,
        error,
        purpose,
        ..ChartReport::default()
    }
}

pub fn of_unread_file(file: &UnreadFile, config: &Config, is_list: bool) -> ChartReport {
    let purpose = if is_list {
        Purpose::PinList
    } else {
        Purpose::Review
    };
    let path = &file.path;
    let named = |message: String, may_be_bump| {
        let finding = Finding::new(Rule::PinUnresolved, message).near(path, file.line);
        unresolved(finding, may_be_bump, config, purpose)
    };
    let own = match &file.cause {
        Unread::Template => named(
            format!("{path} is a template, so the version that has changed in it cannot be read"),
            true,
        ),
        Unread::OtherDeployer => named(
            format!("the version of a chart seems to change in {path}, in a way that is not read"),
            true,
        ),
        Unread::NotBuilt(said) => named(
            format!(
                "{path} was read without its patches, since kustomize cannot build it offline: {said}"
            ),
            false,
        ),
        Unread::PatchedCrds => named(
            format!("the patches of CRDs in {path} have changed, and are not judged"),
            false,
        ),
        Unread::Malformed(error) => ChartReport {
            error: Some(error.to_string()),
            purpose,
            ..ChartReport::default()
        },
    };
    ChartReport {
        path: Some(file.path.clone()),
        ..own
    }
}
