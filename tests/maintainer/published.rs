//! Bases and dependencies from a chart repository, served from this process.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;
use crate::common::Run;

/// Publishes widgets 1.4.1, and 1.4.2 with a new field. Returns the address.
fn publish(sandbox: &Sandbox) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let helm = |args: &[&str]| drop(sandbox.command("helm").args(args).run().exits(0));
    sandbox.add_chart(CHART, "1.4.1");
    helm(&["package", CHART, "--destination=../site"]);
    sandbox.set_fields(&["size", "colour"]);
    sandbox.set_version("1.4.2");
    helm(&["package", CHART, "--destination=../site"]);
    helm(&["repo", "index", "../site", "--url", &address]);
    let site = sandbox.path("../site");
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let body =
                std::fs::read(site.join(&request[0].split(' ').nth(1).unwrap()[1..])).unwrap();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn a_repository_gives_the_charts_own_release_or_the_one_below() {
    let sandbox = Sandbox::new();
    let address = publish(&sandbox);
    sandbox
        .command("helm")
        .args(["repo", "add", "acme", &address])
        .run()
        .exits(0);
    for helm in crate::common::HELMS {
        let old_version = |against: &str, code| {
            let mut crdlint = sandbox.command("crdlint");
            crdlint
                .env("HELM_BIN", helm)
                .args([CHART, "--format=json", "--against", against]);
            crdlint.run().exits(code).chart()["old_version"].clone()
        };
        for version in ["1.4.2", "1.5.0"] {
            sandbox.set_version(version);
            for against in [&address, "acme", "acme/widgets"] {
                assert_eq!(old_version(against, 0), "1.4.2", "{helm} {against}");
            }
        }
        assert_eq!(old_version("acme/widgets@1.4.1", 1), "1.4.1");
    }
    sandbox
        .crdlint(&[CHART, "--against=unknown/widgets"])
        .exits(2)
        .says("unknown/widgets");
}

#[test]
fn dependencies_are_downloaded_only_on_request() {
    let sandbox = Sandbox::new();
    let address = publish(&sandbox);
    for (side, version) in [("old", "1.4.1"), ("new", "1.4.2")] {
        let dependency =
            format!("[{{name: widgets, version: {version}, repository: '{address}'}}]");
        let text = format!(
            "apiVersion: v2\nname: stack\nversion: {version}\ndependencies: {dependency}\n"
        );
        sandbox.write(&format!("{side}/Chart.yaml"), text);
    }
    assert!(
        sandbox.check(&["new", "--against=old"], 0)["remarks"]
            .to_string()
            .contains("widgets")
    );
    assert_eq!(
        findings(&sandbox.check(&["new", "--against=old", "--fetch-dependencies"], 1)),
        BOTH
    );
}
