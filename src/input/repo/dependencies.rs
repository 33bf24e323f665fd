//! Dependencies that a chart declares and does not vendor. Those that can be had are put under `charts/`.

use std::collections::{BTreeMap, BTreeSet};

use super::branch::Branch;
use super::tags;
use crate::error::Result;
use crate::input::chart::{Chart, Package};
use crate::input::source::remote::Remote;
use crate::input::source::{ChartFiles, Folder, Tree};
use crate::limits;
use crate::model::chart::{Dependency, VersionRange, lock_fits};
use crate::model::inventory::UnreadDependency;
use crate::model::paths::{join, parent};
use crate::model::releases::TaggedChart;
use crate::remark::{Remark, RemarkId};
use crate::version::{self, Version};
use crate::yaml;

/// Loads charts together with their dependencies.
#[derive(Clone, Copy, Default)]
pub struct Loader<'a> {
    /// Where the other charts of the repository, and their releases, are looked for.
    pub branch: Option<&'a Branch>,
    /// Whether a dependency that is nowhere at hand is downloaded.
    pub fetch: bool,
}

/// A chart with its dependencies.
pub struct Loaded {
    pub chart: Chart,
    /// Where the dependencies came from.
    pub remarks: Vec<Remark>,
}

impl Loader<'_> {
    pub fn load(&self, files: ChartFiles) -> Result<Loaded> {
        self.load_within(files, &[])
    }

    /// Loads two versions of a chart, with the same dependencies left out of both.
    pub fn load_pair(&self, old: ChartFiles, new: ChartFiles) -> Result<(Loaded, Loaded)> {
        let mut new = self.load(new)?;
        let mut old = self.load(old)?;
        even_out(&mut new.chart, &mut old.chart)?;
        even_out(&mut old.chart, &mut new.chart)?;
        Ok((old, new))
    }

    fn load_within(&self, files: ChartFiles, parents: &[&str]) -> Result<Loaded> {
        let chart = Chart::load(files)?;
        let parents = [parents, &[chart.metadata.name.as_str()]].concat();
        let mut added = Tree::new();
        let mut remarks = Vec::new();
        let mut seen: Vec<(&String, String)> = Vec::new();
        for dependency in &chart.metadata.dependencies {
            let name = &dependency.name;
            let is_circular =
                parents.contains(&name.as_str()) || parents.len() > limits::SUBCHART_DEPTH;
            if is_circular
                || name.contains(['/', '\\'])
                || chart.package.vendored(dependency).is_some()
            {
                continue;
            }
            let Wanted { range, stale_pin } = wanted(&chart.files, dependency)?;
            if seen.contains(&(name, range.clone())) {
                continue;
            }
            if let Some(pin) = stale_pin {
                let text = format!(
                    "the lock file pins {name} {pin}, which no longer fits {range}, so Chart.yaml counts; `helm dependency update` renews the lock"
                );
                remarks.push(Remark::new(RemarkId::LockStale, text));
            }
            let mut remark =
                |text: String| remarks.push(Remark::new(RemarkId::DependencySource, text));
            // Aliases may ask for several versions of one chart.
            let place = match seen.iter().filter(|(other, _)| *other == name).count() {
                0 => format!("charts/{name}"),
                count => format!("charts/{name}-{count}"),
            };
            if let Some((folder, origin)) = self.sibling(&chart.files, dependency, &range)? {
                let files = self
                    .load_within(folder.chart_files()?, &parents)?
                    .chart
                    .files;
                added.extend(
                    files
                        .loaded
                        .into_iter()
                        .map(|(path, file)| (join(&place, &path), file)),
                );
                remark(format!("the dependency {name} is read from {origin}"));
            } else if self.fetch
                && let Some(remote) = published(dependency, &range)
            {
                let archive = remote.pull()?;
                remark(format!(
                    "the dependency {name} is downloaded as {}",
                    archive.name
                ));
                added.insert(format!("{place}.tgz"), archive);
            }
            seen.push((name, range));
        }
        let chart = if added.is_empty() {
            chart
        } else {
            with_files(&chart, added)?
        };
        Ok(Loaded { chart, remarks })
    }

    /// The dependency as a chart of the same repository, and where that is.
    fn sibling(
        &self,
        files: &ChartFiles,
        dependency: &Dependency,
        range: &str,
    ) -> Result<Option<(Folder, String)>> {
        let Some(folder) = &files.folder else {
            return Ok(None);
        };
        if let Some(path) = dependency.repository.strip_prefix("file://") {
            // One that is out of reach is named in the report, like any other that is not vendored.
            let Some(found) = folder.subfolder(path)? else {
                return Ok(None);
            };
            return Ok(found.is_chart()?.then(|| (found.clone(), found.name())));
        }
        let (Some(branch), Some(top), Some(path)) = (
            self.branch,
            folder.repository_root(),
            folder.path_in_repository(),
        ) else {
            return Ok(None);
        };
        let beside = join(parent(&path), &dependency.name);
        let Some((beside, current)) = tags::locate(&top, &dependency.name, &beside)? else {
            return Ok(None);
        };
        let range = VersionRange::parse(range);
        // A range stands for what had been released when this version of the chart was packaged.
        let existed = |version: &Version| {
            range.is_exact() || current.as_ref().is_none_or(|current| version <= current)
        };
        let releases = branch.releases(&dependency.name, &beside.name())?;
        let tagged =
            releases.highest(|tag| range.matches(&tag.version) && existed(&tag.version))?;
        let tagged = tagged.filter(TaggedChart::agrees);
        if let Some(current) = &current
            && range.matches(current)
            && tagged
                .as_ref()
                .is_none_or(|release| release.tag.version < *current)
        {
            return Ok(Some((beside.clone(), beside.name())));
        }
        let Some(TaggedChart { tag, .. }) = tagged else {
            return Ok(None);
        };
        let folder = releases.locator.folder_at(&tag.commit)?;
        Ok(folder.map(|folder| (folder, format!("the tag {}", tag.name))))
    }
}

