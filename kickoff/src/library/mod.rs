//! Saved prompts: a list that the user keeps on several replicas, and that merges without losing an edit.

mod composer;
mod entries;
mod entry;
mod files;
mod fold;
mod fork;
mod prompt_file;
mod search;

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

pub use self::{
    composer::{ComposerText, insert},
    entry::{LibraryEntry, LibrarySnapshot, LibraryText},
    files::{FilesImport, SkippedFile},
    fork::{ForkImport, ForkLibrary},
    prompt_file::{PromptText, parse_file},
    search::{SearchHit, SearchIndex, search},
};
use self::{entries::Entries, files::ImportedFile, fork::ForkState};
use crate::{
    Error, Kickoff, Result, stamp,
    store::{Store, Version},
    text::{validate_size, validate_text},
    wire::{MAX_JSON_BYTES, apply, fixed_record, input},
};

/// No prompt, kickoff or saved, is larger than this in UTF-8.
pub const MAX_PROMPT_BYTES: u64 = 1 << 20;
/// No library holds more prompts than this.
pub const MAX_PROMPTS: u32 = 100_000;
/// No snapshot or fork document is larger than this as JSON.
pub const MAX_LIBRARY_BYTES: u64 = MAX_JSON_BYTES;
const MAX_TITLE_BYTES: u64 = 4096;
const MAX_ID_BYTES: u64 = 256;

/// One saved prompt.
#[apply(fixed_record!)]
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
    entries: Entries,
    #[serde(skip_serializing_if = "ForkState::is_empty")]
    fork: ForkState,
    /// What each prompt file held when it was last imported, by its absolute path. It stays on this replica.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, ImportedFile>,
}

impl Kickoff {
    /// The saved prompts, in the user's order.
    #[tracing::instrument(skip_all)]
    pub fn saved_prompts(&self) -> Result<Vec<SavedPrompt>> {
        Ok(self.library_store().read()?.entries.prompts())
    }

    /// One saved prompt.
    #[tracing::instrument(skip_all)]
    pub fn saved_prompt(&self, id: &str) -> Result<SavedPrompt> {
        Ok(self.library_store().read()?.entries.find(id)?.to_prompt())
    }

    /// The saved prompt that a person names, by its id or its title. A title that several have is `InvalidInput`.
    #[tracing::instrument(skip_all)]
    pub fn find_saved_prompt(&self, id_or_title: &str) -> Result<SavedPrompt> {
        Ok(self.library_store().read()?.entries.find_named(id_or_title)?.to_prompt())
    }

    /// [`search`] over the saved prompts. To search at each keystroke, keep a [`SearchIndex`].
    #[tracing::instrument(skip_all)]
    pub fn search_saved_prompts(&self, query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>> {
        search(&self.saved_prompts()?, query, limit)
    }

    /// Adds a prompt at the end.
    #[tracing::instrument(skip_all)]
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
    #[tracing::instrument(skip_all)]
    pub fn edit_saved_prompt(&self, id: &str, edit: &SavedPromptEdit) -> Result<SavedPrompt> {
        edit.title.iter().try_for_each(|title| validate_text("The title", title, MAX_TITLE_BYTES))?;
        edit.content.iter().try_for_each(|content| validate_text("The prompt", content, MAX_PROMPT_BYTES))?;
        self.update_library(|library| {
            let row = library.entries.find(id)?;
            let (before, seen) = (row.to_prompt(), row.seen());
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
    #[tracing::instrument(skip_all)]
    pub fn remove_saved_prompt(&self, id: &str) -> Result<SavedPrompt> {
        self.update_library(|library| {
            let row = library.entries.find(id)?;
            let (prompt, seen) = (row.to_prompt(), row.seen());
            library.entries.delete(&seen);
            Ok(prompt)
        })
    }

    /// Moves a prompt to just before the prompt `before`, or with none to the end.
    #[tracing::instrument(skip_all)]
    pub fn move_saved_prompt(&self, id: &str, before: Option<&str>) -> Result<()> {
        self.update_library(|library| library.entries.move_before(id, before))
    }

    /// The whole library, for another replica to merge.
    #[tracing::instrument(skip_all)]
    pub fn export_library(&self) -> Result<LibrarySnapshot> {
        Ok(self.library_store().read()?.entries.into_snapshot())
    }

    /// Merges another replica's snapshot, and answers with the prompts as they are now.
    #[tracing::instrument(skip_all)]
    pub fn merge_library(&self, theirs: LibrarySnapshot) -> Result<Vec<SavedPrompt>> {
        theirs.validate()?;
        self.update_library(|library| {
            library.entries.merge_from(theirs.entries);
            Ok(library.entries.prompts())
        })
    }

    /// Adds a prompt, unless the library has one with this title and content.
    pub(crate) fn save_prompt_once(&self, title: &str, content: &str) -> Result<()> {
        self.update_library(|library| {
            let revision = entry::short_digest([title, content]);
            if library.entries.rows().all(|row| row.seen().digest != revision) {
                library.entries.add_shared(title, content);
            }
            Ok(())
        })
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
