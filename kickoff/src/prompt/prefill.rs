//! Putting the kickoff prompt before a draft, exactly once.

use std::ops::Range;

use super::{CLOSING_LINE, ComposerText, DEFAULT_PROMPT};
use crate::{Kickoff, Result, settings::Context, text::utf16_length};

/// A draft does not start with this much of a prompt by chance.
const UNMISTAKABLE_BYTES: usize = 80;

/// Puts the resolved text and one blank line before `draft`, unless it is there already. The cursor goes to the end.
pub fn prefill(resolved_text: &str, draft: &str) -> ComposerText {
    prefill_replacing(resolved_text, draft, None)
}

/// [`prefill`] for a draft that may hold an older prompt: `previous` is the resolved text that was put there before.
///
/// The new prompt replaces it. If the user has edited it, it is their text, and the draft stays as it is.
pub fn prefill_replacing(resolved_text: &str, draft: &str, previous: Option<&str>) -> ComposerText {
    fill(resolved_text, draft, previous, &[])
}

impl Kickoff {
    /// [`prefill`] with the prompt that applies in `context`. It replaces an older prompt that the history still has.
    pub fn prefill(&self, draft: &str, context: &Context) -> Result<ComposerText> {
        self.prefill_replacing(draft, None, context)
    }

    /// [`Kickoff::prefill`], which also replaces `previous`, such as the prompt of another project.
    #[tracing::instrument(skip_all)]
    pub fn prefill_replacing(&self, draft: &str, previous: Option<&str>, context: &Context) -> Result<ComposerText> {
        let state = self.prompt(context)?;
        let history = Vec::from_iter(state.history.iter().map(|version| &*version.text).chain([DEFAULT_PROMPT]));
        Ok(fill(&state.resolved_text, draft, previous, &history))
    }
}

fn fill(resolved_text: &str, draft: &str, previous: Option<&str>, history: &[&str]) -> ComposerText {
    let (prompt, previous) = (bare(resolved_text), previous.map(bare).unwrap_or_default());
    let current_end = end_of_leading(draft, prompt);
    // Nobody said that a text of the history is in this draft, so a short one must be a paragraph of its own.
    let from_history = history.iter().map(|text| bare(text)).filter_map(|text| {
        end_of_leading(draft, text).filter(|&end| text.len() >= UNMISTAKABLE_BYTES || ends_paragraph(&draft[end..]))
    });
    // One prompt may start with another. The longest that fits is the one in the draft.
    let older_end = from_history.chain(end_of_leading(draft, previous)).max();

    let without = |older: Range<usize>| [&draft[..older.start], after_separator(&draft[older.end..])].concat();
    let text = if let Some(end) = older_end.filter(|_| older_end > current_end) {
        join(resolved_text, &without(0..end))
    } else if current_end.is_some() {
        draft.to_owned()
    } else if let Some(older) = find_paragraph(draft, previous) {
        join(resolved_text, &without(older))
    } else if starts_with_edited(draft, previous) {
        draft.to_owned()
    } else {
        join(resolved_text, draft)
    };
    ComposerText { cursor: utf16_length(&text), changed: text != draft, text }
}

fn join(resolved_text: &str, draft: &str) -> String {
    match resolved_text.trim_end() {
        "" => draft.to_owned(),
        prompt => [prompt, "\n\n", draft].concat(),
    }
}

/// A prompt without the closing line, so that it is the same whether model editing was on or off.
fn bare(resolved_text: &str) -> &str {
    let text = resolved_text.trim();
    text.strip_suffix(CLOSING_LINE).map(str::trim_end).filter(|rest| !rest.is_empty()).unwrap_or(text)
}

/// Where `prompt` ends in a draft that starts with it. An editor may have changed the line ends.
fn end_of_leading(draft: &str, prompt: &str) -> Option<usize> {
    let mut rest = draft.trim_start();
    for character in prompt.chars().filter(|&character| character != '\r') {
        rest = rest.trim_start_matches('\r').strip_prefix(character)?;
    }
    // "Planet" does not start with the prompt "Plan".
    let mid_word = prompt.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
    let found = !prompt.is_empty() && (!mid_word || prompt.len() >= UNMISTAKABLE_BYTES);
    found.then_some(draft.len() - rest.len())
}

/// Where `prompt` stands on lines of its own, below something that the user typed.
fn find_paragraph(draft: &str, prompt: &str) -> Option<Range<usize>> {
    let with_lf = prompt.replace("\r\n", "\n");
    [with_lf.replace('\n', "\r\n"), with_lf].iter().filter(|form| !form.is_empty()).find_map(|form| {
        let mut places = draft.match_indices(form).map(|(start, _)| start..start + form.len());
        places.find(|place| draft[..place.start].ends_with('\n') && ends_paragraph(&draft[place.end..]))
    })
}

fn starts_with_edited(draft: &str, prompt: &str) -> bool {
    let opening = &prompt[..prompt.ceil_char_boundary(UNMISTAKABLE_BYTES)];
    opening.len() >= UNMISTAKABLE_BYTES && end_of_leading(draft, opening).is_some()
}

fn ends_paragraph(rest: &str) -> bool {
    rest.trim().is_empty() || rest.starts_with("\n\n") || rest.starts_with("\r\n\r\n")
}

/// What follows a prompt, less the closing line and the blank line that came with that prompt.
fn after_separator(rest: &str) -> &str {
    let rest = rest.trim_start().strip_prefix(CLOSING_LINE).unwrap_or(rest);
    ["\r\n\r\n", "\n\n", "\r\n", "\n"].iter().find_map(|separator| rest.strip_prefix(separator)).unwrap_or(rest)
}