fn with_files(chart: &Chart, added: Tree) -> Result<Chart> {
    let mut files = chart.files.clone();
    files.loaded.extend(added);
    Chart::load(files)
}

/// The version of a dependency that packaging takes.
struct Wanted {
    /// The version in the lock file, or else the range in `Chart.yaml`.
    range: String,
    /// The version in the lock file, if that is outside the range.
    stale_pin: Option<String>,
}

fn wanted(files: &ChartFiles, dependency: &Dependency) -> Result<Wanted> {
    let pins = pins(files, &dependency.name)?;
    let fits = |pin: &&String| lock_fits(pin, &dependency.version);
    Ok(match pins.iter().find(fits) {
        Some(pin) => Wanted {
            range: pin.clone(),
            stale_pin: None,
        },
        None => Wanted {
            range: dependency.version.clone(),
            stale_pin: pins.first().cloned(),
        },
    })
}

/// The versions of `name` in the lock file: one for each of its aliases.
fn pins(files: &ChartFiles, name: &str) -> Result<Vec<String>> {
    let find = |path: &&str| files.loaded.get(*path).or_else(|| files.ignored.get(*path));
    let Some(file) = ["Chart.lock", "requirements.lock"].iter().find_map(find) else {
        return Ok(Vec::new());
    };
    let lock = yaml::first_document(&file.name, &file.text()?)?.to_json();
    let entries = lock["dependencies"].as_array().into_iter().flatten();
    let own = entries.filter(|entry| entry["name"] == name);
    Ok(own
        .filter_map(|entry| Some(entry["version"].as_str()?.into()))
        .collect())
}

fn published(dependency: &Dependency, range: &str) -> Option<Remote> {
    let version = (!range.is_empty()).then(|| range.into());
    let remote = Remote::in_repository(&dependency.name, &dependency.repository, version);
    let address = remote.repository.as_deref();
    address
        .is_none_or(|address| address.starts_with("http"))
        .then_some(remote)
}

/// Evens out a dependency that only one side has an archive of, as after `helm dependency build` in a work tree.
///
/// Otherwise its CRDs would all seem added or removed. At the same version both get it, and at another neither.
fn even_out(has: &mut Chart, lacks: &mut Chart) -> Result<()> {
    for dependency in fetched(has) {
        let Some(twin) = fetched(lacks)
            .into_iter()
            .find(|twin| twin.name == dependency.name)
        else {
            continue;
        };
        if has.package.vendored(&dependency).is_none() || lacks.package.vendored(&twin).is_some() {
            continue;
        }
        let all = has.files.loaded.clone().into_iter();
        let (its, others): (Tree, Tree) = all.partition(|(path, _)| is_file_of(&dependency, path));
        if wanted(&lacks.files, &twin)?.range == wanted(&has.files, &dependency)?.range
            || (twin.version == dependency.version && pins(&lacks.files, &twin.name)?.is_empty())
        {
            *lacks = with_files(lacks, its)?;
        } else {
            *has = Chart::load(ChartFiles {
                loaded: others,
                ..has.files.clone()
            })?;
        }
    }
    Ok(())
}

/// The dependencies that packaging fetches. One with no repository is the chart's own, and is never absent by accident.
fn fetched(chart: &Chart) -> Vec<Dependency> {
    let dependencies = chart.metadata.dependencies.iter();
    dependencies
        .filter(|dependency| !dependency.repository.is_empty())
        .cloned()
        .collect()
}

/// Whether `path` is in `charts/NAME/`, or is `charts/NAME-VERSION.tgz`.
fn is_file_of(dependency: &Dependency, path: &str) -> bool {
    let Some(rest) = path.strip_prefix(&format!("charts/{}", dependency.name)) else {
        return false;
    };
    let version = rest
        .strip_prefix('-')
        .and_then(|rest| rest.strip_suffix(".tgz"));
    rest.starts_with('/') || version.and_then(version::parse).is_some()
}

/// The dependencies that are added, dropped or at another version, and not vendored.
pub fn unread_changes(old: &Chart, new: &Chart) -> Result<Vec<UnreadDependency>> {
    let before = declared(old)?;
    let after = declared(new)?;
    let mut changes = Vec::new();
    for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let was = before.get(key);
        let is = after.get(key);
        let version = |side: Option<&Declared>| side.map(|declared| declared.version.clone());
        if version(was) != version(is)
            && let Some(unread) = is.into_iter().chain(was).find(|declared| !declared.is_read)
        {
            changes.push(UnreadDependency {
                name: unread.name.clone(),
                old_version: version(was),
                new_version: version(is),
            });
        }
    }
    Ok(changes)
}

struct Declared {
    name: String,
    version: String,
    is_read: bool,
}

/// The dependencies of a chart, and those that its subcharts lack, by the names that they go by.
fn declared(chart: &Chart) -> Result<BTreeMap<String, Declared>> {
    let mut all = BTreeMap::new();
    for dependency in chart.package.subcharts.iter().flat_map(Package::unvendored) {
        let declared = Declared {
            name: dependency.name.clone(),
            version: dependency.version.clone(),
            is_read: false,
        };
        all.insert(format!("of a subchart: {}", dependency.key()), declared);
    }
    for dependency in &chart.metadata.dependencies {
        let version = wanted(&chart.files, dependency)?.range;
        let is_read = chart.package.vendored(dependency).is_some();
        all.insert(
            dependency.key().into(),
            Declared {
                name: dependency.name.clone(),
                version,
                is_read,
            },
        );
    }
    Ok(all)
}
