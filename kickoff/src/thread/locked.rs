//! A thread whose lock this call has. Nothing else can change the thread's own worktree.

use std::ops::Deref;

use super::{Event, OwnWorktree, Thread, ThreadRecord};
use crate::{Result, store::Lock};

pub(crate) struct LockedThread<'a> {
    thread: &'a Thread<'a>,
    lock: Lock,
}

impl<'a> Deref for LockedThread<'a> {
    type Target = Thread<'a>;

    fn deref(&self) -> &Thread<'a> {
        self.thread
    }
}

impl<'a> LockedThread<'a> {
    pub(super) fn new(thread: &'a Thread<'a>, lock: Lock) -> Self {
        Self { thread, lock }
    }

    /// Durably stores the worktree, and `change` in the same write. With `None`, the thread has no worktree any more.
    pub fn save_with(
        &self,
        worktree: Option<&OwnWorktree>,
        change: impl FnOnce(&mut ThreadRecord),
    ) -> Result<ThreadRecord> {
        self.change(|record| {
            change(record);
            record.worktree = worktree.cloned();
        })
    }

    pub fn save(&self, worktree: &OwnWorktree) -> Result<()> {
        self.save_with(Some(worktree), |_| {}).map(drop)
    }

    /// Moves the worktree to its next state, and stores that with `change` in one write.
    pub fn transition_with(
        &self,
        worktree: &mut OwnWorktree,
        event: Event,
        change: impl FnOnce(&mut ThreadRecord),
    ) -> Result<ThreadRecord> {
        worktree.apply(event)?;
        tracing::debug!(thread = %self.id, state = ?worktree.state());
        self.save_with(Some(worktree), change)
    }

    pub fn transition(&self, worktree: &mut OwnWorktree, event: Event) -> Result<()> {
        self.transition_with(worktree, event, |_| {}).map(drop)
    }

    /// Undoes a release, and answers with the record. A call does this first, so that a release during the call stays.
    pub fn undo_release(&self) -> Result<ThreadRecord> {
        match self.read()? {
            record if record.released_at_ms.is_none() => Ok(record),
            _ => self.change(|record| record.released_at_ms = None),
        }
    }

    /// Deletes the record and the lock, which frees the id.
    pub fn delete_record(self) -> Result<()> {
        self.store.delete_for_good().map(|()| self.lock.delete())
    }
}
