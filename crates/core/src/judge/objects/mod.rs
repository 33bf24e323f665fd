//! What new CRDs do to objects: those in a cluster, those in files, and a release's own.

mod fate;
mod hurt;
pub mod live;
pub mod manifests;
pub mod own;

pub use fate::CrdFate;
