//! A thread's id.

use std::fmt;

use crate::{Error, Result, stamp};

/// The host's name for a thread: 1 to 1,024 bytes of text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ThreadId(String);

impl ThreadId {
    pub fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() || text.len() > 1024 || text.contains(char::is_control) {
            return Err(Error::invalid("A thread id is 1 to 1,024 bytes of text without control characters."));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What its record and locks are called. The id itself may be no valid file name.
    pub fn file_name(&self) -> String {
        stamp::digest([&self.0])
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
