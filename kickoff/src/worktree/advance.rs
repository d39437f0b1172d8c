//! Whether a checkout of one commit can become one of another by writing only the files that differ.

use std::path::Path;

use crate::git::{Change, Repo, Sha};

/// What differs between two commits, unless that changes how files which do not differ are written.
pub(crate) fn reusable_changes(repo: &Repo, from: &Sha, to: &Sha) -> Option<Vec<Change>> {
    let changes_how_files_are_written = |path: &Path| {
        path.file_name()
            .is_some_and(|name| [".gitattributes", ".lfsconfig"].iter().any(|rules| name.eq_ignore_ascii_case(rules)))
    };
    repo.changes(from, to)
        .ok()
        .filter(|changes| !changes.iter().any(|change| changes_how_files_are_written(&change.path)))
}
