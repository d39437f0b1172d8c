//! Getting the pinned commit's files on disk, by the quickest way that gives the same bytes.

use super::{Preparation, branch::create_branch};
use crate::{
    CancelToken, ErrorCode, Result,
    git::Sha,
    locks::LockName,
    parallel::in_parallel,
    project::{Base, BaseSource, IfMissing, last_known_base},
    protocol::{ColdReason, Stage},
    setup::{ProjectSetup, SetupPlan, StepKey},
    spare::{Claim, Spare, Target, WarmingSpare},
    store::Lock,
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
    /// Recorded, and a spare that is still warming is claimed.
    Warming(Box<WarmingSpare<'a>>),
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
    let sending = Lock::shared(&LockName::Sending(&project.location.id()).path(project.kickoff))?;
    job.sending.get_or_init(|| sending);
    let mut cold_reason = None;
    let warming = loop {
        let spare = match Claim::take(project)? {
            Claim::Ready(spare) => spare,
            Claim::Warming(warming) => break Some(warming),
            Claim::None(reason) => {
                cold_reason.get_or_insert(reason);
                break None;
            }
        };
        move_to_spare(worktree, &spare);
        let (untouched, saved) =
            in_parallel(|| spare.check(), || job.save(worktree).and(project.git_config().map(drop)));
        saved?;
        match spare.unless_touched(untouched)? {
            Some(spare) => return Ok(EarlyWork::Spare(Box::new(spare))),
            None => cold_reason = Some(ColdReason::SpareTouched),
        }
    };
    (worktree.location, worktree.warm, worktree.cold_reason) = (own_location, false, cold_reason);
    let (config, saved) = in_parallel(|| project.git_config(), || job.save(worktree));
    let config = saved.and(config)?;
    if let Some(warming) = warming {
        return Ok(EarlyWork::Warming(warming));
    }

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

/// Looks for the files to copy while the remote is asked. The last known commit tells which patterns will apply.
pub(super) fn find_included_early(job: &Preparation, source: &BaseSource) {
    let project = job.project;
    let plan = last_known_base(project, source).ok().flatten().and_then(|known| {
        SetupPlan::new(project, &known.sha, &ProjectSetup::read(project, &known.sha, IfMissing::Fail).ok()?).ok()
    });
    // A failure comes up again when the files are needed.
    let _ = job.included(&plan.map(|plan| plan.include).unwrap_or_default());
}

fn move_to_spare(worktree: &mut OwnWorktree, spare: &Spare) {
    worktree.location = WorktreeLocation { owner: worktree.location.owner.clone(), ..spare.location().clone() };
    worktree.warm = true;
}

/// Waits for a spare that is still warming, now that the commit is known.
fn take_over_warming<'a>(
    job: &Preparation,
    worktree: &mut OwnWorktree,
    early: EarlyWork<'a>,
    sha: &Sha,
    plan: &SetupPlan,
) -> Result<EarlyWork<'a>> {
    let EarlyWork::Warming(warming) = early else { return Ok(early) };
    match warming.take_over(sha, plan)? {
        Ok(spare) => {
            move_to_spare(worktree, &spare);
            job.save(worktree).map(|()| EarlyWork::Spare(Box::new(spare)))
        }
        Err(reason) => {
            worktree.cold_reason = Some(reason);
            Ok(EarlyWork::Planned)
        }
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
    let early = take_over_warming(job, worktree, early, sha, plan)?;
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
        write_files(job, worktree, sha, on_percent)
    })
}

/// Fills an empty worktree. No filter runs a file of a commit that the user has not approved.
pub(super) fn write_files(
    job: &Preparation,
    worktree: &OwnWorktree,
    sha: &Sha,
    on_percent: &mut dyn FnMut(u32),
) -> Result<()> {
    let (repo, config, location) = (job.project.repo()?, job.project.git_config()?, &worktree.location);
    if worktree.untrusted {
        location.registration(&repo.common_dir).disable_filters(config.filters_that_run_files_of(repo, sha))?;
    }
    job.project.git_tagged(&location.owner).check_out(config, &location.path, sha, on_percent)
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
        EarlyWork::Spare(spare) => {
            let target = Target { sha, plan, included: &*job.included(&plan.include)? };
            let Some(spare) = spare.hand_over(&worktree.location.owner, target)? else { return Ok(false) };
            worktree.done = spare.steps.keys().cloned().chain([StepKey::files()]).collect();
            (worktree.ahead, worktree.prepared, worktree.port) = (spare.steps, spare.prepared, spare.port);
        }
        _ => return Ok(false),
    }
    registration.release_index().map(|()| true)
}

fn start_over(job: &Preparation, worktree: &mut OwnWorktree) -> Result<()> {
    worktree.location.discard(&job.project.repo()?.common_dir)?;
    if worktree.warm {
        worktree.cold_reason = Some(ColdReason::SpareDiffers);
    }
    worktree.done.clear();
    let location = WorktreeLocation::choose_named(job.project, job.intent.draft.branch.as_deref())?;
    (worktree.location, worktree.warm) = (location, false);
    job.save(worktree)
}
