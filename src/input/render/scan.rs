//! What the text of a chart's templates tells before any is rendered.

use std::collections::BTreeMap;
use std::sync::Arc;

use globset::GlobBuilder;

pub use super::text::{Define, Text, Traits, names_kind};
use crate::error::Result;
use crate::input::chart::cache::Cache;
use crate::input::chart::{ChartTree, Subchart};
use crate::input::source::compressed::is_compressed;
use crate::input::source::{File, Tree};
use crate::model::paths::{base_name, is_in_crds_dir, is_manifest};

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
    /// The other files under `templates/`, which only an `include` runs.
    partials: Vec<Arc<Text>>,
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
        let mut templates = Vec::new();
        for subchart in &chart.subcharts {
            let files = subchart.package.files.iter();
            for (path, file) in files.filter(|(path, _)| path.starts_with("templates/")) {
                let text = Text::read(file, cache)?;
                scan.defines
                    .extend(text.defines.keys().map(|name| (name.clone(), text.clone())));
                if yields_manifests(path) && !subchart.package.metadata.is_library {
                    let source = format!("{}/{path}", subchart.source);
                    templates.push(Template {
                        subchart,
                        source,
                        file,
                        traits: text.traits.clone(),
                        text,
                        may_yield_crd: false,
                    });
                } else if !path.ends_with("NOTES.txt") {
                    scan.partials.push(text);
                }
            }
        }
        for template in &mut templates {
            scan.follow_includes(&mut template.traits);
            // A computed name may be that of any helper, and a helper may read files.
            if template.text.has_open_kind && template.traits.runs_unknown_text {
                scan.include_crd_helpers(&mut template.traits);
            }
        }
        let crd_in_values = values_mention_crd(chart, cache)?;
        for group in templates.chunk_by_mut(|a, b| std::ptr::eq(a.subchart, b.subchart)) {
            scan.find_data_files(group, ignored, cache)?;
            mark_crd_templates(group, crd_in_values, cache)?;
        }
        Ok(Self { templates, ..scan })
    }

    fn include_crd_helpers(&self, traits: &mut Traits) {
        let matters = |helper: &Traits| helper.mentions_crd || !helper.reads.is_empty();
        for text in self.partials.iter().filter(|text| matters(&text.traits)) {
            traits.add(&text.traits);
        }
        let names = self.defines.keys().filter(|name| {
            self.define(name)
                .is_some_and(|define| matters(&define.traits))
        });
        traits.includes.extend(names.cloned());
        self.follow_includes(traits);
    }

    /// A template that may yield a CRD, or that applies files of them.
    pub fn crd_template(&self) -> Option<&str> {
        let has_files = self.data_files.iter().any(|it| !is_in_crds_dir(it.path));
        let mut templates = self.templates.iter();
        let found = templates.find(|it| it.may_yield_crd || (has_files && it.is_crd_job()));
        found.map(|template| template.file.name.as_str())
    }

    /// Whether a template or a helper has this text.
    pub fn mentions(&self, wanted: &str) -> bool {
        self.texts().any(|text| text.contains(wanted))
    }

    /// The text of each template and helper.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let templates = self.templates.iter().map(|template| &template.text);
        templates
            .chain(&self.partials)
            .map(|text| text.text.as_str())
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

    /// Finds the files of CRDs that the templates of one package read or apply, and marks the readers.
    fn find_data_files(
        &mut self,
        templates: &mut [Template<'a>],
        ignored: &'a Tree,
        cache: &Cache<Text>,
    ) -> Result<()> {
        let Some(subchart) = templates.first().map(|template| template.subchart) else {
            return Ok(());
        };
        let has_job = templates.iter().any(Template::is_crd_job);
        let has_crds_dir = subchart.package.files.keys().any(|it| is_in_crds_dir(it));
        let mut files = Vec::from_iter(&subchart.package.files);
        if has_job && subchart.prefix.is_empty() {
            files.extend(ignored);
        }
        let mut readers: Vec<&mut Template> = templates
            .iter_mut()
            .filter(|template| template.may_print_files())
            .collect();
        for (path, file) in files
            .into_iter()
            .filter(|(path, _)| !path.starts_with("templates/"))
        {
            // Beside `crds/`, an archive is a copy of that.
            let is_archive = !has_crds_dir && is_compressed(path) && !path.starts_with("charts/");
            let is_for_job = has_job
                && (is_manifest(path) || is_archive)
                && !is_in_crds_dir(path)
                && !is_aside(path);
            if !is_for_job && !readers.iter().any(|reader| reader.may_read(path)) {
                continue;
            }
            let text = Text::read(file, cache)?;
            if !text.traits.mentions_crd || is_helm2_hook(&text.text) {
                continue;
            }
            for reader in readers.iter_mut().filter(|reader| reader.may_read(path)) {
                reader.may_yield_crd = true;
            }
            if text.traits.holds_crd {
                self.data_files.push(DataFile {
                    subchart,
                    path,
                    file,
                    text,
                });
            }
        }
        Ok(())
    }
}

