//! The patches of a kustomization. For custom resources, a strategic merge is a JSON merge patch.

use std::sync::Arc;

use super::selector::selects;
use crate::limits;
use crate::yaml::{Located, LocatedValue};

/// `objects` after one document of a patch. Without a `target`, a patch is for the object that it names.
pub fn apply(objects: Vec<Located>, patch: &Located, target: &Located) -> Vec<Located> {
    let is_meant = |object: &Located| {
        if !target.is_null() {
            return selects(target, object);
        }
        let namespaces = object.namespace().zip(patch.namespace());
        object.kind() == patch.kind()
            && object.name() == patch.name()
            && namespaces.is_none_or(|(one, other)| one == other)
    };
    let patched = |object: Located| match &patch.content {
        _ if !is_meant(&object) => Some(object),
        LocatedValue::List(operations) => Some(
            operations
                .iter()
                .fold(object, |object, operation| operate(&object, operation)),
        ),
        _ if patch["$patch"].text() == Some("delete") => None,
        _ => Some(merge(&object, &without_identity(patch))),
    };
    objects.into_iter().filter_map(patched).collect()
}

/// The name in a patch is a stand-in, such as `_`, where a target selects the objects.
fn without_identity(patch: &Located) -> Located {
    let metadata = patch["metadata"]
        .with_entry("name", None)
        .with_entry("namespace", None);
    patch
        .with_entry("apiVersion", None)
        .with_entry("kind", None)
        .with_entry("metadata", Some(metadata))
}

pub fn merge(base: &Located, patch: &Located) -> Located {
    let LocatedValue::Map(changes) = &patch.content else {
        return patch.clone();
    };
    let (place, mut entries) = match &base.content {
        LocatedValue::Map(entries) if patch["$patch"].text() != Some("replace") => {
            (base, (**entries).clone())
        }
        _ => (patch, Default::default()),
    };
    for (key, change) in changes.iter().filter(|(key, _)| *key != "$patch") {
        if change.is_null() || change["$patch"].text() == Some("delete") {
            entries.remove(key);
        } else {
            entries.insert(key.clone(), merge(&base[key], change));
        }
    }
    place.with_content(LocatedValue::Map(Arc::new(entries)))
}

/// `objects` after one of kustomize's `replacements`, where that copies a whole value.
pub fn replace(objects: Vec<Located>, replacement: &Located) -> Vec<Located> {
    let steps = |path: &str| -> Vec<String> {
        path.split('.')
            .take(limits::YAML_DEPTH)
            .map(Into::into)
            .collect()
    };
    let source = &replacement["source"];
    let holder = objects
        .iter()
        .find(|object| selects(source, object))
        .filter(|_| source["options"].is_null());
    let Some(value) = holder.map(|holder| {
        at(
            holder,
            &steps(source["fieldPath"].text().unwrap_or("metadata.name")),
        )
    }) else {
        return objects;
    };
    let replaced = |mut object: Located| {
        for target in replacement["targets"].items() {
            let is_rejected = target["reject"]
                .items()
                .iter()
                .any(|other| selects(other, &object));
            if selects(&target["select"], &object)
                && !is_rejected
                && target["options"]["delimiter"].is_null()
                && !value.is_null()
            {
                object = target["fieldPaths"].texts().fold(object, |object, path| {
                    edit(&object, &steps(path), Operand::Replace(&value))
                });
            }
        }
        object
    };
    objects.into_iter().map(replaced).collect()
}

fn at(object: &Located, path: &[String]) -> Located {
    let child = |parent: Located, step: &String| {
        let item = step
            .parse::<usize>()
            .ok()
            .and_then(|index| parent.items().get(index));
        item.unwrap_or(&parent[step]).clone()
    };
    path.iter().fold(object.clone(), child)
}

/// One operation of a JSON patch.
fn operate(object: &Located, operation: &Located) -> Located {
    let steps = |key: &str| -> Vec<String> {
        let parts = operation[key]
            .text()
            .unwrap_or_default()
            .split('/')
            .skip(1)
            .take(limits::YAML_DEPTH);
        parts
            .map(|part| part.replace("~1", "/").replace("~0", "~"))
            .collect()
    };
    let source = || at(object, &steps("from"));
    let path = steps("path");
    match operation["op"].text() {
        Some("add") => edit(object, &path, Operand::Add(&operation["value"])),
        Some("replace") => edit(object, &path, Operand::Replace(&operation["value"])),
        Some("remove") => edit(object, &path, Operand::Remove),
        Some("copy") => edit(object, &path, Operand::Add(&source())),
        Some("move") => edit(
            &edit(object, &steps("from"), Operand::Remove),
            &path,
            Operand::Add(&source()),
        ),
        _ => object.clone(),
    }
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Add(&'a Located),
    Replace(&'a Located),
    Remove,
}

fn edit(here: &Located, path: &[String], operand: Operand) -> Located {
    let Some((step, rest)) = path.split_first() else {
        return here.clone();
    };
    let LocatedValue::List(items) = &here.content else {
        let value = match operand {
            _ if !rest.is_empty() => Some(edit(&here[step], rest, operand)),
            Operand::Add(value) | Operand::Replace(value) => Some(value.clone()),
            Operand::Remove => None,
        };
        return here.with_entry(step, value);
    };
    let mut items = (**items).clone();
    let index = step.parse().unwrap_or(items.len()).min(items.len());
    match operand {
        Operand::Add(value) if rest.is_empty() => items.insert(index, value.clone()),
        _ if index == items.len() => {}
        _ if !rest.is_empty() => items[index] = edit(&items[index], rest, operand),
        Operand::Add(value) | Operand::Replace(value) => items[index] = value.clone(),
        Operand::Remove => {
            items.remove(index);
        }
    }
    here.with_content(LocatedValue::List(Arc::new(items)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Located {
        Located::objects("a.yaml", text).unwrap().remove(0)
    }

    #[test]
    fn patches_merge_and_operate() {
        let object = read("{kind: K, metadata: {name: a}, spec: {m: {x: 1, z: 2}, l: [1, 2]}}");
        for (patch, spec) in [
            (
                "{metadata: {name: _}, spec: {m: {x: null, w: 3}, l: [9]}}",
                "{m: {z: 2, w: 3}, l: [9]}",
            ),
            (
                "{spec: {m: {$patch: replace, w: 3}}}",
                "{m: {w: 3}, l: [1, 2]}",
            ),
            (
                "[{op: add, path: /spec/l/-, value: 3}, {op: remove, path: /spec/l/0}]",
                "{m: {x: 1, z: 2}, l: [2, 3]}",
            ),
            (
                "[{op: replace, path: /spec/l/1, value: 3}, {op: move, from: /spec/m, path: /spec/a~1b}]",
                "{a/b: {x: 1, z: 2}, l: [1, 3]}",
            ),
        ] {
            let patched = apply(vec![object.clone()], &read(patch), &read("{kind: K}"));
            assert_eq!(
                patched[0]["spec"].to_json(),
                read(spec).to_json(),
                "{patch}"
            );
            assert_eq!(patched[0].name(), "a");
        }
    }
}
