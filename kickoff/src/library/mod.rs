//! Saved prompts: a list that the user keeps on several replicas, and that merges without losing an edit.

mod entry;
mod files;
mod fold;
mod fork;
mod insert;
mod search;
mod shelf;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::{
    entry::{LibraryEntry, LibrarySnapshot, LibraryText},
    files::{FilesImport, SkippedFile},
    fork::{ForkImport, ForkLibrary},
    insert::insert,
    search::{SearchHit, SearchIndex, search},
};
use self::{fork::Exchanges, shelf::Shelf};
use crate::{
    Error, Kickoff, Result,
    prompt::{MAX_PROMPT_BYTES, validate_size, validate_text},
    stamp,
    store::{Store, Version},
    wire::{JsonObject, apply, input, record},
};

/// No library holds more prompts than this.
pub const MAX_PROMPTS: u32 = 100_000;
/// No snapshot or fork document is larger than this as JSON.
pub const MAX_LIBRARY_BYTES: u64 = 256 << 20;
const MAX_TITLE_BYTES: u64 = 4096;
const MAX_ID_BYTES: u64 = 256;

/// One saved prompt.
#[apply(record!)]
pub struct SavedPrompt {
    /// Its name on every replica.
    pub id: String,
    /// What the list shows.
    pub title: String,
    /// What is inserted.
    pub content: String,
}

/// A change to a saved prompt. What is absent stays.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct SavedPromptEdit {
    /// The new title.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub title: Option<String>,
    /// The new content.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub content: Option<String>,
    /// Fail with `Conflict` unless this is still the content, as when a merge arrives under an open editor.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub expected_content: Option<String>,
    /// Fail with `Conflict` unless this is still the prompt's revision, which covers its title too.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub expected_revision: Option<String>,
}

impl SavedPrompt {
    /// What an edit can expect. It changes with the title or the content, and is the same on every replica.
    pub fn revision(&self) -> String {
        entry::short_digest([self.title.as_str(), &self.content])
    }
}

impl SavedPromptEdit {
    fn expects(&self, prompt: &SavedPrompt) -> bool {
        self.expected_content.as_ref().is_none_or(|content| *content == prompt.content)
            && self.expected_revision.as_ref().is_none_or(|revision| *revision == prompt.revision())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct LibraryFile {
    version: Version,
    entries: Shelf,
    #[serde(skip_serializing_if = "Exchanges::is_empty")]
    fork: Exchanges,
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Kickoff {
    /// The saved prompts, in the user's order.
    pub fn saved_prompts(&self) -> Result<Vec<SavedPrompt>> {
        Ok(self.library_store().read()?.entries.prompts())
    }

    /// One saved prompt.
    pub fn saved_prompt(&self, id: &str) -> Result<SavedPrompt> {
        Ok(self.library_store().read()?.entries.find(id)?.to_prompt())
    }

    /// [`search`] over the saved prompts. To search at each keystroke, keep a [`SearchIndex`].
    pub fn search_saved_prompts(&self, query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>> {
        search(&self.saved_prompts()?, query, limit)
    }

    /// Adds a prompt at the end.
    pub fn add_saved_prompt(&self, title: &str, content: &str) -> Result<SavedPrompt> {
        validate_text("The title", title, MAX_TITLE_BYTES)?;
        validate_text("The prompt", content, MAX_PROMPT_BYTES)?;
        let prompt = SavedPrompt { id: stamp::random_hex(8), title: title.to_owned(), content: content.to_owned() };
        self.update_library(|library| {
            library.entries.add(&prompt);
            Ok(prompt)
        })
    }

    /// Changes a prompt's title, its content, or both.
    pub fn edit_saved_prompt(&self, id: &str, edit: &SavedPromptEdit) -> Result<SavedPrompt> {
        edit.title.iter().try_for_each(|title| validate_text("The title", title, MAX_TITLE_BYTES))?;
        edit.content.iter().try_for_each(|content| validate_text("The prompt", content, MAX_PROMPT_BYTES))?;
        self.update_library(|library| {
            let shown = library.entries.find(id)?;
            let (before, seen) = (shown.to_prompt(), shown.seen());
            let after = SavedPrompt {
                id: before.id.clone(),
                title: edit.title.as_ref().unwrap_or(&before.title).clone(),
                content: edit.content.as_ref().unwrap_or(&before.content).clone(),
            };
            // An edit that is sent again, because its answer was lost, is no conflict.
            if after == before {
                return Ok(after);
            }
            if !edit.expects(&before) {
                let message = "The saved prompt has changed since it was read. Nothing was saved.";
                return Err(Error::new(crate::ErrorCode::Conflict, message).with("revision", before.revision()));
            }
            library.entries.rewrite(&seen, &after);
            Ok(after)
        })
    }

    /// Deletes a prompt, on every replica that merges with this one, and answers with what it was.
    pub fn remove_saved_prompt(&self, id: &str) -> Result<SavedPrompt> {
        self.update_library(|library| {
            let shown = library.entries.find(id)?;
            let (prompt, seen) = (shown.to_prompt(), shown.seen());
            library.entries.delete(&seen);
            Ok(prompt)
        })
    }

    /// Moves a prompt to just before the prompt `before`, or with none to the end.
    pub fn move_saved_prompt(&self, id: &str, before: Option<&str>) -> Result<()> {
        self.update_library(|library| library.entries.move_before(id, before))
    }

    /// The whole library, for another replica to merge.
    pub fn export_library(&self) -> Result<LibrarySnapshot> {
        Ok(self.library_store().read()?.entries.into_snapshot())
    }

    /// Merges another replica's snapshot, and answers with the prompts as they are now.
    pub fn merge_library(&self, theirs: LibrarySnapshot) -> Result<Vec<SavedPrompt>> {
        theirs.validate()?;
        self.update_library(|library| {
            library.entries.absorb(theirs.entries);
            Ok(library.entries.prompts())
        })
    }

    /// Keeps a text that would otherwise be lost.
    pub(crate) fn rescue_prompt(&self, title: &str, content: &str) -> Result<()> {
        self.add_once(vec![(title.to_owned(), content.to_owned())]).map(drop)
    }

    pub(crate) fn recover_library_file(&self) -> Result<Option<PathBuf>> {
        self.library_store().recover()
    }

    fn library_store(&self) -> Store<LibraryFile> {
        self.store("library", "prompts")
    }

    fn update_library<R>(&self, change: impl FnOnce(&mut LibraryFile) -> Result<R>) -> Result<R> {
        self.library_store().update(|library| {
            let before = library.entries.count();
            let answer = change(library)?;
            // A library that is too large by some other way can still be made smaller.
            let after = library.entries.count();
            if after > before {
                validate_count(after)?;
            }
            Ok(answer)
        })
    }
}

fn validate_count(count: usize) -> Result<()> {
    if count <= MAX_PROMPTS as usize {
        return Ok(());
    }
    Err(Error::invalid(format!("A library holds at most {MAX_PROMPTS} prompts.")).with("limit", MAX_PROMPTS))
}

/// Checks a prompt from elsewhere. A blank title or content passes: the fork allows them.
fn validate_incoming(id: &str, title: &str, content: &str) -> Result<()> {
    validate_text("A prompt's id", id, MAX_ID_BYTES)?;
    let title = title.trim_end_matches(entry::COPY_SUFFIX);
    validate_size("A title", title, MAX_TITLE_BYTES)
        .and_then(|()| validate_size("A prompt", content, MAX_PROMPT_BYTES))
        .map_err(|error| error.with("id", id))
}
