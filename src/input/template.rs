//! Just enough of Go's template syntax to read conditions and to swap a function call. Helm does the rendering.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::model::chart::COMPUTED;

/// How far blocks and parentheses are followed. Deeper ones would take too much stack, or quadratic time.
const DEEPEST: usize = 32;

/// A piece of a template.
#[derive(Debug)]
pub enum Node<'a> {
    Text(&'a str),
    Action(Action<'a>),
    Block(Block<'a>),
}

/// An `if`, `with`, `range`, `define` or `block`, up to its `end`.
#[derive(Debug)]
pub struct Block<'a> {
    pub head: Action<'a>,
    /// Each `else` is an action in it.
    pub body: Vec<Node<'a>>,
    /// Where the body is in the text.
    pub inside: Range<usize>,
}

/// One `{{ … }}`.
#[derive(Debug, Clone)]
pub struct Action<'a> {
    /// With the braces.
    pub span: Range<usize>,
    /// Without braces and trim marks. Empty for a comment.
    pub code: &'a str,
}

impl<'a> Action<'a> {
    pub fn keyword(&self) -> &'a str {
        self.code
            .split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default()
    }

    fn opens_block(&self) -> bool {
        matches!(self.keyword(), "if" | "with" | "range" | "define" | "block")
    }

    pub fn is_condition(&self) -> bool {
        matches!(self.keyword(), "if" | "with")
    }

    /// Whether it stands for some output, and is no comment, no assignment and no part of a block.
    pub fn prints(&self) -> bool {
        let is_of_block = self.opens_block() || matches!(self.keyword(), "else" | "end");
        !is_of_block && !self.code.is_empty() && !self.is_assignment()
    }

    pub fn is_assignment(&self) -> bool {
        self.code.starts_with('$')
            && self
                .code
                .split_whitespace()
                .nth(1)
                .is_some_and(|word| matches!(word, ":=" | "="))
    }
}

/// The text may be a part of a template: a block that is left open ends with it, and a spare `end` is an action.
pub fn parse(text: &str) -> Vec<Node<'_>> {
    parse_body(text, &mut actions(text).into_iter(), 0, 0).0
}

/// The nodes from the offset `read` on, and the span of the `end` that closes them.
fn parse_body<'a>(
    text: &'a str,
    actions: &mut impl Iterator<Item = Action<'a>>,
    mut read: usize,
    depth: usize,
) -> (Vec<Node<'a>>, Range<usize>) {
    let mut nodes = Vec::new();
    while let Some(action) = actions.next() {
        nodes.push(Node::Text(&text[read..action.span.start]));
        read = action.span.end;
        if action.keyword() == "end" && depth > 0 {
            return (nodes, action.span);
        } else if action.opens_block() && depth < DEEPEST {
            let (body, end) = parse_body(text, actions, read, depth + 1);
            nodes.push(Node::Block(Block {
                head: action,
                body,
                inside: read..end.start,
            }));
            read = end.end;
        } else {
            nodes.push(Node::Action(action));
        }
    }
    nodes.push(Node::Text(&text[read..]));
    (nodes, text.len()..text.len())
}

/// The actions that open the blocks around an offset of `text`, the outermost first.
pub fn blocks_around(text: &str, offset: usize) -> Vec<Action<'_>> {
    let mut heads = Vec::new();
    let mut nodes = parse(text).into_iter();
    while let Some(node) = nodes.next() {
        if let Node::Block(block) = node
            && block.inside.contains(&offset)
        {
            heads.push(block.head);
            nodes = block.body.into_iter();
        }
    }
    heads
}

