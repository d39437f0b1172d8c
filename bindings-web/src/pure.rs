//! The pure operations of Node and the client, a row each. The build writes their TypeScript from this table.
//!
//! Each also has a row in `bindings-swift/src/pure.rs`.

use kickoff::{
    Error, Result,
    library::{self, *},
    prompt::{self, *},
    protocol::*,
    read_answer, read_text,
    settings::*,
    tools::ToolAnswer,
};

use crate::Answer;

/// The largest prompt, in UTF-16 with a byte-order mark and CRLF.
pub const MAX_PROMPT_FILE_BYTES: u64 = 4 * MAX_PROMPT_BYTES + 2;

/// The text in the bytes of a prompt file. It has no row, because JSON cannot carry bytes.
pub fn decode_prompt_file(bytes: &[u8]) -> Result<Answer> {
    Answer::of(read_text(bytes, "The file", MAX_PROMPT_FILE_BYTES)?)
}

crate::operations! { _: () =>
    /// Puts the resolved prompt and a blank line before the draft, unless they are there. The cursor goes to the end.
    ///
    /// `previous` is the resolved prompt that an earlier call put there. It is replaced.
    prefill(resolved_text: String, draft: String, previous: Option<String>) -> ComposerText =
        prefill_replacing(&resolved_text, &draft, previous.as_deref());
    /// A prompt as it goes into the composer: with the closing line while model editing is on.
    resolve_prompt(text: String, model_editing_enabled: bool) -> String = resolve(&text, model_editing_enabled);
    /// The prompt until the user changes it.
    default_prompt() -> &str = DEFAULT_PROMPT;
    /// The last line of the resolved prompt while model editing is on.
    closing_line() -> &str = CLOSING_LINE;
    /// Compares two texts by line, and similar lines by word.
    diff_prompts | diff(old: String, new: String) -> Vec<DiffLine> = prompt::diff(&old, &new);
    /// A text with each hidden character spelt out.
    reveal_hidden | reveal(text: String) -> String = prompt::reveal(&text).into_owned();
    /// Takes the prompt out of a prompt file's content. Nothing is run, included or filled in.
    parse_prompt_file(content: String) -> PromptText = parse_file(&content)?;
    /// The history of two environments: the newer edit is live, and the other is behind it.
    merge_prompts(ours: PromptSnapshot, theirs: PromptSnapshot) -> PromptSnapshot = ours.merge(theirs)?;

    /// Inserts `content` at `cursor`, and puts the cursor after it.
    insert_prompt | insert(text: String, cursor: u32, content: String) -> ComposerText =
        library::insert(&text, cursor, &content);
    /// The prompts that match `query`, best first. To search one list at each keystroke, keep a `SearchIndex`.
    search(prompts: Vec<SavedPrompt>, query: String, limit: Option<u32>) -> Vec<SearchHit> =
        library::search(&prompts, &query, limit)?;
    /// What `editSavedPrompt` takes as `expectedRevision`.
    saved_prompt_revision(prompt: SavedPrompt) -> String = prompt.revision();
    /// The library that has the edits of both.
    merge_libraries(ours: LibrarySnapshot, theirs: LibrarySnapshot) -> LibrarySnapshot = ours.merge(theirs)?;
    /// The list that a user sees of a library.
    library_prompts(snapshot: LibrarySnapshot) -> Vec<SavedPrompt> = snapshot.into_prompts();

    /// Resolves every key of an exported view, with the caller's own `layers` and `draft` above it.
    resolve_settings(view: SettingsView, layers: Option<Layers>, draft: Option<Draft>) -> Vec<Setting> =
        view.resolve(layers.as_ref(), draft.as_ref())?;
    /// Resolves one key of an exported view.
    resolve_setting(view: SettingsView, key: String, layers: Option<Layers>, draft: Option<Draft>) -> Setting =
        view.resolve_key(&key, layers.as_ref(), draft.as_ref())?;
    /// The draft that an exported view, the caller's own layers and the resolved prompt give.
    resolve_draft | draft_from_settings(view: SettingsView, layers: Option<Layers>, resolved_text: String) -> NewDraft =
        NewDraft::from_settings(&view, layers.as_ref(), &resolved_text)?;
    /// One line for a strategy. `defaultBranch` is such as `origin/main`.
    strategy_label(strategy: Strategy, default_branch: Option<String>) -> String =
        strategy.label(default_branch.as_deref());
    /// Whether a strategy gives the thread a worktree of its own.
    is_isolated(strategy: Strategy) -> bool = strategy.is_isolated();
    /// The label and consequence of a kind of choice, such as a plan's blocker names.
    describe_choice(kind: ChoiceKind) -> Choice = kind.into();
    /// The reasons that a `WorkspaceKept` error names. Any other error is a failed check.
    keep_reasons(error: Error) -> Vec<KeepReason> = KeepReason::of(&error);

    /// Checks and reads a client's request.
    read_request(json: String) -> Request = kickoff::read_request(&json)?;
    /// Reads an environment's plan, or throws the `{"error": …}` that it sent instead.
    read_plan(json: String) -> Plan = read_answer(&json)?;
    /// Reads an environment's progress, or throws its error.
    read_progress(json: String) -> Progress = read_answer(&json)?;
    /// Reads an environment's workspace, or throws its error.
    read_workspace(json: String) -> Workspace = read_answer(&json)?;
    /// Reads an environment's exported settings, or throws its error.
    read_settings_view(json: String) -> SettingsView = read_answer(&json)?;
    /// Reads an answer of the prompt's route, or throws its error.
    read_prompt_state(json: String) -> PromptState = read_answer(&json)?;
    /// Reads the T3 fork's library.
    read_fork_library(json: String) -> ForkLibrary = read_answer(&json)?;
    /// Reads an error's own JSON.
    read_error(json: String) -> Error = kickoff::read_error(&json)?;

    /// An error as the result of MCP's `tools/call`. It leaves out the choices, which are the user's.
    tool_failure(error: Error) -> ToolAnswer = Err(error).into();
}
