//! Every question that is put to git.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::cat_file::CatFile;
use super::error::GitError;
use super::log::{ENTRY_FORMAT, FileLog, LogEntry};
use super::tree::{self, Listing, ObjectId};
use crate::error::{Error, Result};
use crate::input::tools::process::{self, ProcessLimits};
use crate::sync::lock;

/// The log of all files costs as much as several searches of it, so it is read only once there have been this many.
const SEARCHES_BEFORE_FILE_LOG: usize = 8;
/// How many commits the log of all files goes back. Git is asked for what lies further.
const FILE_LOG_COMMITS: usize = 10_000;

/// The open repositories, by the folder that they were opened from.
#[derive(Debug, Default)]
pub struct Repositories(Mutex<HashMap<PathBuf, Arc<Repository>>>);

impl Repositories {
    pub fn open(&self, folder: &Path) -> Result<Arc<Repository>> {
        let mut open = lock(&self.0);
        if let Some(repository) = open.get(folder) {
            return Ok(repository.clone());
        }
        let repository = Arc::new(Repository::open(folder)?);
        open.insert(folder.into(), repository.clone());
        Ok(repository)
    }
}

/// A ref that a user wrote goes through [`Self::commit`] before any other method, so git never takes it for an option.
#[derive(Debug)]
pub struct Repository {
    pub folder: PathBuf,
    pub shallow: bool,
    pub bare: bool,
    /// The `.git` folder that holds the objects.
    pub common_folder: PathBuf,
    cat_file: CatFile,
    sizes: Mutex<HashMap<ObjectId, u64>>,
    trees: Mutex<HashMap<ObjectId, Arc<Listing>>>,
    /// By ref.
    top_trees: Mutex<HashMap<String, ObjectId>>,
    logs: Mutex<Logs>,
}

#[derive(Debug, Default)]
struct Logs {
    /// That of `HEAD`, and then that of one commit beside it: a merge base need not be among the first parents.
    of_all_files: Vec<FileLog>,
    /// How often git has been asked since the last of those was read.
    searches: usize,
}

/// A tag, and the commit that it points at.
#[derive(Debug)]
pub struct TagRef {
    pub name: String,
    pub commit: ObjectId,
    /// When the commit was made, in seconds since 1970.
    pub time: i64,
}

/// A file that git tracks or would track.
#[derive(Debug)]
pub struct ListedFile {
    pub path: String,
    /// Whether a sparse checkout may have left it out of the work tree.
    pub is_skipped: bool,
}

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // A hook's variables describe the repository that runs the hook, which may be another.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
        git.env_remove(variable);
    }
    git.env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_LITERAL_PATHSPECS", "1")
        .env("LC_ALL", "C");
    git.arg("-C").arg(folder);
    git
}

fn run(folder: &Path, arguments: &[&str]) -> std::result::Result<String, GitError> {
    let label = format!("git {}", arguments[0]);
    let reply = process::run(
        command(folder).args(arguments),
        &label,
        ProcessLimits::default(),
    );
    match reply.map_err(GitError::Process)? {
        Ok(output) => Ok(String::from_utf8_lossy(&output).trim_end().into()),
        Err(message) => Err(GitError::from_message(label, message)),
    }
}

impl Repository {
    fn open(folder: &Path) -> Result<Self> {
        let output = run(
            folder,
            &[
                "rev-parse",
                "--is-shallow-repository",
                "--is-bare-repository",
                "--git-common-dir",
            ],
        )?;
        let mut answers = output.splitn(3, '\n');
        Ok(Self {
            folder: folder.into(),
            shallow: answers.next() == Some("true"),
            bare: answers.next() == Some("true"),
            common_folder: folder.join(answers.next().unwrap_or(".git")),
            cat_file: CatFile::default(),
            sizes: Mutex::default(),
            trees: Mutex::default(),
            top_trees: Mutex::default(),
            logs: Mutex::default(),
        })
    }

    fn output(&self, arguments: &[&str]) -> Result<String> {
        Ok(run(&self.folder, arguments)?)
    }

