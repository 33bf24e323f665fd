//! From the path of a change back to the schemas that it leads through.

use crate::crd::Schema;

/// A schema on the way to a place.
pub struct SchemaStep<'a> {
    pub schema: &'a Schema,
    /// The declared field by which the path goes on.
    pub next: Option<&'a str>,
    /// Whether the path ends here.
    is_last: bool,
}

/// The schemas from the root towards `path`, as far as they exist.
pub fn along<'a>(root: &'a Schema, path: &str) -> Vec<SchemaStep<'a>> {
    let mut steps = Vec::new();
    let mut rest = if path == "." { "" } else { path };
    let mut here = Some(root);
    while let Some(schema) = here {
        let mut step = SchemaStep {
            schema,
            next: None,
            is_last: rest.is_empty(),
        };
        here = None;
        if let Some(after) = rest.strip_prefix("[]") {
            here = schema.items.as_deref();
            rest = after;
        } else if let Some((name, field)) = first_field(schema, rest) {
            step.next = Some(name);
            here = Some(field);
            rest = &rest[1 + name.len()..];
        } else if let Some(after) = rest.strip_prefix(".*") {
            here = schema.values();
            rest = after;
        }
        steps.push(step);
    }
    steps
}

/// The schema at `path`.
pub fn schema_at<'a>(root: &'a Schema, path: &str) -> Option<&'a Schema> {
    let last = along(root, path).pop()?;
    last.is_last.then_some(last.schema)
}

/// The field with which `path` begins. A name may hold dots, so the longest one wins.
fn first_field<'a>(schema: &'a Schema, path: &str) -> Option<&'a (String, Schema)> {
    let path = path.strip_prefix('.')?;
    let first_word = path.split(['.', '[']).next()?;
    let fields = &schema.properties;
    let start = fields.partition_point(|(name, _)| name.as_str() < first_word);
    let begins_path = |name: &str| {
        let rest = path.strip_prefix(name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    // A name sorts before all that it is the start of.
    let candidates = fields[start..]
        .iter()
        .take_while(|(name, _)| name.as_str() <= path);
    candidates.filter(|(name, _)| begins_path(name)).last()
}
