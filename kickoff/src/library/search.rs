//! Ranked search over a list of saved prompts.

use memchr::memmem::Finder;

use super::{
    SavedPrompt,
    fold::{fold, folded, unfolded_offset},
};
use crate::{
    Result,
    text::validate_size,
    wire::{apply, record},
};

const MAX_QUERY_BYTES: u64 = 1024;
const PREVIEW_CHARS: usize = 100;
/// A match further into its line than this is brought into the preview.
const PREVIEW_LEAD_CHARS: usize = 30;
/// Scattered letters are sought in this much of the content. A long text has every word's letters somewhere.
const FUZZY_BYTES: usize = 100;
/// The tightest run of letters is sought from this many starts in a title.
const FUZZY_STARTS: usize = 8;

/// A prompt that matches.
#[apply(record!)]
pub struct SearchHit {
    /// Its id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// Its content.
    pub content: String,
    /// One line of the content: the one that matches, or else the first.
    pub preview: String,
}

/// The prompts that match `query`, best first, at most `limit` of them. Case and accents do not count.
///
/// Matches in the title come before those in the content. Within each the order is exact, prefix, word, substring
/// and fuzzy, and then that of the list. A blank query matches everything.
pub fn search(prompts: &[SavedPrompt], query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>> {
    let mut folded = String::new();
    find(prompts, query, limit, |query, index, field| {
        fold(field.of(&prompts[index]), &mut folded);
        query.rank(&folded, field)
    })
}

/// A list made ready for many searches, as when the user types into a picker.
#[derive(Debug, Clone)]
pub struct SearchIndex {
    prompts: Vec<SavedPrompt>,
    folded: Vec<[String; 2]>,
}

impl SearchIndex {
    /// Prepares `prompts`.
    pub fn new(prompts: Vec<SavedPrompt>) -> Self {
        let folded = prompts.iter().map(|prompt| Field::BOTH.map(|field| folded(field.of(prompt)))).collect();
        Self { prompts, folded }
    }

    /// The same answer as [`search`].
    pub fn search(&self, query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>> {
        find(&self.prompts, query, limit, |query, index, field| query.rank(&self.folded[index][field as usize], field))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Title,
    Content,
}

impl Field {
    const BOTH: [Self; 2] = [Self::Title, Self::Content];

    fn of(self, prompt: &SavedPrompt) -> &str {
        if self == Self::Title { &prompt.title } else { &prompt.content }
    }
}

/// Better first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Prefix,
    WholeWord,
    WordStart,
    Substring,
    /// Every word of the query, in any order.
    AllWords,
    /// The query's letters in order, over this many bytes.
    Scattered(usize),
}

fn find(
    prompts: &[SavedPrompt],
    query: &str,
    limit: Option<u32>,
    mut rank: impl FnMut(&Query, usize, Field) -> Option<Rank>,
) -> Result<Vec<SearchHit>> {
    validate_size("The query", query, MAX_QUERY_BYTES)?;
    let (text, limit) = (folded(query.trim()), limit.map_or(usize::MAX, |limit| limit as usize));
    let query = Query::new(&text);
    let (mut found, mut rest) = (Vec::new(), Vec::from_iter(0..prompts.len()));
    for field in Field::BOTH {
        if found.len() < limit {
            rest.retain(|&index| rank(&query, index, field).map(|rank| found.push((field, rank, index))).is_none());
        }
    }
    found.sort_unstable();
    let hits = found.into_iter().take(limit).map(|(field, _, index)| {
        let SavedPrompt { id, title, content } = prompts[index].clone();
        SearchHit { id, title, preview: preview(&content, (field == Field::Content).then_some(&query)), content }
    });
    Ok(hits.collect())
}

struct Query<'a> {
    text: &'a str,
    whole: Finder<'a>,
    /// Longest first.
    words: Vec<Finder<'a>>,
    letters: Vec<char>,
}

impl<'a> Query<'a> {
    fn new(text: &'a str) -> Self {
        let mut words: Vec<_> = text.split_whitespace().map(Finder::new).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.needle().len()));
        Self { text, whole: Finder::new(text), words, letters: text.split_whitespace().flat_map(str::chars).collect() }
    }

    fn rank(&self, text: &str, field: Field) -> Option<Rank> {
        let text = text.trim();
        if text.starts_with(self.text) {
            return Some(if text == self.text && !text.is_empty() { Rank::Exact } else { Rank::Prefix });
        }
        // Most texts lack the longest word, so that one pass settles them.
        let is_phrase = self.words.len() > 1;
        if is_phrase && !self.words.iter().all(|word| word.find(text.as_bytes()).is_some()) {
            return self.scattered(text, field);
        }
        let mut best = is_phrase.then_some(Rank::AllWords);
        for start in self.whole.find_iter(text.as_bytes()) {
            if text[..start].ends_with(is_in_word) {
                best = Some(best.map_or(Rank::Substring, |best| best.min(Rank::Substring)));
            } else if text[start + self.text.len()..].starts_with(is_in_word) {
                best = Some(Rank::WordStart);
            } else {
                return Some(Rank::WholeWord);
            }
        }
        best.or_else(|| self.scattered(text, field))
    }

    fn scattered(&self, text: &str, field: Field) -> Option<Rank> {
        // A title's letters may lie anywhere. The content's start a word and stay close.
        let (end, widest) =
            if field == Field::Title { (text.len(), text.len()) } else { (FUZZY_BYTES, 2 * self.text.len()) };
        // In most alphabets every letter has the same first byte, so the last is sought.
        let first = &self.text.as_bytes()[..self.letters.first()?.len_utf8()];
        let ends = memchr::memchr_iter(*first.last()?, &text.as_bytes()[..end.min(text.len())]);
        let starts =
            ends.filter_map(|at| (at + 1).checked_sub(first.len())).filter(|&at| text.as_bytes()[at] == first[0]);
        let starts = starts.filter(|&at| field == Field::Title || !text[..at].ends_with(is_in_word));
        let mut spans = starts.map(|at| self.span(&text[at..text.floor_char_boundary(at + widest)]));
        match field {
            // If the letters do not follow one start, they follow no later one.
            Field::Title => spans.take(FUZZY_STARTS).map_while(|span| span).min(),
            Field::Content => spans.find_map(|span| span),
        }
        .map(Rank::Scattered)
    }

    /// How many bytes of `text` it takes to meet the query's letters in order.
    fn span(&self, text: &str) -> Option<usize> {
        let mut rest = text.chars();
        let found = self.letters.iter().all(|&letter| rest.any(|character| character == letter));
        found.then(|| text.len() - rest.as_str().len())
    }
}

