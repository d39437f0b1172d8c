//! Text as people save it, and as it is safe to keep.

mod hidden;

use std::{borrow::Cow, fs::File, io::Read, path::Path, sync::LazyLock};

use regex_lite::Regex;

pub(crate) use self::hidden::hidden_in;
pub use self::hidden::reveal;
use crate::{Error, Result};

/// A message quotes at most this many characters of what it was given.
const QUOTED_CHARS: usize = 80;

/// Reads UTF-8, or UTF-16 with a byte-order mark, and drops the mark. `None` if it is neither.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    // encoding_rs would bring its legacy tables, 140 KB, into the phone library.
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, []) = bytes.as_chunks() else { return None };
        String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok().map(Cow::Owned)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).ok().map(Cow::Borrowed),
    }
}

/// Reads at most `limit` bytes of text that a person saved, with `\n` line ends. `name` says what it is in errors.
pub fn read_text(source: impl Read, name: &str, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::invalid(format!("{name} is larger than the limit of {limit} bytes.")));
    }
    match decode(&bytes) {
        Some(text) if !text.contains('\0') => Ok(text.replace("\r\n", "\n")),
        _ => Err(Error::invalid(format!("{name} is not UTF-8 text. Save it as UTF-8."))),
    }
}

/// [`read_text`] on a file.
pub fn read_text_file(path: &Path, limit: u64) -> Result<String> {
    let name = path.to_string_lossy();
    read_text(File::open(path).map_err(|cause| unreadable(&name, cause))?, &name, limit)
}

fn unreadable(name: &str, cause: std::io::Error) -> Error {
    Error::invalid(format!("Could not read {}: {cause}.", shorten(name, 500))).caused_by(cause)
}

/// Refuses a text that is blank or larger than `limit` bytes. `name` starts the message.
pub(crate) fn validate_text(name: &str, text: &str, limit: u64) -> Result<()> {
    validate_size(name, text, limit)?;
    if text.trim().is_empty() { Err(Error::invalid(format!("{name} is empty."))) } else { Ok(()) }
}

pub(crate) fn validate_size(name: &str, text: &str, limit: u64) -> Result<()> {
    if text.len() as u64 <= limit {
        return Ok(());
    }
    Err(Error::invalid(format!("{name} is larger than the limit of {limit} bytes.")).with("limit", limit))
}

pub(crate) fn utf16_length(text: &str) -> u32 {
    let units = text.chars().count() + text.bytes().filter(|&byte| byte >= 0xf0).count();
    units.try_into().unwrap_or(u32::MAX)
}

/// At most `most` characters of `text`. The middle gives way to `…`, since a path or a sentence has its point at the end.
pub(crate) fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let head = text.char_indices().nth(most / 2).map_or(0, |(offset, _)| offset);
    let tail = text.char_indices().nth_back((most / 2).saturating_sub(2)).map_or(0, |(offset, _)| offset);
    [&text[..head], "…", &text[tail..]].concat().into()
}

/// A caller's input as a message shows it: in quotes, and cut short. `{:.80?}` does not cut a string.
pub(crate) fn quote(input: &str) -> String {
    // Redacted first: a URL that is cut may no longer show where its password is.
    format!("{:?}", shorten(&redact(input), QUOTED_CHARS))
}

/// Cuts the user name, password and query values out of every URL in `text`.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    // A password that was pasted unescaped may have a `/` in it. What stands before that is then no port.
    static USER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"://(?:[^/\s]+|[^/\s:@\[]+:[0-9]*[^/\s0-9][^/\s]*/[^\s@]*)@").expect("a valid pattern")
    });
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(://[^\s?'"]+)\?[^\s'"]+"#).expect("a valid pattern"));
    if !text.contains("://") {
        return text.into();
    }
    QUERY.replace_all(&USER.replace_all(text, "://***@"), "$1?***").into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_of_one_text_read_alike() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\nb".as_bytes(), "\u{feff}é\r\nb".as_bytes(), &utf16] {
            assert_eq!(read_text(bytes, "it", 99).unwrap(), "é\nb");
        }
    }

    #[test]
    fn other_encodings_and_large_input_are_refused() {
        assert!(read_text(&b"caf\xe9"[..], "it", 99).unwrap_err().message.contains("UTF-8"));
        assert!(read_text(std::io::repeat(b'a'), "it", 99).unwrap_err().message.contains("limit"));
    }

    #[test]
    fn long_input_is_cut_in_the_middle() {
        assert_eq!((shorten("éééééé", 6), shorten("abcdéfghé", 6)), ("éééééé".into(), "abc…hé".into()));
        assert_eq!(quote(&"é".repeat(100_000)).chars().count(), QUOTED_CHARS + 2);
    }

    #[test]
    fn what_a_reader_would_not_see_is_spelt_out() {
        assert_eq!(reveal("a\u{e0068}\r\n\x1b[0m 👩‍👧"), "a\\u{e0068}\\u{d}\n\\u{1b}[0m 👩‍👧");
        assert_eq!(reveal("echo a\u{a0}#; touch b"), "echo a\\u{a0}#; touch b");
        assert_eq!(reveal("Un mot\u{a0}: oui"), "Un mot\u{a0}: oui");
    }

    #[test]
    fn credentials_leave_urls() {
        assert_eq!(redact("at 'https://me:p@ss@host/a@b' now"), "at 'https://***@host/a@b' now");
        assert_eq!(redact("'https://host/r.git?token=abc'"), "'https://host/r.git?***'");
        assert_eq!(redact("https://me:1a/b+c=@host/a"), "https://***@host/a");
        assert_eq!(redact("https://host:8080/@scope/a"), "https://host:8080/@scope/a");
        assert_eq!(redact("git@host:a/b? yes"), "git@host:a/b? yes");
    }
}
