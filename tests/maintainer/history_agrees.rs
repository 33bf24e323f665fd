//! `history` skips the releases that cannot have changed a CRD. `check` on the same two tags must find no more.

use super::*;

const SEEDS: u64 = 4;

/// The ways in which a release can switch the field `disk` of a CRD.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Route {
    CrdsDir,
    AppVersion,
    Value,
    /// A helper is handed the values, and never spells the key after `.Values`.
    ValueInHelper,
    Helper,
    DataFile,
    /// The values of the parent reach a subchart.
    Subchart,
}

const ROUTES: [Route; 7] = [
    Route::CrdsDir,
    Route::AppVersion,
    Route::Value,
    Route::ValueInHelper,
    Route::Helper,
    Route::DataFile,
    Route::Subchart,
];

/// A CRD that has `disk` if `condition` holds.
fn template(plural: &str, condition: &str) -> String {
    let disk = "              disk: {type: string}";
    let crd = crd(plural, &["size"]);
    format!("{crd}{{{{- if {condition} }}}}\n{disk}\n{{{{- end }}}}\n")
}

/// Writes a chart with a CRD for each of `routes`. Those in `on` have the field.
fn write_chart(repository: &Sandbox, version: &str, routes: &[Route], on: &[Route]) {
    let write = |path: &str, text: &str| repository.write(&format!("{CHART}/{path}"), text);
    let size = |route| 1 + u8::from(on.contains(&route));
    write(
        "Chart.yaml",
        &format!(
            "apiVersion: v2\nname: widgets\nversion: {version}\nappVersion: '{}'\n",
            size(Route::AppVersion)
        ),
    );
    write(
        "values.yaml",
        &format!(
            "{{direct: {}, indirect: {}, part: {{size: {}}}}}",
            size(Route::Value),
            size(Route::ValueInHelper),
            size(Route::Subchart)
        ),
    );
    write(
        "templates/_helpers.tpl",
        &format!(
            "{{{{ define \"fixed\" }}}}{}{{{{ end }}}}\n{}",
            size(Route::Helper),
            r#"{{ define "given" }}{{ get (get . "Values") "indirect" }}{{ end }}"#
        ),
    );
    write("files/size", &size(Route::DataFile).to_string());
    write("charts/part/Chart.yaml", "{name: part, version: 1.0.0}");
    for (number, route) in routes.iter().enumerate() {
        let (folder, operand) = match route {
            Route::CrdsDir => {
                repository.set_fields(&["size", "disk"][..size(*route).into()]);
                continue;
            }
            Route::AppVersion => ("", ".Chart.AppVersion"),
            Route::Value => ("", ".Values.direct"),
            Route::ValueInHelper => ("", r#"(include "given" .)"#),
            Route::Helper => ("", r#"(include "fixed" .)"#),
            Route::DataFile => ("", r#"(.Files.Get "files/size")"#),
            Route::Subchart => ("charts/part/", ".Values.size"),
        };
        let text = template(&format!("r{number}s"), &format!("eq (int {operand}) 2"));
        write(&format!("{folder}templates/{number}.yaml"), &text);
    }
}

#[test]
fn history_finds_the_changes_that_check_finds() {
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        // The first history has no templated CRD, so that releases are skipped. The others share out the routes.
        let routes = match seed as usize {
            0 => &ROUTES[..1],
            seed => &ROUTES[2 * seed - 1..][..2],
        };
        // Each route is switched twice, among releases that switch none.
        let mut steps: Vec<Option<Route>> = routes.repeat(2).into_iter().map(Some).collect();
        steps.extend([None, None]);
        random.shuffle(&mut steps);

        let repository = Sandbox::repository();
        let mut on: Vec<Route> = routes.iter().copied().filter(|_| random.bool()).collect();
        write_chart(&repository, "1.0.0", routes, &on);
        repository.tag("widgets-1.0.0");
        for (step, patch) in steps.iter().zip(1..) {
            match on.iter().position(|route| Some(*route) == *step) {
                Some(at) => drop(on.remove(at)),
                None => on.extend(*step),
            }
            write_chart(&repository, &format!("1.0.{patch}"), routes, &on);
            repository.tag(&format!("widgets-1.0.{patch}"));
        }

        let history = repository.crdlint(&["history", "--format=json"]).json();
        let releases = &history["charts"].as_array().unwrap()[1..];
        assert_eq!(releases.len(), steps.len());
        for (release, step) in releases.iter().zip(&steps) {
            let at =
                |side: &str| format!("git:widgets-{}:{CHART}", release[side].as_str().unwrap());
            let (old, new) = (at("old_version"), at("new_version"));
            let checked = repository.crdlint(&["check", &new, "--against", &old, "--format=json"]);
            let checked = checked.chart();
            let case = format!("seed {seed}, {new}, {step:?}");
            assert_eq!(release["changes"], checked["changes"], "{case}");
            assert_eq!(release["impact"], checked["impact"], "{case}");
            assert_eq!(
                rules(&checked["changes"]).is_empty(),
                step.is_none(),
                "{case}"
            );
        }
    }
}
