//! Resuming the workspace that a thread already has.

use std::path::Path;

use super::{
    Preparation,
    approval::approved_plan,
    checkout::write_files,
    choices::fail_closed,
    describe,
    finish::finish,
    nothing_started,
    report::as_resumed,
    share::{resume_shared, share},
    start,
};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    process::end_tagged,
    project::{Base, BranchName, ProjectContext},
    protocol::{Freshness, Stage, Strategy, Workspace},
    settings::Context,
    setup::{Ports, StepKey},
    thread::{
        Confirmations, DeletedBranch, Event, Intent, LockedThread, OwnWorktree, Thread, clear_registration,
        finish_removal, locate_project, repair_worktree, undo_half_written,
    },
    worktree::{Presence, WorktreeLocation, restore_submodules},
};

impl Kickoff {
    /// Verifies a thread's workspace before a turn, and undoes a release.
    ///
    /// A worktree that is gone is recreated from its branch and set up again, which can fail with choices as
    /// [`prepare`](Self::prepare) does: `confirm` takes their token. The context's project matters only if the
    /// repository has moved.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn resume(&self, thread_id: &str, confirm: Option<&str>, context: &Context) -> Result<Workspace> {
        let resumed = Thread::with(self, thread_id, |thread| resume(&thread.lock()?, context, confirm, None));
        resumed.map_err(|error| nothing_started(error, thread_id))
    }
}

/// `asked` is the request of a repeated `prepare`, which must be the one that the thread began with.
pub(super) fn resume(
    thread: &LockedThread,
    context: &Context,
    confirm: Option<&str>,
    asked: Option<(&ProjectContext, &Intent)>,
) -> Result<Workspace> {
    thread.undo_release()?;
    let project = locate_project(thread, context)?;
    let record = thread.read()?;
    let intent = record.intent.clone().ok_or_else(|| thread.no_workspace())?;
    if let Some((asked_project, asked)) = asked {
        let (own, other) = (&record.project, &asked_project.location);
        let same_project =
            own.id() == other.id() && (intent.strategy != Strategy::CurrentCheckout || own.folder == other.folder);
        if !same_project || !intent.agrees(asked) {
            let difference = if same_project { "made with other options" } else { "in another project" };
            let path = record.path().unwrap_or(&own.folder).display();
            let message = format!("The thread {:?} already has a workspace, {difference}: {path}.", thread.id.as_str());
            return Err(Error::new(ErrorCode::Conflict, message).with("kind", record.kind().to_string()));
        }
    }
    let mut confirmed = Confirmations::of(&record, confirm)?;
    confirmed.skip_setup |= record.was_handed_out() && record.worktree().is_some_and(|own| own.untrusted);
    let workspace = fail_closed(&Preparation::new(&project, thread, intent, confirmed), |job| {
        undo_half_written(thread, context.layers.as_ref())?;
        finish_removal(thread, &project)?;
        let record = thread.read()?;
        match (&record.shared_checkout, record.worktree()) {
            _ if !record.was_handed_out() => start(job),
            _ if job.confirmed.current_checkout => share(job, None),
            (Some(checkout), _) => resume_shared(job, checkout),
            (None, worktree) => resume_own(job, worktree.cloned().ok_or_else(|| thread.no_workspace())?),
        }
    })?;
    Ok(if record.was_handed_out() { as_resumed(workspace) } else { workspace })
}

pub(super) fn resume_own(job: &Preparation, mut worktree: OwnWorktree) -> Result<Workspace> {
    let (thread, project) = (job.thread, job.project);
    match repair_worktree(thread, project, &mut worktree, DeletedBranch::Recreate)? {
        Presence::Present if worktree.is_ready() => {
            let branch = worktree.branch.refresh(&worktree.location.registration(&project.repo()?.common_dir).git_dir);
            let folder = project.location.within(&worktree.location.path);
            if !folder.is_dir() {
                return Err(gone(&folder));
            }
            worktree.port = Ports::of(project.kickoff).assign(&worktree.location.path, worktree.port)?;
            let record = thread.save_with(Some(&worktree), |record| job.write_success(record))?;
            Ok(Workspace { branch, ..describe(&record).ok_or_else(|| thread.no_workspace())? })
        }
        Presence::Present => {
            end_tagged(&worktree.step_tag());
            if worktree.setup().is_some()
                && worktree.done.iter().all(|key| [StepKey::hook(), StepKey::files()].contains(key))
            {
                // All of setup runs again. A teardown that outlived its removal must not run beside it, nor old servers.
                worktree.location.script_runner(project).process_groups().end();
            }
            let base = worktree.base.clone().ok_or_else(|| thread.no_workspace())?;
            let plan = approved_plan(job, &Base { vouched: !worktree.untrusted, ..base })?;
            if worktree.untrusted && !job.confirmed.skip_setup {
                // What was left out for a stranger's commit is due if that has been approved since.
                (worktree.untrusted, worktree.done) = (plan.untrusted, Vec::new());
            }
            finish(job, worktree, &plan)
        }
        Presence::Gone => {
            // Its registration may hold the only trace of commits or staged work.
            clear_registration(thread, project, &mut worktree)?;
            recreate(job, worktree)
        }
        Presence::Unlinked | Presence::Unregistered | Presence::Foreign => {
            let path = &worktree.location.path;
            let message =
                format!("{} is no longer the worktree that Kickoff made. Move it away, and resume.", path.display());
            Err(Error::new(ErrorCode::Conflict, message).with_path(path))
        }
    }
}

/// Recreates a removed worktree from its branch, where it was if that is free: agents remember their paths.
fn recreate(job: &Preparation, mut worktree: OwnWorktree) -> Result<Workspace> {
    let (project, repo) = (job.project, job.project.repo()?);
    // A git that is missing or too old must fail here, before anything is changed.
    project.git_config()?;
    worktree.branch.restore(project)?;
    let found = worktree.branch.name.is_some().then(|| worktree.branch.find(repo)).transpose()?;
    let (branch, tip) = found.unzip();
    let base = worktree.base.clone().ok_or_else(|| job.thread.no_workspace())?;
    let base = match tip {
        Some(sha) if sha != base.sha => Base { sha, freshness: Freshness::Local, ..base },
        _ => base,
    };
    project.skip(Stage::Fetch);
    let plan = approved_plan(job, &Base { vouched: !worktree.untrusted, ..base.clone() })?;
    if !worktree.location.is_free(&repo.common_dir) {
        worktree.location = WorktreeLocation::choose(project)?;
    }
    (worktree.branch.name, worktree.base) = (branch.clone(), Some(base.clone()));
    (worktree.warm, worktree.untrusted, worktree.done) = (false, plan.untrusted, Vec::new());
    job.thread.transition(&mut worktree, Event::RecreationBegan)?;
    project.stage(Stage::Checkout, |on_percent| {
        let git = project.git_tagged(&worktree.location.owner);
        worktree.location.register(project, &git, &base.sha, branch.as_ref().map(BranchName::as_str))?;
        restore_submodules(&job.thread.read()?.salvage, &worktree.location.registration(&repo.common_dir))?;
        write_files(job, &worktree, &base.sha, on_percent)
    })?;
    finish(job, worktree, &plan)
}

pub(super) fn gone(path: &Path) -> Error {
    let message = format!("The thread's folder {} is gone, or is no longer part of the project.", path.display());
    Error::new(ErrorCode::NotARepository, message).with_path(path)
}
