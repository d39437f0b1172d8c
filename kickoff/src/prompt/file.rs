//! `t3x-kickoff-prompt.json`.

use serde::{Deserialize, Serialize};

use super::{
    AuditEntry, DEFAULT_PROMPT, Override, PromptSource, PromptState, PromptVersion, Proposal, VersionSource, history,
    resolve,
};
use crate::{
    Kickoff, Result, stamp,
    store::{Store, Version},
};

/// Outside this module it is always normalized: the first of `history` is the live version.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StoredPrompt {
    version: Version,
    text: Option<String>,
    #[serde(deserialize_with = "history::time")]
    updated_at_ms: i64,
    pub model_editing_enabled: bool,
    pub pending_proposal: Option<Proposal>,
    pub history: Vec<PromptVersion>,
    /// The proposal that was pending when a merge changed the text. Times cannot show this: the merged edit may be older.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overtaken_proposal: Option<String>,
}

impl StoredPrompt {
    pub fn text(&self) -> &str {
        self.history.first().map_or(DEFAULT_PROMPT, |live| &live.text)
    }

    pub fn updated_at_ms(&self) -> i64 {
        self.history.first().map_or(0, |live| live.saved_at_ms)
    }

    /// Makes `text` live. False if it is already.
    pub fn save(&mut self, text: String, source: VersionSource) -> bool {
        if text == self.text() {
            return false;
        }
        // Later than the proposal too, so that a review knows of this edit whatever the clock does.
        let proposed_at_ms = self.pending_proposal.as_ref().map_or(0, |proposal| proposal.proposed_at_ms);
        self.push(PromptVersion::new(text, stamp::after(self.updated_at_ms().max(proposed_at_ms)), source));
        true
    }

    pub fn into_state(self, project: Option<Override>) -> PromptState {
        let text = self.text().to_owned();
        let (resolved, resolved_source) = match &project {
            Some(project) => (&project.text, project.source),
            None if text == DEFAULT_PROMPT => (&text, PromptSource::Default),
            None => (&text, PromptSource::Global),
        };
        PromptState {
            resolved_text: resolve(resolved, self.model_editing_enabled),
            resolved_source,
            text,
            updated_at_ms: self.updated_at_ms(),
            model_editing_enabled: self.model_editing_enabled,
            pending_proposal: self.pending_proposal,
            history: self.history,
        }
    }

    fn push(&mut self, version: PromptVersion) {
        self.history.insert(0, version);
        history::normalize(&mut self.history);
    }

    /// Fills in what a short file leaves out. A `text` that was edited by hand becomes a version of its own.
    fn normalize(&mut self) {
        history::normalize(&mut self.history);
        let text = self.text.take().unwrap_or_else(|| self.text().to_owned());
        let saved_at_ms = match self.history.first() {
            None => Some(self.updated_at_ms),
            Some(live) if live.text == text && live.saved_at_ms >= self.updated_at_ms => None,
            Some(live) => Some(self.updated_at_ms.max(live.saved_at_ms.saturating_add(1))),
        };
        if let Some(saved_at_ms) = saved_at_ms {
            let source = if text == DEFAULT_PROMPT { VersionSource::Default } else { VersionSource::User };
            self.push(PromptVersion::new(text, saved_at_ms, source));
        }
        if let Some(proposal) = self.pending_proposal.as_mut().filter(|proposal| proposal.id.is_empty()) {
            proposal.id = stamp::digest([&proposal.text, &proposal.rationale, &proposal.proposed_at_ms.to_string()]);
        }
    }
}

impl Kickoff {
    pub(super) fn prompt_store(&self) -> Store<StoredPrompt> {
        Store::new(self.state_dir.join("t3x-kickoff-prompt.json"))
    }

    pub(super) fn read_prompt(&self) -> Result<StoredPrompt> {
        let mut prompt = self.prompt_store().read()?;
        prompt.normalize();
        Ok(prompt)
    }

    /// Applies `change` under the lock, all or nothing. It answers with what it did, for the audit log.
    pub(super) fn update_prompt(
        &self,
        change: impl FnOnce(&mut StoredPrompt) -> Result<Vec<AuditEntry>>,
    ) -> Result<StoredPrompt> {
        let mut logged = Vec::new();
        let outcome = self.prompt_store().update(|prompt| {
            prompt.normalize();
            let entries = change(prompt)?;
            (prompt.text, prompt.updated_at_ms) = (Some(prompt.text().to_owned()), prompt.updated_at_ms());
            let pending = prompt.pending_proposal.as_ref().map(|proposal| &proposal.id);
            prompt.overtaken_proposal.take_if(|overtaken| Some(&*overtaken) != pending);
            // The log goes first, so that no crash leaves a change without its entry.
            self.append_to_audit(&entries)?;
            logged = entries;
            Ok(prompt.clone())
        });
        outcome.inspect_err(|_| self.retract_from_audit(&logged))
    }
}
