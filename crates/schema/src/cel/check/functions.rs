//! The functions and type names that a CRD's rules can use, with the price of each function.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::types::{CelType, Constructor};
use crate::apiserver::Feature;

/// How the cost of a call is worked out. `call_cost` has the formulas.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Price {
    Fixed(u64),
    Conditional,
    Equality,
    ScanSmaller,
    Concatenate,
    Append,
    IndexList,
    IndexMap,
    InList,
    Same,
    /// Reads the argument at this position.
    Scan(usize),
    ScanTwice,
    /// Reads the first argument, and gives a result that is no larger.
    Copy,
    ToBytes,
    Quote,
    Contains,
    Match,
    Find,
    Replace,
    Split,
    Join,
    EachItem,
    /// Compares each item of one list with each of another, this many times.
    Pairs(u64),
    /// A fixed cost, and a scan of the second argument.
    ParseAnd(u64),
    Validate,
    Slice,
    Flatten,
    Range,
    Reverse,
    /// Compares the items of the last argument with each other.
    Sort {
        by_text: bool,
    },
}

#[derive(Debug)]
pub struct Overload {
    /// Whether it is called on its first parameter, as in `a.f(b)`.
    pub is_method: bool,
    /// These and the result may hold the variables 0 and 1.
    pub parameters: Vec<CelType<'static>>,
    pub result: CelType<'static>,
    pub price: Price,
    /// `None` if every server with CEL has it.
    pub feature: Option<Feature>,
}

/// Names, signatures, and the price of each combination of the two.
///
/// Signatures are separated by `;`. One that starts with `.` is a method. `A` and `B` are any types. `N` is each
/// number type in turn, and `C` each type that has an order and a fixed size.
type Declaration = (&'static str, &'static str, Price);

const CALL: Price = Price::Fixed(1);
const ORDERINGS: &str = "_<_ _<=_ _>_ _>=_";

#[rustfmt::skip]
const BASE: &[Declaration] = &[
    ("_?_:_", "bool A A -> A", Price::Conditional),
    ("_&&_ _||_", "bool bool -> bool", Price::Fixed(0)),
    ("!_ @not_strictly_false", "bool -> bool", CALL),
    ("_==_", "A A -> bool", Price::Equality),
    ("_!=_", "A A -> bool", Price::ScanSmaller),
    (ORDERINGS, "C C -> bool", CALL),
    (ORDERINGS, "string string -> bool; bytes bytes -> bool", Price::ScanSmaller),
    ("_+_", "bytes bytes -> bytes; string string -> string", Price::Concatenate),
    ("_+_ _-_ _*_ _/_", "N N -> N", CALL),
    ("_+_ _-_", "duration duration -> duration; timestamp duration -> timestamp", CALL),
    ("_+_", "duration timestamp -> timestamp", CALL),
    ("_+_", "list(A) list(A) -> list(A)", Price::Append),
    ("_-_", "timestamp timestamp -> duration", CALL),
    ("_%_", "int int -> int; uint uint -> uint", CALL),
    ("-_", "double -> double; int -> int", CALL),
    ("_[_]", "list(A) int -> A", Price::IndexList),
    ("_[_]", "map(A,B) A -> B", Price::IndexMap),
    ("@in", "A list(A) -> bool", Price::InList),
    ("@in", "A map(A,B) -> bool", CALL),
    ("size", "bytes -> int; list(A) -> int; map(A,B) -> int; string -> int", CALL),
    ("size", ".bytes -> int; .list(A) -> int; .map(A,B) -> int; .string -> int", CALL),

    ("type", "A -> type(A)", CALL),
    ("dyn", "A -> dyn", Price::Same),
    ("bool", "bool -> bool; string -> bool", CALL),
    ("bytes", "bytes -> bytes", CALL),
    ("bytes", "string -> bytes", Price::ToBytes),
    ("double", "N -> double; string -> double", CALL),
    ("int", "N -> int; string -> int; duration -> int; timestamp -> int", CALL),
    ("uint", "N -> uint; string -> uint", CALL),
    ("string", "string -> string; C -> string", CALL),
    ("string", "bytes -> string", Price::Copy),
    ("duration", "duration -> duration; int -> duration; string -> duration", CALL),
    ("timestamp", "timestamp -> timestamp; int -> timestamp; string -> timestamp", CALL),

    ("getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek", ".timestamp -> int; .timestamp string -> int", CALL),
    ("getHours getMinutes getSeconds getMilliseconds", ".timestamp -> int; .timestamp string -> int; .duration -> int", CALL),

    ("contains", ".string string -> bool", Price::Contains),
    ("startsWith endsWith", ".string string -> bool", Price::Scan(1)),
    ("matches", ".string string -> bool", Price::Match),
    ("find", ".string string -> string", Price::Find),
    ("findAll", ".string string -> list(string); .string string int -> list(string)", Price::Find),
    ("charAt", ".string int -> string", CALL),
    ("lowerAscii upperAscii trim", ".string -> string", Price::Copy),
    ("substring", ".string int -> string; .string int int -> string", Price::Copy),
    ("replace", ".string string string -> string; .string string string int -> string", Price::Replace),
    ("split", ".string string -> list(string); .string string int -> list(string)", Price::Split),
    ("join", ".list(string) -> string; .list(string) string -> string", Price::Join),

    ("indexOf lastIndexOf", ".list(A) A -> int; .string string -> int; .string string int -> int", Price::EachItem),
    ("isSorted", ".list(C) -> bool; .list(string) -> bool; .list(bytes) -> bool", Price::EachItem),
    ("min max", ".list(C) -> C; .list(string) -> string; .list(bytes) -> bytes", Price::EachItem),
    ("sum", ".list(N) -> N; .list(duration) -> duration", Price::EachItem),

    ("url", "string -> url", Price::Copy),
    ("isURL", "string -> bool", CALL),
    ("getScheme getHost getHostname getPort getEscapedPath", ".url -> string", CALL),
    ("getQuery", ".url -> map(string,list(string))", CALL),
];

