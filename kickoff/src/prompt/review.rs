//! What accepting a proposal would change.

use std::time::{Duration, Instant};

use similar::{ChangeTag, TextDiff};

use super::Proposal;
use crate::{
    Kickoff, Result,
    wire::{apply, names, record},
};

/// Past this, the rest of a diff is coarser. It is still complete.
const SEARCH_TIME: Duration = Duration::from_millis(250);

/// The pending proposal, set against the text that is live now.
#[apply(record!)]
pub struct PromptReview {
    /// The proposal, with its rationale and thread. None if nothing is pending.
    pub proposal: Option<Proposal>,
    /// Every line of both texts.
    pub diff: Vec<DiffLine>,
    /// Whether the live text has changed since the proposal was made, so that accepting would undo an edit.
    pub edited_since: bool,
    /// The version that the diff is against. Pass it as `expectedUpdatedAtMs` to accept against that one only.
    pub updated_at_ms: i64,
}

/// One line of a diff.
#[apply(record!)]
pub struct DiffLine {
    /// Which of the texts has it.
    pub kind: DiffKind,
    /// Its number in the old text, from 1.
    pub old_line: Option<u32>,
    /// Its number in the new text, from 1.
    pub new_line: Option<u32>,
    /// Its text, line end included, in pieces.
    pub spans: Vec<DiffSpan>,
}

/// Which text has a line.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum DiffKind {
    /// Both.
    Same,
    /// The old one.
    Removed,
    /// The new one.
    Added,
}

/// A piece of a line.
#[apply(record!)]
pub struct DiffSpan {
    /// The piece.
    pub text: String,
    /// Whether these are the words that differ. A line that resembles none in the other text marks no words.
    pub changed: bool,
}

/// Compares by line, and similar lines by word.
pub fn diff(old: &str, new: &str) -> Vec<DiffLine> {
    let deadline = Instant::now() + SEARCH_TIME;
    let lines = TextDiff::configure().deadline(deadline).diff_lines(old, new);
    let number = |index: Option<usize>| index.and_then(|index| u32::try_from(index + 1).ok());
    let changes = lines.ops().iter().flat_map(|op| lines.iter_inline_changes_deadline(op, Some(deadline)));
    changes
        .map(|change| DiffLine {
            kind: match change.tag() {
                ChangeTag::Equal => DiffKind::Same,
                ChangeTag::Delete => DiffKind::Removed,
                ChangeTag::Insert => DiffKind::Added,
            },
            old_line: number(change.old_index()),
            new_line: number(change.new_index()),
            spans: change.values().iter().map(|&(changed, text)| DiffSpan { text: text.to_owned(), changed }).collect(),
        })
        .collect()
}

impl Kickoff {
    /// The pending proposal, if any, with what accepting it would change.
    pub fn review_prompt(&self) -> Result<PromptReview> {
        let mut prompt = self.read_prompt()?;
        let (proposal, updated_at_ms) = (prompt.pending_proposal.take(), prompt.updated_at_ms());
        Ok(PromptReview {
            diff: proposal.as_ref().map(|proposal| diff(prompt.text(), &proposal.text)).unwrap_or_default(),
            edited_since: proposal.as_ref().is_some_and(|proposal| {
                updated_at_ms > proposal.proposed_at_ms || prompt.overtaken_proposal.as_ref() == Some(&proposal.id)
            }),
            proposal,
            updated_at_ms,
        })
    }
}
