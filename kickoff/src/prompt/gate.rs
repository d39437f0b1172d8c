//! All that a model can do to the prompt: read it, and propose another.

use serde::{Deserialize, Deserializer};

use super::{AuditAction, AuditEntry, MAX_PROMPT_BYTES, compose::without_closing_line, history};
use crate::{
    Error, ErrorCode, Kickoff, Result, stamp,
    text::{hidden_in, utf16_length, validate_size, validate_text},
    wire::{JsonObject, apply, input, record},
};

const MAX_RATIONALE_BYTES: u64 = 64 << 10;
const MAX_ID_BYTES: u64 = 1024;

/// Who calls a tool. The host says so; a tool's arguments never do.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct Caller {
    /// The thread that the model works in, if it has one.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub thread_id: Option<String>,
    /// The host's name for the provider that runs the model.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub provider_instance_id: Option<String>,
}

impl Caller {
    /// The model of one thread.
    pub fn thread(id: impl Into<String>) -> Self {
        Self { thread_id: Some(id.into()), provider_instance_id: None }
    }
}

/// A text that a model suggests.
#[apply(record!)]
pub struct Proposal {
    /// What accepting or rejecting it names.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub id: String,
    /// The whole new text.
    pub text: String,
    /// Why the model thinks it better.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub rationale: String,
    /// When it was made.
    #[serde(default, deserialize_with = "history::time")]
    pub proposed_at_ms: i64,
    /// The thread that it came from.
    pub thread_id: Option<String>,
    /// The provider instance that it came from.
    pub provider_instance_id: Option<String>,
    /// Fields that this Kickoff does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "napi", ts(skip))]
    pub unknown: JsonObject,
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// What a model may know of the prompt.
#[apply(record!)]
pub struct LivePrompt {
    /// The live global text, without the closing line.
    pub text: String,
    /// When it was saved.
    pub updated_at_ms: i64,
    /// Whether a proposal would be taken.
    pub model_editing_enabled: bool,
    /// Whether a proposal waits for the user. A new one would replace it.
    pub has_pending_proposal: bool,
}

/// A model's handle on the prompt. It reads and proposes, and leads to nothing else.
///
/// ```compile_fail,E0616
/// let model = kickoff::Kickoff::open("state").unwrap().for_model(Default::default());
/// model.kickoff.recover();
/// ```
#[derive(Debug, Clone)]
pub struct ModelHandle {
    kickoff: Kickoff,
    caller: Caller,
}

impl Kickoff {
    /// The handle to give to code that a model drives.
    pub fn for_model(&self, caller: Caller) -> ModelHandle {
        ModelHandle { kickoff: self.clone(), caller }
    }
}

impl ModelHandle {
    /// The live global text.
    #[tracing::instrument(skip_all)]
    pub fn read(&self) -> Result<LivePrompt> {
        let prompt = self.kickoff.read_prompt()?;
        Ok(LivePrompt {
            text: prompt.text().to_owned(),
            updated_at_ms: prompt.updated_at_ms(),
            model_editing_enabled: prompt.model_editing_enabled,
            has_pending_proposal: prompt.pending_proposal.is_some(),
        })
    }

    /// Puts `text` before the user, in place of any pending proposal. The live text stays as it is.
    #[tracing::instrument(skip_all)]
    pub fn propose(&self, text: &str, rationale: &str) -> Result<Proposal> {
        let checked = self.checked(text, rationale);
        let prompt = self.kickoff.update_prompt(|prompt| {
            // This comes before any fault in the text: a model should not correct a text that cannot be taken.
            if !prompt.model_editing_enabled {
                let message = "The user has not allowed models to propose kickoff prompts, so nothing was recorded. \
                               Only they can allow it, by switching model editing on.";
                return Err(Error::new(ErrorCode::ModelEditingDisabled, message));
            }
            let proposal = Proposal { proposed_at_ms: stamp::after(prompt.updated_at_ms()), ..checked? };
            let entry = AuditEntry::about(&proposal, AuditAction::Proposed, prompt);
            prompt.pending_proposal = Some(proposal);
            Ok(vec![entry])
        })?;
        prompt.pending_proposal.ok_or_else(|| Error::new(ErrorCode::Internal, "The proposal was not kept."))
    }

    fn checked(&self, text: &str, rationale: &str) -> Result<Proposal> {
        let Caller { thread_id, provider_instance_id } = self.caller.clone();
        for id in thread_id.iter().chain(&provider_instance_id) {
            validate_size("The caller's id", id, MAX_ID_BYTES)?;
        }
        validate_size("The proposed text", text, MAX_PROMPT_BYTES)?;
        validate_size("The rationale", rationale, MAX_RATIONALE_BYTES)?;
        let (text, rationale) = (without_closing_line(&text.replace("\r\n", "\n")), rationale.replace("\r\n", "\n"));
        refuse_hidden("text", &text)?;
        refuse_hidden("rationale", &rationale)?;
        validate_text("The proposed text", &text, MAX_PROMPT_BYTES)?;
        // Random, so that no second proposal can be made to have the id of one that was read.
        let id = stamp::random_hex(8);
        let unknown = JsonObject::new();
        Ok(Proposal { id, text, rationale, proposed_at_ms: 0, thread_id, provider_instance_id, unknown })
    }
}

/// Fails with the place of the first hidden character. `field` names the argument.
pub(super) fn refuse_hidden(field: &str, text: &str) -> Result<()> {
    for (index, line) in text.split('\n').enumerate() {
        if let Some((offset, character)) = hidden_in(line).next() {
            let (code, column) = (format!("U+{:04X}", character as u32), utf16_length(&line[..offset]) + 1);
            let message = format!(
                "The {field} has a character that a reviewer cannot see: {code} at line {}, column {column}. \
                 Nothing was changed. Propose it again without invisible or control characters.",
                index + 1
            );
            let error = Error::new(ErrorCode::HiddenCharacters, message).with("field", field).with("character", code);
            return Err(error.with("line", index + 1).with("column", column));
        }
    }
    Ok(())
}
