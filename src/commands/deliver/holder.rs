//! A chart or subchart on disk that has CRDs in its `crds/`, and the edits to it.

use std::path::{Path, PathBuf};

use crate::commands::file_edit::FileEdit;
use crate::error::{Error, Result};
use crate::input::chart::{Chart, read_metadata};
use crate::input::source::helmignore::Helmignore;
use crate::input::source::{File, Tree, disk};
use crate::input::template;
use crate::model::paths::{below, is_in_crds_dir, join, parent, parents};
use crate::output::deliver::{self, FORMAT, MOVED_CRDS, Way};

pub struct Holder {
    pub name: String,
    /// Where it is among the files of the top chart.
    place: String,
    /// As reports name it.
    pub label: String,
    folder: PathBuf,
    /// By their paths in it.
    files: Tree,
}

/// An edit, with the path that its file has in the top chart.
pub type PlacedEdit = (String, FileEdit);

impl Holder {
    /// Those that have CRDs in `crds/`, or had before they became templates.
    pub fn all(chart: &Chart) -> Result<Vec<Self>> {
        let mut holders = Vec::new();
        let loaded = &chart.files.loaded;
        for (path, file) in loaded {
            let place = parent(path);
            let is_chart = place.is_empty() || parent(place).ends_with("charts");
            let Some(folder) = file
                .disk_path()
                .and_then(Path::parent)
                .filter(|_| is_chart && *path == join(place, "Chart.yaml"))
            else {
                continue;
            };
            let own = loaded
                .iter()
                .filter_map(|(path, file)| Some((below(path, place)?.to_owned(), file.clone())));
            let files: Tree = own.collect();
            if files
                .keys()
                .any(|it| is_in_crds_dir(it) || it == Way::Templates.file())
            {
                holders.push(Self {
                    name: read_metadata(&files, place)?.name,
                    place: place.into(),
                    label: parent(&file.name).into(),
                    folder: folder.into(),
                    files,
                });
            }
        }
        Ok(holders)
    }

    pub fn crd_files(&self) -> impl Iterator<Item = (&String, &File)> {
        self.files.iter().filter(|(path, _)| is_in_crds_dir(path))
    }

    /// The folders of `crds/`, each before the one that holds it.
    pub fn crd_folders(&self) -> Vec<PathBuf> {
        let folders = self.crd_files().flat_map(|(path, _)| parents(path));
        let mut folders = Vec::from_iter(
            folders
                .filter(|it| !it.is_empty())
                .map(|it| self.folder.join(it)),
        );
        folders.sort_by(|a, b| b.cmp(a));
        folders
    }

    /// Whether `deliver` has written this way's template here. It stays as it is, whatever was made of it since.
    pub fn has(&self, way: Way) -> Result<bool> {
        let Some(file) = self.files.get(way.file()) else {
            return Ok(false);
        };
        match deliver::format_of(way, &file.lossy_text()?) {
            Some(format) if format > FORMAT => Err(Error::input(
                &file.name,
                format!("has the format {format}, which needs a newer crdlint"),
            )),
            format => Ok(format.is_some()),
        }
    }

    /// The named template that gives the chart's objects their labels.
    pub fn labels_helper(&self) -> Result<Option<String>> {
        let mut names = Vec::new();
        for (_, file) in self
            .files
            .iter()
            .filter(|(path, _)| path.starts_with("templates/"))
        {
            let text = file.lossy_text()?;
            for action in template::actions(&text) {
                let defined = template::first_arguments(action.code, "define").flatten();
                names.extend(
                    defined
                        .filter(|it| it.ends_with(".labels"))
                        .map(str::to_owned),
                );
            }
        }
        Ok(names.into_iter().min_by_key(String::len))
    }

    pub fn edits(&self, way: Way, labels: Option<&str>) -> Result<Vec<PlacedEdit>> {
        let mut edits = Vec::new();
        if !self.has(way)? {
            edits.push(self.new_file(way.file(), way.template(&self.name, labels), "written")?);
            let (place, values) = match self.files.get("values.yaml") {
                Some(file) => (join(&self.place, "values.yaml"), FileEdit::of(file)?),
                None => self.new_file("values.yaml", String::new(), "")?,
            };
            let what = format!("add {}", way.key());
            let text = deliver::with_values(way, &values.name, &values.after)?;
            edits.push((place, values.then(text, &what)));
            if let Some(file) = self.files.get("values.schema.json") {
                let schema = FileEdit::of(file)?;
                let text = deliver::with_schema(way, &schema.name, &schema.after)?;
                edits.push((
                    join(&self.place, "values.schema.json"),
                    schema.then(text, &what),
                ));
            }
        }
        if way == Way::Templates {
            for (path, file) in self.crd_files() {
                edits.extend(self.moved(path, file)?);
            }
        }
        edits.retain(|(_, edit)| edit.before.as_ref() != Some(&edit.after));
        Ok(edits)
    }

    fn moved(&self, path: &str, file: &File) -> Result<[PlacedEdit; 2]> {
        let old = FileEdit::of(file)?;
        let whole = self.folder.join(path);
        if disk::resolve(&whole.to_string_lossy())? != whole {
            return Err(Error::input(
                join(&self.label, path),
                "is behind a link, so it cannot be moved; `crdlint deliver job` leaves it where it is",
            ));
        }
        let to = join(MOVED_CRDS, below(path, "crds").unwrap_or(path));
        let new = self.new_file(&to, old.after.clone(), "moved here from crds/")?;
        Ok([
            new,
            (join(&self.place, path), old.then(String::new(), "deleted")),
        ])
    }

    fn new_file(&self, path: &str, text: String, summary: &str) -> Result<PlacedEdit> {
        let name = join(&self.label, path);
        if disk::exists(&self.folder.join(path)) {
            return Err(Error::input(name, "exists already, and is not overwritten"));
        }
        let helmignore = Helmignore::read(self.files.get(".helmignore"))?;
        if helmignore.hides(path, false)
            || parents(path).any(|it| !it.is_empty() && helmignore.hides(it, true))
        {
            return Err(Error::input(
                name,
                "would be hidden from Helm by .helmignore",
            ));
        }
        let edit = FileEdit {
            name,
            path: self.folder.join(path),
            before: None,
            after: text,
            summary: summary.into(),
        };
        Ok((join(&self.place, path), edit))
    }
}
