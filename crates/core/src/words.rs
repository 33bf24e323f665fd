//! Small pieces of English that messages share.

/// `1 CRD`, `2 CRDs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > most.saturating_add(1) {
        let rest = items.split_off(most).len();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((last, before)) if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => items.concat(),
    }
}

/// `a, b and c`.
pub fn all_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    some_of(items, usize::MAX)
}

/// `file:line`.
pub fn location(file: &str, line: Option<u32>) -> String {
    line.map_or(file.into(), |line| format!("{file}:{line}"))
}