pub fn actions(text: &str) -> Vec<Action<'_>> {
    let (mut actions, mut from) = (Vec::new(), 0);
    static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("{{"));
    while let Some(start) = OPENING
        .find(&text.as_bytes()[from..])
        .map(|offset| from + offset)
    {
        let inside = &text[start + 2..];
        let is_comment = inside
            .trim_start_matches('-')
            .trim_start()
            .starts_with("/*");
        let length = match is_comment {
            true => inside
                .find("*/")
                .and_then(|end| Some(end + inside[end..].find("}}")?)),
            false => outside_strings(inside)
                .find(|&(at, _)| inside[at..].starts_with("}}"))
                .map(|(at, _)| at),
        };
        let Some(length) = length else { break };
        from = start + length + 4;
        let code = if is_comment {
            ""
        } else {
            inside[..length].trim_matches('-').trim()
        };
        actions.push(Action {
            span: start..from,
            code,
        });
    }
    actions
}

/// The characters of `code` that are not in a string, with their offsets.
fn outside_strings(code: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut escaped) = (None, false);
    // Only a raw string spans lines. Elsewhere a lone quote is an apostrophe, in braces that are not Go's.
    let is_closed = |at: usize, quote: char| {
        let mut rest = code[at + 1..].chars();
        quote == '`' || rest.find(|c| *c == quote || *c == '\n') == Some(quote)
    };
    code.char_indices().filter(move |&(at, c)| {
        let was_outside = quote.is_none();
        match quote {
            None if matches!(c, '"' | '`' | '\'') && is_closed(at, c) => quote = Some(c),
            Some(open) if c == open && !escaped => quote = None,
            _ => {}
        }
        escaped = c == '\\' && !escaped && quote != Some('`');
        was_outside
    })
}

/// The first operand of `code`, and what follows it.
fn operand(code: &str) -> Option<(&str, &str)> {
    let code = code.trim_start();
    let mut depth = 0usize;
    let end = outside_strings(code).find(|&(_, c)| {
        let ends = depth == 0 && (c.is_whitespace() || matches!(c, '|' | ')'));
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        ends || depth > DEEPEST
    });
    if depth > DEEPEST {
        return None;
    }
    Some(code.split_at(end.map_or(code.len(), |(at, _)| at)))
        .filter(|(operand, _)| !operand.is_empty())
}

/// The words and the parentheses that `code` consists of. `None` if it has a pipe outside those.
pub fn operands(mut code: &str) -> Option<Vec<&str>> {
    let mut operands = Vec::new();
    while !code.trim().is_empty() {
        let (first, rest) = operand(code)?;
        operands.push(first);
        code = rest;
    }
    Some(operands)
}

/// Where `code` calls a function. A method, written with its dot, may follow anything.
fn call_sites<'a>(code: &'a str, function: &'a str) -> impl Iterator<Item = usize> + 'a {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    outside_strings(code).map(|(at, _)| at).filter(move |&at| {
        code[at..]
            .strip_prefix(function)
            .is_some_and(|rest| !rest.starts_with(in_name))
            && (function.starts_with('.') || !code[..at].ends_with(in_name))
    })
}

pub fn calls(code: &str, function: &str) -> bool {
    code.contains(function) && call_sites(code, function).next().is_some()
}

/// The first argument of each call of a function: its text if it is a string, `None` if it is computed.
pub fn first_arguments<'a>(
    code: &'a str,
    function: &'a str,
) -> impl Iterator<Item = Option<&'a str>> + 'a {
    call_sites(if code.contains(function) { code } else { "" }, function)
        .map(move |at| string(operand(&code[at + function.len()..])?.0))
}

/// The strings among the first few arguments of each call of a function.
pub fn string_arguments<'a>(
    code: &'a str,
    function: &'a str,
) -> impl Iterator<Item = &'a str> + 'a {
    call_sites(code, function).flat_map(move |at| {
        let operands = std::iter::successors(operand(&code[at + function.len()..]), |(_, rest)| {
            operand(rest)
        });
        operands
            .take(8)
            .filter_map(|(argument, _)| string(argument))
    })
}

fn string(operand: &str) -> Option<&str> {
    operand.strip_prefix(['"', '`'])?.strip_suffix(['"', '`'])
}

