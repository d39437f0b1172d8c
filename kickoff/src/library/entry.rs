//! One prompt as replicas exchange it, and what the list shows of it.
//!
//! An entry is the texts that nobody has replaced, and the revisions that somebody has. Merging unites both sets.
//! No clock decides what is kept, and there is no replica id for a copied state directory to duplicate.

use std::{borrow::Cow, mem::take};

use serde::{Deserialize, Serialize};

use super::{SavedPrompt, entries::Entries, validate_count, validate_incoming};
use crate::{
    Error, Result, stamp,
    store::merge_unknown_fields,
    text::quote,
    wire::{JsonObject, MAX_TIME_MS, apply, fixed_record, record},
};

pub(super) const COPY_SUFFIX: &str = " (conflicting copy)";
pub(super) const SNAPSHOT_VERSION: u32 = 1;

/// One replica's library, for another to merge.
#[apply(fixed_record!)]
pub struct LibrarySnapshot {
    /// The format: 1.
    pub version: u32,
    /// Every prompt that there ever was, by id.
    pub entries: Vec<LibraryEntry>,
}

/// All that a replica knows of one prompt.
#[apply(record!)]
#[derive(Default)]
pub struct LibraryEntry {
    /// The prompt's id.
    pub id: String,
    /// The texts that nobody has replaced, newest first. Concurrent edits leave several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<LibraryText>,
    /// The revisions that were edited or deleted by someone who had them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<String>,
    /// Whether the id is gone for good.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// Its place in the list; lower is earlier.
    #[serde(default)]
    pub position: i64,
    /// When it was put there. The later move wins.
    #[serde(default)]
    pub moved_at_ms: i64,
    /// Fields that this Kickoff does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "napi", ts(skip))]
    pub unknown: JsonObject,
}

/// One revision of a prompt.
#[apply(record!)]
pub struct LibraryText {
    /// A digest of the text and the revisions that it replaced, so that the same edit made twice is one.
    pub revision: String,
    /// The title.
    pub title: String,
    /// The content.
    pub content: String,
    /// When it was written. This only chooses which of two concurrent texts keeps the id.
    #[serde(default)]
    pub saved_at_ms: i64,
    /// Fields that this Kickoff does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "napi", ts(skip))]
    pub unknown: JsonObject,
}

impl LibrarySnapshot {
    /// The library that has the edits of both.
    pub fn merge(self, other: Self) -> Result<Self> {
        self.validate()?;
        other.validate()?;
        let mut library = Entries::from(self.entries);
        library.merge_from(other.entries);
        validate_count(library.count())?;
        Ok(library.into_snapshot())
    }

    /// The list that a user sees.
    pub fn into_prompts(self) -> Vec<SavedPrompt> {
        Entries::from(self.entries).prompts()
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.version > SNAPSHOT_VERSION {
            return Err(Error::invalid(format!("A newer Kickoff wrote the snapshot (version {}).", self.version)));
        }
        validate_count(self.entries.iter().filter(|entry| !entry.texts.is_empty()).count())?;
        for entry in &self.entries {
            validate_incoming(&entry.id, "", "")?;
            entry.texts.iter().try_for_each(|text| validate_incoming(&entry.id, &text.title, &text.content))?;
            let mut numbers =
                entry.texts.iter().map(|text| text.saved_at_ms).chain([entry.position, entry.moved_at_ms]);
            if !numbers.all(|number| (-MAX_TIME_MS..=MAX_TIME_MS).contains(&number)) {
                return Err(Error::invalid(format!(
                    "The prompt {} has a time or position out of range.",
                    quote(&entry.id)
                )));
            }
        }
        Ok(())
    }
}

/// 64 bits of a digest: revisions only have to differ within one prompt, and ids within one library.
pub(super) fn short_digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    stamp::digest(parts)[..16].to_owned()
}

impl LibraryText {
    fn same_text(&self, other: &Self) -> bool {
        self.title == other.title && self.content == other.content
    }
}

impl LibraryEntry {
    /// Adds what another replica knows. [`Self::normalize`] must follow.
    pub(super) fn merge_from(&mut self, other: &mut Self) {
        self.texts.append(&mut other.texts);
        self.replaced.append(&mut other.replaced);
        self.deleted |= other.deleted;
        (self.moved_at_ms, self.position) = (self.moved_at_ms, self.position).max((other.moved_at_ms, other.position));
        merge_unknown_fields(&mut self.unknown, take(&mut other.unknown));
    }

