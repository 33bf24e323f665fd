//! A schema as CEL sees it: which fields it has, and how large its values can be.

use std::cell::RefCell;
use std::sync::LazyLock;

use crate::KubeVersion;
use crate::apiserver::Feature;
use crate::crd::{Additional, Schema, Type};

/// The largest request that a server takes. Without a bound, a value is taken to fill one.
const REQUEST_BYTES: u64 = 3 << 20;
pub const BYTES_PER_CHARACTER: u64 = 4;

/// Words that a rule has to write as `__word__` to mean a field.
#[rustfmt::skip]
pub const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import",
    "let", "loop", "package", "namespace", "return", "var", "void", "while",
];

/// The fields that CEL sees in every resource.
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let typed = |kind, properties| Schema {
        kind: Some(kind),
        properties,
        ..Schema::default()
    };
    let text = |name: &str| (name.to_owned(), typed(Type::String, Vec::new()));
    let metadata = typed(Type::Object, vec![text("generateName"), text("name")]);
    typed(
        Type::Object,
        vec![
            text("apiVersion"),
            text("kind"),
            ("metadata".to_owned(), metadata),
        ],
    )
});

/// A node of a schema that has a type in CEL. Two shapes are equal only if they are the same node.
#[derive(Debug, Clone, Copy)]
pub struct Shape<'a> {
    pub schema: &'a Schema,
    /// Whether the fields of `RESOURCE` take the place of those that the schema declares.
    implies_metadata: bool,
    /// For a field of `RESOURCE`, what the schema declares in its place.
    declared: Option<&'a Schema>,
}

impl PartialEq for Shape<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.schema, other.schema)
    }
}

impl<'a> Shape<'a> {
    /// `None` for a node without a type, and for a list or map of such nodes.
    pub fn of(schema: &'a Schema) -> Option<Self> {
        Self::new(schema, schema.embedded_resource)
    }

    pub fn of_root(schema: &'a Schema) -> Option<Self> {
        Self::new(schema, true)
    }

    fn new(schema: &'a Schema, is_resource: bool) -> Option<Self> {
        let implies_metadata = is_resource && !declares_metadata(schema);
        is_typed(schema).then_some(Self {
            schema,
            implies_metadata,
            declared: None,
        })
    }

    /// The items of a list, or the values of a map.
    pub fn element(self) -> Option<Self> {
        match self.schema.kind {
            _ if self.schema.int_or_string => None,
            Some(Type::Array) => Self::of(self.schema.items.as_deref()?),
            Some(Type::Object) => Self::of(self.schema.values()?),
            _ => None,
        }
    }

    pub fn is_map(self) -> bool {
        self.schema.kind == Some(Type::Object) && self.element().is_some()
    }

    /// A field, by its name in the schema.
    pub fn property(self, name: &str) -> Option<Self> {
        if self.schema.int_or_string || self.schema.kind != Some(Type::Object) {
            return None;
        }
        let (schema, parent) = match RESOURCE.property(name) {
            Some(implied) if self.implies_metadata => (implied, Some(self.schema)),
            _ => (self.schema.property(name)?, self.declared),
        };
        Some(Self {
            declared: parent.and_then(|parent| parent.property(name)),
            ..Self::of(schema)?
        })
    }

    /// A field, by its name in a rule.
    pub fn field(self, escaped: &str) -> Option<Self> {
        if !escaped.contains("__") && !RESERVED.contains(&escaped) {
            return self.property(escaped);
        }
        let mut names = self.property_names();
        self.property(names.find(|name| escape(name).as_deref() == Some(escaped))?)
    }

