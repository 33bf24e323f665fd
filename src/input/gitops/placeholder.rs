//! The actions of a template, and what else is filled into a pin later.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::input::template;
use crate::model::substitution::{is_substituted, variable};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The function with which a template prints lines below the one that it stands in.
const NEW_LINES: &str = "nindent";

/// A statement of Jinja, or a mask.
static OTHER_ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{%.*?%\}|«[0-9a-f]*»"));
static MASK: LazyLock<Regex> = LazyLock::new(|| pattern("«([0-9a-f]*)»"));
/// A string, or a name with its fields.
static OPERAND: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([\w-]+)"|\$?\.?[A-Za-z_][\w.]*"#));
static ONLY_MASKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:«[^»\n]*»[ \t]*)+\r?$"));
static MASKED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(([ -]*)[^\s«]+:) +(«[0-9a-f]*»)\s*$"));

/// Where the actions of `text` are, in order.
fn actions(text: &str) -> Vec<Range<usize>> {
    let of_go = template::actions(text)
        .into_iter()
        .map(|action| action.span);
    let others = OTHER_ACTION.find_iter(text).map(|found| found.range());
    let mut spans: Vec<_> = of_go.chain(others).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|inner, outer| inner.start < outer.end);
    spans
}

/// `text` with what `of_action` makes of each action, and `of_rest` of the text between them.
fn rewritten(text: &str, of_action: fn(&str) -> String, of_rest: fn(&str) -> String) -> String {
    let (mut out, mut read) = (String::new(), 0);
    for span in actions(text) {
        out += &of_rest(&text[read..span.start]);
        read = span.end;
        out += &of_action(&text[span]);
    }
    out + &of_rest(&text[read..])
}

pub fn has_action(text: &str) -> bool {
    !actions(text).is_empty()
}

/// The first action of `template` from the start of `line` on, on one line.
pub fn first_action(template: &str, line: u32) -> Option<String> {
    let lines = template.lines().skip((line as usize).saturating_sub(1));
    let rest = Vec::from_iter(lines.map(str::trim)).join(" ");
    Some(rest[actions(&rest).into_iter().next()?].into())
}

/// The keys that `text` may be filled in from: `[app, version]` for `{{ .Values.app.version | quote }}`.
pub fn inputs(text: &str) -> Vec<Vec<String>> {
    /// What stands before the keys of a values file or a generator.
    const ROOTS: [&str; 5] = ["", "Values", "StateValues", "Environment", "values"];
    let mut chains = Vec::from_iter(variable(text).map(|name| vec![name.to_owned()]));
    let text = unmasked(text);
    for span in actions(&text) {
        for operand in OPERAND.captures_iter(&text[span]) {
            let name = operand.get(1).map_or(&operand[0], |string| string.as_str());
            // `$app.version` is a field of some item, and `$version` is set in the template.
            let fields = name.strip_prefix('$').map_or(name, |rest| {
                rest.split_once('.').map_or(rest, |(_, fields)| fields)
            });
            chains.push(
                fields
                    .split('.')
                    .skip_while(|key| ROOTS.contains(key))
                    .map(Into::into)
                    .collect(),
            );
        }
    }
    chains.retain(|chain| !chain.is_empty());
    chains
}

/// The plain words in quotes: `[chart, widgets]` for `{{ include "a.b" (dict "chart" "widgets") }}`.
pub fn quoted_words(action: &str) -> impl Iterator<Item = &str> {
    let operands = OPERAND.captures_iter(action);
    operands.filter_map(|operand| Some(operand.get(1)?.as_str()))
}

/// Whether this part of a pin is known only later.
pub fn is_unresolved(text: &str) -> bool {
    is_substituted(text) || has_action(text)
}

/// Whether [`masked`] has put a mask into `text`.
pub fn has_mask(text: &str) -> bool {
    MASK.is_match(text)
}

/// A template as YAML, line for line. Each action becomes `«HEX»`, and one that only adds lines is left out.
pub fn masked(template: &str) -> String {
    let mask = |action: &str| {
        let line_breaks = "\n".repeat(action.matches('\n').count());
        format!("«{}»{line_breaks}", hex::encode(action))
    };
    let masked = rewritten(template, mask, str::to_owned);
    without_leading_entries(&ONLY_MASKS.replace_all(&masked, ""))
}

