//! The conditions around the whole of a template. Turning off a switch that only they ask for yields nothing new.

use super::gates;
use super::scan::{Scan, Template};
use super::template::{self, Action};
use crate::model::chart::Setting;

/// Whether a template surely renders no document with `setting` that it does not render without it.
pub fn can_only_drop(setting: &Setting, template: &Template, scan: &Scan) -> bool {
    let turns_off = *setting == Setting::new(&setting.key, false);
    if !turns_off || !template.subchart.enabled || template.traits.runs_unknown_text {
        return false;
    }
    let key = setting
        .key
        .strip_prefix(&template.subchart.prefix)
        .unwrap_or(&setting.key);
    let names = template.traits.includes.iter();
    let helpers = names.filter_map(|name| scan.define(name));
    let mut in_helpers = helpers.flat_map(|helper| template::actions(&helper.text));
    only_wrappers_ask_for(key, &template.text.text)
        && !in_helpers.any(|action| may_depend_on(key, action.code))
}

fn only_wrappers_ask_for(key: &str, text: &str) -> bool {
    let actions = template::actions(text);
    let wrappers = wrappers(text, &actions);
    actions.iter().enumerate().all(|(place, action)| {
        if wrappers.contains(&place) {
            !other_operands(action.code, key)
                .iter()
                .any(|code| may_depend_on(key, code))
        } else {
            // With these, one round of a loop can change the next.
            let carries_over = action.keyword() == "break"
                || (action.is_assignment() && !action.code.contains(":="));
            !carries_over && !may_depend_on(key, action.code)
        }
    })
}

/// The places in `actions` of each `if` that has no `else` and holds all that the template prints.
fn wrappers(text: &str, actions: &[Action]) -> Vec<usize> {
    let mut leading = 0;
    let mut body_start = 0;
    for action in actions {
        let prints_nothing = matches!(action.keyword(), "if" | "with" | "range")
            || action.is_assignment()
            || action.code.is_empty();
        if !prints_nothing || !text[body_start..action.span.start].trim().is_empty() {
            break;
        }
        leading += 1;
        body_start = action.span.end;
    }
    // Unless each round of a loop is a document, to leave one out changes a document.
    let has_loop = actions[..leading]
        .iter()
        .any(|action| action.keyword() == "range");
    if has_loop && !text[body_start..].trim_start().starts_with("---") {
        return Vec::new();
    }

    let mut trailing = actions.len();
    let mut body_end = text.len();
    for action in actions.iter().rev() {
        if action.keyword() != "end" || !text[action.span.end..body_end].trim().is_empty() {
            break;
        }
        trailing -= 1;
        body_end = action.span.start;
    }

    // What is still open after the body, each with whether it has an `else`.
    let mut open = Vec::new();
    for (place, action) in actions[..trailing].iter().enumerate() {
        match (action.keyword(), open.last_mut()) {
            ("else", Some((_, has_else))) => *has_else = true,
            ("end", _) => open.truncate(open.len().saturating_sub(1)),
            _ if action.opens_block() => open.push((place, false)),
            _ => {}
        }
    }
    let places = open
        .into_iter()
        .filter(|(_, has_else)| !has_else)
        .map(|(place, _)| place);
    places
        .filter(|place| *place < leading && actions[*place].keyword() == "if")
        .collect()
}

/// The parts of an `if` but those in which `key` can only help to make it true.
fn other_operands<'a>(code: &'a str, key: &str) -> Vec<&'a str> {
    let mut operands = match template::operands(code).as_deref() {
        Some(["if", "and" | "or", operands @ ..]) => operands.to_vec(),
        Some(["if", only]) => vec![*only],
        _ => return vec![code],
    };
    operands
        .retain(|operand| operand.trim_start_matches('$').strip_prefix(".Values.") != Some(key));
    operands
}

/// Whether code names `key` or a mapping above it, or may change a mapping that other code reads.
fn may_depend_on(key: &str, code: &str) -> bool {
    let mut after_values = code.split("Values").skip(1);
    let holds_key = |path: &String| key == path || key.starts_with(&format!("{path}."));
    after_values.any(|rest| !rest.starts_with('.'))
        || code.contains("Subcharts")
        || gates::keys(code).iter().any(holds_key)
        || [
            "set",
            "unset",
            "merge",
            "mergeOverwrite",
            "mustMerge",
            "mustMergeOverwrite",
        ]
        .iter()
        .any(|function| template::calls(code, function))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_switch_only_drops_documents_if_it_is_asked_for_around_all_of_them_and_nowhere_else() {
        // `<a>` stands for `{{a}}`, and `K` for the switch.
        for (only_drops, text) in [
            (true, "<if K>a<end>"),
            (
                true,
                "</* c */>\n<if and K (not .Values.b)>a<if .Values.c>b<else>c<end><end>\n",
            ),
            (
                true,
                "<if .Values.b><$x := 1><range $f := $x><if or (not $f) $K>\n---\na<end><end><end>",
            ),
            (false, "<range .Values.b><if K>a<end><end>"),
            (false, "<range .Values.b><if K>---\na<break><end><end>"),
            (
                false,
                "<$x := 1><range .Values.b><if K>---\n<$x><$x = 2><end><end>",
            ),
            (false, "<if K>a<else>b<end>"),
            (false, "<if K>a<end>b"),
            (false, "a<if K>b<end>"),
            (false, "<if K>a<end><if .Values.b>b<end>"),
            (false, "<if not K>a<end>"),
            (false, "<if and .Values.b (not K)>a<end>"),
            (false, "<if and K .Values.b | not>a<end>"),
            (false, "<if eq K false>a<end>"),
            (false, "<if or K .Values.b>a: <K><end>"),
            (false, "<if or K .Values.b><toYaml .Values.crds><end>"),
            (false, "<if or K .Values.b><index .Values \"crds\"><end>"),
            (false, "<$x := K><if or K .Values.b><$x><end>"),
        ] {
            let text = text
                .replace('<', "{{")
                .replace('>', "}}")
                .replace('K', ".Values.crds.on");
            assert_eq!(
                super::only_wrappers_ask_for("crds.on", &text),
                only_drops,
                "{text}"
            );
        }
    }
}
