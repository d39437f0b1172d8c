//! Keeping what a newer Kickoff wrote when this one writes the file again.
//!
//! It is a three-way merge of JSON. `stored` is the file, `before` is what this version understood of it, and `after`
//! is that with our change. What only `stored` has is unknown, and stays. What `before` has and `after` lacks, we removed.

use std::collections::{HashMap, VecDeque};

use crate::{Json, JsonObject, json::PassedOver};

/// If one of these fields differs, an object has been replaced by another, which must not inherit its unknown fields.
const IDENTITY: [&str; 6] = ["id", "kind", "name", "key", "token", "requestedAtMs"];

/// While merging, an item that the read left out is wrapped in an object with this one key.
const PASSED_OVER: &str = "\0passed over";

/// `after`, with all that `stored` has and this version does not know.
pub(super) fn keep(mut stored: Json, passed_over: &PassedOver, before: &Json, after: Json) -> Json {
    passed_over.for_each_item(&mut stored, |item| {
        *item = JsonObject::from_iter([(PASSED_OVER.to_owned(), item.take())]).into();
    });
    let mut merged = merge(stored, before, after);
    unwrap_passed_over(&mut merged);
    merged
}

fn merge(stored: Json, before: &Json, after: Json) -> Json {
    match (stored, after) {
        (Json::Object(stored), Json::Object(after)) => merge_fields(stored, before, after).into(),
        (Json::Array(stored), Json::Array(after)) => {
            merge_items(stored, before.as_array().map_or(&[], Vec::as_slice), after).into()
        }
        // An unknown name was read as a default. It stays unless we changed that.
        (name @ Json::String(_), after) if after == *before => name,
        (_, after) => after,
    }
}

fn merge_fields(stored: JsonObject, before: &Json, mut after: JsonObject) -> JsonObject {
    let was = |key: &str| before.get(key).unwrap_or(&Json::Null);
    if IDENTITY.iter().any(|&key| !was(key).is_null() && after.get(key) != Some(was(key))) {
        return after;
    }
    for (key, stored) in stored {
        match after.get_mut(&key) {
            Some(after) => *after = merge(stored, was(&key), after.take()),
            None if before.get(&key).is_none() => drop(after.insert(key, stored)),
            None => {}
        }
    }
    after
}

fn merge_items(stored: Vec<Json>, before: &[Json], after: Vec<Json>) -> Vec<Json> {
    let (passed_over, known): (Vec<_>, Vec<_>) =
        stored.into_iter().enumerate().partition(|(_, item)| item.get(PASSED_OVER).is_some());
    let mut known = Vec::from_iter(known.into_iter().map(|(_, item)| item));
    let (in_stored, in_before) = (origins(&known, before), origins(before, &after));
    let mut merged = Vec::from_iter(after.into_iter().zip(in_before).map(|(item, index)| {
        match index.and_then(|index| Some((in_stored[index]?, index))) {
            Some((stored, index)) => merge(known[stored].take(), &before[index], item),
            None => item,
        }
    }));
    for (index, item) in passed_over {
        merged.insert(index.min(merged.len()), item);
    }
    merged
}

/// Gives the item at an index a key by which it is found again, if it has one.
type ItemKey<'a> = &'a dyn Fn(usize, &Json) -> Option<String>;

/// For each item of `new`, the index of the item of `old` that it came from.
fn origins(old: &[Json], new: &[Json]) -> Vec<Option<usize>> {
    let whole = |_, item: &Json| Some(item.to_string());
    let identity = |_, item: &Json| {
        let fields = IDENTITY.map(|key| item.get(key).filter(|value| !value.is_null()));
        fields.iter().any(Option::is_some).then(|| format!("{fields:?}"))
    };
    let position = |index: usize, _: &Json| (old.len() == new.len()).then(|| index.to_string());
    let ways: [ItemKey; 3] = [&whole, &identity, &position];

    let (mut origins, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for way in ways {
        let mut free = HashMap::<_, VecDeque<_>>::new();
        for (index, item) in old.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            way(index, item).into_iter().for_each(|key| free.entry(key).or_default().push_back(index));
        }
        for (index, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_none()) {
            *origin = way(index, &new[index]).and_then(|key| free.get_mut(&key)?.pop_front());
            origin.iter().for_each(|&index| is_taken[index] = true);
        }
    }
    origins
}

fn unwrap_passed_over(json: &mut Json) {
    if let Some(item) = json.get_mut(PASSED_OVER) {
        *json = item.take();
    }
    match json {
        Json::Array(items) => items.iter_mut().for_each(unwrap_passed_over),
        Json::Object(fields) => fields.values_mut().for_each(unwrap_passed_over),
        _ => {}
    }
}
