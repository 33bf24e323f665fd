//! What a review downloads, and what it writes in each format.

use std::sync::{Arc, Mutex};

use super::{
    annotated, application, assert_example, bump, helm_release, package, publish, review, widget,
    widgets, write_chart,
};
use crate::common::http;
use crate::common::{Run, Sandbox};

const FORMATS: [&str; 7] = [
    "text", "json", "github", "markdown", "sarif", "gitlab", "junit",
];

#[test]
fn every_format_points_at_the_pin_and_at_the_manifest() {
    let repository = Sandbox::repository();
    let url = publish(
        &repository,
        &[
            (
                "1.0.0",
                &[("crds/widgets.yaml", &widgets(&["size", "colour"]))],
            ),
            ("2.0.0", &[("crds/widgets.yaml", &widgets(&["size"]))]),
        ],
    );
    repository.write("apps/storefront.yaml", widget("storefront", "colour: red"));
    bump(
        &repository,
        "apps/widgets.yaml",
        &helm_release(&url, "1.0.0", ""),
        &helm_release(&url, "2.0.0", ""),
    );
    let ran = repository.crdlint(&["review"]).exits(1);
    assert_example("docs/review.md", "crdlint review", &ran.stdout);
    let summary = String::from_iter(ran.stdout.split_inclusive('\n').take(4));
    assert_example("README.md", "crdlint review | head -n 4", &summary);
    for format in FORMATS {
        repository
            .crdlint(&["review", "--format", format])
            .exits(1)
            .says("apps/widgets.yaml")
            .says("apps/storefront.yaml");
    }
    // A forge cannot show a line inside an archive that it does not have.
    let issues = repository.crdlint(&["review", "--format=gitlab"]).json();
    let mut places: Vec<String> = issues
        .as_array()
        .unwrap()
        .iter()
        .map(|it| {
            format!(
                "{}:{}",
                it["location"]["path"].as_str().unwrap(),
                it["location"]["lines"]["begin"]
            )
        })
        .collect();
    places.sort();
    places.dedup();
    assert_eq!(places, ["apps/storefront.yaml:6", "apps/widgets.yaml:8"]);
    repository
        .crdlint(&["review", "--format=markdown"])
        .says("  ```\n  spec:\n    upgrade:\n      crds: CreateReplace\n  ```\n");
}

#[test]
fn each_chart_is_downloaded_once_and_one_that_is_missing_stops_no_other() {
    let repository = Sandbox::repository();
    let crd = widgets(&["size"]);
    package(
        &repository,
        &[
            ("1.0.0", &[("crds/a.yaml", &crd)]),
            ("1.0.1", &[("crds/a.yaml", &crd)]),
        ],
    );
    let downloads = Arc::new(Mutex::new(Vec::new()));
    let (site, log) = (repository.path("../home/site"), downloads.clone());
    let url = http::serve(move |request| {
        log.lock()
            .unwrap()
            .extend(request.path.ends_with(".tgz").then(|| request.path.clone()));
        (200, std::fs::read(site.join(&request.path[1..])).unwrap())
    });
    bump(
        &repository,
        "a.yaml",
        &helm_release(&url, "1.0.0", ""),
        &helm_release(&url, "1.0.1", ""),
    );
    let comment = repository
        .crdlint(&["review", "--format=markdown"])
        .exits(0)
        .stdout;
    assert_eq!(
        comment,
        "✅ crdlint: no CRD changes in widgets 1.0.0 → 1.0.1.\n"
    );

    downloads.lock().unwrap().clear();
    let all = |first, second| {
        [
            helm_release(&url, first, ""),
            application(&url, first, "", ""),
            application(&url, second, "releaseName: other", ""),
        ]
        .join("---\n")
    };
    bump(
        &repository,
        "a.yaml",
        &all("1.0.0", "1.0.0"),
        &all("1.0.1", "9.9.9"),
    );
    let report = review(&repository, &[]).exits(2).says("9.9.9").json();
    let outcomes: Vec<_> = report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|chart| chart["outcome"].as_str())
        .collect();
    assert_eq!(outcomes, [Some("ok"), Some("ok"), None]);
    downloads.lock().unwrap().sort();
    assert_eq!(
        *downloads.lock().unwrap(),
        ["/widgets-1.0.0.tgz", "/widgets-1.0.1.tgz"]
    );
}

#[test]
fn a_private_repository_is_reached_with_the_login_that_helm_has() {
    let repository = Sandbox::repository();
    package(&repository, &[("1.0.0", &[]), ("1.0.1", &[])]);
    let site = repository.path("../home/site");
    let url = http::serve(move |request| match request.headers.get("authorization") {
        Some(_) => (200, std::fs::read(site.join(&request.path[1..])).unwrap()),
        None => (401, Vec::new()),
    });
    bump(
        &repository,
        "a.yaml",
        &helm_release(&url, "1.0.0", ""),
        &helm_release(&url, "1.0.1", ""),
    );
    review(&repository, &[]).exits(2).says("401");
    repository
        .command("helm")
        .args(["repo", "add", "own", &url, "--username=a", "--password=b"])
        .run()
        .exits(0);
    review(&repository, &[]).exits(0);
}

