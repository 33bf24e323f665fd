//! Reading a repository through `git cat-file`. The index and the work tree are never touched.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::cat_file::CatFile;
use super::{Content, Entry, File, join};
use crate::error::{Error, Result};
use crate::input::tools::process;
use crate::sync::lock;

/// An object's hash in hexadecimal.
pub type ObjectId = Arc<str>;

/// How many links one path may pass through. Linux allows as many.
const LINK_HOPS: usize = 40;

/// The open repositories, by the folder that they were opened from.
#[derive(Debug, Default)]
pub struct Repositories(Mutex<HashMap<PathBuf, Arc<Repository>>>);

impl Repositories {
    pub fn open(&self, folder: &Path) -> Result<Arc<Repository>> {
        let mut open = lock(&self.0);
        if let Some(repository) = open.get(folder) {
            return Ok(repository.clone());
        }
        let repository = Repository {
            folder: folder.into(),
            ..Repository::default()
        };
        let shallow = repository.git(&["rev-parse", "--is-shallow-repository"])? == "true";
        let repository = Arc::new(Repository {
            shallow,
            ..repository
        });
        open.insert(folder.into(), repository.clone());
        Ok(repository)
    }
}

#[derive(Debug, Default)]
pub struct Repository {
    pub folder: PathBuf,
    pub shallow: bool,
    cat_file: CatFile,
    sizes: Mutex<HashMap<ObjectId, u64>>,
    trees: Mutex<HashMap<ObjectId, Arc<Listing>>>,
}

type Listing = BTreeMap<String, (Mode, ObjectId)>;

#[derive(Debug, Clone, Copy)]
enum Mode {
    File,
    Link,
    Folder,
    Submodule,
}

impl Repository {
    fn command(&self) -> Command {
        let mut git = Command::new("git");
        // A hook's variables describe the repository that runs the hook, which may be another.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            git.env_remove(variable);
        }
        git.env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_LITERAL_PATHSPECS", "1");
        git.arg("-C").arg(&self.folder);
        git
    }

    /// The output of a git command. Refs from users go through [`Self::commit`] first, so none is an option.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        let label = format!("git {}", arguments.first().unwrap_or(&""));
        Ok(
            String::from_utf8_lossy(&process::output(self.command().args(arguments), &label)?)
                .trim_end()
                .into(),
        )
    }

    pub fn prefix_of_working_directory(&self) -> String {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let top = here.ancestors().find(|folder| folder.join(".git").exists());
        let prefix = top.and_then(|top| here.strip_prefix(top).ok());
        prefix
            .map(|prefix| prefix.to_string_lossy().replace('\\', "/"))
            .unwrap_or_default()
    }

    /// The commit that a ref names, if there is one.
    pub fn commit(&self, reference: &str) -> Result<Option<ObjectId>> {
        Ok(self
            .object(&format!("{reference}^{{commit}}"), reference)?
            .map(|(id, _)| id))
    }

    pub fn blob(&self, id: &ObjectId, name: &str) -> Result<Vec<u8>> {
        let cause = "git does not have its content; in a partial clone, run `git fetch --refetch --no-filter`";
        Ok(self
            .object(id, name)?
            .ok_or_else(|| Error::input(name, cause))?
            .1)
    }

    /// The size of a blob. One that git lacks has none, and is an error only once it is read.
    pub fn size(&self, id: &ObjectId, name: &str) -> Result<u64> {
        if let Some(size) = lock(&self.sizes).get(id) {
            return Ok(*size);
        }
        let size = self
            .cat_file
            .size(|| self.command(), id, name)?
            .unwrap_or(0);
        lock(&self.sizes).insert(id.clone(), size);
        Ok(size)
    }

    fn object(&self, request: &str, name: &str) -> Result<Option<(ObjectId, Vec<u8>)>> {
        self.cat_file.object(|| self.command(), request, name)
    }

    fn listing(&self, id: &ObjectId, name: &str) -> Result<Arc<Listing>> {
        if let Some(listing) = lock(&self.trees).get(id) {
            return Ok(listing.clone());
        }
        let listing = parse_tree(&self.blob(id, name)?, id.len() / 2);
        let listing =
            Arc::new(listing.ok_or_else(|| Error::input(name, "the git tree is damaged"))?);
        lock(&self.trees).insert(id.clone(), listing.clone());
        Ok(listing)
    }

    /// The error for a ref that is not there, with the cure where the clone is the cause.
    pub fn missing(&self, what: &str) -> Error {
        let cure = "; this clone is shallow: run `git fetch --unshallow --tags` \
                    (on GitHub, check out with `fetch-depth: 0`; on GitLab, set `GIT_DEPTH: 0`)";
        Error::Usage(format!("{what}{}", if self.shallow { cure } else { "" }))
    }
}

