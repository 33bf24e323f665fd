//! Whether a note speaks of CRDs, and whether its commands reach every CRD that needs one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::document::Passage;
use crate::model::kubectl::{ApplyFacts, KubectlCall, Verb};
use crate::model::paths::{base_name, below, is_manifest, parent, parents};
use crate::model::shell;

/// A longer loop is taken to reach every CRD.
const MOST_LOOPED: usize = 200;

/// A CRD of the chart, as a note may refer to it.
#[derive(Debug, Clone)]
pub struct NotedCrd {
    pub name: String,
    pub file: String,
    /// What users have to do to it by hand.
    pub action: Option<ManualStep>,
    pub facts: ApplyFacts,
    /// It is a template, and no file of `crds/`.
    pub is_templated: bool,
    /// See [`crate::model::chart::Shipped::runs_into_next`].
    pub runs_into_next: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ManualStep {
    /// Send the new definition to the cluster.
    Apply,
    /// Label, annotate, migrate or back up, so that the upgrade neither fails nor deletes.
    Prepare,
}

/// `kubernetesCRD`, `kubernetes-crd` and `crds.enabled` are names of values, not talk of CRDs.
pub fn speaks_of_crds(passage: &Passage) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i-u)(^|[ \t(\[*`'\x22/])crds?($|[ \t)\]*`'\x22,;:!?/(]|[.-]($|[ \t]))|custom[ -]?resource[ -]?definition",
        ).expect("the pattern is valid")
    });
    let in_command = |line: &str| line.contains("kubectl") && line.to_lowercase().contains("crd");
    // Typographic quotes and dashes end a word too.
    WORDS.is_match(&passage.text.replace(|c: char| !c.is_ascii(), " "))
        || passage.code.lines().any(in_command)
}

/// The commands of a note, one on each line. A loop over files is spelled out.
pub fn code_of(note: &[&Passage]) -> String {
    static LOOP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"for (\w+) in ([^;\n$`]+)[;\n]\s*do\s+([^\n;]+)[;\n]\s*done")
            .expect("the pattern is valid")
    });
    let code: Vec<&str> = note.iter().map(|passage| passage.code.as_str()).collect();
    let code = code
        .join("\n")
        .replace("\r\n", "\n")
        .replace("\\\n", " ")
        .replace("|\n", "| ");
    let spell_out = |found: &regex::Captures| {
        let words = shlex::split(&found[2]).unwrap_or_default();
        if words.is_empty() || words.len() > MOST_LOOPED {
            return found[0].to_owned();
        }
        let body = found[3].replace(['"', '\''], "");
        let variables = [format!("${{{}}}", &found[1]), format!("${}", &found[1])];
        let line = |word: &String| {
            body.replace(&variables[0], word)
                .replace(&variables[1], word)
                + "\n"
        };
        words.iter().map(line).collect()
    };
    LOOP.replace_all(&code, spell_out).into_owned()
}

/// The CRDs that need an action which the note neither gives nor links to.
pub fn uncovered<'a>(note: &[&Passage], crds: &'a [NotedCrd]) -> Vec<&'a NotedCrd> {
    let code = code_of(note);
    let calls = kubectl_calls(&code);
    let has_verb = |verb| calls.iter().any(|call| call.verb == Some(verb));
    let applies: Vec<&KubectlCall> = calls.iter().filter(|it| it.sends_objects()).collect();
    let edits = has_verb(Verb::Edit);
    let prepares = edits || has_verb(Verb::Delete) || has_verb(Verb::Get);
    let linked = note.iter().any(|passage| links_to_steps(passage));
    let texts = note
        .iter()
        .flat_map(|passage| [&passage.text, &passage.code]);
    let words: HashSet<&str> = texts
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)))
        .collect();
    let names_none = prepares && !crds.iter().any(|crd| code.contains(&crd.name));
    let applied = reached(&applies, crds);
    let covered = |crd: &NotedCrd| match crd.action {
        None => true,
        // A list of commands that leaves one out misleads, whatever it links to.
        Some(ManualStep::Apply) if applies.is_empty() => linked,
        Some(ManualStep::Apply) => applied
            .as_ref()
            .is_none_or(|names| names.contains(crd.name.as_str())),
        Some(ManualStep::Prepare) if !edits && linked => true,
        Some(ManualStep::Prepare) if !prepares => code.contains("--take-ownership"),
        // Commands that name no CRD pick them by a selector or in a loop.
        Some(ManualStep::Prepare) => words.contains(crd.name.as_str()) || names_none,
    };
    crds.iter().filter(|crd| !covered(crd)).collect()
}