#[test]
fn no_value_reaches_a_report() {
    const SECRET: &str = "hunter2";
    const ENCODED: &str = "aHVudGVy";
    let crd = widgets(&["size"]);
    let copies = annotated(&crd, "token: {{ .Values.token | b64enc }}").replace(
        "type: string",
        "type: string\n                maxLength: 3\n                default: {{ .Values.token | quote }}",
    );
    let fails = format!("{crd}{{{{ fail (print \"bad \" .Values.token) }}}}");
    let named = crd.replace("example.com", "{{ .Values.token }}.example.com");
    let repository = Sandbox::repository();
    let url = publish(
        &repository,
        &[
            ("1.0.0", &[("templates/a.yaml", &crd)]),
            ("4.0.0", &[("templates/a.yaml", &named)]),
            ("2.0.0", &[("templates/a.yaml", &copies)]),
            ("3.0.0", &[("templates/a.yaml", &fails)]),
        ],
    );
    let app = |version| application(&url, version, "valueFiles: [$values/own.yaml]", "");
    for (version, values, wanted) in [
        ("2.0.0", format!("token: {SECRET}\n"), "(hidden)"),
        (
            "2.0.0",
            format!("token: {}\n", SECRET.repeat(30)),
            "(hidden)",
        ),
        (
            "2.0.0",
            format!("token: '{SECRET}\"\\{SECRET}'\n"),
            "(hidden)",
        ),
        (
            "3.0.0",
            format!("token: {}\n", SECRET.repeat(30)),
            "warning[values-refused]",
        ),
        ("4.0.0", format!("token: {SECRET}\n"), "(hidden)"),
        ("3.0.0", format!("token: {SECRET}\n"), "(hidden)"),
        ("2.0.0", format!("token: {SECRET}: [\n"), "own.yaml:1"),
    ] {
        repository.write("own.yaml", values);
        bump(&repository, "a.yaml", &app("1.0.0"), &app(version));
        let files = FORMATS.map(|format| format!("--format={format}=../home/{format}"));
        let flags: Vec<&str> = ["review", "--all", "--witnesses"]
            .into_iter()
            .chain(files.iter().map(String::as_str))
            .collect();
        let ran = repository.crdlint(&flags).says(wanted);
        for text in FORMATS
            .map(|format| repository.read(&format!("../home/{format}")))
            .iter()
            .chain([&ran.stderr])
        {
            assert!(!text.contains(SECRET) && !text.contains(ENCODED), "{text}");
        }
    }
}

#[test]
fn a_host_that_only_the_pull_request_names_is_not_contacted() {
    let repository = Sandbox::repository();
    let known = publish(&repository, &[("1.0.0", &[]), ("1.0.1", &[])]);
    let site = repository.path("../home/site");
    let requests = Arc::new(Mutex::new(0));
    let counted = requests.clone();
    let other = http::serve(move |request| {
        *counted.lock().unwrap() += 1;
        (200, std::fs::read(site.join(&request.path[1..])).unwrap())
    });
    bump(
        &repository,
        "a.yaml",
        &helm_release(&known, "1.0.0", ""),
        &helm_release(&other, "1.0.1", ""),
    );
    let allow = format!("--allow-host={}", other.trim_start_matches("http://"));
    review(&repository, &[]).exits(2).says("--allow-host");
    assert_eq!(*requests.lock().unwrap(), 0);
    review(&repository, &[&allow]).exits(0);
}

#[test]
fn check_hides_values_too_and_also_their_encodings() {
    let sandbox = Sandbox::new();
    let crd = widgets(&["size"]);
    let old = write_chart(&sandbox, "widgets", "1.0.0", &[("templates/a.yaml", &crd)]);
    sandbox.write("own.yaml", "token: correct-horse\n");
    for (pipe, encoded) in [
        ("", "correct-horse"),
        ("| upper", "CORRECT-HORSE"),
        ("| b64enc | b64enc", "WTI5eWNtVmpkQzFv"),
        ("| print \"user:\" | b64enc", "b3JyZWN0LWhv"),
        ("| b32enc", "MNXXE4TFMN2C22DP"),
    ] {
        let fails = format!("{crd}{{{{ fail (.Values.token {pipe}) }}}}");
        let new = write_chart(
            &sandbox,
            "widgets",
            "1.1.0",
            &[("templates/a.yaml", &fails)],
        );
        let ran = sandbox.crdlint(&[
            "check",
            &new,
            "--against",
            &old,
            "--values=own.yaml",
            "--verbose",
        ]);
        let said = format!("{:?}", ran.says("(hidden)"));
        assert!(!said.contains(encoded), "{said}");
    }
}
