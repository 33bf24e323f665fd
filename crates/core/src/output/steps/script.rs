//! The script that `plan` and `preflight` print. It is short, since `crdlint prepare` finds the steps in the cluster.

use std::collections::BTreeSet;

use super::{refusal, sentences};
use crate::escape::{shell_word, terminal};
use crate::judge::Comparison;
use crate::judge::upgrade::commands::APPLY;
use crate::judge::upgrade::{Deployer, Hazard, Refusal, Transition};
use crate::model::chart::Operation;
use crate::report::{Change, Delivery, Impact};
use crate::rules::Rule;

/// How many of the expected steps the script names, and how many subjects of each.
const NAMED_STEPS: usize = 5;
const NAMED_SUBJECTS: usize = 3;

const SETUP: &str = r#"# Every command goes to one cluster, even if the current context changes meanwhile.
HELM_KUBECONTEXT=${KUBE_CONTEXT:-${HELM_KUBECONTEXT:-$(kubectl config current-context 2>/dev/null || :)}}
export HELM_KUBECONTEXT HELM_NAMESPACE="$NAMESPACE" HELM_BIN=helm KUBERC=off
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
"#;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Back,
}

pub struct ScriptRequest<'a> {
    pub comparison: &'a Comparison,
    pub direction: Direction,
    /// Those that it has to work with. For controllers, it has only the steps around their sync.
    pub deployers: &'a [Deployer],
    /// The version that the new chart is published under.
    pub new_version: &'a str,
    /// Defaults for variables such as `CHART` and `RELEASE`.
    pub defaults: Vec<(&'static str, String)>,
    /// The address of the only cluster that it is for.
    pub server: Option<String>,
}

