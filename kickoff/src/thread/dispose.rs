//! Deleting a thread's worktree, with the record written first, so that the next call can finish what a crash cut short.

use std::fs;

use super::{Event, LockedThread, OwnWorktree, State};
use crate::{
    Result,
    git::Repo,
    process::end_tagged,
    project::{ProjectContext, SharedHooks},
    settings::Layers,
    setup::Ports,
    worktree::{BuildOutput, Inspection, KeepReasonKind, Presence, Removal, Trash, kept},
};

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
    worktree.location.script_runner(project).process_groups().end();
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

/// Removes a worktree, and first saves all that the inspection lists. The other files are left as [`Trash`].
pub(crate) fn dispose(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    inspection: &Inspection,
) -> Result<Removal> {
    thread.kickoff.control.cancel.check()?;
    if let Some(registration) = worktree.location.own_registration(&project.location) {
        worktree.branch.refresh(&registration.git_dir);
        // One that was adopted on a detached HEAD has no branch to be recreated from.
        if let (None, Some(base)) = (&worktree.branch.name, &mut worktree.base)
            && let Some(head) = Repo::open(&registration.git_dir).ok().and_then(|repo| repo.head())
        {
            base.sha = head;
        }
    }
    let removal = Removal::plan(project, &worktree.location, inspection)?;
    // The salvage folder is listed before it exists, so that no crash leaves one that nothing lists.
    thread.transition_with(worktree, Event::RemovalDecided(Box::new(removal.clone())), |record| {
        record.salvage.retain(|folder| folder.exists() || Trash::is_pending(thread.kickoff, folder));
        record.salvage.push(removal.salvage.clone());
        record.saved_refs.extend(removal.saved_refs.iter().cloned());
        record.build_output.extend(BuildOutput::new(&removal.salvage, &inspection.build_output));
    })?;
    if let Err(error) = removal.move_to_trash(&worktree.location) {
        thread.transition(worktree, Event::RemovalDropped)?;
        return Err(error);
    }
    carry_out(thread, project, worktree, &removal).map(|()| removal)
}

/// Finishes a removal that was cut short, or drops one that had not moved anything.
pub(crate) fn finish_removal(thread: &LockedThread, project: &ProjectContext) -> Result<Option<Removal>> {
    let Some(mut worktree) = thread.read()?.into_worktree() else { return Ok(None) };
    let State::Removing { removal, .. } = worktree.state().clone() else { return Ok(None) };
    if removal.has_moved(&project.location, &worktree.location) {
        return carry_out(thread, project, &mut worktree, &removal).map(|()| Some(*removal));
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
    let inspection = Inspection::of(project, &worktree.location, Presence::Gone, &worktree.prepared)?;
    // `git worktree lock` is how people say that a disk is only unmounted.
    if let Some(locked) = inspection.reasons.iter().find(|reason| reason.kind == KeepReasonKind::Locked) {
        return Err(kept(std::slice::from_ref(locked)));
    }
    worktree.location.script_runner(project).process_groups().end();
    dispose(thread, project, worktree, &inspection).map(drop)
}

fn carry_out(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    removal: &Removal,
) -> Result<()> {
    removal.finish(project, &worktree.location)?;
    if let Some(repository) = &project.location.repository {
        // The result of the removal warns of any hook that still points into the worktree.
        let _ = SharedHooks::restore(repository, &worktree.location.path);
    }
    let _ = fs::remove_file(worktree.location.log_path(thread.kickoff));
    let _ = Ports::of(thread.kickoff).prune();
    let finished = thread.transition_with(worktree, Event::RemovalFinished, |record| {
        // The first release listed the folder only here.
        if !record.salvage.contains(&removal.salvage) {
            record.salvage.push(removal.salvage.clone());
        }
    });
    finished.map(drop)
}
