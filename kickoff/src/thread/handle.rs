//! A thread's record, and what may be done to it without the thread's lock.

use std::path::Path;

use super::{LockedThread, THREADS_FOLDER, ThreadId, ThreadRecord};
use crate::{
    Error, Kickoff, Result,
    locks::LockName,
    stamp,
    store::{Lock, Store},
    worktree::WorktreeUsers,
};

pub(crate) struct Thread<'a> {
    pub kickoff: &'a Kickoff,
    pub id: ThreadId,
    pub(super) store: Store<ThreadRecord>,
}

impl<'a> Thread<'a> {
    /// The thread with this id, which need not have a record.
    pub fn new(kickoff: &'a Kickoff, id: &str) -> Result<Self> {
        let id = ThreadId::parse(id)?;
        Ok(Self { kickoff, store: kickoff.store(THREADS_FOLDER, &id.file_name()), id })
    }

    /// Runs a call about a thread that has a workspace, and names the thread in its error.
    pub fn with<T>(kickoff: &'a Kickoff, id: &str, call: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        Self::with_any(kickoff, id, |thread| match thread.read()?.path() {
            Some(_) => call(thread),
            None => Err(thread.no_workspace()),
        })
    }

    /// As [`Self::with`], for a thread that Kickoff may never have seen.
    pub fn with_any<T>(kickoff: &'a Kickoff, id: &str, call: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let outcome = Self::new(kickoff, id).and_then(|thread| call(&thread));
        outcome.map_err(|error| Error { thread_id: Some(id.to_owned()), ..error })
    }

    pub fn no_workspace(&self) -> Error {
        Error::invalid(format!("The thread {:?} has no workspace.", self.id.as_str())).with("reason", "unknownThread")
    }

    pub fn read(&self) -> Result<ThreadRecord> {
        self.store.read()
    }

    /// Whether it has a record, or a first call is preparing it and is about to write one.
    pub fn is_known(&self) -> Result<bool> {
        let lock = LockName::Thread(&self.id.file_name()).path(self.kickoff);
        Ok((lock.exists() && self.try_lock()?.is_none()) || !self.read()?.thread_id.is_empty())
    }

    /// Changes the record. The thread's own worktree is out of reach here: that takes a [`LockedThread`].
    pub fn update<T>(&self, change: impl FnOnce(&mut ThreadRecord) -> Result<T>) -> Result<T> {
        self.store.update(|record| {
            if record.thread_id.is_empty() {
                (record.thread_id, record.created_at_ms) = (self.id.to_string(), stamp::now_ms());
            }
            change(record)
        })
    }

    /// [`Self::update`] for a change that cannot fail. Answers with the record.
    pub fn change(&self, change: impl FnOnce(&mut ThreadRecord)) -> Result<ThreadRecord> {
        self.update(|record| {
            change(record);
            Ok(record.clone())
        })
    }

    /// Waits until no other call is making or removing this thread's worktree.
    pub fn lock(&self) -> Result<LockedThread<'_>> {
        self.kickoff.control.cancel.poll(|| self.try_lock())
    }

    pub fn try_lock(&self) -> Result<Option<LockedThread<'_>>> {
        let lock = Lock::try_exclusive(&LockName::Thread(&self.id.file_name()).path(self.kickoff))?;
        Ok(lock.map(|lock| LockedThread::new(self, lock)))
    }

    /// Takes a share of the lock that marks a running turn or job.
    pub fn hold(&self) -> Result<Lock> {
        Lock::shared(&LockName::Hold(&self.id.file_name()).path(self.kickoff))
    }

    pub fn is_held(&self) -> Result<bool> {
        if !LockName::Hold(&self.id.file_name()).path(self.kickoff).exists() {
            return Ok(false);
        }
        let _probe = Lock::exclusive(&LockName::HoldProbe.path(self.kickoff))?;
        Ok(Lock::try_exclusive(&LockName::Hold(&self.id.file_name()).path(self.kickoff))?.is_none())
    }

    /// Makes new holds wait for as long as the lock is kept. `None` if the thread is held.
    pub fn exclude_holds(&self) -> Result<Option<Lock>> {
        let _probe = Lock::exclusive(&LockName::HoldProbe.path(self.kickoff))?;
        Lock::try_exclusive(&LockName::Hold(&self.id.file_name()).path(self.kickoff))
    }

    /// Notes that the thread uses a checkout which is not its own. Keep the locks until the record says so too.
    pub fn enter(&self, checkout: &Path) -> Result<Vec<Lock>> {
        WorktreeUsers::add(self.kickoff, checkout, self.id.as_str())
    }
}
