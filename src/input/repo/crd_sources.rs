//! CRDs that are generated outside a chart, which has a copy of them or gets one when it is packaged.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::layout::{self, RepositoryLayout};
use crate::error::{Error, Result};
use crate::input::source::crd_names;
use crate::input::source::{ChartFiles, Entry, File, Folder, Tree, same_files};
use crate::input::tools::git::{ObjectId, Repository};
use crate::model::config::{Config, CrdDelivery};
use crate::model::paths::{base_name, below, join};
use crate::yaml;

/// The CRDs in some places of a repository, each from one file.
#[derive(Debug, Clone, Default)]
pub struct CrdSource {
    /// Folders and files, from the top of the repository.
    pub places: Vec<String>,
    pub files: Tree,
    pub names: BTreeSet<String>,
}

impl CrdSource {
    /// A place that is not there holds nothing.
    pub fn read(top: &Folder, places: &[String]) -> Result<Self> {
        let mut files = Vec::from_iter(manifests(top, places)?);
        // kubebuilder writes to `bases`, and what is beside it is made from that.
        files.sort_by_key(|(path, _)| !path.contains("/bases/"));
        let mut source = Self {
            places: places.into(),
            ..Self::default()
        };
        for (path, file) in files {
            let text = file.lossy_text()?;
            let names = crate::model::chart::crd_names(&text);
            // A patch names a CRD without defining it, and a template has yet to be rendered into one.
            let is_whole = text.contains("plural:") && !text.contains("\n{{");
            if is_whole && !names.is_empty() && names.is_disjoint(&source.names) {
                source.names.extend(names);
                source.files.insert(path, file);
            }
        }
        Ok(source)
    }

    /// The same source in another state of the repository, where it may have been in another place.
    pub fn at(&self, top: &Folder) -> Result<Self> {
        let mut best = Self::read(top, &self.places)?;
        if let Folder::Git(folder) = top
            && best.names.is_empty()
        {
            let shared = |source: &Self| source.names.intersection(&self.names).count();
            for place in RepositoryLayout::of(top.clone(), &folder.repository)?.crd_places {
                let source = Self::read(top, &[place])?;
                if shared(&source) > shared(&best) {
                    best = source;
                }
            }
        }
        Ok(best)
    }

    /// Whether a kustomization beside the CRDs patches them.
    pub fn is_patched(&self, top: &Folder) -> bool {
        let has_patches = |file: &File| {
            let text = file.text().ok()?;
            let kustomization = yaml::first_document(&file.name, &text).ok()?.to_json();
            let keys = ["patches", "patchesJson6902", "patchesStrategicMerge"];
            Some(keys.iter().any(|key| kustomization[key].get(0).is_some()))
        };
        let files = manifests(top, &self.places).unwrap_or_default();
        files.iter().any(|(path, file)| {
            base_name(path).starts_with("kustomization.") && has_patches(file) == Some(true)
        })
    }

    fn groups(&self) -> BTreeSet<&str> {
        self.names
            .iter()
            .filter_map(|name| Some(name.split_once('.')?.1))
            .collect()
    }
}

fn manifests(top: &Folder, places: &[String]) -> Result<Tree> {
    let mut files = Tree::new();
    for place in places {
        match top.find(place)? {
            Some(Entry::File(file)) => {
                files.insert(place.clone(), file);
            }
            Some(Entry::Folder(folder)) => {
                let inside = folder
                    .manifests()?
                    .into_iter()
                    .filter(|(path, _)| layout::may_be_source(path));
                files.extend(inside.map(|(path, file)| (join(place, &path), file)));
            }
            None => {}
        }
    }
    Ok(files)
}

/// Whether `places` hold the same manifests in two states of a repository.
pub fn are_same(one: &Folder, other: &Folder, places: &[String]) -> Result<bool> {
    same_files(&manifests(one, places)?, &manifests(other, places)?, |_| {
        true
    })
}