#[rustfmt::skip]
const LIBRARIES: &[(Feature, &[Declaration])] = &[
    (Feature::GlobalMatches, &[
        ("matches", "string string -> bool", CALL),
    ]),
    (Feature::MixedComparison, &[
        (ORDERINGS, "int double -> bool; int uint -> bool; uint double -> bool", CALL),
        (ORDERINGS, "double int -> bool; uint int -> bool; double uint -> bool", CALL),
    ]),
    (Feature::Optionals, &[
        ("optional.of optional.ofNonZeroValue", "A -> optional(A)", CALL),
        ("optional.none", "-> optional(A)", CALL),
        ("value", ".optional(A) -> A", CALL),
        ("hasValue", ".optional(A) -> bool", CALL),
        ("or", ".optional(A) optional(A) -> optional(A)", CALL),
        ("orValue", ".optional(A) A -> A", CALL),
        ("_[?_]", "list(A) int -> optional(A); map(A,B) A -> optional(B)", CALL),
        ("_[?_] _[_]", "optional(list(A)) int -> optional(A); optional(map(A,B)) A -> optional(B)", CALL),
    ]),
    (Feature::FirstAndLast, &[
        ("first last", ".list(A) -> optional(A)", CALL),
        ("optional.unwrap", "list(optional(A)) -> list(A)", CALL),
        ("unwrapOpt", ".list(optional(A)) -> list(A)", CALL),
    ]),
    (Feature::Quantities, &[
        ("quantity", "string -> quantity", Price::Scan(0)),
        ("isQuantity", "string -> bool", Price::Scan(0)),
        ("sign", "quantity -> int", CALL),
        ("isGreaterThan isLessThan", ".quantity quantity -> bool", CALL),
        ("compareTo", ".quantity quantity -> int", CALL),
        ("asApproximateFloat", ".quantity -> double", CALL),
        ("asInteger", ".quantity -> int", CALL),
        ("isInteger", ".quantity -> bool", CALL),
        ("add sub", ".quantity quantity -> quantity; .quantity int -> quantity", CALL),
    ]),
    (Feature::Sets, &[
        ("sets.contains sets.intersects", "list(A) list(A) -> bool", Price::Pairs(1)),
        ("sets.equivalent", "list(A) list(A) -> bool", Price::Pairs(2)),
    ]),
    (Feature::StringFormat, &[
        ("format", ".string list(dyn) -> string", Price::Scan(0)),
        ("strings.quote", "string -> string", Price::Quote),
    ]),
    (Feature::Addresses, &[
        ("ip", "string -> ip", Price::Scan(0)),
        ("cidr", "string -> cidr", Price::Scan(0)),
        ("isIP isCIDR", "string -> bool", Price::Scan(0)),
        ("ip.isCanonical", "string -> bool", Price::ScanTwice),
        ("string", "ip -> string; cidr -> string", CALL),
        ("family", ".ip -> int", CALL),
        ("isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast", ".ip -> bool", CALL),
        ("ip", ".cidr -> ip", CALL),
        ("prefixLength", ".cidr -> int", CALL),
        ("masked", ".cidr -> cidr", CALL),
        ("containsIP", ".cidr ip -> bool", Price::Fixed(4)),
        ("containsIP", ".cidr string -> bool", Price::ParseAnd(4)),
        ("containsCIDR", ".cidr cidr -> bool", Price::Fixed(7)),
        ("containsCIDR", ".cidr string -> bool", Price::ParseAnd(7)),
    ]),
    (Feature::NamedFormats, &[
        ("format.dns1123Label format.dns1123Subdomain format.dns1035Label format.qualifiedName", "-> format", CALL),
        ("format.dns1123LabelPrefix format.dns1123SubdomainPrefix format.dns1035LabelPrefix", "-> format", CALL),
        ("format.labelValue format.uri format.uuid format.byte format.date format.datetime", "-> format", CALL),
        ("format.named", "string -> optional(format)", CALL),
        ("validate", ".format string -> optional(list(string))", Price::Validate),
    ]),
    (Feature::TwoVariableMacros, &[
        ("@insert", "map(A,B) A B -> map(A,B); map(A,B) map(A,B) -> map(A,B)", CALL),
    ]),
    (Feature::Semver, &[
        ("semver", "string -> semver; string bool -> semver", Price::Scan(0)),
        ("isSemver", "string -> bool; string bool -> bool", Price::Scan(0)),
        ("isGreaterThan isLessThan", ".semver semver -> bool", CALL),
        ("compareTo", ".semver semver -> int", CALL),
        ("major minor patch", ".semver -> int", CALL),
    ]),
    (Feature::Includes, &[
        ("includes", ".A B -> bool", Price::EachItem),
    ]),
    (Feature::ListExtension, &[
        ("slice", ".list(A) int int -> list(A)", Price::Slice),
        ("flatten", ".list(list(A)) -> list(A); .list(dyn) int -> list(dyn)", Price::Flatten),
        ("lists.range", "int -> list(int)", Price::Range),
        ("reverse", ".list(A) -> list(A)", Price::Reverse),
        ("distinct", ".list(A) -> list(A)", Price::Sort { by_text: false }),
        ("sort", ".list(C) -> list(C)", Price::Sort { by_text: false }),
        ("sort", ".list(string) -> list(string); .list(bytes) -> list(bytes)", Price::Sort { by_text: true }),
        ("@sortBy", ".list(A) list(C) -> list(A)", Price::Sort { by_text: false }),
        ("@sortBy", ".list(A) list(string) -> list(A); .list(A) list(bytes) -> list(A)", Price::Sort { by_text: true }),
    ]),
];

