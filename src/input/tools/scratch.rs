//! Temporary folders and atomic writes that an interrupt does not leave behind.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use crate::error::{Error, Result};
use crate::input::source::disk::plain;

/// The folders that exist now. Writers share the lock, so that a clean-up waits for them and then stops them.
static LIVE: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());

/// A temporary folder, removed when dropped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
        let folder = private_folders().prefix("crdlint-").tempdir();
        let folder =
            folder.map_err(|error| Error::input(std::env::temp_dir().display(), plain(&error)))?;
        live.push(folder.path().into());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<PathBuf> {
        if !Path::new(relative)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return Err(Error::input(relative, "the path leads out of the chart"));
        }
        let _writing = LIVE.read().unwrap_or_else(PoisonError::into_inner);
        let path = self.path().join(relative);
        let written = fs::create_dir_all(path.parent().unwrap_or(self.path()))
            .and_then(|()| fs::write(&path, bytes));
        written.map_err(|error| Error::input(path.display(), plain(&error)))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
        // Under the lock, so that an interrupt never finds the folder unlisted and still there.
        let _ = fs::remove_dir_all(self.path());
        live.retain(|path| path != self.path());
    }
}

/// Makes folders that no other user can enter, from the moment that they exist.
pub fn private_folders<'a>() -> tempfile::Builder<'a, 'a> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
}

/// Opens a file to add to it. If it is new, no other user can read it.
pub fn private_file(path: &Path) -> std::io::Result<fs::File> {
    let mut folders = fs::DirBuilder::new();
    let mut options = fs::File::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    folders
        .recursive(true)
        .create(path.parent().unwrap_or(path))?;
    options.create(true).append(true).open(path)
}

/// Stops every tool, removes every temporary folder and ends the process.
pub fn clean_up_and_exit(code: i32) -> ! {
    let live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
    crate::input::tools::process::stop_all();
    for folder in live.iter() {
        let _ = fs::remove_dir_all(folder);
    }
    std::process::exit(code)
}

/// Replaces files. All are written in full beside their targets before the first is moved into place.
pub fn replace_files(files: &[(&Path, &[u8])]) -> Result<()> {
    let _writing = LIVE.read().unwrap_or_else(PoisonError::into_inner);
    let failed = |path: &Path, error: &std::io::Error| {
        Error::input(path.display(), format!("cannot write: {}", plain(error)))
    };
    let staged = files
        .iter()
        .map(|(path, bytes)| stage(path, bytes).map_err(|error| failed(path, &error)));
    for (staged, (path, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        staged
            .persist(path)
            .map_err(|error| failed(path, &error.error))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // Unlike tempfile's own, a file made this way gets the permissions of any new file.
    let mut staged = tempfile::Builder::new()
        .prefix(".crdlint-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    staged.as_file_mut().write_all(bytes)?;
    if let Ok(metadata) = path.metadata() {
        // Root, as in a container, must not take the file from its owner. Anyone else may be unable to give it away.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()))
                .or_else(|_| fchown(staged.as_file(), None, Some(metadata.gid())));
        }
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}
