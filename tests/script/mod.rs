//! Scripts and `preflight` on clusters with a past, with a real API server and both Helms.

mod losses;
mod migration;
mod pasts;
mod preflight;
mod release;
mod site;
mod webhook;
