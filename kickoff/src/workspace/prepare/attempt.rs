//! What becomes of an earlier attempt: a worktree whose hook or setup failed before it was ever handed out.
//!
//! | This send has | Nobody has changed the attempt | Somebody has |
//! | --- | --- | --- |
//! | The same draft and commit | Runs on in it | Runs on in it |
//! | The same draft, and a newer commit | Replaces it | Runs on in it, with a warning |
//! | Another draft | Replaces it | Sets it aside |

use super::{Preparation, resume::resume_own};
use crate::{
    Error, ErrorCode, Result,
    git::{Repo, Sha},
    project::{Base, BaseSource, BranchName, ProjectContext, resolve_source},
    protocol::{Freshness, Strategy, WarningKind, Workspace},
    thread::DeletedBranch,
    thread::{LockedThread, OwnWorktree, Thread, finish_removal, locate_project, repair_worktree},
    workspace::remove::{RemoveOptions, remove},
    worktree::{Inspection, Presence, check_branch_is_free},
    worktree::{KeepReason, KeepReasonKind},
};

/// Answers with the thread's attempt if it was made for this draft. Any other is replaced or set aside.
pub(super) fn keep_if_same_draft(job: &Preparation) -> Result<Option<OwnWorktree>> {
    let before = job.thread.read()?;
    if before.attempt().is_none() {
        return Ok(None);
    }
    let mut context = job.project.to_context();
    if let Some(layers) = context.layers.as_mut().filter(|_| before.project.id() != job.project.location.id()) {
        // The caller's project layer is about another project than the attempt's.
        layers.project = None;
    }
    let project = locate_project(job.thread, &context)?;
    finish_removal(job.thread, &project)?;
    let record = job.thread.read()?;
    let Some(mut attempt) = record.attempt().cloned() else { return Ok(None) };
    let is_same = record.project.repository == job.project.location.repository
        && record.project.id() == job.project.location.id()
        && record.intent.as_ref().is_some_and(|first| first.is_same(&job.intent))
        && !job.confirmed.current_checkout;
    if is_same {
        return Ok(Some(attempt));
    }
    if is_changed(job.thread, &project, &mut attempt) || !replace(job.thread, &project)? {
        if let Some(name) = job.intent.draft.branch.as_deref() {
            // Setting it aside would not free the name, and then no draft could run on in it.
            check_branch_is_free(job.project, name)?;
        }
        set_aside(job, &attempt)?;
    }
    Ok(None)
}

/// Where an attempt's draft starts from. The local branch that the attempt made for a remote's branch does not count.
pub(super) fn source_of(job: &Preparation, attempt: Option<&OwnWorktree>) -> Result<BaseSource> {
    let remote = attempt.and_then(|attempt| attempt.base.as_ref()?.remote.clone());
    match (job.confirmed.base.clone(), &job.intent.strategy, remote) {
        (Some(base), ..) => Ok(BaseSource::Pinned(base)),
        (None, Strategy::ExistingBranch { branch }, Some(remote)) => {
            Ok(BaseSource::Remote { remote, refs: vec![BranchName::new(branch).to_ref()] })
        }
        (None, strategy, _) => resolve_source(job.project, strategy),
    }
}

