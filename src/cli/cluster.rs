//! The flags that choose a cluster.

use std::path::PathBuf;

use crate::input::tools::kubectl::Address;

#[derive(Debug, clap::Args)]
pub struct ClusterFlags {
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
