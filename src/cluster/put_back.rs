//! Puts erased values back into their objects, and leaves every later edit.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;

use super::backup::{Erased, ErasedValue};
use super::ledger::uid;
use super::live_crd::{LiveCrd, put};
use super::stop::Tell;
use crate::error::Result;
use crate::escape::uri_part;
use crate::input::cluster::objects_path;
use crate::judge::objects::live::full_name;
use crate::schema::apiserver::{Path, PathStep, decode_object};
use crate::schema::crd::{Crd, Version};
use crate::schema::object_check::{ApiVersion, lost_between};
use crate::yaml::Json;

/// A server takes a moment to follow a CRD that has just been put back, and a controller may write in between.
const ROUNDS: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);

pub struct Failure {
    pub message: String,
    /// A status is its controller's to write, and may well have moved on.
    pub is_only_status: bool,
}

/// How an object holds a place at which a value was erased.
#[derive(PartialEq)]
enum Place {
    Whole,
    Edited,
    /// It can take the value at this path, which differs from the saved one if a list was reordered.
    Empty(Path),
    /// What held it is gone.
    Gone,
}

/// Why one attempt did not put everything back.
struct Shortfall {
    paths: Vec<Path>,
    cause: String,
}

/// `erased` has the newest first, and of two values at one place the first counts.
pub fn values(live: &LiveCrd, erased: &[Erased], tell: Tell) -> Result<Vec<Failure>> {
    let mut by_object = BTreeMap::<String, Vec<&Erased>>::new();
    for entry in erased {
        by_object.entry(uid(&entry.object)).or_default().push(entry);
    }
    let mut pending: Vec<Vec<&Erased>> = by_object.into_values().collect();
    for entries in &mut pending {
        // Through a webhook, what comes back in the storage version shows in the others too.
        entries.sort_by_key(|it| live.crd.version(&it.version).is_none_or(|it| !it.storage));
    }
    let mut failures = Vec::new();
    for round in 0..ROUNDS {
        if round > 0 && !pending.is_empty() {
            std::thread::sleep(PAUSE);
        }
        let of_object = |entries: &Vec<&Erased>| {
            let mut failures = Vec::new();
            for entry in entries {
                failures.extend(
                    attempt(live, entry, tell)?
                        .err()
                        .map(|it| failure(entry, it)),
                );
            }
            Ok(failures)
        };
        let results: Vec<Vec<Failure>> =
            pending.par_iter().map(of_object).collect::<Result<_>>()?;
        let failed = pending
            .into_iter()
            .zip(results)
            .filter(|(_, it)| !it.is_empty());
        (pending, failures) = failed.unzip();
    }
    let mut failures: Vec<Failure> = failures.into_iter().flatten().collect();
    failures.dedup_by(|one, other| one.message == other.message);
    Ok(failures)
}

/// Whether the CRD has a place for all the values.
pub fn fits(crd: &Crd, entry: &Erased) -> bool {
    let fits_in = |version| {
        entry
            .values
            .iter()
            .all(|it| holds(crd, version, entry, &it.path))
    };
    way_in(crd, entry).is_some_and(fits_in)
}

fn holds(crd: &Crd, version: &Version, entry: &Erased, path: &Path) -> bool {
    let erased = ApiVersion { crd, version }.erases(&entry.object);
    let overlaps = |other: &Path| other.0.starts_with(&path.0) || path.0.starts_with(&other.0);
    !erased.iter().any(|it| overlaps(&it.path))
}

/// The version to write through. Without a webhook, a write through any but the storage version erases what it lacks.
fn way_in<'a>(crd: &'a Crd, entry: &Erased) -> Option<&'a Version> {
    match crd.webhook {
        Some(_) => crd.served_version(&entry.version),
        None => crd.fullest_version(),
    }
}

fn failure(entry: &Erased, Shortfall { paths, cause }: Shortfall) -> Failure {
    Failure {
        message: format!("Could not restore {}: {cause}.", named(entry, &paths)),
        is_only_status: paths.iter().all(Path::is_in_status),
    }
}

fn named(entry: &Erased, paths: &[Path]) -> String {
    let paths: Vec<String> = paths.iter().map(Path::to_string).collect();
    format!(
        "{} {}: {}",
        entry.crd,
        full_name(&entry.object),
        paths.join(" ")
    )
}

