//! The flags that a script hands to Helm, as far as they decide what Helm does.

use crate::error::{Error, Result};
use crate::model::values::Reuse;

const OF_VALUES: [&str; 6] = [
    "--values",
    "--set",
    "--set-string",
    "--set-json",
    "--set-file",
    "--set-literal",
];
const OF_POST_RENDERER: [&str; 2] = ["--post-renderer", "--post-renderer-args"];
const OF_PULL: [&str; 10] = [
    "--repo",
    "--username",
    "--password",
    "--ca-file",
    "--cert-file",
    "--key-file",
    "--keyring",
    "--registry-config",
    "--repository-config",
    "--repository-cache",
];
const SWITCHES_OF_PULL: [&str; 5] = [
    "--devel",
    "--verify",
    "--plain-http",
    "--pass-credentials",
    "--insecure-skip-tls-verify",
];
/// The starts of flags that kubectl would not see.
const HELM_ONLY: [&str; 5] = ["-n", "--namespace", "--kube", "--version", "--dry-run"];
/// Parts of the names of files that can be read only once.
const PIPES: [&str; 3] = ["/dev/stdin", "/dev/fd/", "/proc/self/fd/"];

/// Each flag that takes a value is written as `--flag=value`.
#[derive(Debug, Default, PartialEq)]
pub struct HelmFlags {
    pub values: Vec<String>,
    pub reuse: Option<Reuse>,
    pub pull: Vec<String>,
    pub post_renderer: Vec<String>,
    pub skips_hooks: bool,
    pub skips_schema: bool,
}

impl HelmFlags {
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut flags = Self::default();
        let mut reuses = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let (name, attached) = match (word.strip_prefix("-f"), word.split_once('=')) {
                (Some(""), _) => ("--values", None),
                (Some(file), _) => ("--values", Some(file.trim_start_matches('='))),
                (None, Some((name, value))) => (name, Some(value)),
                (None, None) => (word.as_str(), None),
            };
            if HELM_ONLY.iter().any(|start| name.starts_with(start)) {
                return Err(helm_only(name));
            }
            let list = match name {
                _ if OF_VALUES.contains(&name) => Some(&mut flags.values),
                _ if OF_PULL.contains(&name) => Some(&mut flags.pull),
                _ if OF_POST_RENDERER.contains(&name) => Some(&mut flags.post_renderer),
                _ => None,
            };
            if let Some(list) = list {
                let value = attached.or_else(|| words.next().map(String::as_str));
                let value = value.ok_or_else(|| Error::Usage(format!("{name} needs a value")))?;
                if value == "-"
                    || value.ends_with("=-") && name == "--set-file"
                    || PIPES.iter().any(|it| value.contains(it))
                {
                    return Err(Error::Usage(format!(
                        "{value} can be read only once. Save it to a file."
                    )));
                }
                list.push(format!("{name}={value}"));
                continue;
            }
            if attached.is_some_and(|it| matches!(it.to_lowercase().as_str(), "false" | "f" | "0"))
            {
                continue;
            }
            match name {
                "--reset-values" => reuses.push(Reuse::Reset),
                "--reuse-values" => reuses.push(Reuse::Reuse),
                "--reset-then-reuse-values" => reuses.push(Reuse::ResetThenReuse),
                "--no-hooks" => flags.skips_hooks = true,
                "--skip-schema-validation" => flags.skips_schema = true,
                _ if SWITCHES_OF_PULL.contains(&name) => flags.pull.push(name.into()),
                _ => {}
            }
        }
        flags.reuse = reuses.into_iter().min();
        Ok(flags)
    }

    pub fn has_values_file(&self) -> bool {
        self.values.iter().any(|flag| flag.starts_with("--values="))
    }
}

pub fn helm_only(setting: &str) -> Error {
    Error::Usage(format!(
        "{setting} would reach helm only. Use NAMESPACE, KUBE_CONTEXT, KUBECONFIG, VERSION or DRY_RUN."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<HelmFlags> {
        HelmFlags::parse(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn flags_are_read_as_helm_reads_them() {
        let line = "-f a -fb --wait --set-string k=v --timeout 5m --repo=r --reuse-values --reset-values=false";
        let wanted = HelmFlags {
            values: ["--values=a", "--values=b", "--set-string=k=v"]
                .map(Into::into)
                .into(),
            reuse: Some(Reuse::Reuse),
            pull: vec!["--repo=r".into()],
            ..HelmFlags::default()
        };
        assert_eq!(parse(line).unwrap(), wanted);
        let both = parse("--reuse-values --reset-values").unwrap();
        assert_eq!(both.reuse, Some(Reuse::Reset));
        for refused in [
            "-n a",
            "--kube-context=a",
            "-f-",
            "--values /dev/fd/63",
            "--set",
        ] {
            assert!(parse(refused).is_err(), "{refused}");
        }
    }
}
