//! Adds a way's key to `values.yaml` and `values.schema.json`, and leaves their other lines as they are.

use super::way::Way;
use crate::error::{Error, Result};
use crate::output::edit::line_end;
use crate::yaml::{self, Json};

/// `text` with the way's values at its end, unless it has the key.
pub fn with_values(way: Way, file: &str, text: &str) -> Result<String> {
    let read = |text: &str| -> Result<Vec<Json>> {
        let documents = yaml::documents(file, text.trim_start_matches('\u{feff}'))?;
        Ok(documents.iter().map(|it| it.to_json()).collect())
    };
    let before = read(text)?;
    match before.iter().find_map(|values| values.get(way.key())) {
        Some(Json::Object(_)) => return Ok(text.into()),
        Some(_) => {
            return Err(Error::input(
                file,
                format!("has a `{}` of its own", way.key()),
            ));
        }
        None => {}
    }
    let end = line_end(text);
    // Nothing can follow a mapping in braces, and an empty one says nothing.
    let lines = text
        .split_inclusive('\n')
        .filter(|line| line.trim_end() != "{}");
    let mut after: String = lines.collect();
    if !after.is_empty() && !after.ends_with(end) {
        after += end;
    }
    // helm-docs describes the values whose comments start so.
    let comment = if text.contains("# -- ") {
        "# -- "
    } else {
        "# "
    };
    let added = way.values().replace("# ", comment).replace('\n', end);
    // An empty line would become part of a block of text that keeps its line ends.
    let gaps = if after.is_empty() {
        &[""][..]
    } else {
        &[end, ""]
    };
    let keeps_the_rest = |candidate: &String| {
        let mut documents = read(candidate).unwrap_or_default();
        let last = documents.last_mut().and_then(Json::as_object_mut);
        let has_key = last.is_some_and(|values| values.shift_remove(way.key()).is_some());
        let is_filled = |values: &&Json| values.as_object().is_none_or(|it| !it.is_empty());
        has_key
            && documents
                .iter()
                .filter(is_filled)
                .eq(before.iter().filter(is_filled))
    };
    let mut candidates = gaps.iter().map(|gap| format!("{after}{gap}{added}"));
    let cause = "is written so that no key can be added at its end; write it as a plain mapping";
    candidates
        .find(keeps_the_rest)
        .ok_or_else(|| Error::input(file, cause))
}

/// `text` with the way's key first among the `properties` of the values, if it lists any and lacks that.
pub fn with_schema(way: Way, file: &str, text: &str) -> Result<String> {
    let read = |text: &str| serde_json::from_str::<Json>(text.trim_start_matches('\u{feff}'));
    let schema = read(text).map_err(|error| Error::input(file, format!("is not JSON: {error}")))?;
    let root = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
    let listed = format!("{}/properties", root.unwrap_or_default());
    let own = format!("{listed}/{}", way.key());
    let Some(Json::Object(properties)) = schema
        .pointer(&listed)
        .filter(|_| schema.pointer(&own).is_none())
    else {
        return Ok(text.into());
    };
    let inserted = |(at, _): (usize, &str)| {
        let inside = at + text[at..].find('{')? + 1;
        let (head, tail) = text.split_at(inside);
        let space = &tail[..tail.len() - tail.trim_start().len()];
        let comma = if properties.is_empty() { "" } else { "," };
        let after = format!(
            "{head}{space}\"{}\": {}{comma}{tail}",
            way.key(),
            way.schema()
        );
        read(&after).ok()?.pointer(&own).is_some().then_some(after)
    };
    let after = text.match_indices("\"properties\"").find_map(inserted);
    after.ok_or_else(|| Error::input(file, "has no place that a key can be added at"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_lines() {
        let added = Way::Guard.values();
        for (before, kept) in [
            ("", ""),
            ("{}\n", ""),
            ("# None yet\n{}\n", "# None yet\n\n"),
            ("a: 1", "a: 1\n\n"),
            ("a: |+\n  b\n", "a: |+\n  b\n"),
            ("\u{feff}a: 1\n", "\u{feff}a: 1\n\n"),
        ] {
            assert_eq!(
                with_values(Way::Guard, "", before).unwrap(),
                format!("{kept}{added}")
            );
        }
        let windows = with_values(Way::Guard, "", "a: 1\r\n").unwrap();
        assert_eq!(windows, format!("a: 1\n\n{added}").replace('\n', "\r\n"));
        for refused in ["{a: 1}\n", "crdGuard: 1\n"] {
            assert!(with_values(Way::Guard, "", refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn the_schema_gains_the_key_where_the_values_are_listed() {
        let entry = format!("\"crdJob\": {}", Way::Job.schema());
        for after in [
            "{\n  \"properties\": {\n    @,\n    \"a\": {}\n  }\n}\n",
            r#"{"definitions": {"a": {"properties": {}}}, "properties": {@}}"#,
            r##"{"$ref": "#/$defs/values", "$defs": {"values": {"properties": {@,"a": {}}}}}"##,
        ] {
            let before = after
                .replace("\n    @,", "")
                .replace("@,", "")
                .replace('@', "");
            let after = after.replace('@', &entry);
            assert_eq!(with_schema(Way::Job, "", &before).unwrap(), after);
            assert_eq!(with_schema(Way::Job, "", &after).unwrap(), after);
        }
    }
}
