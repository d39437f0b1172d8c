//! The calls on a state directory. They block.

use std::path::PathBuf;

use kickoff_core::{Options, Recovery, foreign::KickoffException, library::*, prompt::*, settings::*};

use crate::{guard, table::methods};

/// The user's handle on one state directory. Any number of threads, handles and processes can share it.
#[derive(uniffi::Object)]
struct Kickoff(kickoff_core::Kickoff);

/// Only an environment knows projects, so a phone's calls take layers alone.
fn context(layers: Option<Layers>) -> Context {
    Context { project: None, layers }
}

#[uniffi::export]
impl Kickoff {
    /// Opens `state_dir`, with the app's own setting keys. Nothing is created until something is stored.
    #[uniffi::constructor(default(keys))]
    fn new(state_dir: PathBuf, keys: Option<Vec<KeyDefinition>>) -> Result<Self, KickoffException> {
        guard(|| kickoff_core::Kickoff::open_with(Options { state_dir, home: None, keys }).map(Self))
    }

    /// The handle to give to code that a model drives.
    fn for_model(&self, caller: Caller) -> ModelHandle {
        ModelHandle(self.0.for_model(caller))
    }
}

methods! { kickoff: Kickoff =>
    /// Moves every unreadable stored file aside, so that a new one can take its place.
    recover() -> Recovery = kickoff.recover()?;
    /// The kickoff prompt, with its history and resolved text.
    prompt(; layers: Layers) -> PromptState = kickoff.prompt(&context(layers))?;
    /// Applies all of `change` or none of it.
    change_prompt(change: PromptChange; layers: Layers) -> PromptState =
        kickoff.change_prompt(&change, &context(layers))?;
    /// Makes the prompt in a prompt file's `content` the live text.
    import_prompt(content: String; layers: Layers) -> PromptImport =
        kickoff.import_prompt(&content, &context(layers))?;
    /// Puts the stored prompt before `draft`, unless it is there already.
    prefill(draft: String; layers: Layers, previous: String) -> ComposerText =
        kickoff.prefill_replacing(&draft, previous.as_deref(), &context(layers))?;
    /// A new thread's draft, from the settings that are stored here.
    new_draft(; layers: Layers) -> NewDraft = kickoff.new_draft(&context(layers))?;
    /// The pending proposal, if any, with what accepting it would change.
    review_prompt() -> PromptReview = kickoff.review_prompt()?;
    /// What was done to the prompt, newest first.
    prompt_audit() -> Vec<AuditEntry> = kickoff.prompt_audit()?;
    /// The prompt's versions, for another replica to merge.
    export_prompt() -> PromptSnapshot = kickoff.export_prompt()?;
    /// Merges another replica's versions. The newer edit is live, and the other enters history.
    merge_prompt(theirs: PromptSnapshot; layers: Layers) -> PromptState =
        kickoff.merge_prompt(theirs, &context(layers))?;
    /// The saved prompts, in the user's order.
    saved_prompts() -> Vec<SavedPrompt> = kickoff.saved_prompts()?;
    /// One saved prompt.
    saved_prompt(id: String) -> SavedPrompt = kickoff.saved_prompt(&id)?;
    /// The saved prompt with this id, or else the only one with this title.
    find_saved_prompt(id_or_title: String) -> SavedPrompt = kickoff.find_saved_prompt(&id_or_title)?;
    /// The saved prompts that match, best first. To search at each keystroke, keep a `SearchIndex`.
    search_saved_prompts(query: String; limit: u32) -> Vec<SearchHit> = kickoff.search_saved_prompts(&query, limit)?;
    /// Adds a prompt at the end.
    add_saved_prompt(title: String, content: String) -> SavedPrompt = kickoff.add_saved_prompt(&title, &content)?;
    /// Changes a prompt's title, its content, or both.
    edit_saved_prompt(id: String, edit: SavedPromptEdit) -> SavedPrompt = kickoff.edit_saved_prompt(&id, &edit)?;
    /// Deletes a prompt, on every replica that merges with this one, and answers with what it was.
    remove_saved_prompt(id: String) -> SavedPrompt = kickoff.remove_saved_prompt(&id)?;
    /// Moves a prompt to just before the prompt `before`, or with none to the end.
    move_saved_prompt(id: String; before: String) -> () = kickoff.move_saved_prompt(&id, before.as_deref())?;
    /// Adds a prompt file, or those in a folder and below it, each titled by its name.
    import_prompt_files(path: PathBuf) -> FilesImport = kickoff.import_prompt_files(&path)?;
    /// The whole library, for another replica to merge.
    export_library() -> LibrarySnapshot = kickoff.export_library()?;
    /// Merges another replica's snapshot, and answers with the prompts as they are now.
    merge_library(theirs: LibrarySnapshot) -> Vec<SavedPrompt> = kickoff.merge_library(theirs)?;
    /// The library in the T3 fork's shape. Deliver it: the fork's next document is compared with this one.
    export_fork_library() -> ForkLibrary = kickoff.export_fork_library()?;
    /// Applies what the fork has changed since the last document that was exchanged with it.
    import_fork_library(theirs: ForkLibrary) -> ForkImport = kickoff.import_fork_library(&theirs)?;
    /// Every setting, with its source.
    settings(; layers: Layers) -> Vec<Setting> = kickoff.settings(&context(layers))?;
    /// One setting, with its source.
    setting(key: String; layers: Layers) -> Setting = kickoff.setting(&key, &context(layers))?;
    /// The change that a person typed as JSON or plain text. `scope` is needed only if the key has several.
    parse_setting_change(key: String; value: String, scope: Scope) -> SettingChange =
        kickoff.parse_setting_change(&key, value.as_deref(), scope)?;
    /// Validates and durably stores one value.
    change_setting(change: SettingChange; layers: Layers) -> SettingWritten =
        kickoff.change_setting(&change, &context(layers))?;
    /// What one scope holds, with the revisions that a write may expect.
    stored_settings(scope: Scope) -> Vec<StoredSetting> = kickoff.stored_settings(scope, &Context::default())?;
    /// This device's and account's values, to send with a request and to resolve an environment's view with.
    client_layers() -> Layers = kickoff.client_layers()?;
    /// The account's settings, for another replica to merge.
    export_account() -> AccountSnapshot = kickoff.export_account()?;
    /// Merges another replica's account settings key by key. The later write wins.
    merge_account(theirs: AccountSnapshot) -> AccountSnapshot = kickoff.merge_account(&theirs)?;
}

/// A model's handle on the prompt. It reads and proposes, and leads to nothing else.
#[derive(uniffi::Object)]
struct ModelHandle(kickoff_core::prompt::ModelHandle);

methods! { handle: ModelHandle =>
    /// The live text.
    read() -> LivePrompt = handle.read()?;
    /// Puts `text` before the user, in place of any pending proposal.
    propose(text: String, rationale: String) -> Proposal = handle.propose(&text, &rationale)?;
}
