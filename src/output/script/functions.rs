//! Picks the shell functions that a script calls.

const LIBRARY: &str = include_str!("functions.sh");

/// The definitions of the functions that `body` calls, and of those that they call.
pub fn called_by(body: &str) -> String {
    let library = LIBRARY.replace("\r\n", "\n");
    let functions: Vec<(&str, &str)> = (library.split("\n\n"))
        .filter_map(|text| {
            Some((
                text.lines().find_map(|line| line.strip_suffix("() {"))?,
                text.trim_end(),
            ))
        })
        .collect();
    let mut code = body.to_owned();
    let mut used = vec![false; functions.len()];
    // A function calls only those above it.
    for (used, (name, text)) in used.iter_mut().zip(&functions).rev() {
        *used = calls(&code, name);
        code += if *used { text } else { "" };
        code += "\n";
    }
    functions
        .iter()
        .zip(used)
        .filter(|(_, used)| *used)
        .map(|((_, text), _)| format!("{text}\n\n"))
        .collect()
}

fn calls(code: &str, name: &str) -> bool {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let mut commands = lines.flat_map(|line| line.split(['|', '&', ';', '(', ')', '{']));
    commands.any(|command| {
        command
            .split_whitespace()
            .find(|word| !matches!(*word, "if" | "then"))
            == Some(name)
    })
}
