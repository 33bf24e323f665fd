//! From the arguments to the exit code.

use std::process::ExitCode;
use std::time::Duration;

use super::definition::{Cli, Command};
use super::exit::Exit;
use super::meter;
use super::shared::Shared;
use super::{
    audit, check, diff, explain, fix, history, init, manual, notes, plan, preflight, review,
};
use crate::commands::pool;
use crate::error::{Error, Result};
use crate::input::tools::scratch;
use crate::limits;

/// What a shell reports for a command that was interrupted.
const INTERRUPTED: i32 = 130;

/// Runs the command that the process was given.
pub fn run() -> ExitCode {
    let cli = Cli::read();
    // Without the handler, an interrupt only leaves a temporary folder behind.
    let _ = ctrlc::set_handler(|| {
        meter::erase();
        scratch::clean_up_and_exit(INTERRUPTED)
    });
    if let Some(seconds) = time_limit(&cli) {
        stop_after(seconds, cli.shared.clone());
    }
    let exit = pool::run(|| dispatch(&cli.command, &cli.shared)).unwrap_or_else(|error| {
        cli.shared.complain(&error);
        Exit::CouldNotCheck
    });
    ExitCode::from(exit as u8)
}

/// The time of `history`, `init`, `preflight` and `audit` grows with a repository or a cluster, so they have no limit of their own.
fn time_limit(cli: &Cli) -> Option<u64> {
    match cli.command {
        Command::History(_) | Command::Init | Command::Preflight(_) | Command::Audit(_) => {
            cli.shared.timeout
        }
        _ => cli.shared.timeout.or(Some(limits::COMMAND_SECONDS)),
    }
}

/// The last guard against input that is inside every other limit, and still built to be slow.
fn stop_after(seconds: u64, shared: Shared) {
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds));
        meter::erase();
        shared.complain(&Error::Stopped {
            cause: format!("took longer than the limit of {seconds} s; --timeout sets another"),
        });
        scratch::clean_up_and_exit(Exit::CouldNotCheck as i32)
    });
}

fn dispatch(command: &Command, shared: &Shared) -> Result<Exit> {
    match command {
        Command::Check(args) => check::run(args, shared),
        Command::Diff(args) => diff::run(args, shared),
        Command::Plan(args) => plan::run(args, shared),
        Command::Notes(args) => notes::run(args, shared),
        Command::Fix(args) => fix::run(args, shared),
        Command::History(args) => history::run(args, shared),
        Command::Init => init::run(shared),
        Command::Preflight(args) => preflight::run(args, shared),
        Command::Review(args) => review::run(args, shared),
        Command::Audit(args) => audit::run(args, shared),
        Command::Explain(args) => explain::run(args, shared),
        Command::Completions(args) => manual::completions(args, Cli::definition()),
        Command::Man => manual::page(&Cli::definition()),
    }
}
