//! Giving the worktree its branch.

use super::Preparation;
use crate::{
    ErrorCode, Result,
    git::{Git, Sha},
    locks::LockName,
    project::{Base, BaseSource, BranchName, remote_name, remotes_own_default},
    protocol::Strategy,
    stamp,
    store::Lock,
    thread::OwnWorktree,
    worktree::{ThreadBranch, check_branch_is_free, check_branch_is_unused},
};

/// The branch that the worktree will be on. Nothing is created yet.
pub(super) fn choose_branch(job: &Preparation, source: &BaseSource) -> Result<ThreadBranch> {
    let repo = job.project.repo()?;
    let given = match &job.intent.strategy {
        Strategy::ExistingBranch { branch } => {
            let name = BranchName::new(branch);
            if matches!(source, BaseSource::Pinned(base) if base.remote.is_none()) && name.tip(repo).is_some() {
                return check_branch_is_unused(repo, &name).map(|()| ThreadBranch::existing(Some(name)));
            }
            Some(branch)
        }
        _ => job.intent.draft.branch.as_ref(),
    };
    if let Some(name) = given {
        return check_branch_is_free(job.project, name).map(|()| ThreadBranch::planned(BranchName::new(name)));
    }
    let mut prefix = job.project.settings.branch_prefix.clone();
    loop {
        let name = format!("{prefix}{}", stamp::random_hex(4));
        if !repo.branch_is_blocked(&name) {
            return Ok(ThreadBranch::planned(BranchName::new(name)));
        }
        // A branch called `t3code` rules out all of `t3code/…`.
        prefix = prefix.replace('/', "-");
    }
}

/// Creates the branch at `sha`, unless it existed before, and points the worktree's HEAD at it.
pub(super) fn create_branch(job: &Preparation, git: &Git, worktree: &mut OwnWorktree, sha: &Sha) -> Result<()> {
    let (repo, config) = (job.project.repo()?, job.project.git_config()?);
    let base = worktree.base.clone().ok_or_else(|| job.thread.no_workspace())?;
    loop {
        let name = worktree.branch.name.clone().ok_or_else(|| job.thread.no_workspace())?;
        if worktree.branch.creation_note.is_empty() {
            // Pointing HEAD at a branch skips git's own check, so two starts must not do it at once.
            let lock = LockName::Registering(&repo.common_dir).path(job.project.kickoff);
            let _lock = git.launcher.cancel.poll(|| Lock::try_exclusive(&lock))?;
            check_branch_is_unused(repo, &name)?;
            return git.attach(config, &worktree.location.path, name.as_str());
        }
        let Err(error) = git.create_ref(repo, &name.to_ref(), sha, &worktree.branch.creation_note) else {
            configure(job, git, &name, &base)?;
            return git.attach(config, &worktree.location.path, name.as_str());
        };
        if error.code != ErrorCode::CheckoutFailed || check_branch_is_free(job.project, name.as_str()).is_ok() {
            return Err(error);
        }
        // Somebody took the name while the fetch ran.
        worktree.branch = choose_branch(job, &BaseSource::Pinned(base.clone()))?;
        job.save(worktree)?;
    }
}

/// Has a branch of the remote tracked, or records the branch that a pull request should be opened against.
fn configure(job: &Preparation, git: &Git, name: &BranchName, base: &Base) -> Result<()> {
    let (project, repo) = (job.project, job.project.repo()?);
    let Some(from) = &base.branch else { return Ok(()) };
    let set = |key, value: &str| git.set_branch_config(repo, name.as_str(), key, value);
    match (&job.intent.strategy, &base.remote) {
        (Strategy::ExistingBranch { .. }, Some(remote)) => {
            set("remote", remote).and_then(|()| set("merge", &from.to_ref()))
        }
        (Strategy::FreshWorktree, _) if project.settings.default_branch.is_none() => Ok(()),
        _ => {
            let default = remote_name(project).and_then(|remote| remotes_own_default(project, &remote));
            if default.ok().flatten().as_deref() != Some(from.as_str()) {
                // A sandbox may hold the config's lock for minutes, and that is no reason not to start.
                let _ = set("gh-merge-base", from.as_str());
            }
            Ok(())
        }
    }
}
