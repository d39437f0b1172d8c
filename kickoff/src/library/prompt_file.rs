//! The prompt in another tool's file: a Claude command or skill, a Codex prompt, or a `.prompt.md`.

use std::{collections::HashSet, sync::LazyLock};

use regex_lite::Regex;

use super::MAX_PROMPT_BYTES;
use crate::{
    Result,
    text::{reveal, validate_size, validate_text},
    wire::{apply, record},
};

const MAX_PLACEHOLDERS: usize = 100;

/// The prompt in a prompt file.
#[apply(record!)]
pub struct PromptText {
    /// The file without its front matter and a closing `$ARGUMENTS`.
    pub text: String,
    /// What the other tool would have filled in or run. It stays in the text as it is.
    pub placeholders: Vec<String>,
    /// Whether the text has characters that a reader does not see.
    pub has_hidden_characters: bool,
}

/// Takes the prompt out of a prompt file's content. Nothing is run, included or filled in.
pub fn parse_file(content: &str) -> Result<PromptText> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\$(?:[A-Z][A-Z0-9_]*(?:\[\d+\])?|[0-9]+)",
            r"\$\{[^${}\n]+\}",
            r"\{\{[^{}\n]+\}\}",
            r"!`[^`\n]+`",
            r"```!",
            r"\B@[\w~./-]*[./][\w-]+",
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    validate_size("The prompt file", content, MAX_PROMPT_BYTES)?;
    let text = body(content);
    validate_text("The prompt in the file", &text, MAX_PROMPT_BYTES)?;
    let mut seen = HashSet::new();
    let lines = text.lines().filter(|line| line.contains(['$', '{', '`', '@']));
    let found = lines.flat_map(|line| PLACEHOLDER.find_iter(line)).map(|found| found.as_str());
    let placeholders = found.filter(|&found| seen.insert(found)).take(MAX_PLACEHOLDERS).map(String::from).collect();
    Ok(PromptText { placeholders, has_hidden_characters: reveal(&text) != text, text })
}

fn body(content: &str) -> String {
    let content = content.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = without_front_matter(&content).trim_end();
    let text = text.strip_suffix("$ARGUMENTS").filter(|rest| !rest.ends_with(['\\', '$'])).unwrap_or(text).trim_end();
    // The first line keeps its indent.
    let indent = &text[..text.len() - text.trim_start().len()];
    text[indent.rfind('\n').map_or(0, |end| end + 1)..].to_owned()
}

/// Front matter is often not valid YAML, so it is known by its two `---` lines and by the key that it opens with.
fn without_front_matter(content: &str) -> &str {
    let is_fence = |line: &str| line.trim_end() == "---";
    let text = content.trim_start();
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else { return content };
    let inside = Vec::from_iter(lines.take_while(|line| !is_fence(line)));
    let closing = &text[opening.len() + inside.iter().map(|line| line.len()).sum::<usize>()..];

    let mut filled = inside.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).peekable();
    let is_empty = filled.peek().is_none();
    if closing.is_empty() || !(is_empty || filled.find(|line| !line.starts_with('#')).is_some_and(starts_with_key)) {
        return content;
    }
    closing.split_once('\n').map_or("", |(_, rest)| rest)
}

/// Tools spell their keys in lower case. A capital starts a sentence, as in "Important: never push", which must stay.
fn starts_with_key(line: &str) -> bool {
    const COMMON_KEYS: [&str; 7] = ["name", "description", "title", "model", "allowed-tools", "argument-hint", "tags"];
    let Some((key, value)) = line.split_once(':') else { return false };
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.chars().all(|character| character.is_ascii_alphanumeric() || "-_.$".contains(character));
    let is_lower_case = key.starts_with(|first: char| first.is_ascii_lowercase() || "_$".contains(first));
    (is_word && is_lower_case && !value.starts_with("//")) || COMMON_KEYS.iter().any(|it| key.eq_ignore_ascii_case(it))
}
