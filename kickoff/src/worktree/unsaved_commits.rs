//! The commits and operations that would be lost with a worktree's registration.

use std::{fs, path::Path};

use super::{Inspection, KeepReasonKind};
use crate::{
    Result,
    git::{Registration, Repo, Sha},
    project::ProjectContext,
    state::entries,
};

/// What git leaves in its directory during an operation.
const OPERATION_FILES: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];
/// The same for refs, which are no files under reftable.
const OPERATION_REFS: [(&str, &str); 2] = [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

/// The files in which an operation keeps commits. `MERGE_HEAD` is a list, and a file with any ref format.
const COMMIT_FILES: [&str; 5] = [
    "MERGE_HEAD",
    "rebase-merge/autostash",
    "rebase-merge/orig-head",
    "rebase-apply/autostash",
    "rebase-apply/orig-head",
];

pub(super) fn examine_repositories(
    inspection: &mut Inspection,
    project: &ProjectContext,
    registration: &Registration,
) -> Result<()> {
    inspection.check(|inspection| examine_submodules(inspection, &registration.git_dir.join("modules")))?;
    let own = Repo::open_git_dir(&registration.git_dir)?;
    examine_operation(inspection, &own);
    let in_use = [commits_in_use(&own), own.tips(&["refs/worktree/", "refs/rewritten/"])?].concat();
    let remembered = commits_in_reflog(&own, "HEAD")?;

    // The branch and its reflog stay, and nearly always reach everything. That spares reading every ref.
    let branch = own.branch().map(|name| format!("refs/heads/{name}"));
    let tip = Vec::from_iter(branch.as_deref().and_then(|branch| own.commit_of(branch)));
    let branch_log = branch.map_or(Ok(Vec::new()), |branch| commits_in_reflog(&own, &branch))?;
    let in_use = own.unreached_heads(&in_use, &tip)?;
    let remembered = own.unreached_heads(&remembered, &[tip, branch_log].concat())?;
    if in_use.is_empty() && remembered.is_empty() {
        return Ok(());
    }
    let shared = Repo::open_git_dir(&project.repo()?.common_dir)?.tips(&["refs/"])?;
    inspection.commits = own.unreached_heads(&in_use, &shared)?;
    if let Some(commit) = inspection.commits.first() {
        inspection.keep(KeepReasonKind::UnreachableCommits, format!("No branch has the commit {}.", commit.short()));
    }
    inspection.commits.extend(own.unreached_heads(&remembered, &[shared, in_use].concat())?);
    Ok(())
}

/// Answers whether there is one.
fn examine_operation(inspection: &mut Inspection, repo: &Repo) -> bool {
    let by_file = OPERATION_FILES.iter().find(|(file, _)| repo.git_dir.join(file).exists());
    let found = by_file.or_else(|| OPERATION_REFS.iter().find(|(name, _)| repo.target_of(name).is_some()));
    if let Some((_, operation)) = found {
        inspection.keep(KeepReasonKind::OperationInProgress, format!("A {operation} is in progress."));
    }
    found.is_some()
}

/// A worktree's submodules keep their repositories in its registration, checked out or not.
fn examine_submodules(inspection: &mut Inspection, folder: &Path) -> Result<()> {
    if !folder.join("HEAD").is_file() {
        let inside = entries(folder)?;
        return inside
            .iter()
            .filter(|entry| entry.is_dir())
            .try_for_each(|entry| examine_submodules(inspection, entry));
    }
    inspection.examine_lock(&Registration { git_dir: folder.to_owned() });
    let repo = Repo::open_git_dir(folder)?;
    inspection.submodule_repositories |= examine_operation(inspection, &repo);

    let log = repo.reflog("HEAD")?;
    let made = Vec::from_iter(log.iter().filter(|entry| entry.made_commit()).map(|entry| entry.to.clone()));
    let mut published = [repo.tips(&["refs/remotes/"])?, ids_in(&folder.join("FETCH_HEAD"))].concat();
    // What the clone began with came from the remote, even if none of its branches is known to reach that now.
    let arrivals = log.iter().zip(["clone:", "checkout:"]).take_while(|(entry, verb)| entry.note.starts_with(verb));
    published.extend(arrivals.map(|(entry, _)| entry.to.clone()));
    // Tags came with the clone, unless somebody has been making commits here.
    let tags = repo.tips(&["refs/tags/"])?;
    let mut tips = [commits_in_use(&repo), repo.tips(&["refs/heads/", "refs/stash"])?].concat();
    if made.is_empty() {
        published.extend(tags);
    }
    tips.retain(|tip| repo.has_commit(tip));
    if let Some(commit) = repo.unreached_heads(&tips, &published)?.first() {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let message = format!("The submodule `{name}` has the unpushed commit {}.", commit.short());
        inspection.keep(KeepReasonKind::SubmoduleCommits, message);
        inspection.submodule_repositories = true;
    }
    let made = Vec::from_iter(made.into_iter().filter(|commit| repo.has_commit(commit)));
    inspection.submodule_repositories |= !repo.unreached_heads(&made, &published)?.is_empty();
    examine_submodules(inspection, &folder.join("modules"))
}

/// A detached HEAD, and the commits of an operation.
fn commits_in_use(repo: &Repo) -> Vec<Sha> {
    let detached = repo.head().filter(|_| repo.branch().is_none());
    let listed = COMMIT_FILES.iter().flat_map(|file| ids_in(&repo.git_dir.join(file)));
    listed.chain(detached).chain(repo.commit_of("MERGE_AUTOSTASH")).filter(|commit| repo.has_commit(commit)).collect()
}

/// Every commit that a ref's log names, as far as git still has it.
pub(super) fn commits_in_reflog(repo: &Repo, name: &str) -> Result<Vec<Sha>> {
    let mut commits = Vec::from_iter(repo.reflog(name)?.into_iter().flat_map(|entry| [entry.from, entry.to]));
    commits.sort();
    commits.dedup();
    commits.retain(|commit| repo.has_commit(commit));
    Ok(commits)
}

fn ids_in(file: &Path) -> Vec<Sha> {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    text.lines().filter_map(|line| Sha::parse(line.split_whitespace().next()?)).collect()
}
