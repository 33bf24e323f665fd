//! Scripts and `preflight` on clusters with a past, with a real API server and both Helms.

#[path = "../common/mod.rs"]
pub mod common;

mod losses;
mod migration;
mod pasts;
mod preflight;
mod release;
mod site;
mod webhook;
