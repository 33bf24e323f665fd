//! From the arguments to the exit code.

use std::process::ExitCode;
use std::time::Duration;

use super::definition::{Cli, Command};
use super::exit::Exit;
use super::{
    audit, check, deliver, diff, explain, fix, history, init, manual, migrate, notes, plan,
    preflight, prepare, restore, review,
};
use super::{emit, meter};
use crate::commands::pool;
use crate::error::{Error, Result};
use crate::input::tools::scratch;
use crate::limits;

/// What a shell reports for a command that was interrupted.
const INTERRUPTED: i32 = 130;

/// Runs the command that the process was given.
pub fn run() -> ExitCode {
    let cli = Cli::read();
    match cli.global.color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    // Without the handler, an interrupt only leaves a temporary folder behind.
    let _ = ctrlc::set_handler(|| {
        meter::erase();
        scratch::clean_up_and_exit(INTERRUPTED)
    });
    if let Some(seconds) = time_limit(&cli) {
        stop_after(seconds);
    }
    let exit = pool::run(|| dispatch(&cli.command)).unwrap_or_else(|error| {
        emit::complain(&error);
        Exit::CouldNotCheck
    });
    ExitCode::from(exit as u8)
}

/// A command whose time grows with a history or a cluster has no limit of its own.
fn time_limit(cli: &Cli) -> Option<u64> {
    match cli.command {
        Command::History(_)
        | Command::Init(_)
        | Command::Preflight(_)
        | Command::Audit(_)
        | Command::Prepare(_)
        | Command::Migrate(_)
        | Command::Restore(_) => cli.global.timeout,
        _ => cli.global.timeout.or(Some(limits::COMMAND_SECONDS)),
    }
}

/// The last guard against input that is inside every other limit, and still built to be slow.
fn stop_after(seconds: u64) {
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds));
        meter::erase();
        emit::complain(&Error::Stopped {
            cause: format!("took longer than the limit of {seconds} s; --timeout sets another"),
        });
        scratch::clean_up_and_exit(Exit::CouldNotCheck as i32)
    });
}

fn dispatch(command: &Command) -> Result<Exit> {
    match command {
        Command::Check(args) => check::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Notes(args) => notes::run(args),
        Command::Fix(args) => fix::run(args),
        Command::Deliver(args) => deliver::run(args),
        Command::History(args) => history::run(args),
        Command::Init(args) => init::run(args),
        Command::Preflight(args) => preflight::run(args),
        Command::Review(args) => review::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Prepare(args) => prepare::run(args),
        Command::Migrate(args) => migrate::run(args),
        Command::Restore(args) => restore::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Completions(args) => manual::completions(args, Cli::definition()),
        Command::Man => manual::page(&Cli::definition()),
    }
}
