//! The string formats that the server validates. Where its parser has corners that are not copied, the answer is `None`.

use std::net::Ipv6Addr;

use super::pattern;

/// A `format` of strings that the server validates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    BsonObjectId,
    Byte,
    Cidr,
    CreditCard,
    Date,
    DateTime,
    Duration,
    Email,
    HexColor,
    Hostname,
    Ipv4,
    Ipv6,
    Isbn,
    Isbn10,
    Isbn13,
    LongName,
    Mac,
    RgbColor,
    ShortName,
    Ssn,
    Uri,
    Uuid,
    Uuid3,
    Uuid4,
    Uuid5,
}

const UUID3: &str = "00000000-0000-3000-8000-000000000000";
const UUID4: &str = "00000000-0000-4000-8000-000000000000";
const UUID5: &str = "00000000-0000-5000-8000-000000000000";

/// Each format, its name without dashes, and valid values, the plainest first.
pub const FORMATS: [(Format, &str, &[&str]); 25] = [
    (
        Format::BsonObjectId,
        "bsonobjectid",
        &["0123456789abcdef01234567"],
    ),
    (Format::Byte, "byte", &["YQ==", "YWJj", "YWJjZGVmZ2hpams="]),
    (
        Format::Cidr,
        "cidr",
        &["10.0.0.0/8", "::/0", "192.168.100.100/32", "2001:db8::/32"],
    ),
    (
        Format::CreditCard,
        "creditcard",
        &["4111111111111111", "4111 1111 1111 1111"],
    ),
    (Format::Date, "date", &["2024-01-02", "1970-01-01"]),
    (
        Format::DateTime,
        "datetime",
        &[
            "2024-01-02T03:04:05Z",
            "1970-01-01T00:00:00Z",
            "2024-01-02T03:04:05.678+01:00",
        ],
    ),
    (
        Format::Duration,
        "duration",
        &["1s", "0", "1h", "1h30m", "1.5s", "100ms", "1d", "3 weeks"],
    ),
    (
        Format::Email,
        "email",
        &["a@example.com", "a@b", "A <a@example.com>"],
    ),
    (Format::HexColor, "hexcolor", &["#ffffff", "fff"]),
    (
        Format::Hostname,
        "hostname",
        &["example.com", "a", "A.example.com"],
    ),
    (
        Format::Ipv4,
        "ipv4",
        &["10.0.0.1", "1.1.1.1", "192.168.100.100", "::ffff:1.2.3.4"],
    ),
    (
        Format::Ipv6,
        "ipv6",
        &[
            "::1",
            "::",
            "2001:db8::1",
            "2001:0db8:0000:0000:0000:0000:0000:0001",
        ],
    ),
    (Format::Isbn, "isbn", &["0306406152", "9780306406157"]),
    (Format::Isbn10, "isbn10", &["0306406152", "0-306-40615-2"]),
    (
        Format::Isbn13,
        "isbn13",
        &["9780306406157", "978-0-306-40615-7"],
    ),
    (Format::LongName, "k8slongname", &["a", "a.b"]),
    (Format::Mac, "mac", &["00:11:22:33:44:55", "0011.2233.4455"]),
    (
        Format::RgbColor,
        "rgbcolor",
        &["rgb(0,0,0)", "rgb(255, 255, 255)"],
    ),
    (Format::ShortName, "k8sshortname", &["a", "a-b"]),
    (Format::Ssn, "ssn", &["000-00-0000", "000 00 0000"]),
    (
        Format::Uri,
        "uri",
        &[
            "https://example.com",
            "/",
            "/a",
            "a:b",
            "http://example.com:8080/a?b=c",
        ],
    ),
    (
        Format::Uuid,
        "uuid",
        &[
            "00000000-0000-0000-0000-000000000000",
            UUID4,
            "0123456789ABCDEF0123456789ABCDEF",
        ],
    ),
    (Format::Uuid3, "uuid3", &[UUID3]),
    (Format::Uuid4, "uuid4", &[UUID4]),
    (Format::Uuid5, "uuid5", &[UUID5]),
];

const CLOCK: &str = r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$";
const DNS_LABELS: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
const DURATION_WORDS: &str =
    r"\d\s*(?i:(ns|us|ms|s|m|h|hr|d|w|wk)($|[^a-z])|nano|micro|milli|sec|min|hour|day|week)";
