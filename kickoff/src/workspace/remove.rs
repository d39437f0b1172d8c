//! Removing a worktree without losing work. In doubt it is kept.

use std::path::{Path, PathBuf};

use crate::{
    Error, ErrorCode, Kickoff, Result,
    locks::LockName,
    project::{ProjectContext, SharedHooks},
    settings::Context,
    setup::{Script, ScriptRunner, teardown_script},
    store::Lock,
    thread::{
        DeletedBranch, Event, LockedThread, OwnWorktree, Thread, dispose, finish_removal, locate_project,
        locate_worktree, other_users, repair_worktree, undo_half_written,
    },
    wire::{apply, input, record},
    worktree::{
        Inspection, KeepReason, KeepReasonKind, Presence, Program, Programs, Removal, Trash, WorktreeUsers, kept,
    },
};

/// How to remove a worktree.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct RemoveOptions {
    /// Content is no reason to keep it: it is saved first, or the whole folder if it cannot be told what is work.
    pub force: bool,
    /// Do not run `teardown`.
    pub skip_teardown: bool,
    /// Return once the worktree is out of the way and its work is saved, and leave deleting the files to `upkeep`.
    pub delete_later: bool,
}

/// A worktree that is gone.
#[apply(record!)]
pub struct Removed {
    /// Its thread.
    pub thread_id: String,
    /// Where it was.
    pub path: PathBuf,
    /// The branch that stays, and that resuming will recreate it from. None if the branch list has it no more.
    pub branch: Option<String>,
    /// The private folder that holds the files which were not disposable, if there were any.
    pub salvage: Option<PathBuf>,
    /// The refs that now keep commits which nothing else reaches.
    pub saved_refs: Vec<String>,
    /// The programs that were still running in it. They were not ended.
    #[serde(default)]
    pub running: Vec<Program>,
    /// What is left for a person to do, such as mending a hook that points into it.
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Kickoff {
    /// Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept` and the reasons.
    pub fn remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        self.remove_with(thread_id, &RemoveOptions::default(), context)
    }

    /// As [`remove`](Self::remove), but content is no reason to keep: it is saved first.
    pub fn force_remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        self.remove_with(thread_id, &RemoveOptions { force: true, ..RemoveOptions::default() }, context)
    }

    /// As [`remove`](Self::remove), with options.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn remove_with(&self, thread_id: &str, options: &RemoveOptions, context: &Context) -> Result<Removed> {
        Thread::with(self, thread_id, |thread| remove(&thread.lock()?, context, options))
    }
}

pub(super) fn remove(thread: &LockedThread, context: &Context, options: &RemoveOptions) -> Result<Removed> {
    let Some(path) = thread.read()?.into_worktree().map(|own| own.location.path) else {
        let message = "Kickoff did not create this checkout. To drop the thread and leave the files, forget it.";
        return Err(kept(&[KeepReason::new(KeepReasonKind::NotCreatedByKickoff, message)]));
    };
    undo_half_written(thread, context.layers.as_ref())?;
    let project = or_keep(locate_project(thread, context))?;
    let (mut removal, mut running) = (finish_removal(thread, &project)?, Vec::new());
    if let Some(worktree) = thread.read()?.into_worktree().filter(|own| !own.is_removed()) {
        let (done, programs) = check_and_dispose(thread, &project, worktree, options)?;
        (removal, running) = (Some(done), programs);
    }

    let record = thread.read()?;
    let path = record.worktree().map_or(path, |own| own.location.path.clone());
    let mut warnings = broken_hooks(&project, &path);
    for salvage in record.salvage.iter().filter(|_| !options.delete_later) {
        // The worktree is removed all the same, and gc tries again.
        let failure = Trash::delete_of(thread.kickoff, salvage).err();
        warnings.extend(failure.map(|error| format!("Some of its files are not deleted yet. {error}")));
    }
    Ok(Removed {
        thread_id: thread.id.to_string(),
        path,
        branch: record.worktree().and_then(|own| Some(own.branch.listed(project.repo().ok()?)?.0.to_string())),
        salvage: record.salvage.last().filter(|folder| folder.exists()).cloned(),
        saved_refs: removal.map(|removal| removal.saved_refs).unwrap_or_default(),
        running,
        warnings,
    })
}

