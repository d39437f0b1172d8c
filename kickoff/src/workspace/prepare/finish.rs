//! From checked-out files to ready: the hook, submodules, copied files and setup.

/// Runs whatever the worktree has not had yet.
pub(super) fn finish(job: &Preparation, mut worktree: OwnWorktree, plan: &SetupPlan) -> Result<Workspace> {
    let start = starting_point(job, &worktree)?;
    let mut outcome = plan.outcome;
    if !plan.untrusted && !worktree.has_done(&StepKey::hook()) && job.project.git_config()?.has_post_checkout() {
        if job.confirmed.skip_setup && !worktree.state().is_half_written() {
            outcome = SetupOutcome::Skipped;
        } else {
            run_hook(job, &mut worktree, &start)?;
        }
    }
    worktree.done.extend((!worktree.has_done(&StepKey::hook())).then(StepKey::hook));
    add_files(job, &mut worktree, plan, &start)?;
    run_setup(job, &mut worktree, plan)?;
    hand_out(job, worktree, &start, outcome)
}

/// The pinned commit, or a later one that the user made while fixing a failed setup.
use super::{Preparation, report::hand_out};
use crate::{
    Error, ErrorCode, Result,
    git::{Repo, Sha},
    process::Launcher,
    protocol::{SetupOutcome, Stage, Workspace},
    setup::{SetupPlan, StepKey, wants_submodules, with_keys},
    thread::OwnWorktree,
};

fn starting_point(job: &Preparation, worktree: &OwnWorktree) -> Result<Sha> {
    let pinned = worktree.base.as_ref().map(|base| base.sha.clone()).ok_or_else(|| job.thread.no_workspace())?;
    if worktree.state().is_half_written() || !job.confirmed.skip_setup {
        return Ok(pinned);
    }
    let repo = Repo::open(&worktree.location.path)?;
    Ok(repo.head().filter(|head| repo.reaches(std::slice::from_ref(head), &pinned).unwrap_or(false)).unwrap_or(pinned))
}

fn run_hook(job: &Preparation, worktree: &mut OwnWorktree, sha: &Sha) -> Result<()> {
    let git = job.project.git_tagged(&worktree.location.owner);
    for hook in git.post_checkout(job.project.git_config()?, &worktree.location.path, sha) {
        match worktree.location.script_runner(job.project).run_script(hook, "post-checkout", Stage::Checkout) {
            Err(error) if error.code != ErrorCode::Cancelled => return Err(job.keep_after(worktree, error)),
            outcome => outcome?,
        }
    }
    Ok(())
}

fn add_files(job: &Preparation, worktree: &mut OwnWorktree, plan: &SetupPlan, sha: &Sha) -> Result<()> {
    let (project, needed) = (job.project, !worktree.has_done(&StepKey::files()));
    if plan.untrusted || !wants_submodules(project, sha, plan.submodules)? {
        project.skip(Stage::Submodules);
    } else {
        let (git, tree) = (project.git_tagged(&worktree.location.owner), &worktree.location.path);
        project.stage(Stage::Submodules, |on_percent| match needed {
            true => {
                git.update_submodules(project.repo()?, project.git_config()?, tree, plan.submodules, &[], on_percent)
            }
            false => Ok(()),
        })?;
    }
    if needed && !plan.untrusted {
        let included = job.included()?;
        for path in &included.paths {
            project.kickoff.control.cancel.check()?;
            included.copy(path, &worktree.location.path)?;
        }
        worktree.done.push(StepKey::files());
    }
    if !project.location.within(&worktree.location.path).is_dir() {
        let message = format!("The worktree has no folder `{}`.", project.location.subfolder.display());
        return Err(Error::new(ErrorCode::CheckoutFailed, message));
    }
    Ok(())
}

fn run_setup(job: &Preparation, worktree: &mut OwnWorktree, plan: &SetupPlan) -> Result<()> {
    if plan.steps.is_empty() {
        job.project.skip(Stage::SetupScript);
        return Ok(());
    }
    job.project.stage(Stage::SetupScript, |on_percent| {
        for (index, (key, step)) in with_keys(&plan.steps).enumerate() {
            if worktree.has_done(&key) {
                continue;
            }
            on_percent((100 * index / plan.steps.len()) as u32);
            job.keep_files(worktree)?;
            let launcher = Launcher { tag: Some(worktree.step_tag()), ..job.project.git.launcher.clone() };
            worktree
                .location
                .script_runner(job.project)
                .run_step(&launcher, step, Some(job.thread.id.as_str()))
                .map_err(|error| job.keep_after(worktree, error))?;
            worktree.done.push(key);
        }
        Ok(())
    })
}
