//! What the server demands of a conversion webhook.

use std::collections::BTreeSet;

use super::Assessment;
use crate::apiserver::format::has_valid_escapes;
use crate::apiserver::names::{is_dns_label, is_domain};
use crate::crd::Crd;
use crate::yaml::Json;

pub fn check(crd: &Crd, found: &mut Assessment) {
    let Some(webhook) = &crd.webhook else { return };
    let client = &webhook["clientConfig"];
    let results = [
        match (client["url"].as_str(), &client["service"]) {
            (Some(text), Json::Null) => url(text),
            (None, reference @ Json::Object(_)) => service(reference),
            _ => Err("a conversion webhook needs exactly one of `url` and `service`".to_owned()),
        },
        review_versions(&webhook["conversionReviewVersions"]),
    ];
    for message in results.into_iter().filter_map(Result::err) {
        found.defect(crd.lines.of("conversion"), message);
    }
}

fn url(text: &str) -> Result<(), String> {
    // The URL is not quoted, since it may hold a password.
    let fault = match AbsoluteUrl::of(text) {
        None => "must have the form https://host/path",
        Some(url) if !url.scheme.eq_ignore_ascii_case("https") => "must start with https://",
        Some(url) if url.has_user => "cannot name a user",
        Some(url) if !url.query.is_empty() => "cannot have a query",
        Some(url) if !url.fragment.is_empty() => "cannot have a fragment",
        Some(_) => return Ok(()),
    };
    Err(format!("the `url` of the conversion webhook {fault}"))
}

fn service(service: &Json) -> Result<(), String> {
    let text = |key| service[key].as_str().unwrap_or_default();
    for key in ["name", "namespace"] {
        if text(key).is_empty() {
            return Err(format!(
                "the service of the conversion webhook needs a `{key}`"
            ));
        }
    }
    let port = &service["port"];
    if !matches!(port.as_i64(), Some(1..=65535)) {
        return Err(format!(
            "the port {port} of the conversion webhook is not from 1 to 65535"
        ));
    }
    let path = text("path");
    let is_valid = match path.strip_prefix('/') {
        Some("") => true,
        Some(rest) => rest
            .strip_suffix('/')
            .unwrap_or(rest)
            .split('/')
            .all(is_domain),
        None => path.is_empty(),
    };
    if is_valid {
        return Ok(());
    }
    Err(format!(
        "the path {path:?} of the conversion webhook must start with `/`, and have lower-case DNS names as its parts"
    ))
}

fn review_versions(list: &Json) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in list.as_array().into_iter().flatten() {
        let name = name.as_str().unwrap_or_default();
        if !is_dns_label(name) {
            return Err(format!(
                "{name:?} in `conversionReviewVersions` is not a DNS label"
            ));
        }
        if !seen.insert(name) {
            return Err(format!(
                "{name} is listed twice in `conversionReviewVersions`"
            ));
        }
    }
    if seen.contains("v1") || seen.contains("v1beta1") {
        return Ok(());
    }
    Err("`conversionReviewVersions` must include v1 or v1beta1".to_owned())
}

/// A URL with a scheme and a host, split as Go splits it. URL crates follow browsers, which mend what Go refuses.
pub struct AbsoluteUrl<'a> {
    scheme: &'a str,
    has_user: bool,
    query: &'a str,
    fragment: &'a str,
}

impl<'a> AbsoluteUrl<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (scheme, rest_of_address) = address.split_once("://")?;
        let (authority, path) = rest_of_address
            .split_once('/')
            .unwrap_or((rest_of_address, ""));
        let host = authority.rsplit('@').next()?;
        let is_valid = is_scheme(scheme)
            && is_host(host)
            && has_valid_escapes(path)
            && !rest.contains(|c: char| c.is_ascii_control());
        is_valid.then(|| Self {
            scheme,
            has_user: authority.contains('@'),
            query,
            fragment,
        })
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

/// With its port, if it has one.
fn is_host(text: &str) -> bool {
    let after_address = text.rsplit(']').next().unwrap_or(text);
    let port = after_address.rsplit_once(':').map_or("", |(_, port)| port);
    !text.is_empty()
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && !text.contains([' ', '\\', '^', '`', '{', '|', '}'])
}
