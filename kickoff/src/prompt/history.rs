//! Versions of the prompt, and how two environments' versions become one history.

use serde::{Deserialize, Deserializer};

use super::{AuditAction, MAX_PROMPT_BYTES, PromptState, audit::AuditEntry};
use crate::{
    Error, Kickoff, Result,
    settings::Context,
    text::{validate_size, validate_text},
    wire::{JsonObject, MAX_TIME_MS, apply, display_as_json_name, fixed_record, names, record},
};

const KEPT_VERSIONS: usize = 20;

/// One text that was live.
#[apply(record!)]
pub struct PromptVersion {
    /// The text.
    pub text: String,
    /// When it was saved. No two versions of one history share a value.
    #[serde(default, deserialize_with = "time")]
    pub saved_at_ms: i64,
    /// Who wrote it.
    #[serde(default)]
    pub source: VersionSource,
    /// Its own time, if `savedAtMs` had to move because another environment used the same millisecond.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_at_ms: Option<i64>,
    /// Fields that this Kickoff does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "napi", ts(skip))]
    pub unknown: JsonObject,
}

/// Who wrote a version.
#[apply(names!)]
#[derive(Default)]
#[serde(rename_all = "kebab-case")]
pub enum VersionSource {
    /// It is the shipped prompt.
    Default,
    /// The user.
    #[default]
    User,
    /// A model, and the user accepted it.
    ModelAccepted,
}
display_as_json_name!(VersionSource);

/// What one environment tells another about the prompt. It leaves out the switch and the proposal.
#[apply(fixed_record!)]
pub struct PromptSnapshot {
    /// Its versions, the live one first.
    pub history: Vec<PromptVersion>,
}

/// Reads a time that leaves room for later ones.
pub(super) fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let time = i64::deserialize(deserializer)?;
    if time < 1 << 53 { Ok(time) } else { Err(serde::de::Error::custom(format!("{time} is not a time"))) }
}

impl PromptVersion {
    pub(super) fn new(text: String, saved_at_ms: i64, source: VersionSource) -> Self {
        Self { text, saved_at_ms, source, made_at_ms: None, unknown: JsonObject::new() }
    }

    /// What makes it the same version everywhere, in the order of age. An edit beats a default of the same time.
    fn identity(&self) -> (i64, VersionSource, &str) {
        (self.made_at_ms.unwrap_or(self.saved_at_ms), self.source, &self.text)
    }
}

/// Makes a history of any versions: the newest 20, newest first, each with a time of its own.
///
/// The result depends only on which versions there are, which is why merges agree in any order.
pub(super) fn normalize(versions: &mut Vec<PromptVersion>) {
    versions.sort_by(|a, b| b.identity().cmp(&a.identity()));
    versions.dedup_by(|copy, kept| {
        let same = copy.identity() == kept.identity();
        if same {
            crate::store::merge_unknown_fields(&mut kept.unknown, std::mem::take(&mut copy.unknown));
        }
        same
    });
    versions.truncate(KEPT_VERSIONS);
    let mut next_free = i64::MIN;
    for version in versions.iter_mut().rev() {
        let made_at_ms = version.identity().0;
        version.saved_at_ms = made_at_ms.max(next_free);
        version.made_at_ms = Some(made_at_ms).filter(|&time| time != version.saved_at_ms);
        next_free = version.saved_at_ms.saturating_add(1);
    }
}

impl PromptSnapshot {
    /// The history of both: the newer edit is live, and the other is behind it.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        self.history.extend(other.history);
        for version in &self.history {
            validate_size("A version of the prompt", &version.text, MAX_PROMPT_BYTES)?;
            if version.identity().0 > MAX_TIME_MS {
                return Err(Error::invalid(format!("{} is not a time.", version.identity().0)));
            }
        }
        normalize(&mut self.history);
        Ok(self)
    }
}

impl Kickoff {
    /// The prompt's versions, for another environment to merge.
    #[tracing::instrument(skip_all)]
    pub fn export_prompt(&self) -> Result<PromptSnapshot> {
        Ok(PromptSnapshot { history: self.read_prompt()?.history })
    }

    /// Merges another environment's versions. A live text that 20 newer ones push out becomes a saved prompt.
    #[tracing::instrument(skip_all)]
    pub fn merge_prompt(&self, theirs: PromptSnapshot, context: &Context) -> Result<PromptState> {
        let project = self.prompt_override(context)?;
        let prompt = self.update_prompt(|prompt| {
            let merged = PromptSnapshot { history: prompt.history.clone() }.merge(theirs)?.history;
            if merged == prompt.history {
                return Ok(Vec::new());
            }
            let before = prompt.text().to_owned();
            prompt.history = merged;
            if prompt.text() != before {
                validate_text("The other environment's prompt", prompt.text(), MAX_PROMPT_BYTES)?;
                prompt.overtaken_proposal = prompt.pending_proposal.as_ref().map(|proposal| proposal.id.clone());
            }
            if before != super::DEFAULT_PROMPT && prompt.history.iter().all(|version| version.text != before) {
                self.save_prompt_once("Kickoff prompt, before a merge", &before)?;
            }
            Ok(vec![AuditEntry::by_user(AuditAction::Merged, prompt)])
        })?;
        Ok(prompt.into_state(project))
    }
}
