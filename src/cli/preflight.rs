//! `crdlint preflight`.

use std::path::{Path, PathBuf};

use super::exit::Exit;
use super::meter;
use super::plan;
use super::shared::Shared;
use crate::commands::preflight::{self, ObjectsRead, PreflightRequest};
use crate::error::Result;
use crate::input::render::Scope;
use crate::input::tools::kubectl::Address;
use crate::judge::upgrade::Deployer;
use crate::output::OutputFormat;
use crate::output::script::{Direction, ScriptRequest};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart to upgrade to
    chart: String,
    /// The release, installed or about to be
    #[arg(long, value_name = "NAME")]
    release: String,
    /// The release's namespace [default: as in Helm]
    #[arg(short, long, env = "HELM_NAMESPACE", hide_env_values = true)]
    namespace: Option<String>,
    /// The kubeconfig file [default: as in Helm]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig [default: the current one]
    #[arg(
        long,
        value_name = "NAME",
        env = "HELM_KUBECONTEXT",
        hide_env_values = true
    )]
    kube_context: Option<String>,
    /// The chart that the release runs now; only needed to find drift in the crds/ folder of a subchart
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    /// Show the value of each field that is hurt
    #[arg(long)]
    show_values: bool,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let destinations = shared.report_destinations(&[OutputFormat::Script])?;
    // Helm hands a plugin every variable, empty if it was not set.
    let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
    let address = Address {
        kubeconfig: args.kubeconfig.clone(),
        context: given(&args.kube_context),
        namespace: given(&args.namespace),
    };
    let request = PreflightRequest {
        chart: &args.chart,
        release: &args.release,
        against: args.against.as_deref(),
        address: &address,
        scope: if shared.crds_only {
            Scope::Crds
        } else {
            Scope::Everything
        },
        show_values: args.show_values,
    };

    let reading = shared.reading()?;
    let result = meter::during("comparing the chart with the cluster", |meter| {
        let show = |ObjectsRead { crd, read, total }: ObjectsRead| {
            meter.say(&format!("reading {crd}"));
            meter.count(read, total);
        };
        preflight::run(&request, &reading, &show)
    })?;

    let mut defaults = vec![
        ("RELEASE", args.release.clone()),
        ("NAMESPACE", result.namespace),
    ];
    defaults.extend(
        address
            .context
            .clone()
            .map(|context| ("KUBE_CONTEXT", context)),
    );
    if Path::new(&args.chart).exists() {
        defaults.push(("CHART", args.chart.clone()));
    }
    let script = ScriptRequest {
        comparison: &result.comparison,
        direction: Direction::Forward,
        deployers: Deployer::HELMS,
        new_version: &result.comparison.new_version,
        defaults,
    };
    shared.emit_with(&destinations, &result.report, |format, _| {
        (format == OutputFormat::Script).then(|| plan::write(&script))
    })?;
    Ok(Exit::of(&result.report))
}
