//! The part of a note that tells users what to run, from the same steps as the script.

use std::collections::BTreeSet;

use super::{Publication, folded, text};
use crate::escape::{markdown_block, shell_word, terminal, uri};
use crate::input::render::CRD_API;
use crate::judge::chart_diff::Comparison;
use crate::judge::upgrade::plan::{CrdSteps, Plan};
use crate::output::script;
use crate::report::{Delivery, Impact};
use crate::rules::Rule;
use crate::words::some_of;

pub fn paragraphs(comparison: &Comparison, publication: &Publication) -> Vec<String> {
    let plan = &comparison.plan;
    if plan.is_plain() {
        let changed = comparison
            .changes
            .iter()
            .any(|change| change.impact > Impact::Cosmetic && change.rule != Rule::CrdRemoved);
        return changed
            .then(|| "`helm upgrade` updates the CRDs; no other step is needed.".into())
            .into_iter()
            .collect();
    }
    if !plan.refusals.is_empty() {
        let block = |steps: &[String]| {
            markdown_block(
                "text",
                &steps
                    .iter()
                    .map(|step| terminal(step) + "\n")
                    .collect::<String>(),
            )
        };
        let refusals = plan.refusals.iter();
        return refusals
            .map(|refusal| {
                format!(
                    "This upgrade needs steps by hand, because {}:\n\n{}",
                    text(&refusal.reason),
                    block(&refusal.steps).trim_end()
                )
            })
            .collect();
    }
    let mut paragraphs = match short_commands(comparison, publication) {
        Some(lines) => {
            let why = if plan.crds.values().any(|steps| steps.apply && !steps.adopt) {
                "Helm does not update these CRDs. "
            } else {
                ""
            };
            let variables = ["RELEASE", "NAMESPACE", "CHART"]
                .into_iter()
                .filter(|name| lines.contains(&format!("${name}")));
            let variables = some_of(variables.map(|name| format!("`{name}`")), 3);
            let with = if variables.is_empty() {
                variables
            } else {
                format!(", with {variables} set to yours")
            };
            vec![
                format!("{why}Run this before you upgrade{with}:"),
                markdown_block("sh", &lines).trim_end().to_owned(),
            ]
        }
        None => {
            let planned = Comparison {
                new_version: publication.version.clone(),
                ..comparison.clone()
            };
            let script = script::write(
                &planned,
                &script::Options {
                    chart: publication.chart.clone(),
                    ..script::Options::default()
                },
            );
            let lead = "Upgrade with this script in place of `helm upgrade`. Its first lines say how to run it.";
            vec![
                lead.into(),
                folded("The upgrade script", &markdown_block("sh", &script)),
            ]
        }
    };
    paragraphs.push(for_controllers(comparison));
    paragraphs
}

/// The plan as lines to paste, unless it has steps that depend on what the cluster holds.
fn short_commands(comparison: &Comparison, publication: &Publication) -> Option<String> {
    let plan = &comparison.plan;
    let needs_script = |steps: &CrdSteps| {
        steps.migration.is_some()
            || steps.starts_pruning
            || (steps.gates.is_some() && (steps.adopt || steps.keep))
    };
    if plan.skip_hooks || plan.touches_other_resources() || plan.crds.values().any(needs_script) {
        return None;
    }
    let named = |chosen: fn(&CrdSteps) -> bool| {
        plan.crds
            .iter()
            .filter(move |(_, steps)| chosen(steps))
            .map(|(name, steps)| (shell_word(name), steps))
    };
    let on_all = |chosen, before: &str, after: &str| {
        let names: Vec<String> = named(chosen).map(|(name, _)| name).collect();
        let gap = if names.len() > 1 { " \\\n  " } else { " " };
        (!names.is_empty()).then(|| {
            format!(
                "kubectl {before}{gap}{}{}",
                names.join(gap),
                if after.is_empty() {
                    String::new()
                } else {
                    format!("{gap}{after}")
                }
            )
        })
    };
    let owner =
        r#""meta.helm.sh/release-name=$RELEASE" "meta.helm.sh/release-namespace=$NAMESPACE""#;
    // Without `--overwrite`, this fails for a CRD of another release.
    let mut lines = Vec::from_iter(on_all(
        |steps| steps.adopt && !steps.is_new,
        "annotate --dry-run=client crd",
        owner,
    ));
    let drop_webhook = |(name, _)| {
        format!(
            "kubectl patch crd {name} --type=merge --patch='{}'",
            script::DROP_WEBHOOK
        )
    };
    lines.extend(named(|steps| steps.drops_webhook).map(drop_webhook));
    lines.extend(apply_commands(plan, publication));
    for (name, steps) in named(|steps| steps.apply) {
        lines.extend(steps.leftovers.iter().map(|patch| {
            format!(
                "kubectl patch crd {name} --type=merge --patch={}",
                shell_word(&patch.to_string())
            )
        }));
    }
    lines.extend(on_all(
        |steps| steps.is_new && steps.gates.is_none(),
        "wait --for=condition=Established crd",
        "",
    ));
    lines.extend(on_all(
        |steps| steps.adopt,
        "label --overwrite crd",
        "app.kubernetes.io/managed-by=Helm",
    ));
    lines.extend(on_all(
        |steps| steps.adopt,
        "annotate --overwrite crd",
        owner,
    ));
    lines.extend(on_all(
        |steps| steps.keep,
        "annotate --overwrite crd",
        "helm.sh/resource-policy=keep",
    ));
    // A CRD must not change hands after a step has failed.
    Some(
        lines.join(if plan.crds.values().any(|steps| steps.adopt) {
            " &&\n"
        } else {
            "\n"
        }) + "\n",
    )
}

