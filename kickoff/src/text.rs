//! Text as people save it, and as it is safe to keep.

use std::{borrow::Cow, fs::File, io::Read, path::Path, sync::LazyLock};

use regex_lite::Regex;

use crate::{Error, Result};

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
    Error::invalid(format!("Could not read {name}: {cause}."))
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
    fn credentials_leave_urls() {
        assert_eq!(redact("at 'https://me:p@ss@host/a@b' now"), "at 'https://***@host/a@b' now");
        assert_eq!(redact("'https://host/r.git?token=abc'"), "'https://host/r.git?***'");
        assert_eq!(redact("https://me:1a/b+c=@host/a"), "https://***@host/a");
        assert_eq!(redact("https://host:8080/@scope/a"), "https://host:8080/@scope/a");
        assert_eq!(redact("git@host:a/b? yes"), "git@host:a/b? yes");
    }
}
