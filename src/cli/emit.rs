//! Where output goes: reports to standard output or to files, and everything else to standard error.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anstream::AutoStream;
use anstream::stream::RawStream;
use clap::{ColorChoice, ValueEnum};

use super::Shared;
use crate::error::{Error, Result};
use crate::escape;
use crate::input::source::disk;
use crate::input::tools::process::{path_variable, variable};
use crate::input::tools::scratch;
use crate::output::{self, Format, Look};
use crate::report::Report;

/// A format, and the file that it goes to.
#[derive(Debug, Clone)]
pub struct Destination {
    pub format: Format,
    /// `None` for standard output.
    pub file: Option<PathBuf>,
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (name, file) = text.split_once('=').unwrap_or((text, "-"));
        let format = <Format as ValueEnum>::from_str(name, true)
            .map_err(|_| format!("the formats are {}", names(Format::value_variants())))?;
        match file {
            "" => Err("a file must follow the `=`".into()),
            file => Ok(Self {
                format,
                file: (file != "-").then(|| file.into()),
            }),
        }
    }
}

impl Shared {
    /// Writes a report in the chosen formats.
    pub fn emit(&self, report: &Report) -> Result<()> {
        self.emit_with(report, |_, _| None)
    }

    /// As [`Self::emit`], for a command that has `own` text for some formats.
    pub fn emit_with(
        &self,
        report: &Report,
        own: impl Fn(Format, Look) -> Option<String>,
    ) -> Result<()> {
        let text = |format, look| {
            let text = own(format, look).or_else(|| output::report(report, format, look));
            text.ok_or_else(|| {
                Error::Usage(format!("this command has no format {}", names(&[format])))
            })
        };
        let mut targets = self.format.clone();
        match targets
            .iter()
            .filter(|target| target.file.is_none())
            .count()
        {
            0 if variable("GITHUB_ACTIONS").is_some_and(|value| value == "true") => {
                targets.push(Destination {
                    format: Format::Github,
                    file: None,
                });
            }
            0 => targets.push(Destination {
                format: Format::Text,
                file: None,
            }),
            1 => {}
            _ => {
                return Err(Error::Usage(
                    "only one format can go to standard output: use --format FORMAT=FILE".into(),
                ));
            }
        }
        for target in &targets {
            let look = self.look(target);
            let mut written = text(target.format, look)?;
            if target.format == Format::Github {
                written.insert_str(0, &escape::log(&text(Format::Text, look)?));
                if let Some(summary) = path_variable("GITHUB_STEP_SUMMARY") {
                    let used = fs::metadata(&summary).map_or(0, |file| file.len());
                    let room = output::github::SUMMARY_BYTES
                        .saturating_sub(used.try_into().unwrap_or(usize::MAX));
                    append(
                        Path::new(&summary),
                        &text(Format::Markdown, Look { room, ..look })?,
                    )?;
                }
                if let Some(outputs) = path_variable("GITHUB_OUTPUT") {
                    append(Path::new(&outputs), &output::github::outputs(report))?;
                }
            }
            deliver(target, &written)?;
        }
        Ok(())
    }

    /// For a command that prints something other than a report. The first of `formats` is its default.
    pub fn emit_text(
        &self,
        formats: &[Format],
        text: impl Fn(Format, Look) -> Result<String>,
    ) -> Result<()> {
        if let Some(target) = self
            .format
            .iter()
            .find(|target| !formats.contains(&target.format))
        {
            let (asked, known) = (names(&[target.format]), names(formats));
            return Err(Error::Usage(format!(
                "this command has no format {asked}, only {known}"
            )));
        }
        let default = formats
            .first()
            .filter(|_| self.format.is_empty())
            .map(|&format| Destination { format, file: None });
        let mut targets = self.format.iter().chain(&default);
        targets.try_for_each(|target| deliver(target, &text(target.format, self.look(target))?))
    }

    /// Tells why a command could not do its work.
    pub fn complain(&self, error: &Error) {
        let look = Look {
            colour: self.colours(&io::stderr()),
            ..Look::default()
        };
        let text = escape::log(&escape::terminal_lines(&error.to_string()));
        let _ = writeln!(
            io::stderr(),
            "{}: {text}",
            look.paint(output::paint::ERROR, "error")
        );
    }

    fn look(&self, target: &Destination) -> Look {
        let colour = target.file.is_none() && self.colours(&io::stdout());
        Look {
            colour,
            all: self.all,
            witnesses: self.witnesses,
            ..Look::default()
        }
    }

    fn colours(&self, stream: &impl RawStream) -> bool {
        match self.color {
            ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        }
    }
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

fn names(formats: &[Format]) -> String {
    let names = formats
        .iter()
        .filter_map(ValueEnum::to_possible_value)
        .map(|value| value.get_name().to_owned());
    names.collect::<Vec<_>>().join(", ")
}
