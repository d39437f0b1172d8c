//! The calls that touch no file.

use kickoff_core::{
    Error,
    foreign::KickoffException,
    library::{self, LibrarySnapshot, SavedPrompt, SearchHit},
    prompt::{self, ComposerText, DiffLine, NewDraft, PromptSnapshot, PromptText},
    protocol::{Choice, ChoiceKind, Draft, KeepReason, Strategy},
    read_text,
    settings::{Layers, Setting, SettingsView},
};

use crate::{
    guard,
    table::{functions, methods},
};

/// A place in an editor's text, in UTF-16 units, as the editor gives it.
struct TextOffset(i64);
uniffi::custom_newtype!(TextOffset, i64);

functions! {
    /// `text` as it goes into the composer: with the closing line while model editing is on.
    resolve_prompt(text: String, model_editing_enabled: bool) -> String =
        prompt::resolve(&text, model_editing_enabled);
    /// Puts the resolved prompt and a blank line before the draft, unless they are there. The cursor goes to the end.
    ///
    /// `previous` is the resolved prompt that an earlier call put there. It is replaced.
    prefill(resolved_text: String, draft: String; previous: String) -> ComposerText =
        prompt::prefill_replacing(&resolved_text, &draft, previous.as_deref());
    /// Inserts `content` at `cursor`. With no cursor (`NSNotFound`, or Android's -1) it goes to the end.
    insert_prompt(text: String, cursor: TextOffset, content: String) -> ComposerText =
        library::insert(&text, cursor.0.try_into().unwrap_or(u32::MAX), &content);
    /// Compares by line, and similar lines by word.
    diff_prompts(old: String, new: String) -> Vec<DiffLine> = prompt::diff(&old, &new);
    /// `text` with each character that a reader cannot see spelt out.
    reveal_hidden(text: String) -> String = prompt::reveal(&text).into_owned();
    /// Takes the prompt out of a prompt file's content.
    parse_prompt_file(content: String) -> PromptText = prompt::parse_file(&content)?;
    /// The history of both: the newer edit is live, and the other is behind it.
    merge_prompts(ours: PromptSnapshot, theirs: PromptSnapshot) -> PromptSnapshot = ours.merge(theirs)?;
    /// What `editSavedPrompt` takes as `expectedRevision`.
    saved_prompt_revision(prompt: SavedPrompt) -> String = prompt.revision();
    /// The library that has the edits of both.
    merge_libraries(ours: LibrarySnapshot, theirs: LibrarySnapshot) -> LibrarySnapshot = ours.merge(theirs)?;
    /// The list that a user sees.
    library_prompts(snapshot: LibrarySnapshot) -> Vec<SavedPrompt> = snapshot.into_prompts();
    /// Resolves every key of an environment's view, with the client's own `layers` and `draft`.
    resolve_settings(view: SettingsView; layers: Layers, draft: Draft) -> Vec<Setting> =
        view.resolve(layers.as_ref(), draft.as_ref())?;
    /// Resolves one key of an environment's view.
    resolve_setting(view: SettingsView, key: String; layers: Layers, draft: Draft) -> Setting =
        view.resolve_key(&key, layers.as_ref(), draft.as_ref())?;
    /// How the composer opens, from an environment's view, its resolved prompt and the client's own layers.
    resolve_draft(view: SettingsView, resolved_text: String; layers: Layers) -> NewDraft =
        NewDraft::from_settings(&view, layers.as_ref(), &resolved_text)?;
    /// One line for the composer. `default_branch` is such as `origin/main`, where the environment has named it.
    strategy_label(strategy: Strategy; default_branch: String) -> String = strategy.label(default_branch.as_deref());
    /// The prompts that match `query`, best first. To search one list at each keystroke, keep a `SearchIndex`.
    search(prompts: Vec<SavedPrompt>, query: String; limit: u32) -> Vec<SearchHit> =
        library::search(&prompts, &query, limit)?;
    /// The reasons that a `WorkspaceKept` error names. Any other error is a failed check.
    keep_reasons(error: Error) -> Vec<KeepReason> = KeepReason::of(&error);
    /// The last line of the resolved prompt while model editing is on.
    closing_line() -> String = prompt::CLOSING_LINE.to_owned();
    /// The text in the bytes of a prompt file.
    decode_prompt_file(bytes: Vec<u8>) -> String = read_text(&bytes[..], "The file", 4 * prompt::MAX_PROMPT_BYTES + 2)?;
}

/// A list made ready for many searches, as when the user types into a picker.
#[derive(uniffi::Object)]
struct SearchIndex(library::SearchIndex);

#[uniffi::export]
impl SearchIndex {
    /// Prepares `prompts`.
    #[uniffi::constructor]
    fn new(prompts: Vec<SavedPrompt>) -> Result<Self, KickoffException> {
        guard(|| Ok(Self(library::SearchIndex::new(prompts))))
    }
}

methods! { index: SearchIndex =>
    /// The prompts that match, best first. A blank query matches everything.
    search(query: String; limit: u32) -> Vec<SearchHit> = index.search(&query, limit)?;
}

// These three cannot fail, so Swift calls them without `try`.

/// The kickoff prompt until the user changes it.
#[uniffi::export]
fn default_prompt() -> String {
    prompt::DEFAULT_PROMPT.to_owned()
}

/// Whether the thread gets a worktree of its own.
#[uniffi::export]
fn is_isolated(strategy: Strategy) -> bool {
    strategy.is_isolated()
}

/// The label and consequence of a choice that a plan's blocker names. It has no token.
#[uniffi::export]
fn describe_choice(kind: ChoiceKind) -> Choice {
    kind.into()
}