/// A tree object is a run of `MODE NAME\0HASH`.
fn parse_tree(mut bytes: &[u8], hash_length: usize) -> Option<Listing> {
    let mut listing = Listing::new();
    while !bytes.is_empty() {
        let (head, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
        let (hash, rest) = rest[1..].split_at_checked(hash_length)?;
        let head = String::from_utf8_lossy(head);
        let (mode, name) = head.split_once(' ')?;
        let mode = match mode {
            "40000" | "040000" => Mode::Folder,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        listing.insert(name.into(), (mode, hexadecimal(hash).into()));
        bytes = rest;
    }
    Some(listing)
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// A folder at one commit.
#[derive(Debug, Clone)]
pub struct Folder {
    pub repository: Arc<Repository>,
    /// From the top of the repository, with links followed.
    pub path: String,
    /// The trees from the top down to this one.
    trees: Vec<ObjectId>,
}

impl Folder {
    pub fn at_ref(repository: &Arc<Repository>, reference: &str) -> Result<Self> {
        let tree = repository.object(&format!("{reference}^{{tree}}"), reference)?;
        let (tree, _) =
            tree.ok_or_else(|| repository.missing(&format!("git has no ref named {reference}")))?;
        Ok(Self {
            repository: repository.clone(),
            path: String::new(),
            trees: vec![tree],
        })
    }

    pub fn top(&self) -> Self {
        Self {
            repository: self.repository.clone(),
            path: String::new(),
            trees: self.trees.iter().take(1).cloned().collect(),
        }
    }

    fn listing(&self) -> Result<Arc<Listing>> {
        self.trees.last().map_or_else(
            || Ok(Arc::default()),
            |tree| self.repository.listing(tree, &self.path),
        )
    }

    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.listing()?.keys().cloned().collect())
    }

    pub fn find(&self, relative: &str) -> Result<Option<Entry>> {
        self.follow(relative, &join(&self.path, relative), &mut 0)
    }

    fn follow(&self, relative: &str, asked: &str, hops: &mut usize) -> Result<Option<Entry>> {
        let mut entry = Entry::Folder(super::Folder::Git(self.clone()));
        for name in relative
            .split('/')
            .filter(|name| !matches!(*name, "" | "."))
        {
            let Entry::Folder(super::Folder::Git(folder)) = entry else {
                return Ok(None);
            };
            let Some(next) = folder.step(name, asked, hops)? else {
                return Ok(None);
            };
            entry = next;
        }
        Ok(Some(entry))
    }

    fn step(mut self, name: &str, asked: &str, hops: &mut usize) -> Result<Option<Entry>> {
        let outside = || Error::input(asked, "leads out of the repository, where git has no files");
        if name == ".." {
            self.trees
                .pop()
                .filter(|_| !self.trees.is_empty())
                .ok_or_else(outside)?;
            self.path.truncate(self.path.rfind('/').unwrap_or(0));
            return Ok(Some(Entry::Folder(super::Folder::Git(self))));
        }
        let Some((mode, id)) = self.listing()?.get(name).cloned() else {
            return Ok(None);
        };
        let path = join(&self.path, name);
        match mode {
            Mode::File => Ok(Some(Entry::File(File {
                name: path,
                content: Content::Blob(self.repository, id),
            }))),
            Mode::Folder => {
                self.trees.push(id);
                Ok(Some(Entry::Folder(super::Folder::Git(Self {
                    path,
                    ..self
                }))))
            }
            Mode::Submodule => Err(Error::input(
                path,
                "is a git submodule, whose files are not in this repository",
            )),
            Mode::Link => {
                *hops += 1;
                let target =
                    String::from_utf8_lossy(&self.repository.blob(&id, &path)?).into_owned();
                if target.starts_with('/') {
                    return Err(outside());
                }
                let found = if *hops > LINK_HOPS {
                    None
                } else {
                    self.follow(&target, asked, hops)?
                };
                found.map(Some).ok_or_else(|| {
                    Error::input(
                        path,
                        "is a link that cannot be followed: it is broken or loops",
                    )
                })
            }
        }
    }
}
