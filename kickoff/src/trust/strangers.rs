//! Telling a stranger's commit, such as a pull request's, from the user's and their team's.
//!
//! A tag, a branch of the remote or a local branch vouches for the commits that it reaches. A branch that Kickoff
//! created does not vouch for the commit that it began at. Its reflog says that Kickoff created it, but reflogs
//! expire, so the repository also lists the strangers' commits that Kickoff has put a branch on.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::PathBuf,
};

use super::{APPROVALS_FOLDER, Approvals};
use crate::{
    Result,
    error::At,
    git::{Registration, Repo, Sha},
    project::{Base, BranchName, ProjectContext, remote_name},
    protocol::Decision,
    stamp,
    state::entries,
};

/// How the reflog of every branch that Kickoff made begins.
pub(crate) const BRANCH_NOTE: &str = "kickoff: created for a thread";

/// What the approval of a stranger's commit is stored under.
pub(crate) fn commit_approval_id(sha: &Sha) -> String {
    stamp::digest(["commit", sha.as_str()])
}

/// One empty file for each commit. Unlike a ref, it keeps no objects alive and shows in no log.
fn marks_folder(repo: &Repo) -> PathBuf {
    repo.common_dir.join("kickoff").join("strangers")
}

/// Durably notes a stranger's commit. It must come before any branch is put on that commit.
pub(crate) fn mark_stranger(project: &ProjectContext, sha: &Sha) -> Result<()> {
    let folder = marks_folder(project.repo()?);
    let file = folder.join(sha.as_str());
    fs::create_dir_all(&folder).and_then(|()| File::create(&file)?.sync_all()).at(&file)
}

/// The marked commits that the repository still has, with those that version 0.1 listed among the approvals.
fn marked_commits(project: &ProjectContext) -> Result<Vec<Sha>> {
    let repo = project.repo()?;
    let marks = entries(&marks_folder(repo))?.into_iter().filter_map(|file| Sha::parse(file.file_name()?.to_str()?));
    let stores = project.kickoff.stores::<Approvals>(APPROVALS_FOLDER)?;
    let listed = stores.iter().filter_map(|store| store.read().ok()).flat_map(|approvals| approvals.strangers);
    Ok(marks.chain(listed).filter(|sha| repo.has_commit(sha)).collect())
}

/// Who created a local branch, as far as its reflog tells.
enum Creator {
    User,
    Kickoff {
        start: Sha,
    },
    /// The reflog no longer says. `oldest` is the earliest commit that the branch is known to have been at.
    Unknown {
        oldest: Sha,
    },
}

impl Creator {
    fn of(repo: &Repo, name: &str, tip: &Sha) -> Result<Self> {
        let Some(first) = repo.reflog(name)?.into_iter().next() else {
            return Ok(Self::Unknown { oldest: tip.clone() });
        };
        let is_creation = first.from.as_str().bytes().all(|digit| digit == b'0');
        Ok(match is_creation {
            _ if first.note.starts_with(BRANCH_NOTE) => Self::Kickoff { start: first.to },
            // Under reftable, renaming a branch is logged as its creation.
            true if first.note.starts_with("Branch: ") => Self::Unknown { oldest: first.to },
            true => Self::User,
            false => Self::Unknown { oldest: first.from },
        })
    }
}

/// A branch's commit, and the one that it began at.
struct Branch {
    tip: Sha,
    start: Sha,
}

