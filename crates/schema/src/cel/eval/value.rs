//! CEL's values, and how the server makes them from an object and its schema.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::LazyLock;

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Map;

use super::stop::{Stop, all, any};
use super::time;
use crate::apiserver::number;
use crate::cel::syntax::expr::unescape;
use crate::crd::{ListType, Schema, Type};
use crate::yaml::Json;

pub type Evaluated<'a> = Result<CelValue<'a>, Stop>;

#[derive(Debug, Clone)]
pub enum CelValue<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(Cow<'a, str>),
    /// In nanoseconds.
    Duration(i128),
    /// In nanoseconds since 1970.
    Timestamp(i128),
    Bytes(Rc<[u8]>),
    Quantity {
        billionths: i128,
        /// What `isInteger` says, if that is known.
        is_integer: Option<bool>,
    },
    Ip(IpAddr),
    /// An address and the length of its prefix.
    Cidr(IpAddr, u8),
    /// The text of a valid URL.
    Url(Rc<str>),
    Semver(Rc<semver::Version>),
    /// One of the `format` library's, by its name.
    NamedFormat(&'static str),
    /// A value without a type, which a rule can only compare as part of its parent.
    Untyped(&'a Json),
    Type(&'a str),
    Optional(Option<Rc<CelValue<'a>>>),
    List(Rc<[CelValue<'a>]>, Order),
    /// A map written in the rule.
    Map(Rc<[(CelValue<'a>, CelValue<'a>)]>),
    Object(CelObject<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    Matters,
    /// A set list or a map list.
    Ignored,
    /// A set whose items the server converts, and then fails to find among the unconverted ones.
    NeverEqual,
    /// A set whose items Go cannot hash.
    Unreliable,
}

/// An object or a map of the resource, read as the rule asks for its fields.
#[derive(Debug, Clone, Copy)]
pub struct CelObject<'a> {
    pub fields: &'a Map<String, Json>,
    schema: &'a Schema,
    is_resource: bool,
}

/// What a rule can see of a resource without a declaration.
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let text = |name: &str| {
        (
            name.to_owned(),
            Schema {
                kind: Some(Type::String),
                ..Schema::default()
            },
        )
    };
    let object = |properties| Schema {
        kind: Some(Type::Object),
        properties,
        ..Schema::default()
    };
    let metadata = (
        "metadata".to_owned(),
        object(vec![text("generateName"), text("name")]),
    );
    object(vec![text("apiVersion"), text("kind"), metadata])
});

/// Whether a schema spells out all of [`RESOURCE`]. Only then does a rule see the metadata as it is declared.
fn declares_resource(schema: &Schema) -> bool {
    fn covers(schema: &Schema, wanted: &Schema) -> bool {
        let has = |(name, field): &(String, Schema)| {
            schema.property(name).is_some_and(|own| covers(own, field))
        };
        schema.kind == wanted.kind && wanted.properties.iter().all(has)
    }
    covers(schema, &RESOURCE)
}

/// Whether a string with this schema is a string to CEL, and not a time or bytes.
pub fn is_text(schema: &Schema) -> bool {
    let is_converted = matches!(
        schema.format.as_deref(),
        Some("byte" | "date" | "date-time" | "duration")
    );
    schema.kind == Some(Type::String) && !is_converted
}

/// The server validates `byte` as standard base64, but decodes it for a rule with the URL alphabet.
fn decoded(text: &str) -> Result<Vec<u8>, Stop> {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&URL_SAFE, lenient)
        .decode(text)
        .or(Err(Stop::Error))
}

fn order(list: &Schema, item: &Schema, items: &[Json]) -> Order {
    match (&list.list_type, item.kind) {
        (ListType::Atomic, _) => Order::Matters,
        (ListType::Set, Some(Type::Number)) if items.iter().any(Json::is_i64) => Order::NeverEqual,
        (ListType::Set, Some(Type::Object | Type::Array)) => Order::Unreliable,
        (ListType::Set, Some(Type::String)) if item.format.as_deref() == Some("byte") => {
            Order::Unreliable
        }
        (ListType::Set, Some(Type::String)) if !is_text(item) => Order::NeverEqual,
        _ => Order::Ignored,
    }
}

impl<'a> CelObject<'a> {
    pub fn is_map(&self) -> bool {
        self.schema.values().is_some()
    }

    fn schema_of(&self, key: &str) -> Option<&'a Schema> {
        if self.is_resource
            && !declares_resource(self.schema)
            && let Some(implicit) = RESOURCE.property(key)
        {
            return Some(implicit);
        }
        self.schema.field(key)
    }

    /// `None` if the field is absent. In an object, but not in a map, so is a null.
    pub fn get(&self, name: &str) -> Option<Evaluated<'a>> {
        let key = if self.is_map() || !name.contains("__") {
            Cow::from(name)
        } else {
            unescape(name).into()
        };
        let value = self
            .fields
            .get(&*key)
            .filter(|value| self.is_map() || !value.is_null())?;
        Some(self.schema_of(&key).map_or(Err(Stop::Unknown), |schema| {
            CelValue::read(value, schema, false)
        }))
    }

    fn equals(&self, other: &Self) -> Result<bool, Stop> {
        if self.fields.len() != other.fields.len() {
            return Ok(false);
        }
        all(self.fields.iter().map(|(key, value)| {
            match (
                other.fields.get(key),
                self.schema_of(key).zip(other.schema_of(key)),
            ) {
                (None, None) => Err(Stop::Unknown),
                (None, Some(_)) => Ok(false),
                (Some(twin), None) => Ok(value == twin),
                (Some(twin), Some((own, its))) => {
                    // The server drops an error that it meets inside a comparison, or not, by where it is.
                    let read =
                        |json, schema| CelValue::read(json, schema, false).or(Err(Stop::Unknown));
                    read(value, own)?.equals(&read(twin, its)?)
                }
            }
        }))
    }
}

impl<'a> CelValue<'a> {
    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Rc::new))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect(), Order::Matters)
    }

    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn count(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// A value of another type than its schema says is an error. Only ratcheting lets one get this far.
    pub fn read(json: &'a Json, schema: &'a Schema, root: bool) -> Evaluated<'a> {
        Ok(match (json, schema.kind) {
            (Json::Null, _) if schema.nullable => Self::Null,
            (Json::String(text), _) if schema.int_or_string => Self::text(text),
            (Json::Number(number), _) if schema.int_or_string => {
                Self::Int(number.as_i64().ok_or(Stop::Error)?)
            }
            _ if schema.int_or_string => return Err(Stop::Error),
            (_, None) if schema.preserve_unknown && !json.is_null() => Self::Untyped(json),
            (_, None) => return Err(Stop::Unknown),
            (Json::Bool(flag), Some(Type::Boolean)) => Self::Bool(*flag),
            (Json::Number(number), Some(Type::Integer)) => {
                Self::Int(number.as_i64().ok_or(Stop::Error)?)
            }
            (Json::Number(value), Some(Type::Number)) => Self::Double(number::float(value)),
            (Json::String(text), Some(Type::String)) => match schema.format.as_deref() {
                Some("duration") => Self::Duration(time::duration_field(text)?),
                Some("date") => Self::Timestamp(time::timestamp(&format!("{text}T00:00:00Z"))?),
                // The format allows a lower-case `t` or `z`, and the parser does not.
                Some("date-time") if text.contains(['t', 'z']) => return Err(Stop::Error),
                Some("date-time") => Self::Timestamp(time::timestamp(text)?),
                Some("byte") => Self::Bytes(decoded(text)?.into()),
                _ => Self::text(text),
            },
            (Json::Array(items), Some(Type::Array)) => {
                let item_schema = schema.items.as_deref().ok_or(Stop::Unknown)?;
                let order = order(schema, item_schema, items);
                // The server reads items one by one, so a bad one may never be met.
                let items = items
                    .iter()
                    .map(|item| Self::read(item, item_schema, false).or(Err(Stop::Unknown)));

                Self::List(items.collect::<Result<_, _>>()?, order)
            }
            (Json::Object(fields), Some(Type::Object)) => Self::Object(CelObject {
                fields,
                schema,
                is_resource: root || schema.embedded_resource,
            }),
            _ => return Err(Stop::Error),
        })
    }

    pub fn truth(self) -> Result<bool, Stop> {
        match self {
            Self::Bool(flag) => Ok(flag),
            _ => Err(Stop::Unknown),
        }
    }

    /// A field, a map's value or a list's item. `None` if there is none.
    pub fn lookup(&self, key: &Self) -> Result<Option<Self>, Stop> {
        match (self, key) {
            (Self::Object(object), Self::Text(name)) => object.get(name).transpose(),
            (Self::List(items, _), Self::Int(index)) => Ok(usize::try_from(*index)
                .ok()
                .and_then(|index| items.get(index))
                .cloned()),
            (Self::Map(entries), _) => Ok(entries
                .iter()
                .find(|(own, _)| own.equals(key) == Ok(true))
                .map(|(_, value)| value.clone())),
            _ => Err(Stop::Unknown),
        }
    }

    pub fn equals(&self, other: &Self) -> Result<bool, Stop> {
        match (self, other) {
            (Self::Null, Self::Null) => Ok(true),
            (Self::Null, _) | (_, Self::Null) => Ok(false),
            (Self::Int(_), Self::Text(_)) | (Self::Text(_), Self::Int(_)) => Ok(false),
            (Self::Type(a), Self::Type(b)) => Ok(a == b),
            (Self::Ip(a), Self::Ip(b)) => Ok(a == b),
            (Self::Cidr(a, a_bits), Self::Cidr(b, b_bits)) => Ok(a == b && a_bits == b_bits),
            (Self::Url(a), Self::Url(b)) if a == b => Ok(true),
            (Self::Untyped(a), Self::Untyped(b)) => Ok(a == b),
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.equals(b),
            (Self::Optional(a), Self::Optional(b)) => Ok(a.is_none() && b.is_none()),
            (Self::Object(a), Self::Object(b)) => a.equals(b),
            (Self::List(a, _), Self::List(b, _)) if a.len() != b.len() => Ok(false),
            (Self::List(a, Order::NeverEqual), Self::List(..)) => Ok(a.is_empty()),
            (Self::List(a, Order::Unreliable), Self::List(..)) if !a.is_empty() => {
                Err(Stop::Unknown)
            }
            (Self::List(a, order), Self::List(b, _)) => {
                match all(a.iter().zip(b.iter()).map(|(a, b)| a.equals(b))) {
                    Ok(false) if *order == Order::Ignored && a.len() > 500 => Err(Stop::Unknown),
                    Ok(false) if *order == Order::Ignored => {
                        all(b.iter().map(|item| item.is_in(a)))
                    }
                    in_order => in_order,
                }
            }
            _ => self.compare(other).map(Ordering::is_eq),
        }
    }

    pub fn is_in(&self, items: &[Self]) -> Result<bool, Stop> {
        any(items.iter().map(|item| item.equals(self)))
    }

    pub fn compare(&self, other: &Self) -> Result<Ordering, Stop> {
        let floats = |a: f64, b: f64| a.partial_cmp(&b).ok_or(Stop::Unknown);
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => Ok(a.cmp(b)),
            (Self::Int(a), Self::Int(b)) => Ok(a.cmp(b)),
            (Self::Double(a), Self::Double(b)) => floats(*a, *b),
            (Self::Int(a), Self::Double(b)) => floats(*a as f64, *b),
            (Self::Double(a), Self::Int(b)) => floats(*a, *b as f64),
            (Self::Text(a), Self::Text(b)) => Ok(a.cmp(b)),
            (Self::Duration(a), Self::Duration(b))
            | (Self::Timestamp(a), Self::Timestamp(b))
            | (Self::Quantity { billionths: a, .. }, Self::Quantity { billionths: b, .. }) => {
                Ok(a.cmp(b))
            }
            (Self::Bytes(a), Self::Bytes(b)) => Ok(a.cmp(b)),
            (Self::Semver(a), Self::Semver(b)) => Ok(a.cmp_precedence(b)),
            (Self::Int(_), Self::Text(_)) | (Self::Text(_), Self::Int(_)) => Err(Stop::Error),
            _ => Err(Stop::Unknown),
        }
    }
}
