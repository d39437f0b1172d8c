//! What accepting a proposal would change.

use std::time::{Duration, Instant};

use similar::{
    DiffOp, DiffTag, DiffableStr,
    algorithms::{Capture, Compact, Replace, myers},
};

use super::Proposal;
use crate::{
    Kickoff, Result,
    wire::{apply, fixed_names, record},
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
#[apply(fixed_names!)]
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
    // WebAssembly has no clock. There the algorithm's own limit on its search is the only one.
    let deadline = cfg!(not(target_family = "wasm")).then(|| Instant::now() + SEARCH_TIME);
    let (old, new) = (old.tokenize_lines(), new.tokenize_lines());
    let number = |index: usize| u32::try_from(index + 1).ok();
    let mut lines = Vec::new();
    for (tag, olds, news) in compare(&old, &new, deadline).iter().map(DiffOp::as_tag_tuple) {
        let sides = [&old[olds.clone()], &new[news.clone()]];
        let marked = (tag == DiffTag::Replace).then(|| mark_words(sides, deadline)).flatten();
        let [before, after] = marked.unwrap_or_else(|| {
            sides.map(|side| side.iter().map(|&line| vec![DiffSpan { text: line.into(), changed: false }]).collect())
        });
        let line = |kind, old_line, new_line, spans| DiffLine { kind, old_line, new_line, spans };
        if tag == DiffTag::Equal {
            let same = olds.zip(news).zip(before);
            lines.extend(same.map(|((old, new), spans)| line(DiffKind::Same, number(old), number(new), spans)));
        } else {
            lines.extend(olds.zip(before).map(|(old, spans)| line(DiffKind::Removed, number(old), None, spans)));
            lines.extend(news.zip(after).map(|(new, spans)| line(DiffKind::Added, None, number(new), spans)));
        }
    }
    lines
}

/// One algorithm over one type. `similar::TextDiff` would bring all of them, 400 KB, into the phone library.
fn compare(old: &[&str], new: &[&str], deadline: Option<Instant>) -> Vec<DiffOp> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut ops, old, 0..old.len(), new, 0..new.len(), deadline);
    ops.into_inner().into_inner().into_ops()
}

/// Each side's lines in spans. None unless half of the words are the same.
fn mark_words(sides: [&[&str]; 2], deadline: Option<Instant>) -> Option<[Vec<Vec<DiffSpan>>; 2]> {
    let words = sides.map(|lines| Vec::from_iter(lines.iter().flat_map(|line| line.tokenize_unicode_words())));
    let ops = compare(&words[0], &words[1], deadline);
    if similar::diff_ratio(&ops, words[0].len(), words[1].len()) < 0.5 {
        return None;
    }
    Some([0, 1].map(|side| {
        let mut lines = vec![Vec::<DiffSpan>::new(); sides[side].len()];
        let mut line = 0;
        for op in &ops {
            for &word in &words[side][if side == 0 { op.old_range() } else { op.new_range() }] {
                let ends_line = word.ends_with_newline();
                let changed = op.tag() != DiffTag::Equal && !ends_line;
                match lines[line].last_mut() {
                    Some(span) if span.changed == changed => span.text.push_str(word),
                    _ => lines[line].push(DiffSpan { text: word.to_owned(), changed }),
                }
                line += usize::from(ends_line);
            }
        }
        lines
    }))
}

impl Kickoff {
    /// The pending proposal, if any, with what accepting it would change.
    #[tracing::instrument(skip_all)]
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
