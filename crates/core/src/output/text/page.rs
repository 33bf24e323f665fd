//! The kinds of line that the report is made of. Each escapes the text that it is given, but for [`Page::lines`].

use anstyle::Style;

use crate::escape;
use crate::model::config::ignore::Ignore;
use crate::output::Look;
use crate::output::paint::{ERROR, GOOD, NOTE, STRONG, WARNING};
use crate::output::sentences::clip;
use crate::report::{Finding, Impact, Level};

/// Longer lines are cut, unless the user asks for all.
const LINE_CHARACTERS: usize = 400;

pub struct Page {
    text: String,
    pub look: Look,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self {
            text: String::new(),
            look,
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// How many of some kind to show, where `folded` is the number without `--all`.
    pub fn most(&self, folded: usize) -> usize {
        if self.look.all { usize::MAX } else { folded }
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, style: Style, label: &str, message: &str) {
        self.text += &format!(
            "{}: {}\n",
            self.look.paint(style, label),
            self.look.paint(STRONG, self.escaped(message))
        );
    }

    /// `error[rule]: message`.
    pub fn finding(&mut self, finding: &Finding, message: &str) {
        let style = match finding.level {
            Level::Error => ERROR,
            Level::Warning => WARNING,
            Level::Note => NOTE,
        };
        let label = format!("{}[{}]", finding.level, finding.rule);
        self.heading(style, &label, message);
    }

    pub fn arrow(&mut self, location: &str) {
        self.text += &format!(
            "  {} {}\n",
            self.look.paint(NOTE, "-->"),
            escape::terminal(location)
        );
    }

    pub fn plain(&mut self, text: &str) {
        self.text += &format!("  {}\n", self.escaped(text));
    }

    /// Text after a label. Help may hold a command to paste, so it is never cut.
    pub fn field(&mut self, label: &str, text: &str) {
        let text = if ["help", "error"].contains(&label) {
            escape::terminal_lines(text)
        } else {
            self.escaped(text)
        };
        let indent = format!("\n{}", " ".repeat(label.len() + 4));
        self.text += &format!(
            "  {} {}\n",
            self.look.paint(STRONG, format!("{label}:")),
            text.replace('\n', &indent)
        );
    }

    /// Lines to copy, below their label.
    pub fn whole(&mut self, label: &str, text: &str) {
        let text = escape::terminal_lines(text).replace('\n', "\n    ");
        self.text += &format!(
            "  {}\n    {text}\n",
            self.look.paint(STRONG, format!("{label}:"))
        );
    }

    pub fn ignore(&mut self, ignore: &Ignore) {
        self.whole(
            "to accept it, give the reason in .crdlint.yaml",
            &format!("ignore: [{}]", ignore.to_yaml()),
        );
    }

    /// Lines that are escaped and painted already.
    pub fn lines(&mut self, lines: &str) {
        self.text += lines;
        self.text.push('\n');
    }

    fn escaped(&self, text: &str) -> String {
        escape::terminal(&clip(text, self.most(LINE_CHARACTERS)))
    }
}

pub fn impact_style(impact: Impact) -> Style {
    match impact {
        Impact::Breaking => ERROR,
        Impact::Risky => WARNING,
        Impact::Compatible | Impact::None => GOOD,
        Impact::Cosmetic => NOTE,
    }
}
