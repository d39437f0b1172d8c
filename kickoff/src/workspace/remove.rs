//! Removing a worktree without losing work. In doubt it is kept.

use std::path::Path;

use crate::{
    Error, ErrorCode, Kickoff, Result,
    locks::LockName,
    project::{BranchName, ProjectContext},
    settings::Context,
    store::Lock,
    thread::{
        DeferredKind, LockedThread, OwnWorktree, Removed, Thread, dispose, finish_removal, locate_project,
        locate_worktree, repair_worktree, undo_half_written,
    },
    worktree::{Inspection, KeepReason, KeepReasonKind, Presence, WorktreeUsers, kept},
};

/// What a removal does about edits, untracked files and commits that only the worktree has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum UnsavedWork {
    /// They are reasons to keep the worktree.
    Keep,
    /// They are saved, and the worktree goes.
    Salvage,
}

impl Kickoff {
    /// Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept` and the reasons.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        Thread::with(self, thread_id, |thread| remove(&thread.lock()?, context, UnsavedWork::Keep))
    }

    /// As [`remove`](Self::remove), but content is no reason to keep: it is saved first.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn force_remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        Thread::with(self, thread_id, |thread| remove(&thread.lock()?, context, UnsavedWork::Salvage))
    }
}

pub(super) fn remove(thread: &LockedThread, context: &Context, unsaved: UnsavedWork) -> Result<Removed> {
    let Some(path) = thread.read()?.into_worktree().map(|own| own.location.path) else {
        return Err(kept(&[KeepReason::new(
            KeepReasonKind::NotCreatedByKickoff,
            "Kickoff did not create this checkout.",
        )]));
    };
    undo_half_written(thread, context.layers.as_ref())?;
    let project = or_keep(locate_project(thread, context))?;
    let finished = finish_removal(thread, &project)?;
    let record = thread.read()?;
    let Some(mut worktree) = record.worktree().filter(|own| !own.is_removed()).cloned() else {
        return Ok(finished.unwrap_or(Removed {
            thread_id: thread.id.to_string(),
            path,
            branch: record.worktree().and_then(|own| own.branch.name.as_ref()).map(BranchName::to_string),
            salvage: record.salvage.last().filter(|folder| folder.exists()).cloned(),
            saved_refs: Vec::new(),
        }));
    };
    // With the repository and the files both gone, there is nothing left to lose.
    if project.repo().is_err() && !worktree.location.path.exists() {
        return dispose(thread, &project, &mut worktree, Inspection::default());
    }
    let presence = or_keep(repair_worktree(thread, &project, &mut worktree))?;
    // From here on, no hold is granted.
    let sole_use = Lock::try_exclusive(&LockName::Worktree(&worktree.location.path).path(thread.kickoff))?;
    let check = || {
        let is_held = sole_use.is_none() || thread.is_held()?;
        let inspection = or_keep(inspect(thread, &project, &worktree, presence, is_held.then_some(Held)))?;
        let is_overridden = |reason: &KeepReason| unsaved == UnsavedWork::Salvage && reason.kind.is_about_content();
        let reasons: Vec<_> = inspection.reasons.iter().filter(|reason| !is_overridden(reason)).cloned().collect();
        if reasons.is_empty() { Ok(inspection) } else { Err(kept(&reasons)) }
    };
    let mut inspection = check()?;
    let teardown = project.settings.teardown.as_deref().unwrap_or_default();
    if presence == Presence::Present && !worktree.untrusted && worktree.branch.name.is_some() && !teardown.is_empty() {
        let runner = worktree.location.script_runner(&project);
        for step in teardown {
            runner.run_step(&project.git.launcher, step, Some(thread.id.as_str())).map_err(teardown_failed)?;
        }
        inspection = check()?;
    }
    dispose(thread, &project, &mut worktree, inspection)
}

/// Why the worktree would be kept now. It changes nothing.
pub(super) fn reasons_to_keep(
    thread: &Thread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
) -> Result<Vec<KeepReason>> {
    let presence = locate_worktree(project, worktree)?;
    Ok(inspect(thread, project, worktree, presence, thread.is_held()?.then_some(Held))?.reasons)
}

/// A turn or background job of some thread is running in the worktree.
struct Held;

/// What would be lost with the worktree, and who is using it.
fn inspect(
    thread: &Thread,
    project: &ProjectContext,
    worktree: &OwnWorktree,
    presence: Presence,
    held: Option<Held>,
) -> Result<Inspection> {
    let mut inspection = Inspection::of(project, &worktree.location, presence)?;
    if held.is_some() {
        inspection.keep(KeepReasonKind::Held, "A turn or background job is running in it.");
    }
    find_other_threads(thread, &worktree.location.path, &mut inspection)?;
    Ok(inspection)
}

fn find_other_threads(thread: &Thread, path: &Path, inspection: &mut Inspection) -> Result<()> {
    for id in WorktreeUsers::of(thread.kickoff, path)? {
        let other = Thread::new(thread.kickoff, &id)?;
        let record = other.read()?;
        let works_here =
            other.id != thread.id && record.shared_checkout.as_ref().is_some_and(|shared| shared.starts_with(path));
        if works_here && (record.released_at_ms.is_none() || other.is_held()?) {
            inspection.keep(KeepReasonKind::UsedByAnotherThread, format!("The thread {id:?} works in it."));
        }
        let target = record.requests.pending(DeferredKind::Switch).and_then(|switch| switch.path.as_ref());
        if target.is_some_and(|target| target.starts_with(path)) {
            inspection.keep(KeepReasonKind::PendingSwitch, format!("The thread {id:?} is about to switch to it."));
        }
    }
    Ok(())
}

/// A check that fails is a reason to keep.
fn or_keep<T>(outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| match error.code {
        ErrorCode::Cancelled | ErrorCode::WorkspaceKept => error,
        _ => kept(&[KeepReason::new(KeepReasonKind::CheckFailed, error.message)]),
    })
}

fn teardown_failed(cause: Error) -> Error {
    if cause.code == ErrorCode::Cancelled {
        return cause;
    }
    let mut error = kept(&[KeepReason::new(KeepReasonKind::TeardownFailed, cause.message)]);
    error.detail.extend(cause.detail);
    error
}
