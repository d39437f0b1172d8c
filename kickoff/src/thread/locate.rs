//! Finding a thread's project and worktree after people have moved, deleted or pruned things.

use std::path::Path;

use super::{Event, LockedThread, OwnWorktree, Thread, ThreadRecord};
use crate::{
    Kickoff, Result,
    git::Repo,
    project::{Identities, Project, ProjectContext, ProjectLocation},
    settings::Context,
    worktree::{Presence, link_again, moved_location, register_again},
};

/// The project where it is now, if its repository has moved to where the worktree, the caller or another call says.
fn moved_project(kickoff: &Kickoff, record: &ThreadRecord, hint: Option<&Path>) -> Option<Project> {
    let (old, own) = (record.project.repository.as_deref()?, record.worktree());
    let is_registered = |repository: &Path| own.is_some_and(|own| own.location.is_registered(repository));
    if is_registered(old) {
        return None;
    }
    let (known, key) = (Identities::read(kickoff).ok()?, record.project.repository_key());
    let has_left = !old.exists() || known.key_of(old) != key;
    let has_branch = |repo: &Repo| {
        own.is_some_and(|own| own.branch.find(repo).is_ok_and(|(name, _)| own.branch.created_at(repo, &name).is_some()))
    };
    let is_same = |repo: &Repo| {
        is_registered(&repo.common_dir) || (has_left && (known.key_of(&repo.common_dir) == key || has_branch(repo)))
    };
    let places = [known.path_of(key), own.map(|own| own.location.path.as_path()), hint];
    let mut candidates =
        places.into_iter().flatten().filter(|path| *path != old).filter_map(|path| Repo::discover(path).ok());
    let repo = candidates.find(|repo| repo.common_dir != old && is_same(repo))?;
    Some(Project::in_repository(kickoff, &record.project, &repo.common_dir))
}

/// The record, after it has followed a move of its repository. It stays as it is while another call has the thread.
pub(crate) fn follow_if_moved(kickoff: &Kickoff, record: ThreadRecord, hint: Option<&Path>) -> ThreadRecord {
    if record.project.repository.as_ref().is_none_or(|repository| repository.exists())
        || moved_project(kickoff, &record, hint).is_none()
    {
        return record;
    }
    let context = Context { project: hint.map(Path::to_owned), layers: None };
    let followed = Thread::new(kickoff, &record.thread_id).and_then(|thread| {
        thread.try_lock()?.map(|thread| locate_project(&thread, &context).map(drop)).transpose()?;
        thread.read()
    });
    followed.unwrap_or(record)
}

/// The thread's project. If that has moved, the record and the worktree's links follow it.
pub(crate) fn locate_project<'a>(thread: &LockedThread<'a>, context: &'a Context) -> Result<ProjectContext<'a>> {
    let (record, layers) = (thread.read()?, context.layers.as_ref());
    let Some(moved) = moved_project(thread.kickoff, &record, context.project.as_deref()) else {
        return ProjectContext::reopen(thread.kickoff, &record.project, layers);
    };
    let project = ProjectContext::new(thread.kickoff, moved, layers)?;
    let repo = project.repo()?;
    project.location.remember(thread.kickoff);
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
pub(crate) fn locate_worktree(project: &ProjectLocation, worktree: &mut OwnWorktree) -> Presence {
    let repository = project.repository.as_deref().unwrap_or(&project.folder);
    let mut presence = Presence::of(&worktree.location, repository);
    if presence != Presence::Present
        && let Some(moved) = moved_location(&worktree.location, repository)
    {
        worktree.location = moved;
        presence = Presence::Present;
    }
    if presence == Presence::Foreign && worktree.is_removed() { Presence::Gone } else { presence }
}

/// What a repair does about files whose registration and branch are both gone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DeletedBranch {
    /// The branch begins again where the worktree did, and the work since shows as edits.
    Recreate,
    Fail,
}

/// As [`locate_worktree`], and it records a move, and restores a `.git` file or a registration that is lost.
pub(crate) fn repair_worktree(
    thread: &LockedThread,
    project: &ProjectContext,
    worktree: &mut OwnWorktree,
    deleted_branch: DeletedBranch,
) -> Result<Presence> {
    let (repo, before) = (project.repo()?, worktree.location.clone());
    let presence = locate_worktree(&project.location, worktree);
    if worktree.location != before {
        thread.save(worktree)?;
    }
    match presence {
        Presence::Gone | Presence::Foreign => return Ok(presence),
        Presence::Unlinked => link_again(&worktree.location, &repo.common_dir)?,
        Presence::Unregistered => {
            if let Some(base) = worktree.base.as_ref().filter(|_| deleted_branch == DeletedBranch::Recreate) {
                worktree.branch.recreate_if_deleted(project, &base.sha)?;
                thread.save(worktree)?;
            }
            register_again(project, &worktree.location, &worktree.branch)?
        }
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
