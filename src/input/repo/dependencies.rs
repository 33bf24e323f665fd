//! Dependencies that a chart declares and does not vendor. Those that can be had are put under `charts/`.

use semver::VersionReq;

use super::branch::Branch;
use super::tags;
use crate::error::Result;
use crate::input::chart::{Chart, Dependency};
use crate::input::source::remote::Remote;
use crate::input::source::{ChartFiles, Entry, Folder, Tree};
use crate::limits;
use crate::remark::{Remark, RemarkId};
use crate::version::{self, Version};
use crate::yaml::{self, Json};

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
        let mut remarks = Vec::new();
        let chart = Chart::load(files)?;
        let parents = [parents, &[chart.metadata.name.as_str()]].concat();
        let mut files = chart.files.clone();
        let mut added = Vec::new();
        for dependency in &chart.metadata.dependencies {
            let name = &dependency.name;
            let is_circular =
                parents.contains(&name.as_str()) || parents.len() > limits::SUBCHART_DEPTH;
            if is_circular
                || added.contains(&name)
                || name.contains(['/', '\\'])
                || chart.package.vendored(dependency).is_some()
            {
                continue;
            }
            let range = locked(&chart.files, name)?.unwrap_or_else(|| dependency.version.clone());
            if let Some((folder, place)) = self.sibling(&chart.files, dependency, &range)? {
                let sibling = self.load_within(folder.chart_files()?, &parents)?.chart;
                files.loaded.extend(
                    sibling
                        .files
                        .loaded
                        .into_iter()
                        .map(|(path, file)| (format!("charts/{name}/{path}"), file)),
                );
                remarks.push(Remark::new(
                    RemarkId::DependencySource,
                    format!("the dependency {name} is read from {place}"),
                ));
            } else if let Some(remote) = published(dependency, &range).filter(|_| self.fetch) {
                let archive = remote.pull()?;
                remarks.push(Remark::new(
                    RemarkId::DependencySource,
                    format!("the dependency {name} is downloaded as {}", archive.name),
                ));
                files.loaded.insert(format!("charts/{name}.tgz"), archive);
            } else {
                continue;
            }
            added.push(name);
        }
        let chart = if added.is_empty() {
            chart
        } else {
            Chart::load(files)?
        };
        Ok(Loaded { chart, remarks })
    }

    /// The dependency as a chart of the same repository, and where that is.
    pub fn sibling(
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
            let Ok(Some(Entry::Folder(found))) = folder.find(path) else {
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
        let beside = crate::input::source::join(
            path.rsplit_once('/').map_or("", |(parent, _)| parent),
            &dependency.name,
        );
        let Some((beside, current)) = tags::locate(&top, &dependency.name, &beside)? else {
            return Ok(None);
        };
        let releases = branch.releases(&dependency.name, &beside.name())?;
        // A range stands for what had been released when this version of the chart was packaged.
        let existed = |version: &Version| current.as_ref().is_none_or(|current| version <= current);
        let is_exact = version::parse(range).is_some() && range.matches('.').count() >= 2;
        let allows = in_range(range);
        let tagged =
            releases.highest(|tag| allows(&tag.version) && (is_exact || existed(&tag.version)))?;
        let tagged = tagged.filter(tags::TaggedChart::agrees);
        let is_ahead = |current: &Version| {
            allows(current) && tagged.as_ref().is_none_or(|it| it.tag.version < *current)
        };
        Ok(match current.is_some_and(|current| is_ahead(&current)) {
            true => Some((beside.clone(), beside.name())),
            false => {
                tagged.map(|release| (release.folder, format!("the tag {}", release.tag.name)))
            }
        })
    }
}

/// The version that `Chart.lock` pins.
pub fn locked(files: &ChartFiles, name: &str) -> Result<Option<String>> {
    let find = |path: &&str| files.loaded.get(*path).or_else(|| files.ignored.get(*path));
    let Some(file) = ["Chart.lock", "requirements.lock"].iter().find_map(find) else {
        return Ok(None);
    };
    let lock = yaml::first_document(&file.name, &file.text()?)?.to_json();
    let mut pins = lock
        .get("dependencies")
        .and_then(Json::as_array)
        .into_iter()
        .flatten();
    let pin = pins.find(|pin| pin.get("name").is_some_and(|pinned| pinned == name));
    Ok(pin
        .and_then(|pin| pin.get("version")?.as_str())
        .map(String::from))
}