/// In `labels: {{ ... | nindent 4 }}` above more labels, the action prints the first entries and is no value.
fn without_leading_entries(masked: &str) -> String {
    let mut lines = Vec::new();
    let mut next = "";
    for line in masked.split('\n').rev() {
        let key = MASKED_VALUE.captures(line).filter(|found| {
            let below = next.get(found[2].len()..).unwrap_or_default();
            let is_inside = next.starts_with(&" ".repeat(found[2].len()))
                && (below.starts_with(' ') || below.starts_with("- "));
            is_inside && unmasked(&found[3]).contains(NEW_LINES)
        });
        lines.push(key.map_or(line, |found| &line[..found[1].len()]));
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            next = line;
        }
    }
    lines.reverse();
    lines.join("\n")
}

/// Whether a template has actions after its first `lines` that can add or leave out whole parts.
pub fn has_structural_action(template: &str, lines: u32) -> bool {
    let is_end = |line: &str| line.trim_matches(['{', '}', '-', ' ']) == "end";
    let mut rest = template.lines().skip(lines as usize).map(str::trim);
    rest.any(|line| line.starts_with("{{") && !is_end(line) || line.contains(NEW_LINES))
}

/// Masked text as users know it.
pub fn unmasked(text: &str) -> String {
    let action = |mask: &Captures| {
        String::from_utf8_lossy(&hex::decode(&mask[1]).unwrap_or_default()).into_owned()
    };
    MASK.replace_all(text, action).into_owned()
}

/// Whether filling in the actions of `template` can give `text`.
pub fn can_become(template: &str, text: &str) -> bool {
    let pattern = rewritten(template, |_| ".*".into(), regex::escape);
    Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_keeps_the_lines_and_the_action() {
        let masked = masked("{{- if .on }}\na: {{ .b | default \"c\" }}\n  {{ end\n}}\n");
        assert!(!masked.contains(['{', '"']), "{masked}");
        assert_eq!(unmasked(&masked), "\na: {{ .b | default \"c\" }}\n\n\n");
    }

    #[test]
    fn an_action_ends_where_go_ends_it() {
        for action in [
            "{{ print \"}}\" }}",
            "{{/* {{ .b }} */}}",
            "{% if \"{{ b }}\" %}",
            "{{ it's }}",
        ] {
            let text = format!("a: {action}\nb: '{{{{ c }}}}'");
            assert_eq!(first_action(&text, 2).unwrap(), "{{ c }}");
            assert_eq!(text[actions(&text)[0].clone()], *action);
        }
    }

    #[test]
    fn an_action_above_more_entries_is_no_value() {
        for (template, is_kept) in [
            ("a: <x | nindent 2>\n  b: 1\n", false),
            ("a: <x | nindent 2>\r\n<if y>\r\n# c\r\n  b: 1\r\n", false),
            ("- a: <x | nindent 2>\n  - b\n", false),
            ("- a: <x | nindent 4>\n  b: 1\n", true),
            ("- a: <x | nindent 4>\n- b: 1\n", true),
            ("a: <x | nindent 2>\nb: 1\n", true),
            ("a: <x>\n  continued\n", true),
        ] {
            let masked = masked(&template.replace('<', "{{").replace('>', "}}"));
            assert_eq!(has_mask(&masked), is_kept, "{template}");
            assert_eq!(masked.lines().count(), template.lines().count());
            crate::yaml::objects("a.yaml", &masked).unwrap();
        }
    }

    #[test]
    fn an_action_names_its_inputs() {
        for (text, chains) in [
            ("{{ .Values.app.version }}", "app.version"),
            ("{{ $.Values.versions | get \"a-b\" }}", "versions get a-b"),
            ("v{{ $app.tag }}-{{ $v }}", "tag v"),
            ("${PINNED}", "PINNED"),
        ] {
            let found: Vec<String> = inputs(&masked(&format!("a: {text}")))
                .iter()
                .map(|chain| chain.join("."))
                .collect();
            assert_eq!(found.join(" "), chains);
        }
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