    /// The names of all fields, also of those that CEL cannot see.
    pub fn property_names(self) -> impl Iterator<Item = &'a str> {
        let implied: &[_] = if self.implies_metadata {
            &RESOURCE.properties
        } else {
            &[]
        };
        self.schema
            .properties
            .iter()
            .chain(implied)
            .map(|(name, _)| name.as_str())
    }

    /// Whether it is the `metadata` that CEL sees in place of a resource's own.
    pub fn is_implied_metadata(self) -> bool {
        RESOURCE
            .property("metadata")
            .is_some_and(|metadata| std::ptr::eq(metadata, self.schema))
    }

    /// For the `name` or `generateName` of that metadata, the most characters that it has.
    fn longest_name(self) -> Option<u64> {
        let metadata = RESOURCE.property("metadata")?;
        let is = |name| {
            metadata
                .property(name)
                .is_some_and(|it| std::ptr::eq(it, self.schema))
        };
        let mut names = [("name", 253), ("generateName", 252)].into_iter();
        let (_, longest) = names.find(|(name, _)| is(name))?;
        let declared = self.declared.and_then(|it| it.upper_bound().1);
        Some(declared.map_or(longest, |declared| declared.min(longest)))
    }

    /// The length of the shortest JSON for a value.
    fn least_bytes(self) -> u64 {
        let schema = self.schema;
        match (schema.kind, schema.format.as_deref()) {
            _ if schema.int_or_string => 1,
            (Some(Type::Integer | Type::Number), _) => 1,
            (Some(Type::Boolean), _) => 4,
            (Some(Type::String), Some("duration")) => 3,
            (Some(Type::String), Some("date")) => 12,
            (Some(Type::String), Some("date-time")) => 21,
            (Some(Type::Object), _) if !self.is_map() => {
                let mut bytes = 2;
                for name in &schema.required {
                    if let Some(field) = self.property(name)
                        && field.schema.default.is_none()
                    {
                        // Two quotes, a colon and a comma.
                        bytes += name.len() as u64 + field.least_bytes() + 4;
                    }
                }
                bytes
            }
            _ => 2,
        }
    }

    /// The most bytes, items or entries of a value. The server counts 0 for a number, a boolean and an object.
    pub fn largest_size(self, bounds: &Bounds<'a>) -> u64 {
        let schema = self.schema;
        let content_bytes = REQUEST_BYTES - 2;
        let string_bytes = || {
            bounds.of(schema).map_or(content_bytes, |length| {
                length.saturating_mul(BYTES_PER_CHARACTER)
            })
        };
        if let Some(length) = self.longest_name()
            && !bounds.lacks(Feature::CostOfNames)
        {
            return length * BYTES_PER_CHARACTER;
        }
        if let Some(element) = self.element() {
            // A comma follows an item. An entry also has a key of two letters or more, its quotes and a colon.
            let overhead = if self.is_map() { 6 } else { 1 };
            return bounds
                .of(schema)
                .unwrap_or_else(|| content_bytes / (element.least_bytes() + overhead));
        }
        match (schema.kind, schema.format.as_deref()) {
            _ if schema.int_or_string && bounds.lacks(Feature::CostOfIntOrString) => content_bytes,
            _ if schema.int_or_string => string_bytes(),
            (Some(Type::String), Some("byte")) => bounds.of(schema).unwrap_or(content_bytes),
            (Some(Type::String), Some("duration" | "date-time")) => 32,
            (Some(Type::String), Some("date")) => 12,
            (Some(Type::String), _) => {
                let is_enum = schema.length.max.is_none() && !schema.allowed.is_empty();
                if is_enum && !bounds.lacks(Feature::CostOfStrings) {
                    let members = schema.allowed.iter().filter_map(|member| member.as_str());
                    members.map(str::len).max().unwrap_or(0) as u64
                } else {
                    string_bytes()
                }
            }
            _ => 0,
        }
    }

    /// How many values of this shape one object can hold. `above` are the nodes from the root down to it.
    pub fn cardinality(self, above: &[&'a Schema], bounds: &Bounds<'a>) -> u64 {
        let repeats = |schema: &Schema| match schema.kind {
            Some(Type::Object) => schema.additional != Additional::Absent,
            kind => kind == Some(Type::Array),
        };
        let counts: Vec<_> = above
            .iter()
            .filter(|schema| repeats(schema))
            .map(|schema| bounds.of(schema))
            .collect();
        let product = counts
            .into_iter()
            .try_fold(1_u64, |product, count| Some(product.saturating_mul(count?)));
        product.unwrap_or_else(|| REQUEST_BYTES / (self.least_bytes() + 1))
    }
}

fn is_typed(schema: &Schema) -> bool {
    match schema.kind {
        _ if schema.int_or_string => true,
        Some(Type::Array) => schema.items.as_deref().is_some_and(is_typed),
        Some(Type::Object) => schema.values().is_none_or(is_typed),
        kind => kind.is_some(),
    }
}

/// Only a resource that declares every field of `RESOURCE` keeps its own schemas for them.
fn declares_metadata(resource: &Schema) -> bool {
    fn covers(schema: &Schema, wanted: &Schema) -> bool {
        schema.kind == wanted.kind
            && wanted.properties.iter().all(|(name, wanted)| {
                schema
                    .property(name)
                    .is_some_and(|field| covers(field, wanted))
            })
    }
    covers(resource, &RESOURCE)
}

/// How a rule writes the name of a field. `None` if it cannot.
pub fn escape(name: &str) -> Option<String> {
    if RESERVED.contains(&name) {
        return Some(format!("__{name}__"));
    }
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-/".contains(c);
    if name.is_empty()
        || name.starts_with(|c: char| c.is_ascii_digit())
        || !name.chars().all(is_allowed)
    {
        return None;
    }
    let escaped = name
        .replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__");
    Some(escaped.replace('/', "__slash__"))
}

/// The `maxLength`, `maxItems` and `maxProperties` that an estimate uses, and a record of those that it asked for.
#[derive(Default)]
pub struct Bounds<'a> {
    /// The server that estimates. `None` is the newest.
    kube: Option<KubeVersion>,
    /// Nodes, each with a bound that takes the place of its own.
    supposed: Vec<(&'a Schema, u64)>,
    asked: RefCell<Vec<&'a Schema>>,
}

impl<'a> Bounds<'a> {
    /// The bounds as they are written.
    pub fn on(kube: Option<KubeVersion>) -> Self {
        Self {
            kube,
            ..Self::default()
        }
    }

    /// The bounds as they would be if these nodes had these.
    pub fn supposing(self, bounds: impl IntoIterator<Item = (&'a Schema, u64)>) -> Self {
        Self {
            supposed: bounds.into_iter().collect(),
            ..self
        }
    }

    pub fn lacks(&self, feature: Feature) -> bool {
        feature.is_missing_on(self.kube)
    }

    fn of(&self, schema: &'a Schema) -> Option<u64> {
        let is_it = |node: &&Schema| std::ptr::eq(*node, schema);
        let mut asked = self.asked.borrow_mut();
        if !asked.iter().any(is_it) {
            asked.push(schema);
        }
        match self.supposed.iter().find(|(node, _)| is_it(node)) {
            Some((_, bound)) => Some(*bound),
            None => schema.upper_bound().1,
        }
    }

    /// The nodes whose bounds were used, or would have been if they had one.
    pub fn asked(self) -> Vec<&'a Schema> {
        self.asked.into_inner()
    }
}
