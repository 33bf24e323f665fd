//! Clones that lack a part of the history or of the files.

use super::*;
use crate::common::Run;

#[test]
fn a_shallow_clone_without_the_base_says_how_to_fetch_it() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    repository.commit("Drop size");
    repository.git(&[
        "clone",
        "--depth=1",
        &format!("file://{}", repository.path(".").display()),
        "../shallow",
    ]);
    for args in [&[][..], &["--against=widgets-1.4.2"], &["history"]] {
        repository
            .command("crdlint")
            .args(args)
            .current_dir(repository.path("../shallow"))
            .run()
            .exits(2)
            .says("fetch-depth: 0");
    }
}

#[test]
fn outside_git_the_base_has_to_be_named() {
    let sandbox = Sandbox::new();
    sandbox.crdlint(&[]).exits(2).says("no chart");
    sandbox.add_chart(CHART, "1.4.2");
    sandbox.crdlint(&[]).exits(2).says("--against");
    sandbox.check(&["--against", CHART], 0);
}

#[test]
fn a_partial_clone_says_how_to_complete_it() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    repository.set_version("1.4.3");
    repository.commit("Drop size");
    repository.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", repository.path(".").display());
    for (filter, clone) in [
        ("--filter=blob:none", "../blobless"),
        ("--filter=tree:0", "../treeless"),
    ] {
        repository.git(&["clone", filter, &origin, clone]);
        let mut crdlint = repository.command("crdlint");
        crdlint.current_dir(repository.path(clone));
        crdlint
            .run()
            .exits(2)
            .says("git fetch --refetch --no-filter --tags");
        repository.git(&["-C", clone, "fetch", "--refetch", "--no-filter", "--tags"]);
        crdlint.run().exits(1).says("field-removed");
    }
}

#[test]
fn a_file_in_git_lfs_is_read_from_its_store_or_named() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    let hash = "ab".repeat(32);
    repository.write(
        CRD,
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 9\n"),
    );
    repository.release("1.4.2");
    repository.set_version("1.4.3");
    repository.crdlint(&[]).exits(2).says("git lfs");
    repository.set_fields(&["colour"]);
    repository.crdlint(&[]).exits(2).says("git lfs fetch");
    repository.write(
        &format!(".git/lfs/objects/ab/ab/{hash}"),
        crd("widgets", &["size"]),
    );
    repository.crdlint(&[]).exits(1).says("field-removed");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let repository = released("1.4.1");
    repository.add_chart("charts/gadgets", "1.0.0");
    repository.release("1.4.2");
    repository.git(&["sparse-checkout", "set", "--no-cone", CHART_YAML]);
    repository.set_version("1.4.3");
    let chart = repository.check(&[], 0);
    assert_eq!(chart["crds"][0]["status"], "unchanged");
}
