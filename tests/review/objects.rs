//! Manifests under the new CRDs.

use super::{bump, helm_release, hurt, publish, review, widget, widgets, write_chart};
use crate::common::{BINARY, Run, Sandbox, rules};

fn old_crd() -> String {
    widgets(&["size", "colour"]).replacen(
        "type: string",
        "type: string\n                maxLength: 6",
        1,
    )
}

/// It drops `colour`, shortens `size`, and requires a new `shape`.
fn new_crd(required: &str) -> String {
    let crd = widgets(&["size", "shape"]).replacen(
        "type: string",
        "type: string\n                maxLength: 3",
        1,
    );
    crd + &format!("            required: [{required}]\n")
}

#[test]
fn diff_names_what_the_new_crd_does_and_the_old_one_did_not() {
    let sandbox = Sandbox::new();
    let old = write_chart(
        &sandbox,
        "widgets",
        "1.0.0",
        &[
            ("crds/a.yaml", &old_crd()),
            ("crds/b.yaml", &old_crd().replace("idget", "adget")),
        ],
    );
    let new = write_chart(
        &sandbox,
        "widgets",
        "2.0.0",
        &[("crds/a.yaml", &new_crd(""))],
    );
    let objects = [
        widget("fine", "size: abc"),
        widget("long", "size: abcd"),
        widget("too-long-before", "size: abcdefgh\n  unknown: a"),
        widget("red", "size: a\n  colour: red"),
        widget("other", "size: a").replace("Widget", "Wadget"),
    ];
    sandbox.write("mine/all.yaml", objects.join("---\n"));
    let diff = |objects: &str, input: &str| {
        sandbox
            .command(BINARY)
            .args(["diff", &old, &new, "--format=json", "--objects", objects])
            .feed(input)
    };
    assert_eq!(
        hurt(&diff("mine", "").exits(1).chart()),
        [
            "other not-served - mine/all.yaml:31",
            "long rejected .spec.size mine/all.yaml:13",
            "red pruned .spec.colour mine/all.yaml:29"
        ]
    );
    diff("-", &objects[0]).exits(0);
    diff("-", "{apiVersion: v1, kind: List, items: []}").exits(0);
    diff("-", "").exits(2).says("holds no Kubernetes object");
    diff("-", "kind: [").exits(2).says("standard input:");
    diff("nowhere", "").exits(2).says("nowhere");
    sandbox
        .crdlint(&["diff", "-", &new, "--objects=-"])
        .exits(2)
        .says("standard input");
}

#[test]
fn review_guesses_nothing_of_patches_variables_and_templates() {
    let repository = Sandbox::repository();
    let url = publish(
        &repository,
        &[
            ("1.0.0", &[("templates/a.yaml", &old_crd())]),
            ("2.0.0", &[("templates/a.yaml", &new_crd("shape"))]),
            ("3.0.0", &[]),
        ],
    );
    repository.write(
        "apps/kustomization.yaml",
        "resources: [variable.yaml]\npatches: [{path: patch.yaml}]\n",
    );
    repository.write("apps/patch.yaml", widget("patch", "size: a"));
    repository.write(
        "apps/variable.yaml",
        widget("variable", "size: ${S}\n  shape: a"),
    );
    repository.write("own/Chart.yaml", "name: own\nversion: 1.0.0\n");
    repository.write(
        "own/templates/a.yaml",
        widget("{{ .Release.Name }}", "colour: red"),
    );
    bump(
        &repository,
        "a.yaml",
        &helm_release(&url, "1.0.0", ""),
        &helm_release(&url, "2.0.0", ""),
    );
    let chart = review(&repository, &[]).exits(0).chart();
    assert_eq!(
        rules(&chart["findings"]),
        ["objects-undecided", "objects-undecided"]
    );

    repository.write("apps/patch.yaml", widget("patch", "colour: red"));
    repository.write("archive/whole.yaml", widget("whole", "size: '{{a}}'"));
    repository.write(
        "../home/live.yaml",
        widget("live", "size: abcd\n  shape: a"),
    );
    assert_eq!(
        hurt(
            &review(&repository, &["--objects=../home/live.yaml"])
                .exits(1)
                .chart()
        ),
        [
            "patch pruned .spec.colour apps/patch.yaml:6",
            "whole rejected .spec.shape archive/whole.yaml:5",
            "whole rejected .spec.size archive/whole.yaml:6",
            "live rejected .spec.size ../home/live.yaml:6"
        ]
    );
    repository.write(".crdlint.yaml", "exclude: [apps, own]\n");
    repository.write("a.yaml", helm_release(&url, "3.0.0", ""));
    assert_eq!(
        hurt(&review(&repository, &[]).exits(1).chart()),
        ["whole deleted - archive/whole.yaml:1"]
    );

    repository.write("a.yaml", helm_release(&url, "2.0.0", ""));
    repository.write("archive/whole.yaml", widget("whole", "size: [a"));
    assert_eq!(
        rules(&review(&repository, &[]).exits(1).chart()["findings"]),
        ["objects-unread"]
    );
}
