//! The tests of the real binary, as one program: it is linked once, keeps every core busy, and shares API servers.

mod common;
mod deliver;
mod install;
mod judge;
mod layout;
mod lifecycle;
mod maintainer;
mod model;
mod pipeline;
mod preflight;
mod released;
mod review;
mod schema;
mod script;
mod validity;