/// Whether no local branch, tag or branch of the remote vouches for the commit.
pub(crate) fn is_strangers_commit(project: &ProjectContext, base: &Base, approvals: &Approvals) -> Result<bool> {
    let repo = project.repo()?;
    if base.vouched || is_tip_of_users_ref(repo, base)? {
        return Ok(false);
    }
    let mut vouching = repo.tips(&["refs/tags/"])?;
    if let Ok(remote) = remote_name(project) {
        vouching.extend(repo.remote_branches(&remote)?.iter().filter_map(|name| repo.target_of(name)));
    }
    if repo.reaches(&vouching, &base.sha)? {
        return Ok(false);
    }

    let (mut kickoffs, mut unknown, in_use) = (Vec::new(), Vec::new(), branches_of_kickoffs_worktrees(repo)?);
    for name in repo.refs_under("refs/heads/")? {
        let Some(tip) = repo.commit_of(&name) else { continue };
        match Creator::of(repo, &name, &tip)? {
            Creator::User => vouching.push(tip),
            Creator::Kickoff { start } => kickoffs.push(Branch { tip, start }),
            Creator::Unknown { .. } if in_use.contains(&name) || has_generated_name(project, &name) => {}
            Creator::Unknown { oldest } => unknown.push(Branch { tip, start: oldest }),
        }
    }
    let marked = containing(repo, marked_commits(project)?, &unknown, &vouching)?;
    vouching.extend(unknown.into_iter().filter(|branch| !marked.contains(&branch.start)).map(|branch| branch.tip));

    // A thread's branch vouches for its own commits once something vouches for its start, which may be another thread.
    kickoffs.retain(|branch| repo.has_commit(&branch.start));
    loop {
        let doubtful = BTreeSet::from_iter(repo.commits_beyond(&starts(&kickoffs), &vouching)?);
        let before = vouching.len();
        vouching.extend(kickoffs.extract_if(.., |branch| !doubtful.contains(&branch.start)).map(|branch| branch.tip));
        if vouching.len() == before {
            break;
        }
    }
    if repo.reaches(&vouching, &base.sha)? {
        return Ok(false);
    }

    // Approving a stranger's commit covers the commits that a thread has added to it, and none before it.
    kickoffs.retain(|branch| approvals.decision(&commit_approval_id(&branch.start)) == Some(Decision::Approved));
    let tips = Vec::from_iter(kickoffs.iter().map(|branch| branch.tip.clone()));
    Ok(!repo.commits_beyond(&tips, &starts(&kickoffs))?.contains(&base.sha))
}

/// The usual case, which needs no look at every ref.
fn is_tip_of_users_ref(repo: &Repo, base: &Base) -> Result<bool> {
    let is_at_base = |name: &str| repo.commit_of(name).as_ref() == Some(&base.sha);
    let branches = base.branch.clone().into_iter().chain(repo.branch().map(BranchName::new));
    for name in branches.map(|branch| branch.to_ref()).filter(|name| is_at_base(name)) {
        if let Creator::User = Creator::of(repo, &name, &base.sha)? {
            return Ok(true);
        }
    }
    Ok(is_at_base(&format!("refs/tags/{}", base.name.trim_start_matches("refs/tags/"))))
}

fn starts(branches: &[Branch]) -> Vec<Sha> {
    branches.iter().map(|branch| branch.start.clone()).collect()
}

/// The commits, up to the starts of `branches`, that are or descend from a marked commit which nothing vouches for.
fn containing(repo: &Repo, marked: Vec<Sha>, branches: &[Branch], vouching: &[Sha]) -> Result<BTreeSet<Sha>> {
    if marked.is_empty() {
        return Ok(BTreeSet::new());
    }
    // A start that git has deleted cannot be examined, so its branch is in doubt too.
    let (present, deleted): (Vec<_>, Vec<_>) = starts(branches).into_iter().partition(|start| repo.has_commit(start));
    let history = repo.commits_beyond(&present, vouching)?;
    let marked = BTreeSet::from_iter(marked);
    let mut found = BTreeSet::from_iter(history.iter().filter(|commit| marked.contains(commit)).cloned());
    // Oldest first, and again if wrong dates put a commit before its parent.
    loop {
        let before = found.len();
        for commit in history.iter().rev() {
            if !found.is_empty() && repo.parents(commit).iter().any(|parent| found.contains(parent)) {
                found.insert(commit.clone());
            }
        }
        if found.len() == before {
            found.extend(deleted);
            return Ok(found);
        }
    }
}

fn has_generated_name(project: &ProjectContext, name: &str) -> bool {
    let digits = name.strip_prefix(&format!("refs/heads/{}", project.settings.branch_prefix));
    digits.is_some_and(|digits| digits.len() == 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// The refs that worktrees of Kickoff's have checked out, whichever state directory they belong to.
fn branches_of_kickoffs_worktrees(repo: &Repo) -> Result<BTreeSet<String>> {
    let all = entries(&repo.common_dir.join("worktrees"))?.into_iter().map(|git_dir| Registration { git_dir });
    let branches = all.filter(|one| one.owner().is_some()).filter_map(|one| Repo::branch_at(&one.git_dir));
    Ok(branches.map(|branch| BranchName::new(branch).to_ref()).collect())
}
