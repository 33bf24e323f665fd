//! From a directory, an archive, a git ref or a registry to one tree of files.

pub mod archive;
mod chart_files;
pub mod compressed;
pub mod crd_names;
pub mod disk;
mod file;
mod folder;
pub mod git;
pub mod helmignore;
mod lfs;
mod opener;
pub mod read;
pub mod remote;

pub use chart_files::{ChartFiles, chart_files};
pub use file::{File, Tree, same_files};
pub use folder::{Entry, Folder};
pub use opener::{Opener, Source};
