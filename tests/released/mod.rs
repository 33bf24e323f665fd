//! What the last release promised. `fixtures/released` holds what it had and wrote, and is only ever added to.

mod command_line;
mod library;
mod stored;

fn released(file: &str) -> String {
    std::fs::read_to_string(crate::common::project("fixtures/released").join(file)).unwrap()
}
