//! Keeps text from a chart as text, whatever reads it: one function for each reader.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Whether a character can move the cursor, end a line or reorder the text around it.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line for a terminal, or for a comment in a script. Control characters are spelled out, as `\n` or `\u{1b}`.
pub fn terminal(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            line.extend(c.escape_default())
        } else {
            line.push(c)
        }
    }
    line
}

/// As [`terminal`], but lines stay lines.
pub fn terminal_lines(text: &str) -> String {
    text.lines().map(terminal).collect::<Vec<_>>().join("\n")
}

/// One word for a POSIX shell. No word can hold a NUL, so that is spelled out.
pub fn shell_word(text: &str) -> String {
    let text = text.replace('\0', r"\0");
    shlex::try_quote(&text)
        .expect("only a NUL cannot be quoted")
        .into_owned()
}

/// One line of Markdown text, also for a table cell. It holds no markup, and on GitHub it mentions nobody.
pub fn markdown(text: &str) -> String {
    let text = terminal(text);
    let (mut line, mut rest, mut previous) = (String::new(), text.trim().chars().peekable(), ' ');
    let mut only_digits = true;
    while let Some(c) = rest.next() {
        let next = rest.peek().copied().unwrap_or(' ');
        let starts_block =
            line.is_empty() && "#-+=".contains(c) || only_digits && ".)".contains(c) && next == ' ';
        let inside_word = previous.is_alphanumeric() && next.is_alphanumeric();
        if starts_block || "\\`*[]<>|~&$".contains(c) || c == '_' && !inside_word {
            line.push('\\');
        }
        line.push(c);
        // GitHub finds mentions after it has undone escapes, so only a character between can stop one.
        if c == '@' && next.is_alphanumeric() || c == '#' && next.is_ascii_digit() {
            line.push_str("&#8203;");
        }
        only_digits &= c.is_ascii_digit();
        previous = c;
    }
    line
}

/// As [`markdown`], but what the text holds between backticks goes through `code`, one of the two functions below.
pub fn markdown_sentence(text: &str, code: fn(&str) -> String) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let inner = parts.get(1..parts.len() - 1).unwrap_or_default();
    if parts.len().is_multiple_of(2) || inner.iter().any(|part| part.trim().is_empty()) {
        return markdown(text);
    }
    let part = |(index, part): (usize, &&str)| match index % 2 {
        1 => code(part),
        _ => {
            let space = |spaced: bool| if spaced { " " } else { "" };
            format!(
                "{}{}{}",
                space(part.starts_with(' ')),
                markdown(part),
                space(part.ends_with(' '))
            )
        }
    };
    parts.iter().enumerate().map(part).collect()
}

