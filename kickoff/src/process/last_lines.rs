//! The end of a child's output, for an error to show.

use std::{collections::VecDeque, fmt};

use crate::text::redact;

const MOST_LINES: usize = 20;
const MOST_CHARACTERS_PER_LINE: usize = 500;

/// The last lines that were pushed, shortened and without the credentials in URLs.
#[derive(Default)]
pub(crate) struct LastLines(VecDeque<String>);

impl LastLines {
    pub fn push(&mut self, line: &str) {
        if self.0.len() == MOST_LINES {
            self.0.pop_front();
        }
        // Redact first. Shortening could remove the `@` by which a long token is recognised.
        self.0.push_back(format!("{:.MOST_CHARACTERS_PER_LINE$}", redact(line.trim_end())));
    }
}

impl fmt::Display for LastLines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.0.iter().map(String::as_str)).join("\n"))
    }
}
