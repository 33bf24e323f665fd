//! Gathers what each side ships, rendering no more than is needed.

use std::collections::BTreeSet;

use super::skip::Unrendered;
use super::{Rendered, Renderer};
use crate::error::{Error, Result};
use crate::input::chart::{Chart, ChartTree, Contents, Shipped, crds_dir};
use crate::input::cluster::{ClusterState, LiveCrd};
use crate::judge::chart_diff::Settings;
use crate::judge::chart_diff::match_crds::Pair;
use crate::judge::upgrade::{self, Situation, Transition};
use crate::report::Delivery;
use crate::words;

#[derive(Debug, Default)]
pub struct Inventory {
    pub old: Contents,
    pub new: Contents,
    state: ClusterState,
    /// What the upgrade renders, where that can differ from a fresh install.
    upgrade: Option<Rendered>,
    /// The text of the new release.
    pub manifest: String,
    pub remarks: Vec<String>,
}

impl Inventory {
    pub fn of_charts(old: Option<&Chart>, new: &Chart, settings: &Settings) -> Result<Self> {
        let values = &settings.render.values;
        let (old_tree, new_tree) = rayon::join(
            || {
                old.map(|old| ChartTree::new(&old.package, values))
                    .transpose()
            },
            || ChartTree::new(&new.package, values),
        );
        let (old_tree, new_tree) = (old_tree?, new_tree?);
        let tree: Vec<&ChartTree> = old_tree.iter().chain([&new_tree]).collect();
        let mut contents =
            crds_dir::contents(&tree, &settings.caches.manifests).map_err(|(index, error)| {
                if index + 1 < tree.len() {
                    in_old_chart(error)
                } else {
                    error
                }
            })?;
        let mut read = |chart, tree| {
            Unrendered::read(chart, tree, contents.pop().unwrap_or_default(), settings)
        };
        let after = read(new, &new_tree);
        let before = old
            .zip(old_tree.as_ref())
            .map(|(old, tree)| read(old, tree))
            .transpose();
        let (before, after) = (before.map_err(in_old_chart)?, after?);
        let mut sides = Self {
            remarks: unvendored(old, new),
            new: after.contents.clone(),
            ..Self::default()
        };
        sides.old = before
            .as_ref()
            .map(|before| before.contents.clone())
            .unwrap_or_default();

        let both = || before.iter().chain([&after]);
        let crd_template = both().rev().find_map(Unrendered::crd_template);
        let has_crds = both().any(|side| !side.contents.crds.is_empty());
        let others_matter =
            !settings.crds_only && before.is_some() && (has_crds || !settings.discovered);
        if both().all(|side| side.scan.templates.is_empty())
            || (crd_template.is_none() && !others_matter)
        {
            // There is nothing to render.
        } else if before
            .as_ref()
            .map_or(Ok(false), |before| before.renders_as(&after))?
        {
            sides.remarks.push(
                "templates were not rendered, since nothing that they read has changed".into(),
            );
        } else {
            sides
                .render(before.as_ref(), &after, settings)
                .or_else(|error| sides.without_helm(error, crd_template))?;
        }
        if sides.state.crds.is_empty() {
            sides.state = ClusterState::assumed(&sides.old);
        }
        Ok(sides)
    }

    pub fn of_cluster(state: ClusterState, new: &Chart, settings: &Settings) -> Result<Self> {
        let tree = ChartTree::new(&new.package, &settings.render.values)?;
        let mut contents =
            crds_dir::contents(&[&tree], &settings.caches.manifests).map_err(|(_, error)| error)?;
        let after = Unrendered::read(new, &tree, contents.pop().unwrap_or_default(), settings)?;
        let shipped = |live: &LiveCrd| {
            let mut shipped = Shipped::of(live.crd.clone(), &live.crd.name);
            (shipped.kept, shipped.delivery) = (
                live.kept,
                if live.in_release {
                    Delivery::Template
                } else {
                    Delivery::CrdsDir
                },
            );
            shipped
        };
        let old = Contents {
            crds: state.crds.values().map(shipped).collect(),
            ..Contents::default()
        };
        let mut sides = Self {
            old,
            new: after.contents.clone(),
            state,
            remarks: unvendored(None, new),
            ..Self::default()
        };
        let renderer = Renderer::new(
            after.chart,
            &after.scan,
            &settings.caches.texts,
            &settings.render,
        );
        let install = renderer.install(settings.crds_only, &mut sides.new)?;
        sides.upgrade = renderer.upgrade(&install, &sides.state, &mut sides.new.remarks)?;
        sides.manifest = install.rendered.text;
        sides.remarks.append(&mut sides.new.remarks);
        // Only the release's own values matter in its cluster.
        sides.new.crds.retain(|shipped| shipped.enabled);
        Ok(sides)
    }

    fn render(
        &mut self,
        before: Option<&Unrendered>,
        after: &Unrendered,
        settings: &Settings,
    ) -> Result<()> {
        let (texts, crds_only) = (&settings.caches.texts, settings.crds_only);
        let renderer = Renderer::new(after.chart, &after.scan, texts, &settings.render);
        let (old, install) = rayon::join(
            || {
                before.map_or(Ok(()), |side| {
                    Renderer::new(side.chart, &side.scan, texts, &settings.render)
                        .install(crds_only, &mut self.old)
                        .map(drop)
                })
            },
            || renderer.install(crds_only, &mut self.new),
        );
        let install = install?;
        old.map_err(in_old_chart)?;
        self.state = ClusterState::assumed(&self.old);
        if before.is_some() {
            self.upgrade = renderer.upgrade(&install, &self.state, &mut self.new.remarks)?;
        }
        self.manifest = install.rendered.text;
        let only_old = self
            .old
            .remarks
            .iter()
            .filter(|remark| !self.new.remarks.contains(remark));
        self.remarks.extend(
            self.new
                .remarks
                .iter()
                .cloned()
                .chain(only_old.map(|remark| format!("in the old chart, {remark}"))),
        );
        Ok(())
    }

