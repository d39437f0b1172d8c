//! What every subcommand shares: who is calling, and how an answer is printed.

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use kickoff::{Error, ErrorCode, Kickoff, Options, Result, settings::Context};
use serde::Serialize;

pub struct Session {
    pub kickoff: Kickoff,
    pub project: PathBuf,
    pub json: bool,
    /// The thread whose agent is calling, if any.
    pub own_thread: Option<String>,
}

pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Session {
    pub fn open(json: bool, state_dir: Option<PathBuf>, project: Option<PathBuf>) -> Result<Self> {
        let state_dir = state_dir
            .or_else(|| variable("KICKOFF_STATE_DIR"))
            .or_else(|| variable("T3CODE_STATE_DIR"))
            .or_else(|| dirs::data_local_dir().map(|data| data.join("kickoff")))
            .ok_or_else(|| Error::invalid("There is no data directory here. Pass --state-dir."))?;
        Ok(Self {
            kickoff: Kickoff::open_with(Options { state_dir, home: variable("T3CODE_HOME"), keys: None })?,
            project: project.unwrap_or_else(|| ".".into()),
            json,
            own_thread: env::var("T3CODE_THREAD_ID").ok().filter(|id| !id.is_empty()),
        })
    }

    pub fn context(&self) -> Context {
        Context::project(&self.project)
    }

    /// A thread's id as given, where `self` stands for the caller's own.
    pub fn thread(&self, id: String) -> Result<String> {
        if id != "self" {
            return Ok(id);
        }
        self.own_thread.clone().ok_or_else(|| Error::invalid("`self` stands for T3CODE_THREAD_ID, which is not set."))
    }

    /// Refuses `decision` to an agent's shell, which has a thread id and no terminal.
    pub fn require_user(&self, decision: &str) -> Result<()> {
        if self.own_thread.is_none() || io::stdin().is_terminal() {
            return Ok(());
        }
        let message = format!("{decision} is the user's decision. Ask them to run this command in their own terminal.");
        Err(Error::new(ErrorCode::UserOnly, message))
    }
}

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
