//! Input that is past a limit, or close to one.

use std::os::unix::fs::symlink;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};

use super::charts::{capped, chart_yaml, check, pair, widgets};
use crate::common::{BINARY, Run, crd};

fn archive(entries: &[(&str, tar::EntryType, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, kind, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, *bytes).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_file_that_cannot_be_read_or_is_past_a_limit_is_refused() {
    let laughs: String = (1..12)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(9)
            )
        })
        .collect();
    for (bytes, cause) in [
        (b"a: [".to_vec(), "not valid YAML"),
        (b"a: \xff".to_vec(), "not UTF-8"),
        (
            b"{{- if .Values.crds }}\na: 1\n{{- end }}\n".to_vec(),
            "looks like a template",
        ),
        ("[".repeat(100_000).into_bytes(), "limit of 512 levels"),
        ("- ".repeat(100_000).into_bytes(), "limit of 512 levels"),
        (
            format!("a0: &a0 x\n{laughs}").into_bytes(),
            "aliases is larger than the limit",
        ),
        (vec![b'#'; 33 << 20], "limit of 32 MiB"),
    ] {
        assert_refused(bytes, cause);
    }
}

#[test]
#[ignore = "slow"]
fn a_file_with_too_many_values_is_refused() {
    let values = format!("[{}]", "1,".repeat(2_000_001));
    assert_refused(values.into(), "limit of 2000000 values");
    assert_refused("- {}\n".repeat(500_001).into(), "limit of 500000 mappings");
}

fn assert_refused(bytes: Vec<u8>, cause: &str) {
    let sandbox = widgets();
    sandbox.write("new/crds/bad.yaml", bytes);
    capped(&sandbox, "new")
        .exits(2)
        .says("new/crds/bad.yaml")
        .says(cause);
}

#[test]
#[ignore = "slow"]
fn files_that_are_each_inside_the_limits_are_refused_in_sum() {
    let sandbox = widgets();
    sandbox.git(&["init", "--quiet"]);
    sandbox.write("large.yaml", vec![b'#'; 30 << 20]);
    (0..4).for_each(|index| {
        symlink(
            "../../large.yaml",
            sandbox.path(&format!("new/crds/{index}.yaml")),
        )
        .unwrap()
    });
    sandbox.commit("Add links");
    for new in ["new", "git:HEAD:new"] {
        capped(&sandbox, new)
            .exits(2)
            .says("new: the folder is larger than the limit of 100 MiB");
    }

    let sandbox = widgets();
    let heavy = crd("gadgets", &["size"]) + "status:\n" + &"- {}\n".repeat(400_000);
    (0..3).for_each(|index| sandbox.write(&format!("new/crds/{index}.yaml"), &heavy));
    capped(&sandbox, "new")
        .exits(2)
        .says("new/Chart.yaml")
        .says("limit of 1000000 mappings");

    let variants: Vec<String> = (0..101)
        .map(|index| crd("widgets", &[&format!("size{index}")]))
        .collect();
    for (file, text, cause) in [
        (
            "new/crds/more.yaml",
            variants.join("---\n"),
            "limit of 100 variants",
        ),
        (
            "new/.helmignore",
            "a?\n".repeat(1001),
            "limit of 1000 patterns",
        ),
    ] {
        let sandbox = widgets();
        sandbox.write(file, text);
        capped(&sandbox, "new").exits(2).says(cause);
    }
}

