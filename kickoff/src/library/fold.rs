//! The form in which search compares text: lower case, without the accents of Latin, Greek and Cyrillic, and alike
//! however Unicode composes it.

use std::sync::LazyLock;

use encoding_rs::Encoding;
use unicode_normalization::char::decompose_canonical;

/// What each character of the common alphabets folds to, where that is one character. Unicode's own tables take
/// several searches for each.
static ALPHABETS: LazyLock<Vec<Option<char>>> = LazyLock::new(|| {
    let single = |character| {
        let mut folded = String::new();
        fold_character(character, &mut folded);
        folded.pop().filter(|_| folded.is_empty())
    };
    ('\0'..'\u{1000}').map(single).collect()
});

pub(super) fn folded(text: &str) -> String {
    let mut folded = String::new();
    fold(text, &mut folded);
    folded
}

/// Replaces the content of `folded`.
pub(super) fn fold(mut text: &str, folded: &mut String) {
    folded.clear();
    while !text.is_empty() {
        let (ascii, rest) = text.split_at(Encoding::ascii_valid_up_to(text.as_bytes()));
        folded.push_str(ascii);
        text = if rest.is_empty() { rest } else { fold_until_latin(rest, folded) };
    }
    folded.make_ascii_lowercase();
}

/// Answers with what is left.
fn fold_until_latin<'a>(text: &'a str, folded: &mut String) -> &'a str {
    let alphabets = &**ALPHABETS;
    for (at, character) in text.char_indices() {
        match (character, alphabets.get(character as usize)) {
            ('a'..='z', _) => return &text[at..],
            (_, Some(&Some(single))) => folded.push(single),
            ('\u{3400}'..='\u{9fff}', _) => folded.push(character),
            _ => fold_character(character, folded),
        }
    }
    ""
}

fn fold_character(character: char, folded: &mut String) {
    decompose_canonical(character, |part| match part {
        '\u{300}'..='\u{36f}' => {}
        'ς' => folded.push('σ'),
        'ß' | 'ẞ' => folded.push_str("ss"),
        _ => folded.extend(part.to_lowercase()),
    });
}

/// Where in `text` an offset of its folded form is.
pub(super) fn unfolded_offset(text: &str, offset: usize) -> usize {
    let (mut length, mut scratch) = (0, String::new());
    let passes = text.char_indices().find(|&(_, character)| {
        length += if character.is_ascii() {
            1
        } else {
            fold(character.encode_utf8(&mut [0; 4]), &mut scratch);
            scratch.len()
        };
        length > offset
    });
    passes.map_or(text.len(), |(at, _)| at)
}
