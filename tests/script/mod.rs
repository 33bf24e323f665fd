//! Scripts and `preflight` on clusters with a past, with a real API server and both Helms.

mod leaks;
mod losses;
mod migration;
mod notes;
mod pasts;
mod preflight;
mod release;
mod restore;
mod site;
mod target;
mod values;
mod webhook;
