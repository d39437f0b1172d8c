//! The thread's branch.

use super::Job;
use crate::{
    Error, ErrorCode, Result,
    git::{Git, Repo, Sha},
    stamp,
    workspace::{record::Tree, site::Site},
};

/// How the reflog of every branch that Kickoff made begins.
pub(super) const BRANCH_NOTE: &str = "kickoff: created for a thread";

/// Refuses a name that a branch has, or that git could not keep beside one: `a` and `a/b` exclude each other.
pub(in crate::workspace) fn check_branch_is_free(site: &Site, name: &str) -> Result<()> {
    let repo = site.repo()?;
    // The user's HEAD may be on a branch that has no commit yet, and creating that would move it.
    let is_current = repo.checkout.is_some() && repo.branch().is_some_and(|current| current == name);
    if is_current || repo.branch_is_blocked(name) || site.git.has_refs_under(repo, &format!("refs/heads/{name}/")) {
        return Err(
            Error::new(ErrorCode::BranchExists, format!("The branch name `{name}` is taken.")).with("branch", name)
        );
    }
    Ok(())
}

/// The tree's branch, under whatever name it has now, for when no HEAD says so any more.
pub(in crate::workspace) fn find_branch(repo: &Repo, tree: &Tree) -> Result<(String, Sha)> {
    let tip = |name: &str| Some((name.to_owned(), repo.commit_of(&format!("refs/heads/{name}"))?));
    if let Some(found) = tree.branch.as_deref().and_then(tip) {
        return Ok(found);
    }
    let ours = |name: &&String| {
        repo.reflog(name).is_ok_and(|log| log.first().is_some_and(|first| first.note == tree.branch_note))
    };
    repo.refs_under("refs/heads/")?
        .iter()
        .find(ours)
        .and_then(|name| tip(name.strip_prefix("refs/heads/")?))
        .ok_or_else(|| {
            let name = tree.branch.as_deref().unwrap_or_default();
            Error::new(ErrorCode::RefNotFound, format!("The thread's branch `{name}` has been deleted."))
                .with("ref", name)
        })
}

/// Deletes the branch of a tree that was never finished, if Kickoff made it and it has not moved since.
pub(super) fn delete_unused_branch(git: &Git, repo: &Repo, tree: &Tree) -> Result<()> {
    let Some(name) = tree.branch.as_ref().map(|branch| format!("refs/heads/{branch}")) else { return Ok(()) };
    match (repo.commit_of(&name), repo.reflog(&name)?.first()) {
        (Some(tip), Some(first)) if first.note == tree.branch_note && first.to == tip => {
            git.delete_ref(repo, &name, &tip)
        }
        _ => Ok(()),
    }
}

impl Job<'_> {
    pub(super) fn choose_branch(&self) -> Result<String> {
        let repo = self.site.repo()?;
        if let Some(name) = &self.intent.draft.branch {
            return check_branch_is_free(self.site, name).map(|()| name.clone());
        }
        let mut prefix = self.site.config.branch_prefix.clone();
        loop {
            let name = format!("{prefix}{}", stamp::random_hex(4));
            if !repo.branch_is_blocked(&name) {
                return Ok(name);
            }
            // A branch called `t3code` rules out all of `t3code/…`.
            prefix = prefix.replace('/', "-");
        }
    }

    /// Creates the branch at `sha` and points the tree's HEAD at it.
    pub(super) fn create_branch(&self, git: &Git, tree: &mut Tree, sha: &Sha) -> Result<()> {
        let repo = self.site.repo()?;
        loop {
            let name = tree.branch.clone().unwrap_or_default();
            let Err(error) = git.create_ref(repo, &format!("refs/heads/{name}"), sha, &tree.branch_note) else {
                return git.attach(self.site.git_config()?, &tree.plot.path, &name);
            };
            if error.code != ErrorCode::CheckoutFailed || check_branch_is_free(self.site, &name).is_ok() {
                return Err(error);
            }
            // Somebody took the name while the fetch ran.
            tree.branch = Some(self.choose_branch()?);
            self.save(tree)?;
        }
    }
}
