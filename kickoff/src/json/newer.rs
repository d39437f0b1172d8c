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

use crate::Json;

/// One mend covers a whole list, so real data needs few.
const MAX_MENDS: usize = 64;

/// The keys that lead to a value, with [`EACH_ITEM`] for a list.
type Path = Vec<Option<String>>;
const EACH_ITEM: Option<String> = None;

/// The items of lists that a read left out.
#[derive(Default)]
pub(crate) struct PassedOver(Vec<UnknownName>);

/// Reads a `T`., and says which items of lists it left out.
pub(crate) fn read_passing_over<T: DeserializeOwned>(text: &str) -> serde_json::Result<(T, PassedOver)> {
    let mut answer = None;
    // Only this closure is compiled for each `T`, which keeps the phone and browser libraries small.
    let passed_over = mend_until_read(text, &mut |text| serde_json::from_str(text).map(|value| answer = Some(value)))?;
    Ok((answer.expect("the last read succeeded"), passed_over))
}

fn mend_until_read(text: &str, read: &mut dyn FnMut(&str) -> serde_json::Result<()>) -> serde_json::Result<PassedOver> {
    let Err(first) = read(text) else { return Ok(PassedOver::default()) };
    if !first.to_string().starts_with("unknown ") {
        return Err(first);
    }
    let (mut json, mut passed_over) = (serde_json::from_str::<Json>(text)?, PassedOver::default());
    let mut fault_in = |json: &Json| read(&format!("{json:#}")).err().map(|error| Fault::of(&error, json));
    for _ in 0..MAX_MENDS {
        match fault_in(&json) {
            None => return Ok(passed_over),
            Some(Fault::Field { object, name }) => {
                visit(&mut json, &object, &mut |object| drop(object.as_object_mut().and_then(|it| it.remove(&name))));
            }
            Some(Fault::Name(unknown)) => {
                let is_mended = |json: &Json| match fault_in(json) {
                    None | Some(Fault::Field { .. }) => true,
                    Some(Fault::Name(next)) => next != unknown,
                    Some(Fault::Other(_)) => false,
                };
                let mended = unknown.field_mends(&json).find(is_mended);
                match mended {
                    Some(mended) => json = mended,
                    None if unknown.path.contains(&EACH_ITEM) => {
                        unknown.for_each_list(&mut json, &mut |items, has_name| items.retain(|item| !has_name(item)));
                        passed_over.0.push(unknown);
                    }
                    None => break,
                }
            }
            // This fault is the true cause, but its line would be that of the mended copy.
            Some(Fault::Other(words)) => return Err(serde::de::Error::custom(words)),
        }
    }
    Err(first)
}

/// Why serde stopped.
enum Fault {
    Field { object: Path, name: String },
    Name(UnknownName),
    Other(String),
}

impl Fault {
    /// `error` comes from reading `json` with one value on each line. serde tells a fault's kind only in words.
    fn of(error: &serde_json::Error, json: &Json) -> Self {
        let words = error.to_string();
        let named = |opening: &str| Some(words.strip_prefix(opening)?.split_once("`, ")?.0.to_owned());
        // serde reads a tagged enum whole before it looks inside, so the fault may lie before the error's line.
        let last_before_error = |test: &dyn Fn(&Json, &Path) -> bool| {
            let (mut line, mut found) = (0, None);
            walk(json, &mut Path::new(), &mut line, &mut |value, path, line| {
                if (line <= error.line() || error.line() == 0) && test(value, path) {
                    found = Some(path.clone());
                }
            });
            found
        };
        let field = named("unknown field `").and_then(|name| {
            let mut object = last_before_error(&|_, path| path.last().is_some_and(|key| key.as_ref() == Some(&name)))?;
            object.pop();
            Some(Self::Field { object, name })
        });
        let name = named("unknown variant `").and_then(|name| {
            Some(Self::Name(UnknownName { path: last_before_error(&|value, _| *value == name)?, name }))
        });
        let other = || Self::Other(words.rsplit_once(" at line ").map_or(&*words, |(words, _)| words).to_owned());
        field.or(name).unwrap_or_else(other)
    }
}

/// Calls `see` on each value, with its path and the line on which it starts when `json` is printed with indents.
fn walk(json: &Json, path: &mut Path, line: &mut usize, see: &mut dyn FnMut(&Json, &Path, usize)) {
    *line += 1;
    see(json, path, *line);
    let items = json.as_array().into_iter().flatten().map(|item| (EACH_ITEM, item));
    let fields = json.as_object().into_iter().flatten().map(|(key, value)| (Some(key.clone()), value));
    let first_line = *line;
    for (step, value) in items.chain(fields) {
        path.push(step);
        walk(value, path, line, see);
        path.pop();
    }
    // A closing bracket has a line of its own, unless nothing stands before it.
    *line += usize::from(*line > first_line);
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

/// An enum's variant that this version lacks, and where it stands.
#[derive(PartialEq)]
struct UnknownName {
    path: Path,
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

    /// Calls `change` on each innermost list along the path, with a test of whether an item has the name.
    fn for_each_list(&self, json: &mut Json, change: &mut ChangeList) {
        let Some(list) = self.path.iter().rposition(Option::is_none) else { return };
        let has_name = |item: &Json| {
            let value = self.path[list + 1..].iter().flatten().try_fold(item, |value, key| value.get(key));
            value.is_some_and(|value| *value == self.name)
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
