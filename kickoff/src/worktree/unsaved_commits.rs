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
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];

/// Where an operation keeps commits that no ref has.
const OPERATION_COMMITS: [&str; 6] = [
    "MERGE_HEAD",
    "MERGE_AUTOSTASH",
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
    let own = Repo::open_git_dir(&registration.git_dir)?;
    examine_state(inspection, &own);
    let mut tips = commits_without_ref(&own)?;
    tips.extend(own.tips(&["refs/worktree/"])?);
    if !tips.is_empty() {
        let shared = Repo::open_git_dir(&project.repo()?.common_dir)?;
        inspection.commits = unreached(&shared, tips, &shared.tips(&["refs/"])?)?;
    }
    if let Some(commit) = inspection.commits.first() {
        inspection.keep(KeepReasonKind::UnreachableCommits, format!("No branch has the commit {}.", commit.short()));
    }
    examine_submodules(inspection, &registration.git_dir.join("modules"))
}

fn examine_state(inspection: &mut Inspection, repo: &Repo) {
    if let Some(lock) = (Registration { git_dir: repo.git_dir.clone() }).lock() {
        inspection.keep(KeepReasonKind::Locked, format!("git has locked it ({}).", lock.display()));
    }
    // With reftable, some of these are refs and not files.
    let under_way =
        |sign: &str| repo.git_dir.join(sign).exists() || (sign.ends_with("_HEAD") && repo.target_of(sign).is_some());
    if let Some((_, operation)) = OPERATIONS.iter().find(|(sign, _)| under_way(sign)) {
        inspection.keep(KeepReasonKind::OperationInProgress, format!("A {operation} is in progress."));
        inspection.submodule_repositories |= repo.git_dir == repo.common_dir;
    }
}

/// A worktree's submodules keep their repositories in its registration, checked out or not.
fn examine_submodules(inspection: &mut Inspection, folder: &Path) -> Result<()> {
    if !folder.join("HEAD").is_file() {
        return entries(folder)?
            .iter()
            .filter(|entry| entry.is_dir())
            .try_for_each(|entry| examine_submodules(inspection, entry));
    }
    let repo = Repo::open_git_dir(folder)?;
    examine_state(inspection, &repo);
    let mut published = repo.tips(&["refs/remotes/"])?;
    published.extend(ids_in(&folder.join("FETCH_HEAD")));
    let log = repo.reflog("HEAD")?;
    // What the clone began with came from the remote, even if none of its branches is known to reach that now.
    let arrivals = log.iter().zip(["clone:", "checkout:"]).take_while(|(entry, verb)| entry.note.starts_with(verb));
    published.extend(arrivals.map(|(entry, _)| entry.to.clone()));
    // Tags came with the clone, unless somebody has been making commits here.
    if !log.iter().any(|entry| makes_commit(&entry.note)) {
        published.extend(repo.tips(&["refs/tags/"])?);
    }
    let tips = [commits_without_ref(&repo)?, repo.tips(&["refs/heads/", "refs/stash"])?].concat();
    if let Some(commit) = unreached(&repo, tips, &published)?.first() {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        inspection.keep(
            KeepReasonKind::SubmoduleCommits,
            format!("The submodule `{name}` has the unpushed commit {}.", commit.short()),
        );
        inspection.submodule_repositories = true;
    }
    examine_submodules(inspection, &folder.join("modules"))
}

fn makes_commit(note: &str) -> bool {
    ["commit", "cherry-pick", "revert", "merge", "am", "pull", "rebase"].iter().any(|verb| note.starts_with(verb))
}

/// A detached HEAD, the commits that were made on one and left behind, and those of an operation.
fn commits_without_ref(repo: &Repo) -> Result<Vec<Sha>> {
    let mut tips = Vec::from_iter(repo.head().filter(|_| repo.branch().is_none()));
    for pair in repo.reflog("HEAD")?.windows(2) {
        // Commits that were amended or rebased away are not among these: they were replaced, not left.
        if makes_commit(&pair[0].note) && pair[1].note.starts_with(&format!("checkout: moving from {} ", pair[1].from))
        {
            tips.push(pair[1].from.clone());
        }
    }
    tips.extend(OPERATION_COMMITS.iter().flat_map(|file| ids_in(&repo.git_dir.join(file))));
    Ok(tips)
}

fn ids_in(file: &Path) -> Vec<Sha> {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    text.lines().filter_map(|line| Sha::parse(line.split_whitespace().next()?)).collect()
}

fn unreached(repo: &Repo, mut tips: Vec<Sha>, others: &[Sha]) -> Result<Vec<Sha>> {
    tips.sort();
    tips.dedup();
    tips.into_iter()
        .filter_map(|tip| repo.reaches(others, &tip).map(|reached| (!reached).then_some(tip)).transpose())
        .collect()
}