    fn without_helm(&mut self, error: Error, crd_template: Option<&str>) -> Result<()> {
        match (error, crd_template) {
            (Error::MissingTool { tool, cause }, Some(file)) => {
                let cure =
                    "Install Helm 3 or 4 (https://helm.sh/docs/intro/install/), or set HELM_BIN";
                Err(Error::MissingTool {
                    tool,
                    cause: format!("{cause}, and {file} may hold a CRD. {cure}"),
                })
            }
            (Error::MissingTool { .. }, None) => {
                self.remarks.push(
                    "helm was not found, so resources other than CRDs were not checked".into(),
                );
                Ok(())
            }
            (error, _) => Err(error),
        }
    }

    pub fn situation(&self, pairs: &[Pair], namespace: &str) -> Situation {
        let is_known = |template: &String| {
            !self.old.left_out.contains(template) && !self.new.left_out.contains(template)
        };
        let known = |resources: &[crate::input::chart::Resource]| {
            resources
                .iter()
                .filter(|resource| is_known(&resource.template))
                .cloned()
                .collect()
        };
        let after = self
            .upgrade
            .as_ref()
            .filter(|_| !self.new.resources.is_empty())
            .map_or(&self.new.resources, |upgrade| &upgrade.resources);
        // No cluster holds a CRD with such a name, and in a script kubectl would take it for an option.
        let possible = pairs.iter().filter(|pair| !pair.name.starts_with('-'));
        Situation {
            crds: possible.flat_map(|pair| self.transitions(pair)).collect(),
            before: known(&self.state.resources),
            old_hooks: self
                .old
                .resources
                .iter()
                .filter(|resource| !resource.hooks.is_empty())
                .cloned()
                .collect(),
            wanted: known(&self.new.resources),
            after: known(after),
            namespace: namespace.into(),
        }
    }

    /// What becomes of a pair under the given values, and for users who have switched its old side on.
    fn transitions(&self, pair: &Pair) -> Vec<Transition> {
        let transition = |actual: bool, old: Option<&Shipped>, wanted: Option<&Shipped>| {
            let is_template = |shipped: &Shipped| {
                shipped.delivery == Delivery::Template && shipped.crd.name == pair.name
            };
            let rendered = self
                .upgrade
                .as_ref()
                .filter(|_| actual)
                .map(|upgrade| upgrade.crds.iter().any(is_template));
            let live = old.map(|old| {
                self.state
                    .crds
                    .get(pair.name)
                    .filter(|live| live.stored_versions.is_some())
                    .cloned()
                    .unwrap_or_else(|| LiveCrd::assumed(old))
            });
            let both = old.is_some() && wanted.is_some();
            Transition {
                name: pair.name.into(),
                actual,
                live,
                old: old.cloned(),
                wanted: wanted.cloned(),
                offered: pair.new.cloned(),
                in_manifest: rendered.unwrap_or(wanted.is_some_and(is_template)),
                impact: if both {
                    pair.impact()
                } else {
                    Default::default()
                },
                losses: if both {
                    upgrade::losses(&pair.changes)
                } else {
                    Vec::new()
                },
            }
        };
        let on = |shipped: &&Shipped| shipped.enabled;
        let actual = pair
            .enabled
            .then(|| transition(true, pair.old.filter(on), pair.new.filter(on)));
        let switched_on = pair.old.map_or(!pair.enabled, |old| !old.enabled);
        let other = switched_on.then(|| {
            transition(
                false,
                pair.old,
                pair.new
                    .filter(|new| new.enabled || !self.lost_its_gate(pair.old, new)),
            )
        });
        actual.into_iter().chain(other).collect()
    }

    /// Whether the key that switched a templated CRD on means nothing to the new chart.
    fn lost_its_gate(&self, old: Option<&Shipped>, new: &Shipped) -> bool {
        let key = |gate: &String| gate.split('=').next().unwrap_or_default().to_owned();
        let is_lost =
            |gate: &String| !self.new.gate_keys.contains(&key(gate)) && !new.gates.contains(gate);
        !new.gates.is_empty()
            && old.is_some_and(|old| {
                old.delivery == Delivery::Template && old.gates.iter().any(is_lost)
            })
    }
}

/// Both sides often have the same paths, so an error has to say which it means.
fn in_old_chart(error: Error) -> Error {
    match error {
        Error::Input { file, line, cause } => Error::Input {
            file,
            line,
            cause: format!("{cause} (in the old chart)"),
        },
        other => other,
    }
}

fn unvendored(old: Option<&Chart>, new: &Chart) -> Vec<String> {
    let mut named = BTreeSet::new();
    for dependency in new.package.unvendored() {
        let declared = old.into_iter().flat_map(|old| {
            old.metadata
                .dependencies
                .iter()
                .chain(old.package.unvendored())
        });
        let was = declared
            .filter(|was| was.key() == dependency.key())
            .map(|was| &was.version)
            .next();
        named.insert(match was {
            Some(was) if *was != dependency.version => {
                format!(
                    "{} (changed from {was} to {})",
                    dependency.name, dependency.version
                )
            }
            None if old.is_some() => format!("{} (new)", dependency.name),
            _ => dependency.name.clone(),
        });
    }
    let line = format!(
        "dependencies that are not vendored were not looked into: {}",
        words::some_of(&named, usize::MAX - 1)
    );
    if named.is_empty() {
        Vec::new()
    } else {
        vec![line]
    }
}
