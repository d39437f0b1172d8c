//! The user's changes: the `POST` of the HTTP contract.

use super::{
    AuditAction, AuditEntry, DEFAULT_PROMPT, MAX_PROMPT_BYTES, PromptState, Proposal, VersionSource,
    file::StoredPrompt, gate::refuse_hidden,
};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    settings::Context,
    text::validate_text,
    wire::{apply, input},
};

/// The body of `POST /api/t3x/kickoff-prompt`.
///
/// At most one of `text`, `acceptProposal`, `revertToVersionAtMs` and `reset` may say what the text becomes.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct PromptChange {
    /// The new text.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub text: Option<String>,
    /// Whether models may propose from now on.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub model_editing_enabled: Option<bool>,
    /// The id of the proposal that the user read and wants.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub accept_proposal: Option<String>,
    /// The id of the proposal that the user read and does not want.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reject_proposal: Option<String>,
    /// The `savedAtMs` of a version whose text is to be live again.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub revert_to_version_at_ms: Option<i64>,
    /// Go back to the shipped text.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reset: Option<bool>,
    /// Fail with `Conflict` unless this is still `updatedAtMs`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub expected_updated_at_ms: Option<i64>,
}

impl PromptChange {
    /// Makes `text` live.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Lets models propose, or stops them.
    pub fn model_editing(enabled: bool) -> Self {
        Self { model_editing_enabled: Some(enabled), ..Self::default() }
    }

    /// Accepts the proposal with this id.
    pub fn accept(id: impl Into<String>) -> Self {
        Self { accept_proposal: Some(id.into()), ..Self::default() }
    }

    /// Rejects the proposal with this id.
    pub fn reject(id: impl Into<String>) -> Self {
        Self { reject_proposal: Some(id.into()), ..Self::default() }
    }

    /// Makes an earlier version's text live.
    pub fn revert(saved_at_ms: i64) -> Self {
        Self { revert_to_version_at_ms: Some(saved_at_ms), ..Self::default() }
    }

    /// Makes the shipped text live.
    pub fn reset() -> Self {
        Self { reset: Some(true), ..Self::default() }
    }

    /// Applies only while `updatedAtMs` is this.
    pub fn expecting(self, updated_at_ms: i64) -> Self {
        Self { expected_updated_at_ms: Some(updated_at_ms), ..self }
    }

    fn validate(&self) -> Result<()> {
        let accepts = self.accept_proposal.is_some();
        let texts = [self.text.is_some(), accepts, self.revert_to_version_at_ms.is_some(), self.reset == Some(true)];
        if texts.into_iter().filter(|&given| given).count() > 1 {
            return Err(Error::invalid(
                "Give only one of `text`, `acceptProposal`, `revertToVersionAtMs` and `reset`.",
            ));
        }
        if accepts && self.reject_proposal.is_some() {
            return Err(Error::invalid("Give only one of `acceptProposal` and `rejectProposal`."));
        }
        self.text.iter().try_for_each(|text| validate_text("The prompt", text, MAX_PROMPT_BYTES))
    }

    fn apply(&self, prompt: &mut StoredPrompt) -> Result<Vec<AuditEntry>> {
        if self.expected_updated_at_ms.is_some_and(|expected| expected != prompt.updated_at_ms()) {
            let error = Error::new(ErrorCode::Conflict, "The prompt has changed since it was read. Nothing was saved.");
            return Err(error.with("updatedAtMs", prompt.updated_at_ms()));
        }
        let mut done = Vec::new();
        if let Some(id) = &self.accept_proposal {
            let proposal = take_proposal(prompt, id)?;
            // Another program may have written the proposal into the file.
            validate_text("The proposal", &proposal.text, MAX_PROMPT_BYTES)?;
            refuse_hidden("text", &proposal.text)?;
            prompt.save(proposal.text.clone(), VersionSource::ModelAccepted);
            done.push(AuditEntry::about(&proposal, AuditAction::Accepted, prompt));
        }
        if let Some(id) = &self.reject_proposal {
            done.push(AuditEntry::about(&take_proposal(prompt, id)?, AuditAction::Rejected, prompt));
        }
        if let Some((text, source, action)) = self.new_text(prompt)?
            && prompt.save(text, source)
        {
            done.push(AuditEntry::by_user(action, prompt));
        }
        if let Some(enabled) = self.model_editing_enabled.filter(|&enabled| enabled != prompt.model_editing_enabled) {
            prompt.model_editing_enabled = enabled;
            let action = if enabled { AuditAction::ModelEditingOn } else { AuditAction::ModelEditingOff };
            done.push(AuditEntry::by_user(action, prompt));
        }
        Ok(done)
    }

    fn new_text(&self, prompt: &StoredPrompt) -> Result<Option<(String, VersionSource, AuditAction)>> {
        if let Some(time) = self.revert_to_version_at_ms {
            let version = prompt.history.iter().find(|version| version.saved_at_ms == time);
            let version = version.ok_or_else(|| Error::invalid(format!("History has no version saved at {time}.")))?;
            return Ok(Some((version.text.clone(), VersionSource::User, AuditAction::Reverted)));
        }
        if self.reset == Some(true) {
            return Ok(Some((DEFAULT_PROMPT.to_owned(), VersionSource::Default, AuditAction::Reset)));
        }
        Ok(self.text.clone().map(|text| (text, VersionSource::User, AuditAction::Edited)))
    }
}

fn take_proposal(prompt: &mut StoredPrompt, id: &str) -> Result<Proposal> {
    // The message leaves out the other id, so that nobody accepts that proposal without reading it.
    let message = match prompt.pending_proposal.take() {
        Some(proposal) if proposal.id == id => return Ok(proposal),
        Some(_) => "Another proposal is pending, not that one. Nothing was changed. Review the one that is pending.",
        None => "No proposal is pending any more. Nothing was changed.",
    };
    Err(Error::new(ErrorCode::ProposalChanged, message))
}

impl Kickoff {
    /// Applies all of `change` or none of it, and answers as [`Kickoff::prompt`] does.
    #[tracing::instrument(skip_all)]
    pub fn change_prompt(&self, change: &PromptChange, context: &Context) -> Result<PromptState> {
        change.validate()?;
        // Resolved first, so that a write is never both stored and reported as failed.
        let project = self.prompt_override(context)?;
        Ok(self.update_prompt(|prompt| change.apply(prompt))?.into_state(project))
    }
}
