//! Giving a new worktree the keys of an unlocked git-crypt repository.
//!
//! git-crypt looks for keys in each worktree's own git directory, and the filter that it configures is required.

use std::{fs, path::PathBuf};

use super::{Registration, Repo};
use crate::{Result, error::At, state::entries, store::create_private_dir};

const KEYS: &str = "git-crypt/keys";

/// The key files of the user's checkout, else of the main one.
pub(super) fn keys(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut keys = entries(&repo.git_dir.join(KEYS))?;
    if keys.is_empty() {
        keys = entries(&repo.common_dir.join(KEYS))?;
    }
    keys.sort();
    Ok(keys)
}

/// Copies the keys. Through a link to their folder, `git-crypt lock` in the worktree would delete the user's own.
pub(super) fn copy_keys(repo: &Repo, registration: &Registration) -> Result<()> {
    let folder = registration.git_dir.join(KEYS);
    for key in keys(repo)?.iter().filter(|key| key.is_file()) {
        create_private_dir(&folder)?;
        fs::copy(key, folder.join(key.file_name().unwrap_or_default())).at(key)?;
    }
    Ok(())
}
