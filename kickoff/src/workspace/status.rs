//! How the work in a workspace stands.

use super::project_layers::{ProjectContexts, by_project};
use crate::{
    Error, Kickoff, Result,
    git::{Landing, Repo},
    parallel::map_in_parallel,
    project::ProjectContext,
    setup::PreparedFiles,
    thread::{Thread, ThreadRecord, locate_worktree},
    wire::{apply, record},
    worktree::{DefaultBranch, Presence, Programs, is_dirty},
};

/// The work in a workspace, against the default branch as it was last fetched.
#[apply(record!)]
pub struct WorkspaceStatus {
    /// It has edits or untracked files, other than what preparation made.
    pub dirty: bool,
    /// How many of its commits the default branch lacks. A squash or a rebase does not lower this.
    pub ahead: u32,
    /// It has commits of its own, and the default branch has all that they change.
    pub landed: bool,
    /// It is held, or a program runs in its own worktree.
    pub running: bool,
}

/// Each thread's status, by its id.
pub(super) fn statuses(
    kickoff: &Kickoff,
    contexts: &ProjectContexts,
    records: &[ThreadRecord],
) -> Vec<(String, Result<WorkspaceStatus>)> {
    // Before any git is started in the worktrees.
    let programs = Programs::now().without_callers();
    let mut all = Vec::new();
    for (location, records) in by_project(records) {
        let context = contexts.of(location);
        let project = ProjectContext::reopen(kickoff, location, context.layers.as_ref());
        let default = project.as_ref().ok().and_then(|project| DefaultBranch::of(project).ok());
        all.extend(map_in_parallel(&records, |record| {
            let project = project.as_ref().map_err(Error::clone);
            let status = project.and_then(|project| status(project, default.as_ref(), &programs, record));
            (record.thread_id.clone(), status)
        }));
    }
    all
}

fn status(
    project: &ProjectContext,
    default: Option<&DefaultBranch>,
    programs: &Programs,
    record: &ThreadRecord,
) -> Result<WorkspaceStatus> {
    project.kickoff.control.cancel.check()?;
    let checkout = open_checkout(record);
    let nothing_prepared = PreparedFiles::default();
    let prepared = record.current_worktree().map_or(&nothing_prepared, |own| &own.prepared);
    let landing = default.map_or(Ok(None), |default| landing(project, default, record, checkout.as_ref()))?;
    let own = checkout.as_ref().filter(|_| record.current_worktree().is_some());
    Ok(WorkspaceStatus {
        dirty: checkout.as_ref().map_or(Ok(false), |checkout| is_dirty(project, checkout, prepared))?,
        ahead: landing.map_or(0, |landing| landing.ahead.try_into().unwrap_or(u32::MAX)),
        landed: landing.is_some_and(|landing| landing.landed),
        running: own.is_some_and(|own| !programs.within(own.root()).is_empty())
            || Thread::new(project.kickoff, &record.thread_id)?.is_held()?,
    })
}

/// The checkout that the thread works in, if that is there and whole.
pub(super) fn open_checkout(record: &ThreadRecord) -> Option<Repo> {
    let Some(mut own) = record.current_worktree().cloned() else {
        return Repo::open(record.path()?).ok().filter(|repo| repo.checkout.is_some());
    };
    let is_whole = !own.state().is_half_written() && locate_worktree(&record.project, &mut own) == Presence::Present;
    Repo::open(&Some(own.location.path).filter(|_| is_whole)?).ok()
}

/// Goes by the checkout's HEAD, or else by the branch that the thread's worktree had.
pub(super) fn landing(
    project: &ProjectContext,
    default: &DefaultBranch,
    record: &ThreadRecord,
    checkout: Option<&Repo>,
) -> Result<Option<Landing>> {
    let repo = project.repo()?;
    let (tip, branch) = match (checkout, record.current_worktree()) {
        (Some(checkout), _) => (checkout.head(), checkout.branch()),
        (None, Some(own)) => match own.branch.off_list(repo) {
            Some(saved) => (repo.commit_of(&saved.saved_ref), None),
            None => (
                own.branch.name.as_ref().and_then(|name| name.tip(repo)),
                own.branch.name.as_ref().map(ToString::to_string),
            ),
        },
        (None, None) => (None, None),
    };
    let landing = tip.map_or(Ok(None), |tip| default.landing(&tip, branch.as_deref()))?;
    // Its reflog went with it.
    let saved = record.current_worktree().and_then(|own| own.branch.off_list(repo)).filter(|_| checkout.is_none());
    Ok(landing.map(|landing| Landing { landed: saved.map_or(landing.landed, |saved| saved.landed), ..landing }))
}
