//! The command line: a file for each command. It is no part of the library's interface.

mod check;
mod diff;
mod emit;
mod explain;
mod fix;
mod history;
mod manual;
mod notes;
mod plan;
mod preflight;
mod shared;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::input::tools::scratch;
use crate::limits;
use crate::report::Report;
use shared::Shared;

/// What a shell reports for a command that was interrupted.
const INTERRUPTED: i32 = 130;

/// Checks that a Helm chart's version and notes tell users about its CRD changes.
#[derive(Debug, Parser)]
#[command(name = "crdlint", version, max_term_width = 110, after_help = AFTER_HELP)]
#[command(override_usage = "crdlint [COMMAND] [OPTIONS] [ARGUMENTS]")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

const AFTER_HELP: &str = "\
With no command, crdlint runs `check`.

A chart is a folder, a .tgz, git:REF, git:REF:PATH, oci://HOST/CHART:VERSION, REPO/CHART@VERSION or a URL.

Exit codes: 0 passed, 1 an error-level finding, 2 could not check.";

#[derive(Debug, Subcommand)]
enum Command {
    /// Check that each chart's version and notes announce its CRD changes
    Check(check::Args),
    /// List the changes between two charts or sets of CRDs, with no policy
    Diff(diff::Args),
    /// Print a script that upgrades a release safely, or rolls it back
    Plan(plan::Args),
    /// Print the upgrade note for a release
    Notes(notes::Args),
    /// Set the version and write the note, so that `check` passes
    Fix(fix::Args),
    /// Judge every past release
    History(history::Args),
    /// Compare a live cluster and its objects with a chart, changing nothing
    Preflight(preflight::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Print completions for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotCheck = 2,
}

impl Exit {
    fn of(report: &Report) -> Self {
        match report.charts.iter().any(|chart| chart.error.is_some()) {
            true => Self::CouldNotCheck,
            false if report.passed() => Self::Passed,
            false => Self::Failed,
        }
    }
}

/// Runs the command that the process was given.
pub fn run() -> ExitCode {
    let cli = Cli::parse_from(command_first(std::env::args_os().collect()));
    // Without the handler, an interrupt only leaves a temporary folder behind.
    let _ = ctrlc::set_handler(|| scratch::clean_up_and_exit(INTERRUPTED));
    if let Some(seconds) = cli.time_limit() {
        stop_after(seconds, cli.shared.clone());
    }
    let exit = crate::commands::check::in_pool(|| dispatch(&cli.command, &cli.shared))
        .unwrap_or_else(|error| {
            cli.shared.complain(&error);
            Exit::CouldNotCheck
        });
    ExitCode::from(exit as u8)
}

impl Cli {
    /// The time of `history` and `preflight` grows with a repository or a cluster, so they have no limit of their own.
    fn time_limit(&self) -> Option<u64> {
        let is_open_ended = matches!(self.command, Command::History(_) | Command::Preflight(_));
        self.shared
            .timeout
            .or((!is_open_ended).then_some(limits::COMMAND_SECONDS))
    }
}

/// The last guard against input that is inside every other limit, and still built to be slow.
fn stop_after(seconds: u64, shared: Shared) {
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds));
        shared.complain(&Error::Usage(format!(
            "took longer than the limit of {seconds} s; --timeout sets another"
        )));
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
        Command::Preflight(args) => preflight::run(args, shared),
        Command::Explain(args) => explain::run(args, shared),
        Command::Completions(args) => manual::completions(args),
        Command::Man => manual::page(),
    }
}

/// Moves the command's name before every flag, or puts `check` there if the line names none.
///
/// Left to clap, `-f a.yaml check -f b.yaml` would lose the first file.
fn command_first(mut line: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let takes_value = |word: &str| {
        let flags = cli
            .get_arguments()
            .chain(cli.get_subcommands().flat_map(clap::Command::get_arguments));
        flags
            .filter(|flag| flag.get_action().takes_values())
            .any(|flag| {
                flag.get_long()
                    .is_some_and(|long| word == format!("--{long}"))
                    || flag
                        .get_short()
                        .is_some_and(|short| word == format!("-{short}"))
            })
    };
    let mut command = OsString::from("check");
    let mut at = 1;
    while let Some(word) = line.get(at).and_then(|word| word.to_str()) {
        match word {
            "-h" | "--help" | "-V" | "--version" => return line,
            _ if word == "help" || cli.find_subcommand(word).is_some() => {
                command = line.remove(at);
                break;
            }
            _ if word == "--" || !word.starts_with('-') => break,
            _ => at += 1 + usize::from(takes_value(word)),
        }
    }
    line.insert(line.len().min(1), command);
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_sound() {
        Cli::command().debug_assert();
    }

    #[test]
    fn the_command_comes_first() {
        for (given, meant) in [
            ("crdlint", "crdlint check"),
            ("crdlint charts/a plan", "crdlint check charts/a plan"),
            ("crdlint -f a plan -f b", "crdlint plan -f a -f b"),
            ("crdlint --config fix", "crdlint check --config fix"),
            ("crdlint --all -- diff", "crdlint check --all -- diff"),
            ("crdlint --help", "crdlint --help"),
        ] {
            let line = command_first(given.split(' ').map(Into::into).collect());
            assert_eq!(line, meant.split(' ').collect::<Vec<_>>());
        }
    }
}
