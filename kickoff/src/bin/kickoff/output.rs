//! Printing a result, for programs and for people.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use kickoff::{Error, Result};
use serde::Serialize;

/// A result, for programs and for people.
#[derive(Default)]
pub struct Answer {
    json: String,
    text: String,
}

impl Answer {
    /// Control characters in the text are shown rather than sent to the terminal.
    pub fn new<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String) -> Result<Self> {
        Self::styled(result, |result| printable(&text(result)))
    }

    /// For a text with colours. It is printed as it is, so its parts must have been through [`printable`].
    pub fn styled<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String) -> Result<Self> {
        Ok(Self { json: json(result)?, text: text(result) })
    }

    /// For a result that is JSON for people too.
    pub fn document<T: Serialize>(result: &T) -> Result<Self> {
        let json = json(result)?;
        Ok(Self { text: json.clone(), json })
    }
}

/// JSON may hold some of what drives a terminal unescaped. Escaped, it reads back the same.
fn json<T: Serialize>(result: &T) -> Result<String> {
    let json = serde_json::to_string(result).map_err(Error::invalid)?;
    Ok(escape(&json, |character| format!("\\u{:04x}", character as u32)).unwrap_or(json))
}

/// Someone else's text, kept from starting a line of its own.
pub fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// One line for each item, or `none`.
pub fn lines<T>(items: &[T], none: &str, line: impl Fn(&T) -> String) -> String {
    if items.is_empty() { none.to_owned() } else { items.iter().map(line).collect::<Vec<_>>().join("\n") }
}

/// Spells out what would drive a terminal or reorder its text. Repositories and models write some of what is printed.
pub fn printable(text: &str) -> String {
    escape(text, |character| character.escape_unicode().to_string()).unwrap_or_else(|| text.to_owned())
}

/// `None` if there is nothing to escape.
fn escape(text: &str, spell: impl Fn(char) -> String) -> Option<String> {
    let (mut shown, mut copied) = (String::new(), 0);
    // Only these bytes can start such a character, and bytes are much quicker to scan.
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, 0..=0x1f | 0x7f | 0xc2 | 0xe2)) {
        match text[at..].chars().next()? {
            '\n' | '\t' => {}
            character @ ('\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                shown.extend([&text[copied..at], &spell(character)]);
                copied = at + character.len_utf8();
            }
            _ => {}
        }
    }
    (copied > 0).then(|| shown + &text[copied..])
}

pub fn print(json: bool, outcome: Result<Answer>) -> ExitCode {
    let printed = match &outcome {
        Ok(answer) if answer.json.is_empty() => Ok(()),
        Ok(answer) if json => writeln!(io::stdout(), "{}", answer.json),
        Ok(answer) if answer.text.is_empty() => Ok(()),
        Ok(answer) => writeln!(io::stdout(), "{}", answer.text.strip_suffix('\n').unwrap_or(&answer.text)),
        Err(error) if json => writeln!(io::stdout(), "{}", serde_json::json!({ "error": error })),
        Err(error) => writeln!(io::stderr(), "{}: {}", error.code, printable(&error.message)),
    };
    let lost = printed.is_err_and(|cause| cause.kind() != io::ErrorKind::BrokenPipe);
    if outcome.is_err() || lost { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
