//! What the commands that reach a cluster share.

use std::convert::Infallible;
use std::path::PathBuf;

use super::emit;
use super::exit::Exit;
use crate::cluster::{Run, Stop, Tell};
use crate::error::Result;
use crate::escape;
use crate::input::tools::kubectl::Address;

#[derive(Debug, clap::Args)]
pub struct ClusterFlags {
    /// The kubeconfig file [default: as in Helm]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig [default: the current one]
    #[arg(
        long,
        value_name = "NAME",
        env = "HELM_KUBECONTEXT",
        hide_env_values = true
    )]
    kube_context: Option<String>,
}

impl ClusterFlags {
    pub fn address(&self, namespace: Option<&String>) -> Address {
        // Helm hands a plugin every variable, empty if it was not set.
        let given = |value: Option<&String>| value.filter(|value| !value.is_empty()).cloned();
        Address {
            kubeconfig: self.kubeconfig.clone(),
            context: given(self.kube_context.as_ref()),
            namespace: given(namespace),
        }
    }
}

/// Reads a variable of a script that says yes only with 1.
fn is_one(text: &str) -> std::result::Result<bool, Infallible> {
    Ok(text == "1")
}

/// Runs a command that acts on a cluster. One that stops to prevent harm exits with 1.
pub fn act(work: impl FnOnce(Tell) -> Run) -> Result<Exit> {
    // There is nowhere to report that standard output is gone, and that is no reason to stop half way.
    let tell = |text: &str| {
        drop(emit::print(&format!(
            "{}\n",
            escape::log(&escape::terminal_lines(text))
        )))
    };
    match work(&tell) {
        Ok(()) => Ok(Exit::Passed),
        Err(Stop::Refused(why)) => {
            emit::inform(&why);
            Ok(Exit::Failed)
        }
        Err(Stop::Failed(error)) => Err(error),
    }
}

#[derive(Debug, clap::Args)]
pub struct LossFlag {
    /// Go on although values of objects are erased; they are saved first
    #[arg(long, value_name = "1", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "0", default_missing_value = "1", value_parser = is_one, action = clap::ArgAction::Set)]
    pub accept_loss: bool,
}

#[derive(Debug, clap::Args)]
pub struct RestoreCrdsFlag {
    /// Put the old CRDs back too, where that drops fields
    #[arg(long, value_name = "1", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "0", default_missing_value = "1", value_parser = is_one, action = clap::ArgAction::Set)]
    pub restore_crds: bool,
}
