//! The command line: flags, the environment, writing and printing, and the exit code. It is no part of the library's
//! interface.

mod audit;
mod check;
mod cluster;
mod definition;
mod deliver;
mod deployer;
mod destination;
mod diff;
mod edits;
mod emit;
mod exit;
mod explain;
mod fix;
mod flags;
mod history;
mod init;
mod manual;
mod meter;
mod migrate;
mod notes;
mod plan;
mod preflight;
mod prepare;
mod restore;
mod review;
mod run;

pub use run::run;
