//! A spare that one call has reserved: checking it, moving it to a commit, and handing it over or deleting it.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use super::{SpareRecord, fingerprint::is_untouched, inputs::original, record::Copied};
use crate::{
    Error, ErrorCode, Result,
    files::content_digest,
    git::{Change, Git, Sha},
    process::end_tagged,
    project::ProjectContext,
    setup::{IncludedFiles, SetupPlan, StepKey},
    store::Lock,
    thread::{OwnWorktree, Thread},
    worktree::WorktreeLocation,
};

/// A spare that this call alone may use.
pub(crate) struct Spare<'a> {
    pub(super) project: &'a ProjectContext<'a>,
    pub(super) record: SpareRecord,
    pub(super) _reserved: Lock,
}

impl<'a> Spare<'a> {
    /// A usable spare that no other call has, if there is one. This never waits for warming.
    pub fn reserve(project: &'a ProjectContext<'a>) -> Result<Option<Self>> {
        let mut usable = SpareRecord::all(project)?.into_iter().filter(|record| record.is_usable(project));
        usable
            .find_map(|record| {
                Self::lock(project, &record).map(|spare| spare.filter(|it| it.record.fingerprint.is_some())).transpose()
            })
            .transpose()
    }

    /// `None` if another call has it, or has had it.
    pub fn lock(project: &'a ProjectContext<'a>, seen: &SpareRecord) -> Result<Option<Self>> {
        let Some(reserved) = Lock::try_exclusive(&seen.lock_path(project))? else { return Ok(None) };
        let record = seen.store(project).read()?;
        Ok((record.location == seen.location).then_some(Self { project, record, _reserved: reserved }))
    }

    pub fn location(&self) -> &WorktreeLocation {
        &self.record.location
    }

    /// Whether it is as it was when its fingerprint was taken.
    pub fn check(&self) -> Result<bool> {
        is_untouched(&self.record, self.project)
    }

    /// Sets it aside unless [`Self::check`] was sure.
    pub fn unless_touched(self, checked: Result<bool>) -> Result<Option<Self>> {
        match checked {
            Ok(true) => Ok(Some(self)),
            Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::GitUnavailable) => Err(error),
            _ => self.set_aside().map(|()| None),
        }
    }

    /// Makes it a thread's. From here on nothing deletes it as a spare, even if its record outlives a crash.
    pub fn hand_over(&self, owner: &str) -> Result<()> {
        self.record.location.registration(&self.project.repo()?.common_dir).set_owner(owner)?;
        self.forget()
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
        self.record.location.discard(self.repository()?)?;
        let _ = std::fs::remove_file(self.record.location.log_path(self.project.kickoff));
        self.forget()
    }

    /// Somebody's work may be in it, so it becomes a released workspace, which only a checked removal deletes.
    fn set_aside(self) -> Result<()> {
        let SpareRecord { location, project, .. } = &self.record;
        let registration = location.registration(self.repository()?);
        let claimed = registration.owner().is_some_and(|owner| owner != location.owner);
        if !claimed && (registration.exists() || location.path.exists()) {
            let _ = registration.distrust_index();
            let thread = Thread::new(self.project.kickoff, &format!("spare-{}", location.name))?;
            thread.lock()?.save_with(Some(&OwnWorktree::found_at(location.clone())), |record| {
                record.project = project.clone();
                record.release();
            })?;
        }
        self.forget()
    }

    fn repository(&self) -> Result<&std::path::Path> {
        self.record.project.repository.as_deref().ok_or_else(|| Error::invalid("A spare's record names no repository."))
    }

    pub(super) fn save(&self) -> Result<()> {
        self.record.store(self.project).update(|stored| {
            stored.clone_from(&self.record);
            Ok(())
        })
    }

    fn forget(&self) -> Result<()> {
        self.record.store(self.project).delete_for_good()?;
        let _ = std::fs::remove_file(self.record.lock_path(self.project));
        Ok(())
    }

    pub fn changes_to(&self, sha: &Sha, plan: &SetupPlan, included: &IncludedFiles) -> Result<Option<Vec<Change>>> {
        self.record.changes_to(self.project, sha, plan, included)
    }

    /// Writes the `changes` and refreshes the copies. HEAD is left for the caller.
    pub fn advance(
        &mut self,
        git: &Git,
        sha: &Sha,
        changes: &[Change],
        plan: &SetupPlan,
        included: &IncludedFiles,
    ) -> Result<()> {
        let (project, record) = (self.project, &mut self.record);
        let worktree = record.location.path.clone();
        let tracked: HashSet<&Path> = changes.iter().map(|change| change.path.as_path()).collect();
        let folders: HashSet<&Path> = tracked.iter().flat_map(|path| path.ancestors()).collect();
        let in_the_way = |path: &&Path| folders.contains(path) || path.ancestors().any(|above| tracked.contains(above));
        let mut stale = record.stale_copies(included);
        stale.extend(record.copies.keys().map(Path::new).filter(in_the_way).map(PathBuf::from));

        let mut before = std::collections::HashMap::new();
        for path in stale {
            let Some(copied) = record.copies.remove(path.to_string_lossy().as_ref()) else { continue };
            let _ = fs::remove_file(worktree.join(&path));
            for emptied in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
                let _ = fs::remove_dir(worktree.join(emptied));
            }
            before.insert(path, copied.content);
        }
        if let Some(from) = record.sha.replace(sha.clone()) {
            git.advance(project.git_config()?, &worktree, [&from, sha], changes)?;
        }

        let mut changed: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
        for path in &included.paths {
            let name = path.to_string_lossy();
            // Taken before the copy, so that an edit during it shows next time.
            let Some(original) = original(included, path).filter(|_| !record.copies.contains_key(name.as_ref())) else {
                continue;
            };
            if included.copy(path, &worktree)? {
                let content = content_digest(&worktree.join(path))?;
                if before.remove(path).as_ref() != Some(&content) {
                    changed.push(path.clone());
                }
                record.copies.insert(name.into_owned(), Copied { original, content });
            }
        }
        changed.extend(before.into_keys());
        record.outdate(project, &plan.steps, &changed)
    }

    /// The keys of the steps that need not run at send.
    pub fn finished_steps(&self) -> impl Iterator<Item = StepKey> {
        self.record.steps.iter().filter(|ran| ran.current).map(|ran| ran.key.clone())
    }
}
