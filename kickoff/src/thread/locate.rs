//! Finding a thread's project and worktree after people have moved, deleted or pruned things.

use std::path::Path;

use super::{Event, LockedThread, OwnWorktree, ThreadRecord};
use crate::{
    Result,
    git::Repo,
    project::{Project, ProjectContext, ProjectLocation},
    settings::Context,
    worktree::{Presence, moved_location, register_again},
};

/// The project where it is now, if its repository has moved to where the worktree or the caller says.
fn moved_project(record: &ThreadRecord, hint: Option<&Path>) -> Option<Project> {
    let (old, own) = (record.project.repository.as_deref()?, record.worktree()?);
    if own.location.is_registered(old) || (own.is_removed() && old.exists()) {
        return None;
    }
    let has_branch =
        |repo: &Repo| own.branch.find(repo).is_ok_and(|(name, _)| own.branch.created_at(repo, &name).is_some());
    let is_same = |repo: &Repo| own.location.is_registered(&repo.common_dir) || (!old.exists() && has_branch(repo));
    let mut candidates =
        [own.location.path.as_path()].into_iter().chain(hint).filter_map(|path| Repo::discover(path).ok());
    let repo = candidates.find(|repo| repo.common_dir != old && is_same(repo))?;
    let location =
        ProjectLocation { folder: Default::default(), repository: Some(repo.common_dir), ..record.project.clone() };
    Some(Project::reopen(&location))
}

/// The thread's project. If that has moved, the record and the worktree's links follow it.
pub(crate) fn locate_project<'a>(thread: &LockedThread<'a>, context: &'a Context) -> Result<ProjectContext<'a>> {
    let (record, layers) = (thread.read()?, context.layers.as_ref());
    let Some(moved) = moved_project(&record, context.project.as_deref()) else {
        return ProjectContext::reopen(thread.kickoff, &record.project, layers);
    };
    let project = ProjectContext::new(thread.kickoff, moved, layers)?;
    let repo = project.repo()?;
    if let Some(OwnWorktree { location, .. }) = record.worktree()
        && location.is_registered(&repo.common_dir)
        && location.path.join(".git").is_file()
    {
        project.git.repair(repo, &location.path)?;
    }
    thread.change(|record| {
        if record.shared_checkout.as_ref().is_some_and(|shared| record.project.within(shared) == record.project.folder)
        {
            record.shared_checkout.clone_from(&repo.checkout);
        }
        record.project = project.location.clone();
    })?;
    Ok(project)
}

/// What is at the worktree's path, after any `git worktree move`. It changes nothing on disk.
pub(crate) fn locate_worktree(project: &ProjectContext, worktree: &mut OwnWorktree) -> Result<Presence> {
    let repository = &project.repo()?.common_dir;
    if let Some(moved) = moved_location(&worktree.location, repository) {
        worktree.location = moved;
    }
    Ok(match Presence::of(&worktree.location, repository) {
        Presence::Foreign if worktree.is_removed() => Presence::Gone,
        presence => presence,
    })
}

/// As [`locate_worktree`], and it records a move and restores a registration that git has dropped.
pub(crate) fn repair_worktree(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
) -> Result<Presence> {
    let before = worktree.location.clone();
    let presence = locate_worktree(project, worktree)?;
    if worktree.location != before {
        thread.save(worktree)?;
    }
    match presence {
        Presence::Gone | Presence::Foreign => return Ok(presence),
        Presence::Unregistered => register_again(project, &worktree.location, &worktree.branch)?,
        Presence::Present => {}
    }
    if worktree.is_removed() {
        thread.transition(worktree, Event::FoundAgain)?;
        if let Some(outcome) = worktree.setup() {
            thread.transition(worktree, Event::Verified(outcome))?;
        }
    }
    Ok(Presence::Present)
}
