//! Deleting a thread's worktree, with the record written first, so that the next call can finish what a crash cut short.

use std::path::PathBuf;

use super::{Event, LockedThread, OwnWorktree, State};
use crate::{
    Result,
    process::end_tagged,
    project::{BranchName, ProjectContext},
    settings::Layers,
    wire::{apply, record},
    worktree::{Inspection, KeepReasonKind, Presence, Removal, kept},
};

/// A worktree that is gone. Its branch stays.
#[apply(record!)]
pub struct Removed {
    /// Its thread.
    pub thread_id: String,
    /// Where it was.
    pub path: PathBuf,
    /// The branch that resuming will recreate it from.
    pub branch: Option<String>,
    /// The private folder that holds the files which were not disposable, if there were any.
    pub salvage: Option<PathBuf>,
    /// The refs that now keep commits which nothing else reaches.
    pub saved_refs: Vec<String>,
}

/// Deletes the worktree, if its files were never completed. Nobody can have worked in it.
pub(crate) fn undo_half_written(thread: &LockedThread, layers: Option<&Layers>) -> Result<()> {
    let record = thread.read()?;
    let Some(worktree) = record.worktree().filter(|own| own.state().is_half_written()) else { return Ok(()) };
    end_tagged(&worktree.location.owner);
    discard_half_written(thread, &ProjectContext::reopen(thread.kickoff, &record.project, layers)?, worktree.clone())
}

/// [`undo_half_written`] for the call that was writing it, whose processes have ended.
pub(crate) fn discard_half_written(
    thread: &LockedThread,
    project: &ProjectContext,
    mut worktree: OwnWorktree,
) -> Result<()> {
    if let Some(repository) = &project.location.repository {
        worktree.location.discard(repository)?;
    }
    if matches!(worktree.state(), State::Recreating) {
        return thread.transition(&mut worktree, Event::RecreationUndone);
    }
    if let Ok(repo) = project.repo() {
        worktree.branch.delete_if_unused(&project.git.uncancellable(), repo)?;
    }
    thread.save_with(None, |_| {}).map(drop)
}

/// Removes a worktree, and first saves all that the inspection lists.
pub(crate) fn dispose(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    inspection: Inspection,
) -> Result<Removed> {
    thread.kickoff.control.cancel.check()?;
    if let Some(repo) = project.repo().ok().filter(|repo| worktree.location.is_registered(&repo.common_dir)) {
        worktree.branch.refresh(&worktree.location.registration(&repo.common_dir).git_dir);
    }
    let removal = Removal::plan(project, &worktree.location, inspection)?;
    thread.transition(worktree, Event::RemovalDecided(Box::new(removal.clone())))?;
    if let Err(error) = removal.move_to_trash(&worktree.location) {
        thread.transition(worktree, Event::RemovalDropped)?;
        return Err(error);
    }
    carry_out(thread, project, worktree, &removal)
}

/// Finishes a removal that was cut short, or drops one that had not moved anything.
pub(crate) fn finish_removal(thread: &LockedThread, project: &ProjectContext) -> Result<Option<Removed>> {
    let Some(mut worktree) = thread.read()?.into_worktree() else { return Ok(None) };
    let State::Removing { removal, .. } = worktree.state().clone() else { return Ok(None) };
    if removal.has_moved(project, &worktree.location) {
        return carry_out(thread, project, &mut worktree, &removal).map(Some);
    }
    thread.transition(&mut worktree, Event::RemovalDropped).map(|()| None)
}

/// Drops the registration of a worktree whose directory has gone, and first saves what only the registration holds.
pub(crate) fn clear_registration(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
) -> Result<()> {
    if worktree.is_removed() {
        return Ok(());
    }
    let inspection = Inspection::of(project, &worktree.location, Presence::Gone)?;
    // `git worktree lock` is how people say that a disk is only unmounted.
    if let Some(locked) = inspection.reasons.iter().find(|reason| reason.kind == KeepReasonKind::Locked) {
        return Err(kept(std::slice::from_ref(locked)));
    }
    dispose(thread, project, worktree, inspection).map(drop)
}

fn carry_out(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    removal: &Removal,
) -> Result<Removed> {
    let salvage = removal.finish(project, &worktree.location)?;
    thread.transition_with(worktree, Event::RemovalFinished, |record| record.salvage.extend(salvage.clone()))?;
    Ok(Removed {
        thread_id: thread.id.to_string(),
        path: worktree.location.path.clone(),
        branch: worktree.branch.name.as_ref().map(BranchName::to_string),
        salvage,
        saved_refs: removal.saved_refs.clone(),
    })
}
