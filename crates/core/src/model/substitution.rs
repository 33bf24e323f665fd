//! Text that the cluster gets in another form: Flux's variables, and what SOPS encrypts.

use std::sync::LazyLock;

use regex::Regex;

/// `$${NAME}` is Flux's way to write the text itself.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^$])\$\{([A-Za-z_][A-Za-z0-9_]*)[^}]*\}").expect("the pattern is valid")
});

/// The name of the first of Flux's variables in `text`.
pub fn variable(text: &str) -> Option<&str> {
    Some(VARIABLE.captures(text)?.get(1)?.as_str())
}

pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}

/// Whether the cluster gets something else than this value of a manifest. An action there, as in an alert, is plain text.
pub fn is_substituted(text: &str) -> bool {
    variable(text).is_some() || is_encrypted(text)
}
