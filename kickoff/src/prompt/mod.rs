//! The kickoff prompt: one text that the user owns, sees in the composer, and lets a model offer to improve.

mod audit;
mod change;
mod compose;
mod file;
mod gate;
mod history;
mod import;
mod prefill;
mod review;

use std::path::PathBuf;

pub use self::{
    audit::{AuditAction, AuditActor, AuditEntry},
    change::PromptChange,
    compose::{CLOSING_LINE, NewDraft, resolve},
    gate::{Caller, LivePrompt, ModelHandle, Proposal},
    history::{PromptSnapshot, PromptVersion, VersionSource},
    import::{PromptFile, PromptImport, PromptPlaces, find_files},
    prefill::{prefill, prefill_replacing},
    review::{DiffKind, DiffLine, DiffSpan, PromptReview, diff},
};
use crate::{
    Kickoff, Result,
    settings::{Context, Source},
    wire::{apply, names, record},
};
pub use crate::{
    library::{ComposerText, MAX_PROMPT_BYTES, PromptText, parse_file},
    text::reveal,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/prompt.md")]
struct Manual;

/// The prompt until the user changes it.
pub const DEFAULT_PROMPT: &str = include_str!("default.md").trim_ascii_end();

/// The answer to `GET` and `POST /api/t3x/kickoff-prompt`.
#[apply(record!)]
pub struct PromptState {
    /// The live text, which every project without an override uses.
    pub text: String,
    /// The live version's `savedAtMs`; 0 until the first edit.
    pub updated_at_ms: i64,
    /// Whether models may propose a new text.
    pub model_editing_enabled: bool,
    /// The proposal that waits for the user.
    pub pending_proposal: Option<Proposal>,
    /// The last 20 versions, the live one first.
    pub history: Vec<PromptVersion>,
    /// What goes into the composer.
    pub resolved_text: String,
    /// Where that came from.
    pub resolved_source: PromptSource,
}

/// Where a resolved prompt came from.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum PromptSource {
    /// The project's `kickoffPrompt` setting.
    Project,
    /// The project's `t3.json`, as the user approved it.
    ProjectFile,
    /// The live text.
    Global,
    /// The live text, which is the shipped one.
    Default,
}

/// A project's own prompt.
struct Override {
    text: String,
    source: PromptSource,
}

impl Kickoff {
    /// The prompt as it applies in `context`. This is the `GET` of the HTTP contract.
    #[tracing::instrument(skip_all)]
    pub fn prompt(&self, context: &Context) -> Result<PromptState> {
        Ok(self.read_prompt()?.into_state(self.prompt_override(context)?))
    }

    fn prompt_override(&self, context: &Context) -> Result<Option<Override>> {
        if context.project.is_none() && context.layers.is_none() {
            return Ok(None);
        }
        let setting = self.setting("kickoffPrompt", context)?;
        let source =
            if setting.source == Source::ProjectFile { PromptSource::ProjectFile } else { PromptSource::Project };
        Ok(setting.value.as_str().map(|text| Override { text: text.to_owned(), source }))
    }

    pub(crate) fn recover_prompt_files(&self) -> Result<Vec<PathBuf>> {
        Ok([self.prompt_store().recover()?, self.audit_store().recover()?].into_iter().flatten().collect())
    }
}
