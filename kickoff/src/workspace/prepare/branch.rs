//! Creating the thread's branch.

use super::Preparation;
use crate::{
    ErrorCode, Result,
    git::{Git, Sha},
    project::BranchName,
    stamp,
    thread::OwnWorktree,
    worktree::check_branch_is_free,
};

pub(super) fn choose_name(job: &Preparation) -> Result<BranchName> {
    let repo = job.project.repo()?;
    if let Some(name) = &job.intent.draft.branch {
        return check_branch_is_free(job.project, name).map(|()| BranchName::new(name));
    }
    let mut prefix = job.project.settings.branch_prefix.clone();
    loop {
        let name = format!("{prefix}{}", stamp::random_hex(4));
        if !repo.branch_is_blocked(&name) {
            return Ok(BranchName::new(name));
        }
        // A branch called `t3code` rules out all of `t3code/…`.
        prefix = prefix.replace('/', "-");
    }
}

/// Creates the branch at `sha` and points the worktree's HEAD at it.
pub(super) fn create_branch(job: &Preparation, git: &Git, worktree: &mut OwnWorktree, sha: &Sha) -> Result<()> {
    let repo = job.project.repo()?;
    loop {
        let name = worktree.branch.name.clone().ok_or_else(|| job.thread.no_workspace())?;
        let Err(error) = git.create_ref(repo, &name.to_ref(), sha, &worktree.branch.creation_note) else {
            return git.attach(job.project.git_config()?, &worktree.location.path, name.as_str());
        };
        if error.code != ErrorCode::CheckoutFailed || check_branch_is_free(job.project, name.as_str()).is_ok() {
            return Err(error);
        }
        // Somebody took the name while the fetch ran.
        worktree.branch.name = Some(choose_name(job)?);
        job.save(worktree)?;
    }
}