pub static FUNCTIONS: LazyLock<BTreeMap<&str, Vec<Overload>>> = LazyLock::new(|| {
    let libraries = LIBRARIES
        .iter()
        .map(|(feature, declarations)| (Some(*feature), *declarations));
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for (feature, declarations) in [(None, BASE)].into_iter().chain(libraries) {
        for (names, signatures, price) in declarations {
            for signature in signatures.split("; ").flat_map(spelled_out) {
                for name in names.split(' ') {
                    functions
                        .entry(name)
                        .or_default()
                        .push(overload(&signature, *price, feature));
                }
            }
        }
    }
    functions
});

fn spelled_out(signature: &str) -> Vec<String> {
    let (letter, types) = if signature.contains('N') {
        ("N", "int uint double")
    } else if signature.contains('C') {
        ("C", "int uint double bool duration timestamp")
    } else {
        return vec![signature.to_owned()];
    };
    types
        .split(' ')
        .map(|name| signature.replace(letter, name))
        .collect()
}

fn overload(signature: &str, price: Price, feature: Option<Feature>) -> Overload {
    let (parameters, result) = signature
        .split_once("-> ")
        .expect("a signature has an arrow");
    Overload {
        is_method: parameters.starts_with('.'),
        parameters: parameters
            .trim_start_matches('.')
            .split_whitespace()
            .map(declared)
            .collect(),
        result: declared(result),
        price,
        feature,
    }
}

/// Reads a type of the tables above.
fn declared(text: &str) -> CelType<'static> {
    let generic = text.strip_suffix(')').and_then(|text| text.split_once('('));
    match generic {
        Some(("list", items)) => CelType::list(declared(items)),
        Some(("optional", inner)) => CelType::optional(declared(inner)),
        Some(("type", inner)) => CelType::Generic(Constructor::Type, vec![declared(inner)]),
        Some((_, pair)) => {
            let (keys, values) = pair.split_once(',').expect("a map has two parameters");
            CelType::map(declared(keys), declared(values))
        }
        None => match text {
            "A" => CelType::Variable(0),
            "B" => CelType::Variable(1),
            "dyn" => CelType::Dyn,
            "null" => CelType::Null,
            "bool" => CelType::Bool,
            "int" => CelType::Int,
            "uint" => CelType::Uint,
            "double" => CelType::Double,
            "string" => CelType::String,
            "bytes" => CelType::Bytes,
            "duration" => CelType::Duration,
            "timestamp" => CelType::Timestamp,
            _ => {
                let mut names = ["url", "quantity", "ip", "cidr", "format", "semver"].into_iter();
                CelType::Library(
                    names
                        .find(|name| *name == text)
                        .expect("a declared type is known"),
                )
            }
        },
    }
}

/// The type of a name that stands for a type, and the feature that brings it.
pub fn type_name(name: &str) -> Option<(CelType<'static>, Option<Feature>)> {
    let (named, feature) = match name {
        "bool" | "int" | "uint" | "double" | "string" | "bytes" => (name, None),
        "google.protobuf.Duration" => ("duration", None),
        "google.protobuf.Timestamp" => ("timestamp", None),
        "null_type" => ("null", None),
        "list" => ("list(dyn)", None),
        "map" => ("map(dyn,dyn)", None),
        "type" => ("type(dyn)", None),
        "optional_type" => ("optional(dyn)", Some(Feature::Optionals)),
        "net.IP" => ("ip", Some(Feature::Addresses)),
        "net.CIDR" => ("cidr", Some(Feature::Addresses)),
        _ => return None,
    };
    Some((
        CelType::Generic(Constructor::Type, vec![declared(named)]),
        feature,
    ))
}