/// A Markdown code span. In a table, use [`markdown_code_cell`].
pub fn markdown_code(text: &str) -> String {
    let text = terminal(text);
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let padded = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let space = if padded { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// A code span in a table, where a bar ends the cell even between backticks.
pub fn markdown_code_cell(text: &str) -> String {
    markdown_code(text).replace('|', r"\|")
}

/// A fenced block of Markdown that `text` cannot end. It ends with a newline.
pub fn markdown_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", terminal_lines(text))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The inside of a string in double quotes, in a Go template.
pub fn template_string(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// A YAML scalar on one line that YAML 1.1 and 1.2 both read as this string, in a block or between brackets.
pub fn yaml_scalar(text: &str) -> String {
    const NOT_STRINGS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || " _-./()".contains(c))
        && !NOT_STRINGS
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word));
    if plain {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\t' | '\r' => quoted.extend(c.escape_default()),
            _ if is_unprintable(c) => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Lines for a log, in which GitHub's runner finds no command. They must hold no control characters already.
pub fn log(text: &str) -> String {
    let line = |line: &str| {
        if line.trim_start().starts_with("::") {
            format!(">{line}")
        } else {
            line.into()
        }
    };
    text.split_inclusive('\n')
        .map(line)
        .collect::<String>()
        .replace("##[", "## [")
}

/// The message of a GitHub workflow command.
pub fn annotation(text: &str) -> String {
    terminal_lines(text)
        .replace('%', "%25")
        .replace('\n', "%0A")
}

/// A property of a GitHub workflow command.
pub fn annotation_property(text: &str) -> String {
    annotation(text).replace(':', "%3A").replace(',', "%2C")
}

/// What RFC 3986 does not list as unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A relative path as a URI reference.
pub fn uri(path: &str) -> String {
    const IN_PATH: &AsciiSet = &RESERVED.remove(b'/');
    utf8_percent_encode(path, IN_PATH).to_string()
}

/// One segment of a URI's path, or one value in its query.
pub fn uri_part(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    /// Awkward words, and seeded strings of awkward characters.
    fn samples() -> Vec<String> {
        let words = [
            "on",
            "No",
            "~",
            "1e3",
            "0x10",
            "1:30",
            "2001-01-01",
            "<<",
            "1. a",
            "- a",
            "# a",
            "&amp;",
            "a_b",
        ];
        let alphabet: Vec<char> = "ab1 \n\t\r\x1b\u{85}\u{2028}é'\"`$\\%:,|<>&*_[]()#@!-=~{}."
            .chars()
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let made = (0..600).map(|n| {
            (0..=n % 9)
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect()
        });
        words.map(String::from).into_iter().chain(made).collect()
    }

    #[test]
    fn a_template_string_ends_no_quote_and_no_line() {
        assert_eq!(template_string("a\"}}\\\n"), r#"a\"}}\\\n"#);
    }

    #[test]
    fn a_terminal_gets_no_control_characters() {
        assert_eq!(
            terminal("a\x1b[2J\r\n\u{202e}é"),
            r"a\u{1b}[2J\r\n\u{202e}é"
        );
        assert_eq!(terminal_lines("a\x07\nb"), "a\\u{7}\nb");
    }

    #[cfg(unix)]
    #[test]
    fn sh_reads_each_word_back() {
        let words: Vec<String> = samples().iter().map(|text| shell_word(text)).collect();
        let script = format!(r"printf '%s\0' {} {}", words.join(" "), shell_word(""));
        let output = std::process::Command::new("sh")
            .args(["-c", &script])
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            samples().join("\0") + "\0\0"
        );
    }

    #[test]
    fn markdown_holds_only_the_text() {
        let read = |source: &str| -> String {
            let events = Parser::new_ext(
                source,
                Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
            );
            let text = events.map(|event| match event {
                Event::Text(text) | Event::Code(text) => text.replace('\u{200b}', ""),
                _ => String::new(),
            });
            text.collect::<String>().trim().into()
        };
        for text in samples() {
            let line = terminal(&text);
            assert_eq!(read(&markdown(&text)), line.trim());
            assert_eq!(read(&markdown_code(&text)), line.trim());
            let bare = |text: &str| text.replace(['`', ' '], "");
            assert_eq!(
                bare(&read(&markdown_sentence(
                    &format!("a`{text}`{text}"),
                    markdown_code
                ))),
                bare(&format!("a{line}{line}"))
            );
            assert_eq!(read(&format!("| {} |\n|-|", markdown(&text))), line.trim());
            assert_eq!(
                read(&format!("| {} |\n|-|", markdown_code_cell(&text))),
                line.trim()
            );
            assert_eq!(
                read(&markdown_block("", &format!("```\n{line}"))),
                format!("```\n{line}").trim()
            );
        }
        assert_eq!(
            markdown_sentence("*a* `*b*` c", markdown_code),
            r"\*a\* `*b*` c"
        );
        assert_eq!(markdown("@all #1"), "@&#8203;all #&#8203;1");
    }

    #[test]
    fn yaml_1_1_and_1_2_read_the_same_string() {
        for text in samples() {
            let source = format!("block: {0}\nflow: [{0}]\n", yaml_scalar(&text));
            let meant = serde_json::json!({"block": text, "flow": [text]});
            assert_eq!(
                serde_yaml::from_str::<serde_json::Value>(&source).unwrap(),
                meant
            );
            assert_eq!(
                crate::yaml::first_document("test", &source)
                    .unwrap()
                    .to_json(),
                meant
            );
        }
    }

    #[test]
    fn annotations_and_uris_are_percent_encoded() {
        assert_eq!(annotation("5%0A\n::error::a\rb"), r"5%250A%0A::error::a\rb");
        assert_eq!(
            log("a::b\n  ::add-mask::x\nc ##[group]\n"),
            "a::b\n>  ::add-mask::x\nc ## [group]\n"
        );
        assert_eq!(annotation_property("a,b::c"), "a%2Cb%3A%3Ac");
        assert_eq!(uri("a b/é#:.yaml"), "a%20b/%C3%A9%23%3A.yaml");
    }
}
