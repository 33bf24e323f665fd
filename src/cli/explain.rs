//! `crdlint explain`.

use super::exit::Exit;
use super::flags::FormatFlag;
use crate::error::{Error, Result};
use crate::output::{OutputFormat, rules};
use crate::rules::Rule;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The rule to explain [default: list them all]
    rule: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.format.printer();
    let rule = args
        .rule
        .as_deref()
        .map(|id| Rule::from_id(id).ok_or_else(|| unknown(id)))
        .transpose()?;
    let chosen = if rule.is_some() {
        rule.as_slice()
    } else {
        Rule::ALL
    };
    printer.emit_text(
        &[
            OutputFormat::Text,
            OutputFormat::Json,
            OutputFormat::Markdown,
        ],
        |format, look| {
            Ok(match (format, rule) {
                (OutputFormat::Json, _) => rules::json(chosen),
                (OutputFormat::Markdown, _) => rules::markdown(chosen),
                (_, Some(rule)) => rules::one(rule, look),
                (_, None) => rules::list(look),
            })
        },
    )?;
    Ok(Exit::Passed)
}

fn unknown(id: &str) -> Error {
    let likeness = Rule::ALL
        .iter()
        .map(|rule| (strsim::jaro_winkler(id, rule.id()), rule));
    let nearest = likeness
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|one, other| one.0.total_cmp(&other.0));
    let advice = nearest.map_or("`crdlint explain` lists them".into(), |(_, rule)| {
        format!("did you mean {rule}?")
    });
    Error::Usage(format!("there is no rule {id}; {advice}"))
}
