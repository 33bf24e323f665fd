//! What the text of one template or data file shows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use crate::error::Result;
use crate::input::chart::Package;
use crate::input::chart::cache::Cache;
use crate::input::source::{File, compressed};
use crate::input::template::{self, Action, Node};
use crate::schema::crd::Crd;

/// Functions whose result differs from one render to the next.
const RANDOM: [&str; 15] = [
    "randAlphaNum",
    "randAlpha",
    "randAscii",
    "randNumeric",
    "randBytes",
    "randInt",
    "uuidv4",
    "genCA",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSignedCert",
    "htpasswd",
    "bcrypt",
    "encryptAES",
    "shuffle",
];

/// A file, and what its text shows.
#[derive(Debug, Default)]
pub struct Text {
    pub text: String,
    /// Of the text outside its `define` blocks.
    pub traits: Traits,
    /// Whether a document of it may come out as any kind, since that is computed or the whole document is.
    pub has_open_kind: bool,
    pub defines: BTreeMap<String, Define>,
}

#[derive(Debug, Default)]
pub struct Define {
    pub text: String,
    pub traits: Traits,
}

#[derive(Debug, Clone, Default)]
pub struct Traits {
    pub holds_crd: bool,
    /// Whether it has the word `CustomResourceDefinition` at all, outside comments and questions to the cluster.
    pub mentions_crd: bool,
    /// Whether it runs a template whose name or text is computed.
    pub runs_unknown_text: bool,
    /// Whether it decodes text, in which no search would find a CRD.
    pub decodes: bool,
    pub holds_job: bool,
    pub holds_secret: bool,
    pub random: bool,
    pub looks_up: bool,
    /// Whether it names `.Chart`, or runs text or a named template that may.
    pub may_read_metadata: bool,
    /// Whether it asks if this is an install or an upgrade.
    pub asks_operation: bool,
    /// The APIs that it asks `.Capabilities` for, `None` where that is computed.
    pub asks_apis: BTreeSet<Option<String>>,
    /// The paths and globs that it reads through `.Files`, `None` where that is computed.
    pub reads: BTreeSet<Option<String>>,
    pub includes: BTreeSet<String>,
}

