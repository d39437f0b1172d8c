//! Reading the JSON that a client and an environment send each other.

use serde::{Deserialize, de::DeserializeOwned};

use crate::{Error, ErrorCode, Json, Result, library::MAX_LIBRARY_BYTES, prompt::validate_size, protocol::ChoiceKind};

/// Reads a `T` from its JSON form. A fault is `InvalidInput`, with its `line` and `column`.
pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    validate_size("The JSON", text, MAX_LIBRARY_BYTES)?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(unexpected)
}

/// Reads an environment's answer: a `T`, or `{"error":…}`, which becomes the `Err`.
pub fn read_answer<T: DeserializeOwned>(text: &str) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Failure {
        error: crate::JsonObject,
    }
    // Tried first, or a `T` whose fields all have defaults would read a failure as an empty success.
    match from_json(text) {
        Ok(Failure { error }) => Err(as_known(error.into()).unwrap_or_else(unexpected)),
        Err(_) => from_json(text),
    }
}

/// A phone is often older than its environment, and must still show the message and the choices that it knows.
fn as_known(mut error: Json) -> serde_json::Result<Error> {
    if let Some(code) =
        error.get_mut("code").filter(|code| code.is_string() && ErrorCode::deserialize(&**code).is_err())
    {
        *code = ErrorCode::Internal.to_string().into();
    }
    if let Some(Json::Array(choices)) = error.get_mut("choices") {
        choices.retain(|choice| ChoiceKind::deserialize(&choice["kind"]).is_ok());
    }
    serde_json::from_value(error)
}

fn unexpected(cause: serde_json::Error) -> Error {
    let message = format!("The JSON is not what was expected: {:.300}.", cause.to_string());
    Error::invalid(message).with("line", cause.line()).with("column", cause.column())
}
