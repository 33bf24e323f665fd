//! What users of earlier releases are told, where they fare worse than those of the last one.

use super::hazard::CrdHazard;
use super::paths::Path;
use crate::escape::shell_word;
use crate::report::{Finding, Level};
use crate::rules::Rule;
use crate::words::{all_of, some_of};

impl Path {
    /// `1.0.0 to 1.1.0`.
    pub fn releases(&self) -> String {
        match &self.affected {
            [first, last] if first == last => first.clone(),
            [first, last] => format!("{first} to {last}"),
        }
    }

    fn crds(&self, is_wanted: impl Fn(&CrdHazard) -> bool) -> Vec<&str> {
        let hazards = self.hazards.iter().filter(|(_, hazard)| is_wanted(hazard));
        let mut names = Vec::from_iter(hazards.map(|(crd, _)| crd.name.as_str()));
        names.dedup();
        names
    }

    /// What goes wrong, the worst first, each with what users do about it.
    pub fn advice(&self) -> Vec<(String, String)> {
        use CrdHazard as C;
        let mut all = Vec::new();
        let mut tell = |crds: Vec<&str>, harm: &str, step: &dyn Fn(&[&str]) -> String| {
            if !crds.is_empty() {
                all.push((harm.replace("{}", &some_of(&crds, 2)), step(&crds)));
            }
        };
        tell(
            self.crds(|it| matches!(it, C::Deleted)),
            "helm upgrade deletes {} with all objects",
            &|crds| {
                let names = Vec::from_iter(crds.iter().map(|it| shell_word(it))).join(" ");
                format!("first run `kubectl annotate crd {names} helm.sh/resource-policy=keep`")
            },
        );
        tell(
            self.crds(|it| matches!(it, C::StoredVersionDropped(_))),
            "objects of {} are stored in a version that is gone",
            &|_| match self.entry.via.as_slice() {
                [] => {
                    "first migrate them, as the script of `crdlint preflight --format script` does"
                        .into()
                }
                stops => format!(
                    "do not skip {}: upgrade to that first, and migrate the objects",
                    all_of(stops)
                ),
            },
        );
        tell(
            self.crds(|it| matches!(it, C::ImmutableField(_))),
            "the scope or kind of {} has changed",
            &|_| "first save the objects, and create the CRD anew".into(),
        );
        tell(
            self.crds(|it| matches!(it, C::NotOwned)),
            "helm upgrade fails, since the release does not own {}",
            &|_| "add `--take-ownership`, and with Helm 4 `--force-conflicts`".into(),
        );
        tell(
            self.crds(|it| {
                matches!(
                    it,
                    C::ObjectNotServed(_) | C::ObjectRejected(..) | C::ObjectPruned(..)
                )
            }),
            "helm upgrade fails on the chart's own objects of {}",
            &|_| "first apply the new CRDs".into(),
        );
        all
    }

    /// A way that loses data is a warning for as long as users may take it. One that only fails is when it is new.
    pub fn finding(&self) -> Option<Finding> {
        let (harm, step) = self.advice().into_iter().next()?;
        let (crd, _) = self.hazards.first()?;
        let deletes = !self.crds(|it| matches!(it, CrdHazard::Deleted)).is_empty();
        let finding = Finding::new(Rule::EarlierReleaseUnsafe, format!("from {}, {harm}", self.releases()))
            .help(format!("tell those users, as `crdlint notes` does: {step}; `upgrade-from` in .crdlint.yaml names the oldest release to judge"))
            .with_level(if deletes || self.is_new { Level::Warning } else { Level::Note })
            .about(&crd.name);
        Some(Finding {
            standing: deletes && !self.is_new,
            ..finding
        })
    }
}
