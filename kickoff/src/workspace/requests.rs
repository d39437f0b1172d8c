//! Switches and archives that wait for the end of a turn.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::{Record, Thread};
use crate::{
    Error, Kickoff, Result,
    settings::Context,
    stamp,
    wire::{apply, display_as_json_name, names, record},
};

/// A switch or archive that was asked for. A thread has at most one of each kind.
#[apply(record!)]
pub struct DeferredRequest {
    /// The thread.
    pub thread_id: String,
    /// What was asked.
    pub kind: DeferredKind,
    /// How it stands.
    pub status: DeferredStatus,
    /// The checkout that a switch leads to. Resume the thread for the directory to work in.
    pub path: Option<PathBuf>,
    /// Whether an archive removes the worktree too.
    pub remove_worktree: bool,
    /// Whether it still waits for the host to report the end of the turn.
    pub awaits_turn: bool,
    /// When it was asked.
    pub requested_at_ms: i64,
    /// Why it was cancelled.
    pub reason: Option<String>,
    /// What went wrong. A thread whose worktree was kept is released all the same.
    pub error: Option<Error>,
    /// The folder of the files that the removal saved.
    pub salvage: Option<PathBuf>,
}

/// The kinds of [`DeferredRequest`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum DeferredKind {
    /// Move the thread to another checkout.
    Switch,
    /// Release the thread.
    Archive,
}

/// How a [`DeferredRequest`] stands.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum DeferredStatus {
    /// It waits for the turn or a hold.
    Pending,
    /// It was carried out.
    Completed,
    /// It will not be.
    Cancelled,
    /// It failed.
    Error,
}
display_as_json_name!(DeferredKind, DeferredStatus);

/// How a turn ended.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum TurnOutcome {
    /// The agent finished.
    Completed,
    /// It failed, or was interrupted.
    Failed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Requests(Vec<DeferredRequest>);

impl Requests {
    pub fn pending(&self, kind: DeferredKind) -> Option<&DeferredRequest> {
        self.0.iter().find(|request| request.kind == kind && request.status == DeferredStatus::Pending)
    }

    fn due(&self, kind: DeferredKind) -> Option<&DeferredRequest> {
        self.pending(kind).filter(|request| !request.awaits_turn)
    }

    fn put(&mut self, request: DeferredRequest) -> DeferredRequest {
        self.0.retain(|other| other.kind != request.kind);
        self.0.push(request.clone());
        request
    }

    fn cancel(&mut self, kind: DeferredKind, reason: &str) -> Option<DeferredRequest> {
        let request = self.pending(kind)?.clone();
        Some(self.put(DeferredRequest {
            status: DeferredStatus::Cancelled,
            reason: Some(reason.to_owned()),
            ..request
        }))
    }

    fn conclude(&mut self, request: &DeferredRequest, outcome: Result<Option<PathBuf>>) -> DeferredRequest {
        self.put(match outcome {
            Ok(salvage) => DeferredRequest { status: DeferredStatus::Completed, salvage, ..request.clone() },
            Err(error) => DeferredRequest { status: DeferredStatus::Error, error: Some(error), ..request.clone() },
        })
    }
}

impl Record {
    /// Marks the thread archived, and answers with the switch that this cancelled.
    fn release(&mut self) -> Option<DeferredRequest> {
        self.released_at_ms.get_or_insert_with(stamp::now_ms);
        self.requests.cancel(DeferredKind::Switch, "The thread was archived.")
    }
}

impl Kickoff {
    /// Says that a thread is archived, which lets gc consider its worktree. Answers with a switch that this cancelled.
    pub fn release(&self, thread_id: &str) -> Result<Vec<DeferredRequest>> {
        self.with_thread(thread_id, |thread| thread.store.update(|record| Ok(Vec::from_iter(record.release()))))
    }

    /// Asks to move a thread to another checkout of its repository, once this turn and all holds have ended.
    pub fn request_switch(&self, thread_id: &str, path: &Path) -> Result<DeferredRequest> {
        self.with_thread(thread_id, |thread| {
            let record = thread.store.read()?;
            // An agent's relative path starts where it works, not where the host does.
            let cwd = record.project.within(record.path().ok_or_else(|| thread.unknown())?);
            let checkout = record.project.checkout_at(&cwd.join(path))?;
            let _entered = thread.enter(&checkout)?;
            thread.put(DeferredRequest { path: Some(checkout), ..thread.request(DeferredKind::Switch) })
        })
    }

    /// Asks to archive a thread, once this turn and all holds have ended.
    pub fn request_archive(&self, thread_id: &str, remove_worktree: bool) -> Result<DeferredRequest> {
        self.with_thread(thread_id, |thread| {
            thread.put(DeferredRequest { remove_worktree, ..thread.request(DeferredKind::Archive) })
        })
    }

