//! Jobs that apply CRDs with kubectl, and the ConfigMaps that carry those.

use super::fault::{Flaw, FlawKind};
use crate::model::chart::{Contents, Operation, Resource, Shipped};
use crate::report::Delivery;
use crate::schema::apiserver::ANNOTATION_BYTES;
use crate::yaml::Json;

/// What the values of a ConfigMap may take in all.
pub const CONFIG_MAP_BYTES: usize = 1 << 20;

pub fn flaws(chart: &Contents, previous: &Contents) -> Vec<Flaw> {
    let runs_on_upgrade =
        |resource: &&Resource| !resource.is_hook() || resource.is_hook_of(Operation::Upgrade);
    let of_kind = |kind| {
        chart
            .resources
            .iter()
            .filter(runs_on_upgrade)
            .filter(move |resource| resource.kind == kind)
    };
    let jobs: Vec<KubectlJob> = of_kind("Job")
        .filter_map(|job| KubectlJob::read(job, chart))
        .collect();
    let mut flaws = Vec::new();
    for job in &jobs {
        flaws.extend(
            job.flaw(chart, previous)
                .map(|kind| Flaw::of_resource(kind, job.resource)),
        );
    }
    for map in of_kind("ConfigMap") {
        let is_mounted = jobs.iter().any(|job| {
            job.config_maps
                .iter()
                .any(|mounted| mounted.name == map.name)
        });
        flaws.extend(of_size(map, is_mounted).map(|kind| Flaw::of_resource(kind, map)));
    }
    flaws
}

fn texts<'a>(map: &'a Resource, key: &str) -> impl Iterator<Item = &'a str> {
    map.body[key]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, value)| value.as_str())
}

fn of_size(map: &Resource, is_mounted: bool) -> Option<FlawKind> {
    let decoded = |base64: &str| {
        base64
            .bytes()
            .filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace())
            .count()
            * 3
            / 4
    };
    let bytes = texts(map, "data").map(str::len).sum::<usize>()
        + texts(map, "binaryData").map(decoded).sum::<usize>();
    if bytes > CONFIG_MAP_BYTES {
        return Some(FlawKind::ConfigMapTooLarge(bytes));
    }
    let options = map.body["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]
        .as_str()
        .unwrap_or_default();
    if !is_mounted || options.contains("ServerSideApply=true") || options.contains("Replace=true") {
        return None;
    }
    let json_bytes = map.body.to_string().len();
    (json_bytes > ANNOTATION_BYTES).then_some(FlawKind::ConfigMapTooLargeToApply(json_bytes))
}

/// A Job that runs kubectl on CRDs.
struct KubectlJob<'a> {
    resource: &'a Resource,
    config_maps: Vec<&'a Resource>,
    applies: Vec<ApplyMode>,
}

#[derive(Clone, Copy, PartialEq)]
enum ApplyMode {
    ClientSide,
    ServerSide,
    /// With `--force-conflicts`, or with a fallback or flags that only the shell knows.
    GetsThrough,
}

impl<'a> KubectlJob<'a> {
    fn read(resource: &'a Resource, chart: &'a Contents) -> Option<Self> {
        let pod = &resource.body["spec"]["template"]["spec"];
        let mut mounted = Vec::new();
        for volume in members(&pod["volumes"]) {
            let sources = members(&volume["projected"]["sources"]).chain([volume]);
            mounted.extend(sources.filter_map(|source| source["configMap"]["name"].as_str()));
        }
        let is_mounted =
            |map: &&Resource| map.kind == "ConfigMap" && mounted.contains(&map.name.as_str());
        let config_maps: Vec<&Resource> = chart.resources.iter().filter(is_mounted).collect();
        let mut scripts: Vec<String> = members(&pod["initContainers"])
            .chain(members(&pod["containers"]))
            .map(command_line)
            .collect();
        let data = || config_maps.iter().flat_map(|map| texts(map, "data"));
        scripts.extend(
            data()
                .filter(|text| text.starts_with("#!"))
                .map(str::to_owned),
        );
        let script = scripts.join("\n").replace("\\\n", " ");
        let names_crds = |text: &str| text.to_lowercase().contains("crd");
        let is_for_crds = names_crds(&script)
            || names_crds(&resource.name)
            || data().any(|text| text.contains("CustomResourceDefinition"));
        let applies = script
            .split(['\n', ';'])
            .flat_map(|line| line.split("&&"))
            .filter_map(apply_mode)
            .collect();
        (is_for_crds && script.contains("kubectl")).then_some(Self {
            resource,
            config_maps,
            applies,
        })
    }

