//! Where the readers of a note get the CRDs that they apply.

use std::collections::{BTreeMap, BTreeSet};

use crate::escape::{shell_word, uri};
use crate::judge::Comparison;
use crate::judge::upgrade::Plan;
use crate::judge::upgrade::commands::APPLY;
use crate::model::chart::{Form, Shipped};
use crate::model::inventory::CRD_API;
use crate::model::paths::{base_name, below, parent};
use crate::report::{Delivery, DeployerKind};

/// With more files than this, pulling the chart is shorter than their addresses.
const MOST_ADDRESSES: usize = 3;

/// Where users will get the release.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    pub version: String,
    /// `repo/chart` or `oci://…`.
    pub chart: Option<String>,
    /// The URL of the repository's root at the release's tag, for raw files.
    pub raw_base: Option<String>,
    /// Where each file of a `crds/` lies in the published archive, by its name in reports.
    pub packaged: BTreeMap<String, String>,
    /// The address of an upgrade guide that lives elsewhere.
    pub guide: Option<String>,
    /// Those whose users get a line of their own.
    pub controllers: Vec<DeployerKind>,
}

/// The CRDs that have to be applied, each with its file, unless it has to be rendered.
pub type Applied<'a> = BTreeMap<&'a str, Option<&'a str>>;

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub comparison: &'a Comparison,
    pub plan: &'a Plan,
    pub publication: &'a Publication,
}

impl<'a> Sources<'a> {
    /// Takes the plainest way to the CRDs that is open.
    pub fn apply(&self, applied: &Applied) -> String {
        let files: Option<BTreeSet<&str>> = applied.values().copied().collect();
        let files = files.as_ref();
        files
            .and_then(|files| self.by_address(files))
            .or_else(|| self.by_show(applied))
            .or_else(|| self.by_pull(files?, applied))
            .unwrap_or_else(|| self.by_render(applied))
    }

