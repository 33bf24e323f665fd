//! Which subcharts are switched on, and under which names: conditions, tags and aliases.

use std::sync::OnceLock;

use serde_json::json;

use super::Package;
use super::values::{self, Overrides};
use crate::error::{Error, Result};
use crate::limits;
use crate::model;
use crate::model::chart::{Dependency, Setting};
use crate::yaml::Json;

/// A subchart at one place in the chart, or the top chart itself. A subchart with two aliases is there twice.
#[derive(Debug)]
pub struct Subchart<'a> {
    pub package: &'a Package,
    /// What Helm puts before its files' paths: `top/charts/alias`.
    pub source: String,
    /// What stands before its keys in the values: `alias.`.
    pub prefix: String,
    pub enabled: bool,
    /// The settings that switch it on.
    pub gates: Vec<Setting>,
}

/// A chart under some values.
#[derive(Debug)]
pub struct ChartTree<'a> {
    /// The chart itself comes first.
    pub subcharts: Vec<Subchart<'a>>,
    pub top: &'a Package,
    pub overrides: &'a Overrides,
    values: OnceLock<Result<Json>>,
}

impl Subchart<'_> {
    /// `outer.inner`, as the values name it. The top chart has none.
    pub fn alias_path(&self) -> Option<String> {
        self.prefix.strip_suffix('.').map(Into::into)
    }
}

impl<'a> ChartTree<'a> {
    pub fn new(top: &'a Package, overrides: &'a Overrides) -> Result<Self> {
        let mut tree = Self {
            subcharts: Vec::new(),
            top,
            overrides,
            values: OnceLock::new(),
        };
        if places(top) > limits::SUBCHARTS {
            let cause = format!(
                "its subcharts and their aliases are more than the limit of {}",
                limits::SUBCHARTS
            );
            return Err(Error::input(&top.metadata.file, cause));
        }
        tree.add(
            Subchart {
                package: top,
                source: top.metadata.name.clone(),
                prefix: String::new(),
                enabled: true,
                gates: Vec::new(),
            },
            &[],
        )?;
        Ok(tree)
    }

    /// The defaults of every package under the user's values. They are large, so they are read only on demand.
    pub fn values(&self) -> Result<&Json> {
        let merged = self.values.get_or_init(|| {
            let mut merged = defaults(self.top)?;
            model::values::merge(&mut merged, self.overrides.to_json()?);
            Ok(merged)
        });
        merged.as_ref().map_err(Clone::clone)
    }

    /// `parents` are the subcharts between the top chart and this one.
    fn add(&mut self, subchart: Subchart<'a>, parents: &[&'a Package]) -> Result<()> {
        let chain = if subchart.prefix.is_empty() {
            Vec::new()
        } else {
            [parents, &[subchart.package]].concat()
        };
        let mut inner = Vec::new();
        for (key, package, dependency) in children(subchart.package) {
            let (on, gate) = match dependency {
                Some(dependency) => dependency.switch(
                    &subchart.prefix,
                    |path| Ok(model::values::at(self.values()?, path).as_bool()),
                    |name| self.tag(name, &chain),
                )?,
                None => (true, None),
            };
            let mut gates = subchart.gates.clone();
            gates.extend(gate.map(|path| Setting::new(&path, true)));
            inner.push(Subchart {
                package,
                source: format!("{}/charts/{key}", subchart.source),
                prefix: format!("{}{key}.", subchart.prefix),
                enabled: subchart.enabled && on,
                gates,
            });
        }
        self.subcharts.push(subchart);
        inner
            .into_iter()
            .try_for_each(|subchart| self.add(subchart, &chain))
    }

    /// A tag as the top chart's values set it, or else those of the outermost subchart in `chain` that has it.
    fn tag(&self, name: &str, chain: &[&Package]) -> Result<Option<bool>> {
        if let Some(on) = self.values()?["tags"][name].as_bool() {
            return Ok(Some(on));
        }
        for file in chain
            .iter()
            .filter_map(|package| package.files.get("values.yaml"))
        {
            if let Some(on) = values::read(file)?["tags"][name].as_bool() {
                return Ok(Some(on));
            }
        }
        Ok(None)
    }
}

/// The subcharts by the names that they go by. One that `Chart.yaml` does not list counts all the same.
fn children(package: &Package) -> Vec<(&str, &Package, Option<&Dependency>)> {
    let dependencies = &package.metadata.dependencies;
    let listed = dependencies.iter().filter_map(|dependency| {
        Some((
            dependency.key(),
            package.vendored(dependency)?,
            Some(dependency),
        ))
    });
    let unlisted = package.subcharts.iter().filter(|sub| {
        dependencies
            .iter()
            .all(|dependency| dependency.name != sub.metadata.name)
    });
    listed
        .chain(unlisted.map(|sub| (sub.metadata.name.as_str(), sub, None)))
        .collect()
}

/// An upper bound on the number of subcharts, which aliases multiply at each level.
fn places(package: &Package) -> usize {
    package.subcharts.iter().fold(1, |count, sub| {
        let aliases = package
            .metadata
            .dependencies
            .iter()
            .filter(|dependency| dependency.name == sub.metadata.name)
            .count();
        count.saturating_add(places(sub).saturating_mul(aliases.max(1)))
    })
}

fn defaults(package: &Package) -> Result<Json> {
    let mut merged = json!({});
    for (key, subchart, _) in children(package) {
        merged[key] = defaults(subchart)?;
    }
    if let Some(file) = package.files.get("values.yaml") {
        let mut own = values::read(file)?;
        // A bare `subchart:` leaves the subchart's defaults alone.
        if let Some(own) = own.as_object_mut() {
            own.retain(|_, value| !value.is_null());
        }
        model::values::merge(&mut merged, own);
    }
    Ok(merged)
}
