//! Reading the JSON that a client and an environment send each other.

mod newer;

use serde::de::DeserializeOwned;

pub(crate) use self::newer::{PassedOver, read_passing_over};
use crate::{
    Error, Json, JsonObject, Result,
    text::{shorten, validate_size},
    wire::MAX_JSON_BYTES,
};

/// Reads a `T` from its JSON form. A fault is `InvalidInput`, with its `line` and `column`.
///
/// This is for what a caller asks for, where a field that is misspelt must not select a default.
pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(checked(text)?).map_err(unexpected)
}

/// Reads an environment's answer: a `T`, or `{"error":…}`, which becomes the `Err`.
///
/// The environment may be newer. A field, warning or choice that this version does not know is passed over.
pub fn read_answer<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Tried first, or a `T` whose fields all have defaults would read a failure as an empty success.
    // A deferred request has an `error` too, beside its `status`.
    if text.contains("\"error\"")
        && let Ok(mut answer) = from_json::<JsonObject>(text)
        && !answer.contains_key("status")
        && let Some(error @ Json::Object(_)) = answer.remove("error")
    {
        return Err(read_error(&error.to_string())?);
    }
    read_newer(text)
}

/// Reads an error. A code that only a newer environment knows becomes `Internal`, and the message stays.
pub fn read_error(text: &str) -> Result<Error> {
    read_newer(text)
}

fn read_newer<T: DeserializeOwned>(text: &str) -> Result<T> {
    read_passing_over(checked(text)?).map(|(answer, _)| answer).map_err(unexpected)
}

fn checked(text: &str) -> Result<&str> {
    validate_size("The JSON", text, MAX_JSON_BYTES)?;
    Ok(text.trim_start_matches('\u{feff}'))
}

fn unexpected(cause: serde_json::Error) -> Error {
    let message = format!("The JSON is not what was expected: {}.", shorten(&cause.to_string(), 300));
    Error::invalid(message).with("line", cause.line()).with("column", cause.column()).caused_by(cause)
}
