//! The version that crdlint reads from a helmfile, held to the one that helmfile takes.

use super::review;
use crate::common::{Run, Sandbox};

/// `§` is the version that counts, and 0.1.0 one that does not.
const HELMFILES: [&str; 5] = [
    "templates:\n  first: {version: §}\n  second: {wait: true, inherit: [{template: first}]}\n  third: {inherit: [{template: second}]}\nreleases:\n- {name: widgets, chart: vendor/widgets, inherit: [{template: third}]}\n",
    "templates:\n  first: {version: §}\n  second: {version: §-second}\nreleases:\n- {name: widgets, chart: vendor/widgets, inherit: [{template: first}, {template: second}]}\n",
    "templates:\n  usual: &usual {chart: vendor/widgets, version: 0.1.0}\nreleases:\n- name: widgets\n  version: §\n  <<: *usual\n",
    "templates:\n  usual: &usual {chart: vendor/widgets, version: §}\nreleases:\n- <<: *usual\n  name: widgets\n",
    "releases:\n- {name: widgets, chart: vendor/widgets, version: '>=0.1.0'}\n",
];

#[test]
fn inheritance_merge_keys_and_the_lock_file_give_the_version_that_helmfile_takes() {
    for text in HELMFILES {
        let repository = Sandbox::repository();
        let url = super::pins::URL;
        let taken = ["1.0.0", "2.0.0"].map(|version| {
            repository.commit("Deploy");
            let text = format!("repositories: [{{name: vendor, url: '{url}'}}]\n{text}");
            repository.write("helmfile.yaml", text.replace('§', version));
            if !text.contains('§') {
                let lock = format!("version: 1.5.0\ndependencies:\n- {{name: widgets, repository: '{url}', version: {version}}}\n");
                repository.write("helmfile.lock", lock);
            }
            let listed = repository.command("helmfile").args(["list", "--skip-charts", "--output=json"]).run();
            listed.exits(0).json()[0]["version"].clone()
        });
        let chart = review(&repository, &["--list"]).exits(0).chart();
        assert_eq!(
            [&chart["old_version"], &chart["new_version"]],
            [&taken[0], &taken[1]],
            "{text}"
        );
    }
}
