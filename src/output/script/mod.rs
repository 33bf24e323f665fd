//! The upgrade or rollback script: POSIX `sh` that needs only `kubectl` and `helm`.

mod functions;
mod steps;

pub use steps::DROP_WEBHOOK;

use crate::escape::{shell_word, terminal};
use crate::input::render::CRD_API;
use crate::judge::chart_diff::Comparison;
use crate::judge::upgrade::Plan;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub rollback: bool,
    /// Only the steps around Helm, for a release that a controller runs.
    pub no_helm: bool,
    /// The default for `CHART`.
    pub chart: Option<String>,
}

/// Commented groups of lines.
#[derive(Default)]
struct Sheet(String);

impl Sheet {
    fn step(&mut self, comment: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        let lines: String = lines
            .into_iter()
            .map(|line| format!("{}\n", line.as_ref()))
            .collect();
        if !lines.is_empty() {
            self.0 += &format!("# {comment}\n{lines}\n");
        }
    }
}

struct Script<'a> {
    comparison: &'a Comparison,
    options: &'a Options,
    defaults: &'a [(&'a str, String)],
    plan: &'a Plan,
    from: &'a str,
    to: &'a str,
}

pub fn write(comparison: &Comparison, options: &Options) -> String {
    write_with_defaults(comparison, options, &[])
}

/// A script for one cluster, with defaults for variables such as `RELEASE`.
pub fn write_with_defaults(
    comparison: &Comparison,
    options: &Options,
    defaults: &[(&str, String)],
) -> String {
    let (old, new) = (
        comparison.old_version.as_deref().unwrap_or_default(),
        comparison.new_version.as_str(),
    );
    let (mut plan, from, to) = match options.rollback {
        true => (comparison.situation.rollback_plan(), new, old),
        false => (comparison.plan.clone(), old, new),
    };
    if options.no_helm {
        // A controller goes back by syncing the old chart, so there is no old revision to read hooks from.
        plan.restore_hooks.clear();
    }
    format!(
        "{}\n",
        Script {
            comparison,
            options,
            defaults,
            plan: &plan,
            from,
            to
        }
        .text()
        .trim_end()
    )
}

