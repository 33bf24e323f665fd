//! What users have stored: their configuration, and the notes that `fix` wrote for them.

use super::released;
use crate::common::{Sandbox, project, rules};

#[test]
fn a_configuration_with_every_key_has_its_effect() {
    let repository = Sandbox::repository();
    repository.write(".crdlint.yaml", released("crdlint.yaml"));
    repository.write("ci/clustered.yaml", "clustered: true\n");
    repository.copy("fixtures/example/old", "charts/widgets");
    repository.copy("fixtures/example/old", "charts/demo-widgets");
    repository.commit("Release");
    repository.git(&["tag", "widgets-1.4.2"]);
    repository.copy("fixtures/example/new", "charts/widgets");
    repository.edit("charts/widgets/Chart.yaml", "1.5.0", "1.4.3");

    let chart = repository.crdlint(&["--format=json"]).exits(1).chart();
    let findings = rules(&chart["findings"]);
    assert_eq!(chart["against"], "git:widgets-1.4.2");
    assert!(
        chart["remarks"]
            .to_string()
            .contains("Backport of a security fix."),
        "{chart:#}"
    );
    assert!(findings.contains(&"upgrade-notes-missing") && findings.contains(&"ignore-unused"));
    assert!(!findings.iter().any(|rule| rule.ends_with("-bump-missing")));
    assert!(
        chart["suggested_note"]
            .as_str()
            .unwrap()
            .contains("/example/helm-charts/widgets-1.4.3/")
    );
}

#[test]
fn a_note_that_fix_wrote_passes_and_is_still_known_as_its_own() {
    for entry in std::fs::read_dir(project("fixtures/released/notes")).unwrap() {
        let note = entry.unwrap().path();
        let case = project("fixtures/lifecycle").join(note.file_stem().unwrap());
        let sandbox = Sandbox::new();
        sandbox.copy(&case, ".");
        sandbox.write("new/UPGRADE.md", std::fs::read(&note).unwrap());
        let arguments = [
            "new",
            "--against=old",
            "--new-version=2.0.0",
            "--format=json",
        ];

        let chart = sandbox
            .crdlint(&[&["check"], &arguments[..]].concat())
            .exits(0)
            .chart();
        assert_eq!(
            (&chart["notes"]["required"], &chart["notes"]["found"]),
            (&true.into(), &true.into())
        );

        sandbox.edit("new/UPGRADE.md", "```sh\n", "```sh\necho outdated\n");
        sandbox
            .crdlint(&[&["fix"], &arguments[..]].concat())
            .exits(0);
        assert!(
            !sandbox.read("new/UPGRADE.md").contains("outdated"),
            "{}",
            note.display()
        );
        assert!(
            sandbox
                .read("new/crdlint-block.orig")
                .contains("echo outdated")
        );
    }
}
