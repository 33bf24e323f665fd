//! The `format` library: `format.dns1123Label().validate(self)` and its like.

use super::urls::is_url;
use crate::apiserver::{Format, pattern};
use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue::{NamedFormat, Text};
use crate::cel::eval::value::{CelValue, Evaluated};

/// The length of the longest pattern that the server charges a format for.
pub const DEAREST_PATTERN: usize = 1103;

const NAMES: [&str; 13] = [
    "byte",
    "date",
    "datetime",
    "dns1035Label",
    "dns1035LabelPrefix",
    "dns1123Label",
    "dns1123LabelPrefix",
    "dns1123Subdomain",
    "dns1123SubdomainPrefix",
    "labelValue",
    "qualifiedName",
    "uri",
    "uuid",
];

/// Patterns that a text matches, all of them, exactly if it has the named format.
pub fn named_format_patterns(name: &str) -> Option<Vec<String>> {
    const SUBDOMAIN: &str = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
    const LABEL_VALUE: &str = "[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?";
    Some(match name {
        "dns1035Label" => vec!["^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$".into()],
        "dns1123Label" => vec![Format::ShortName.pattern()?.into()],
        "dns1123Subdomain" => vec![format!("^{SUBDOMAIN}$"), "^.{0,253}$".into()],
        "labelValue" => vec![format!("^({LABEL_VALUE})?$")],
        "qualifiedName" => vec![
            format!("^({SUBDOMAIN}/)?{LABEL_VALUE}$"),
            "^[^/]{0,253}(/|$)".into(),
        ],
        "byte" | "uuid" => vec![Format::named(name)?.pattern()?.into()],
        _ => return None,
    })
}

/// `format.uuid()`, or `format.named('uuid')`, which gives an optional.
pub fn named<'a>(function: &str, arguments: &[CelValue]) -> Evaluated<'a> {
    let find = |name: &str| {
        NAMES
            .into_iter()
            .find(|known| *known == name)
            .map(NamedFormat)
    };
    match (function.trim_start_matches("format."), arguments) {
        ("named", [Text(name)]) => Ok(CelValue::optional(find(name))),
        (name, []) => find(name).ok_or(Stop::Unknown),
        _ => Err(Stop::Unknown),
    }
}

/// No value for a valid text, and else the server's messages, of which nothing more is known.
pub fn validate<'a>(name: &str, text: &str) -> Evaluated<'a> {
    static MESSAGES: crate::yaml::Json = crate::yaml::Json::Null;
    let messages = (!accepts(name, text)?).then_some(CelValue::Untyped(&MESSAGES));
    Ok(CelValue::optional(messages))
}

fn accepts(name: &str, text: &str) -> Result<bool, Stop> {
    if let Some(name) = name.strip_suffix("Prefix") {
        // The server masks a final dash, and by a slip the byte before it too.
        return match text.strip_suffix('-') {
            Some(stem) if !stem.is_empty() => accepts(
                name,
                &format!("{}a", stem.get(..stem.len() - 1).ok_or(Stop::Unknown)?),
            ),
            _ => accepts(name, text),
        };
    }
    if name == "uri" {
        return is_url(text);
    }
    match named_format_patterns(name) {
        Some(patterns) => Ok(patterns
            .iter()
            .all(|source| pattern::get(source).matches(text) == Some(true))),
        None => Format::named(name)
            .and_then(|format| format.accepts(text))
            .ok_or(Stop::Unknown),
    }
}