    /// Archives a thread now, or when its last hold ends.
    pub fn archive(&self, thread_id: &str, remove_worktree: bool, context: &Context) -> Result<DeferredRequest> {
        self.with_thread(thread_id, |thread| {
            let asked = thread.put(DeferredRequest {
                remove_worktree,
                awaits_turn: false,
                ..thread.request(DeferredKind::Archive)
            })?;
            Ok(thread.settle(context)?.into_iter().find(|settled| settled.kind == asked.kind).unwrap_or(asked))
        })
    }

    /// A thread's latest request of one kind.
    pub fn deferred_request(&self, thread_id: &str, kind: DeferredKind) -> Result<Option<DeferredRequest>> {
        self.with_thread(thread_id, |thread| {
            Ok(thread.store.read()?.requests.0.into_iter().find(|request| request.kind == kind))
        })
    }

    /// Cancels a thread's pending request of one kind, if it has one.
    pub fn cancel_request(&self, thread_id: &str, kind: DeferredKind) -> Result<Option<DeferredRequest>> {
        self.with_thread(thread_id, |thread| Ok(thread.cancel(&[kind], "It was cancelled.")?.pop()))
    }

    /// Reports a message from the user, and answers with the requests that it cancelled.
    pub fn report_message(&self, thread_id: &str) -> Result<Vec<DeferredRequest>> {
        self.with_thread(thread_id, |thread| {
            thread.cancel(&[DeferredKind::Switch, DeferredKind::Archive], "The user sent a new message.")
        })
    }

    /// Reports the end of a turn, and answers with the requests that it settled.
    pub fn report_turn_end(
        &self,
        thread_id: &str,
        outcome: TurnOutcome,
        context: &Context,
    ) -> Result<Vec<DeferredRequest>> {
        self.with_thread(thread_id, |thread| {
            let cancelled = thread.store.update(|record| {
                record.requests.0.iter_mut().for_each(|request| request.awaits_turn = false);
                Ok((outcome == TurnOutcome::Failed)
                    .then(|| record.requests.cancel(DeferredKind::Switch, "The turn failed."))
                    .flatten())
            })?;
            Ok(cancelled.into_iter().chain(thread.settle(context)?).collect())
        })
    }
}

impl Thread<'_> {
    fn request(&self, kind: DeferredKind) -> DeferredRequest {
        DeferredRequest {
            thread_id: self.id.clone(),
            kind,
            status: DeferredStatus::Pending,
            path: None,
            remove_worktree: false,
            awaits_turn: true,
            requested_at_ms: stamp::now_ms(),
            reason: None,
            error: None,
            salvage: None,
        }
    }

    fn put(&self, request: DeferredRequest) -> Result<DeferredRequest> {
        self.store.update(|record| Ok(record.requests.put(request)))
    }

    fn cancel(&self, kinds: &[DeferredKind], reason: &str) -> Result<Vec<DeferredRequest>> {
        // A request that is due may be in the middle of being carried out, and then it is too late.
        let requests = self.store.read()?.requests;
        let _busy = kinds.iter().any(|&kind| requests.due(kind).is_some()).then(|| self.occupy()).transpose()?;
        self.store.update(|record| Ok(kinds.iter().filter_map(|&kind| record.requests.cancel(kind, reason)).collect()))
    }

    /// Carries out the requests that no longer wait for anything.
    pub(super) fn settle(&self, context: &Context) -> Result<Vec<DeferredRequest>> {
        let is_due =
            |requests: &Requests| requests.due(DeferredKind::Archive).or(requests.due(DeferredKind::Switch)).cloned();
        if is_due(&self.store.read()?.requests).is_none() {
            return Ok(Vec::new());
        }
        let _busy = self.occupy()?;
        match is_due(&self.store.read()?.requests) {
            Some(request) if !self.is_held()? => match request.path.clone() {
                Some(checkout) => self.switch(&request, checkout),
                None => self.archive(&request, context),
            },
            _ => Ok(Vec::new()),
        }
    }

    fn switch(&self, request: &DeferredRequest, checkout: PathBuf) -> Result<Vec<DeferredRequest>> {
        let project = self.store.read()?.project;
        let entered = self.enter(&checkout).and_then(|locks| match project.checkout_at(&checkout)? {
            found if found == checkout => Ok(locks),
            _ => Err(Error::invalid(format!("{} is no longer a checkout.", checkout.display()))),
        });
        self.store.update(|record| {
            if record.requests.due(DeferredKind::Switch) != Some(request) {
                return Ok(Vec::new());
            }
            let moved = entered.as_ref().map_err(Error::clone).and_then(|_| record.move_to(checkout));
            Ok(vec![record.requests.conclude(request, moved.map(|()| None))])
        })
    }

    fn archive(&self, request: &DeferredRequest, context: &Context) -> Result<Vec<DeferredRequest>> {
        let (cancelled, has_tree) = self.store.update(|record| Ok((record.release(), record.tree.is_some())))?;
        let removed = match request.remove_worktree && has_tree {
            true => self.remove(context, false).map(|removed| removed.salvage),
            false => Ok(None),
        };
        let archived = self.store.update(|record| Ok(record.requests.conclude(request, removed)))?;
        Ok(cancelled.into_iter().chain([archived]).collect())
    }
}
