//! Questions at a terminal. Enter alone, or the end of input, always gives the safe answer.

use std::io::{self, Write};

/// Asks until `read` understands the answer, which it gets in lower case. `None` stands for the safe answer.
pub fn ask<T>(question: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
    loop {
        let mut answer = String::new();
        write!(io::stderr(), "{question} ").ok()?;
        if io::stdin().read_line(&mut answer).ok()? == 0 {
            let _ = writeln!(io::stderr());
        }
        let answer = Some(answer.trim().to_lowercase()).filter(|answer| !answer.is_empty())?;
        if let Some(understood) = read(&answer) {
            return Some(understood);
        }
    }
}

pub fn yes_or_no(answer: &str) -> Option<bool> {
    match answer {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}
