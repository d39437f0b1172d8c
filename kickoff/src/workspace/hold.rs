//! Holds: marks of a running turn or job, which die with their process.

use super::{
    record::{Phase, Thread},
    requests::DeferredRequest,
};
use crate::{Error, ErrorCode, Kickoff, Result, settings::Context, store::Lock};

/// While it lives, the thread's workspace is not removed and its deferred requests wait.
///
/// Dropping it settles the requests that were waiting for it. [`release`](Self::release) says which.
#[derive(Debug)]
#[must_use = "a hold ends when it is dropped"]
pub struct Hold {
    kickoff: Kickoff,
    thread_id: String,
    context: Context,
    locks: Vec<Lock>,
}

impl Kickoff {
    /// Marks a running turn or background job. It fails unless the workspace is ready, and once a removal has begun.
    pub fn hold(&self, thread_id: &str, context: &Context) -> Result<Hold> {
        self.with_thread(thread_id, |thread| {
            let mut locks = vec![Lock::shared(&thread.hold_lock())?];
            let seen = thread.store.read()?;
            let unready =
                || Error::new(ErrorCode::Conflict, "The workspace is not ready, or is being removed. Resume it first.");
            let path = seen.path().ok_or_else(unready)?;
            // A guest signs again, since the worktree may have been removed and recreated under it.
            let protected = if seen.visit.is_some() { thread.enter(path) } else { self.protect(path) };
            locks.extend(
                protected.map_err(|error| if error.code == ErrorCode::NotARepository { unready() } else { error })?,
            );
            // Only now can no removal begin, so only now does the record count.
            let record = thread.store.read()?;
            let ready = record.tree.as_ref().is_some_and(|tree| tree.phase == Phase::Ready && tree.removal.is_none());
            if record.path() != Some(path) || !(ready || record.visit.is_some()) {
                return Err(unready());
            }
            Ok(Hold { kickoff: self.clone(), thread_id: thread.id.clone(), context: context.clone(), locks })
        })
    }
}

impl Hold {
    /// Ends the hold, and answers with the requests that this settled. An archive may remove the worktree now.
    pub fn release(mut self) -> Result<Vec<DeferredRequest>> {
        self.end()
    }

    /// Ends the hold as the death of its process would, at once and settling nothing.
    pub fn abandon(mut self) {
        self.locks.clear();
    }

    /// Ends the hold at once, for a caller that may not block. The answer does the rest of [`release`](Self::release).
    pub fn release_later(mut self) -> impl FnOnce() -> Result<Vec<DeferredRequest>> + Send {
        self.locks.clear();
        move || self.settle()
    }

    fn end(&mut self) -> Result<Vec<DeferredRequest>> {
        if std::mem::take(&mut self.locks).is_empty() { Ok(Vec::new()) } else { self.settle() }
    }

    fn settle(&self) -> Result<Vec<DeferredRequest>> {
        self.kickoff.with_thread(&self.thread_id, |thread| thread.settle(&self.context))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // What cannot be settled now stays pending for the next report.
            let _ = self.end();
        }
    }
}

impl Thread<'_> {
    fn hold_lock(&self) -> std::path::PathBuf {
        self.kickoff.lock_path("hold", &self.key)
    }

    pub fn is_held(&self) -> Result<bool> {
        // Two who ask at once would each take the other for a holder.
        let _turn = Lock::exclusive(&self.kickoff.lock_path("hold", "probe"))?;
        Ok(Lock::try_exclusive(&self.hold_lock())?.is_none())
    }
}
