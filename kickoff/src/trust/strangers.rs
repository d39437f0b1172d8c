//! Telling a stranger's commit, such as a pull request's, from the user's and their team's.

use super::Approvals;
use crate::{
    Result,
    git::Sha,
    project::{Base, ProjectContext, remote_name},
    protocol::Decision,
    stamp,
};

/// How the reflog of every branch that Kickoff made begins.
pub(crate) const BRANCH_NOTE: &str = "kickoff: created for a thread";

/// What the approval of a stranger's commit is stored under.
pub(crate) fn commit_approval_id(sha: &Sha) -> String {
    stamp::digest(["commit", sha.as_str()])
}

/// Whether no local branch, tag or branch of the remote reaches the commit.
pub(crate) fn is_strangers_commit(project: &ProjectContext, base: &Base, approvals: &Approvals) -> Result<bool> {
    if base.vouched {
        return Ok(false);
    }
    let repo = project.repo()?;
    // A branch that Kickoff put on a stranger's commit vouches neither for that nor, until it is approved, for
    // the commits before it and those that the agent added.
    let is_doubtful = |start: &Sha| {
        approvals.strangers.contains(start)
            && (*start == base.sha || approvals.decision(&commit_approval_id(start)) != Some(Decision::Approved))
    };
    let vouches = |name: &String| {
        approvals.strangers.is_empty()
            || repo.reflog(name).is_ok_and(|log| {
                !log.first().is_some_and(|first| first.note.starts_with(BRANCH_NOTE) && is_doubtful(&first.to))
            })
    };
    // The usual case, which needs no walk over every ref.
    let named = ["refs/heads/", "refs/tags/"].map(|prefix| format!("{prefix}{}", base.name.trim_start_matches(prefix)));
    let current = repo.branch().map(|branch| format!("refs/heads/{branch}"));
    if named.into_iter().chain(current).any(|name| repo.commit_of(&name).as_ref() == Some(&base.sha) && vouches(&name))
    {
        return Ok(false);
    }
    let mut tips = repo.tips(&["refs/tags/"])?;
    tips.extend(repo.refs_under("refs/heads/")?.into_iter().filter(vouches).filter_map(|name| repo.target_of(&name)));
    if let Ok(remote) = remote_name(project) {
        tips.extend(repo.remote_branches(&remote)?.iter().filter_map(|name| repo.target_of(name)));
    }
    Ok(!repo.reaches(&tips, &base.sha)?)
}
