//! The value of `--format`.

use std::path::PathBuf;
use std::str::FromStr;

use crate::output::OutputFormat;

/// A format, and the file that it goes to.
#[derive(Debug, Clone)]
pub struct Destination {
    pub format: OutputFormat,
    /// `None` for standard output.
    pub file: Option<PathBuf>,
}

impl Destination {
    pub fn standard_output(format: OutputFormat) -> Self {
        Self { format, file: None }
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, file) = text.split_once('=').unwrap_or((text, "-"));
        let format = OutputFormat::named(name)
            .ok_or_else(|| format!("the formats are {}", names(&OutputFormat::all())))?;
        match file {
            "" => Err("a file must follow the `=`".into()),
            "-" => Ok(Self::standard_output(format)),
            file => Ok(Self {
                format,
                file: Some(file.into()),
            }),
        }
    }
}

pub fn names(formats: &[OutputFormat]) -> String {
    formats
        .iter()
        .map(|format| format.name())
        .collect::<Vec<_>>()
        .join(", ")
}