fn published(dependency: &Dependency, range: &str) -> Option<Remote> {
    let repository = dependency.repository.trim_end_matches('/');
    let (name, version) = (
        &dependency.name,
        Some(range.to_owned()).filter(|range| !range.is_empty()),
    );
    let known = repository
        .strip_prefix('@')
        .or_else(|| repository.strip_prefix("alias:"));
    match known.or(repository.starts_with("oci://").then_some(repository)) {
        Some(place) => Some(Remote {
            chart: format!("{place}/{name}"),
            repository: None,
            version,
        }),
        None => repository.starts_with("http").then(|| Remote {
            chart: name.clone(),
            repository: Some(repository.into()),
            version,
        }),
    }
}

/// A test for a range in Helm's syntax. Unlike in Cargo's, a bare version is exact, and a space means "and".
fn in_range(range: &str) -> impl Fn(&Version) -> bool {
    let read = |range: &str| {
        let range = range.split_once(" - ").map_or(range.into(), |(low, high)| {
            format!(">={} <={}", low.trim(), high.trim())
        });
        let (mut bounds, mut operator) = (Vec::new(), String::new());
        for word in range.split([' ', ',']) {
            let number = word.trim_start_matches(['<', '>', '=', '~', '^']);
            operator += word.strip_suffix(number).unwrap_or_default();
            if !number.is_empty() {
                let is_exact = operator.is_empty() && !number.contains(['x', 'X', '*']);
                bounds.push(format!(
                    "{}{}",
                    if is_exact { "=" } else { &operator },
                    number.trim_start_matches('v')
                ));
                operator.clear();
            }
        }
        VersionReq::parse(&bounds.join(", ")).ok()
    };
    let ranges: Vec<VersionReq> = range.split("||").filter_map(read).collect();
    move |version| ranges.iter().any(|range| range.matches(version))
}

/// Evens out a dependency that only one side has an archive of, as after `helm dependency build` in a work tree.
///
/// Otherwise its CRDs would all seem added or removed. At the same version both get it, and at another neither.
fn even_out(has: &mut Chart, lacks: &mut Chart) -> Result<()> {
    // A subchart with no repository is the chart's own, and its absence is no accident of packaging.
    let is_fetched = |dependency: &&Dependency| !dependency.repository.is_empty();
    for dependency in has.metadata.dependencies.clone().iter().filter(is_fetched) {
        let twin = lacks
            .metadata
            .dependencies
            .iter()
            .filter(is_fetched)
            .find(|twin| twin.name == dependency.name);
        let twin = twin.filter(|twin| {
            has.package.vendored(dependency).is_some() && lacks.package.vendored(twin).is_none()
        });
        let Some(twin) = twin else { continue };
        let is_its = |path: &String| {
            let rest = path
                .strip_prefix("charts/")
                .and_then(|path| path.strip_prefix(&dependency.name));
            let archived =
                |rest: &str| version::parse(rest.strip_prefix('-')?.strip_suffix(".tgz")?);
            rest.is_some_and(|rest| rest.starts_with('/') || archived(rest).is_some())
        };
        let (its, others): (Tree, Tree) = has
            .files
            .loaded
            .clone()
            .into_iter()
            .partition(|(path, _)| is_its(path));
        if twin.version == dependency.version {
            let loaded = lacks.files.loaded.clone().into_iter().chain(its).collect();
            *lacks = Chart::load(ChartFiles {
                loaded,
                ..lacks.files.clone()
            })?;
        } else {
            *has = Chart::load(ChartFiles {
                loaded: others,
                ..has.files.clone()
            })?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_helm_reads_them() {
        let version = Version::new(1, 2, 3);
        for range in [
            "1.2.3",
            "v1.2.3",
            "1.2.*",
            "1.x.x",
            "~1.2",
            "^1.0.0",
            ">= 1.0 < 2",
            "0.9 || 1.2",
            "1.0 - 1.3",
            "*",
        ] {
            assert!(in_range(range)(&version), "{range}");
        }
        for range in ["1.2.0", "1.1.*", "~1.1", ">=1.0.0, <1.2.3", "soon"] {
            assert!(!in_range(range)(&version), "{range}");
        }
    }
}
