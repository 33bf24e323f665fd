//! The commands in a script or a note. This is no shell: it expands nothing, and follows no condition.

use std::sync::LazyLock;

use regex::Regex;

/// The words of one command.
pub type Command = Vec<String>;

/// Commands that are joined by `|`, or one alone.
#[derive(Debug, Default)]
pub struct Pipeline {
    /// In their order.
    pub commands: Vec<Command>,
    /// Whether a failure is caught, by `||` or by `if`.
    pub has_fallback: bool,
}

impl Pipeline {
    /// Its words on one line, without their quotes.
    pub fn text(&self) -> String {
        let commands: Vec<String> = self.commands.iter().map(|words| words.join(" ")).collect();
        commands.join(" | ")
    }
}

/// The pipelines of a script, with those that it hands to another shell.
pub fn pipelines(script: &str) -> Vec<Pipeline> {
    // A quotation ends with its line, since a note may hold a stray apostrophe.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#"'[^'\n]*'|"(?:\\.|[^"\\\n])*"|\\."#;
        Regex::new(&format!(r"{quoted}|(?m:^|[ \t])#.*|&&|\|\||[|;\n]"))
            .expect("the pattern is valid")
    });
    let script = script.replace("\r\n", "\n").replace("\\\n", " ") + "\n";
    let mut all = Vec::new();
    let mut current = Pipeline::default();
    let mut start = 0;
    for token in TOKEN.find_iter(&script) {
        if token.as_str().starts_with(['\'', '"', '\\']) {
            continue;
        }
        let words = split(&script[start..token.start()]);
        start = token.end();
        // A pipeline goes on after a line that ends in `|`.
        if words.is_empty() {
            continue;
        }
        all.extend(handed_on(&words));
        current.has_fallback |= token.as_str() == "||" || words[0] == "if";
        current.commands.push(words);
        if token.as_str() != "|" {
            all.push(std::mem::take(&mut current));
        }
    }
    all
}

/// The pipelines of a command that is split already, as that of a container is.
pub fn pipelines_of(command: Command) -> Vec<Pipeline> {
    let mut all = handed_on(&command);
    if all.is_empty() {
        all.push(Pipeline {
            commands: vec![command],
            has_fallback: false,
        });
    }
    all
}

fn split(command: &str) -> Command {
    shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect())
}

/// The pipelines of the script in `sh -ec SCRIPT`.
fn handed_on(command: &[String]) -> Vec<Pipeline> {
    let is_script_flag =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let mut after_flag = command.iter().skip_while(|word| !is_script_flag(word));
    let script = after_flag.find(|word| word.contains(char::is_whitespace));
    script.map(|script| pipelines(script)).unwrap_or_default()
}