fn attempt(
    live: &LiveCrd,
    entry: &Erased,
    tell: Tell,
) -> Result<std::result::Result<(), Shortfall>> {
    let crd = &live.crd;
    let all = |cause: &str| Shortfall {
        paths: entry.values.iter().map(|it| it.path.clone()).collect(),
        cause: cause.into(),
    };
    let Some(version) = way_in(crd, entry) else {
        return Ok(Err(all(&format!("{} is not served", entry.version))));
    };
    let Some(object) = read(live, entry, version)? else {
        let name = full_name(&entry.object);
        tell(&format!(
            "{} {name} is gone, and only the backup has it.",
            entry.crd
        ));
        return Ok(Ok(()));
    };
    // What has not been written since is still stored, and shows in its own version.
    let own_version = crd
        .served_version(&entry.version)
        .filter(|it| it.name != version.name);
    let own_view = own_version
        .map(|it| read(live, entry, it))
        .transpose()?
        .flatten();
    let mut restored = object.clone();
    let mut added = Vec::new();
    let mut edited = Vec::new();
    let mut shortfall = Shortfall {
        paths: Vec::new(),
        ..all("")
    };
    for value in &entry.values {
        let place_in = |version, object| place(ApiVersion { crd, version }, entry, value, object);
        let is_whole = |(version, view)| place_in(version, view) == Place::Whole;
        let cause = match place_in(version, &object) {
            Place::Whole => continue,
            _ if own_version.zip(own_view.as_ref()).is_some_and(is_whole) => continue,
            _ if !holds(crd, version, entry, &value.path) => {
                format!("{} of the CRD has no place for it", version.name)
            }
            Place::Gone => "the list item or the field that held it has changed".into(),
            Place::Edited => {
                edited.push(value.path.clone());
                continue;
            }
            Place::Empty(path) => {
                set(&mut restored, &path, value.path.get(&entry.object).cloned());
                added.push(path);
                continue;
            }
        };
        shortfall.paths.push(value.path.clone());
        shortfall.cause = cause;
    }
    if !edited.is_empty() {
        tell(&format!("Left the later edit of {}", named(entry, &edited)));
    }
    if !added.is_empty() {
        if let Err(cause) = write(live, entry, version, &restored, &added)? {
            return Ok(Err(Shortfall {
                paths: added,
                cause,
            }));
        }
        tell(&format!("Restored {}", named(entry, &added)));
    }
    Ok(if shortfall.paths.is_empty() {
        Ok(())
    } else {
        Err(shortfall)
    })
}

fn path_of(crd: &Crd, entry: &Erased, version: &Version) -> String {
    let metadata = &entry.object["metadata"];
    let objects = objects_path(crd, &version.name, metadata["namespace"].as_str());
    format!(
        "{objects}/{}",
        uri_part(metadata["name"].as_str().unwrap_or_default())
    )
}

/// `None` also if a new object has taken the name.
fn read(live: &LiveCrd, entry: &Erased, version: &Version) -> Result<Option<Json>> {
    let what = format!("{} {}", entry.crd, full_name(&entry.object));
    let object = live
        .cluster
        .object(&what, &path_of(&live.crd, entry, version))?;
    Ok(object.filter(|it| uid(it) == uid(&entry.object)))
}

/// Sends the whole object as JSON, which keeps every byte, and fails if someone has written since it was read.
fn write(
    live: &LiveCrd,
    entry: &Erased,
    version: &Version,
    restored: &Json,
    added: &[Path],
) -> Result<std::result::Result<(), String>> {
    let send = |version: &Version, subresource: &str, object: &Json, last: &Json| {
        let mut object = object.clone();
        object["metadata"] = last["metadata"].clone();
        let path = path_of(&live.crd, entry, version);
        let reply = put(
            live.cluster,
            &format!("{path}{subresource}?fieldManager=crdlint"),
            &object,
        )?;
        let parsed =
            |text: String| serde_json::from_str::<Json>(&text).map_err(|it| it.to_string());
        Result::Ok(reply.map_err(|said| said.message).and_then(parsed))
    };
    let storage = live
        .crd
        .fullest_version()
        .filter(|it| it.name != version.name);
    let stored_before = storage
        .map(|it| read(live, entry, it))
        .transpose()?
        .flatten();

    let is_apart = |path: &Path| version.status && path.is_in_status();
    let mut last = restored.clone();
    for (subresource, of_status) in [("", false), ("/status", true)] {
        if added.iter().any(|path| is_apart(path) == of_status) {
            last = match send(version, subresource, restored, &last)? {
                Ok(answer) => answer,
                Err(said) => return Ok(Err(said)),
            };
        }
    }
    if let Some((storage, before)) = storage.zip(stored_before)
        && let Some(after) = read(live, entry, storage)?
        && lost_between(&before, &after)
            .iter()
            .any(|path| path.get(&after).is_none())
    {
        let undone = send(storage, "", &before, &after)?;
        return Ok(undone.and(Err(format!(
            "the webhook drops other values on the way from {}",
            version.name
        ))));
    }
    let is_back = |path: &Path| {
        lost_below(path.get(restored), path.get(&last)).is_some_and(|it| it.is_empty())
    };
    Ok(if added.iter().all(is_back) {
        Ok(())
    } else {
        Err("the server dropped it again".into())
    })
}

