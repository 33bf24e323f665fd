//! Strings worth trying where the classes of a rule are not known. A guess can give a witness, and never a proof.

use crate::apiserver::quantity::{self, BILLION};
use crate::cel::Expr;

/// For any string.
#[rustfmt::skip]
pub const GENERAL: &[&str] = &[
    "a", "b", "", "A", "1", "a.b", "a/b", "a b", "*", "/", "1s", "-1s", "1h", "1970-01-01T00:00:00Z",
    "2999-01-01T00:00:00Z", "10.0.0.1", "https://a.example",
];

#[rustfmt::skip]
const ADDRESSES: &[&str] = &[
    "10.0.0.1", "2001:db8::1", "192.168.0.1", "8.8.8.8", "127.0.0.1", "::1", "0.0.0.0", "169.254.0.1", "224.0.0.1",
    "2001:DB8::1",
];
#[rustfmt::skip]
const RANGES: &[&str] = &[
    "10.0.0.0/8", "2001:db8::/32", "192.168.0.0/24", "10.0.0.1/8", "10.0.0.1/32", "0.0.0.0/0", "::1/128", "127.0.0.0/8",
];
#[rustfmt::skip]
const URLS: &[&str] = &[
    "https://a.example", "http://a.example", "https://a.example/a", "https://a.example:8443", "https://a.example?a=b",
    "ftp://a.example", "/a", "https:///a", "https://10.0.0.1", "https://localhost",
];
#[rustfmt::skip]
const QUANTITIES: &[&str] = &["1", "0", "-1", "500m", "1Ki", "1Mi", "1Gi", "1Ti", "1P", "1n"];
#[rustfmt::skip]
const VERSIONS: &[&str] = &["1.0.0", "0.0.0", "0.1.0", "2.0.0", "99.99.99", "1.0.0-rc.1", "v1.0.0", "1.0"];
#[rustfmt::skip]
const DURATIONS: &[&str] = &["1s", "0s", "1ms", "1m", "1h", "99999h", "-1s", "1500ms"];

/// Two spellings of one value, which a rule finds equal only while it knows the format.
pub fn equal_spellings(format: &str) -> &'static [&'static str] {
    match format {
        "byte" => &["YQ==", "YR=="],
        "date-time" => &["2024-01-02T03:04:05Z", "2024-01-02T04:04:05+01:00"],
        "duration" => &["60s", "1m"],
        _ => &[],
    }
}

/// A valid value of a format that makes a rule end in an error, even in `has()`.
pub fn unreadable(format: &str) -> Option<&'static str> {
    match format {
        "byte" => Some("++//"),
        "date-time" => Some("2024-01-02t03:04:05z"),
        _ => None,
    }
}

/// Strings for a call of one of Kubernetes' libraries: those beside its constants, then those for any call.
pub fn for_call(function: &str, arguments: &[Expr]) -> Vec<String> {
    let usual = match function {
        "ip" | "isIP" | "ip.isCanonical" | "containsIP" => ADDRESSES,
        "cidr" | "isCIDR" | "containsCIDR" => RANGES,
        "url" | "isURL" | "format.uri" => URLS,
        "quantity" | "isQuantity" => QUANTITIES,
        "semver" | "isSemver" => VERSIONS,
        "duration" => DURATIONS,
        _ => &[],
    };
    let mut guesses = match arguments {
        [_, Expr::Text(separator), ..] if function == "split" => around(separator),
        [Expr::Text(constant), ..] => beside_text(function, constant),
        [term, constant] => beside_comparison(term, constant),
        _ => Vec::new(),
    };
    guesses.extend(usual.iter().map(|text| (*text).to_owned()));
    guesses
}

/// Strings of few and of many parts, some of them empty or equal.
fn around(separator: &str) -> Vec<String> {
    let few = [
        &["a", "b"][..],
        &["a", "a"],
        &["a", ""],
        &["", "a"],
        &["a", "", "b"],
        &["a", "b", "c"],
    ];
    let many = [vec!["a"; 12], vec!["a"; 130]];
    let parts = few.into_iter().chain(many.iter().map(Vec::as_slice));
    parts.map(|parts| parts.join(separator)).collect()
}

/// The neighbours of a constant such as `duration('1m')`.
fn beside_text(function: &str, constant: &str) -> Vec<String> {
    match function {
        "duration" => vec![
            constant.to_owned(),
            format!("{constant}1s"),
            format!("{constant}1ms"),
        ],
        "quantity" => {
            let whole = quantity::billionths(constant).unwrap_or(0) / BILLION;
            vec![
                constant.to_owned(),
                (whole + 1).to_string(),
                (whole - 1).to_string(),
            ]
        }
        "semver" => vec![
            constant.to_owned(),
            format!("{constant}-rc.1"),
            format!("{constant}1"),
        ],
        "cidr" => vec![constant.to_owned(), constant.split('/').take(1).collect()],
        _ => Vec::new(),
    }
}

/// Values whose part is the constant that it is compared with, as in `url(self).getScheme() == 'oci'`, or is beside it.
fn beside_comparison(term: &Expr, constant: &Expr) -> Vec<String> {
    let Expr::Call(method, _) = term else {
        return Vec::new();
    };
    let parts: Vec<String> = match constant {
        Expr::List(members) => {
            return members
                .iter()
                .flat_map(|member| beside_comparison(term, member))
                .collect();
        }
        Expr::Text(text) => vec![text.clone()],
        Expr::Int(number) => [0, 1, -1]
            .map(|step| number.saturating_add(step).to_string())
            .into(),
        _ => Vec::new(),
    };
    let (before, after) = match method.as_str() {
        "getScheme" => ("", "://a.example"),
        "getHost" | "getHostname" => ("https://", ""),
        "getPort" => ("https://a.example:", ""),
        "getEscapedPath" => ("https://a.example", ""),
        "prefixLength" => ("0.0.0.0/", ""),
        "major" => ("", ".0.0"),
        "minor" => ("1.", ".0"),
        "patch" => ("1.0.", ""),
        "asInteger" | "int" => ("", ""),
        _ => return Vec::new(),
    };
    parts
        .iter()
        .map(|part| format!("{before}{part}{after}"))
        .collect()
}