/// Answers with the programs that still ran in the worktree, too.
fn check_and_dispose(
    thread: &LockedThread,
    project: &ProjectContext,
    mut worktree: OwnWorktree,
    options: &RemoveOptions,
) -> Result<(Removal, Vec<Program>)> {
    let presence = match repair_worktree(thread, project, &mut worktree, DeletedBranch::Fail) {
        Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
        // The inspection says why what cannot be repaired is kept.
        repaired => repaired.unwrap_or_else(|_| locate_worktree(&project.location, &mut worktree)),
    };
    let path = worktree.location.path.clone();
    // From here on, no hold is granted.
    let sole_use = Lock::try_exclusive(&LockName::Worktree(&path).path(thread.kickoff))?;
    let check = |worktree: &OwnWorktree| {
        let mut inspection = inspect(thread, project, worktree, presence)?;
        if sole_use.is_none() {
            inspection.keep(KeepReasonKind::Held, HELD);
            inspection.reasons.sort_by_key(|reason| reason.kind);
        }
        if options.force {
            inspection.reasons.retain(|reason| !reason.kind.is_about_content());
            // What force saved never expires.
            inspection.build_output.clear();
        }
        if inspection.reasons.is_empty() { Ok(inspection) } else { Err(kept(&inspection.reasons)) }
    };

    let mut inspection = check(&worktree)?;
    if tear_down(thread, project, &mut worktree, presence, options)? {
        inspection = check(&worktree)?;
    }
    let running = Programs::now().without_callers().within(&path);
    let removal = dispose(thread, project, &mut worktree, &inspection)?;
    let _ = WorktreeUsers::delete(thread.kickoff, &path);
    sole_use.into_iter().for_each(Lock::delete);
    Ok((removal, running))
}

/// Runs teardown, and ends what setup left running. Answers whether there was anything to do.
fn tear_down(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    presence: Presence,
    options: &RemoveOptions,
) -> Result<bool> {
    let was_set_up = presence == Presence::Present && !worktree.untrusted && worktree.base.is_some();
    let teardown = match was_set_up && !options.skip_teardown {
        true => teardown_script(project, worktree.base.as_ref().map(|base| &base.sha))?,
        false => Script::default(),
    };
    if !teardown.steps.is_empty() {
        thread.transition(worktree, Event::TeardownBegan)?;
    }
    let (thread_id, port) = (Some(thread.id.as_str()), worktree.port);
    let runner = ScriptRunner { thread_id, port, ..worktree.location.script_runner(project) };
    for step in &teardown.steps {
        runner.run_step(&project.git.launcher, &teardown, &step.name, &step.command).map_err(teardown_failed)?;
    }
    let groups = runner.process_groups();
    let was_running = !groups.members().is_empty();
    if was_running {
        // If the worktree is kept after all, resuming must start these programs again.
        thread.transition(worktree, Event::TeardownBegan)?;
    }
    groups.end();
    Ok(was_running || !teardown.steps.is_empty())
}

/// Why the worktree would be kept now. It changes nothing.
pub(super) fn reasons_to_keep(
    thread: &Thread,
    project: &ProjectContext,
    worktree: &OwnWorktree,
) -> Result<Vec<KeepReason>> {
    let mut worktree = worktree.clone();
    let presence = locate_worktree(&project.location, &mut worktree);
    Ok(inspect(thread, project, &worktree, presence)?.reasons)
}

const HELD: &str = "An agent's turn or background job is running in it.";

/// What would be lost with the worktree, and who is using it.
fn inspect(
    thread: &Thread,
    project: &ProjectContext,
    worktree: &OwnWorktree,
    presence: Presence,
) -> Result<Inspection> {
    let mut inspection = Inspection::of(project, &worktree.location, presence, &worktree.prepared)?;
    if or_keep(thread.is_held())? {
        inspection.keep(KeepReasonKind::Held, HELD);
    }
    for reason in or_keep(other_users(thread, &worktree.location.path))? {
        inspection.keep(reason.kind, reason.message);
    }
    Ok(inspection)
}

/// Only the hooks that setup wrote are put back, so any other is named.
fn broken_hooks(project: &ProjectContext, worktree: &Path) -> Vec<String> {
    let Ok(hooks) = SharedHooks::read(project) else { return Vec::new() };
    let warning = |hook: &PathBuf| {
        format!(
            "The hook {} points into the removed worktree. Install it again from your own checkout.",
            hook.display()
        )
    };
    hooks.pointing_into(worktree).map(warning).collect()
}

/// A check on who uses the worktree that fails is a reason to keep, and saving the files would not help.
fn or_keep<T>(outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| match error.code {
        ErrorCode::Cancelled | ErrorCode::WorkspaceKept => error,
        _ => kept(&[KeepReason::new(KeepReasonKind::CheckFailed, error.message)]).with("forceable", false),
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
