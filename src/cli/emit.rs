//! Where output goes: reports to standard output or to files, and everything else to standard error.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anstream::AutoStream;
use anstream::stream::RawStream;

use super::destination::{Destination, names};
use crate::error::{Error, Result};
use crate::escape;
use crate::input::source::disk;
use crate::input::tools::process::{path_variable, variable};
use crate::input::tools::scratch;
use crate::output::{self, Look, OutputFormat};
use crate::report::Report;

/// Writes what a command has made, as its flags say.
pub struct Printer<'a> {
    /// The values of `--format`.
    pub given: &'a [Destination],
    pub look: Look,
}

impl Printer<'_> {
    /// Whether a report will be written as text: on request, in GitHub's log, inside JUnit, or as the default for standard output.
    pub fn writes_text(&self) -> bool {
        let is_text = |it: &Destination| {
            matches!(
                it.format,
                OutputFormat::Text | OutputFormat::Github | OutputFormat::Junit
            )
        };
        self.given.iter().any(is_text) || self.given.iter().all(|it| it.file.is_some())
    }

    /// Where a report is to go. Commands ask before they start, so that a wrong format costs no work and no edit.
    ///
    /// `own` are the command's formats beside those of every report.
    pub fn report_destinations(&self, own: &[OutputFormat]) -> Result<Vec<Destination>> {
        self.require_formats(&[OutputFormat::OF_REPORTS, own].concat())?;
        let mut destinations = self.given.to_vec();
        match destinations
            .iter()
            .filter(|destination| destination.file.is_none())
            .count()
        {
            0 if variable("GITHUB_ACTIONS").is_some_and(|value| value == "true") => {
                destinations.push(Destination::standard_output(OutputFormat::Github))
            }
            0 => destinations.push(Destination::standard_output(OutputFormat::Text)),
            1 => {}
            _ => {
                return Err(Error::Usage(
                    "only one format can go to standard output: use --format FORMAT=FILE".into(),
                ));
            }
        }
        Ok(destinations)
    }

    fn require_formats(&self, known: &[OutputFormat]) -> Result<()> {
        match self
            .given
            .iter()
            .find(|destination| !known.contains(&destination.format))
        {
            Some(other) => Err(Error::Usage(format!(
                "this command has no format {}, only {}",
                other.format.name(),
                names(known)
            ))),
            None => Ok(()),
        }
    }

    pub fn emit(&self, destinations: &[Destination], report: &Report) -> Result<()> {
        self.emit_with(destinations, report, |_, _| None)
    }

    /// As [`Self::emit`], for a command that has `own` text for some formats.
    pub fn emit_with(
        &self,
        destinations: &[Destination],
        report: &Report,
        own: impl Fn(OutputFormat, Look) -> Option<String>,
    ) -> Result<()> {
        let text = |format, look| {
            own(format, look)
                .or_else(|| output::report(report, format, look))
                .unwrap_or_default()
        };
        for destination in destinations {
            let look = self.look(destination);
            if destination.format != OutputFormat::Github {
                deliver(destination, &text(destination.format, look))?;
                continue;
            }
            if let Some(summary) = path_variable("GITHUB_STEP_SUMMARY") {
                let used = fs::metadata(&summary).map_or(0, |file| file.len());
                let room = output::github::SUMMARY_BYTES
                    .saturating_sub(used.try_into().unwrap_or(usize::MAX));
                append(
                    Path::new(&summary),
                    &text(OutputFormat::Markdown, Look { room, ..look }),
                )?;
            }
            if let Some(outputs) = path_variable("GITHUB_OUTPUT") {
                append(Path::new(&outputs), &output::github::outputs(report))?;
            }
            let log = escape::log(&text(OutputFormat::Text, look));
            deliver(destination, &(log + &text(OutputFormat::Github, look)))?;
        }
        Ok(())
    }

    /// For a command that prints something other than a report. The first of `formats` is its default.
    pub fn emit_text(
        &self,
        formats: &[OutputFormat],
        text: impl Fn(OutputFormat, Look) -> Result<String>,
    ) -> Result<()> {
        self.require_formats(formats)?;
        let destinations = match (self.given, formats) {
            ([], [default, ..]) => vec![Destination::standard_output(*default)],
            (given, _) => given.into(),
        };
        for destination in &destinations {
            deliver(
                destination,
                &text(destination.format, self.look(destination))?,
            )?;
        }
        Ok(())
    }

    fn look(&self, target: &Destination) -> Look {
        let colour = target.file.is_none() && colours(&io::stdout());
        Look {
            colour,
            ..self.look
        }
    }
}

/// Tells why a command could not do its work.
pub fn complain(error: &Error) {
    let look = Look {
        colour: colours(&io::stderr()),
        ..Look::default()
    };
    let mut text = escape::terminal_lines(&error.to_string());
    if let Some(source) = output::text::excerpt::of_failure(error, look) {
        text = format!("{text}\n{source}");
    }
    let text = escape::log(&text);
    let _ = writeln!(
        io::stderr(),
        "{}: {text}",
        look.paint(output::paint::ERROR, "error")
    );
}

/// `run` hands `--color` to `anstream`, which also reads `NO_COLOR` and its kin.
fn colours(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != anstream::ColorChoice::Never
}

/// Writes to standard output. A reader that has left is no fault, and does not change the exit code.
pub fn print(text: &str) -> Result<()> {
    let mut out = AutoStream::always(io::stdout().lock());
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("standard output"), &error))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn inform(text: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(
        io::stderr(),
        "{}",
        escape::log(&escape::terminal_lines(text))
    );
}

fn deliver(target: &Destination, text: &str) -> Result<()> {
    match &target.file {
        None => print(text),
        // A pipe or a device cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => append(path, text),
        Some(path)
            if ["/dev", "/proc"]
                .iter()
                .any(|devices| path.starts_with(devices)) =>
        {
            append(path, text)
        }
        Some(path) => scratch::replace_files(&[(path, text.as_bytes())]),
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    let file = fs::OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::input(
        path.display(),
        format!("cannot write: {}", disk::plain(error)),
    )
}