impl Traits {
    fn add_node(&mut self, node: &Node) {
        match node {
            Node::Text(text) => self.add_text(text),
            Node::Action(action) => self.add_code(action.code),
            Node::Block(block) => {
                self.add_code(block.head.code);
                block.body.iter().for_each(|node| self.add_node(node));
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        self.mentions_crd |= mentions_crd(text);
        // Most pieces are a few words between two actions, for which a search costs more to set up than to run.
        if text.contains("kind") {
            self.holds_crd |= names_kind(text, "CustomResourceDefinition");
            self.holds_job |= names_kind(text, "Job");
            self.holds_secret |= names_kind(text, "Secret");
        }
    }

    fn add_code(&mut self, code: &str) {
        // A search of the code for each function would take a fifth of the time of `history`.
        let words = Vec::from_iter(code.split(|it: char| !it.is_ascii_alphanumeric()));
        if words.iter().all(|word| word.is_empty()) {
            return;
        }
        let has = |name: &str| words.iter().any(|it| it.len() > 2 && name.ends_with(it));
        let calls = |function: &str| has(function) && template::calls(code, function);
        let arguments = |function| {
            let found = has(function).then(|| template::first_arguments(code, function));
            found
                .into_iter()
                .flatten()
                .map(|argument| argument.map(str::to_owned))
        };
        self.looks_up |= calls("lookup");
        self.holds_crd |= code.contains("\"kind\" \"CustomResourceDefinition\"");
        self.random |= words.iter().any(|it| RANDOM.contains(it) && calls(it));
        self.asks_operation |= [".IsInstall", ".IsUpgrade", ".Release.Revision"]
            .iter()
            .any(|name| code.contains(name));
        self.asks_apis.extend(arguments(".APIVersions.Has"));
        let included: Vec<_> = arguments("include").chain(arguments("template")).collect();
        self.may_read_metadata |=
            code.contains("Chart") || calls("tpl") || included.contains(&None);
        let asks = calls("lookup") || code.contains(".APIVersions");
        self.mentions_crd |= !asks && mentions_crd(code);
        self.decodes |= calls("b64dec") || calls("b32dec");
        // A name with a `/` is that of a file.
        let is_unknown =
            |name: &Option<String>| name.as_ref().is_none_or(|name| name.contains('/'));
        self.runs_unknown_text |= calls("tpl") || included.iter().any(is_unknown);
        if code
            .split(".Files")
            .skip(1)
            .any(|rest| !rest.starts_with('.'))
        {
            self.reads.insert(None);
        }
        self.includes.extend(included.into_iter().flatten());
        self.reads.extend(
            [".Get", ".Glob", ".Lines", ".GetBytes"]
                .into_iter()
                .flat_map(arguments),
        );
    }

    pub fn add(&mut self, other: &Self) {
        self.mentions_crd |= other.mentions_crd;
        self.runs_unknown_text |= other.runs_unknown_text;
        self.decodes |= other.decodes;
        self.holds_crd |= other.holds_crd;
        self.holds_job |= other.holds_job;
        self.holds_secret |= other.holds_secret;
        self.random |= other.random;
        self.looks_up |= other.looks_up;
        self.asks_operation |= other.asks_operation;
        self.may_read_metadata |= other.may_read_metadata;
        self.asks_apis.extend(other.asks_apis.iter().cloned());
        self.reads.extend(other.reads.iter().cloned());
        self.includes.extend(other.includes.iter().cloned());
    }
}

pub fn names_kind(text: &str, kind: &str) -> bool {
    find_kind(text, kind).is_some()
}

/// Where a line that is not a comment first gives this `kind`, in any quoting.
pub fn find_kind(text: &str, kind: &str) -> Option<usize> {
    memchr::memmem::find_iter(text.as_bytes(), kind).find(|&at| {
        let key = text[..at]
            .trim_end_matches(['"', '\'', ' '])
            .strip_suffix(':')
            .map(|key| key.trim_end_matches(['"', '\'', ' ']));
        let whole_word = !text[at + kind.len()..].starts_with(char::is_alphanumeric);
        key.and_then(|key| key.strip_suffix("kind"))
            .is_some_and(|before| whole_word && !before.trim_end_matches(' ').ends_with('#'))
    })
}

impl Text {
    pub fn read(file: &File, cache: &Cache<Self>) -> Result<Arc<Self>> {
        cache.get(file, |_| Self::of(file))
    }

    /// Of a compressed file, the text is that of the manifests in it.
    pub fn of(file: &File) -> Result<Self> {
        Ok(Self::scan(if compressed::is_compressed(&file.name) {
            compressed::manifests(&file.name, &file.bytes()?)?
        } else {
            file.lossy_text()?
        }))
    }

    fn scan(text: String) -> Self {
        let mut scanned = Self::default();
        for node in template::parse(&text) {
            if let Node::Block(block) = &node
                && let Some(Some(name)) =
                    template::first_arguments(block.head.code, "define").next()
            {
                let mut traits = Traits::default();
                traits.add_node(&node);
                let text = text[block.inside.clone()].into();
                scanned.defines.insert(name.into(), Define { text, traits });
            } else {
                scanned.traits.add_node(&node);
            }
        }
        Self {
            has_open_kind: text.split("\n---").any(has_open_kind),
            text,
            ..scanned
        }
    }
}

fn mentions_crd(text: &str) -> bool {
    static WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("CustomResourceDefinition"));
    WORD.find_iter(text.as_bytes()).any(|at| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        !line.trim_start().starts_with('#')
    })
}

fn has_open_kind(document: &str) -> bool {
    match document.lines().find_map(|line| line.strip_prefix("kind:")) {
        Some(kind) => kind.contains("{{") || kind.contains("List"),
        None => template::actions(document).iter().any(Action::prints),
    }
}

/// A template of the chart or its subcharts that makes an object of a CRD, under some values.
pub fn maker_of(package: &Package, crd: &Crd) -> Result<Option<String>> {
    for (_, file) in package
        .files
        .iter()
        .filter(|(path, _)| path.starts_with("templates/"))
    {
        let text = file.lossy_text()?;
        let is_in_group = |document: &str| document.contains(&format!("{}/", crd.group));
        let is_object = |document: &str| {
            let mut kinds = document
                .lines()
                .filter(|line| line.starts_with("kind") || line.starts_with('{'));
            is_in_group(document) && kinds.any(|line| names_kind(line, &crd.names.kind))
        };
        if !file.name.ends_with("NOTES.txt") && text.split("\n---").any(is_object) {
            return Ok(Some(file.name.clone()));
        }
    }
    let mut subcharts = package.subcharts.iter();
    subcharts
        .find_map(|it| maker_of(it, crd).transpose())
        .transpose()
}