/// Replaces each call of `function`, with its first `count` arguments, by what `replace` makes of those.
pub fn replace_calls(
    text: &str,
    function: &str,
    count: usize,
    replace: impl Fn(&[&str]) -> String,
) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for action in actions(text) {
        let whole = &text[action.span.clone()];
        for at in call_sites(
            if action.code.contains(function) {
                whole
            } else {
                ""
            },
            function,
        ) {
            let mut rest = whole[at + function.len()..]
                .trim_end_matches('}')
                .trim_end_matches('-');
            let end_of_code = at + function.len() + rest.len();
            let mut arguments = Vec::new();
            while arguments.len() < count
                && let Some((argument, after)) = operand(rest)
            {
                arguments.push(argument);
                rest = after;
            }
            if arguments.len() == count && action.span.start + at >= copied {
                out += &text[copied..action.span.start + at];
                out += &replace(&arguments);
                copied = action.span.start + end_of_code - rest.len();
            }
        }
    }
    out + &text[copied..]
}

/// A template as YAML with the same lines: an action that stands alone goes, and one in a line becomes a word.
pub fn skeleton(text: &str) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    let mut line_has_text = false;
    for action in actions(text) {
        let before = &text[copied..action.span.start];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        line_has_text = (line_has_text && !before.contains('\n')) || !last_line.trim().is_empty();
        out += before;
        let starts_key = text[action.span.end..].starts_with([':', '/', '.']);
        if (line_has_text || starts_key) && action.prints() {
            out += COMPUTED;
        }
        out.extend(text[action.span.clone()].matches('\n'));
        copied = action.span.end;
    }
    out + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_strings_and_comments_do_not_end_an_action() {
        let found = actions(r#"a {{- print "}}" `\` -}} b {{/* it's }} */}} {{ end }} {{ open"#);
        assert_eq!(
            found.iter().map(|action| action.code).collect::<Vec<_>>(),
            [r#"print "}}" `\`"#, "", "end"]
        );
    }

    #[test]
    fn blocks_nest_also_in_a_part_of_a_template() {
        // `<a>` stands for `{{a}}`.
        for (text, heads) in [
            ("<if a>X<end>", "if a"),
            ("<if a><end>X", ""),
            (
                "<if a><with b><end><else><range c>X<end><end>",
                "if a, range c",
            ),
            ("<end><define \"d\"></* end */>X", "define \"d\""),
        ] {
            let text = text.replace('<', "{{").replace('>', "}}");
            let around = blocks_around(&text, text.find('X').unwrap());
            let codes: Vec<&str> = around.iter().map(|head| head.code).collect();
            assert_eq!(codes.join(", "), heads, "{text}");
        }
        let deep = "{{ if a }}".repeat(100_000) + "X";
        assert_eq!(blocks_around(&deep, deep.len() - 1).len(), DEEPEST);
    }

    #[test]
    fn a_call_is_replaced_with_its_arguments() {
        let text = r#"lookup {{ (lookup "v1" (f "a b" .).x $n).data | g "lookup a b c" .lookup }}{{ lookup 1 2 3-}}"#;
        let replaced = replace_calls(text, "lookup", 3, |arguments| {
            format!("[{}]", arguments.join(";"))
        });
        assert_eq!(
            replaced,
            r#"lookup {{ ([\"v1\";(f \"a b\" .).x;$n]).data | g "lookup a b c" .lookup }}{{ [1;2;3]-}}"#
                .replace("\\\"", "\"")
        );
    }

    #[test]
    fn only_a_calls_own_strings_are_its_arguments() {
        let code = r#"and (eq (lookup "v1" "Secret") "a" `b`) (f "c") (.x | eq "d")"#;
        assert_eq!(
            string_arguments(code, "eq").collect::<Vec<_>>(),
            ["a", "b", "d"]
        );
    }

    #[test]
    fn a_skeleton_keeps_the_lines() {
        assert_eq!(
            skeleton("{{- if .a\n}}\nname: {{ .b }}-c\n  {{- toYaml . }}\n{{ end }}"),
            "\n\nname: x-computed-c\n  \n"
        );
    }
}
