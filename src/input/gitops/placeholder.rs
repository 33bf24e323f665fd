//! Text that something else fills in later: Flux's variables, the actions of a template, and what SOPS encrypts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `$${NAME}` is Flux's way to write the text itself.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^$])\$\{([A-Za-z_][A-Za-z0-9_]*)[^}]*\}"));
static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{.*?\}\}|\{%.*?%\}|«.*?»"));
static LAST_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?s:.*)\.([A-Za-z_][A-Za-z0-9_]*)"));
static FIRST_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"([A-Za-z_][A-Za-z0-9_]*)"));
static ONLY_MASKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:«[^»\n]*»[ \t]*)+\r?$"));

/// The name of the first of Flux's variables in `text`.
pub fn variable(text: &str) -> Option<&str> {
    Some(VARIABLE.captures(text)?.get(1)?.as_str())
}

/// The key that the first action in `text` most likely reads: `version` for `{{ .Values.app.version | quote }}`.
pub fn action_key(text: &str) -> Option<&str> {
    let action = ACTION.find(text)?.as_str();
    let found = LAST_FIELD
        .captures(action)
        .or_else(|| FIRST_WORD.captures(action));
    Some(
        found
            .and_then(|found| found.get(1))
            .map_or("", |key| key.as_str()),
    )
}

pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}

/// Whether the cluster gets something else than `text`.
pub fn is_unresolved(text: &str) -> bool {
    variable(text).is_some() || action_key(text).is_some() || is_encrypted(text)
}

/// Whether [`masked`] has put a mask into `text`.
pub fn has_mask(text: &str) -> bool {
    text.contains('«')
}

/// A template as YAML, line for line. Each action becomes `«KEY»`, and a line of nothing but actions becomes empty.
pub fn masked(template: &str) -> String {
    let mask = |found: &Captures| {
        let action = &found[0];
        format!(
            "«{}»{}",
            action_key(action).unwrap_or_default(),
            "\n".repeat(action.matches('\n').count())
        )
    };
    ONLY_MASKS
        .replace_all(&ACTION.replace_all(template, mask), "")
        .into_owned()
}

/// Whether a template has a line of nothing but actions, which can add or leave out whole parts.
pub fn has_structural_action(template: &str) -> bool {
    template
        .lines()
        .any(|line| line.trim_start().starts_with("{{"))
}

/// Masked text as users know it.
pub fn unmasked(text: &str) -> String {
    text.replace('«', "{{ .").replace('»', " }}")
}

/// Whether filling in the actions of `template` can give `text`.
pub fn can_become(template: &str, text: &str) -> bool {
    let parts: Vec<String> = ACTION.split(template).map(regex::escape).collect();
    Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_keeps_the_lines_and_the_key() {
        let template = "{{- if .on }}\na: {{ .Values.app.version | quote }}\nb: \"x-{{ env\n\"B\" }}\"\n  {{ end }}\n";
        assert_eq!(masked(template), "\na: «version»\nb: \"x-«env»\n\"\n\n");
    }

    #[test]
    fn a_variable_is_told_from_its_escape() {
        for (text, name) in [
            ("${A}", Some("A")),
            ("x.${A_1:=b}", Some("A_1")),
            ("$${A}", None),
            ("$A", None),
        ] {
            assert_eq!(variable(text), name, "{text}");
        }
    }

    #[test]
    fn an_action_stands_for_any_text() {
        assert!(can_become("apps/{{ path.basename }}", "apps/a"));
        assert!(!can_become("apps/{{ path.basename }}", "base/a"));
        assert!(!can_become("a.b", "axb"));
    }
}
