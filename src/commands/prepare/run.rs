//! Checks the cluster, tells the steps, and writes the backup and the folder that the script works from.

use super::crds::{CrdWrites, Crds};
use super::helm_flags::HelmFlags;
use super::release::{self, Start};
use super::request::PrepareRequest;
use super::resources::{Confirmed, Resources};
use super::steps::Situation;
use super::target::{self, Target};
use crate::cluster::backup::Backup;
use crate::cluster::prepared::Prepared;
use crate::cluster::{Run, Stop, Tell};
use crate::commands::installation::Installation;
use crate::commands::redactor::Redactor;
use crate::error::{Error, Result};
use crate::escape::shell_word;
use crate::input::chart::Chart;
use crate::judge::upgrade::commands::{self, Site};
use crate::judge::upgrade::{Refusal, Step, Upgrade};
use crate::model::chart::Operation;
use crate::model::values::UpgradeValues;
use crate::output::steps::{refusal, sentences};
use crate::yaml::Json;

pub fn run(request: &PrepareRequest, tell: Tell) -> Run {
    let flags = HelmFlags::parse(request.helm_flags)?;
    Prepared::require_empty(request.folder)?;
    let cluster = release::connect(request)?;
    let chart = request
        .chart
        .map(|it| target::load_chart(it, request.version, &flags));
    let chart = chart.transpose()?;
    let start = release::find(cluster, request, &flags, chart.as_ref(), tell)?;
    let (values, values_file) = target::values(&start, request, &flags)?;

    let Installation {
        name, namespace, ..
    } = &start.installation;
    let redactor = Redactor::new([&values.own, &values.given], &chart, [name, namespace]);
    let preparation = Preparation {
        request,
        flags: &flags,
        start: &start,
        values_file: &values_file,
        tell: &|text| tell(&redactor.text(text.into())),
    };
    preparation
        .run(chart.as_ref(), &values)
        .map_err(|stop| match stop {
            Stop::Refused(why) => Stop::Refused(redactor.text(why)),
            Stop::Failed(error) => Stop::Failed(redactor.error(error)),
        })
}

struct Preparation<'a> {
    request: &'a PrepareRequest<'a>,
    flags: &'a HelmFlags,
    start: &'a Start<'a>,
    /// The values that the script hands to Helm before the user's flags.
    values_file: &'a Json,
    tell: Tell<'a>,
}

