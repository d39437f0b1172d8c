//! The calls on a state directory. They block.

use std::path::PathBuf;

use kickoff_core::{Options, Recovery, foreign::KickoffException, library::*, prompt::*, settings::*};

use crate::guard;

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

    /// Moves every unreadable stored file aside, so that a new one can take its place.
    fn recover(&self) -> Result<Recovery, KickoffException> {
        guard(|| self.0.recover())
    }

    /// The kickoff prompt, with its history and resolved text.
    #[uniffi::method(default(layers))]
    fn prompt(&self, layers: Option<Layers>) -> Result<PromptState, KickoffException> {
        guard(|| self.0.prompt(&context(layers)))
    }

    /// Applies all of `change` or none of it.
    #[uniffi::method(default(layers))]
    fn change_prompt(&self, change: PromptChange, layers: Option<Layers>) -> Result<PromptState, KickoffException> {
        guard(|| self.0.change_prompt(&change, &context(layers)))
    }

    /// Makes the prompt in a prompt file's `content` the live text.
    #[uniffi::method(default(layers))]
    fn import_prompt(&self, content: &str, layers: Option<Layers>) -> Result<PromptImport, KickoffException> {
        guard(|| self.0.import_prompt(content, &context(layers)))
    }

    /// Puts the stored prompt before `draft`, unless it is there already.
    #[uniffi::method(default(layers))]
    fn prefill(&self, draft: &str, layers: Option<Layers>) -> Result<ComposerText, KickoffException> {
        guard(|| self.0.prefill(draft, &context(layers)))
    }

    /// A new thread's draft, from the settings that are stored here.
    #[uniffi::method(default(layers))]
    fn new_draft(&self, layers: Option<Layers>) -> Result<NewDraft, KickoffException> {
        guard(|| self.0.new_draft(&context(layers)))
    }

    /// The pending proposal, if any, with what accepting it would change.
    fn review_prompt(&self) -> Result<PromptReview, KickoffException> {
        guard(|| self.0.review_prompt())
    }

    /// What was done to the prompt, newest first.
    fn prompt_audit(&self) -> Result<Vec<AuditEntry>, KickoffException> {
        guard(|| self.0.prompt_audit())
    }

    /// The prompt's versions, for another replica to merge.
    fn export_prompt(&self) -> Result<PromptSnapshot, KickoffException> {
        guard(|| self.0.export_prompt())
    }

    /// Merges another replica's versions. The newer edit is live, and the other enters history.
    #[uniffi::method(default(layers))]
    fn merge_prompt(&self, theirs: PromptSnapshot, layers: Option<Layers>) -> Result<PromptState, KickoffException> {
        guard(|| self.0.merge_prompt(theirs, &context(layers)))
    }

    /// The handle to give to code that a model drives.
    fn for_model(&self, caller: Caller) -> ModelHandle {
        ModelHandle(self.0.for_model(caller))
    }

    /// The saved prompts, in the user's order.
    fn saved_prompts(&self) -> Result<Vec<SavedPrompt>, KickoffException> {
        guard(|| self.0.saved_prompts())
    }

    /// One saved prompt.
    fn saved_prompt(&self, id: &str) -> Result<SavedPrompt, KickoffException> {
        guard(|| self.0.saved_prompt(id))
    }

    /// The saved prompts that match, best first. To search at each keystroke, keep a `SearchIndex`.
    #[uniffi::method(default(limit))]
    fn search_saved_prompts(&self, query: &str, limit: Option<u32>) -> Result<Vec<SearchHit>, KickoffException> {
        guard(|| self.0.search_saved_prompts(query, limit))
    }

    /// Adds a prompt at the end.
    fn add_saved_prompt(&self, title: &str, content: &str) -> Result<SavedPrompt, KickoffException> {
        guard(|| self.0.add_saved_prompt(title, content))
    }

    /// Changes a prompt's title, its content, or both.
    fn edit_saved_prompt(&self, id: &str, edit: SavedPromptEdit) -> Result<SavedPrompt, KickoffException> {
        guard(|| self.0.edit_saved_prompt(id, &edit))
    }

    /// Deletes a prompt, on every replica that merges with this one, and answers with what it was.
    fn remove_saved_prompt(&self, id: &str) -> Result<SavedPrompt, KickoffException> {
        guard(|| self.0.remove_saved_prompt(id))
    }

    /// Moves a prompt to just before the prompt `before`, or with none to the end.
    #[uniffi::method(default(before))]
    fn move_saved_prompt(&self, id: &str, before: Option<String>) -> Result<(), KickoffException> {
        guard(|| self.0.move_saved_prompt(id, before.as_deref()))
    }

    /// Adds a prompt file, or those in a folder and below it, each titled by its name.
    fn import_prompt_files(&self, path: PathBuf) -> Result<FilesImport, KickoffException> {
        guard(|| self.0.import_prompt_files(&path))
    }

    /// The whole library, for another replica to merge.
    fn export_library(&self) -> Result<LibrarySnapshot, KickoffException> {
        guard(|| self.0.export_library())
    }

    /// Merges another replica's snapshot, and answers with the prompts as they are now.
    fn merge_library(&self, theirs: LibrarySnapshot) -> Result<Vec<SavedPrompt>, KickoffException> {
        guard(|| self.0.merge_library(theirs))
    }

    /// The library in the T3 fork's shape. Deliver it: the fork's next document is compared with this one.
    fn export_fork_library(&self) -> Result<ForkLibrary, KickoffException> {
        guard(|| self.0.export_fork_library())
    }

    /// Applies what the fork has changed since the last document that was exchanged with it.
    fn import_fork_library(&self, theirs: ForkLibrary) -> Result<ForkImport, KickoffException> {
        guard(|| self.0.import_fork_library(&theirs))
    }

    /// Every setting, with its source.
    #[uniffi::method(default(layers))]
    fn settings(&self, layers: Option<Layers>) -> Result<Vec<Setting>, KickoffException> {
        guard(|| self.0.settings(&context(layers)))
    }

    /// One setting, with its source.
    #[uniffi::method(default(layers))]
    fn setting(&self, key: &str, layers: Option<Layers>) -> Result<Setting, KickoffException> {
        guard(|| self.0.setting(key, &context(layers)))
    }

    /// Validates and durably stores one value.
    #[uniffi::method(default(layers))]
    fn change_setting(
        &self,
        change: SettingChange,
        layers: Option<Layers>,
    ) -> Result<SettingWritten, KickoffException> {
        guard(|| self.0.change_setting(&change, &context(layers)))
    }

    /// What one scope holds, with the revisions that a write may expect.
    fn stored_settings(&self, scope: Scope) -> Result<Vec<StoredSetting>, KickoffException> {
        guard(|| self.0.stored_settings(scope, &Context::default()))
    }

    /// This device's and account's values, to send with a request and to resolve an environment's view with.
    fn client_layers(&self) -> Result<Layers, KickoffException> {
        guard(|| self.0.client_layers())
    }

    /// The account's settings, for another replica to merge.
    fn export_account(&self) -> Result<AccountSnapshot, KickoffException> {
        guard(|| self.0.export_account())
    }

    /// Merges another replica's account settings key by key. The later write wins.
    fn merge_account(&self, theirs: AccountSnapshot) -> Result<AccountSnapshot, KickoffException> {
        guard(|| self.0.merge_account(&theirs))
    }
}

/// A model's handle on the prompt. It reads and proposes, and leads to nothing else.
#[derive(uniffi::Object)]
struct ModelHandle(kickoff_core::prompt::ModelHandle);

#[uniffi::export]
impl ModelHandle {
    /// The live text.
    fn read(&self) -> Result<LivePrompt, KickoffException> {
        guard(|| self.0.read())
    }

    /// Puts `text` before the user, in place of any pending proposal.
    fn propose(&self, text: &str, rationale: &str) -> Result<Proposal, KickoffException> {
        guard(|| self.0.propose(text, rationale))
    }
}