    /// The CRDs in `crds/` that need no step of their own, each with its file.
    pub fn unchanged_files(&self) -> Applied<'a> {
        let evaluations = self.comparison.evaluations.iter().take(1);
        let crds = evaluations
            .flat_map(|it| &it.upgrade)
            .flat_map(|it| it.given());
        let is_unchanged = |it: &&Shipped| {
            it.delivery == Delivery::CrdsDir && self.may_apply_file(&it.file, &Applied::new())
        };
        let unchanged = crds
            .filter_map(|it| it.wanted.as_ref())
            .filter(is_unchanged);
        unchanged
            .map(|it| (it.crd.name.as_str(), Some(it.file.as_str())))
            .collect()
    }

    fn by_address(&self, files: &BTreeSet<&str>) -> Option<String> {
        let base = self.publication.raw_base.as_ref()?;
        let is_long = files.len() > MOST_ADDRESSES && self.publication.chart.is_some();
        if is_long || files.iter().any(|file| file.contains(".tgz/")) {
            return None;
        }
        let urls = files.iter().map(|file| format!("{base}/{}", uri(file)));
        Some(apply_each("", &Vec::from_iter(urls)))
    }

    fn by_show(&self, applied: &Applied) -> Option<String> {
        let will_do = |shown: &BTreeSet<String>| {
            applied.keys().all(|crd| shown.contains(*crd))
                && shown.iter().all(|crd| self.may_apply(crd, applied))
        };
        let mut evaluations = self.comparison.evaluations.iter();
        if !evaluations.all(|it| it.shown_by_helm.as_ref().is_some_and(will_do)) {
            return None;
        }
        Some(format!(
            "helm show crds {}{} |\n  kubectl {APPLY} -",
            self.chart(),
            self.without_pull_messages()
        ))
    }

    fn by_pull(&self, files: &BTreeSet<&str>, applied: &Applied) -> Option<String> {
        // The folders that hold something which must not be applied.
        let packaged = self.publication.packaged.iter();
        let held_back = packaged.filter(|(file, _)| !self.may_apply_file(file, applied));
        let mixed: BTreeSet<&str> = held_back.map(|(_, path)| parent(path)).collect();
        let mut paths = BTreeSet::new();
        for file in files {
            let path = self.publication.packaged.get(*file)?;
            let is_whole = !mixed.contains(parent(path));
            paths.insert(format!("/{}", if is_whole { parent(path) } else { path }));
        }
        Some(format!(
            "dir=$(mktemp -d) && helm pull {} --untar --untardir \"$dir\" &&\n{}",
            self.chart(),
            apply_each("\"$dir\"", &Vec::from_iter(paths))
        ))
    }

    /// Renders the chart with the release's values, and picks the CRDs out.
    fn by_render(&self, applied: &Applied) -> String {
        let (only, pick) = match self.template_of(applied) {
            Some(template) => (
                format!("--show-only {}", shell_word(template)),
                format!("{} |", self.without_pull_messages()),
            ),
            None => {
                let names = Vec::from_iter(applied.keys().copied()).join("|");
                let pattern = shell_word(&format!("^CustomResourceDefinition/({names}) "));
                // kubectl prints each object on one line, for grep.
                let pick = format!(
                    " |\n  sed -n '/^---/,$p' | \
                     kubectl patch --local -f - --type=merge -p '{{}}' -o jsonpath='{{.kind}}/{{.metadata.name}} {{@}}{{\"\\n\"}}' |\n  \
                     grep -E {pattern} | cut -d ' ' -f 2- |"
                );
                ("--include-crds".into(), pick)
            }
        };
        format!(
            "values=$(helm get values \"$RELEASE\" -n \"$NAMESPACE\" -o yaml) && printf '%s\\n' \"$values\" |\n  \
             helm template \"$RELEASE\" {} -n \"$NAMESPACE\" -f - {only} \\\n    \
             --api-versions {CRD_API} --kube-version \"$(kubectl version | sed -n 's/^Server Version: //p')\"{pick}\n  \
             kubectl {APPLY} -",
            self.chart()
        )
    }

    /// The one template of the chart that renders these CRDs and nothing else.
    fn template_of(&self, applied: &Applied) -> Option<&str> {
        let mut forms = self
            .offered()
            .filter(|it| applied.contains_key(&*it.crd.name));
        let file = &forms.next()?.file;
        let template = below(file, &self.comparison.path)?;
        let mut in_file = self.offered().filter(|it| it.file == *file);
        let upgrades = self
            .comparison
            .evaluations
            .iter()
            .flat_map(|it| &it.upgrade);
        let mut resources = upgrades.flat_map(|upgrade| &upgrade.wanted);
        let is_exact = forms.all(|it| it.file == *file)
            && in_file.all(|it| applied.contains_key(&*it.crd.name))
            && resources.all(|it| it.file != *file);
        let is_template = template.starts_with("templates/") && !base_name(file).starts_with('_');
        // Helm reads the name as a pattern.
        (is_exact && is_template && !template.contains(['*', '?', '[', '\\'])).then_some(template)
    }

    /// A CRD that needs no step of its own may come along, which also mends it for those who skipped a release.
    fn may_apply(&self, crd: &str, applied: &Applied) -> bool {
        applied.contains_key(crd) || self.plan.of_crd(crd).next().is_none()
    }

    fn may_apply_file(&self, file: &str, applied: &Applied) -> bool {
        let crds = Vec::from_iter(self.offered().filter(|it| it.file == file));
        let is_safe =
            |it: &&Shipped| it.form == Form::PlainFile && self.may_apply(&it.crd.name, applied);
        !crds.is_empty() && crds.iter().all(is_safe)
    }

    /// The CRDs of the new chart, under any values.
    fn offered(&self) -> impl Iterator<Item = &Shipped> {
        let upgrades = self
            .comparison
            .evaluations
            .iter()
            .flat_map(|it| &it.upgrade);
        let crds = upgrades.flat_map(|upgrade| &upgrade.crds);
        crds.filter_map(|crd| crd.offered.as_ref())
    }

    /// A chart with a placeholder and no tag has no version to pin.
    fn chart(&self) -> String {
        let Publication { chart, version, .. } = self.publication;
        let chart = chart.as_deref().map_or("\"$CHART\"".into(), shell_word);
        match version.as_str() {
            "" => format!("{chart} --version \"$VERSION\""),
            version => format!("{chart} --version {}", shell_word(version)),
        }
    }

    /// Some releases of Helm tell on standard output what they pull from a registry.
    fn without_pull_messages(&self) -> &'static str {
        match &self.publication.chart {
            Some(chart) if !chart.starts_with("oci://") => "",
            _ => " | grep -vE '^(Pulled|Digest): '",
        }
    }
}

/// Applies `paths`, each after `start`, which is shell already.
fn apply_each(start: &str, paths: &[String]) -> String {
    let first = paths.first().map_or("", String::as_str);
    if paths.len() == 1 {
        return format!("kubectl {APPLY} {start}{}", shell_word(first));
    }
    let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let mut shared = folders.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let folder = shared.next().unwrap_or_default();
    let names: Vec<String> = paths
        .iter()
        .map(|path| shell_word(&path[folder.len()..]))
        .collect();
    // In a subshell, so that `exit` does not close the reader's terminal.
    format!(
        "(for file in {}; do\n  kubectl {APPLY} {start}{}\"$file\" || exit; done)",
        names.join(" "),
        shell_word(folder)
    )
}
