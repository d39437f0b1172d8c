//! Getting the pinned commit's files on disk, by the quickest way that gives the same bytes.

use super::{Preparation, branch::create_branch};
use crate::{
    CancelToken, ErrorCode, Result,
    git::Sha,
    parallel::in_parallel,
    project::{Base, BaseSource, last_known_base},
    protocol::Stage,
    setup::{SetupPlan, StepKey},
    spare::Spare,
    thread::OwnWorktree,
    worktree::{WorktreeLocation, reusable_changes},
};

/// How far a worktree got before its commit was known.
pub(super) enum EarlyWork<'a> {
    /// Recorded, and nothing on disk.
    Planned,
    /// Registered, without files.
    Empty,
    /// Checked out at the last known commit.
    Early(Sha),
    /// A spare that nobody has touched, reserved but not yet taken.
    Spare(Box<Spare<'a>>),
}

/// The work that can be done while the remote is asked. The record comes first, so that a crash can be undone.
pub(super) fn work_during_fetch<'a>(
    job: &Preparation<'a>,
    worktree: &mut OwnWorktree,
    source: &BaseSource,
    fetch_failed: &CancelToken,
) -> Result<EarlyWork<'a>> {
    let project = job.project;
    let own_location = worktree.location.clone();
    while let Some(spare) = Spare::reserve(project)? {
        worktree.location = WorktreeLocation { owner: own_location.owner.clone(), ..spare.location().clone() };
        worktree.warm = true;
        let (untouched, saved) =
            in_parallel(|| spare.check(), || job.save(worktree).and(project.git_config().map(drop)));
        saved?;
        if let Some(spare) = spare.unless_touched(untouched)? {
            return Ok(EarlyWork::Spare(Box::new(spare)));
        }
    }
    (worktree.location, worktree.warm) = (own_location, false);
    let (config, saved) = in_parallel(|| project.git_config(), || job.save(worktree));
    let config = saved.and(config)?;

    let Some(known) = last_known_base(project, source)? else { return Ok(EarlyWork::Planned) };
    let git = project.git_tagged(&worktree.location.owner);
    worktree.location.register(project, &git, &known.sha, None)?;
    // Files with a filter would have to be written again.
    let reusable = config.checkout_conditions().is_some() && !config.has_unpredictable_filters();
    if !(matches!(source, BaseSource::Remote { .. }) && known.vouched && reusable) {
        return Ok(EarlyWork::Empty);
    }
    match git.cancelled_by(fetch_failed).check_out(config, &worktree.location.path, &known.sha, &mut |_| {}) {
        Ok(()) => Ok(EarlyWork::Early(known.sha)),
        Err(error) if error.code == ErrorCode::Cancelled => Err(error),
        // The pinned commit may not have the fault.
        Err(_) => start_over(job, worktree).map(|()| EarlyWork::Planned),
    }
}

pub(super) fn check_out(
    job: &Preparation,
    worktree: &mut OwnWorktree,
    early: EarlyWork,
    base: &Base,
    plan: &SetupPlan,
) -> Result<()> {
    let (project, sha) = (job.project, &base.sha);
    (worktree.base, worktree.untrusted) = (Some(base.clone()), plan.untrusted);
    project.stage(Stage::Checkout, |on_percent| {
        let registered = matches!(early, EarlyWork::Empty);
        if !(registered || matches!(early, EarlyWork::Planned)) {
            match reuse(job, worktree, early, sha, plan) {
                Ok(true) => return create_branch(job, &project.git_tagged(&worktree.location.owner), worktree, sha),
                Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::TimedOut) => {
                    return Err(error);
                }
                _ => start_over(job, worktree)?,
            }
        }
        let git = project.git_tagged(&worktree.location.owner);
        if !registered {
            worktree.location.register(project, &git, sha, None)?;
        }
        // The branch first, as under `git worktree add`: config and filters can see it.
        create_branch(job, &git, worktree, sha)?;
        git.check_out(project.git_config()?, &worktree.location.path, sha, on_percent)
    })
}

/// Moves files that are already there to `sha`. Answers whether that was possible.
fn reuse(job: &Preparation, worktree: &mut OwnWorktree, early: EarlyWork, sha: &Sha, plan: &SetupPlan) -> Result<bool> {
    let (project, repo) = (job.project, job.project.repo()?);
    let (git, registration) =
        (project.git_tagged(&worktree.location.owner), worktree.location.registration(&repo.common_dir));
    match early {
        EarlyWork::Early(known) => {
            let Some(changes) = reusable_changes(repo, &known, sha) else { return Ok(false) };
            registration.trust_index()?;
            git.advance(project.git_config()?, &worktree.location.path, [&known, sha], &changes)?;
        }
        EarlyWork::Spare(mut spare) => {
            let Some(changes) = spare.changes_to(sha, plan, job.included()?)? else { return Ok(false) };
            spare.hand_over(&worktree.location.owner)?;
            spare.advance(&git, sha, &changes, plan, job.included()?)?;
            worktree.done = spare.finished_steps().chain([StepKey::files()]).collect();
        }
        _ => return Ok(false),
    }
    registration.release_index().map(|()| true)
}

fn start_over(job: &Preparation, worktree: &mut OwnWorktree) -> Result<()> {
    worktree.location.discard(&job.project.repo()?.common_dir)?;
    let location = WorktreeLocation::choose_named(job.project, job.intent.draft.branch.as_deref())?;
    (worktree.location, worktree.warm) = (location, false);
    job.save(worktree)
}
