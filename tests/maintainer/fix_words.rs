//! `fix` never loses a maintainer's words.

use super::*;

const WORDS: &str = "Ask the storage team first.";

/// A repository in which `fix` has written a note that git has not seen.
fn with_note() -> Sandbox {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.crdlint(&["fix"]).exits(0);
    repository
}

#[test]
fn an_edited_block_stays_and_is_not_written_over() {
    let repository = with_note();
    repository.edit(UPGRADE, "new field.", &format!("new field. {WORDS}"));
    let edited = repository.read(UPGRADE);
    repository
        .crdlint(&["fix"])
        .exits(0)
        .says("nothing to write");
    for fields in [&["size", "colour", "shape"][..], &["size"]] {
        repository.set_fields(fields);
        repository
            .crdlint(&["fix"])
            .exits(2)
            .says(UPGRADE)
            .says("outside the markers");
        assert_eq!(repository.read(UPGRADE), edited);
    }

    // Spaces are nobody's words.
    repository.write(UPGRADE, edited.replace(WORDS, "\n") + WORDS);
    repository.set_fields(&["size", "shape"]);
    repository.crdlint(&["fix"]).exits(0);
    let note = repository.read(UPGRADE);
    assert!(
        note.contains(".spec.shape") && note.contains(WORDS),
        "{note}"
    );
}

#[test]
fn so_does_an_edited_block_with_no_checksum() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/lifecycle/crds-changed", ".");
    sandbox.copy("fixtures/released/notes", "notes");
    let note = sandbox.read("notes/crds-changed.md");
    let note = note.replace("Helm does not", &format!("{WORDS}\n\nHelm does not"));
    sandbox.write("new/UPGRADE.md", &note);
    sandbox
        .crdlint(&["fix", "new", "--against=old"])
        .exits(2)
        .says("outside the markers");
    assert_eq!(sandbox.read("new/UPGRADE.md"), note);
}

#[test]
fn only_the_number_of_a_heading_changes() {
    for heading in [
        "## 1.5.0 ![v1](https://example.com/1.5.0.svg)",
        "## [1.5.0](https://example.com) - 2024-01-31, *the colour release*",
        "Upgrading to `v1.5.0`, at last\n---",
    ] {
        let repository = released("1.4.2");
        repository.set_fields(&["size", "colour"]);
        repository.set_version("1.5.0");
        repository.write(UPGRADE, format!("{heading}\n\n{APPLY}"));
        repository.crdlint(&["fix"]).exits(0);
        let heading = heading.replacen("1.5.0", "2.0.0", 1);
        assert_eq!(repository.read(UPGRADE), format!("{heading}\n\n{APPLY}"));
    }
}

#[test]
fn a_heading_with_words_outlives_its_note() {
    let repository = with_note();
    repository.edit(UPGRADE, "to 2.0.0", &format!("to 2.0.0: {WORDS}"));
    repository.set_fields(&["size"]);
    repository.crdlint(&["fix"]).exits(0);
    assert_eq!(
        repository.read(UPGRADE),
        format!("# Upgrading\n\n## Upgrading to 2.0.0: {WORDS}\n")
    );
}

#[test]
fn an_entry_for_artifact_hub_that_only_begins_like_its_own_stays() {
    for entry in [
        "CRD changes need a restart",
        "'CRD changes: updated widgets.example.com; restart it'",
    ] {
        let repository = released("1.4.2");
        let annotation = format!("annotations:\n  artifacthub.io/changes: |\n    - {entry}\n");
        repository.write(CHART_YAML, repository.read(CHART_YAML) + &annotation);
        repository.set_fields(&["size", "colour"]);
        repository.crdlint(&["fix"]).exits(0);
        assert!(repository.read(CHART_YAML).contains(&annotation));
    }
}

#[test]
fn a_version_that_is_right_keeps_its_spelling() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.0.0");
    let metadata = |version: &str| {
        format!("apiVersion: v2\nname: widgets\nversion: {version}\nappVersion: {version}\n")
    };
    for minor in 1..=4 {
        repository.write(CHART_YAML, metadata(&format!("1.{minor}.0")));
        repository.tag(&format!("v1.{minor}.0"));
    }
    repository.write(CHART_YAML, metadata("1.5-rc1"));
    repository.set_fields(&["size", "colour"]);
    repository.crdlint(&["fix", "--release"]).exits(0);
    assert_eq!(repository.read(CHART_YAML), metadata("1.5-rc1"));
}
