//! The calls that touch no file.

use kickoff_core::{
    foreign::KickoffException,
    library::{self, LibrarySnapshot, SavedPrompt, SearchHit},
    prompt::{self, ComposerText, DiffLine, NewDraft, PromptSnapshot, PromptText},
    protocol::{Choice, ChoiceKind, Draft, Strategy},
    settings::{Layers, Setting, SettingsView},
};

use crate::guard;

/// A place in an editor's text, in UTF-16 units, as the editor gives it.
struct TextOffset(i64);
uniffi::custom_newtype!(TextOffset, i64);

/// The kickoff prompt until the user changes it.
#[uniffi::export]
fn default_prompt() -> String {
    prompt::DEFAULT_PROMPT.to_owned()
}

/// `text` as it goes into the composer: with the closing line while model editing is on.
#[uniffi::export]
fn resolve_prompt(text: &str, model_editing_enabled: bool) -> Result<String, KickoffException> {
    guard(|| Ok(prompt::resolve(text, model_editing_enabled)))
}

/// Puts the resolved text before `draft`, unless it is there already. The cursor goes to the end.
#[uniffi::export]
fn prefill(resolved_text: &str, draft: &str) -> Result<ComposerText, KickoffException> {
    guard(|| Ok(prompt::prefill(resolved_text, draft)))
}

/// Inserts `content` at `cursor`. With no cursor (`NSNotFound`, or Android's -1) it goes to the end.
#[uniffi::export]
fn insert_prompt(text: &str, cursor: TextOffset, content: &str) -> Result<ComposerText, KickoffException> {
    guard(|| Ok(library::insert(text, cursor.0.try_into().unwrap_or(u32::MAX), content)))
}

/// Compares by line, and similar lines by word.
#[uniffi::export]
fn diff_prompts(old: &str, new: &str) -> Result<Vec<DiffLine>, KickoffException> {
    guard(|| Ok(prompt::diff(old, new)))
}

/// `text` with each character that a reader cannot see spelt out.
#[uniffi::export]
fn reveal_hidden(text: &str) -> Result<String, KickoffException> {
    guard(|| Ok(prompt::reveal(text).into_owned()))
}

/// Takes the prompt out of a prompt file's content.
#[uniffi::export]
fn parse_prompt_file(content: &str) -> Result<PromptText, KickoffException> {
    guard(|| prompt::parse_file(content))
}

/// The history of both: the newer edit is live, and the other is behind it.
#[uniffi::export]
fn merge_prompts(ours: PromptSnapshot, theirs: PromptSnapshot) -> Result<PromptSnapshot, KickoffException> {
    guard(|| ours.merge(theirs))
}

/// The library that has the edits of both.
#[uniffi::export]
fn merge_libraries(ours: LibrarySnapshot, theirs: LibrarySnapshot) -> Result<LibrarySnapshot, KickoffException> {
    guard(|| ours.merge(theirs))
}

/// The list that a user sees.
#[uniffi::export]
fn library_prompts(snapshot: LibrarySnapshot) -> Result<Vec<SavedPrompt>, KickoffException> {
    guard(|| Ok(snapshot.into_prompts()))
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

    /// The prompts that match, best first. A blank query matches everything.
    #[uniffi::method(default(limit))]
    fn search(&self, query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>, KickoffException> {
        guard(|| self.0.search(query, limit))
    }
}

/// Resolves every key of an environment's view, with the client's own `layers` and `draft`.
#[uniffi::export(default(layers = None, draft = None))]
fn resolve_settings(
    view: SettingsView,
    layers: Option<Layers>,
    draft: Option<Draft>,
) -> Result<Vec<Setting>, KickoffException> {
    guard(|| view.resolve(layers.as_ref(), draft.as_ref()))
}

/// Resolves one key of an environment's view.
#[uniffi::export(default(layers = None, draft = None))]
fn resolve_setting(
    view: SettingsView,
    key: &str,
    layers: Option<Layers>,
    draft: Option<Draft>,
) -> Result<Setting, KickoffException> {
    guard(|| view.resolve_key(key, layers.as_ref(), draft.as_ref()))
}

/// How the composer opens, from an environment's view, its resolved prompt and the client's own layers.
#[uniffi::export(default(layers))]
fn resolve_draft(
    view: SettingsView,
    resolved_text: &str,
    layers: Option<Layers>,
) -> Result<NewDraft, KickoffException> {
    guard(|| NewDraft::from_settings(&view, layers.as_ref(), resolved_text))
}

/// One line for the composer. `default_branch` is such as `origin/main`, where the environment has named it.
#[uniffi::export(default(default_branch))]
fn strategy_label(strategy: Strategy, default_branch: Option<String>) -> Result<String, KickoffException> {
    guard(|| Ok(strategy.label(default_branch.as_deref())))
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
