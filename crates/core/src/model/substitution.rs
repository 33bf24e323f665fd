//! Text that the cluster gets in another form: Flux's variables, and what SOPS encrypts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// `$${NAME}` is Flux's way to write the text itself.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^$])\$\{([A-Za-z_][A-Za-z0-9_]*)[^}]*\}").expect("the pattern is valid")
});

/// The name of the first of Flux's variables in `text`.
pub fn variable(text: &str) -> Option<&str> {
    Some(VARIABLE.captures(text)?.get(1)?.as_str())
}

/// `text` with each variable that `value_of` knows filled in. One with a function of its value stays.
pub fn substituted<'v>(text: &str, value_of: impl Fn(&str) -> Option<&'v str>) -> String {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\$|\$\{([A-Za-z_][A-Za-z0-9_]*)(?::?[=-][^}]*)?\}")
            .expect("the pattern is valid")
    });
    let filled = |found: &Captures| {
        let value = found.get(1).and_then(|name| value_of(name.as_str()));
        value
            .filter(|it| !it.is_empty())
            .unwrap_or(&found[0])
            .to_owned()
    };
    PLAIN.replace_all(text, filled).into_owned()
}

/// The names of all of Flux's variables in `text`.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("${")
        .filter_map(|(at, _)| variable(&text[at..]))
}

pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}

/// Whether the cluster gets something else than this value of a manifest. An action there, as in an alert, is plain text.
pub fn is_substituted(text: &str) -> bool {
    variable(text).is_some() || is_encrypted(text)
}
