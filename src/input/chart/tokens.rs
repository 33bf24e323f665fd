//! Tokens such as `${VERSION}` in `Chart.yaml`, which a build replaces before Helm sees the file.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A line whose version, or that of a dependency, is a token. Ranges and mistyped versions are not.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    let marked = r"[[:word:].+-]*(?:[$#%]?\{.*\}|\$\(?[[:word:]]|@[[:word:].-]+@|%[[:word:].-]+%|<[A-Za-z_-]+>|__[[:word:]]+__).*";
    let in_words = r#"v?(?:[A-Z][A-Z_-]{2,}|(?i:placeholder|replace[_-]?me))["']?(?: +#.*)?"#;
    let line = format!(r#"(?mR)^([ -]*version:) +["']?(?:{marked}|{in_words})$"#);
    Regex::new(&line).expect("the pattern is valid")
});
/// A line whose `appVersion` is a token that YAML does not take for text.
static APP_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mR)^(appVersion:) +[{@%].*$").expect("the pattern is valid"));

/// The text of a `Chart.yaml` with the placeholder 0.0.0 for each token. It is borrowed if there is none.
pub fn as_placeholders(text: &str) -> Cow<'_, str> {
    match VERSION.replace_all(text, "$1 0.0.0") {
        Cow::Borrowed(text) => APP_VERSION.replace_all(text, "$1 0.0.0"),
        Cow::Owned(text) => APP_VERSION
            .replace_all(&text, "$1 0.0.0")
            .into_owned()
            .into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_becomes_a_placeholder() {
        for token in [
            "{release}",
            "{{ .Version }}",
            "\"{{VERSION}}\"",
            "${VERSION}",
            "$VERSION",
            "$(VERSION)",
            "v${TAG}",
            "1.0.0-${SHA}",
            "@project.version@",
            "%VERSION%",
            "'#{Version}#'",
            "<version>",
            "__VERSION__",
            "CHART_VERSION # set by CI",
            "replace-me",
        ] {
            let text = format!("name: a\r\nversion: {token}\r\nappVersion: {{app}}\r\n");
            let wanted = "name: a\r\nversion: 0.0.0\r\nappVersion: 0.0.0\r\n";
            assert_eq!(as_placeholders(&text), wanted, "{token}");
        }
    }

    #[test]
    fn anything_else_stays() {
        for value in [
            "1.2.3",
            "1.2.3 # ${VERSION}",
            "1.5-SNAPSHOT",
            "1.2.3.4",
            "banana",
            "'>=1.0.0 <2.0.0'",
            "1.X",
            "'*'",
            "",
        ] {
            let text = format!("version: {value}\nappVersion: LATEST\n");
            assert!(
                matches!(as_placeholders(&text), Cow::Borrowed(_)),
                "{value}"
            );
        }
    }
}