fn is_in_word(character: char) -> bool {
    // Greek and Cyrillic are named only to spare a slow look-up.
    matches!(character, 'α'..='ω' | 'а'..='я') || character.is_alphanumeric()
}

fn preview(content: &str, query: Option<&Query>) -> String {
    let mut scratch = String::new();
    let matching = query.and_then(|query| {
        content.lines().find_map(|line| {
            fold(line, &mut scratch);
            let start =
                query.whole.find(scratch.as_bytes()).or_else(|| query.words.first()?.find(scratch.as_bytes()))?;
            Some((line, unfolded_offset(line, start)))
        })
    });
    let (line, start) = matching.unwrap_or_else(|| (content.trim_start().lines().next().unwrap_or(""), 0));
    let fits = line[..start].chars().nth(PREVIEW_CHARS - PREVIEW_LEAD_CHARS).is_none();
    let lead = line[..start].char_indices().nth_back(PREVIEW_LEAD_CHARS).filter(|_| !fits).map_or(0, |(at, _)| at);
    let shown = line[lead..].trim();
    let end = shown.char_indices().nth(PREVIEW_CHARS).map_or(shown.len(), |(at, _)| at);
    let plain = shown[..end].replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
    [if lead > 0 { "…" } else { "" }, &plain, if end < shown.len() { "…" } else { "" }].concat()
}
