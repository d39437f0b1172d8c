//! The branches that gc takes off the branch list.

use std::{cell::OnceCell, collections::HashMap, path::PathBuf, thread::sleep, time::Duration};

use super::report::stays;
use crate::{
    Error, Result,
    git::{Repo, Sha},
    project::{BranchName, ProjectContext},
    thread::{LockedThread, OwnWorktree, ThreadRecord},
    workspace::KeepReasonKind,
    worktree::{DefaultBranch, SavedBranch, branches_by_creation_note, users_of_branch},
};

/// One repository's branches by their creation note, read when they are first needed.
pub(super) struct OwnBranches<'a> {
    by_note: OnceCell<Result<HashMap<String, BranchName>>>,
    /// The threads of all projects.
    records: &'a [ThreadRecord],
}

/// A branch that Kickoff created, that no worktree has, and whose work the default branch has.
pub(super) struct FinishedBranch {
    pub name: BranchName,
    tip: Sha,
    landed: bool,
}

impl<'a> OwnBranches<'a> {
    pub fn new(records: &'a [ThreadRecord]) -> Self {
        Self { by_note: OnceCell::new(), records }
    }

    /// Whether another thread went on with the branch. Resuming that one would not know where it was saved.
    fn is_anothers(&self, project: &ProjectContext, name: &BranchName, worktree: &OwnWorktree) -> bool {
        self.records.iter().any(|record| {
            record.worktree().is_some_and(|other| {
                other.branch.name.as_ref() == Some(name)
                    && other.location.owner != worktree.location.owner
                    && other.branch.saved.is_none()
                    && (other.branch.creation_note.is_empty() || record.released_at_ms.is_none())
                    && record.belongs_to(&project.location)
            })
        })
    }

    /// The branch that Kickoff created for the worktree, if that is finished once the worktree is gone.
    pub fn finished(&self, project: &ProjectContext, worktree: &OwnWorktree) -> Result<Option<FinishedBranch>> {
        let Ok(repo) = project.repo() else { return Ok(None) };
        let by_note = self.by_note.get_or_init(|| branches_by_creation_note(repo)).as_ref().map_err(Error::clone)?;
        let own =
            by_note.get(&worktree.branch.creation_note).filter(|name| worktree.branch.created_at(repo, name).is_some());
        let Some((name, tip)) = own.and_then(|name| Some((name.clone(), name.tip(repo)?))) else { return Ok(None) };

        let default = DefaultBranch::of(project)?;
        let landing =
            default.landing(&tip, Some(name.as_str()))?.filter(|landing| landing.landed || landing.ahead == 0);
        let own_git_dir =
            worktree.location.own_registration(&project.location).map(|registration| registration.git_dir);
        match landing {
            Some(landing)
                if !default.is_named(&name)
                    && !self.is_anothers(project, &name, worktree)
                    && users_of_branch(repo, &name)?.iter().all(|user| Some(user) == own_git_dir.as_ref()) =>
            {
                check_refs_are_unlocked(repo)?;
                Ok(Some(FinishedBranch { name, tip, landed: landing.landed }))
            }
            _ => Ok(None),
        }
    }
}

impl FinishedBranch {
    /// The record says first where the tip will be, so that no crash hides it from `resume`.
    pub fn take_off_list(
        self,
        thread: &LockedThread,
        project: &ProjectContext,
        mut worktree: OwnWorktree,
    ) -> Result<String> {
        let mut saved = SavedBranch::plan(project, &self.name, &worktree.location.owner)?;
        saved.landed = self.landed;
        // It may have been renamed since the removal. If the agent went on to a branch of its own, that stays the thread's.
        if worktree.branch.name.as_ref().is_none_or(|name| project.repo().is_ok_and(|repo| name.tip(repo).is_none())) {
            worktree.branch.name = Some(self.name.clone());
        }
        worktree.branch.saved = Some(saved.clone());
        thread.save(&worktree)?;
        let saved_refs = saved.take_off_list(project, &self.tip, &worktree.location.name)?;
        thread.change(|record| record.saved_refs.extend(saved_refs)).map(|_| saved.name)
    }
}

/// git deletes no ref while one of these exists, and leaves it behind when it is killed.
pub(super) fn check_refs_are_unlocked(repo: &Repo) -> Result<()> {
    let locks = ["packed-refs.lock", "reftable/tables.list.lock"].map(|lock| repo.common_dir.join(lock));
    // A running git has it for a moment only, so a new one is given a second to go.
    let lasts = |lock: &&PathBuf| {
        let age = lock.metadata().and_then(|found| found.modified()).map(|since| since.elapsed().unwrap_or_default());
        age.map(|age| sleep(Duration::from_secs(1).saturating_sub(age))).is_ok() && lock.exists()
    };
    match locks.iter().find(lasts) {
        None => Ok(()),
        Some(lock) => {
            let message = format!(
                "git can delete no ref while {} exists. If no git is running, delete that file.",
                lock.display()
            );
            stays(KeepReasonKind::Locked, message)
        }
    }
}
