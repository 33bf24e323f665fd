use super::*;

#[test]
fn it_accepts_the_backlog_and_nothing_after_it() {
    let repository = released("1.0.0");
    repository.set_fields(&["size", "colour", "shape"]);
    repository.release("1.1.0");
    repository.set_fields(&["size", "shape"]);
    repository.set_version("1.2.0");
    repository.write("charts/broken/Chart.yaml", "name: [");
    repository.commit("Drop colour");
    repository.crdlint(&[]).exits(2);

    repository
        .crdlint(&["init"])
        .exits(0)
        .says("CRDs: 1 in crds/")
        .says("release tags: 2, up to widgets-1.1.0")
        .says("of the last 2 releases, would have failed by policy: 1 under helm")
        .says("Excluded, since it cannot be checked: charts/broken")
        .says("uses: ");
    repository.commit("Adopt crdlint");
    repository
        .crdlint(&[])
        .exits(0)
        .says("accepts 1 earlier change");
    repository.crdlint(&["notes"]).says(".spec.colour");

    let written = repository.read(".crdlint.yaml");
    repository
        .crdlint(&["init"])
        .exits(2)
        .says("never overwrites");
    assert_eq!(repository.read(".crdlint.yaml"), written);

    repository.set_fields(&["size"]);
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);

    // Going back to the accepted commit, after a release has passed it, is a change like any other.
    repository.set_fields(&["size", "shape", "weight"]);
    repository.release("2.0.0");
    repository.set_fields(&["size", "shape"]);
    repository.check(&[], 1);
}

#[test]
fn where_the_version_is_set_later_the_next_break_fails_too() {
    let repository = released_later();
    repository.crdlint(&["init"]).exits(0);
    assert!(!repository.read(".crdlint.yaml").contains("backlog"));
    repository.set_fields(&["colour"]);
    repository
        .crdlint(&[])
        .exits(1)
        .says("error[upgrade-notes-missing]");
}

#[test]
fn the_backlog_is_a_commit_that_exists() {
    let repository = released("1.0.0");
    repository.set_fields(&["colour"]);
    for (backlog, cause) in [
        ("main", "must be the id of a commit"),
        ("abcdef0123", "lacks the commit"),
    ] {
        repository.write(".crdlint.yaml", format!("backlog: {backlog}\n"));
        repository.crdlint(&[]).exits(2).says(cause);
    }
}
