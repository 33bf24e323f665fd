//! `crdlint preflight`.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::check::Base;
use super::{Exit, Shared};
use crate::commands::check::Session;
use crate::commands::preflight::{self, Progress, Request};
use crate::error::Result;
use crate::input::cluster::live::{Address, Cluster};
use crate::input::source::{self, Source};
use crate::output::{Format, script};
use crate::report::Report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart to upgrade to
    chart: String,
    /// The installed release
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
    let options = Base::default().options(std::slice::from_ref(&args.chart), shared);
    let session = Session::unconfigured(&options)?;
    let mut remarks = Vec::new();
    let mut load = |source: &str| {
        let files = source::chart_files(&session.opener.open(&Source::parse(source), None)?)?;
        crate::input::repo::dependencies::Loader {
            branch: None,
            fetch: shared.fetch_dependencies,
        }
        .load(files)
        .map(|loaded| {
            remarks.extend(loaded.remarks.into_iter().map(|it| it.text));
            loaded.chart
        })
    };
    let (chart, installed) = (
        load(&args.chart)?,
        args.against.as_deref().map(load).transpose()?,
    );

    // Helm hands a plugin every variable, empty if it was not set.
    let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
    let (kubeconfig, context, namespace) = (
        args.kubeconfig.clone(),
        given(&args.kube_context),
        given(&args.namespace),
    );
    let address = Address {
        kubeconfig,
        context,
        namespace,
    };
    let cluster = Cluster::new(&address)?;

    // It draws only where standard error is a terminal.
    let style = ProgressStyle::with_template("reading {msg} {wide_bar} {pos}/{len}");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let show = |Progress { crd, read, total }: Progress| {
        bar.set_length(total);
        bar.set_position(read);
        bar.set_message(crate::escape::terminal(crd).to_string());
    };
    let request = Request {
        release: &args.release,
        chart: &chart,
        installed: installed.as_ref(),
        settings: session.settings.clone(),
        kube_version: shared.kube_version.as_deref(),
        show_values: args.show_values,
    };
    let result = preflight::run(&cluster, request, &show);
    bar.finish_and_clear();
    let (mut verdict, comparison) = result?;
    verdict.remarks.append(&mut remarks);

    let report = Report::new(vec![verdict]);
    let chart = Some(args.chart.clone()).filter(|chart| Path::new(chart).exists());
    let options = script::Options {
        chart,
        ..Default::default()
    };
    let mut defaults = vec![
        ("RELEASE", args.release.clone()),
        ("NAMESPACE", comparison.situation.namespace.clone()),
    ];
    defaults.extend(
        address
            .context
            .clone()
            .map(|context| ("KUBE_CONTEXT", context)),
    );
    let script = || script::write_with_defaults(&comparison, &options, &defaults);
    shared.emit_with(&report, |format, _| (format == Format::Script).then(script))?;
    Ok(Exit::of(&report))
}