/// Whether the user's values, or those of any chart in the tree, may hold a CRD. They reach the subcharts too.
fn values_mention_crd(chart: &ChartTree, cache: &Cache<Text>) -> Result<bool> {
    let defaults = chart
        .subcharts
        .iter()
        .filter_map(|subchart| subchart.package.files.get("values.yaml"));
    for file in defaults.chain(&chart.overrides.files) {
        if Text::read(file, cache)?.traits.mentions_crd {
            return Ok(true);
        }
    }
    Ok(chart
        .overrides
        .settings
        .iter()
        .any(|setting| setting.contains("CustomResourceDefinition")))
}

/// Marks the templates of one package that may yield a CRD from their own text or from the values.
fn mark_crd_templates(
    templates: &mut [Template],
    crd_in_values: bool,
    cache: &Cache<Text>,
) -> Result<()> {
    let own_values = templates
        .first()
        .and_then(|template| template.subchart.package.files.get("values.yaml"));
    let own_values = own_values.map(|file| Text::read(file, cache)).transpose()?;
    let in_own_values = own_values.is_some_and(|values| {
        values.traits.holds_crd && values.text.contains("apiextensions.k8s.io/v1")
    });
    for template in templates {
        let traits = &template.traits;
        let has_a_source =
            traits.mentions_crd || crd_in_values || (traits.decodes && !traits.reads.is_empty());
        template.may_yield_crd |=
            traits.holds_crd || in_own_values || (template.text.has_open_kind && has_a_source);
    }
    Ok(())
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

/// Files that are taken for a chart's CRDs only if a template names them.
pub fn is_aside(path: &str) -> bool {
    let starts = ["ci/", "tests/", "examples/", "values", "Chart.", "README"];
    starts.iter().any(|start| path.starts_with(start)) || path.ends_with(".md")
}

impl Template<'_> {
    /// Whether a new release can fare differently with it: it may read `Chart.yaml`, or asks what is installed.
    pub fn depends_on_release(&self) -> bool {
        let traits = &self.traits;
        let asks = traits.asks_operation || traits.looks_up || !traits.asks_apis.is_empty();
        traits.may_read_metadata || traits.random || asks || self.may_yield_crd
    }

    pub fn is_crd_job(&self) -> bool {
        self.traits.holds_job
            && self.text.text.contains("kubectl")
            && self.text.text.to_lowercase().contains("crd")
    }

    /// A wider net than [`Self::is_crd_job`]. What the Job does is told once it is rendered.
    pub fn may_apply_crds(&self) -> bool {
        let mentions = |text: &str| text.to_lowercase().contains("crd");
        self.traits.holds_job
            && (mentions(&self.text.text)
                || mentions(base_name(&self.source))
                || self.text.text.contains("apply"))
    }

    /// A template that spells out its kinds, as does a role that reads CRDs for their names, prints none of them.
    fn may_print_files(&self) -> bool {
        !self.traits.reads.is_empty() && (self.text.has_open_kind || self.traits.holds_crd)
    }

    pub fn may_read(&self, path: &str) -> bool {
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
            || (computed
                && !is_aside(path)
                && (!is_in_crds_dir(path) || self.text.text.contains("crds/")))
    }
}