pub fn kubectl_calls(code: &str) -> Vec<KubectlCall> {
    let pipelines = shell::pipelines(code);
    pipelines.iter().filter_map(KubectlCall::read).collect()
}

/// A file or folder that holds some CRDs, or a pipe that picks some, reaches those. Anything else reaches all: `None`.
pub fn reached<'a>(calls: &[&KubectlCall], crds: &'a [NotedCrd]) -> Option<HashSet<&'a str>> {
    let mut by_file = HashMap::<&str, Vec<&str>>::new();
    for crd in crds {
        by_file
            .entry(base_name(&crd.file))
            .or_default()
            .push(&crd.name);
    }
    let those = |test: &dyn Fn(&NotedCrd) -> bool| {
        Some(
            crds.iter()
                .filter(|crd| test(crd))
                .map(|crd| crd.name.as_str())
                .collect::<Vec<_>>(),
        )
        .filter(|names| !names.is_empty())
    };
    let mut reached = HashSet::new();
    for call in calls {
        let KubectlCall {
            pipeline, files, ..
        } = call;
        if pipeline.contains('|')
            && let Some(picked) = those(&|crd| pipeline.contains(&crd.name))
        {
            reached.extend(picked);
            continue;
        }
        if files.is_empty() {
            return None;
        }
        let has_manifest = files.iter().any(|word| is_manifest(word));
        for word in files {
            let file = base_name(word);
            if is_manifest(file) {
                let named = by_file.get(file).cloned();
                reached.extend(named.or_else(|| those(&|crd| is_named_for(file, crd)))?);
            } else if !has_manifest {
                let folder = folder_of_chart(call, word, crds)?;
                let is_recursive = call.has("-R") || call.has("--recursive");
                let is_inside = |crd: &NotedCrd| {
                    parent(&crd.file) == folder
                        || (is_recursive && below(&crd.file, folder).is_some())
                };
                reached.extend(those(&is_inside).unwrap_or_default());
            }
        }
    }
    Some(reached)
}

/// The `crds/` that `word` names: the one whose path ends most like it, and of those the outermost.
fn folder_of_chart<'a>(call: &KubectlCall, word: &str, crds: &'a [NotedCrd]) -> Option<&'a str> {
    // Only the shell, a server or kustomize knows what these hold.
    if word.contains(['$', ':', '*']) || call.has("-k") || call.has("--kustomize") {
        return None;
    }
    let word = word.trim_end_matches('/');
    let likeness = |folder: &str| {
        let pairs = folder.rsplit('/').zip(word.rsplit('/'));
        pairs.take_while(|(own, named)| own == named).count()
    };
    let folders = crds.iter().flat_map(|crd| parents(&crd.file));
    folders
        .filter(|folder| likeness(folder) > 0 && folder.split('/').any(|it| it == "crds"))
        .filter(|folder| !folder.ends_with("charts/crds"))
        .max_by_key(|folder| (likeness(folder), Reverse(folder.len())))
}

fn is_named_for(file: &str, crd: &NotedCrd) -> bool {
    let (plural, group) = crd.name.split_once('.').unwrap_or((&crd.name, ""));
    // In `widgets.example.com_gadgets.yaml` the group says nothing about the kind.
    let file = file.to_lowercase().replace(group, "");
    let is_kind = |word: &str| {
        ["", "s", "es"]
            .iter()
            .any(|ending| plural.strip_suffix(ending) == Some(word))
    };
    file.split(|c: char| !c.is_alphanumeric()).any(is_kind)
}

/// Links are not followed. One counts if it stands beside talk of CRDs and of upgrading, and is not to a change.
pub fn links_to_steps(passage: &Passage) -> bool {
    static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"/(pull|pulls|issues|commit|commits|compare|merge_requests|releases/tag)/")
            .expect("the pattern is valid")
    });
    static STEPS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)upgrad|updat|migrat|instruction|steps|apply|guide")
            .expect("the pattern is valid")
    });
    let bare = passage
        .text
        .split_whitespace()
        .filter(|word| word.contains("https://"));
    let mut links = passage
        .links
        .iter()
        .map(String::as_str)
        .chain(bare)
        .filter(|link| !CHANGE.is_match(link));
    links.any(|link| {
        (speaks_of_crds(passage) || link.to_lowercase().contains("crd"))
            && (STEPS.is_match(link) || STEPS.is_match(&passage.text))
    })
}