/// What `after` lacks of `before`, or `None` if either is not there.
fn lost_below(before: Option<&Json>, after: Option<&Json>) -> Option<Vec<Path>> {
    let [before, after] =
        [before?, after?].map(|value| Json::from_iter([("value", value.clone())]));
    let lost = lost_between(&before, &after);
    let is_null_replaced = before["value"].is_null() && !after["value"].is_null();
    Some(if is_null_replaced {
        vec![Path::default()]
    } else {
        lost
    })
}

fn place(version: ApiVersion, entry: &Erased, value: &ErasedValue, object: &Json) -> Place {
    let mut left = entry.object.clone();
    for ErasedValue { path, became } in &entry.values {
        set(
            &mut left,
            path,
            Some(became.clone()).filter(|it| !it.is_null()),
        );
    }
    let Some(path) = follow(&value.path, &left, object) else {
        return Place::Gone;
    };
    let Some(present) = path.get(object) else {
        return Place::Empty(path);
    };
    let mut without = object.clone();
    set(&mut without, &path, None);
    let defaulted = decode_object(version.crd, version.version, &without).0;
    if Some(present) == value.path.get(&entry.object) {
        Place::Whole
    } else if Some(present) == path.get(&defaulted)
        || !present.is_null() && *present == value.became
    {
        Place::Empty(path)
    } else {
        Place::Edited
    }
}

/// The path in `now` that stands for `path` in `left`, which is the object as the upgrade left it.
fn follow(path: &Path, mut left: &Json, mut now: &Json) -> Option<Path> {
    let mut followed = Vec::new();
    for step in &path.0 {
        match step {
            PathStep::Key(key) => {
                now.as_object()?;
                followed.push(step.clone());
                (left, now) = (&left[key], &now[key]);
            }
            PathStep::Index(index) => {
                let found = same_item(left.as_array()?, *index, now.as_array()?)?;
                followed.push(PathStep::Index(found));
                (left, now) = (&left[index], &now[found]);
            }
        }
    }
    Some(Path(followed))
}

/// An item is known by all that was left of it, or else by its name.
fn same_item(left: &[Json], index: usize, now: &[Json]) -> Option<usize> {
    let item = left.get(index)?;
    let has_all =
        |other: &Json| lost_below(Some(item), Some(other)).is_some_and(|it| it.is_empty());
    let has_name = |other: &Json| item["name"].is_string() && item["name"] == other["name"];
    if left.len() == now.len()
        && now
            .get(index)
            .is_some_and(|it| has_all(it) || item.is_null())
    {
        return Some(index);
    }
    let only = |test: &dyn Fn(&Json) -> bool| {
        let mut found = now.iter().enumerate().filter(|(_, other)| test(other));
        let is_unique = left.iter().filter(|other| test(other)).count() == 1;
        found.next().filter(|_| is_unique && found.next().is_none())
    };
    only(&has_name)
        .or_else(|| only(&has_all))
        .map(|(index, _)| index)
}

/// With `None`, takes a key away.
fn set(object: &mut Json, path: &Path, value: Option<Json>) {
    let Some((last, parents)) = path.0.split_last() else {
        return;
    };
    match (Path(parents.into()).get_mut(object), last, value) {
        (Some(Json::Object(fields)), PathStep::Key(key), Some(value)) => {
            drop(fields.insert(key.clone(), value))
        }
        (Some(Json::Object(fields)), PathStep::Key(key), None) => drop(fields.shift_remove(key)),
        (Some(Json::Array(items)), PathStep::Index(index), value) => {
            if let Some(item) = items.get_mut(*index) {
                *item = value.unwrap_or_default();
            }
        }
        _ => {}
    }
}
