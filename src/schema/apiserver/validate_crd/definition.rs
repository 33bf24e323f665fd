//! What the server demands of a CRD outside its schemas.

use super::defects::Defects;
use crate::schema::crd::{Crd, Type, Version};
use crate::yaml::Json;

const ANNOTATION_BYTES: usize = 262_144;
const SELECTABLE_FIELDS: usize = 8;
const COLUMN_TYPES: &[&str] = &["integer", "number", "string", "boolean", "date"];
const COLUMN_FORMATS: &[&str] = &[
    "int32",
    "int64",
    "float",
    "double",
    "byte",
    "date",
    "date-time",
    "password",
];

/// Whether `text` starts and ends with a letter or digit, and has only those and `inner` between.
fn is_word(text: &str, inner: &str) -> bool {
    let edge = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(edge)
        && text.ends_with(edge)
        && text.chars().all(|c| edge(c) || inner.contains(c))
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && !text.contains(char::is_uppercase)
        && text.split('.').all(|part| is_word(part, "-"))
}

/// RFC 1035.
fn is_label(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(char::is_alphabetic)
        && is_domain(text)
        && !text.contains('.')
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63 && is_word(text, "-_.")
}

fn is_key(text: &str) -> bool {
    text.split_once('/')
        .map_or(is_label_value(text), |(prefix, name)| {
            is_domain(prefix) && is_label_value(name)
        })
}

impl Defects {
    pub fn definition(&mut self, crd: &Crd) {
        self.identity(crd);
        let line = crd.lines.of("versions");
        let stored = crd
            .versions
            .iter()
            .filter(|version| version.storage)
            .count();
        self.demand(stored == 1, line, || {
            format!("exactly one version must have `storage: true`, not {stored}")
        });
        for (first, second) in crd.versions.iter().zip(crd.versions.iter().skip(1)) {
            self.demand(first.name != second.name, second.lines.start, || {
                format!("{} is listed twice", first.name)
            });
        }
        self.demand(crd.written.legacy_api || !crd.preserve_unknown_fields, crd.lines.of("preserveUnknownFields"), || {
            "`preserveUnknownFields` cannot be true; use `x-kubernetes-preserve-unknown-fields` in the schema".into()
        });
        if let Some(webhook) = &crd.webhook {
            let (client, line) = (&webhook["clientConfig"], crd.lines.of("conversion"));
            self.demand(
                client["url"].is_null() != client["service"].is_null(),
                line,
                || "a conversion webhook needs exactly one of `url` and `service`".into(),
            );
            let reviews = webhook["conversionReviewVersions"]
                .as_array()
                .map_or(&[][..], Vec::as_slice);
            self.demand(
                reviews.iter().any(|name| name == "v1" || name == "v1beta1"),
                line,
                || "`conversionReviewVersions` must include v1 or v1beta1".into(),
            );
        }
        for version in &crd.versions {
            self.version(version);
        }
    }

    fn identity(&mut self, crd: &Crd) {
        let (names, lines) = (&crd.names, &crd.lines);
        let name = format!("{}.{}", names.plural, crd.group);
        self.demand(crd.name == name, lines.of("name"), || {
            format!("the name must be the plural and group: {name}")
        });
        self.demand(
            is_domain(&crd.group) && crd.group.contains('.'),
            lines.of("group"),
            || format!("the group {:?} is not a domain name with a dot", crd.group),
        );
        let (kind, list_kind) = (names.kind.to_lowercase(), names.list_kind.to_lowercase());
        let labels = [
            ("plural", &names.plural),
            ("singular", &names.singular),
            ("kind", &kind),
            ("listKind", &list_kind),
        ];
        let short_names = names.short_names.iter().map(|name| ("shortNames", name));
        for (key, name) in labels
            .into_iter()
            .chain(short_names)
            .chain(names.categories.iter().map(|it| ("categories", it)))
        {
            self.demand(is_label(name), lines.of(key), || {
                format!("{name:?} in `names.{key}` is not a DNS label")
            });
        }
        self.demand(names.kind != names.list_kind, lines.of("listKind"), || {
            "`listKind` cannot equal `kind`".into()
        });
        let protected = [".k8s.io", ".kubernetes.io"]
            .iter()
            .any(|domain| format!(".{}", crd.group).ends_with(domain));
        let approval = crd.annotations.get("api-approved.kubernetes.io");
        let approved =
            approval.is_some_and(|text| text.starts_with("unapproved") || text.contains("://"));
        self.demand(crd.written.legacy_api || !protected || approved, lines.of("group"), || {
            "this group needs the annotation `api-approved.kubernetes.io`, with a URL or \"unapproved\"".into()
        });
        for (key, value) in &crd.labels {
            self.demand(
                is_key(key) && (value.is_empty() || is_label_value(value)),
                lines.of("labels"),
                || format!("{key:?}: {value:?} is not a valid label"),
            );
        }
        for key in crd.annotations.keys() {
            self.demand(is_key(&key.to_lowercase()), lines.of("annotations"), || {
                format!("{key:?} is not a valid annotation key")
            });
        }
        let bytes: usize = crd
            .annotations
            .iter()
            .map(|(key, value)| key.len() + value.len())
            .sum();
        self.demand(bytes <= ANNOTATION_BYTES, lines.of("annotations"), || {
            format!("the annotations take {bytes} bytes, more than {ANNOTATION_BYTES}")
        });
    }

    fn version(&mut self, version: &Version) {
        let lines = &version.lines;
        self.demand(is_label(&version.name), lines.start, || {
            format!("the version {:?} is not a DNS label", version.name)
        });
        let warns = version.deprecation_warning.is_some();
        self.demand(
            version.deprecated || !warns,
            lines.of("deprecationWarning"),
            || "`deprecationWarning` needs `deprecated: true`".into(),
        );
        if let Some(scale) = &version.scale {
            let selector = scale.label_selector.as_deref().unwrap_or(".spec.");
            let placed = scale.spec_replicas.starts_with(".spec.")
                && scale.status_replicas.starts_with(".status.")
                && (selector.starts_with(".spec.") || selector.starts_with(".status."));
            self.demand(placed, lines.of("scale"), || {
                "`specReplicasPath` must be under .spec, `statusReplicasPath` under .status, and `labelSelectorPath` \
                 under either"
                    .into()
            });
        }
        for column in &version.printer_columns {
            let among = |value: &Json, words: &[&str]| words.iter().any(|word| value == word);
            let complete = column["name"].is_string()
                && column["jsonPath"]
                    .as_str()
                    .is_some_and(|path| path.starts_with('.'))
                && among(&column["type"], COLUMN_TYPES)
                && (column["format"].is_null() || among(&column["format"], COLUMN_FORMATS));
            self.demand(complete, lines.of("additionalPrinterColumns"), || {
                format!("the printer column {column} needs a name, a known type and format, and a path from `.`")
            });
        }
        let line = lines.of("selectableFields");
        self.demand(
            version.selectable_fields.len() <= SELECTABLE_FIELDS,
            line,
            || format!("a version has at most {SELECTABLE_FIELDS} selectable fields"),
        );
        for path in &version.selectable_fields {
            let field = path
                .split('.')
                .skip(1)
                .try_fold(&*version.schema, |schema, name| schema.field(name));
            let simple = matches!(
                field.and_then(|it| it.kind),
                Some(Type::String | Type::Integer | Type::Boolean)
            );
            self.demand(simple && !path.starts_with(".metadata."), line, || {
                format!("the selectable field {path} is not a declared string, integer or boolean outside .metadata")
            });
        }
    }
}
