//! Who did what to the prompt.

use serde::{Deserialize, Serialize};

use super::{Proposal, file::StoredPrompt};
use crate::{
    Kickoff, Result, stamp,
    store::{Store, Version},
    wire::{JsonObject, apply, display_as_json_name, fixed_names, names, record},
};

/// Counted for each actor apart, so that a flood of proposals cannot push out what the user did.
const KEPT_PER_ACTOR: usize = 200;

/// One thing that was done. It holds no prompt text.
#[apply(record!)]
pub struct AuditEntry {
    /// When, by this machine's clock.
    pub at_ms: i64,
    /// Who.
    pub actor: AuditActor,
    /// What.
    pub action: AuditAction,
    /// The `savedAtMs` of the version that was live afterwards.
    #[serde(default)]
    pub version_at_ms: i64,
    /// The proposal that it was about.
    pub proposal_id: Option<String>,
    /// The thread that made that proposal.
    pub thread_id: Option<String>,
    /// The provider instance that made it.
    pub provider_instance_id: Option<String>,
    /// Fields that this Kickoff does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "napi", ts(skip))]
    pub unknown: JsonObject,
}

/// Whose handle a call came through.
#[apply(fixed_names!)]
#[serde(rename_all = "camelCase")]
pub enum AuditActor {
    /// The user's.
    User,
    /// A model's.
    Model,
}

/// What was done to the prompt.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum AuditAction {
    /// A new text was saved.
    Edited,
    /// The shipped text was restored.
    Reset,
    /// An earlier version was restored.
    Reverted,
    /// A prompt file became the text.
    Imported,
    /// Another environment's versions were merged.
    Merged,
    /// Model editing was switched on.
    ModelEditingOn,
    /// Model editing was switched off.
    ModelEditingOff,
    /// A text was proposed.
    Proposed,
    /// A proposal became the text.
    Accepted,
    /// A proposal was dropped.
    Rejected,
}
display_as_json_name!(AuditActor, AuditAction);

impl AuditEntry {
    pub(super) fn by_user(action: AuditAction, prompt: &StoredPrompt) -> Self {
        Self {
            at_ms: stamp::now_ms(),
            actor: AuditActor::User,
            action,
            version_at_ms: prompt.updated_at_ms(),
            proposal_id: None,
            thread_id: None,
            provider_instance_id: None,
            unknown: JsonObject::new(),
        }
    }

    pub(super) fn about(proposal: &Proposal, action: AuditAction, prompt: &StoredPrompt) -> Self {
        Self {
            actor: if action == AuditAction::Proposed { AuditActor::Model } else { AuditActor::User },
            proposal_id: Some(proposal.id.clone()),
            thread_id: proposal.thread_id.clone(),
            provider_instance_id: proposal.provider_instance_id.clone(),
            ..Self::by_user(action, prompt)
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct AuditFile {
    version: Version,
    /// Newest first.
    entries: Vec<AuditEntry>,
}

impl Kickoff {
    /// What was done to the prompt, newest first: the last 200 acts of the user's, and of models'.
    #[tracing::instrument(skip_all)]
    pub fn prompt_audit(&self) -> Result<Vec<AuditEntry>> {
        Ok(self.audit_store().read()?.entries)
    }

    pub(super) fn audit_store(&self) -> Store<AuditFile> {
        self.store("prompt", "audit")
    }

    pub(super) fn append_to_audit(&self, entries: &[AuditEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        self.audit_store().update(|log| {
            log.entries.splice(..0, entries.iter().rev().cloned());
            let mut counts = [0; 2];
            log.entries.retain(|entry| {
                counts[entry.actor as usize] += 1;
                counts[entry.actor as usize] <= KEPT_PER_ACTOR
            });
            Ok(())
        })
    }

    /// Takes back the entries of a change that could not be stored. The caller has that failure to report.
    pub(super) fn retract_from_audit(&self, entries: &[AuditEntry]) {
        if !entries.is_empty() {
            let _ = self.audit_store().update(|log| {
                log.entries.retain(|entry| !entries.contains(entry));
                Ok(())
            });
        }
    }
}
