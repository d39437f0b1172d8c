//! Reading JSON that a newer Kickoff wrote, by passing over what this one does not know.
//!
//! | Not known | What happens |
//! | --- | --- |
//! | A field | It is left out |
//! | A name in an optional field | The field reads as `null` |
//! | A name within an item of a list | Its field gets its default, or else the item is left out |
//! | Any other name | The read fails, since a guess about a state or a strategy could be wrong |
//!
//! serde stops at the first fault. So each fault is mended in a copy of the JSON, which is then read again.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::Json;

/// One mend covers a whole list, so real data needs few.
const MAX_MENDS: usize = 64;

/// Stands for every item of a list in a path.
const EACH_ITEM: Option<String> = None;

type Fault = serde_path_to_error::Error<serde_json::Error>;

/// The items of lists that a read left out.
#[derive(Default)]
pub(crate) struct PassedOver(Vec<UnknownName>);

/// Reads a `T`., and says which items of lists it left out.
pub(crate) fn read_passing_over<T: DeserializeOwned>(text: &str) -> serde_json::Result<(T, PassedOver)> {
    let mut answer = None;
    // Only this closure is compiled for each `T`, which keeps the phone and browser libraries small.
    let passed_over = mend_until_read(text, &mut |text| {
        let mut reader = serde_json::Deserializer::from_str(text);
        let value = serde_path_to_error::deserialize(&mut reader)?;
        reader.end().map_err(|cause| Fault::new(serde_path_to_error::Track::new().path(), cause))?;
        answer = Some(value);
        Ok(())
    })?;
    Ok((answer.expect("the last read succeeded"), passed_over))
}

fn mend_until_read(text: &str, read: &mut dyn FnMut(&str) -> Result<(), Fault>) -> serde_json::Result<PassedOver> {
    let Err(first) = read(text) else { return Ok(PassedOver::default()) };
    if named(&first, "unknown field").or(named(&first, "unknown variant")).is_none() {
        return Err(first.into_inner());
    }
    let (mut json, mut passed_over) = (serde_json::from_str::<Json>(text)?, PassedOver::default());
    let mut fault_in = |json: &Json| read(&json.to_string()).err();
    for _ in 0..MAX_MENDS {
        let Some(fault) = fault_in(&json) else { return Ok(passed_over) };
        let mut path = path_of(&fault);
        if let Some(field) = named(&fault, "unknown field") {
            // Within a tagged enum, the path ends at the enum.
            path.pop_if(|last| last.as_ref() == Some(&field));
            visit(&mut json, &path, &mut |object| drop(object.as_object_mut().and_then(|it| it.remove(&field))));
        } else if let Some(name) = named(&fault, "unknown variant") {
            let unknown = UnknownName { path, name };
            let is_mended = |json: &Json| fault_in(json).is_none_or(|fault| !unknown.may_cause(&fault));
            let mended = unknown.field_mends(&json).find(is_mended);
            match mended {
                Some(mended) => json = mended,
                None if unknown.path.contains(&EACH_ITEM) => {
                    unknown.for_each_list(&mut json, &mut |items, has_name| items.retain(|item| !has_name(item)));
                    passed_over.0.push(unknown);
                }
                None => break,
            }
        } else {
            // This fault is the true cause. Its line would be that of the mended copy, so its path stands in.
            let cause = fault.inner().to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(words, _)| words);
            return Err(serde::de::Error::custom(format!("{cause} at {}", fault.path())));
        }
    }
    Err(first.into_inner())
}

/// The name in serde's message ``unknown field `name`, expected …``. serde has no other way to tell.
fn named(fault: &Fault, opening: &str) -> Option<String> {
    let message = fault.inner().to_string();
    Some(message.strip_prefix(opening)?.strip_prefix(" `")?.split_once("`, ")?.0.to_owned())
}

fn path_of(fault: &Fault) -> Vec<Option<String>> {
    let step = |segment: &Segment| match segment {
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Seq { .. } | Segment::Unknown => EACH_ITEM,
    };
    fault.path().iter().map(step).collect()
}

/// Calls `change` on each value at `path`.
fn visit(json: &mut Json, path: &[Option<String>], change: &mut dyn FnMut(&mut Json)) {
    match (path.split_first(), json) {
        (None, json) => change(json),
        (Some((Some(key), rest)), Json::Object(fields)) => {
            fields.get_mut(key).into_iter().for_each(|value| visit(value, rest, change));
        }
        (Some((None, rest)), Json::Array(items)) => items.iter_mut().for_each(|item| visit(item, rest, change)),
        _ => {}
    }
}

/// Looks below `json` too, because within a tagged enum the path ends at the enum.
fn contains(json: &Json, name: &str) -> bool {
    match json {
        Json::Array(items) => items.iter().any(|item| contains(item, name)),
        Json::Object(fields) => fields.values().any(|value| contains(value, name)),
        other => other == name,
    }
}

/// An enum's variant that this version lacks, and where it stands.
struct UnknownName {
    path: Vec<Option<String>>,
    name: String,
}

type ChangeList<'a> = dyn FnMut(&mut Vec<Json>, &dyn Fn(&Json) -> bool) + 'a;

impl UnknownName {
    /// Copies of `json` in which the field is `null` and, within a list, in which it is absent.
    fn field_mends(&self, json: &Json) -> impl Iterator<Item = Json> {
        let mends = if self.path.contains(&EACH_ITEM) { &[Some(Json::Null), None][..] } else { &[Some(Json::Null)] };
        Vec::from(mends).into_iter().filter_map(move |replacement| {
            let (Some(key), parent) = self.path.split_last()? else { return None };
            let mut mended = json.clone();
            visit(&mut mended, parent, &mut |parent| {
                if let Some(fields) = parent.as_object_mut().filter(|it| it.get(key).is_some_and(|it| *it == self.name))
                {
                    fields.remove(key);
                    fields.extend(replacement.clone().map(|value| (key.clone(), value)));
                }
            });
            Some(mended)
        })
    }

    /// Whether `fault` says that the field is still wrong or now missing, rather than that another name is unknown.
    fn may_cause(&self, fault: &Fault) -> bool {
        match named(fault, "unknown variant") {
            Some(name) => name == self.name && path_of(fault) == self.path,
            None => named(fault, "unknown field").is_none(),
        }
    }

    /// Calls `change` on each innermost list along the path, with a test of whether an item has the name.
    fn for_each_list(&self, json: &mut Json, change: &mut ChangeList) {
        let Some(list) = self.path.iter().rposition(Option::is_none) else { return };
        let has_name = |item: &Json| {
            let value = self.path[list + 1..].iter().flatten().try_fold(item, |value, key| value.get(key));
            value.is_some_and(|value| contains(value, &self.name))
        };
        visit(json, &self.path[..list], &mut |items| {
            items.as_array_mut().into_iter().for_each(|items| change(items, &has_name));
        });
    }
}

impl PassedOver {
    /// Calls `mark` on each item of the original `json` that the read left out.
    pub fn for_each_item(&self, json: &mut Json, mark: fn(&mut Json)) {
        for unknown in &self.0 {
            unknown.for_each_list(json, &mut |items, has_name| {
                items.iter_mut().filter(|item| has_name(item)).for_each(mark);
            });
        }
    }
}
