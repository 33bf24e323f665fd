//! URLs as Go's `net/url` reads them, which is far more lenient than a browser. Where its releases differ, or it
//! rewrites a part, the answer is unknown.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use crate::apiserver::format::has_valid_escapes;
use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue::{Bool, Url};
use crate::cel::eval::value::{CelValue, Evaluated};

#[derive(Default)]
struct GoUrl<'a> {
    scheme: &'a str,
    /// With its brackets, if it has any.
    hostname: &'a str,
    /// With its colon.
    port: &'a str,
    path: &'a str,
    query: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum GoParser {
    /// `ParseRequestURI`, which decides what is valid. It knows no fragment, and no host without a scheme.
    Request,
    /// `Parse`, which gives the parts.
    General,
}

pub fn parse<'a>(name: &str, text: &str) -> Evaluated<'a> {
    if name == "isURL" {
        return is_url(text).map(Bool);
    }
    split(text, GoParser::Request)?;
    split(text, GoParser::General)?;
    Ok(Url(text.into()))
}

pub fn is_url(text: &str) -> Result<bool, Stop> {
    match split(text, GoParser::Request) {
        Ok(_) => Ok(true),
        Err(Stop::Error) => Ok(false),
        Err(Stop::Unknown) => Err(Stop::Unknown),
    }
}

pub fn on_url<'a>(name: &str, text: &str) -> Evaluated<'a> {
    let url = split(text, GoParser::General)?;
    let part = match name {
        "getScheme" => url.scheme.to_ascii_lowercase(),
        "getHost" => format!("{}{}", url.hostname, url.port),
        "getHostname" => url.hostname.trim_matches(['[', ']']).to_owned(),
        "getPort" => url.port.trim_start_matches(':').to_owned(),
        "getEscapedPath" if is_made_of(url.path, "-_.~!$&'()*+,;=:@[]%/") => url.path.to_owned(),
        "getQuery" if !url.query.contains(['%', '+', ';']) => return Ok(query(url.query)),
        _ => return Err(Stop::Unknown),
    };
    Ok(CelValue::text(part))
}

fn query<'a>(text: &str) -> CelValue<'a> {
    let mut values = BTreeMap::<&str, Vec<CelValue>>::new();
    for pair in text.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        values
            .entry(key)
            .or_default()
            .push(CelValue::text(value.to_owned()));
    }
    let entries = values
        .into_iter()
        .map(|(key, values)| (CelValue::text(key.to_owned()), CelValue::list(values)));
    CelValue::Map(entries.collect())
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || punctuation.contains(letter))
}

fn split(text: &str, parser: GoParser) -> Result<GoUrl<'_>, Stop> {
    let (text, fragment) = match parser {
        GoParser::Request => (text, ""),
        GoParser::General => text.split_once('#').unwrap_or((text, "")),
    };
    if text.bytes().any(|byte| byte.is_ascii_control()) || !has_valid_escapes(fragment) {
        return Err(Stop::Error);
    }
    if text == "*" {
        return Ok(GoUrl {
            path: text,
            ..GoUrl::default()
        });
    }
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && is_made_of(name, "+-.")
    };
    let (scheme, rest) = match text.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
        _ => ("", text),
    };
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut url = GoUrl {
        scheme,
        query,
        ..GoUrl::default()
    };
    if !rest.starts_with('/') {
        // As in `mailto:a`, what follows the scheme is then opaque.
        return if scheme.is_empty() {
            Err(Stop::Error)
        } else {
            Ok(url)
        };
    }
    url.path = rest;
    let may_have_host =
        !scheme.is_empty() || (parser == GoParser::General && !rest.starts_with("///"));
    if may_have_host && let Some(rest) = rest.strip_prefix("//") {
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        (url.hostname, url.port) = split_authority(authority)?;
        url.path = path;
    }
    if has_valid_escapes(url.path) {
        Ok(url)
    } else {
        Err(Stop::Error)
    }
}

/// The host's name and port.
fn split_authority(authority: &str) -> Result<(&str, &str), Stop> {
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let port_start = match host.rfind(':') {
        Some(colon) if !host[colon..].contains(']') => colon,
        _ => host.len(),
    };
    let (name, port) = host.split_at(port_start);
    let bracketed = name
        .strip_prefix('[')
        .and_then(|name| name.strip_suffix(']'));
    let is_ipv6 =
        bracketed.is_some_and(|inner| !inner.contains('.') && inner.parse::<Ipv6Addr>().is_ok());
    if !is_ipv6 && (name.contains(['[', ']', ':', '%']) || !name.is_ascii()) {
        return Err(Stop::Unknown);
    }
    let is_valid = is_made_of(name, "-_.~!$&'()*+,;=<>\"[]:")
        && port.bytes().skip(1).all(|digit| digit.is_ascii_digit())
        && is_made_of(user, "-._:~!$&'()*+,;=%@")
        && has_valid_escapes(user);
    if is_valid {
        Ok((name, port))
    } else {
        Err(Stop::Error)
    }
}
