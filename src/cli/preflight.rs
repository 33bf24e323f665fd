//! `crdlint preflight`.

use super::cluster::ClusterFlags;
use super::deployer;
use super::exit::Exit;
use super::flags::{ChartFlags, ConfigFlag, ReportFlags, ScopeFlag};
use super::meter;
use super::plan;
use crate::commands::installation::ObjectsRead;
use crate::commands::preflight::{self, PreflightRequest};
use crate::error::Result;
use crate::input::render::Scope;
use crate::input::source::Source;
use crate::input::source::remote::without_credentials;
use crate::judge::upgrade::Deployer;
use crate::model::values::Reuse;
use crate::output::OutputFormat;
use crate::output::steps::{Direction, ScriptRequest};
use crate::report::DeployerKind;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart to upgrade to
    chart: String,
    /// The release, installed or about to be [default under Argo CD: the chart's name]
    #[arg(long, value_name = "NAME", required_unless_present = "deployer")]
    release: Option<String>,
    /// The release's namespace [default: as in Helm]
    #[arg(short, long, env = "HELM_NAMESPACE", hide_env_values = true)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// What deploys the release
    #[arg(long, default_value = "helm", value_parser = deployer::parser())]
    deployer: DeployerKind,
    /// Also try these manifests: a file, a folder or `-`; may be repeated
    #[arg(long, value_name = "PATH")]
    objects: Vec<String>,
    /// The chart that the release runs now; only needed to find drift in the crds/ folder of a subchart
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    /// Show the value of each field that is hurt
    #[arg(long)]
    show_values: bool,
    /// As in Helm: start from the chart's defaults. With --values or --set, that is what Helm does anyway
    #[arg(long, help_heading = "Charts")]
    reset_values: bool,
    /// As in Helm: start from the release's values and the old chart's defaults
    #[arg(long, help_heading = "Charts")]
    reuse_values: bool,
    /// As in Helm: start from the release's values and the new chart's defaults
    #[arg(long, help_heading = "Charts")]
    reset_then_reuse_values: bool,
    #[command(flatten)]
    file: ConfigFlag,
    #[command(flatten)]
    charts: ChartFlags,
    #[command(flatten)]
    scope: ScopeFlag,
    #[command(flatten)]
    output: ReportFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[OutputFormat::Script])?;
    let address = args.cluster.address(args.namespace.as_ref());
    let reuses = [
        args.reset_values.then_some(Reuse::Reset),
        args.reuse_values.then_some(Reuse::Reuse),
        args.reset_then_reuse_values
            .then_some(Reuse::ResetThenReuse),
    ];
    let request = PreflightRequest {
        chart: &args.chart,
        release: args.release.as_deref(),
        deployer: args.deployer,
        objects: &args.objects,
        against: args.against.as_deref(),
        reuse: reuses.into_iter().flatten().min(),
        config: args.file.config.as_deref(),
        address: &address,
        scope: if args.scope.crds_only {
            Scope::Crds
        } else {
            Scope::Everything
        },
        show_values: args.show_values,
    };

    let reading = args.charts.reading(&printer)?;
    let result = meter::during("comparing the chart with the cluster", |meter| {
        let show = |ObjectsRead { crd, read, total }: ObjectsRead| {
            meter.say(&format!("reading {crd}"));
            meter.count(read, total);
        };
        preflight::run(&request, &reading, &show)
    })?;

    let mut defaults = vec![("RELEASE", result.release), ("NAMESPACE", result.namespace)];
    let known = |text: String| Some(text).filter(|it| !it.is_empty());
    defaults.extend(known(result.context).map(|context| ("KUBE_CONTEXT", context)));
    let kubeconfig = args.cluster.kubeconfig.iter().flat_map(std::path::absolute);
    defaults.extend(kubeconfig.map(|file| ("KUBECONFIG", file.display().to_string())));
    match Source::parse(&args.chart) {
        Source::Path(_) => defaults.push(("CHART", args.chart.clone())),
        Source::Remote(remote) => defaults.push(("CHART", without_credentials(&remote.chart))),
        Source::Git { .. } | Source::StandardInput => {}
    }
    let script = ScriptRequest {
        comparison: &result.comparison,
        direction: Direction::Forward,
        deployers: Deployer::of_kind(args.deployer),
        new_version: &result.comparison.new_version,
        defaults,
        server: known(without_credentials(&result.server)),
    };
    printer.emit_with(&destinations, &result.report, |format, _| {
        (format == OutputFormat::Script).then(|| plan::write(&script))
    })?;
    Ok(Exit::of(&result.report))
}