fn apply_commands(plan: &Plan, publication: &Publication) -> Vec<String> {
    let applied: Vec<(&String, &CrdSteps)> =
        plan.crds.iter().filter(|(_, steps)| steps.apply).collect();
    // As another manager, a later Helm 4 upgrade of a templated CRD would conflict.
    let manager = if applied
        .iter()
        .any(|(_, steps)| steps.adopt || steps.plain_file.is_none())
    {
        " --field-manager=helm"
    } else {
        ""
    };
    let apply = format!("kubectl apply --server-side --force-conflicts{manager} -f");
    let url = |steps: &CrdSteps| {
        let file = steps
            .plain_file
            .as_ref()
            .filter(|file| !file.contains(".tgz/") && steps.gates.is_none())?;
        Some(format!("{}/{}", publication.raw_base.as_ref()?, uri(file)))
    };
    if let Some(urls) = applied
        .iter()
        .map(|(_, steps)| url(steps))
        .collect::<Option<BTreeSet<_>>>()
    {
        return urls
            .iter()
            .map(|url| format!("{apply} {}", shell_word(url)))
            .collect();
    }
    let chart = publication
        .chart
        .as_deref()
        .map_or("\"$CHART\"".into(), shell_word);
    if plan.applies_whole_crds_dir {
        return vec![format!(
            "helm show crds {chart} --version {} | {apply} -",
            shell_word(&publication.version)
        )];
    }
    let names: String = applied
        .iter()
        .map(|(name, _)| {
            format!(
                " \\\n    -e {}",
                shell_word(&format!("CustomResourceDefinition/{name} {{"))
            )
        })
        .collect();
    vec![format!(
        "helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml |\n  \
         helm template \"$RELEASE\" {chart} --version {} -n \"$NAMESPACE\" -f - --include-crds \\\n    \
         --api-versions {CRD_API} \\\n    \
         --kube-version \"$(kubectl version | sed -n 's/^Server Version: //p')\" |\n  \
         sed -n '/^---/,$p' |\n  \
         kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
         grep -F{names} |\n  \
         cut -d ' ' -f 2- | {apply} -",
        shell_word(&publication.version)
    )]
}

fn for_controllers(comparison: &Comparison) -> String {
    let plan = &comparison.plan;
    let templated = comparison
        .crds
        .iter()
        .filter(|crd| crd.enabled && crd.new_delivery != Some(Delivery::CrdsDir));
    let templated: BTreeSet<&String> = templated.map(|crd| &crd.name).collect();
    let only_applies = |(name, steps): (&String, &CrdSteps)| {
        !(steps.adopt
            || steps.keep
            || steps.migration.is_some()
            || (steps.apply && templated.contains(name)))
    };
    if plan.crds.iter().all(only_applies) && !plan.touches_other_resources() {
        "- Flux: set `.spec.upgrade.crds: CreateReplace` in the HelmRelease, and it updates the CRDs for you.\n\
         - Argo CD: it updates the CRDs unless `skipCrds` is set. Large ones need the sync option `ServerSideApply=true`."
            .into()
    } else {
        "- Flux: it runs Helm, so the same steps apply. Suspend the HelmRelease until they are done.\n\
         - Argo CD: it needs no Helm labels, but prunes what leaves the chart. Protect that with the sync option `Prune=false`."
            .into()
    }
}
