//! Releasing a thread, and the switches and archives that wait for the end of a turn.

use std::path::{Path, PathBuf};

use super::remove::{RemoveOptions, remove};
use crate::{
    Error, Kickoff, Result,
    settings::Context,
    thread::{DeferredKind, DeferredRequest, LockedThread, Requests, Thread, TurnOutcome},
};

impl Kickoff {
    /// Says that a thread is archived, which lets gc consider its worktree. Answers with a switch that this cancelled.
    ///
    /// It counts at any moment, also during preparation. For a thread that Kickoff never saw it does nothing.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn release(&self, thread_id: &str) -> Result<Vec<DeferredRequest>> {
        Thread::with_any(self, thread_id, |thread| match thread.is_known()? {
            true => thread.update(|record| Ok(Vec::from_iter(record.release()))),
            false => Ok(Vec::new()),
        })
    }

    /// Asks to move a thread to another checkout of its repository, once this turn and all holds have ended.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn request_switch(&self, thread_id: &str, path: &Path) -> Result<DeferredRequest> {
        Thread::with(self, thread_id, |thread| {
            let record = thread.read()?;
            // An agent's relative path starts where it works, not where the host does.
            let cwd = record.project.within(record.path().ok_or_else(|| thread.no_workspace())?);
            let checkout = record.project.checkout_at(&cwd.join(path))?;
            let _entered = thread.enter(&checkout)?;
            store_request(
                thread,
                DeferredRequest { path: Some(checkout), ..DeferredRequest::new(&thread.id, DeferredKind::Switch) },
            )
        })
    }

    /// Asks to archive a thread, once this turn and all holds have ended.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn request_archive(&self, thread_id: &str, remove_worktree: bool) -> Result<DeferredRequest> {
        Thread::with(self, thread_id, |thread| {
            store_request(
                thread,
                DeferredRequest { remove_worktree, ..DeferredRequest::new(&thread.id, DeferredKind::Archive) },
            )
        })
    }

    /// Archives a thread now, or when its last hold ends.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn archive(&self, thread_id: &str, remove_worktree: bool, context: &Context) -> Result<DeferredRequest> {
        Thread::with(self, thread_id, |thread| {
            let asked = store_request(
                thread,
                DeferredRequest {
                    remove_worktree,
                    awaits_turn: false,
                    ..DeferredRequest::new(&thread.id, DeferredKind::Archive)
                },
            )?;
            Ok(carry_out_due_requests(thread, context)?
                .into_iter()
                .find(|settled| settled.kind == asked.kind)
                .unwrap_or(asked))
        })
    }

    /// A thread's latest request of one kind.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn deferred_request(&self, thread_id: &str, kind: DeferredKind) -> Result<Option<DeferredRequest>> {
        Thread::with(self, thread_id, |thread| Ok(thread.read()?.requests.latest(kind).cloned()))
    }

    /// Cancels a thread's pending request of one kind, if it has one.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn cancel_request(&self, thread_id: &str, kind: DeferredKind) -> Result<Option<DeferredRequest>> {
        Thread::with(self, thread_id, |thread| Ok(cancel_requests(thread, &[kind], "It was cancelled.")?.pop()))
    }

    /// Reports a message from the user, and answers with the requests that it cancelled.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn report_message(&self, thread_id: &str) -> Result<Vec<DeferredRequest>> {
        Thread::with_any(self, thread_id, |thread| {
            cancel_requests(thread, &[DeferredKind::Switch, DeferredKind::Archive], "The user sent a new message.")
        })
    }

    /// Reports the end of a turn, and answers with the requests that it settled.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn report_turn_end(
        &self,
        thread_id: &str,
        outcome: TurnOutcome,
        context: &Context,
    ) -> Result<Vec<DeferredRequest>> {
        Thread::with_any(self, thread_id, |thread| {
            if !thread.is_known()? {
                return Ok(Vec::new());
            }
            let cancelled = thread.update(|record| {
                record.requests.end_turn();
                Ok((outcome == TurnOutcome::Failed)
                    .then(|| record.requests.cancel(DeferredKind::Switch, "The turn failed."))
                    .flatten())
            })?;
            Ok(cancelled.into_iter().chain(carry_out_due_requests(thread, context)?).collect())
        })
    }
}

fn store_request(thread: &Thread, request: DeferredRequest) -> Result<DeferredRequest> {
    thread.update(|record| Ok(record.requests.put(request)))
}

fn cancel_requests(thread: &Thread, kinds: &[DeferredKind], reason: &str) -> Result<Vec<DeferredRequest>> {
    // A request that is due may be in the middle of being carried out, and then it is too late.
    let requests = thread.read()?.requests;
    if kinds.iter().all(|&kind| requests.pending(kind).is_none()) {
        return Ok(Vec::new());
    }
    let _lock = kinds.iter().any(|&kind| requests.due(kind).is_some()).then(|| thread.lock()).transpose()?;
    thread.update(|record| Ok(kinds.iter().filter_map(|&kind| record.requests.cancel(kind, reason)).collect()))
}

/// Carries out the requests that no longer wait for anything.
pub(super) fn carry_out_due_requests(thread: &Thread, context: &Context) -> Result<Vec<DeferredRequest>> {
    let is_due =
        |requests: &Requests| requests.due(DeferredKind::Archive).or(requests.due(DeferredKind::Switch)).cloned();
    if is_due(&thread.read()?.requests).is_none() {
        return Ok(Vec::new());
    }
    let thread = &thread.lock()?;
    match is_due(&thread.read()?.requests) {
        Some(request) if !thread.is_held()? => match request.path.clone() {
            Some(checkout) => switch(thread, &request, checkout),
            None => archive(thread, &request, context),
        },
        _ => Ok(Vec::new()),
    }
}

fn switch(thread: &Thread, request: &DeferredRequest, checkout: PathBuf) -> Result<Vec<DeferredRequest>> {
    let project = thread.read()?.project;
    let entered = thread.enter(&checkout).and_then(|locks| match project.checkout_at(&checkout)? {
        found if found == checkout => Ok(locks),
        _ => Err(Error::invalid(format!("{} is no longer a checkout.", checkout.display()))),
    });
    thread.update(|record| {
        if record.requests.due(DeferredKind::Switch) != Some(request) {
            return Ok(Vec::new());
        }
        let moved = entered.as_ref().map_err(Error::clone).and_then(|_| record.move_to(checkout));
        Ok(vec![record.requests.conclude(request, moved.map(|()| None))])
    })
}

fn archive(thread: &LockedThread, request: &DeferredRequest, context: &Context) -> Result<Vec<DeferredRequest>> {
    let (cancelled, has_worktree) = thread.update(|record| Ok((record.release(), record.worktree().is_some())))?;
    let removed = match request.remove_worktree && has_worktree {
        true => remove(thread, context, &RemoveOptions::default()).map(|removed| removed.salvage),
        false => Ok(None),
    };
    let archived = thread.update(|record| Ok(record.requests.conclude(request, removed)))?;
    Ok(cancelled.into_iter().chain([archived]).collect())
}
