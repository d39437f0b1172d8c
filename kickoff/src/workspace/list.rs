//! Listing workspaces, and what was saved from them.

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicI64, Ordering},
};

use crate::{
    Error, Kickoff, Result,
    files::{Unreadable, delete_folder, walk},
    git::{Registration, Repo},
    project::BranchName,
    protocol::{WorkspaceKind, WorkspaceState},
    spare::{SPARES_FOLDER, SpareRecord},
    stamp,
    thread::{OwnWorktree, State, THREADS_FOLDER, Thread, ThreadRecord},
    wire::{apply, record},
};

/// Everything that Kickoff keeps on this environment.
#[apply(record!)]
pub struct Listing {
    /// Every thread's workspace, newest first.
    pub workspaces: Vec<WorkspaceSummary>,
    /// The paths of the spares.
    pub spares: Vec<PathBuf>,
    /// The records that could not be read, and so are not listed.
    pub problems: Vec<Error>,
}

/// A workspace as it stands. To start an agent in it, resume it.
#[apply(record!)]
pub struct WorkspaceSummary {
    /// Its thread.
    pub thread_id: String,
    /// The branch name that its thread asked for, if any. It stays when the branch is renamed.
    pub name: Option<String>,
    /// Where it is in its life.
    pub state: WorkspaceState,
    /// How it came about.
    pub kind: WorkspaceKind,
    /// Whether the thread works in a worktree of its own.
    pub isolated: bool,
    /// The root of the checkout that the thread works in.
    pub path: PathBuf,
    /// The project's folder within `path`.
    pub cwd: PathBuf,
    /// The worktree that was made for the thread, while that exists. It differs from `path` after a switch.
    pub own_worktree: Option<PathBuf>,
    /// The branch that is checked out now, or that a removed worktree had.
    pub branch: Option<String>,
    /// The project's folder.
    pub project: PathBuf,
    /// The repository's git common directory.
    pub repository: Option<PathBuf>,
    /// When it was first prepared.
    pub created_at_ms: i64,
    /// How long ago that was.
    pub age_ms: i64,
    /// When its thread was archived.
    pub released_at_ms: Option<i64>,
    /// The size of the files in its own worktree, if that was asked for.
    pub size_bytes: Option<i64>,
    /// The folders of files that removals saved.
    pub salvage: Vec<PathBuf>,
}

impl Kickoff {
    /// Lists every workspace. With `sizes` it walks each worktree, which takes as long as `du`.
    #[tracing::instrument(skip_all)]
    pub fn list(&self, sizes: bool) -> Result<Listing> {
        let mut listing = Listing { workspaces: Vec::new(), spares: Vec::new(), problems: Vec::new() };
        for store in self.stores::<ThreadRecord>(THREADS_FOLDER)? {
            self.control.cancel.check()?;
            match store.read() {
                Ok(record) => listing.workspaces.extend(summary(&record, sizes)),
                Err(error) => listing.problems.push(error),
            }
        }
        for store in self.stores::<SpareRecord>(SPARES_FOLDER)? {
            match store.read() {
                Ok(spare) => listing.spares.extend(Some(spare.location.path).filter(|path| path.is_dir())),
                Err(error) => listing.problems.push(error),
            }
        }
        listing
            .workspaces
            .sort_by(|one, other| (other.created_at_ms, &one.thread_id).cmp(&(one.created_at_ms, &other.thread_id)));
        Ok(listing)
    }

    /// Deletes the files that were saved from a thread's worktree, and answers with their folders. Nothing else does.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn delete_salvage(&self, thread_id: &str) -> Result<Vec<PathBuf>> {
        Thread::with(self, thread_id, |thread| {
            let thread = thread.lock()?;
            let folders: Vec<_> = thread.read()?.kept_salvage().cloned().collect();
            folders.iter().try_for_each(|folder| delete_folder(folder))?;
            thread.change(|record| record.salvage.clear()).map(|_| folders)
        })
    }
}

pub(super) fn summary(record: &ThreadRecord, sizes: bool) -> Option<WorkspaceSummary> {
    let path = record.path()?;
    let existing = record.worktree().filter(|own| !matches!(own.state(), State::Removing { .. } | State::Removed));
    let own = record.current_worktree();
    let state = match own.map_or(&State::Ready, OwnWorktree::state) {
        State::Removing { .. } | State::Removed => WorkspaceState::Removed,
        State::Creating | State::Recreating => WorkspaceState::Unfinished,
        _ if !path.is_dir() => WorkspaceState::Missing,
        _ if record.released_at_ms.is_some() => WorkspaceState::Released,
        State::Ready => WorkspaceState::Ready,
        State::SettingUp => WorkspaceState::Unfinished,
    };
    let git_dir = match (own, &record.project.repository) {
        (Some(own), Some(repository)) => existing.map(|_| own.location.registration(repository).git_dir),
        _ => Registration::git_dir_of(path),
    };
    let is_registered = || git_dir.as_ref().is_some_and(|git_dir| git_dir.exists());
    let recorded = || own.filter(|_| !is_registered())?.branch.name.as_ref().map(BranchName::to_string);
    let own_worktree = existing.map(|own| own.location.path.clone());
    Some(WorkspaceSummary {
        thread_id: record.thread_id.clone(),
        name: record.name().map(str::to_owned),
        state,
        kind: record.kind(),
        isolated: own.is_some(),
        path: path.to_owned(),
        cwd: record.project.within(path),
        branch: git_dir.as_deref().and_then(Repo::branch_at).or_else(recorded),
        project: record.project.folder.clone(),
        repository: record.project.repository.clone(),
        created_at_ms: record.created_at_ms,
        age_ms: stamp::now_ms().saturating_sub(record.created_at_ms).max(0),
        released_at_ms: record.released_at_ms,
        size_bytes: sizes.then(|| own_worktree.as_deref().map_or(0, size_of)),
        salvage: record.kept_salvage().cloned().collect(),
        own_worktree,
    })
}

fn size_of(folder: &Path) -> i64 {
    let total = AtomicI64::new(0);
    let _ = walk(folder, Unreadable::PassOver, |_, entry| {
        let file = entry.metadata().ok().filter(|file| !file.is_dir());
        total.fetch_add(file.map_or(0, |file| file.len() as i64), Ordering::Relaxed);
        Ok(true)
    });
    total.into_inner()
}
