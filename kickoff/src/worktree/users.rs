//! The threads that work in a worktree which is not their own, and keeping a worktree from being removed.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Error, ErrorCode, Kickoff, Result,
    files::path_id,
    locks::LockName,
    store::{Lock, Store, Version},
};

pub(crate) const USERS_FOLDER: &str = "guests";

/// The threads that have ever entered one worktree, so that its removal need not read every record.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorktreeUsers {
    version: Version,
    threads: Vec<String>,
}

impl WorktreeUsers {
    fn store(kickoff: &Kickoff, worktree: &Path) -> Store<Self> {
        kickoff.store(USERS_FOLDER, &path_id([worktree]))
    }

    pub fn of(kickoff: &Kickoff, worktree: &Path) -> Result<Vec<String>> {
        Ok(Self::store(kickoff, worktree).read()?.threads)
    }

    /// Whether any thread may ever have entered the worktree.
    pub fn any(kickoff: &Kickoff, worktree: &Path) -> Result<bool> {
        Ok(!Self::of(kickoff, worktree)?.is_empty() || Self::set_aside(kickoff, worktree)?.is_some())
    }

    /// An earlier list that `recover` set aside. Any thread may have been on it.
    pub fn set_aside(kickoff: &Kickoff, worktree: &Path) -> Result<Option<PathBuf>> {
        Ok(Self::store(kickoff, worktree).set_aside_files()?.pop())
    }

    /// Deletes the list of a worktree that is gone, and that no thread uses.
    pub fn delete(kickoff: &Kickoff, worktree: &Path) -> Result<()> {
        Self::store(kickoff, worktree).delete_for_good()
    }

    pub fn exists(kickoff: &Kickoff, worktree: &Path) -> bool {
        Self::store(kickoff, worktree).path().exists()
    }

    /// Notes that a thread uses the worktrees around `path`. Keep the locks until the thread's record says so too.
    pub fn add(kickoff: &Kickoff, path: &Path, thread_id: &str) -> Result<Vec<Lock>> {
        let locks = block_removal(kickoff, path)?;
        for worktree in enclosing(path) {
            Self::store(kickoff, worktree).update(|users| {
                if !users.threads.iter().any(|known| known == thread_id) {
                    users.threads.push(thread_id.to_owned());
                }
                Ok(())
            })?;
        }
        Ok(locks)
    }
}

/// The linked worktrees that `path` is in. Kickoff removes no other kind of folder.
fn enclosing(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|folder| folder.join(".git").is_file())
}

/// Keeps the worktrees around `path` from being removed, or fails if that has begun.
pub(crate) fn block_removal(kickoff: &Kickoff, path: &Path) -> Result<Vec<Lock>> {
    let removing = || Error::new(ErrorCode::Conflict, format!("{} is being removed.", path.display())).with_path(path);
    let lock = |worktree| Lock::try_shared(&LockName::Worktree(worktree).path(kickoff))?.ok_or_else(removing);
    let locks = enclosing(path).map(lock).collect::<Result<Vec<_>>>()?;
    if !path.is_dir() {
        return Err(
            Error::new(ErrorCode::NotARepository, format!("There is no folder {}.", path.display())).with_path(path)
        );
    }
    Ok(locks)
}
