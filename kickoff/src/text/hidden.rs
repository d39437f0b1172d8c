//! Characters that a model reads and a reviewer does not see.
//!
//! An invisible character passes only alone, and only where some writing needs it.

use std::{borrow::Cow, cell::LazyCell};

use unicode_properties::{GeneralCategory, UnicodeEmoji, UnicodeGeneralCategory};

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// England, Scotland and Wales: the only tag sequences that fonts draw. Any other looks like a plain black flag.
const TAG_FLAGS: [&str; 3] = [
    "🏴\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// `text` with each hidden character spelt out, as in `\u{200b}`, for a person who decides on it.
///
/// Show a command, prompt or title through this if someone else wrote it. Run, send and store the text itself.
pub fn reveal(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return text.into();
    }
    let (mut shown, mut copied, mut start) = (String::new(), 0, 0);
    for line in text.split('\n') {
        for (offset, character) in hidden_in(line) {
            shown.push_str(&text[copied..start + offset]);
            shown.extend(character.escape_unicode());
            copied = start + offset + character.len_utf8();
        }
        start += line.len() + 1;
    }
    if copied == 0 { text.into() } else { (shown + &text[copied..]).into() }
}

/// The hidden characters of one line, with their byte offsets.
pub(crate) fn hidden_in(line: &str) -> impl Iterator<Item = (usize, char)> {
    let right_to_left = LazyCell::new(|| line.chars().any(is_right_to_left));
    let mut flag_end = 0;
    line.char_indices().filter(move |&(offset, character)| {
        if character == '🏴' {
            flag_end = offset + TAG_FLAGS.iter().find(|&flag| line[offset..].starts_with(flag)).map_or(0, |f| f.len());
        }
        // A shell takes no other space for one, so what looks like a comment here would run.
        if !character.is_ascii() && character.is_whitespace() && line[offset + character.len_utf8()..].starts_with('#')
        {
            return true;
        }
        if offset < flag_end || !is_invisible(character) {
            return false;
        }
        let before = line[..offset].chars().next_back().unwrap_or(' ');
        let after = line[offset + character.len_utf8()..].chars().next().unwrap_or(' ');
        let needed = match character {
            JOINER if (before == EMOJI_STYLE || is_pictograph(before)) && is_pictograph(after) => true,
            _ if is_invisible(before) => false,
            JOINER | NON_JOINER => uses_joiners(before) || uses_joiners(after),
            '\u{200b}' => omits_spaces(before) && omits_spaces(after),
            '\u{200e}' | '\u{200f}' | '\u{61c}' => *right_to_left,
            '\u{180b}'..='\u{180f}' => matches!(before, '\u{1820}'..='\u{18aa}'),
            '\u{fe0e}' | EMOJI_STYLE => is_pictograph(before) || (before.is_emoji_char() && after == '\u{20e3}'),
            '\u{fe00}'..='\u{fe02}' => is_ideograph(before) || has_variants(before),
            // No ideograph has more registered variants than these.
            '\u{e0100}'..='\u{e011f}' => is_ideograph(before),
            _ => false,
        };
        !needed
    })
}

fn is_invisible(character: char) -> bool {
    match character {
        ' '..='~' | '\t' => false,
        // Format characters that are drawn: the number signs and their kin in Arabic, Syriac and Kaithi.
        '\u{600}'..='\u{605}' | '\u{6dd}' | '\u{70f}' | '\u{890}' | '\u{891}' | '\u{8e2}' => false,
        '\u{110bd}' | '\u{110cd}' => false,
        // Where emoji and ideographs that are newer than the tables will be.
        '\u{1f000}'..='\u{1faff}' | '\u{20000}'..='\u{2fffd}' | '\u{30000}'..='\u{3fffd}' => false,
        // Letters, marks and symbols that draw nothing: fillers and variation selectors.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' | '\u{ffa0}' | '\u{fffc}' => true,
        '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}' => true,
        '\u{16fe4}' | '\u{1d159}' => true,
        _ => {
            use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, Unassigned};
            let category = character.general_category();
            matches!(category, Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned)
        }
    }
}

/// Digits, `#` and `*` count as emoji in Unicode, for the sake of keycaps.
fn is_pictograph(character: char) -> bool {
    !character.is_ascii() && (character.is_emoji_char() || matches!(character, '\u{1f000}'..='\u{1faff}'))
}

/// The cursive scripts, Hebrew, Tifinagh, and the scripts of South and Southeast Asia.
fn uses_joiners(character: char) -> bool {
    is_right_to_left(character)
        || omits_spaces(character)
        || matches!(character, '\u{900}'..='\u{dff}' | '\u{1820}'..='\u{18aa}' | '\u{1a00}'..='\u{1c4f}')
        || matches!(character, '\u{2d30}'..='\u{2d7f}' | '\u{a800}'..='\u{aaff}' | '\u{11000}'..='\u{11fff}')
}

/// Thai, Lao, Tibetan, Myanmar and Khmer, which mark the ends of words with a space of no width.
fn omits_spaces(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}') && !is_invisible(character)
}

fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{1e900}'..='\u{1e95f}')
        && !is_invisible(character)
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Myanmar letters, mathematical operators and full-width punctuation have standard variants too.
fn has_variants(character: char) -> bool {
    matches!(character, '\u{1000}'..='\u{109f}' | '\u{2200}'..='\u{22ff}' | '\u{2a00}'..='\u{2aff}')
        || matches!(character, '\u{3001}' | '\u{3002}' | '\u{ff01}'..='\u{ff1f}')
}