impl Script<'_> {
    fn text(&self) -> String {
        let verb = if self.options.rollback {
            "Rolls back"
        } else {
            "Upgrades"
        };
        let title = format!(
            "#!/bin/sh\n# {}\n",
            terminal(&format!(
                "{verb} {} from {} to {}.",
                self.comparison.name, self.from, self.to
            ))
        );
        if !self.plan.refusals.is_empty() {
            return title + &self.refusal();
        }
        let body = self.body();
        let code = functions::called_by(&body) + &body;
        // Text from the chart may hold `$`, and is quoted so that it stays text.
        let quoted_dollar = if self.quotes_dollar() {
            "# shellcheck disable=SC2016\n"
        } else {
            ""
        };
        format!(
            "{title}{}{quoted_dollar}set -eu\n\n{}{code}",
            self.usage(),
            self.setup(&code)
        )
    }

    fn quotes_dollar(&self) -> bool {
        let (plan, options) = (self.plan, self.options);
        let texts = plan
            .crds
            .values()
            .flat_map(|steps| &steps.losses)
            .chain(plan.selections().map(|it| &it.template));
        let given = self
            .defaults
            .iter()
            .map(|(_, value)| value)
            .chain(&options.chart)
            .chain([&self.comparison.name]);
        texts.chain(given).any(|text| text.contains(['$', '`']))
    }

    fn refusal(&self) -> String {
        let mut text = String::from(
            "#\n# No script can do this safely, so this one changes nothing. The steps by hand:\n",
        );
        for refusal in &self.plan.refusals {
            text += &format!("#\n# Because {}:\n", terminal(&refusal.reason));
            text.extend(
                refusal
                    .steps
                    .iter()
                    .map(|step| format!("#   {}\n", terminal(step))),
            );
        }
        let reasons: String = self
            .plan
            .refusals
            .iter()
            .map(|refusal| format!(" \\\n  {}", shell_word(&terminal(&refusal.reason))))
            .collect();
        text + &format!(
            "# shellcheck disable=SC2016\nprintf '%s\\n' 'Nothing was changed. See the comments in this script:'{reasons} >&2\nexit 1"
        )
    }

    fn usage(&self) -> String {
        let chart = if self.options.rollback {
            "OLD_CHART"
        } else {
            "PATH_OR_REFERENCE"
        };
        let (step, flags) = if self.options.no_helm {
            ("STEP=before ", "[values flags]")
        } else {
            ("", "[helm flags]")
        };
        let mut text = format!(
            "#\n#   {step}RELEASE=NAME NAMESPACE=NAME CHART={chart} sh THIS_FILE {flags}\n#\n"
        );
        text += "# VERSION and KUBE_CONTEXT are optional. It stops at the first error, and is safe to run again.\n";
        if self.plan.touches_other_resources() {
            text += "# It covers the resources of the values that it was planned with. For others, plan again with -f.\n";
        }
        if self.options.no_helm {
            text += "# Suspend Flux or Argo CD, run it with STEP=before, let the controller sync, and run it with STEP=after.\n";
            text += "# Argo CD stores no values in the cluster, so pass yours with --values.\n";
        } else if self.options.rollback {
            text += "# REVISION defaults to the newest revision of that version.\n";
        }
        text
    }

    fn setup(&self, code: &str) -> String {
        let default = |name: &str, value: &str| {
            format!("[ -n \"${{{name}:-}}\" ] || {name}={}", shell_word(value))
        };
        let mut lines: Vec<String> = self
            .defaults
            .iter()
            .map(|(name, value)| default(name, value))
            .collect();
        lines.push(
            r#": "${RELEASE:?the name of the release}" "${NAMESPACE:?its namespace}""#.into(),
        );
        if code.contains("$CHART") {
            lines.push(
                self.options
                    .chart
                    .as_ref()
                    .map_or(r#": "${CHART:?a path or a reference}""#.into(), |chart| {
                        default("CHART", chart)
                    }),
            );
        }
        lines.extend(
            code.contains("$VERSION")
                .then(|| default("VERSION", self.to)),
        );
        lines.extend(
            code.contains("\"$keep\"")
                .then(|| "keep=helm.sh/resource-policy=keep".into()),
        );
        if code.contains("$no_prune") {
            lines.push(format!(
                "no_prune={}",
                if self.options.no_helm {
                    "argocd.argoproj.io/sync-options=Prune=false"
                } else {
                    "''"
                }
            ));
        }
        lines.extend(code.contains("$work").then(|| {
            "work=$(mktemp -d)\ntrap 'rm -rf \"$work\"' EXIT\ntrap 'exit 130' INT TERM".into()
        }));
        let mut sheet = Sheet(lines.join("\n") + "\n\n");
        let context = r#""${KUBE_CONTEXT:-${HELM_KUBECONTEXT:-}}""#;
        let mut same = vec![
            r#"for flag in "$@" ${HELM_KUBEAPISERVER:+HELM_KUBEAPISERVER}; do"#.into(),
            "  case $flag in -n* | --namespace* | --kube* | --version* | --dry-run* | HELM_KUBEAPISERVER)".into(),
            r#"    echo "$flag would reach helm only. Use NAMESPACE, KUBE_CONTEXT, KUBECONFIG or VERSION." >&2 && exit 2 ;;"#.into(),
        ];
        // Both the render and the upgrade read the flags.
        if code.contains("helm template") && code.contains("helm upgrade \"$RELEASE\" \"$CHART\"") {
            same.push(
                "  - | -f- | --values=- | */dev/stdin | */dev/fd/* | */proc/self/fd/*)".into(),
            );
            same.push(
                r#"    echo "$flag can be read only once. Save it to a file." >&2 && exit 2 ;;"#
                    .into(),
            );
        }
        same.push("  esac\ndone".into());
        same.extend(
            code.contains("helm ").then(|| {
                format!("helm() {{ command helm --kube-context={context} --namespace=\"$NAMESPACE\" \"$@\"; }}")
            }),
        );
        same.extend(
            code.contains("kubectl ")
                .then(|| format!("kubectl() {{ command kubectl --context={context} \"$@\"; }}")),
        );
        sheet.step("Every command goes to the same cluster.", same);
        sheet.0
    }

    fn body(&self) -> String {
        let (plan, options) = (self.plan, self.options);
        let mut sheet = Sheet::default();
        if options.no_helm
            && plan.is_plain()
            && plan
                .crds
                .values()
                .all(|steps| steps.losses.is_empty() && !steps.confirm_keep)
        {
            return "echo 'Nothing needs doing by hand.'\n".into();
        }
        self.read_release(&mut sheet);
        self.render(&mut sheet);
        steps::prepare(plan, &mut sheet);
        if options.no_helm {
            let (mut before, mut after) = (Sheet::default(), Sheet::default());
            steps::before_helm(plan, true, &mut before);
            before.step(
                "These resources cannot be updated in place.",
                (!plan.recreate.is_empty()).then_some("recreate"),
            );
            steps::after_helm(plan, &mut after);
            let indented = |sheet: Sheet| {
                sheet
                    .0
                    .trim_end()
                    .lines()
                    .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
                    .collect::<String>()
            };
            let (before, after) = (indented(before), indented(after));
            return format!(
                "{}case ${{STEP:-before}} in\n  before)\n{before}    ;;\n  after)\n{after}    ;;\n  *) fail 'STEP must be before or after.' ;;\nesac\n",
                sheet.0
            );
        }
        let operation = if options.rollback {
            "rollback"
        } else {
            "upgrade"
        };
        sheet.step(
            "A CRD is a hook.",
            plan.skip_hooks.then(|| format!("choose_hooks {operation}")),
        );
        sheet.step(
            "Kept resources come back into the release.",
            plan.takes_back.then_some("take_back"),
        );
        steps::before_helm(plan, false, &mut sheet);
        self.run_helm(&mut sheet);
        steps::after_helm(plan, &mut sheet);
        sheet.0
    }

    fn renders(&self) -> bool {
        self.plan
            .crds
            .values()
            .any(|steps| steps.apply || steps.adopt)
            || self.plan.skip_hooks
            || !self.plan.adopt.is_empty()
            || !self.plan.recreate.is_empty()
    }

    fn read_release(&self, sheet: &mut Sheet) {
        let values = r#"helm get values "$RELEASE" --output=yaml"#;
        if self.options.no_helm {
            let mut lines = vec![
                r#"echo '{}' >"$work/values.yaml""#.to_owned(),
                r#"releases=$(helm list --short --deployed --failed --max=10000)"#.into(),
                format!(
                    "if printf '%s\\n' \"$releases\" | grep -Fqx -- \"$RELEASE\"; then {values} >\"$work/values.yaml\"; fi"
                ),
            ];
            lines.retain(|_| self.renders() || !self.plan.keep.is_empty());
            return sheet.step("Flux makes a Helm release, which has the values.", lines);
        }
        if !self.options.rollback {
            return sheet.step(
                "With any --set or --values, Helm would drop the release's own values.",
                [format!("{values} >\"$work/values.yaml\"")],
            );
        }
        let find = format!(
            r#"if [ -z "${{REVISION:-}}" ]; then
  helm history "$RELEASE" --max=1000 >"$work/history"
  REVISION=$(name={} version=${{VERSION#v}} awk -F' *\t' '$3 ~ /^(deployed|superseded)$/ &&
    ($4 == ENVIRON["name"] "-" ENVIRON["version"] || $4 == ENVIRON["name"] "-v" ENVIRON["version"]) {{ found = $1 }}
    END {{ print found }}' "$work/history")
  [ -n "$REVISION" ] || fail "No revision of $RELEASE has version $VERSION. Set REVISION."
fi"#,
            shell_word(&self.comparison.name)
        );
        let values = self
            .renders()
            .then(|| format!("{values} --revision=\"$REVISION\" >\"$work/values.yaml\""));
        sheet.step(
            "The revision to go back to.",
            [find].into_iter().chain(values),
        );
    }

    fn render(&self, sheet: &mut Sheet) {
        let (plan, options) = (self.plan, self.options);
        let mut lines = Vec::new();
        if self.renders() || (options.no_helm && !plan.keep.is_empty()) {
            let hidden: String = plan
                .hidden_groups
                .iter()
                .map(|group| format!(" -e {}", shell_word(&format!("{group}/"))))
                .collect();
            let hidden = if hidden.is_empty() {
                hidden
            } else {
                format!(" | grep -Fv{hidden}")
            };
            lines.push(r#"server=$(kubectl version | sed -n 's/^Server Version: //p')"#.to_owned());
            lines.push(format!(
                "apis=$(kubectl api-versions{hidden} | paste -s -d , -),{CRD_API}"
            ));
            // `helm rollback` takes other flags than `helm template`.
            let flags = if options.rollback && !options.no_helm {
                ""
            } else {
                " \"$@\""
            };
            let template = |more: &str, file: &str| {
                format!(
                    "helm template \"$RELEASE\" \"$CHART\" --version=\"$VERSION\" --values=\"$work/values.yaml\"{flags} \\\n  --kube-version=\"$server\" --api-versions=\"$apis\" {more} >\"$work/{file}\""
                )
            };
            lines.push(template("--include-crds", "chart.yaml"));
            if plan.crds.values().any(|steps| steps.apply) || plan.skip_hooks {
                lines.push(r#"split_crds "$work/chart.yaml" "$work/crds""#.into());
            }
            if plan.crds.values().any(|steps| steps.adopt) {
                lines.extend([
                    template("--no-hooks", "templated.yaml"),
                    r#"split_crds "$work/templated.yaml" "$work/templated""#.into(),
                ]);
            }
        }
        if !options.no_helm && !plan.keep.is_empty() {
            lines.push(r#"helm get manifest "$RELEASE" >"$work/installed.yaml""#.into());
        }
        if !options.no_helm && options.rollback && !plan.recreate.is_empty() {
            lines.push(
                r#"helm get manifest "$RELEASE" --revision="$REVISION" >"$work/chart.yaml""#.into(),
            );
        }
        sheet.step("Render the chart as this cluster would get it.", lines);
    }

    fn run_helm(&self, sheet: &mut Sheet) {
        let hooks = if self.plan.skip_hooks {
            " ${no_hooks:+\"$no_hooks\"}"
        } else {
            ""
        };
        let command = match self.options.rollback {
            true => format!("helm rollback \"$RELEASE\" \"$REVISION\"{hooks} \"$@\""),
            false => format!(
                "helm upgrade \"$RELEASE\" \"$CHART\" --version=\"$VERSION\" --values=\"$work/values.yaml\"{hooks} \"$@\""
            ),
        };
        if !self.plan.recreate.is_empty() {
            let trial =
                (!self.options.rollback).then(|| format!("{command} --dry-run=server >/dev/null"));
            sheet.step(
                "Delete what the server refuses to update.",
                trial.into_iter().chain(["recreate".into()]),
            );
        }
        sheet.step(
            if self.options.rollback {
                "Roll back."
            } else {
                "Upgrade."
            },
            [command],
        );
    }
}
