//! Switches and archives that wait for the end of a turn.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ThreadId;
use crate::{
    Error, Result, stamp,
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

impl DeferredRequest {
    pub(crate) fn new(thread: &ThreadId, kind: DeferredKind) -> Self {
        Self {
            thread_id: thread.to_string(),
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
pub(crate) struct Requests(Vec<DeferredRequest>);

impl Requests {
    pub fn latest(&self, kind: DeferredKind) -> Option<&DeferredRequest> {
        self.0.iter().find(|request| request.kind == kind)
    }

    /// From now on the pending requests wait only for holds.
    pub fn end_turn(&mut self) {
        self.0.iter_mut().for_each(|request| request.awaits_turn = false);
    }

    pub fn pending(&self, kind: DeferredKind) -> Option<&DeferredRequest> {
        self.latest(kind).filter(|request| request.status == DeferredStatus::Pending)
    }

    pub fn due(&self, kind: DeferredKind) -> Option<&DeferredRequest> {
        self.pending(kind).filter(|request| !request.awaits_turn)
    }

    pub fn put(&mut self, request: DeferredRequest) -> DeferredRequest {
        self.0.retain(|other| other.kind != request.kind);
        self.0.push(request.clone());
        request
    }

    pub fn cancel(&mut self, kind: DeferredKind, reason: &str) -> Option<DeferredRequest> {
        let request = self.pending(kind)?.clone();
        Some(self.put(DeferredRequest {
            status: DeferredStatus::Cancelled,
            reason: Some(reason.to_owned()),
            ..request
        }))
    }

    pub fn conclude(&mut self, request: &DeferredRequest, outcome: Result<Option<PathBuf>>) -> DeferredRequest {
        self.put(match outcome {
            Ok(salvage) => DeferredRequest { status: DeferredStatus::Completed, salvage, ..request.clone() },
            Err(error) => DeferredRequest { status: DeferredStatus::Error, error: Some(error), ..request.clone() },
        })
    }
}