    /// Sorts both lists and drops replaced texts and duplicates, so that equal entries are equal as JSON.
    pub(super) fn normalize(&mut self) {
        self.replaced.sort_unstable();
        self.replaced.dedup();
        self.texts.retain(|text| self.replaced.binary_search(&text.revision).is_err());
        self.texts.sort_by(|a, b| (&a.revision, &a.title, &a.content).cmp(&(&b.revision, &b.title, &b.content)));
        self.texts.dedup_by(|copy, kept| {
            let same = copy.revision == kept.revision && copy.same_text(kept);
            if same {
                kept.saved_at_ms = kept.saved_at_ms.max(copy.saved_at_ms);
                merge_unknown_fields(&mut kept.unknown, take(&mut copy.unknown));
            }
            same
        });
        self.texts.sort_by_key(|text| std::cmp::Reverse(text.saved_at_ms));
    }

    /// Adds a text in place of the `parents`, and answers with its revision.
    pub(super) fn write(&mut self, prompt: &SavedPrompt, parents: &[String], saved_at_ms: i64) -> String {
        let SavedPrompt { title, content, .. } = prompt.clone();
        let revision = short_digest([&title, &content].into_iter().chain(parents).map(String::as_str));
        let parent = self.texts.iter().find(|text| parents.contains(&text.revision));
        let unknown = parent.map(|parent| parent.unknown.clone()).unwrap_or_default();
        self.texts.push(LibraryText { revision: revision.clone(), title, content, saved_at_ms, unknown });
        revision
    }

    /// Whether the entry only says where a copy with its id stands in the list.
    pub(super) fn has_only_a_position(&self) -> bool {
        self.texts.is_empty() && self.replaced.is_empty() && !self.deleted
    }

    /// A time that makes a new text the one that keeps the id.
    pub(super) fn next_time(&self) -> i64 {
        stamp::after(self.texts.first().map_or(0, |text| text.saved_at_ms))
    }

    /// Marks the revisions that the editor had seen as replaced.
    pub(super) fn mark_replaced(&mut self, seen: &SeenRow) {
        // A text that was edited by hand in the file still has the old revision. A new revision keeps it.
        for text in self.texts.iter_mut().filter(|text| seen.revisions.contains(&text.revision)) {
            let title = if seen.copy_of.is_some() { copy_title(&text.title) } else { text.title.as_str().into() };
            if short_digest([&*title, &text.content]) != seen.digest {
                text.revision = short_digest([&text.title, &text.content, &text.revision].map(String::as_str));
            }
        }
        self.replaced.extend_from_slice(&seen.revisions);
        self.normalize();
    }

    /// The newest text under the entry's id, unless that is deleted, and each other text as a copy.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let mut distinct = std::collections::HashSet::new();
        let is_new = move |text: &&LibraryText| {
            self.texts.len() == 1 || distinct.insert(short_digest([text.title.as_str(), &text.content]))
        };
        // The text that was deleted stays deleted, even if another replica came to it by other edits.
        let was_deleted = |text: &LibraryText| {
            self.deleted && self.replaced.binary_search(&short_digest([text.title.as_str(), &text.content])).is_ok()
        };
        self.texts.iter().filter(is_new).filter(move |text| !was_deleted(text)).enumerate().map(|(index, text)| {
            let is_copy = self.deleted || index > 0;
            let id = if is_copy {
                short_digest([&self.id, &text.revision, &text.title, &text.content].map(String::as_str)).into()
            } else {
                self.id.as_str().into()
            };
            Row { id, entry: self, text, is_copy }
        })
    }
}

fn copy_title(title: &str) -> Cow<'_, str> {
    if title.ends_with(COPY_SUFFIX) { title.into() } else { [title, COPY_SUFFIX].concat().into() }
}

/// One row of the list.
pub(super) struct Row<'a> {
    pub id: Cow<'a, str>,
    pub entry: &'a LibraryEntry,
    pub is_copy: bool,
    text: &'a LibraryText,
}

impl Row<'_> {
    pub fn title(&self) -> Cow<'_, str> {
        if self.is_copy { copy_title(&self.text.title) } else { self.text.title.as_str().into() }
    }

    pub fn to_prompt(&self) -> SavedPrompt {
        SavedPrompt { id: self.id.to_string(), title: self.title().into_owned(), content: self.text.content.clone() }
    }

    pub fn seen(&self) -> SeenRow {
        let alike = self.entry.texts.iter().filter(|text| text.same_text(self.text));
        SeenRow {
            id: self.id.to_string(),
            copy_of: self.is_copy.then(|| self.entry.id.clone()),
            revisions: alike.map(|text| text.revision.clone()).collect(),
            digest: short_digest([&*self.title(), &self.text.content]),
        }
    }
}

/// A row as somebody saw it. Their edit or delete replaces this and nothing that came since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SeenRow {
    pub id: String,
    /// The entry that holds the revisions, if the row was a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<String>,
    pub revisions: Vec<String>,
    /// Of the title and content.
    pub digest: String,
}