pub(crate) const GO_DURATION: &str = r"^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|ms|s|m|h))+)$";
const HOSTNAME: &str = r"^([[:alnum:]$+<=>^`|~]-?[[:alnum:]$+<=>^`|~]*|([[:alnum:]$+<=>^`|~]([-[:alnum:]$+<=>^`|~]*[[:alnum:]$+<=>^`|~])?\.)+[a-zA-Z]{2,})$";
const MAC: &str = r"(?i)^([0-9a-f]{2}(:[0-9a-f]{2}){5}|[0-9a-f]{2}(-[0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2})$";
const PLAIN_EMAIL: &str = r"^([-+\w]+(\.[-+\w]+)*@[-\w]+(\.[-\w]+)*|\w+ <\w+@\w+(\.\w+)*>)$";
const PLAIN_URI: &str = r"^([a-zA-Z][-+.a-zA-Z0-9]*:(//[-.a-zA-Z0-9]*(:\d*)?([/?][!-$&-~]*)?|\w[!-$&-~]*)?|/[!-$&-~]*)$";

impl Format {
    /// `None` for a name that the server ignores on strings.
    pub fn named(name: &str) -> Option<Self> {
        let letters = || name.bytes().filter(|byte| *byte != b'-');
        FORMATS
            .iter()
            .find(|(_, known, _)| letters().eq(known.bytes()))
            .map(|(format, ..)| *format)
    }

    /// Some strings that have it.
    pub fn samples(self) -> &'static [&'static str] {
        FORMATS
            .iter()
            .find(|(format, ..)| *format == self)
            .map_or(&[], |(.., samples)| samples)
    }

    /// Whether Kubernetes ignores the format before 1.35.
    pub(crate) fn is_recent(self) -> bool {
        matches!(self, Self::ShortName | Self::LongName)
    }

    /// Whether every value of this format is one of `other`.
    pub(crate) fn implies(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::Uuid3 | Self::Uuid4 | Self::Uuid5, Self::Uuid)
                    | (Self::Isbn10 | Self::Isbn13, Self::Isbn)
                    | (Self::ShortName, Self::LongName)
            )
    }

    /// A pattern that matches exactly the values of the format.
    pub(crate) fn pattern(self) -> Option<&'static str> {
        Some(match self {
            Self::BsonObjectId => "^[[:xdigit:]]{24}$",
            Self::Byte => "^([[:alnum:]+/]{4})*[[:alnum:]+/]{2}(==|[[:alnum:]+/][[:alnum:]+/=])$",
            Self::HexColor => "^#?([[:xdigit:]]{3}){1,2}$",
            Self::RgbColor => {
                r"^rgb\((\s*([1-9]?\d|1\d\d|2[0-4]\d|25[0-5])\s*,){2}\s*([1-9]?\d|1\d\d|2[0-4]\d|25[0-5])\s*\)$"
            }
            Self::ShortName => "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$",
            Self::Ssn => r"^\d{3}[- ]\d{2}[- ]\d{4}$",
            Self::Uuid => "(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$",
            Self::Uuid3 => {
                "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?3[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}$"
            }
            Self::Uuid4 => {
                "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$"
            }
            Self::Uuid5 => {
                "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?5[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$"
            }
            _ => return None,
        })
    }

    pub(crate) fn accepts(self, text: &str) -> Option<bool> {
        let is = |source| pattern::get(source).matches(text) == Some(true);
        let digits = || text.bytes().filter(u8::is_ascii_digit).count();
        match self {
            Self::Cidr => text
                .split_once('/')
                .map_or(Some(false), |(address, bits)| is_cidr(address, bits)),
            Self::CreditCard => decide(self.samples().contains(&text), digits() < 13),
            Self::Date => Some(days_since_epoch(text).is_some()),
            Self::DateTime => Some(is_date_time(text)),
            Self::Duration if !text.is_ascii() || digits() > 15 => decide(false, digits() == 0),
            Self::Duration => Some(is(GO_DURATION) || is(DURATION_WORDS)),
            Self::Email => decide(is(PLAIN_EMAIL), !text.contains('@')),
            Self::Hostname if !text.is_ascii() => None,
            Self::Hostname => Some(
                text.len() <= 255 && text.split('.').all(|label| label.len() <= 63) && is(HOSTNAME),
            ),
            Self::Ipv4 if !text.contains('.') => Some(false),
            Self::Ipv4 if !text.contains(':') => Some(is_sloppy_ipv4(text)),
            Self::Ipv4 => is_sloppy_ipv6(text),
            Self::Ipv6 => Some(text.parse::<Ipv6Addr>().is_ok()),
            Self::Isbn => Some(is_isbn(text, 10) || is_isbn(text, 13)),
            Self::Isbn10 => Some(is_isbn(text, 10)),
            Self::Isbn13 => Some(is_isbn(text, 13)),
            Self::LongName => Some(text.len() <= 253 && is(DNS_LABELS)),
            Self::Mac => decide(is(MAC), text.len() < 12 || !is("^[-:.[:xdigit:]]*$")),
            Self::Uri => decide(is(PLAIN_URI), !is(r"^([a-zA-Z][-+.a-zA-Z0-9]*:|/|\*$)")),
            _ => self.pattern().map(is),
        }
    }
}

