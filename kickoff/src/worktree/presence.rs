//! What is at a worktree's path after people have moved, deleted or pruned things.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{ThreadBranch, WorktreeLocation};
use crate::{
    Error, Result,
    error::At,
    files::{delete_folder, exists},
    git::{Registration, Repo},
    project::{BranchName, ProjectContext, known_default_commit},
    state::entries,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Presence {
    /// The worktree that Kickoff made.
    Present,
    /// Its files and its registration, but the `.git` file that joins them is lost or damaged.
    Unlinked,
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
            _ if has_lost_link(location, repository) => Self::Unlinked,
            _ => Self::Foreign,
        }
    }
}

/// A folder that somebody made in the place of a deleted worktree has none of the commit's files.
fn has_lost_link(location: &WorktreeLocation, repository: &Path) -> bool {
    let (registration, link) = (location.registration(repository), location.path.join(".git"));
    let leads_nowhere = || link.is_file() && Registration::git_dir_of(&location.path).is_none();
    let has_tracked_file = || {
        let repo = Repo::open_git_dir(&registration.git_dir).ok()?;
        let (head, inside) = (repo.head()?, entries(&location.path).ok()?);
        inside
            .iter()
            .filter_map(|entry| entry.file_name())
            .find(|name| repo.has_path(&head, name.as_ref()) == Ok(true))
            .map(drop)
    };
    location.is_registered(repository)
        && registration.checkout().as_ref() == Some(&location.path)
        && !location.path.is_symlink()
        && (!exists(&link) || leads_nowhere())
        && has_tracked_file().is_some()
}

/// Writes the `.git` file. `git worktree repair` would also rewrite those of the user's other worktrees.
pub(crate) fn link_again(location: &WorktreeLocation, repository: &Path) -> Result<()> {
    let (git_dir, link) = (location.registration(repository).git_dir, location.path.join(".git"));
    fs::write(&link, [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat()).at(&link)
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
