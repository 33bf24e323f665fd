//! `crdlint fix`.

use std::path::Path;

use similar::TextDiff;

use super::emit;
use super::exit::Exit;
use super::meter;
use crate::commands::fix::{self, FileEdit, Fixes};
use crate::error::{Error, Result};
use crate::escape;
use crate::input::source::disk;
use crate::input::tools::scratch;
use crate::output::{Look, OutputFormat, paint};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    check: super::check::Args,
    /// Show the edits as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also set the version in a repository that normally does so in a separate release commit
    #[arg(long)]
    release: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.check.output.printer();
    let options = args.check.release.options(&args.check.charts, &printer);
    let destinations = printer.report_destinations(&[])?;
    let Fixes { edits, advice } = meter::during("working out the edits", |_| {
        fix::fixes(&options, args.release)
    })?;
    if edits.is_empty() {
        emit::inform("nothing to write");
    }
    if args.dry_run {
        printer.emit_text(&[OutputFormat::Text], |_, look| {
            Ok(edits.iter().map(|edit| diff(edit, look)).collect())
        })?;
        advice.iter().for_each(|line| emit::inform(line));
        return Ok(Exit::Passed);
    }
    let (deleted, written): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.after.is_empty());
    let files: Vec<(&Path, &[u8])> = written
        .iter()
        .map(|edit| (edit.path.as_path(), edit.after.as_bytes()))
        .collect();
    scratch::replace_files(&files)?;
    for edit in deleted {
        std::fs::remove_file(&edit.path).map_err(|error| {
            Error::input(
                &edit.name,
                format!("cannot delete: {}", disk::plain(&error)),
            )
        })?;
    }
    for edit in &edits {
        emit::inform(&format!("{}: {}", edit.name, edit.summary));
    }
    advice.iter().for_each(|line| emit::inform(line));
    // Some faults, such as an invalid CRD, are a person's to correct.
    let report = super::check::report(&options)?;
    if !report.passed() || !printer.given.is_empty() {
        printer.emit(&destinations, &report)?;
    }
    Ok(Exit::of(&report))
}

/// A diff that `git apply` takes.
fn diff(edit: &FileEdit, look: Look) -> String {
    let old_name = edit
        .before
        .as_ref()
        .map_or("/dev/null".into(), |_| format!("a/{}", edit.name));
    let new_name = if edit.after.is_empty() {
        "/dev/null".into()
    } else {
        format!("b/{}", edit.name)
    };
    let lines = TextDiff::from_lines(edit.before.as_deref().unwrap_or_default(), &edit.after);
    let diff = lines
        .unified_diff()
        .header(&old_name, &new_name)
        .to_string();
    let paint = |line: &str| {
        let content = line.trim_end_matches(['\r', '\n']);
        let safe = content
            .split('\t')
            .map(escape::terminal)
            .collect::<Vec<_>>()
            .join("\t");
        let style = match line.chars().next() {
            Some('+') => paint::GOOD,
            Some('-') => paint::ERROR,
            _ => anstyle::Style::new(),
        };
        look.paint(style, safe) + line.strip_prefix(content).unwrap_or_default()
    };
    diff.split_inclusive('\n').map(paint).collect()
}