/// The answer for a format whose parser is copied only in part.
fn decide(surely_valid: bool, surely_invalid: bool) -> Option<bool> {
    if surely_valid {
        Some(true)
    } else if surely_invalid {
        Some(false)
    } else {
        None
    }
}

fn decimal(text: &str) -> Option<u32> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

/// The server's older parser allows leading zeros.
fn is_sloppy_ipv4(text: &str) -> bool {
    text.split('.').count() == 4
        && text
            .split('.')
            .all(|part| decimal(part).is_some_and(|byte| byte <= 255))
}

fn is_sloppy_ipv6(text: &str) -> Option<bool> {
    let is_valid = text.parse::<Ipv6Addr>().is_ok();
    (is_valid || !text.contains('0')).then_some(is_valid)
}

/// Whether each `%` in a URL has two hexadecimal digits after it.
pub(crate) fn has_valid_escapes(text: &str) -> bool {
    let is_hex = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    text.split('%')
        .skip(1)
        .all(|after| after.get(..2).is_some_and(is_hex))
}

fn is_cidr(address: &str, bits: &str) -> Option<bool> {
    match decimal(bits) {
        Some(..=128) if address.contains(':') => is_sloppy_ipv6(address),
        Some(..=32) => Some(is_sloppy_ipv4(address)),
        _ => Some(false),
    }
}

fn is_isbn(text: &str, length: usize) -> bool {
    let symbols: Vec<char> = text
        .chars()
        .filter(|c| *c != '-' && !c.is_ascii_whitespace())
        .collect();
    let weighted =
        symbols
            .iter()
            .zip(0u32..)
            .map(|(symbol, index)| match (length, symbol, index) {
                (10, 'X', 9) => Some(100),
                (10, ..) => Some(symbol.to_digit(10)? * (index + 1)),
                _ => Some(symbol.to_digit(10)? * (1 + index % 2 * 2)),
            });
    let modulus = if length == 10 { 11 } else { 10 };
    symbols.len() == length
        && weighted
            .sum::<Option<u32>>()
            .is_some_and(|sum| sum % modulus == 0)
}

fn is_date_time(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut parts = text.split('t');
    parts.next().and_then(days_since_epoch).is_some()
        && parts
            .next()
            .is_some_and(|clock| pattern::get(CLOCK).matches(clock) == Some(true))
}

/// Reads `YYYY-MM-DD`.
pub(crate) fn days_since_epoch(date: &str) -> Option<i64> {
    let mut parts = date.split('-');
    let mut part = |width| {
        parts
            .next()
            .filter(|part| part.len() == width)
            .and_then(decimal)
            .map(i64::from)
    };
    let (year, month, day) = (part(4)?, part(2)?, part(2)?);
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days_in = |month| match month {
        2 => 28 + i64::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    let is_valid =
        date.len() == 10 && (1..=12).contains(&month) && (1..=days_in(month)).contains(&day);
    let days_before =
        |year: i64| year * 365 + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    is_valid.then(|| {
        days_before(year) - days_before(1970) + (1..month).map(days_in).sum::<i64>() + day - 1
    })
}