    /// The output of a command that may answer no.
    fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        match run(&self.folder, arguments) {
            Ok(output) => Ok(Some(output)),
            Err(GitError::No { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn object(&self, request: &str, name: &str) -> Result<Option<(ObjectId, Vec<u8>)>> {
        self.cat_file
            .object(|| command(&self.folder), request, name)
    }

    /// The commit that a ref names, if there is one.
    pub fn commit(&self, reference: &str) -> Result<Option<ObjectId>> {
        let found = self.object(&format!("{reference}^{{commit}}"), reference)?;
        Ok(found.map(|(id, _)| id))
    }

    /// The top tree at a ref.
    pub fn tree(&self, reference: &str) -> Result<ObjectId> {
        if let Some(tree) = lock(&self.top_trees).get(reference) {
            return Ok(tree.clone());
        }
        match self.object(&format!("{reference}^{{tree}}"), reference)? {
            Some((tree, _)) => {
                lock(&self.top_trees).insert(reference.into(), tree.clone());
                Ok(tree)
            }
            None if self.commit(reference)?.is_some() => Err(missing_object(reference)),
            None => Err(self.missing(&format!("git has no ref named {reference}"))),
        }
    }

    /// The content of an object. `name` stands for it in errors.
    pub fn blob(&self, id: &ObjectId, name: &str) -> Result<Vec<u8>> {
        match self.object(id, name)? {
            Some((_, bytes)) => Ok(bytes),
            None => Err(missing_object(name)),
        }
    }

    /// The size of a blob. One that git lacks has the size 0, and is an error only once it is read.
    pub fn size(&self, id: &ObjectId, name: &str) -> Result<u64> {
        if let Some(size) = lock(&self.sizes).get(id) {
            return Ok(*size);
        }
        let size = self
            .cat_file
            .size(|| command(&self.folder), id, name)?
            .unwrap_or(0);
        lock(&self.sizes).insert(id.clone(), size);
        Ok(size)
    }

    pub fn listing(&self, tree: &ObjectId, name: &str) -> Result<Arc<Listing>> {
        if let Some(listing) = lock(&self.trees).get(tree) {
            return Ok(listing.clone());
        }
        let listing = tree::parse(&self.blob(tree, name)?, tree.len() / 2)
            .ok_or_else(|| Error::input(name, "the git tree is damaged"))?;
        let listing = Arc::new(listing);
        lock(&self.trees).insert(tree.clone(), listing.clone());
        Ok(listing)
    }

    /// The tags that point at a commit.
    pub fn tags(&self) -> Result<Vec<TagRef>> {
        // The fields with `*` are those of the commit behind an annotated tag, and empty otherwise.
        let format = "--format=%(refname:strip=2) %(objectname) %(committerdate:unix) %(*objectname) %(*committerdate:unix)";
        let mut tags = Vec::new();
        for line in self.output(&["for-each-ref", format, "refs/tags"])?.lines() {
            let words: Vec<&str> = line.split_whitespace().collect();
            if let [name, .., commit, time] = words[..]
                && let Ok(time) = time.parse()
            {
                tags.push(TagRef {
                    name: name.into(),
                    commit: commit.into(),
                    time,
                });
            }
        }
        Ok(tags)
    }

    /// The names of the tags in the history of `commit`.
    pub fn tags_merged_into(&self, commit: &ObjectId) -> Result<Vec<String>> {
        let format = "--format=%(refname:strip=2)";
        let output = self.output(&["for-each-ref", format, "--merged", commit, "refs/tags"])?;
        Ok(output.lines().map(String::from).collect())
    }

    /// The local and the remote branches, as `refs/heads/main` and `refs/remotes/origin/main`.
    pub fn branches(&self) -> Result<Vec<String>> {
        let output = self.output(&[
            "for-each-ref",
            "--format=%(refname)",
            "refs/heads",
            "refs/remotes",
        ])?;
        Ok(output.lines().map(String::from).collect())
    }

    /// The ref that a symbolic ref such as `HEAD` stands for. A detached `HEAD` has none.
    pub fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        self.answer(&["symbolic-ref", "--quiet", "--", name])
    }

    pub fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<Option<ObjectId>> {
        Ok(self.answer(&["merge-base", one, other])?.map(Into::into))
    }

    /// A commit is its own ancestor.
    pub fn is_ancestor(&self, older: &ObjectId, newer: &ObjectId) -> Result<bool> {
        Ok(self
            .answer(&["merge-base", "--is-ancestor", older, newer])?
            .is_some())
    }

    /// The newest `count` commits that changed one of `paths`, along the first parents of `since`.
    pub fn log(&self, since: &ObjectId, paths: &[String], count: usize) -> Result<Vec<LogEntry>> {
        match self.search_file_log(since, paths, count) {
            Some(entries) => Ok(entries),
            None => self.search_with_git(since, paths, count),
        }
    }

    fn search_file_log(
        &self,
        since: &ObjectId,
        paths: &[String],
        count: usize,
    ) -> Option<Vec<LogEntry>> {
        let mut logs = lock(&self.logs);
        if !logs.of_all_files.iter().any(|log| log.has(since)) {
            logs.searches += 1;
            if logs.searches <= SEARCHES_BEFORE_FILE_LOG {
                return None;
            }
            let tip = match logs.of_all_files.len() {
                0 => "HEAD",
                1 => since,
                _ => return None,
            };
            // Where this fails, as in a partial clone or with an old git, each search may still succeed.
            let log = self.file_log(tip, FILE_LOG_COMMITS).unwrap_or_default();
            logs.of_all_files.push(log);
            logs.searches = 0;
        }
        let mut known = logs.of_all_files.iter();
        known.find_map(|log| log.search(since, paths, count))
    }

    fn file_log(&self, tip: &str, commits: usize) -> Option<FileLog> {
        let output = self.output(&[
            "log",
            "--first-parent",
            "--diff-merges=first-parent",
            "--root",
            "--name-only",
            "-z",
            // These undo what the user's configuration may say.
            "--no-show-signature",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=none",
            &format!("--format=%x00{ENTRY_FORMAT}"),
            &format!("--max-count={commits}"),
            tip,
            "--",
        ]);
        FileLog::parse(&output.ok()?)
    }

    fn search_with_git(
        &self,
        since: &ObjectId,
        paths: &[String],
        count: usize,
    ) -> Result<Vec<LogEntry>> {
        let format = format!("--format={ENTRY_FORMAT}");
        let count = format!("--max-count={count}");
        let mut arguments = vec![
            "log",
            "--first-parent",
            "--no-show-signature",
            "--no-follow",
            &format,
            &count,
            since,
            "--",
        ];
        arguments.extend(
            paths
                .iter()
                .map(|path| if path.is_empty() { "." } else { path }),
        );
        Ok(self
            .output(&arguments)?
            .lines()
            .filter_map(LogEntry::parse)
            .collect())
    }

    /// The files of the index, and those of the work tree that git does not ignore.
    pub fn files_in_work_tree(&self) -> Result<Vec<ListedFile>> {
        let output = self.output(&[
            "ls-files",
            "-z",
            "-t",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let entries = output.split('\0').filter_map(|entry| entry.split_once(' '));
        Ok(entries
            .map(|(status, path)| ListedFile {
                path: path.into(),
                is_skipped: status == "S",
            })
            .collect())
    }

    /// The tracked files that differ between a commit and the work tree.
    pub fn changed_since(&self, commit: &ObjectId) -> Result<Vec<String>> {
        let output = self.output(&[
            "diff",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules",
            commit,
            "--",
        ])?;
        Ok(output.split_terminator('\0').map(String::from).collect())
    }

    /// The paths of all files at a commit.
    pub fn files_at(&self, commit: &ObjectId) -> Result<Vec<String>> {
        let output = self.output(&["ls-tree", "-r", "-z", "--full-tree", "--name-only", commit])?;
        Ok(output.split_terminator('\0').map(String::from).collect())
    }

    /// The error for a ref that is not there. In a shallow clone, it says how to fetch the rest.
    pub fn missing(&self, what: &str) -> Error {
        if !self.shallow {
            return Error::Usage(what.into());
        }
        Error::Usage(format!(
            "{what}; this clone is shallow: run `git fetch --unshallow --tags` \
             (on GitHub, check out with `fetch-depth: 0`; on GitLab, set `GIT_DEPTH: 0`)"
        ))
    }
}

fn missing_object(name: &str) -> Error {
    let name = if name.is_empty() { "." } else { name };
    GitError::MissingObject { name: name.into() }.into()
}
