//! The forms that Kubernetes gives to names.

/// Whether `text` starts and ends with a letter or digit, and has only those and `inner` between.
fn is_word(text: &str, inner: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text.chars().all(|c| is_edge(c) || inner.contains(c))
}

/// A subdomain of RFC 1123, in lower case.
pub fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && !text.contains(char::is_uppercase)
        && text.split('.').all(|part| is_word(part, "-"))
}

/// A label of RFC 1035, in lower case.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(char::is_alphabetic)
        && is_domain(text)
        && !text.contains('.')
}

pub fn is_kind(text: &str) -> bool {
    is_dns_label(&text.to_lowercase())
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= 63 && is_word(text, "-_."))
}

pub fn is_label_key(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, _)) if !is_domain(prefix) => return false,
        Some((_, name)) => name,
        None => text,
    };
    !name.is_empty() && is_label_value(name)
}

pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(&text.to_lowercase())
}