/// What a repository has for one chart.
#[derive(Debug, Clone)]
pub enum Sourcing {
    None,
    /// The chart has copies of these.
    Copied(CrdSource),
    /// The chart has no CRD in git, so these are judged in their place.
    Added(AddedCrds),
}

#[derive(Debug, Clone)]
pub struct AddedCrds {
    pub source: CrdSource,
    pub delivery: CrdDelivery,
    /// Whether the configuration or the repository shows that the build adds them. If not, that is a guess.
    pub is_evident: bool,
}

impl Sourcing {
    pub fn source(&self) -> Option<&CrdSource> {
        match self {
            Self::None => None,
            Self::Copied(source) | Self::Added(AddedCrds { source, .. }) => Some(source),
        }
    }
}

/// The search for the source of one chart's CRDs.
pub struct SourceSearch<'a> {
    pub layout: &'a RepositoryLayout,
    pub repository: &'a Arc<Repository>,
    pub head: Option<&'a ObjectId>,
    pub chart: &'a ChartFiles,
    pub config: &'a Config,
}

impl SourceSearch<'_> {
    pub fn find(&self) -> Result<Sourcing> {
        let sources = self.sources()?;
        if sources.is_empty() {
            return Ok(Sourcing::None);
        }
        let mut committed = self.chart.loaded.clone();
        committed.retain(|_, file| self.layout.files.contains(&file.name));
        let own = crd_names::in_files(&committed)?;
        if own.is_empty() {
            return Ok(self.added(sources)?.map_or(Sourcing::None, Sourcing::Added));
        }
        let shared = |source: &CrdSource| source.names.intersection(&own).count();
        let best = sources
            .into_iter()
            .rev()
            .max_by_key(shared)
            .filter(|source| shared(source) > 0);
        Ok(best.map_or(Sourcing::None, Sourcing::Copied))
    }

    fn sources(&self) -> Result<Vec<CrdSource>> {
        let top = &self.layout.top;
        let Some(patterns) = &self.config.crd_sources else {
            // A folder that only has a likely name and cannot be read is no fault of the chart.
            let read = |place: &String| CrdSource::read(top, std::slice::from_ref(place)).ok();
            let sources = self.layout.crd_places.iter().filter_map(read);
            return Ok(sources.filter(|source| !source.names.is_empty()).collect());
        };
        let mut places = BTreeSet::new();
        for pattern in patterns {
            let matching: Vec<&str> = self
                .layout
                .files
                .iter()
                .filter_map(|path| pattern.matching_part(path))
                .collect();
            if matching.is_empty() {
                return Err(Error::Usage(format!(
                    "crd-sources: nothing in the repository matches {pattern}"
                )));
            }
            places.extend(matching.into_iter().map(String::from));
        }
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let source = CrdSource::read(top, &Vec::from_iter(places))?;
        if source.names.is_empty() {
            return Err(Error::Usage(format!(
                "crd-sources: {} holds no CRD",
                source.places.join(", ")
            )));
        }
        Ok(vec![source])
    }

    fn added(&self, sources: Vec<CrdSource>) -> Result<Option<AddedCrds>> {
        let hint = self.place_for_crds()?;
        let is_evident = hint.is_some()
            || self.config.crd_sources.is_some()
            || self.config.crd_delivery.is_some();
        let templates = self.text_of_templates()?;
        let runs_a_program = ["Deployment", "StatefulSet", "DaemonSet"]
            .iter()
            .any(|kind| templates.contains(kind));
        let is_named = |source: &CrdSource| {
            source
                .groups()
                .iter()
                .any(|group| templates.contains(group))
        };

        let mut homeless = Vec::new();
        for source in sources {
            if !self.is_shipped_elsewhere(&source)? {
                homeless.push(source);
            }
        }
        let chosen = match homeless.iter().find(|source| is_named(source)) {
            Some(source) if runs_a_program || is_evident => Some(source),
            _ if is_evident || self.layout.charts.len() == 1 => homeless.first(),
            _ => None,
        };
        let Some(chosen) = chosen else {
            return Ok(None);
        };
        let copies = homeless
            .iter()
            .filter(|source| source.names == chosen.names)
            .collect();
        let has_switch = self
            .chart
            .loaded
            .get("values.yaml")
            .map(has_crd_switch)
            .transpose()?
            == Some(true);
        let assumed = hint.unwrap_or(if has_switch {
            CrdDelivery::Template
        } else {
            CrdDelivery::Job
        });
        Ok(Some(AddedCrds {
            source: self.changed_last(copies)?.unwrap_or(chosen).clone(),
            delivery: self.config.crd_delivery.unwrap_or(assumed),
            is_evident,
        }))
    }

    fn is_shipped_elsewhere(&self, source: &CrdSource) -> Result<bool> {
        for name in &source.names {
            if !self.layout.other_homes(name, &self.path())?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Of several copies of the same CRDs, the build may take any. The one that changed last has every change.
    fn changed_last<'s>(&self, copies: Vec<&'s CrdSource>) -> Result<Option<&'s CrdSource>> {
        let (Some(head), 2..) = (self.head, copies.len()) else {
            return Ok(None);
        };
        let committed = Folder::at_ref(self.repository, head)?;
        for copy in &copies {
            if !are_same(&committed, &self.layout.top, &copy.places)? {
                return Ok(Some(copy));
            }
        }
        let places: Vec<String> = copies.iter().flat_map(|copy| copy.places.clone()).collect();
        let last = self.repository.log(head, &places, 1)?.pop();
        let Some(parent) = last.and_then(|last| last.parent) else {
            return Ok(None);
        };
        let before = Folder::at_ref(self.repository, &parent)?;
        for copy in copies {
            if !are_same(&before, &committed, &copy.places)? {
                return Ok(Some(copy));
            }
        }
        Ok(None)
    }

    fn path(&self) -> String {
        self.chart
            .folder
            .as_ref()
            .and_then(Folder::path_in_repository)
            .unwrap_or_default()
    }

    fn text_of_templates(&self) -> Result<String> {
        let templates = self
            .chart
            .loaded
            .iter()
            .filter(|(path, _)| path.contains("templates/"));
        templates.map(|(_, file)| file.lossy_text()).collect()
    }

    /// Where the chart keeps room for CRDs: a path that git ignores, or a folder with only a README or the like.
    fn place_for_crds(&self) -> Result<Option<CrdDelivery>> {
        let path = self.path();
        let mut places = Vec::new();
        for ignore_file in self
            .layout
            .files
            .iter()
            .filter(|file| base_name(file) == ".gitignore")
        {
            let folder = ignore_file
                .trim_end_matches(".gitignore")
                .trim_end_matches('/');
            if below(&path, folder).is_none() && below(folder, &path).is_none() {
                continue;
            }
            let Some(file) = self.layout.top.file(ignore_file)? else {
                continue;
            };
            for line in file
                .lossy_text()?
                .lines()
                .filter(|line| !line.starts_with(['#', '!']))
            {
                let ignored = join(folder, line.trim().trim_start_matches('/'));
                places.extend(below(&ignored, &path).map(String::from));
            }
        }
        let own = self.chart.loaded.keys().chain(self.chart.ignored.keys());
        let fillers = own.filter(|path| base_name(path).starts_with('.') || path.ends_with(".md"));
        places.extend(fillers.cloned());
        let place = places
            .into_iter()
            .find(|place| place.to_lowercase().contains("crd"));
        Ok(place.map(|place| {
            if place.starts_with("crds") {
                CrdDelivery::CrdsDir
            } else {
                CrdDelivery::Template
            }
        }))
    }
}

/// Whether the values have a key such as `installCRDs` or `crds` at their top.
fn has_crd_switch(values: &File) -> Result<bool> {
    let text = values.lossy_text()?;
    let mut keys = text
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic))
        .filter_map(|line| line.split_once(':'));
    Ok(keys.any(|(key, _)| key.to_lowercase().contains("crd")))
}