impl ScriptRequest<'_> {
    /// Why the script does nothing but refuse. The way back is judged only in a cluster.
    pub fn refusals(&self) -> Vec<Refusal> {
        match self.direction {
            Direction::Forward => {
                let plan = self.comparison.plan(self.deployers);
                plan.refusals().into_iter().cloned().collect()
            }
            Direction::Back => Vec::new(),
        }
    }

    pub fn script(&self) -> String {
        let title = format!("#!/bin/sh\n# {}\n", terminal(&self.title()));
        let refusals = self.refusals();
        if !refusals.is_empty() {
            return title + &refusing(&refusals);
        }
        let parts = [
            self.variables(),
            SETUP.into(),
            self.prepare(),
            self.writes(),
        ];
        format!(
            "{title}{}{}set -eu\n{}",
            self.usage(),
            self.expected(),
            parts.join("\n")
        )
    }

    fn runs_helm(&self) -> bool {
        self.deployers == Deployer::HELMS
    }

    fn operation(&self) -> Operation {
        let mut upgrades = self
            .comparison
            .evaluations
            .iter()
            .flat_map(|it| &it.upgrade);
        match self.direction {
            Direction::Forward => upgrades
                .next()
                .map_or(Operation::Install, |it| it.operation),
            Direction::Back => Operation::Rollback,
        }
    }

    fn crds(&self) -> impl Iterator<Item = &Transition> {
        let upgrades = self
            .comparison
            .evaluations
            .iter()
            .flat_map(|it| &it.upgrade);
        upgrades.flat_map(|it| &it.crds).map(|crd| &**crd)
    }

    fn old_version(&self) -> &str {
        self.comparison.old_version.as_deref().unwrap_or_default()
    }

    /// A revision holds all that `helm rollback` needs but the `crds/` of subcharts.
    fn needs_chart(&self) -> bool {
        let is_unrecorded = |crd: &Transition| {
            let mut old = crd.old.iter();
            old.any(|it| it.delivery == Delivery::CrdsDir && it.subchart.is_some()) && crd.differs()
        };
        self.direction == Direction::Forward || !self.runs_helm() || self.crds().any(is_unrecorded)
    }

    fn title(&self) -> String {
        let name = &self.comparison.name;
        let old = self.old_version();
        let new = match self.new_version {
            "" => "its next version",
            version => version,
        };
        match self.operation() {
            Operation::Upgrade if old.is_empty() => format!("Upgrades {name} to {new}."),
            Operation::Install => format!("Installs {name} {new}."),
            Operation::Upgrade => format!("Upgrades {name} from {old} to {new}."),
            Operation::Rollback => format!("Rolls back {name} from {new} to {old}."),
        }
    }

    fn usage(&self) -> String {
        let chart = match self.direction {
            _ if !self.needs_chart() => "",
            Direction::Forward => "CHART=PATH_OR_REFERENCE ",
            Direction::Back => "CHART=OLD_CHART ",
        };
        let (step, flags, more) = match (self.runs_helm(), self.direction) {
            (false, _) => (
                "STEP=before ",
                "values",
                "# Suspend Flux or Argo CD, run it with STEP=before, let the controller sync, and run it with STEP=after.\n\
                 # Argo CD stores no values in the cluster, so pass yours with --values.\n",
            ),
            (true, Direction::Back) => (
                "",
                "helm",
                "# REVISION defaults to the newest revision of that version. RESTORE_CRDS=1 takes crds/ back too.\n",
            ),
            (true, Direction::Forward) => ("", "helm", ""),
        };
        format!(
            "#\n#   {step}RELEASE=NAME NAMESPACE=NAME {chart}sh THIS_FILE [{flags} flags]\n#\n\
             # It needs crdlint, kubectl and helm. It stops at the first error, and is safe to run again.\n\
             # DRY_RUN=1 shows the steps for your cluster, and takes none. No value is erased unless ACCEPT_LOSS=1.\n{more}"
        )
    }

    fn expected(&self) -> String {
        let steps = match self.direction {
            Direction::Forward => {
                sentences(self.comparison.plan(self.deployers).steps(), NAMED_SUBJECTS)
            }
            Direction::Back => Vec::new(),
        };
        if steps.is_empty() {
            return String::new();
        }
        let mut text = String::from("# Among the steps to expect:\n");
        for step in steps.iter().take(NAMED_STEPS) {
            text += &format!("#   {}\n", terminal(step));
        }
        text
    }

    fn variables(&self) -> String {
        let version = match self.direction {
            Direction::Forward => self.new_version,
            Direction::Back => self.old_version(),
        };
        let defaults = self
            .defaults
            .iter()
            .map(|(name, value)| (*name, value.as_str()));
        let mut text = String::new();
        for (name, value) in defaults.chain([("VERSION", version)]) {
            let export = if name == "KUBECONFIG" { "export " } else { "" };
            let value = shell_word(value);
            text += &format!("[ -n \"${{{name}:-}}\" ] || {export}{name}={value}\n");
        }
        text += r#": "${RELEASE:?the name of the release}" "${NAMESPACE:?its namespace}""#;
        if self.needs_chart() {
            text += r#" "${CHART:?a path or a reference}""#;
        }
        text + "\n"
    }

    /// What only the two charts show, and the cluster may not.
    fn knowledge(&self) -> Vec<String> {
        let flag = |name: &str, value: &str| format!("--{name}={}", shell_word(value));
        let charts = [&self.comparison.name].into_iter();
        let charts = charts.chain(&self.comparison.old_name);
        let mut flags: Vec<String> = charts.map(|name| flag("chart-name", name)).collect();
        flags.extend(self.server.iter().map(|server| flag("server", server)));
        let is_unrecorded = |crd: &&Transition| {
            let is_in_subchart = crd.wanted.as_ref().is_some_and(|it| it.subchart.is_some());
            let loses = crd.live.is_some() && (crd.wanted.is_none() || crd.impact >= Impact::Risky);
            loses && (is_in_subchart || !self.runs_helm())
        };
        let crds = self.crds().filter(is_unrecorded);
        let crds = BTreeSet::from_iter(crds.map(|crd| &crd.name));
        flags.extend(crds.into_iter().map(|name| flag("narrows", name)));
        let drops = self.job_drops().into_iter();
        flags.extend(drops.map(|place| flag("job-drops", &place)));
        if !self.runs_helm() {
            let hazards = self
                .comparison
                .evaluations
                .iter()
                .flat_map(|it| &it.hazards);
            let templates = hazards.filter_map(|hazard| match hazard {
                Hazard::Resource(resource, _) => Some(&resource.template),
                _ => None,
            });
            let templates = BTreeSet::from_iter(templates).into_iter();
            flags.extend(templates.map(|template| flag("template", template)));
        }
        flags
    }

    /// The fields that go from CRDs which a Job has outside of the chart's `crds/` and templates.
    fn job_drops(&self) -> Vec<String> {
        let is_unseen = |crd: &&Transition| crd.delivery() == Some(Delivery::Other);
        let unseen = BTreeSet::from_iter(self.crds().filter(is_unseen).map(|crd| &crd.name));
        let place = |change: &Change| {
            let path = change
                .path
                .as_deref()
                .unwrap_or_default()
                .trim_end_matches('.');
            let place = format!("{}/{}{path}", change.crd, change.version.as_ref()?);
            match change.rule {
                Rule::FieldRemoved | Rule::ConversionLosesField => Some(place),
                Rule::UnknownFieldsPruned => Some(place + ".**"),
                _ => None,
            }
        };
        let changes = self.comparison.changes().into_iter();
        let is_dropped =
            |it: &&Change| self.direction == Direction::Forward && unseen.contains(&it.crd);
        changes.filter(is_dropped).filter_map(place).collect()
    }

    fn prepare(&self) -> String {
        let mut target = String::from(r#"--release="$RELEASE" --version="$VERSION""#);
        if self.needs_chart() {
            target += r#" --chart="$CHART""#;
        }
        let mut how = Vec::new();
        match self.operation() {
            Operation::Install => how.push("--install"),
            Operation::Upgrade => {}
            Operation::Rollback => how.push(r#"--rollback --restore-crds="${RESTORE_CRDS:-0}""#),
        }
        if !self.runs_helm() {
            how.push(r#"--step="${STEP:-before}" --storage-namespace="${STORAGE_NAMESPACE:-}""#);
        } else if self.direction == Direction::Back {
            how.push(r#"--revision="${REVISION:-}""#);
        }
        let lines = [
            format!(r#"crdlint prepare {target} --into="$work""#),
            [self.knowledge(), how.into_iter().map(Into::into).collect()]
                .concat()
                .join(" "),
            r#"--dry-run="${DRY_RUN:-0}" --accept-loss="${ACCEPT_LOSS:-0}" -- "$@""#.into(),
        ];
        format!(
            "# Check the cluster, which changes nothing. Then make a backup, and write this cluster's steps to $work.\n\
             {}\n[ \"${{DRY_RUN:-0}}\" = 0 ] || exit 0\n",
            lines.join(" \\\n  ")
        )
    }

    fn writes(&self) -> String {
        let upgrade = r#""$RELEASE" "$CHART" --version="$VERSION" --values="$work/values.json""#;
        let helm = |arguments: &str| {
            format!(r#"helm {arguments} --no-hooks="$(cat "$work/no-hooks")" "$@""#) + "\n"
        };
        let deploy = match self.operation() {
            _ if !self.runs_helm() => "[ \"${STEP:-before}\" = after ] || exit 0\n".into(),
            Operation::Install => helm(&format!("upgrade --install {upgrade}")),
            Operation::Upgrade => helm(&format!("upgrade {upgrade}")),
            Operation::Rollback => helm(r#"rollback "$RELEASE" "$(cat "$work/revision")""#),
        };
        format!(
            r#"# Apply the CRDs that erase nothing.
[ ! -f "$work/crds.json" ] ||
  kubectl --context="$HELM_KUBECONTEXT" {APPLY} "$work/crds.json"
# Apply the others while watching for late writes, and move objects out of the versions that go.
crdlint migrate --prepared="$work"
# Plain kubectl lines, which `prepare` has printed.
sh "$work/before.sh" "$@"
{deploy}sh "$work/after.sh"
"#
        )
    }
}

fn refusing(refusals: &[Refusal]) -> String {
    let mut text = String::from(
        "#\n# No script can do this safely, so this one changes nothing. The steps by hand:\n",
    );
    let mut reasons = String::new();
    for why in refusals.iter().take(NAMED_SUBJECTS) {
        let reason = terminal(&refusal::reason(why));
        text += &format!("#\n# Because {reason}:\n");
        for step in refusal::steps(why) {
            text += &format!("#   {}\n", terminal(&step));
        }
        reasons += &format!(" \\\n  {}", shell_word(&reason));
    }
    if let more @ 1.. = refusals.len().saturating_sub(NAMED_SUBJECTS) {
        text += &format!(
            "#\n# There are {more} more reasons, which crdlint named when it wrote this.\n"
        );
    }
    // The reasons are quoted so that a `$` in them stays text.
    format!(
        "{text}# shellcheck disable=SC2016\n\
         printf '%s\\n' 'Nothing was changed. See the comments in this script:'{reasons} >&2\nexit 1\n"
    )
}
