//! Ways to install. Those that compile crdlint afresh take minutes, and are ignored unless asked for.

use std::path::Path;
use std::process::Command;

use super::tools::{plugin_source, use_hook};
use super::unannounced;
use crate::common::http;
use crate::common::{HELMS, Run, Sandbox, project};

/// Serves a release in which a script stands in for each binary, and returns the URL of the releases.
fn release(sandbox: &Sandbox) -> (String, String) {
    let folder = format!("releases/v{}", env!("CARGO_PKG_VERSION"));
    let workflow =
        super::yaml(&std::fs::read_to_string(project(".github/workflows/release.yml")).unwrap());
    for build in workflow["jobs"]["build"]["strategy"]["matrix"]["include"]
        .as_array()
        .unwrap()
    {
        let name = format!(
            "crdlint-{}{}",
            build["target"].as_str().unwrap(),
            build["suffix"].as_str().unwrap_or("")
        );
        sandbox.write(&format!("{folder}/{name}"), "#!/bin/sh\necho downloaded\n");
    }
    let sums = "sha256sum crdlint* >SHA256SUMS";
    sandbox
        .command("sh")
        .args(["-c", sums])
        .current_dir(sandbox.path(&folder))
        .run()
        .exits(0);
    (http::serve_folder(sandbox.path("releases")), folder)
}

#[test]
fn a_release_is_installed_only_if_its_checksum_holds() {
    let (sandbox, source) = (Sandbox::new(), plugin_source());
    let (url, folder) = release(&sandbox);
    let mut install = sandbox.command("helm3");
    install
        .args(["plugin", "install"])
        .arg(source.path(""))
        .env("CRDLINT_RELEASES", &url)
        .run()
        .exits(0);
    sandbox
        .command("helm3")
        .arg("crdlint")
        .run()
        .exits(0)
        .says("downloaded");

    let sums = format!("{folder}/SHA256SUMS");
    let wrong = sandbox
        .read(&sums)
        .lines()
        .map(|line| format!("{}{}\n", "0".repeat(64), &line[64..]))
        .collect();
    for content in [wrong, String::new()] {
        sandbox.write(&sums, content);
        let mut install = sandbox.command("sh");
        install
            .arg(project("scripts/install.sh"))
            .arg("bin")
            .env("CRDLINT_RELEASES", &url)
            .run()
            .exits(1)
            .says("checksum");
        assert!(!sandbox.path("bin/crdlint").exists());
    }
}

/// The files of this repository as they are now, committed to a new one.
fn snapshot() -> Sandbox {
    let copy = Sandbox::repository();
    let listed = Command::new("git")
        .args(["ls-files", "-z"])
        .current_dir(project(""))
        .run()
        .exits(0)
        .stdout;
    for file in listed
        .split('\0')
        .filter(|file| !file.starts_with("fixtures/") && project(file).is_file())
    {
        copy.write(file, std::fs::read(project(file)).unwrap());
    }
    std::os::unix::fs::symlink("../../rules", copy.path("crates/schema/rules")).unwrap();
    copy.commit("Copy crdlint");
    copy
}

/// A command that can run Cargo. The builds share their dependencies, and skip optimising.
fn building(sandbox: &Sandbox, program: &str) -> Command {
    let (mut command, home) = (sandbox.command(program), std::env::home_dir().unwrap());
    command
        .env("CARGO_HOME", home.join(".cargo"))
        .env("RUSTUP_HOME", home.join(".rustup"));
    let needed = |name: &str| {
        ["CARGO_HOME", "CARGO_HTTP", "RUSTUP", "SSL_", "PROXY"]
            .iter()
            .any(|part| name.contains(part))
    };
    command.envs(std::env::vars().filter(|(name, _)| needed(&name.to_uppercase())));
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("install"),
    );
    command.envs([
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
        ("CARGO_PROFILE_RELEASE_LTO", "false"),
    ]);
    command
}

fn fails_until_fix(repository: &Sandbox, binary: &Path) {
    repository
        .command(binary)
        .run()
        .exits(1)
        .says("major-bump-missing");
    repository.command(binary).arg("fix").run().exits(0);
    repository.command(binary).run().exits(0);
}

#[test]
#[ignore = "compiles crdlint afresh"]
fn cargo_installs_from_a_git_url() {
    let (source, repository) = (snapshot(), unannounced());
    let url = format!("file://{}", source.path("").display());
    building(&repository, "cargo")
        .args(["install", "--locked", "--root=../home", "--git", &url])
        .run()
        .exits(0);
    fails_until_fix(&repository, &repository.path("../home/bin/crdlint"));
}

#[test]
#[ignore = "compiles crdlint afresh"]
fn cargo_installs_from_the_package() {
    let (source, repository) = (snapshot(), unannounced());
    building(&source, "cargo")
        .args(["package", "--locked", "--no-verify", "--target-dir=../tmp"])
        .run()
        .exits(0);
    let version = env!("CARGO_PKG_VERSION");
    let unpack = |name: &str| {
        let archive = source.path(&format!("../tmp/package/{name}-{version}.crate"));
        let mut tar = repository.command("tar");
        tar.args(["-C", "../home", "-xzf"])
            .arg(archive)
            .run()
            .exits(0);
        repository.path(&format!("../home/{name}-{version}"))
    };
    let mut install = building(&repository, "cargo");
    install
        .args(["install", "--root=../home", "--path"])
        .arg(unpack("crdlint"));
    // The other archives stand in for a registry.
    for member in std::fs::read_dir(project("crates")).unwrap() {
        let name = format!("crdlint-{}", member.unwrap().file_name().display());
        let path = unpack(&name);
        install.arg(format!("--config=patch.crates-io.{name}.path={path:?}"));
    }
    install.run().exits(0);
    fails_until_fix(&repository, &repository.path("../home/bin/crdlint"));
}

#[test]
#[ignore = "compiles crdlint afresh"]
fn the_plugin_builds_from_source_where_there_is_no_release() {
    let (source, repository) = (snapshot(), unannounced());
    let no_releases = http::serve(|_| (404, Vec::new()));
    let mut install = building(&repository, HELMS[1]);
    install
        .args(["plugin", "install"])
        .arg(source.path(""))
        .env("CRDLINT_RELEASES", no_releases)
        .run()
        .exits(0);
    fails_until_fix(&repository, &source.path("bin/crdlint"));
}

#[test]
#[ignore = "compiles crdlint afresh"]
fn pre_commit_builds_the_hook() {
    let (source, repository) = (snapshot(), unannounced());
    use_hook(&repository, &source, "crdlint");
    building(&repository, "pre-commit")
        .arg("run")
        .run()
        .exits(1)
        .says("major-bump-missing");
    repository.crdlint(&["fix"]).exits(0);
    repository.git(&["add", "--all"]);
    building(&repository, "pre-commit")
        .arg("run")
        .run()
        .exits(0);
}
