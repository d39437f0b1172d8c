//! The text of the composer, where the user writes a message, and putting a saved prompt into it.

use crate::{
    text::utf16_length,
    wire::{apply, record},
};

/// The composer after a prefill or an insertion.
#[apply(record!)]
pub struct ComposerText {
    /// All of its text.
    pub text: String,
    /// Where the cursor goes, in UTF-16 units.
    pub cursor: u32,
    /// False if the text is as it was.
    pub changed: bool,
}

/// Inserts `content` at `cursor`, in UTF-16 units, and puts the cursor after it. Nothing of `text` is lost.
///
/// A cursor inside a surrogate pair moves behind it, and one past the end moves to the end.
pub fn insert(text: &str, cursor: u32, content: &str) -> ComposerText {
    let mut units = 0;
    let offset = text.char_indices().find_map(|(offset, character)| {
        let reached = units >= cursor as usize;
        units += character.len_utf16();
        reached.then_some(offset)
    });
    let (before, after) = text.split_at(offset.unwrap_or(text.len()));
    ComposerText {
        text: [before, content, after].concat(),
        cursor: utf16_length(before).saturating_add(utf16_length(content)),
        changed: !content.is_empty(),
    }
}
