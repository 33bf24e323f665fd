//! Where a rendered CRD is written: in its template, or in a file that the template reads.

use super::branches;
use super::scan::{Scan, is_helm2_hook, names_kind};
use crate::input::chart::Subchart;
use crate::input::template::{self, Action};
use crate::schema::crd;
use crate::yaml::{self, Node};

/// The text of one CRD in the chart.
#[derive(Debug)]
pub struct Origin<'a> {
    pub subchart: &'a Subchart<'a>,
    pub file: &'a str,
    pub place: OriginKind<'a>,
    /// `None` where the name is computed.
    pub name: Option<&'a str>,
    plural: Option<&'a str>,
    lines_before: usize,
    pub text: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum OriginKind<'a> {
    /// With the name that Helm gives it.
    Template(&'a str),
    /// With its path in the package.
    DataFile(&'a str),
}

pub fn all<'a>(scan: &'a Scan<'a>) -> Vec<Origin<'a>> {
    let mut origins = Vec::new();
    for template in scan
        .templates
        .iter()
        .filter(|template| template.traits.holds_crd)
    {
        split(
            &template.text.text,
            template.subchart,
            &template.file.name,
            || OriginKind::Template(&template.source),
            &mut origins,
        );
    }
    for data in &scan.data_files {
        split(
            &data.text.text,
            data.subchart,
            &data.file.name,
            || OriginKind::DataFile(data.path),
            &mut origins,
        );
    }
    // A kustomize patch names a CRD without defining it.
    origins.retain(|origin| {
        origin.plural.is_some()
            || origin.text.contains("names:")
            || matches!(origin.place, OriginKind::Template(_))
            || !origin.text.contains("\nspec:")
    });
    origins
}

fn split<'a>(
    whole: &'a str,
    subchart: &'a Subchart,
    file: &'a str,
    place: impl Fn() -> OriginKind<'a>,
    origins: &mut Vec<Origin<'a>>,
) {
    let mut lines_before = 0;
    for text in whole.split("\n---") {
        let top_level = |key: &'static str| text.lines().filter(move |line| line.starts_with(key));
        let is_json = text
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| !rest.starts_with('{'));
        let is_crd = |text| names_kind(text, "CustomResourceDefinition");
        if (top_level("kind").any(is_crd) || (is_json && is_crd(text))) && !is_helm2_hook(text) {
            let plural = value_after(text, "plural");
            // `metadata.name` is the one name that starts with the plural.
            let name = plural.and_then(|plural| {
                values_after(text, "name").find(|name| {
                    name.strip_prefix(plural)
                        .is_some_and(|rest| rest.starts_with('.'))
                })
            });
            origins.push(Origin {
                subchart,
                file,
                place: place(),
                name: name.filter(|name| !name.contains("{{")),
                plural,
                lines_before,
                text,
            });
        }
        lines_before += memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    }
}

fn value_after<'a>(text: &'a str, key: &'a str) -> Option<&'a str> {
    values_after(text, key).find(|value| !value.is_empty())
}

fn values_after<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    memchr::memmem::find_iter(text.as_bytes(), key).filter_map(move |at| {
        let value = text[at + key.len()..]
            .trim_start_matches('"')
            .strip_prefix(':')?
            .split(['\n', ',', '}', '#'])
            .next()?;
        Some(value.trim().trim_matches(['"', '\'']))
    })
}

/// The text that `template` most likely made a CRD from.
pub fn of<'o, 'a>(
    origins: &'o [Origin<'a>],
    template: &str,
    crd: &Node,
    rendered: &str,
) -> Option<&'o Origin<'a>> {
    let name = crd.text_at(&["metadata", "name"]);
    let plural = crd.text_at(&["spec", "names", "plural"]);
    let alike = origins.iter().filter(|origin| {
        if origin.name.is_some() {
            origin.name == name
        } else {
            origin.plural == plural
        }
    });
    let reachable = alike.filter(|origin| match origin.place {
        OriginKind::Template(source) => source == template,
        OriginKind::DataFile(_) => template
            .strip_prefix(&origin.subchart.source)
            .is_some_and(|rest| rest.starts_with("/templates/")),
    });
    let reachable = Vec::from_iter(reachable);
    if reachable.len() < 2 {
        return reachable.first().copied();
    }
    let ink = |text: &str| text.bytes().filter(u8::is_ascii_alphanumeric).count();
    let size = ink(rendered);
    reachable.into_iter().min_by_key(|origin| {
        (
            origin.place != OriginKind::Template(template),
            ink(origin.text).abs_diff(size),
        )
    })
}

impl Origin<'_> {
    /// Whether a render may lack a part of its spec, or give another of `all` in its place.
    pub fn has_conditional_parts(&self, all: &[Origin]) -> bool {
        let spec = self.text.split_once("\nspec:").map_or("", |(_, spec)| spec);
        let is_twin = |other: &Origin| {
            (other.file, other.name) == (self.file, self.name) && other.text != self.text
        };
        let has_twin = spec.contains("\nspec:") || (self.name.is_some() && all.iter().any(is_twin));
        matches!(self.place, OriginKind::Template(_))
            && (has_twin || template::actions(spec).iter().any(Action::is_condition))
    }

    /// Whether `keep` is written out, inside no block that the CRD as a whole is not in.
    pub fn always_keeps(&self) -> bool {
        let Some((head, rest)) = self.text.split_once("helm.sh/resource-policy") else {
            return false;
        };
        let metadata = head
            .rsplit_once("metadata:")
            .map_or(head, |(_, metadata)| metadata);
        let around =
            template::blocks_around(&self.text[head.len() - metadata.len()..], metadata.len());
        let value = rest.lines().next();
        around.is_empty() && value.is_some_and(|value| !value.contains("{{"))
    }

    /// Hands the text, read as YAML with its own line numbers, to `work`. `None` if it cannot be read so.
    pub fn with_document<T>(&self, work: impl FnOnce(Node) -> T) -> Option<T> {
        let text = "\n".repeat(self.lines_before) + self.text;
        // Braces in a data file are mostly prose, so it is tried as it is.
        if matches!(self.place, OriginKind::DataFile(_))
            && let Some(document) = first_crd(&text)
        {
            return Some(work(document));
        }
        first_crd(&template::skeleton(&text)).map(work)
    }

    /// As [`Self::with_document`], for each of some forms of the text that together take every branch.
    pub fn with_each_branch<T>(&self, work: impl Fn(Node) -> T) -> Vec<T> {
        let text = "\n".repeat(self.lines_before) + self.text;
        let read = |form: &String| first_crd(&template::skeleton(form)).map(&work);
        branches::forms(&text).iter().filter_map(read).collect()
    }
}

fn first_crd(text: &str) -> Option<Node<'_>> {
    yaml::objects("", text).ok()?.into_iter().find(crd::is_crd)
}
