//! The JSON and TOML files of a repository, as people save them.

use std::fmt::Display;

use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorCode, Result, text};

/// The largest file that is read.
pub(crate) const MAX_BYTES: usize = 1 << 20;

/// Reads JSON with comments and trailing commas. An empty file gives the default.
pub(crate) fn parse_json<T: DeserializeOwned + Default>(name: &str, bytes: &[u8]) -> Result<T> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed: Option<T> = jsonc_parser::parse_to_serde_value(&decode(name, bytes)?, &options)
        .map_err(|cause| broken(name, cause.kind(), [cause.line_display(), cause.column_display()]))?;
    Ok(parsed.unwrap_or_default())
}

pub(crate) fn parse_toml<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    let text = decode(name, bytes)?;
    toml::from_str(&text).map_err(|cause| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
        broken(name, cause.message(), [before.matches('\n').count() + 1, column])
    })
}

/// A script that spans lines must not keep a CR, which the shell would take for part of a word.
fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    if bytes.len() > MAX_BYTES {
        return Err(broken(name, "it is larger than 1 MiB", [1, 1]));
    }
    let text = text::decode(bytes).ok_or_else(|| broken(name, "it is not UTF-8 text", [1, 1]))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub(crate) fn broken(name: &str, cause: impl Display, [line, column]: [usize; 2]) -> Error {
    let message = format!("{name} is broken at line {line}, column {column}: {:.300}.", cause.to_string());
    Error::new(ErrorCode::InvalidProjectFile, message).with("line", line).with("column", column)
}
