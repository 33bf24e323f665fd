use super::*;

/// The CRD with a description of its last field.
fn described(crd: &str, description: &str) -> String {
    format!("{crd}                description: {description}\n")
}

#[test]
fn each_preset_asks_what_its_table_says() {
    let plain = crd("widgets", &["size"]);
    let cosmetic = described(&plain, "A widget.");
    let risky = plain.clone() + "                default: big\n";
    let (compatible, breaking) = (
        crd("widgets", &["size", "colour"]),
        crd("widgets", &["colour"]),
    );
    for (folder, edited, wanted) in [
        ("crds", &cosmetic, ["none", "major notes", "none"]),
        ("templates", &compatible, ["minor", "major notes", "minor"]),
        (
            "crds",
            &compatible,
            ["major notes", "major notes", "minor notes"],
        ),
        (
            "templates",
            &risky,
            ["minor notes", "major notes", "minor notes"],
        ),
        (
            "crds",
            &risky,
            ["major notes", "major notes", "minor notes"],
        ),
        ("templates", &breaking, ["major notes"; 3]),
    ] {
        let sandbox = Sandbox::new();
        for (side, version, text) in [("old", "1.4.2", &plain), ("new", "1.4.3", edited)] {
            sandbox.write(
                &format!("{side}/Chart.yaml"),
                format!("apiVersion: v2\nname: widgets\nversion: {version}\n"),
            );
            sandbox.write(&format!("{side}/{folder}/widgets.yaml"), text);
        }
        for (preset, wanted) in ["helm", "strict", "semver"].into_iter().zip(wanted) {
            let chart = sandbox.check(
                &["new", "--against=old", "--policy", preset],
                i32::from(wanted != "none"),
            );
            let notes = if chart["notes"]["required"] == true {
                " notes"
            } else {
                ""
            };
            assert_eq!(
                format!("{}{notes}", chart["bump"]["required"].as_str().unwrap()),
                wanted,
                "{preset}: {chart}"
            );
            assert_eq!(
                findings(&chart).contains(&"minor-bump-missing"),
                wanted.starts_with("minor")
            );
        }
    }
}

#[test]
fn below_one_a_minor_bump_is_a_major_one() {
    let repository = released("0.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("0.4.3");
    let chart = repository.check(&[], 1);
    assert_eq!(
        (findings(&chart), &chart["bump"]["suggested_version"]),
        (BOTH.into(), &"0.5.0".into())
    );
    assert!(chart["suggested_note"].as_str().unwrap().contains("colour"));
    repository.set_version("0.5.0");
    let chart = repository.check(&[], 1);
    assert_eq!(
        (findings(&chart), &chart["bump"]["actual"]),
        (vec!["upgrade-notes-missing"], &"minor".into())
    );
}

#[test]
fn a_lower_version_is_an_error_even_if_it_was_released() {
    let repository = released("1.4.1");
    repository.release("1.4.2");
    repository.set_version("1.4.1");
    assert_eq!(findings(&repository.check(&[], 1)), ["version-lowered"]);
}

#[test]
fn wording_that_helm_leaves_behind_is_told() {
    let repository = released("1.4.2");
    repository.write(CRD, described(&repository.read(CRD), "A widget."));
    assert_eq!(
        findings(&repository.check(&[], 0)),
        ["cosmetic-change-undelivered"]
    );
    assert_eq!(findings(&repository.check(&["--policy=semver"], 0)), NONE);
}

#[test]
fn an_embedded_version_is_one_finding_for_the_chart() {
    let repository = released("1.4.1");
    let write = |version: &str, app: &str| {
        repository.write(
            CHART_YAML,
            format!("apiVersion: v2\nname: widgets\nversion: {version}\nappVersion: v{app}.0\n"),
        );
        for plural in ["widgets", "gadgets"] {
            let text = described(&crd(plural, &["size"]), &format!("See /docs/v{app}/"));
            repository.write(&format!("{CHART}/crds/{plural}.yaml"), text);
        }
    };
    write("1.4.2", "3.6");
    repository.tag("widgets-1.4.2");
    write("1.4.3", "3.7");
    assert_eq!(
        rules(&repository.check(&[], 0)["findings"]),
        ["version-embedded-in-crd"]
    );
}

#[test]
fn a_feature_branch_is_told_and_the_release_is_held_to_it() {
    let repository = released_later();
    repository.set_fields(&["size", "colour"]);
    let chart = repository.check(&[], 0);
    assert_eq!(
        (findings(&chart), &chart["findings"][0]["level"]),
        (BOTH.into(), &"note".into())
    );
    repository
        .crdlint(&["--verbose"])
        .says("the next release of widgets needs a major bump")
        .says("0 of the last 3");
    repository.check(&["--against=widgets-1.4.2"], 1);

    repository.commit("Add colour");
    repository.set_version("1.5.0");
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);
}

#[test]
fn the_configuration_overrules_the_way_of_releasing() {
    let repository = released_later();
    repository.set_fields(&["size", "colour"]);
    repository.write(".crdlint.yaml", "releasing: every-merge\n");
    repository.check(&[], 1);
    repository.write(".crdlint.yaml", "releasing: later\n");
    repository.check(&["--against=HEAD"], 0);
}

#[test]
fn an_invalid_crd_or_a_failing_upgrade_blocks_a_feature_branch() {
    let repository = released_later();
    repository.edit(CRD, "storage: true", "storage: false");
    assert!(findings(&repository.check(&[], 1)).contains(&"crd-invalid"));
    repository.git(&["checkout", "."]);
    repository.git(&["mv", "charts/widgets/crds", "charts/widgets/templates"]);
    repository
        .crdlint(&[])
        .exits(1)
        .says("fails on widgets.example.com");
}

#[test]
fn the_library_gives_the_same_verdict() {
    let sandbox = Sandbox::new();
    sandbox.add_chart("old/widgets", "1.4.2");
    sandbox.add_chart(CHART, "1.5.0");
    sandbox.set_fields(&["colour"]);
    let mut options = crdlint::Options::default();
    options
        .charts
        .push(sandbox.path(CHART).display().to_string());
    options.against = Some(sandbox.path("old/widgets").display().to_string());
    let report = crdlint::check(&options).unwrap();
    assert!(!report.passed());
    assert_eq!(
        report.charts[0].findings[0].rule,
        crdlint::Rule::MajorBumpMissing
    );
}
