//! What the steps of one preparation share.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::{
    Error, Result,
    project::ProjectContext,
    protocol::{Warning, WarningKind, Workspace},
    setup::{ApprovalRequest, IncludedFiles},
    stamp,
    store::Lock,
    thread::{Confirmations, Event, Intent, LockedThread, OwnWorktree, ThreadRecord},
};

/// One call's effort to get one thread to ready.
pub(super) struct Preparation<'a> {
    pub project: &'a ProjectContext<'a>,
    pub thread: &'a LockedThread<'a>,
    pub intent: Intent,
    pub confirmed: Confirmations,
    /// What the user would have to approve, once the preparation has stopped on it.
    pub approval_request: OnceLock<ApprovalRequest>,
    /// Keeps warming from starting the same install beside this call's.
    pub sending: OnceLock<Lock>,
    /// What only this call's answer says. A later resume does not repeat it.
    warnings: Mutex<Vec<Warning>>,
    /// With the suggested patterns that they were found for.
    included: Mutex<Option<(Vec<String>, Arc<IncludedFiles>)>>,
}

impl<'a> Preparation<'a> {
    pub fn new(
        project: &'a ProjectContext<'a>,
        thread: &'a LockedThread<'a>,
        intent: Intent,
        confirmed: Confirmations,
    ) -> Self {
        let (approval_request, sending, warnings, included) = Default::default();
        Self { project, thread, intent, confirmed, approval_request, sending, warnings, included }
    }

    /// The files to copy from the user's checkout. They are looked for again only if the patterns have changed.
    pub fn included(&self, suggested: &[String]) -> Result<Arc<IncludedFiles>> {
        let mut last = self.included.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, found)) = last.as_ref().filter(|(patterns, _)| patterns == suggested) {
            return Ok(found.clone());
        }
        let found = Arc::new(IncludedFiles::find(self.project, suggested)?);
        Ok(last.insert((suggested.to_vec(), found)).1.clone())
    }

    pub fn warn(&self, kind: WarningKind, message: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(Warning::new(kind, message));
    }

    pub fn with_warnings(&self, mut workspace: Workspace) -> Workspace {
        workspace.warnings.append(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        workspace
    }

    /// Has the record name this call's project and intent, unless it has a workspace or an attempt.
    pub fn write_intent(&self, record: &mut ThreadRecord) {
        if !record.was_handed_out() && record.attempt().is_none() {
            (record.project, record.intent) = (self.project.location.clone(), Some(self.intent.clone()));
            record.created_at_ms = stamp::now_ms();
        }
    }

    pub fn save(&self, worktree: &OwnWorktree) -> Result<()> {
        self.thread.save_with(Some(worktree), |record| self.write_intent(record)).map(drop)
    }

    /// Records that the files are complete, so that a failed hook or step keeps them for the user and for a retry.
    pub fn keep_files(&self, worktree: &mut OwnWorktree) -> Result<()> {
        self.thread.transition(worktree, Event::FilesWritten)
    }

    /// Keeps the files after `error`, which then names the worktree.
    pub fn keep_after(&self, worktree: &mut OwnWorktree, error: Error) -> Error {
        match self.keep_files(worktree) {
            Ok(()) => error.with("worktree", worktree.location.path.to_string_lossy()),
            Err(unsaved) => unsaved,
        }
    }

    /// Changes the record as every success does.
    pub fn write_success(&self, record: &mut ThreadRecord) {
        self.write_intent(record);
        record.offers.clear();
        record.used_token = self.confirmed.token.clone().or(record.used_token.take());
    }
}
