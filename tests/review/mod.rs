//! `crdlint review`, `audit`, `diff --objects` and `--deployer`. Charts are served from loopback.

mod audit;
mod clusters;
mod deployers;
mod helmfile;
mod kustomize;
mod objects;
mod outcomes;
mod pins;
mod reports;
mod settings;
mod templates;

use crate::common::{Ran, Run, Sandbox, annotated, assert_current, crd, project};
use serde_json::Value;

const CRD: &str = "widgets.example.com";
const KEEP: &str = "helm.sh/resource-policy: keep";

/// The files of a chart, each with its path.
type Files<'a> = &'a [(&'a str, &'a str)];

fn widgets(fields: &[&str]) -> String {
    crd("widgets", fields)
}

/// A CRD that is too large for client-side apply.
fn large(crd: &str) -> String {
    crd.replacen(
        "        type: object\n",
        &format!(
            "        type: object\n        description: {}\n",
            "x".repeat(300_000)
        ),
        1,
    )
}

/// Writes the chart to the folder `../home/NAME-VERSION`, and returns that.
fn write_chart(sandbox: &Sandbox, name: &str, version: &str, files: Files) -> String {
    let folder = format!("../home/{name}-{version}");
    sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
    );
    for (path, text) in files {
        sandbox.write(&format!("{folder}/{path}"), text);
    }
    folder
}

/// Packages releases of `widgets` into `../home/site`, with an index.
fn package(sandbox: &Sandbox, releases: &[(&str, Files)]) {
    let folders: Vec<String> = releases
        .iter()
        .map(|(version, files)| write_chart(sandbox, "widgets", version, files))
        .collect();
    sandbox
        .command("helm")
        .args(["package", "--destination=../home/site"])
        .args(folders)
        .run()
        .exits(0);
    sandbox
        .command("helm")
        .args(["repo", "index", "../home/site"])
        .run()
        .exits(0);
}

/// Publishes releases of `widgets`, and returns the address of their repository.
fn publish(sandbox: &Sandbox, releases: &[(&str, Files)]) -> String {
    package(sandbox, releases);
    crate::common::http::serve_folder(sandbox.path("../home/site"))
}

/// `spec` holds more lines of the HelmRelease's spec.
fn helm_release(url: &str, version: &str, spec: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: widgets, namespace: shop}}
spec:
  chart:
    spec:
      chart: widgets
      version: {version}
      sourceRef: {{kind: HelmRepository, name: vendor}}
  {spec}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: vendor, namespace: shop}}
spec: {{url: '{url}'}}
"
    )
}

fn application(url: &str, version: &str, helm: &str, options: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: widgets}}
spec:
  destination: {{namespace: shop}}
  syncPolicy: {{syncOptions: [{options}]}}
  source: {{repoURL: '{url}', chart: widgets, targetRevision: {version}, helm: {{{helm}}}}}
"
    )
}

fn helmfile(url: &str, version: &str, more: &str) -> String {
    format!(
        "repositories: [{{name: vendor, url: '{url}'}}]
releases:
- name: widgets
  namespace: default
  chart: vendor/widgets
  version: {version}
{more}
"
    )
}

fn widget(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: {name}\nspec:\n  {spec}\n"
    )
}

/// Commits `old` as the file, and leaves `new` in the work tree.
fn bump(repository: &Sandbox, file: &str, old: &str, new: &str) {
    repository.write(file, old);
    repository.commit("Deploy");
    repository.write(file, new);
}

fn review(repository: &Sandbox, flags: &[&str]) -> Ran {
    repository.crdlint(&[&["review", "--format=json"], flags].concat())
}

/// Each hurt object as `NAME EFFECT PATH FILE:LINE`.
fn hurt(chart: &Value) -> Vec<String> {
    let line = |object: &Value| {
        let [name, effect, path, file] =
            ["name", "effect", "path", "file"].map(|key| object[key].as_str().unwrap_or("-"));
        format!("{name} {effect} {path} {file}:{}", object["line"])
    };
    chart["objects"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// The lines to copy in the help of the first finding of `rule`.
#[track_caller]
fn remedy(chart: &Value, rule: &str) -> String {
    let finding = chart["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["rule"] == rule);
    let help = finding.unwrap_or_else(|| panic!("no {rule} in {chart:#}"))["help"]
        .as_str()
        .unwrap();
    help.lines()
        .filter_map(|line| line.strip_prefix("  "))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// Holds the first `text` block of a page to what a command has printed.
#[track_caller]
fn assert_example(page: &str, command: &str, printed: &str) {
    let text = std::fs::read_to_string(project(page)).unwrap();
    let (before, rest) = text.split_once("```text\n").unwrap();
    let (_, after) = rest.split_once("```\n").unwrap();
    assert_current(
        page,
        &format!("{before}```text\n$ {command}\n{printed}```\n{after}"),
    );
}
