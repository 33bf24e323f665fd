//! The only code that writes to a cluster, and the files that go with it.

pub mod backup;
pub mod document;
mod ledger;
mod live_crd;
pub mod losses;
mod migrate;
pub mod prepared;
mod put_back;
mod restore;
mod rewrite;
mod stop;

pub use live_crd::{hand_back, needs_handing_back};
pub use migrate::Migrator;
pub use restore::Restorer;
pub use rewrite::update_managers;
pub use stop::{Run, Stop, Tell};
