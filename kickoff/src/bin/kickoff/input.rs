//! Reading a `FILE` argument, which may be `-`.

use std::{io, path::Path};

use kickoff::{Error, Result, library::MAX_LIBRARY_BYTES, prompt::MAX_PROMPT_BYTES, read_text, read_text_file};
use serde::de::DeserializeOwned;

fn read(file: &Path, limit: u64) -> Result<String> {
    if file == "-" { read_text(io::stdin(), "Standard input", limit) } else { read_text_file(file, limit) }
}

pub fn prompt(file: &Path) -> Result<String> {
    // The library judges the text. Saved with CRLF or as UTF-16, one that fits takes up to four times the room.
    Ok(read(file, 4 * MAX_PROMPT_BYTES + 2)?.replace('\r', "\n"))
}

/// `expected` says what the file should have been.
pub fn json<T: DeserializeOwned>(file: &Path, expected: &str) -> Result<T> {
    serde_json::from_str(&read(file, MAX_LIBRARY_BYTES)?).map_err(|cause| {
        let name = if file == "-" { "Standard input".into() } else { file.to_string_lossy() };
        let mut error = Error::invalid(format!("{name} is not {expected}: {:.300}.", cause.to_string()));
        error.detail.extend([("line".into(), cause.line().into()), ("column".into(), cause.column().into())]);
        error
    })
}
