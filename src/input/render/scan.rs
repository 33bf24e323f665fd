//! What the text of a chart's templates tells before any is rendered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use globset::GlobBuilder;

use super::template::{self, Action};
use crate::error::Result;
use crate::input::chart::cache::Cache;
use crate::input::chart::crds_dir::is_in_crds_dir;
use crate::input::chart::{ChartTree, Subchart};
use crate::input::source::{File, Tree, base_name, is_manifest};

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
    traits: Traits,
    pub defines: BTreeMap<String, Define>,
}

#[derive(Debug, Default)]
pub struct Define {
    pub text: String,
    traits: Traits,
}

#[derive(Debug, Clone, Default)]
pub struct Traits {
    pub holds_crd: bool,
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
    fn add_text(&mut self, text: &str) {
        self.holds_crd |= names_kind(text, "CustomResourceDefinition");
        self.holds_job |= names_kind(text, "Job");
        self.holds_secret |= names_kind(text, "Secret");
    }

    fn add_code(&mut self, code: &str) {
        let arguments = |function| {
            template::first_arguments(code, function).map(|argument| argument.map(str::to_owned))
        };
        self.looks_up |= template::calls(code, "lookup");
        self.holds_crd |= code.contains("\"kind\" \"CustomResourceDefinition\"");
        self.random |= RANDOM
            .iter()
            .any(|function| template::calls(code, function));
        self.asks_operation |= [".IsInstall", ".IsUpgrade", ".Release.Revision"]
            .iter()
            .any(|name| code.contains(name));
        self.asks_apis.extend(arguments(".APIVersions.Has"));
        let included: Vec<_> = arguments("include").chain(arguments("template")).collect();
        self.may_read_metadata |=
            code.contains("Chart") || template::calls(code, "tpl") || included.contains(&None);
        self.includes.extend(included.into_iter().flatten());
        self.reads.extend(
            [".Get", ".Glob", ".Lines", ".GetBytes"]
                .into_iter()
                .flat_map(arguments),
        );
    }

    fn add(&mut self, other: &Self) {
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

/// Whether a line that is not a comment gives this `kind`, in any quoting.
pub fn names_kind(text: &str, kind: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), kind).any(|at| {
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
        cache.get(file, |_| Ok(Self::scan(file.lossy_text()?)))
    }

    fn scan(text: String) -> Self {
        let mut scanned = Self::default();
        let (mut depth, mut read) = (0usize, 0);
        let mut open: Option<(&str, usize, Traits)> = None;
        let actions = template::actions(&text);
        for action @ Action { span, code } in &actions {
            let traits = open
                .as_mut()
                .map_or(&mut scanned.traits, |(_, _, traits)| traits);
            traits.add_text(&text[read..span.start]);
            traits.add_code(code);
            read = span.end;
            if depth == 0 && action.keyword() == "define" {
                open = template::first_arguments(code, "define")
                    .flatten()
                    .next()
                    .map(|name| (name, span.end, Traits::default()));
            }
            depth = (depth + usize::from(action.opens_block()))
                .saturating_sub(usize::from(action.keyword() == "end"));
            if let Some((name, start, traits)) = open.take_if(|_| depth == 0) {
                scanned.defines.insert(
                    name.into(),
                    Define {
                        text: text[start..span.start].into(),
                        traits,
                    },
                );
            }
        }
        scanned.traits.add_text(&text[read..]);
        Self { text, ..scanned }
    }
}

/// A template at one place in the chart.
#[derive(Debug)]
pub struct Template<'a> {
    pub subchart: &'a Subchart<'a>,
    /// As Helm names it after `# Source:`.
    pub source: String,
    pub file: &'a File,
    pub text: Arc<Text>,
    /// With those of everything that it includes.
    pub traits: Traits,
    pub may_yield_crd: bool,
}

/// A file of CRDs outside `templates/`.
#[derive(Debug)]
pub struct DataFile<'a> {
    pub subchart: &'a Subchart<'a>,
    pub path: &'a str,
    pub file: &'a File,
    pub text: Arc<Text>,
}

#[derive(Debug, Default)]
pub struct Scan<'a> {
    /// Those that yield manifests: no partials and no `NOTES.txt`.
    pub templates: Vec<Template<'a>>,
    /// The file that holds each `define`.
    pub defines: BTreeMap<String, Arc<Text>>,
    /// The files of CRDs that a template may read or a Job may apply.
    pub data_files: Vec<DataFile<'a>>,
}

pub fn yields_manifests(path: &str) -> bool {
    path.starts_with("templates/")
        && !base_name(path).starts_with('_')
        && !path.ends_with("NOTES.txt")
}

impl<'a> Scan<'a> {
    pub fn of(chart: &'a ChartTree<'a>, ignored: &'a Tree, cache: &Cache<Text>) -> Result<Self> {
        let mut scan = Self::default();
        for subchart in &chart.subcharts {
            for (path, file) in subchart
                .package
                .files
                .iter()
                .filter(|(path, _)| path.starts_with("templates/"))
            {
                let text = Text::read(file, cache)?;
                scan.defines
                    .extend(text.defines.keys().map(|name| (name.clone(), text.clone())));
                if yields_manifests(path) && !subchart.package.metadata.is_library {
                    let (source, traits) =
                        (format!("{}/{path}", subchart.source), text.traits.clone());
                    scan.templates.push(Template {
                        subchart,
                        source,
                        file,
                        text,
                        traits,
                        may_yield_crd: false,
                    });
                }
            }
        }
        let mut templates = std::mem::take(&mut scan.templates);
        templates
            .iter_mut()
            .for_each(|template| scan.follow_includes(&mut template.traits));
        for group in templates.chunk_by_mut(|a, b| std::ptr::eq(a.subchart, b.subchart)) {
            scan.find_sources_of_crds(group, ignored, cache)?;
        }
        Ok(Self { templates, ..scan })
    }

