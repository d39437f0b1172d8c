//! Matching paths against patterns in gitignore syntax.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Error, Result};

/// Matching compiles all patterns into one automaton, which has a size limit of its own.
const MAX_PATTERN_LINES: usize = 5000;

/// Patterns in gitignore syntax.
pub(crate) struct Patterns(Gitignore);

impl Patterns {
    /// The error has the number of the line at fault.
    pub fn new(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for (index, line) in lines.into_iter().enumerate() {
            if index == MAX_PATTERN_LINES {
                return Err(Error::invalid(format!("There may be {MAX_PATTERN_LINES} lines of patterns at most.")));
            }
            let invalid =
                |cause| Error::invalid(format!("Pattern {} is not valid: {cause}.", index + 1)).with("line", index + 1);
            // The library reads braces as alternatives, and git does not.
            builder.add_line(None, &line.as_ref().replace('{', "[{]").replace('}', "[}]")).map_err(invalid)?;
        }
        builder.build().map(Self).map_err(|cause| Error::invalid(format!("The patterns are not valid: {cause}.")))
    }

    /// Whether a relative path, or a folder above it, matches.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.0.matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// Whether the last pattern that matches this very path includes it, or has a `!`.
    pub(super) fn last_match(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let found = self.0.matched(path, is_folder);
        (!found.is_none()).then(|| found.is_ignore())
    }
}
