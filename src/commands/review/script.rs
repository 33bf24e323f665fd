//! The commands with which an operator writes the script for a pinned release in its cluster.

use crate::escape::shell_word;
use crate::input::chart::Chart;
use crate::input::gitops::{PinnedChart, unmasked};
use crate::input::source::remote::{Remote, without_credentials};
use crate::model::deployment::PinFormat;
use crate::model::paths::parent;
use crate::report::DeployerKind;

pub fn commands(
    pin: &PinnedChart,
    remote: &Remote,
    chart: &Chart,
    deployer: DeployerKind,
) -> Vec<String> {
    let Remote {
        chart: name,
        repository,
        version,
    } = remote;
    let mut commands = Vec::new();
    let source = if pin.format == PinFormat::Dependency {
        format!(
            "{} --fetch-dependencies",
            shell_word(&format!("./{}", parent(&pin.chart.file)))
        )
    } else {
        let flag = |flag: &str, value: &Option<String>| {
            value
                .as_ref()
                .map(|it| format!(" {flag} {}", shell_word(&without_credentials(it))))
                .unwrap_or_default()
        };
        commands.push(format!(
            "helm pull {}{}{}",
            shell_word(&without_credentials(name)),
            flag("--repo", repository),
            flag("--version", version)
        ));
        shell_word(&chart.files.path)
    };
    let namespace = pin
        .release
        .namespace
        .as_ref()
        .map(|it| format!(" -n {}", shell_word(&unmasked(it))))
        .unwrap_or_default();
    let deployer = match deployer {
        DeployerKind::Helm => "",
        DeployerKind::Flux => " --deployer flux",
        DeployerKind::Argocd => " --deployer argocd --values YOUR-VALUES.yaml",
    };
    commands.push(format!(
        "crdlint preflight {source} --release {}{namespace}{deployer} --format script=upgrade.sh",
        shell_word(&unmasked(&pin.release.name))
    ));
    commands
}
