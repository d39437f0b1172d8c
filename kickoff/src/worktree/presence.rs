//! What is at a worktree's path after people have moved, deleted or pruned things.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{ThreadBranch, WorktreeLocation};
use crate::{
    Error, Result,
    files::{delete_folder, exists},
    project::{BranchName, ProjectContext, known_default_commit},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Presence {
    /// The worktree that Kickoff made.
    Present,
    /// Its files, whose registration git has dropped.
    Unregistered,
    /// Nothing of Kickoff's. Its registration may remain.
    Gone,
    /// Something that Kickoff cannot prove to be its own.
    Foreign,
}

impl Presence {
    pub fn of(location: &WorktreeLocation, repository: &Path) -> Self {
        let half_restored = || !location.registration(repository).exists() || temporary_parent(location).exists();
        match location.links_to_registration(repository) {
            true if location.is_registered(repository) => Self::Present,
            true if half_restored() => Self::Unregistered,
            _ if !exists(&location.path) => Self::Gone,
            _ => Self::Foreign,
        }
    }
}

/// Where the worktree is now, if `git worktree move` has moved it.
pub(crate) fn moved_location(location: &WorktreeLocation, repository: &Path) -> Option<WorktreeLocation> {
    let path = location.registration(repository).checkout().filter(|path| *path != location.path)?;
    let moved = WorktreeLocation { path, ..location.clone() };
    (location.is_registered(repository) && moved.links_to_registration(repository) && moved.path.to_str().is_some())
        .then_some(moved)
}

fn temporary_parent(location: &WorktreeLocation) -> PathBuf {
    location.path.with_file_name(format!(".mending-{}", location.name))
}

/// Gives files whose registration git has dropped a new one, and touches none of them.
///
/// git registers only an empty folder. So this registers an empty one of the same name, and points that registration
/// at the real files.
pub(crate) fn register_again(
    project: &ProjectContext,
    location: &WorktreeLocation,
    branch: &ThreadBranch,
) -> Result<()> {
    let (repo, config, parent) = (project.repo()?, project.git_config()?, temporary_parent(location));
    let registration = location.registration(&repo.common_dir);
    let (name, sha) = match &branch.name {
        Some(_) => branch.find(repo).map(|(name, sha)| (Some(name), sha))?,
        None => (
            None,
            known_default_commit(project)?
                .or_else(|| repo.head())
                .ok_or_else(|| Error::invalid("There is no commit."))?,
        ),
    };
    // What an earlier try left, if it was killed.
    registration.remove()?;
    delete_folder(&parent)?;
    project.git.register(repo, &parent.join(&location.name), &sha, name.as_ref().map(BranchName::as_str))?;
    project.git.repair(repo, &location.path)?;
    project.git.rebuild_index(config, &location.path)?;
    registration.set_owner(&location.owner)?;
    let _ = fs::remove_dir_all(parent);
    Ok(())
}
