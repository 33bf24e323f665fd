//! The files of a repository, in the work tree and at the base. What has not changed is read from disk for both.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::input::source::helmignore::Helmignore;
use crate::input::source::{ChartFiles, File, Folder, Tree};
use crate::input::tools::git::{ObjectId, Repository};
use crate::limits;
use crate::model::paths::{below, join, parents};

pub struct Checkouts {
    pub old: Checkout,
    pub new: Checkout,
    /// The files that differ, or that only one side has.
    pub changed: BTreeSet<String>,
}

pub struct Checkout {
    pub paths: BTreeSet<String>,
    /// As [`Checkouts::changed`].
    pub changed: BTreeSet<String>,
    work_tree: Folder,
    commit: Folder,
    /// The files that the work tree lacks, or has in another form.
    only_in_commit: BTreeSet<String>,
}

impl Checkouts {
    /// `work_tree` is the top of the repository.
    pub fn open(repository: &Arc<Repository>, work_tree: &Folder, base: &ObjectId) -> Result<Self> {
        let (listed, changed) = rayon::join(
            || repository.files_in_work_tree(),
            || repository.changed_since(base),
        );
        let listed = listed?;
        if listed.len() > limits::REPOSITORY_FILES {
            let cause = format!(
                "has more than the limit of {} files",
                limits::REPOSITORY_FILES
            );
            return Err(Error::input(repository.folder.display(), cause));
        }
        let skipped = listed.iter().filter(|file| file.is_skipped);
        let skipped: BTreeSet<String> = skipped.map(|file| file.path.clone()).collect();
        let new_paths: BTreeSet<String> = listed.into_iter().map(|file| file.path).collect();
        let old_paths = BTreeSet::from_iter(repository.files_at(base)?);
        let untracked = new_paths.difference(&old_paths).cloned();
        let changed: BTreeSet<String> = changed?.into_iter().chain(untracked).collect();
        Ok(Self {
            old: Checkout {
                paths: old_paths,
                changed: changed.clone(),
                work_tree: work_tree.clone(),
                commit: Folder::at_ref(repository, base)?,
                only_in_commit: changed.union(&skipped).cloned().collect(),
            },
            new: Checkout {
                paths: new_paths,
                changed: changed.clone(),
                work_tree: work_tree.clone(),
                commit: Folder::at_ref(repository, "HEAD")?,
                only_in_commit: skipped,
            },
            changed,
        })
    }
}

impl Checkouts {
    /// The lines that a file now has more often than before, each with its index.
    pub fn new_lines(&self, path: &str) -> Vec<(usize, String)> {
        let mut surplus = BTreeMap::<&str, isize>::new();
        let [before, after] = [&self.old, &self.new].map(|side| side.text(path));
        for (text, sign) in [(&before, -1), (&after, 1)] {
            text.lines()
                .for_each(|line| *surplus.entry(line.trim()).or_default() += sign);
        }
        let lines = after.lines().map(str::trim).enumerate();
        lines
            .filter(|(_, line)| surplus[line] > 0)
            .map(|(at, line)| (at, line.into()))
            .collect()
    }
}

impl Checkout {
    /// Empty where the file is missing or cannot be read.
    pub fn text(&self, path: &str) -> String {
        let file = self.file(path).ok().flatten();
        file.and_then(|file| file.lossy_text().ok())
            .unwrap_or_default()
    }

    /// The file at `path`, with links followed.
    pub fn file(&self, path: &str) -> Result<Option<File>> {
        if self.only_in_commit.contains(path) {
            return self.commit.file(path);
        }
        match self.work_tree.file(path)? {
            Some(file) if self.only_in_commit.contains(&file.name) => self.commit.file(&file.name),
            // A file that git ignores is never deployed.
            Some(file) if !self.paths.contains(&file.name) && !self.paths.contains(path) => {
                Ok(None)
            }
            found => Ok(found),
        }
    }

    /// The folder at `path`, with a link followed, if it holds any file.
    pub fn folder(&self, path: &str) -> Option<String> {
        if self.paths.contains(path) {
            return self.work_tree.subfolder(path).ok()??.path_in_repository();
        }
        self.paths_below(path).next().map(|_| path.to_owned())
    }

    /// The files of the chart in a folder.
    pub fn chart_files(&self, folder: &str) -> Result<ChartFiles> {
        let helmignore = Helmignore::read(self.file(&join(folder, ".helmignore"))?.as_ref())?;
        let mut loaded = Tree::new();
        for path in self.paths_below(folder) {
            let inner = below(path, folder).unwrap_or(path);
            let is_hidden = helmignore.hides(inner, false)
                || parents(inner).any(|it| helmignore.hides(it, true));
            if !is_hidden && let Some(file) = self.file(path)? {
                loaded.insert(inner.into(), file);
            }
        }
        Ok(ChartFiles {
            path: folder.into(),
            loaded,
            ..ChartFiles::default()
        })
    }

    pub fn paths_below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a String> {
        let start = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let later = self.paths.range((Bound::Included(start), Bound::Unbounded));
        later.take_while(move |path| below(path, folder).is_some())
    }
}

/// What `relative` means in `folder`, from the top of the repository. `None` if that is outside it.
pub fn resolve(folder: &str, relative: &str) -> Option<String> {
    if relative.contains("://") {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_inside_the_repository() {
        for (folder, relative, path) in [
            ("a/b", "../c/./d/", Some("a/c/d")),
            ("", "./", Some("")),
            ("a", "../../b", None),
            ("a", "https://example.com/b", None),
        ] {
            assert_eq!(resolve(folder, relative).as_deref(), path, "{relative}");
        }
    }
}
