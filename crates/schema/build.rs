//! Turns `rules/<id>.yaml` into the `Rule` enum, so that a rule's file is its only registration.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `rules` is a link, which `cargo package` turns into a folder, and git on Windows into a plain file.
    let folder = if Path::new("rules").is_dir() {
        "rules"
    } else {
        "../../rules"
    };
    println!("cargo::rerun-if-changed={folder}");
    println!(
        "cargo::rustc-env=CRDLINT_RULES={}/{folder}",
        env::var("CARGO_MANIFEST_DIR")?
    );
    let mut ids = Vec::new();
    for entry in fs::read_dir(folder)? {
        ids.extend(
            entry?
                .file_name()
                .to_string_lossy()
                .strip_suffix(".yaml")
                .map(str::to_owned),
        );
    }
    ids.sort();
    let mut code = String::from("rules! {\n");
    for id in ids {
        let variant: String = id
            .split('-')
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect();
        // The number is public through `as`, so it must not move when rules are added. Rust refuses one used twice.
        let file = fs::read_to_string(format!("{folder}/{id}.yaml"))?;
        let number = file.lines().find_map(|line| line.strip_prefix("number: "));
        let number = number.ok_or(format!("rules/{id}.yaml needs a number"))?;
        writeln!(code, "    {variant} = {number} => {id:?},")?;
    }
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("rules.rs"),
        code + "}\n",
    )?;
    Ok(())
}
