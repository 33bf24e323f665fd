//! The commands and their flags, as clap reads them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::flags::{ChartFlags, GlobalFlags, PolicyFlags, ReportFlags, ScopeFlag, VersionFlags};
use super::{
    audit, check, deliver, diff, emit, explain, fix, history, init, manual, migrate, notes, plan,
    preflight, prepare, restore, review,
};

/// Checks that a Helm chart's version and notes tell users about its CRD changes.
#[derive(Debug, Parser)]
#[command(name = "crdlint", version, max_term_width = 110, after_help = AFTER_HELP)]
#[command(override_usage = "crdlint [COMMAND] [OPTIONS] [ARGUMENTS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: GlobalFlags,
}

const AFTER_HELP: &str = "\
With no command, crdlint runs `check`. `crdlint help COMMAND` lists the flags of a command.

A chart is a folder, a .tgz, git:REF, git:REF:PATH, oci://HOST/CHART:VERSION, REPO/CHART@VERSION or a URL.

Exit codes: 0 passed, 1 an error-level finding, 2 could not check.";

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check that each chart's version and notes announce its CRD changes
    Check(check::Args),
    /// List the CRD changes between two charts or files, without checking versions or notes
    Diff(diff::Args),
    /// Print a script that upgrades a release safely, or rolls it back
    Plan(plan::Args),
    /// Print the upgrade note for a release
    Notes(notes::Args),
    /// Set the version and write the note, so that `check` passes
    Fix(fix::Args),
    /// Make a chart deliver its own CRDs, as templates, with a Job or with a guard
    Deliver(deliver::Args),
    /// Write a first .crdlint.yaml that accepts what is unreleased today
    Init(init::Args),
    /// Check every past release, and show the results as a table
    History(history::Args),
    /// Compare a live cluster and its objects with a chart, changing nothing
    Preflight(preflight::Args),
    /// Check the chart version bumps in a Flux, Argo CD, helmfile or kustomize repository
    Review(review::Args),
    /// Compare every Helm release in a cluster with the live CRDs, changing nothing
    Audit(audit::Args),
    /// For a script: check a cluster, save a backup and write the steps that it needs, changing nothing
    Prepare(prepare::Args),
    /// Store a CRD's objects in its storage version, and erase no value without a yes and a copy
    Migrate(migrate::Args),
    /// Put the erased values of a backup back into their objects
    Restore(restore::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Print completions for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

/// The flags that any command takes, so that one list of them serves a whole pipeline.
#[derive(Args)]
struct TakenByAll {
    #[command(flatten)]
    _policy: PolicyFlags,
    #[command(flatten)]
    _charts: ChartFlags,
    #[command(flatten)]
    _versions: VersionFlags,
    #[command(flatten)]
    _scope: ScopeFlag,
    #[command(flatten)]
    _output: ReportFlags,
}

impl Cli {
    /// Reads the arguments of the process, or exits with their fault.
    pub fn read() -> Self {
        let line =
            command_first(std::env::args_os().collect()).unwrap_or_else(|error| error.exit());
        let matches = Self::definition().get_matches_from(line);
        warn_of_unused_flags(&matches);
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// The help of a command lists only the flags that it uses.
    pub fn definition() -> clap::Command {
        Self::command().mut_subcommands(|command| {
            let unused = unused_flags(&command);
            command.args(unused.into_iter().map(|flag| flag.hide(true)))
        })
    }
}

/// Those of [`TakenByAll`] that are not in the command's own `Args`.
fn unused_flags(command: &clap::Command) -> Vec<clap::Arg> {
    static ALL: LazyLock<clap::Command> =
        LazyLock::new(|| TakenByAll::augment_args(clap::Command::new("all")));
    let is_own = |flag: &clap::Arg| {
        command
            .get_arguments()
            .any(|own| own.get_long() == flag.get_long())
    };
    ALL.get_arguments()
        .filter(|flag| !is_own(flag))
        .cloned()
        .collect()
}

fn warn_of_unused_flags(matches: &ArgMatches) {
    for command in Cli::command().get_subcommands() {
        let name = command.get_name();
        let Some(given) = matches.subcommand_matches(name) else {
            continue;
        };
        for flag in unused_flags(command) {
            if given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine) {
                let flag = flag.get_long().unwrap_or_default();
                emit::inform(&format!(
                    "warning: --{flag} has no effect on `crdlint {name}`"
                ));
            }
        }
    }
}

/// The command that `word` is a slip for, unless it names a file.
fn mistyped<'a>(word: &str, cli: &'a clap::Command) -> Option<&'a str> {
    if !word.chars().all(|c| c.is_ascii_alphabetic()) || Path::new(word).exists() {
        return None;
    }
    let most_slips = if word.len() < 6 { 1 } else { 2 };
    let names = cli.get_subcommands().map(clap::Command::get_name);
    let (slips, name) = names
        .chain(["help"])
        .map(|name| {
            (
                strsim::damerau_levenshtein(&word.to_lowercase(), name),
                name,
            )
        })
        .min()?;
    (slips <= most_slips).then_some(name)
}

/// Moves the command's name before every flag, or puts `check` there if the line names none.
///
/// Left to clap, `-f a.yaml check -f b.yaml` would lose the first file.
fn command_first(mut line: Vec<OsString>) -> Result<Vec<OsString>, clap::Error> {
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
            "-h" | "--help" | "-V" | "--version" => return Ok(line),
            _ if word == "help" || cli.find_subcommand(word).is_some() => {
                command = line.remove(at);
                break;
            }
            _ if let Some(meant) = mistyped(word, &cli) => {
                let message = format!(
                    "there is no command or chart {word}; did you mean `crdlint {meant}`?\n"
                );
                return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, message));
            }
            _ if word == "--" || !word.starts_with('-') => break,
            _ => at += 1 + usize::from(takes_value(word)),
        }
    }
    line.insert(line.len().min(1), command);
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_sound() {
        Cli::definition().debug_assert();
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
            let line = command_first(given.split(' ').map(Into::into).collect()).unwrap();
            assert_eq!(line, meant.split(' ').collect::<Vec<_>>());
        }
    }
}
