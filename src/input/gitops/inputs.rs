//! Whether a version that is filled in later may have changed. It is never worked out.

use std::collections::BTreeSet;

use super::checkout::{Checkout, Checkouts};
use super::pin::PinnedChart;
use super::placeholder;
use crate::model::paths::{base_name, below};
use crate::model::substitution;
use crate::yaml::{Json, Located};

/// Whether a key that the version reads has changed, in a file where that is not some other pin's.
pub fn differ(pin: &PinnedChart, checkouts: &Checkouts, pin_files: &BTreeSet<&str>) -> bool {
    let chains = placeholder::inputs(&pin.chart.version);
    let mut keys = Vec::new();
    if let Some(unwritten) = &pin.chart.unwritten {
        keys.extend(unwritten.keys);
        // A helper may look the version up under the name that it is given.
        keys.extend(placeholder::quoted_words(&unwritten.action));
    }
    // A variable of Flux can be set anywhere.
    let is_variable = substitution::variable(&pin.chart.version).is_some();
    let is_near = |path: &str| {
        let mut places = pin.chart.filled_from.iter();
        places.any(|place| below(path, place).is_some())
    };
    let may_hold_input = |path: &str| {
        let is_of_other_pin =
            path != pin.chart.file && (pin_files.contains(path) || path.ends_with(".lock"));
        is_variable || !is_of_other_pin && is_near(path)
    };
    let differs = |path: &String, chain: &Vec<String>| {
        let is_set_on_a_line =
            matches!(&chain[..], [key] if keyed_lines_differ(checkouts, path, &[key]));
        is_set_on_a_line
            || values_at(&checkouts.old, path, chain) != values_at(&checkouts.new, path, chain)
    };
    let has_new_input = |path: &String| {
        chains.iter().any(|chain| differs(path, chain))
            || !keys.is_empty() && keyed_lines_differ(checkouts, path, &keys)
    };
    let of_chart = Vec::from_iter(chains.iter().filter_map(|chain| key_of_chart(chain)));
    checkouts.changed.iter().any(|path| {
        if base_name(path) == "Chart.yaml" {
            !of_chart.is_empty() && is_near(path) && keyed_lines_differ(checkouts, path, &of_chart)
        } else {
            may_hold_input(path) && has_new_input(path)
        }
    })
}

/// The key of `Chart.yaml` behind `.Chart.Version` or `.Chart.AppVersion`.
fn key_of_chart(chain: &[String]) -> Option<&'static str> {
    match chain.join(".").as_str() {
        "Chart.Version" => Some("version"),
        "Chart.AppVersion" => Some("appVersion"),
        _ => None,
    }
}

/// What a chain of keys leads to, wherever in the file it starts.
fn values_at(checkout: &Checkout, path: &str, chain: &[String]) -> Vec<Json> {
    let documents =
        Located::objects(path, &placeholder::masked(&checkout.text(path))).unwrap_or_default();
    let mut found = Vec::new();
    let mut pending: Vec<&Located> = documents.iter().collect();
    while let Some(here) = pending.pop() {
        let end = chain.iter().fold(here, |parent, key| &parent[key]);
        found.extend((!end.is_null()).then(|| end.to_json()));
        pending.extend(
            here.items()
                .iter()
                .chain(here.entries().map(|(_, value)| value)),
        );
    }
    found
}

/// Whether the lines of a file that set one of `keys` differ. It need not be YAML.
pub fn keyed_lines_differ(checkouts: &Checkouts, path: &str, keys: &[&str]) -> bool {
    let sets_key = |line: &&str| {
        let mut before_signs = line
            .match_indices([':', '='])
            .map(|(at, _)| line[..at].trim_end_matches([' ', '"', '\'']));
        before_signs.any(|before| {
            before
                .rsplit(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
                .next()
                .is_some_and(|key| keys.contains(&key))
        })
    };
    let lines = |checkout: &Checkout| -> Vec<String> {
        checkout
            .text(path)
            .lines()
            .filter(sets_key)
            .map(|line| line.trim().into())
            .collect()
    };
    lines(&checkouts.old) != lines(&checkouts.new)
}