    /// Whether one of its ConfigMaps is seen to hold a CRD.
    fn carries(&self, shipped: &Shipped) -> bool {
        self.config_maps
            .iter()
            .flat_map(|map| texts(map, "data"))
            .any(|text| {
                text.contains("CustomResourceDefinition") && text.contains(&shipped.crd.name)
            })
    }

    fn flaw(&self, chart: &Contents, previous: &Contents) -> Option<FlawKind> {
        let uses_only =
            |mode| !self.applies.is_empty() && self.applies.iter().all(|own| *own == mode);
        let mut carried = chart.enabled_crds().filter(|shipped| self.carries(shipped));
        if uses_only(ApplyMode::ClientSide) {
            let too_large = carried.find(|shipped| shipped.source.json_bytes > ANNOTATION_BYTES)?;
            return Some(FlawKind::JobCannotApply(too_large.crd.name.clone()));
        }
        // Helm owns the fields of what it has created. A CRD that only the Job has written meets no other manager.
        let is_helms = |shipped: &Shipped| shipped.delivery == Delivery::CrdsDir;
        if !uses_only(ApplyMode::ServerSide)
            || !chart
                .enabled_crds()
                .chain(previous.enabled_crds())
                .any(is_helms)
        {
            return None;
        }
        let conflicts = |shipped: &&Shipped| {
            previous
                .enabled_crd(&shipped.crd.name)
                .is_some_and(|old| is_helms(old) && old.crd.versions != shipped.crd.versions)
        };
        Some(FlawKind::JobConflicts(
            carried
                .find(conflicts)
                .map(|shipped| shipped.crd.name.clone()),
        ))
    }
}

/// The items of a list in a manifest, which may be absent.
pub fn members(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// What a container runs. Without a command, an image that is named after kubectl is taken to run that.
fn command_line(container: &Json) -> String {
    let runs_kubectl = container["command"].is_null()
        && container["image"]
            .as_str()
            .is_some_and(|image| image.contains("kubectl"));
    let words = members(&container["command"])
        .chain(members(&container["args"]))
        .filter_map(Json::as_str);
    runs_kubectl
        .then_some("kubectl")
        .into_iter()
        .chain(words)
        .collect::<Vec<_>>()
        .join(" ")
}

/// How a command applies, if it is `kubectl apply`.
fn apply_mode(command: &str) -> Option<ApplyMode> {
    let all: Vec<&str> = command
        .split_whitespace()
        .take_while(|word| !word.starts_with('#'))
        .collect();
    let words = &all[all.iter().position(|word| word.ends_with("kubectl"))?..];
    let has_flag = |flag: &str| {
        words.iter().any(|word| {
            word.strip_prefix(flag)
                .is_some_and(|rest| rest.is_empty() || rest == "=true")
        })
    };
    if !words.contains(&"apply") || words.iter().any(|word| word.starts_with("--dry-run")) {
        return None;
    }
    let may_hide_flags = words.windows(2).any(|pair| {
        pair[1].trim_start_matches('"').starts_with('$')
            && !matches!(pair[0], "-f" | "--filename" | "-n")
    });
    let has_fallback = all.iter().any(|word| matches!(*word, "||" | "if"));
    Some(
        if has_flag("--force-conflicts") || may_hide_flags || has_fallback {
            ApplyMode::GetsThrough
        } else if has_flag("--server-side") {
            ApplyMode::ServerSide
        } else {
            ApplyMode::ClientSide
        },
    )
}
