//! The paths of `fieldPath` and `selectableFields`: `.name` and `['name']`, through objects and maps.

use crate::crd::{Additional, Schema};

/// The schema that a path leads to. A value of `additionalProperties: true` has none.
pub fn follow<'a>(
    start: &'a Schema,
    path: &str,
    allows_brackets: bool,
) -> Result<Option<&'a Schema>, String> {
    let mut here = Some(start);
    let mut rest = path;
    while !rest.is_empty() {
        let (name, after) = if let Some(dotted) = rest.strip_prefix('.') {
            let (name, after) =
                dotted.split_at(dotted.find(['.', '[', ']']).unwrap_or(dotted.len()));
            if name.is_empty() {
                return Err("has a `.` without a name".to_owned());
            }
            (name.to_owned(), after)
        } else if rest.starts_with('[') && allows_brackets {
            bracketed(rest).ok_or("can only have a name in single quotes between `[` and `]`")?
        } else if rest.starts_with('[') {
            return Err("cannot have `[`".to_owned());
        } else {
            return Err("needs a `.` before each name".to_owned());
        };
        here = match here {
            Some(object) if object.property(&name).is_some() => object.property(&name),
            Some(map) if map.properties.is_empty() && map.additional != Additional::Absent => {
                map.values()
            }
            _ => return Err(format!("names `{name}`, which is not declared there")),
        };
        rest = after;
    }
    Ok(here)
}

/// Reads `['name']`, and returns the name and the rest.
fn bracketed(text: &str) -> Option<(String, &str)> {
    let mut letters = text.strip_prefix("['")?.chars();
    let mut name = String::new();
    loop {
        match letters.next()? {
            '\'' => return Some((name, letters.as_str().strip_prefix(']')?)),
            '\\' => name.push(match letters.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                quoted @ ('\'' | '\\') => quoted,
                _ => return None,
            }),
            letter => name.push(letter),
        }
    }
}