impl Preparation<'_> {
    fn run(&self, chart: Option<&Chart>, values: &UpgradeValues) -> Run {
        let Self { request, tell, .. } = *self;
        let installation = &self.start.installation;
        let target = match (
            chart,
            self.start.revision.filter(|_| request.runs_rollback()),
        ) {
            (_, Some(revision)) => {
                Target::of_revision(installation, revision, chart, &values.result())?
            }
            (Some(chart), None) => {
                Target::of_chart(installation, request, self.flags, chart, values)?
            }
            (None, None) => return Err(Error::Usage("name the chart with --chart".into()).into()),
        };
        if let Some(remark) = values.remark() {
            tell(&format!("Note: {}.", remark.text));
        }
        let evaluation =
            installation.evaluate(&target.inventory, &target.snapshot, &target.version)?;
        let upgrade = evaluation.upgrade.as_ref();
        let upgrade = upgrade
            .ok_or_else(|| Error::input(request.release, "was not compared with the cluster"))?;
        let missing = &installation.missing_fields(upgrade)?;
        let situation = Situation {
            request,
            upgrade,
            hazards: &evaluation.hazards,
            records: &target.snapshot.records,
            missing,
            has_release: installation.release.is_some(),
        };
        let plan = &situation.plan();
        refuse(plan.refusals())?;
        if let Some(why) = situation.server_refusal() {
            return Err(Stop::unchanged(why));
        }
        self.spare_other_releases(&situation)?;
        let skips_hooks =
            plan.steps().contains(&Step::SkipHooks) && self.can_skip_hooks(upgrade)?;
        let resources = Resources {
            installation,
            upgrade,
            missing,
        };
        let resources = resources.confirm(plan.steps())?;
        refuse(resources.steps.iter().filter_map(Step::refusal))?;
        let crds = Crds {
            installation,
            target: &target,
            upgrade,
            changes: &evaluation.changes,
            plan,
            tell,
        };
        let crds = crds.prepare(request.job_drops)?;

        let of_crds = plan.steps().iter().filter(|it| matches!(it, Step::Crd(..)));
        let steps: Vec<&Step> = of_crds.chain(&resources.steps).collect();
        let site = self.site();
        let (before, after) =
            commands::lines(steps.iter().flat_map(|it| site.commands(it)).collect());
        self.show(&sentences(steps, usize::MAX), &before, &after);
        if !crds.losses.is_empty() {
            if !request.accepts_loss {
                return Err(crds.losses.stop("Nothing was changed."));
            }
            tell(&crds.losses.list());
        }
        if request.is_dry_run {
            tell("This is a dry run, so nothing was changed.");
            return Ok(());
        }
        let script = |lines: &[String]| format!("set -eu\n{}\n", lines.join("\n"));
        let files = [
            ("before.sh", script(&before)),
            ("after.sh", script(&after)),
            ("values.json", self.values_file.to_string()),
            ("no-hooks", skips_hooks.to_string()),
            (
                "revision",
                self.start.revision.unwrap_or_default().to_string(),
            ),
        ];
        let files = files.map(|(name, text)| (name.into(), text)).into();
        Ok(self.write(&target, crds, resources, files)?)
    }

    fn spare_other_releases(&self, situation: &Situation) -> Run {
        let others = self.start.installation.other_releases(situation.upgrade)?;
        let stranded = others.stranded.iter();
        let (leftovers, in_use): (Vec<_>, Vec<_>) = stranded
            .filter(|it| !situation.leaves(it.crd()))
            .partition(|it| it.is_leftover);
        refuse(&Vec::from_iter(in_use.iter().map(|it| it.refusal())))?;
        for leftover in leftovers {
            (self.tell)(&format!(
                "The release {} lists a version that goes. Its objects are gone already, so this goes on.",
                leftover.release
            ));
        }
        match others.refusal {
            Some(said) => Err(Stop::unchanged(format!(
                "a version goes, and a release in another namespace may list it: {said}"
            ))),
            None => Ok(()),
        }
    }

    /// Helm 3 fails on a CRD that is a hook and exists, and Helm can skip only all hooks or none.
    fn can_skip_hooks(&self, upgrade: &Upgrade) -> Run<bool> {
        let has_others = upgrade
            .after
            .iter()
            .any(|it| it.is_hook_of(upgrade.operation));
        if has_others && !self.flags.skips_hooks && self.start.installation.cluster.is_helm_3() {
            return Err(Stop::unchanged(
                "Helm 3 fails on this chart's CRD hooks, and --no-hooks would skip its other hooks too. Use Helm 4.",
            ));
        }
        Ok(!has_others)
    }

    fn site(&self) -> Site {
        let Self { request, .. } = self;
        let installation = &self.start.installation;
        let folder = request.folder.display().to_string();
        let upgrades = installation.operation == Operation::Upgrade && request.step.is_none();
        let arguments = |chart: &str| {
            let version = format!("--version={}", request.version);
            let values = format!("--values={folder}/values.json");
            let words = [request.release, chart, &version, &values].map(shell_word);
            format!(r#"{} "$@""#, words.join(" "))
        };
        Site {
            context: request.address.context.clone(),
            release: installation.name.clone(),
            namespace: installation.namespace.clone(),
            is_server_side: installation.is_server_side,
            has_controller: request.step.is_some(),
            upgrade_arguments: request.chart.filter(|_| upgrades).map(arguments),
            folder,
        }
    }

    fn show(&self, steps: &[String], before: &[String], after: &[String]) {
        if steps.is_empty() {
            (self.tell)("No CRD or other resource needs a step of its own.");
        }
        for (title, lines) in [
            ("The steps:", steps),
            ("before.sh:", before),
            ("after.sh:", after),
        ] {
            if !lines.is_empty() {
                (self.tell)(&format!("{title}\n  {}", lines.join("\n  ")));
            }
        }
    }

    fn write(
        &self,
        target: &Target,
        crds: CrdWrites,
        resources: Confirmed,
        files: Vec<(String, String)>,
    ) -> Result<()> {
        let Self { request, .. } = self;
        let context = request.address.context.clone();
        let mut folder = None;
        if !crds.to_save.is_empty() || !resources.to_save.is_empty() {
            let Installation {
                name, namespace, ..
            } = &self.start.installation;
            let operation = if request.is_rollback {
                "rollback"
            } else {
                "upgrade"
            };
            let title = format!("{operation} of {namespace}/{name} to {}", target.version);
            let backup = Backup::create(&title, context.as_deref())?;
            for (name, live) in &target.snapshot.documents {
                if crds.to_save.contains(name) {
                    backup.save_crd(name, live)?;
                }
            }
            resources
                .to_save
                .iter()
                .try_for_each(|it| backup.save_resource(it))?;
            folder = Some(backup.folder);
        }
        let prepared = Prepared {
            context,
            accepts_loss: request.accepts_loss,
            backup: folder,
            crds: crds.work,
            hand_back: crds.hand_back,
        };
        prepared.write(
            request.folder,
            &[files, crds.files, resources.files].concat(),
        )
    }
}

fn refuse<'a>(refusals: impl IntoIterator<Item = &'a Refusal>) -> Run {
    let describe = |why: &Refusal| {
        let mut steps = refusal::steps(why);
        if matches!(why, Refusal::CrdAhead { .. }) {
            steps.push("If it is in fact older, ACCEPT_LOSS=1 replaces it.".into());
        }
        format!("{}.\n  {}", refusal::reason(why), steps.join("\n  "))
    };
    let reasons: Vec<String> = refusals.into_iter().map(describe).collect();
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Stop::unchanged(reasons.join("\nAlso, ")))
}
