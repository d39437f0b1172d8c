//! A spare that one call has reserved: checking it, and handing it over or deleting it.

use std::{fs, path::Path};

use super::{
    Advance, SpareRecord, Target,
    fingerprint::{is_untouched, is_untouched_orphan},
};
use crate::{
    Error, ErrorCode, Result,
    files::delete_folder,
    process::end_tagged,
    project::{ProjectContext, SharedHooks},
    setup::Ports,
    store::Lock,
    thread::{OwnWorktree, Thread},
    worktree::WorktreeLocation,
};

/// A spare that this call alone may use.
pub(crate) struct Spare<'a> {
    pub(super) project: &'a ProjectContext<'a>,
    pub(super) record: SpareRecord,
    /// Held by a send, so that other sends do not take it for a warming call and wait.
    pub(super) claim: Option<Lock>,
    _reserved: Lock,
}

impl<'a> Spare<'a> {
    /// Reserves and stores a spare of which nothing exists yet.
    pub(super) fn create(project: &'a ProjectContext<'a>, record: SpareRecord) -> Result<Self> {
        let spare = Self { project, claim: None, _reserved: Lock::exclusive(&record.lock_path(project))?, record };
        spare.save().map(|()| spare)
    }

    /// `None` if another call has it, or has had it.
    pub fn lock(project: &'a ProjectContext<'a>, seen: &SpareRecord) -> Result<Option<Self>> {
        let Some(reserved) = Lock::try_exclusive(&seen.lock_path(project))? else { return Ok(None) };
        Self::locked(project, seen, reserved)
    }

    pub(super) fn locked(project: &'a ProjectContext<'a>, seen: &SpareRecord, reserved: Lock) -> Result<Option<Self>> {
        let record = seen.store(project).read()?;
        Ok((record.location == seen.location).then_some(Self { project, record, claim: None, _reserved: reserved }))
    }

    pub fn location(&self) -> &WorktreeLocation {
        &self.record.location
    }

    /// Whether it is as it was when its fingerprint was taken.
    pub fn check(&self) -> Result<bool> {
        is_untouched(&self.record, self.project)
    }

    /// Gets it out of the way unless [`Self::check`] was sure.
    pub fn unless_touched(self, checked: Result<bool>) -> Result<Option<Self>> {
        match checked {
            Ok(true) => Ok(Some(self)),
            Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::GitUnavailable) => Err(error),
            _ if is_untouched_orphan(&self.record, self.project) => self.discard_orphan().map(|()| None),
            _ => self.set_aside().map(|()| None),
        }
    }

    /// Makes it the worktree of the thread that `owner` stands for, with the files of `target`. HEAD is left for the
    /// caller. `None` if the result could differ from a cold start's, and then the spare stays as it is.
    pub fn hand_over(mut self, owner: &str, target: Target) -> Result<Option<SpareRecord>> {
        let project = self.project;
        let Some(advance) = Advance::plan(project, &self.record, target)? else { return Ok(None) };
        // From here on nothing deletes it as a spare, even if its record outlives a crash.
        self.record.location.registration(&project.repo()?.common_dir).set_owner(owner)?;
        self.forget()?;
        advance.apply(project, &project.git_tagged(owner), &mut self.record, target)?;
        Ok(Some(self.record))
    }

    /// Deletes it, or sets it aside if somebody has touched it.
    pub fn retire(self) -> Result<()> {
        if self.record.fingerprint.is_none() {
            end_tagged(&self.record.location.owner);
            return self.discard();
        }
        let checked = self.check();
        self.unless_touched(checked)?.map_or(Ok(()), Self::discard)
    }

    pub(super) fn discard(self) -> Result<()> {
        self.delete_with(|| self.record.location.discard(self.repository()?))
    }

    /// For a spare whose repository is gone, was cloned again or has moved. git cannot work in it.
    fn discard_orphan(self) -> Result<()> {
        let location = &self.record.location;
        self.delete_with(|| {
            delete_folder(&location.path)?;
            let repository = self.project.repo().ok().filter(|repo| location.is_registered(&repo.common_dir));
            repository.map_or(Ok(()), |repo| location.registration(&repo.common_dir).remove())
        })
    }

    fn delete_with(&self, delete_files: impl FnOnce() -> Result<()>) -> Result<()> {
        let runner = self.record.location.script_runner(self.project);
        runner.process_groups().end();
        if let Ok(repository) = self.repository() {
            // A hook that cannot be put back is no reason to keep the files.
            let _ = SharedHooks::restore(repository, &self.record.location.path);
        }
        delete_files()?;
        let _ = fs::remove_file(runner.log);
        Ports::of(self.project.kickoff).prune()?;
        self.forget()
    }

    /// Somebody's work may be in it, so it becomes a released workspace, which only a checked removal deletes.
    fn set_aside(self) -> Result<()> {
        let SpareRecord { location, project, prepared, .. } = &self.record;
        let registration = location.registration(self.repository()?);
        let claimed = registration.owner().is_some_and(|owner| owner != location.owner);
        if !claimed && (registration.exists() || location.path.exists()) {
            let _ = registration.distrust_index();
            let thread = Thread::new(self.project.kickoff, &format!("spare-{}", location.name))?;
            let mut worktree = OwnWorktree::found_at(location.clone());
            worktree.prepared = prepared.clone();
            thread.lock()?.save_with(Some(&worktree), |record| {
                record.project = project.clone();
                record.release();
            })?;
        }
        self.forget()
    }

    /// Where the repository is now, or else where it was.
    fn repository(&self) -> Result<&Path> {
        let now = self.project.repo().ok().map(|repo| repo.common_dir.as_path());
        now.or(self.record.project.repository.as_deref())
            .ok_or_else(|| Error::invalid("A spare's record names no repository."))
    }

    pub(super) fn save(&self) -> Result<()> {
        self.record.store(self.project).update(|stored| {
            stored.clone_from(&self.record);
            Ok(())
        })
    }

    fn forget(&self) -> Result<()> {
        self.record.store(self.project).delete_for_good()?;
        for lock in [self.record.lock_path(self.project), self.record.claim_lock_path(self.project)] {
            let _ = fs::remove_file(lock);
        }
        Ok(())
    }
}
