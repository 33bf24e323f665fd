//! The log of a branch with the files of each commit, which answers for every chart after one run of git.

use std::collections::{BTreeMap, HashMap};

use super::tree::ObjectId;

/// How [`LogEntry::parse`] wants a commit.
pub const ENTRY_FORMAT: &str = "%ct %H %P";

/// A commit and its first parent.
#[derive(Debug, Clone, PartialEq)]
pub struct LogEntry {
    pub commit: ObjectId,
    pub parent: Option<ObjectId>,
    /// In seconds since 1970.
    pub time: i64,
}

impl LogEntry {
    pub fn parse(line: &str) -> Option<Self> {
        let (time, commits) = line.split_once(' ')?;
        let mut commits = commits.split_whitespace().map(ObjectId::from);
        Some(Self {
            commit: commits.next()?,
            parent: commits.next(),
            time: time.parse().ok()?,
        })
    }
}

/// A line of first parents, newest first.
#[derive(Debug, Default)]
pub struct FileLog {
    entries: Vec<LogEntry>,
    /// Where each commit is in `entries`.
    places: HashMap<ObjectId, usize>,
    /// The places of the commits that changed each file.
    by_file: BTreeMap<String, Vec<usize>>,
}

impl FileLog {
    /// Reads `git log -z --name-only`, where the format puts a NUL before each entry.
    pub fn parse(output: &str) -> Option<Self> {
        let mut log = Self::default();
        let mut fields = output.split_terminator('\0');
        let mut is_first_file = false;
        while let Some(field) = fields.next() {
            if field.is_empty() {
                let entry = LogEntry::parse(fields.next()?)?;
                log.places.insert(entry.commit.clone(), log.entries.len());
                log.entries.push(entry);
                is_first_file = true;
                continue;
            }
            let file = if is_first_file {
                field.strip_prefix('\n')?
            } else {
                field
            };
            is_first_file = false;
            let place = log.entries.len().checked_sub(1)?;
            log.by_file.entry(file.into()).or_default().push(place);
        }
        Some(log)
    }

    pub fn has(&self, commit: &ObjectId) -> bool {
        self.places.contains_key(commit)
    }

    /// The newest `count` commits from `since` back that changed one of `paths`. `None` where only git can say.
    pub fn search(
        &self,
        since: &ObjectId,
        paths: &[String],
        count: usize,
    ) -> Option<Vec<LogEntry>> {
        // Git would first make such a path plain.
        let is_plain = |path: &String| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        if paths.is_empty() || !paths.iter().all(is_plain) {
            return None;
        }
        let start = *self.places.get(since)?;
        let mut places = Vec::<usize>::new();
        for path in paths {
            places.extend(self.by_file.get(path).into_iter().flatten());
            let folder = format!("{path}/");
            let from_folder = self.by_file.range(folder.clone()..);
            let inside = from_folder.take_while(|(file, _)| file.starts_with(&folder));
            places.extend(inside.flat_map(|(_, places)| places));
        }
        places.retain(|place| *place >= start);
        places.sort_unstable();
        places.dedup();
        places.truncate(count);
        let is_cut_short = self.entries.last()?.parent.is_some();
        if is_cut_short && places.len() < count {
            return None;
        }
        Some(
            places
                .iter()
                .map(|place| self.entries[*place].clone())
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEWEST: &str = "\x004 d c x\x00\na/crds/x.yaml\x00ab/values.yaml\x00\x003 c b\x00\x002 b a\x00\na/crds.md\x00a/values.yaml\x00";
    const ROOT: &str = "\x001 a \x00\na/crds/x.yaml\x00a/crds/y.yaml\x00";

    #[test]
    fn a_search_finds_files_and_folders_and_leaves_to_git_what_the_log_lacks() {
        let whole = format!("{NEWEST}{ROOT}");
        for (output, since, path, count, wanted) in [
            (&*whole, "d", "a/crds", 9, Some("da")),
            (&whole, "d", "a", 2, Some("db")),
            (&whole, "c", "a", 9, Some("ba")),
            (&whole, "d", "a/values.yaml", 9, Some("b")),
            (&whole, "d", "b", 9, Some("")),
            (&whole, "x", "a", 9, None),
            (&whole, "d", "a/", 9, None),
            (&whole, "d", "", 9, None),
            (NEWEST, "d", "a", 2, Some("db")),
            (NEWEST, "d", "a", 3, None),
        ] {
            let log = FileLog::parse(output).unwrap();
            let found = log.search(&since.into(), &[path.into()], count);
            let commits: Option<String> =
                found.map(|found| found.iter().map(|it| &*it.commit).collect());
            assert_eq!(commits.as_deref(), wanted, "{path} since {since}");
        }
    }
}
