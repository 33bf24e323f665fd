//! The command line, its formats, and each way into a pipeline.

mod action;
mod docs;
mod excerpts;
mod formats;
mod install;
mod note_commands;
mod published;
mod terminal;
mod tools;

use crate::common::Sandbox;

const CHART: &str = "charts/widgets";
const CRD: &str = "charts/widgets/crds/widgets.yaml";

/// A repository whose `main` has released the old example.
fn released() -> Sandbox {
    let repository = Sandbox::repository();
    repository.copy("fixtures/example/old", CHART);
    repository.commit("Release 1.4.2");
    repository.git(&["tag", "widgets-1.4.2"]);
    repository
}

/// The same, on a branch with the new example in the work tree: a CRD change in a minor release, with no note.
fn unannounced() -> Sandbox {
    let repository = released();
    repository.git(&["switch", "--quiet", "--create", "feature"]);
    repository.copy("fixtures/example/new", CHART);
    repository
}

/// The example as the folders `old` and `new`.
fn example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/example", ".");
    sandbox
}

/// The fenced block of a page that holds `text`.
#[track_caller]
fn snippet(page: &str, text: &str) -> String {
    let page = std::fs::read_to_string(crate::common::project(page)).unwrap();
    let block = page
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|block| block.contains(text));
    block
        .unwrap_or_else(|| panic!("no block holds {text:?}"))
        .split_once('\n')
        .unwrap()
        .1
        .into()
}

fn yaml(text: &str) -> serde_json::Value {
    serde_yaml::from_str(text).unwrap()
}

/// Adds fields to the `spec` of a copy of the example's CRD.
fn add_fields(
    sandbox: &Sandbox,
    file: &str,
    fields: impl IntoIterator<Item = (String, serde_json::Value)>,
) {
    let line =
        |(name, schema): (String, _)| format!("{:16}{}: {schema}\n", "", serde_json::json!(name));
    sandbox.write(
        file,
        sandbox.read(file) + &fields.into_iter().map(line).collect::<String>(),
    );
}