/// Each of these takes minutes or gigabytes if its work is quadratic, or its automata span all of Unicode.
#[test]
fn large_input_inside_the_limits_gets_its_verdict() {
    let with_fields = |fields: String| crd("widgets", &["size"]) + &fields;
    let members = |count: usize| {
        let members: Vec<String> = (0..count).map(|index| format!("a{index}")).collect();
        with_fields(format!(
            "              color: {{type: string, enum: [{}]}}\n",
            members.join(", ")
        ))
    };
    let sandbox = pair("", &[("crds/widgets.yaml", &members(20_000))]);
    sandbox.write("new/crds/widgets.yaml", members(19_999));
    let paragraphs = |word: &str| {
        (0..20_000)
            .map(|index| format!("{word} {index}\n\n"))
            .collect::<String>()
    };
    ["old", "new"].iter().for_each(|side| {
        sandbox.write(
            &format!("{side}/README.md"),
            format!("# Unreleased\n{}", paragraphs(side)),
        )
    });
    capped(&sandbox, "new")
        .exits(1)
        .says(r#".spec.color: "a19999" (rejected)"#)
        .says("no upgrade note");

    let sandbox = widgets();
    let field = |index| {
        format!(
            "              a{index}: {{type: string, default: é, pattern: '^\\pL{{1,300}}{index}$'}}\n"
        )
    };
    sandbox.write(
        "new/crds/gadgets.yaml",
        crd("gadgets", &["size"]) + &(0..200).map(field).collect::<String>(),
    );
    sandbox.write(
        "new/templates/a.yaml",
        format!("{{{{ {} }}}}", "include (".repeat(20_000)),
    );
    sandbox
        .crdlint(&["diff", "old", "new"])
        .exits(0)
        .says("fails `pattern` (and 199 more faults)");
}

#[test]
fn an_archive_stays_inside_its_limits_and_its_folder() {
    let (sandbox, metadata, zeros) = (widgets(), chart_yaml("demo", "1.1.0"), vec![0; 30 << 20]);
    let file = |path, bytes| (path, tar::EntryType::Regular, bytes);
    let chart = file("demo/Chart.yaml", metadata.as_bytes());
    let nested = (0..18).fold(archive(&[chart]), |inner, _| {
        archive(&[
            chart,
            ("demo/charts/a.tgz", tar::EntryType::Regular, &inner),
        ])
    });
    let whole = archive(&[chart]);
    for (bytes, cause) in [
        (
            archive(&[chart, file("demo/../../escaped", b"x")]),
            "leads out of the chart",
        ),
        (
            archive(&[chart, file("/tmp/escaped", b"x")]),
            "leads out of the chart",
        ),
        (
            archive(&[chart, ("demo/crds", tar::EntryType::Symlink, b"")]),
            "is a link",
        ),
        (
            archive(&[
                chart,
                file("demo/a", &zeros),
                file("demo/b", &zeros),
                file("demo/c", &zeros),
                file("demo/d", &zeros),
            ]),
            "limit of 100 MiB",
        ),
        (nested, "limit of 16 subcharts"),
        (whole[..whole.len() - 6].to_vec(), "damaged"),
    ] {
        sandbox.write("bad.tgz", bytes);
        capped(&sandbox, "bad.tgz")
            .exits(2)
            .says("bad.tgz")
            .says(cause);
    }
}

#[test]
fn a_command_stops_at_its_time_limit_and_takes_helm_with_it() {
    let sandbox = widgets();
    sandbox.write("helm", "#!/bin/sh\necho $$ >pid\nexec sleep 600\n");
    sandbox.command("chmod").args(["+x", "helm"]).run().exits(0);
    sandbox.write("new/templates/app.yaml", "# nothing\n");
    let arguments = ["check", "new", "--against", "old", "--timeout=3"];
    sandbox
        .command(BINARY)
        .env("HELM_BIN", sandbox.path("helm"))
        .args(arguments)
        .run()
        .exits(2)
        .says("limit of 3 s");
    assert_eq!(
        std::fs::read_dir(sandbox.path("../tmp")).unwrap().count(),
        0
    );
    let sleeps = || {
        std::fs::read(format!("/proc/{}/cmdline", sandbox.read("pid").trim()))
            .is_ok_and(|line| !line.is_empty())
    };
    assert!(
        (0..100).any(|_| !sleeps() || (std::thread::sleep(Duration::from_millis(100)), false).1)
    );
}

#[test]
fn a_template_may_not_take_all_memory() {
    let sandbox = widgets();
    sandbox.write(
        "new/templates/a.yaml",
        "{{ repeat 3000000000 \"a\" | len }}",
    );
    check(&sandbox, &[])
        .exits(2)
        .says("new/Chart.yaml")
        .says("memory is larger than the limit of 2048 MiB");
}