    pub fn define(&self, name: &str) -> Option<&Define> {
        self.defines.get(name)?.defines.get(name)
    }

    fn follow_includes(&self, traits: &mut Traits) {
        let mut pending: Vec<&Define> = traits
            .includes
            .iter()
            .filter_map(|name| self.define(name))
            .collect();
        while let Some(define) = pending.pop() {
            pending.extend(
                define
                    .traits
                    .includes
                    .iter()
                    .filter(|name| !traits.includes.contains(*name))
                    .filter_map(|name| self.define(name)),
            );
            traits.add(&define.traits);
        }
    }

    /// Marks the templates of one package that may yield a CRD: from their text, from a file or from the values.
    fn find_sources_of_crds(
        &mut self,
        templates: &mut [Template<'a>],
        ignored: &'a Tree,
        cache: &Cache<Text>,
    ) -> Result<()> {
        let Some(subchart) = templates.first().map(|template| template.subchart) else {
            return Ok(());
        };
        let has_job = templates.iter().any(Template::is_crd_job);
        let hidden = ignored
            .iter()
            .filter(|_| has_job && subchart.prefix.is_empty());
        for (path, file) in subchart
            .package
            .files
            .iter()
            .chain(hidden)
            .filter(|(path, _)| may_hold_crds(path))
        {
            let readers: Vec<_> = templates
                .iter_mut()
                .filter(|template| template.may_read(path) && !template.has_fixed_kinds())
                .collect();
            if readers.is_empty() && !(has_job && !is_in_crds_dir(path) && is_manifest(path)) {
                continue;
            }
            let text = Text::read(file, cache)?;
            if text.traits.holds_crd && !is_helm2_hook(&text.text) {
                readers
                    .into_iter()
                    .for_each(|template| template.may_yield_crd = true);
                self.data_files.push(DataFile {
                    subchart,
                    path,
                    file,
                    text,
                });
            }
        }
        let values = subchart
            .package
            .files
            .get("values.yaml")
            .map(|file| Text::read(file, cache))
            .transpose()?;
        let in_values = values.is_some_and(|values| {
            values.traits.holds_crd && values.text.contains("apiextensions.k8s.io/v1")
        });
        for template in templates {
            template.may_yield_crd |= in_values || template.traits.holds_crd;
        }
        Ok(())
    }
}

/// Helm 3 and 4 neither install nor print a template with this hook.
pub fn is_helm2_hook(text: &str) -> bool {
    let mut found = memchr::memmem::find_iter(text.as_bytes(), "crd-install");
    found.any(|at| {
        text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains("helm.sh/hook") && !line.contains('#'))
    })
}

fn may_hold_crds(path: &str) -> bool {
    let is_text = is_manifest(path)
        || [".tpl", ".txt", ".gotmpl"]
            .iter()
            .any(|extension| path.ends_with(extension));
    is_text
        && ![
            "templates/",
            "ci/",
            "tests/",
            "examples/",
            "values",
            "Chart.",
            "README",
        ]
        .iter()
        .any(|start| path.starts_with(start))
}

impl Template<'_> {
    pub fn is_crd_job(&self) -> bool {
        self.traits.holds_job
            && self.text.text.contains("kubectl")
            && self.text.text.to_lowercase().contains("crd")
    }

    /// Whether each document spells out its kind, as does a role that reads CRDs only for their names.
    fn has_fixed_kinds(&self) -> bool {
        self.text.text.split("\n---").all(|document| {
            let kind = document.lines().find_map(|line| line.strip_prefix("kind:"));
            let prints = |action: &Action| {
                !(action.code.is_empty()
                    || action.opens_block()
                    || action.is_assignment()
                    || matches!(action.keyword(), "else" | "end"))
            };
            kind.map_or_else(
                || !template::actions(document).iter().any(prints),
                |kind| !kind.contains("{{") && !kind.contains("List"),
            )
        }) && !self.traits.holds_crd
    }

    fn may_read(&self, path: &str) -> bool {
        let reads = &self.traits.reads;
        let matches = |glob: &String| match glob.find(['*', '?', '[', '{']) {
            None => glob == path,
            // Helm's globs let `**` stand anywhere.
            Some(at) => {
                path.starts_with(&glob[..at])
                    && GlobBuilder::new(&glob.replace("**", "*"))
                        .build()
                        .map_or(true, |glob| glob.compile_matcher().is_match(path))
            }
        };
        // A computed path next to a written glob is that glob's loop variable.
        let computed =
            reads.contains(&None) && !reads.iter().flatten().any(|glob| glob.contains('*'));
        reads.iter().flatten().any(matches)
            || (computed && (!is_in_crds_dir(path) || self.text.text.contains("crds/")))
    }
}
