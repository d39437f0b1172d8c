//! How the types that uniffi cannot derive cross to Swift and Kotlin.

use std::{collections::HashMap, path::PathBuf};

use crate::{Error, Json, JsonObject, wire::MAX_JSON_DEPTH};

/// What a call throws. uniffi throws only enums, and makes an exception of this name from the one below.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct KickoffException(#[from] pub Error);

/// An error on its way across. Callers never see it.
#[derive(Debug, thiserror::Error, uniffi::Error)]
pub enum Thrown {
    /// The one kind.
    #[error(transparent)]
    Failure {
        /// What failed.
        error: Error,
    },
}

uniffi::custom_type!(KickoffException, Thrown, {
    lower: |exception| Thrown::Failure { error: exception.0 },
    try_lift: |thrown| match thrown {
        Thrown::Failure { error } => Ok(error.into()),
    },
});

uniffi::custom_type!(PathBuf, String, {
    remote,
    lower: |path| path.to_string_lossy().into_owned(),
    try_lift: |text| Ok(text.into()),
});

/// Any JSON value, such as a setting's or one of an error's details.
#[derive(uniffi::Enum)]
#[expect(missing_docs, reason = "the variants are JSON's own")]
pub enum JsonValue {
    Null,
    Bool { value: bool },
    Integer { value: i64 },
    Real { value: f64 },
    Text { value: String },
    Array { value: Vec<JsonValue> },
    Object { value: HashMap<String, JsonValue> },
}

// These names become aliases in each language, where `Json` and `JsonObject` are often taken.
type KickoffJson = Json;
type KickoffJsonObject = JsonObject;
type Fields = HashMap<String, JsonValue>;

uniffi::custom_type!(KickoffJson, JsonValue, {
    remote,
    lower: |json| lower(json),
    try_lift: |value| Ok(lift(value, 0)?),
});
uniffi::custom_type!(KickoffJsonObject, Fields, {
    remote,
    lower: |object| lower_fields(object),
    try_lift: |fields| Ok(lift_fields(fields, 0)?),
});

fn lower(json: Json) -> JsonValue {
    match json {
        Json::Null => JsonValue::Null,
        Json::Bool(value) => JsonValue::Bool { value },
        Json::Number(number) => match number.as_i64() {
            Some(value) => JsonValue::Integer { value },
            None => JsonValue::Real { value: number.as_f64().unwrap_or(f64::NAN) },
        },
        Json::String(value) => JsonValue::Text { value },
        Json::Array(items) => JsonValue::Array { value: items.into_iter().map(lower).collect() },
        Json::Object(object) => JsonValue::Object { value: lower_fields(object) },
    }
}

fn lower_fields(object: JsonObject) -> Fields {
    object.into_iter().map(|(name, json)| (name, lower(json))).collect()
}

/// uniffi throws a failure here as it is only if it has the type that the call throws.
fn lift(value: JsonValue, depth: usize) -> Result<Json, KickoffException> {
    if depth > MAX_JSON_DEPTH {
        return Err(Error::invalid(format!("A JSON value is nested more than {MAX_JSON_DEPTH} deep.")).into());
    }
    Ok(match value {
        JsonValue::Null => Json::Null,
        JsonValue::Bool { value } => value.into(),
        JsonValue::Integer { value } => value.into(),
        JsonValue::Real { value } if value.is_finite() => value.into(),
        JsonValue::Real { value } => return Err(Error::invalid(format!("JSON has no number {value}.")).into()),
        JsonValue::Text { value } => value.into(),
        JsonValue::Array { value } => value.into_iter().map(|item| lift(item, depth + 1)).collect::<Result<_, _>>()?,
        JsonValue::Object { value } => lift_fields(value, depth)?.into(),
    })
}

fn lift_fields(fields: Fields, depth: usize) -> Result<JsonObject, KickoffException> {
    fields.into_iter().map(|(name, value)| Ok((name, lift(value, depth + 1)?))).collect()
}
