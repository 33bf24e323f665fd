//! The shell functions that scripts are put together from. A script gets only those that its commands need.
//!
//! In the files of `shell/`, blank lines separate the functions, so none has a blank line inside. A line `# Needs:`
//! above a function names the functions that it calls, and `CHART` or `VERSION` if it reads those.

use std::collections::BTreeSet;
use std::sync::LazyLock;

const FILES: [&str; 6] = [
    include_str!("shell/base.sh"),
    include_str!("shell/release.sh"),
    include_str!("shell/crds.sh"),
    include_str!("shell/losses.sh"),
    include_str!("shell/migration.sh"),
    include_str!("shell/resources.sh"),
];
const RESTORE_SCRIPT: &str = include_str!("shell/restore.sh");
const NEEDS: &str = "# Needs: ";

struct Function {
    name: String,
    needs: Vec<String>,
    /// With its comment.
    text: String,
}

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let restore = format!(
        "# Prints restore.sh.\nprint_restore_script() {{\n  cat <<'RESTORE'\n{RESTORE_SCRIPT}RESTORE\n}}"
    );
    // Git may check the files out with CRLF.
    let library = format!("{}\n{restore}", FILES.join("\n")).replace("\r\n", "\n");
    library.split("\n\n").filter_map(Function::read).collect()
});

impl Function {
    fn read(text: &str) -> Option<Self> {
        let name = text.lines().find_map(|line| line.strip_suffix("() {"))?;
        let needs = text
            .lines()
            .find_map(|line| line.strip_prefix(NEEDS))
            .unwrap_or_default();
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !line.starts_with(NEEDS))
            .collect();
        Some(Self {
            name: name.into(),
            needs: needs.split_whitespace().map(Into::into).collect(),
            text: lines.join("\n"),
        })
    }
}

/// Functions and variables, with all that those need in turn.
pub struct Needs(BTreeSet<&'static str>);

impl Needs {
    pub fn of(names: impl IntoIterator<Item = &'static str>) -> Self {
        let mut needed = BTreeSet::new();
        let mut pending = Vec::from_iter(names);
        while let Some(name) = pending.pop() {
            if needed.insert(name)
                && let Some(function) = FUNCTIONS.iter().find(|function| function.name == name)
            {
                pending.extend(function.needs.iter().map(String::as_str));
            }
        }
        Self(needed)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn definitions(&self) -> String {
        let needed = FUNCTIONS.iter().filter(|function| self.has(&function.name));
        needed
            .map(|function| format!("{}\n\n", function.text))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn each_function_declares_what_it_uses() {
        assert!(FUNCTIONS.len() > 50);
        for function in FUNCTIONS
            .iter()
            .filter(|it| it.name != "print_restore_script")
        {
            let lines = function
                .text
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            let body = lines.skip(1).collect::<Vec<_>>().join("\n");
            let finds = |pattern: String| Regex::new(&pattern).unwrap().is_match(&body);
            let start = r"(?m)(^\s*|[|&;({!]\s*|\b(if|then|elif|else|do) |\) |=\S* )";
            let others = FUNCTIONS
                .iter()
                .map(|other| other.name.as_str())
                .filter(|name| *name != function.name);
            let called = others
                .filter(|name| body.contains(name) && finds(format!(r"{start}{name}( |;|$|\))")));
            let read = ["CHART", "VERSION"]
                .into_iter()
                .filter(|name| finds(format!(r"\$\{{?{name}\b")));
            assert_eq!(
                function.needs,
                called.chain(read).collect::<Vec<_>>(),
                "{}",
                function.name
            );
        }
    }
}
