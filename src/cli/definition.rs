//! The commands and their flags, as clap reads them.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::shared::Shared;
use super::{audit, check, diff, explain, fix, history, manual, notes, plan, preflight, review};

/// Checks that a Helm chart's version and notes tell users about its CRD changes.
#[derive(Debug, Parser)]
#[command(name = "crdlint", version, max_term_width = 110, after_help = AFTER_HELP)]
#[command(override_usage = "crdlint [COMMAND] [OPTIONS] [ARGUMENTS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

const AFTER_HELP: &str = "\
With no command, crdlint runs `check`.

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
    /// Write a first .crdlint.yaml that accepts what is unreleased today
    Init,
    /// Check every past release, and show the results as a table
    History(history::Args),
    /// Compare a live cluster and its objects with a chart, changing nothing
    Preflight(preflight::Args),
    /// Check the chart version bumps in a Flux, Argo CD, helmfile or kustomize repository
    Review(review::Args),
    /// Compare every Helm release in a cluster with the live CRDs, changing nothing
    Audit(audit::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Print completions for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

impl Cli {
    /// Reads the arguments of the process, or exits with their fault.
    pub fn read() -> Self {
        let matches =
            Self::definition().get_matches_from(command_first(std::env::args_os().collect()));
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// Every command takes every shared flag, and its help lists only those that it uses.
    pub fn definition() -> clap::Command {
        let cli = Self::command();
        let shared: Vec<clap::Arg> = cli.get_arguments().cloned().collect();
        cli.mut_subcommands(|command| {
            let unused = shared
                .iter()
                .filter(|flag| !uses(command.get_name(), flag.get_id().as_str()));
            let hidden: Vec<clap::Arg> = unused.map(|flag| flag.clone().hide(true)).collect();
            command.args(hidden)
        })
    }
}

/// Whether a shared flag has an effect on a command.
fn uses(command: &str, flag: &str) -> bool {
    let is_one_of = |names: &str| names.split(' ').any(|name| name == command);
    let reads_charts = is_one_of("check diff plan notes fix history preflight review");
    match flag {
        "format" | "color" => reads_charts || is_one_of("audit explain"),
        "timeout" => reads_charts || is_one_of("audit init"),
        "all" => is_one_of("check diff history preflight review audit"),
        "verbose" => is_one_of("check notes fix review"),
        "witnesses" => is_one_of("check diff preflight review"),
        "policy" => is_one_of("check plan notes fix history"),
        "config" => is_one_of("check plan notes fix history review"),
        "old_version" | "new_version" => is_one_of("check plan notes fix"),
        "crds_only" => is_one_of("check plan notes fix preflight"),
        "fetch_dependencies" => reads_charts && command != "review",
        _ => reads_charts,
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
            let line = command_first(given.split(' ').map(Into::into).collect());
            assert_eq!(line, meant.split(' ').collect::<Vec<_>>());
        }
    }
}
