//! Holds: marks of a running turn or job, which die with their process.

use super::requests::carry_out_due_requests;
use crate::{
    Error, ErrorCode, Kickoff, Result,
    settings::Context,
    store::Lock,
    thread::{DeferredRequest, Thread, ThreadId},
    worktree::block_removal,
};

/// While it lives, the thread's workspace is not removed and its deferred requests wait.
///
/// End it with [`release`](Self::release), which carries out the requests that were waiting for it. Dropping it only
/// ends it, and they stay pending until the next turn's end is reported.
#[derive(Debug)]
#[must_use = "a hold ends when it is dropped"]
pub struct Hold {
    kickoff: Kickoff,
    thread_id: ThreadId,
    context: Context,
    locks: Vec<Lock>,
}

impl Kickoff {
    /// Marks a running turn or background job. It fails unless the workspace is ready, and once a removal has begun.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn hold(&self, thread_id: &str, context: &Context) -> Result<Hold> {
        Thread::with(self, thread_id, |thread| {
            let mut locks = vec![thread.hold()?];
            let seen = thread.read()?;
            let unready =
                || Error::new(ErrorCode::Conflict, "The workspace is not ready, or is being removed. Resume it first.");
            let path = seen.path().ok_or_else(unready)?;
            // A shared worktree may have been removed and recreated, and then no longer lists this thread as a user.
            let blocked = if seen.shared_checkout.is_some() { thread.enter(path) } else { block_removal(self, path) };
            locks.extend(
                blocked.map_err(|error| if error.code == ErrorCode::NotARepository { unready() } else { error })?,
            );
            // No removal can begin now, so what the record says from here on stays true.
            let record = thread.read()?;
            if record.path() != Some(path) || record.current_worktree().is_some_and(|own| !own.is_ready()) {
                return Err(unready());
            }
            Ok(Hold { kickoff: self.clone(), thread_id: thread.id.clone(), context: context.clone(), locks })
        })
    }
}

impl Hold {
    /// Ends the hold, and answers with the requests that this settled. An archive may remove the worktree now.
    pub fn release(self) -> Result<Vec<DeferredRequest>> {
        self.release_later()()
    }

    /// Ends the hold as dropping it does: at once, and settling nothing.
    pub fn abandon(self) {}

    /// Ends the hold at once, for a caller that may not block. The answer does the rest of [`release`](Self::release).
    pub fn release_later(self) -> impl FnOnce() -> Result<Vec<DeferredRequest>> + Send {
        let Self { kickoff, thread_id, context, locks } = self;
        drop(locks);
        move || Thread::with(&kickoff, thread_id.as_str(), |thread| carry_out_due_requests(thread, &context))
    }
}
