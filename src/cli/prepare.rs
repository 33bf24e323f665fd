//! `crdlint prepare`.

use std::convert::Infallible;
use std::path::PathBuf;

use super::cluster::{self, ClusterFlags, LossFlag, RestoreCrdsFlag};
use super::exit::Exit;
use crate::commands::prepare::{self, PrepareRequest, SyncStep};
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The release
    #[arg(long, value_name = "NAME")]
    release: String,
    /// The release's namespace [default: as in Helm]
    #[arg(short, long, env = "HELM_NAMESPACE", hide_env_values = true)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// The chart to go to, as Helm takes it
    #[arg(long, required_unless_present = "rollback")]
    chart: Option<String>,
    /// Its version
    #[arg(long, default_value = "", hide_default_value = true)]
    version: String,
    /// The empty folder to write the steps to
    #[arg(long, value_name = "FOLDER")]
    into: PathBuf,
    /// Only show the steps; any value but 0 means yes
    #[arg(long, value_name = "1", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "0", default_missing_value = "1", value_parser = is_not_zero, action = clap::ArgAction::Set)]
    dry_run: bool,
    #[command(flatten)]
    loss: LossFlag,
    /// There may be no release yet
    #[arg(long, conflicts_with = "rollback")]
    install: bool,
    /// Go back to that version
    #[arg(long)]
    rollback: bool,
    /// The revision to go back to [default: the newest of that version]
    #[arg(long, value_name = "NUMBER", requires = "rollback")]
    revision: Option<String>,
    #[command(flatten)]
    crds: RestoreCrdsFlag,
    /// Flux or Argo CD deploys the release, and this runs before or after its sync
    #[arg(long, value_parser = ["before", "after"])]
    step: Option<String>,
    /// The namespace in which Flux stores the release [default: any]
    #[arg(long, value_name = "NAMESPACE", requires = "step")]
    storage_namespace: Option<String>,
    /// A name that the chart and the release's chart may have; may be repeated
    #[arg(long, value_name = "NAME", help_heading = "What the plan knows")]
    chart_name: Vec<String>,
    /// The address of the only cluster to act on
    #[arg(long, value_name = "URL", help_heading = "What the plan knows")]
    server: Option<String>,
    /// A CRD that the upgrade is meant to narrow or drop; may be repeated
    #[arg(long, value_name = "CRD", help_heading = "What the plan knows")]
    narrows: Vec<String>,
    /// With --step, a template whose resources may need steps; may be repeated
    #[arg(long, value_name = "PATH", help_heading = "What the plan knows")]
    template: Vec<String>,
    /// A field that a Job's CRD drops; may be repeated
    #[arg(
        long,
        value_name = "CRD/VERSION.PATH",
        help_heading = "What the plan knows"
    )]
    job_drops: Vec<String>,
    /// The flags that Helm will get
    #[arg(last = true, value_name = "HELM FLAGS")]
    helm_flags: Vec<String>,
}

fn is_not_zero(text: &str) -> std::result::Result<bool, Infallible> {
    Ok(text != "0")
}

pub fn run(args: &Args) -> Result<Exit> {
    // A script passes every variable, empty if it was not set.
    fn given(value: &Option<String>) -> Option<&str> {
        value.as_deref().filter(|it| !it.is_empty())
    }
    let number = |text: &str| {
        text.parse()
            .map_err(|_| Error::Usage(format!("{text} is not the number of a revision")))
    };
    let job_crds = args
        .job_drops
        .iter()
        .filter_map(|it| Some(it.split_once('/')?.0.into()));
    let request = PrepareRequest {
        address: &args.cluster.address(args.namespace.as_ref()),
        release: &args.release,
        chart: args.chart.as_deref(),
        version: &args.version,
        chart_names: &args.chart_name,
        server: args.server.as_deref(),
        may_install: args.install,
        is_rollback: args.rollback,
        revision: given(&args.revision).map(number).transpose()?,
        restores_crds: args.crds.restore_crds,
        step: args.step.as_deref().map(|step| match step {
            "after" => SyncStep::After,
            _ => SyncStep::Before,
        }),
        storage_namespace: given(&args.storage_namespace),
        narrowed: &Vec::from_iter(args.narrows.iter().cloned().chain(job_crds)),
        templates: &args.template,
        job_drops: &args.job_drops,
        helm_flags: &args.helm_flags,
        is_dry_run: args.dry_run,
        accepts_loss: args.loss.accept_loss,
        folder: &args.into,
    };
    cluster::act(|tell| prepare::run(&request, tell))
}
