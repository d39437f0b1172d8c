//! Printing a result, for programs and for people.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitStatus,
};

use kickoff::{Error, Result};
use serde::Serialize;

use crate::foreground;

/// A result, for programs and for people.
#[derive(Default)]
pub struct Answer {
    json: String,
    text: String,
    exit: Exit,
}

#[derive(Default)]
enum Exit {
    #[default]
    Success,
    Code(i32),
    /// As the program that `run` started.
    As(ExitStatus),
}

impl Answer {
    /// Control characters in the text are shown rather than sent to the terminal.
    pub fn new<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String) -> Result<Self> {
        Self::styled(result, |result| printable(&text(result)))
    }

    /// For a text with colours. It is printed as it is, so its parts must have been through [`printable`].
    pub fn styled<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String) -> Result<Self> {
        Ok(Self { json: json(result)?, text: text(result), exit: Exit::Success })
    }

    /// For a result that is JSON for people too.
    pub fn document<T: Serialize>(result: &T) -> Result<Self> {
        let json = json(result)?;
        Ok(Self { text: json.clone(), json, exit: Exit::Success })
    }

    /// For a result of which a script reads only the path.
    pub fn path<T: Serialize>(result: &T, path: &Path) -> Result<Self> {
        let path = path.to_string_lossy();
        Self::styled(result, |_| if io::stdout().is_terminal() { printable(&path) } else { path.into_owned() })
    }

    pub fn exiting_with(self, code: i32) -> Self {
        Self { exit: Exit::Code(code), ..self }
    }

    pub fn exiting_as(self, status: ExitStatus) -> Self {
        Self { exit: Exit::As(status), ..self }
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

/// Text that a person decides on: whole, with unseen characters spelt out, and each line behind a mark so that none
/// can pass for Kickoff's own.
pub fn quoted(text: &str) -> String {
    let text = printable(text);
    text.strip_suffix('\n')
        .unwrap_or(&text)
        .split('\n')
        .map(|line| format!("  | {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A command that a person can paste into a shell.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    // The quoting library would wrap any word with `=` in it.
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_=/.@+".contains(letter);
    let quote = |word: &str| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// An indented line for each folder of files that a removal saved.
pub fn saved_files<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> String {
    folders.into_iter().map(|folder| format!("\n  Saved files: {}", folder.display())).collect()
}

/// Prints what is no part of the result, on standard error.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// One line for each item, or `none`.
pub fn lines<T>(items: &[T], none: &str, line: impl Fn(&T) -> String) -> String {
    if items.is_empty() { none.to_owned() } else { items.iter().map(line).collect::<Vec<_>>().join("\n") }
}

/// Spells out what a reader cannot see, or would drive a terminal. Repositories and models write some of what is printed.
pub fn printable(text: &str) -> String {
    kickoff::reveal(text).into_owned()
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

/// Answers with the exit code.
pub fn print(json: bool, outcome: Result<Answer>) -> i32 {
    let printed = match &outcome {
        Ok(answer) if answer.json.is_empty() => Ok(()),
        Ok(answer) if json => writeln!(io::stdout(), "{}", answer.json),
        Ok(answer) if answer.text.is_empty() => Ok(()),
        Ok(answer) => writeln!(io::stdout(), "{}", answer.text.strip_suffix('\n').unwrap_or(&answer.text)),
        Err(error) if json => writeln!(io::stdout(), "{}", serde_json::json!({ "error": error })),
        Err(error) => writeln!(io::stderr(), "{}: {}", error.code, printable(&error.message)),
    };
    let lost = printed.is_err_and(|cause| cause.kind() != io::ErrorKind::BrokenPipe);
    match outcome.map(|answer| answer.exit) {
        Ok(Exit::Success) => i32::from(lost),
        Ok(Exit::Code(code)) => code,
        Ok(Exit::As(status)) => {
            foreground::end_by_same_signal(status);
            foreground::exit_code(status)
        }
        Err(_) => 1,
    }
}