/// Runs on in an attempt of the same draft, now that `latest` is pinned. `None` if it was got rid of instead.
pub(super) fn run_on(job: &Preparation, mut attempt: OwnWorktree, latest: &Base) -> Result<Option<Workspace>> {
    let (thread, project, repo) = (job.thread, job.project, job.project.repo()?);
    let presence = repair_worktree(thread, project, &mut attempt, DeletedBranch::Recreate).unwrap_or(Presence::Foreign);
    let first = attempt.base.clone().ok_or_else(|| thread.no_workspace())?;
    let began_at = began_at(repo, &attempt).unwrap_or(first.sha.clone());
    let can_go_on = presence == Presence::Present && began_at == latest.sha;
    if !can_go_on && !is_changed(thread, project, &mut attempt) && replace(thread, project)? {
        return Ok(None);
    }
    let head = match presence {
        Presence::Present => Repo::open(&attempt.location.path)?.head(),
        Presence::Gone => attempt.branch.find(repo).ok().map(|(_, tip)| tip),
        Presence::Unlinked | Presence::Unregistered | Presence::Foreign => None,
    };
    let Some(head) = head else { return set_aside(job, &attempt).map(|()| None) };
    if head != began_at && repo.reaches(std::slice::from_ref(&head), &began_at)? {
        // The fix may be on a branch of the user's own.
        attempt.branch.refresh(&attempt.location.registration(&repo.common_dir).git_dir);
    }
    let freshness = match first.freshness {
        _ if head == latest.sha => latest.freshness,
        Freshness::Fetched | Freshness::LastKnown if head == began_at => Freshness::LastKnown,
        _ => Freshness::Local,
    };
    if began_at != latest.sha && !repo.reaches(std::slice::from_ref(&head), &latest.sha)? {
        let (name, now) = (&latest.name, latest.sha.short());
        let message = format!(
            "{name} has moved on to {now}. This worktree was kept at its older commit, because someone has changed it."
        );
        job.warn(WarningKind::RemoteMoved, message);
    }
    attempt.base = Some(Base { sha: head, freshness, ..first });
    resume_own(job, attempt).map(Some)
}

/// The commit at which Kickoff created the attempt's branch.
fn began_at(repo: &Repo, attempt: &OwnWorktree) -> Option<Sha> {
    attempt.branch.created_at(repo, &attempt.branch.find(repo).ok()?.0)
}

/// Whether somebody has committed, or changed a file that preparation did not make. In doubt, they have.
fn is_changed(thread: &LockedThread, project: &ProjectContext, attempt: &mut OwnWorktree) -> bool {
    let mut check = || {
        let (presence, repo) = (repair_worktree(thread, project, attempt, DeletedBranch::Fail)?, project.repo()?);
        let head = match presence {
            Presence::Present => Repo::open(&attempt.location.path)?.head(),
            _ => attempt.branch.find(repo).ok().map(|(_, tip)| tip),
        };
        let start = began_at(repo, attempt).or(attempt.base.as_ref().map(|base| base.sha.clone()));
        let inspection = Inspection::of(project, &attempt.location, presence, &attempt.prepared)?;
        Ok::<_, Error>(
            (head.is_some() && head != start) || !inspection.reasons.is_empty() || !inspection.save.is_empty(),
        )
    };
    check().unwrap_or(true)
}

/// Removes the attempt and its branch. Answers false if the worktree has to stay, as when another thread works in it.
fn replace(thread: &LockedThread, project: &ProjectContext) -> Result<bool> {
    let remove = |skip_teardown| {
        remove(thread, &project.to_context(), &RemoveOptions { skip_teardown, ..RemoveOptions::default() })
    };
    // Teardown may well fail after half a setup.
    let is_teardowns =
        |error: &Error| KeepReason::of(error).iter().all(|reason| reason.kind == KeepReasonKind::TeardownFailed);
    match remove(false).or_else(|error| if is_teardowns(&error) { remove(true) } else { Err(error) }) {
        Err(error) if error.code == ErrorCode::WorkspaceKept => return Ok(false),
        removed => removed?,
    };
    if let Some(attempt) = thread.read()?.worktree() {
        attempt.branch.delete_if_unused(&project.git, project.repo()?)?;
    }
    thread.save_with(None, |_| {}).map(|_| true)
}

/// Makes the attempt a released workspace of a thread of its own, which only a checked removal deletes.
fn set_aside(job: &Preparation, attempt: &OwnWorktree) -> Result<()> {
    let id = format!("attempt-{}", attempt.location.name);
    let other = Thread::new(job.thread.kickoff, &id)?;
    let other = other.lock()?;
    // In this order, so that a crash never leaves two threads with one worktree, which one of them could remove.
    let own = job.thread.save_with(None, |_| {})?;
    let moved = other.save_with(Some(attempt), |record| {
        (record.project, record.intent) = (own.project, own.intent);
        record.release();
    });
    moved.inspect_err(|_| drop(job.thread.save(attempt)))?;
    let path = attempt.location.path.display();
    job.warn(
        WarningKind::AttemptSetAside,
        format!("An earlier try has changes in it, and stays in {path} as the thread `{id}`."),
    );
    Ok(())
}
