//! Every operation, declared once. `npm run generate` writes the TypeScript for them.

use std::path::PathBuf;

use kickoff::{
    Error, Json, Kickoff, Recovery, from_json,
    library::{self, *},
    prompt::{self, *},
    protocol::*,
    read_answer, read_text_file,
    settings::*,
    tools::{self, ToolAnswer, ToolDefinition},
    workspace::*,
};

use crate::table::operations;

/// The largest prompt, in UTF-16 with a byte-order mark and CRLF.
pub const MAX_FILE_BYTES: u64 = 4 * MAX_PROMPT_BYTES + 2;

operations! { BLOCKING, kickoff: Kickoff =>
    /// Says what `prepare` would do with a request, and what would stop it. It uses no network and writes nothing.
    plan() & request: Request -> Plan = kickoff.plan(&request)?;
    /// Resolves once the project has a spare. Call it when a draft opens.
    warm() & context: Context -> Warmed = kickoff.warm(&context);
    /// Gives a thread its workspace, by default a fresh worktree of the remote's latest default branch.
    ///
    /// A failure starts nothing, and its `choices` say how to go on. The same `threadId`, from any process, yields the
    /// same workspace or runs on with an unfinished one.
    prepare() & request: Request -> Workspace = kickoff.prepare(&request)?;
    /// Verifies a thread's workspace before a turn, undoes a release, and recreates a removed worktree.
    ///
    /// It can fail with choices as `prepare` does, and `confirm` takes their token.
    resume(thread_id: String, confirm: Option<String>) & context: Context -> Workspace =
        kickoff.resume(&thread_id, confirm.as_deref(), &context)?;
    /// Rebinds a thread, at once, to the checkout of the same repository that its agent has entered.
    follow(thread_id: String, path: PathBuf) -> Workspace = kickoff.follow(&thread_id, &path)?;
    /// Reports the project's remote, transport and credential helper, and probes the remote.
    inspect_connection() & context: Context -> Connection = kickoff.inspect_connection(&context)?;
    /// What the project's `t3.json` asks for, in the default commit that was fetched last.
    review_project_file() & context: Context -> ProjectFileReview = kickoff.review_project_file(&context)?;
    /// Approves or refuses items of a review. `Conflict` if the file no longer has one of them.
    decide_project_file(ids: Vec<String>, decision: Decision) & context: Context -> ProjectFileReview =
        kickoff.decide_project_file(&ids, decision, &context)?;

    /// Lists every workspace. With `sizes` it walks each worktree, which takes as long as `du`.
    list(sizes: Option<bool>) -> Listing = kickoff.list(sizes == Some(true))?;
    /// Says that a thread is archived, which lets gc consider its worktree. Answers with a switch that this cancelled.
    release(thread_id: String) -> Vec<DeferredRequest> = kickoff.release(&thread_id)?;
    /// Archives a thread now, or when its last hold ends.
    archive(thread_id: String, remove_worktree: Option<bool>) & context: Context -> DeferredRequest =
        kickoff.archive(&thread_id, remove_worktree == Some(true), &context)?;
    /// Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept`; see `keepReasons`.
    remove(thread_id: String) & context: Context -> Removed = kickoff.remove(&thread_id, &context)?;
    /// As `remove`, but content is no reason to keep: it is saved first.
    force_remove(thread_id: String) & context: Context -> Removed = kickoff.force_remove(&thread_id, &context)?;
    /// Deletes the files that were saved from a thread's worktree, and answers with their folders.
    delete_salvage(thread_id: String) -> Vec<PathBuf> = kickoff.delete_salvage(&thread_id)?;
    /// Says what `applyGc` would do, and why each workspace would stay.
    preview_gc() & context: Context -> GcReport = kickoff.preview_gc(&context)?;
    /// Removes the released workspaces that are past retention or have no commit of their own, and mends after a crash.
    apply_gc() & context: Context -> GcReport = kickoff.apply_gc(&context)?;

    /// Asks to move a thread to another checkout of its repository, once this turn and all holds have ended.
    request_switch(thread_id: String, path: PathBuf) -> DeferredRequest = kickoff.request_switch(&thread_id, &path)?;
    /// Asks to archive a thread, once this turn and all holds have ended.
    request_archive(thread_id: String, remove_worktree: Option<bool>) -> DeferredRequest =
        kickoff.request_archive(&thread_id, remove_worktree == Some(true))?;
    /// A thread's latest request of one kind.
    deferred_request(thread_id: String, kind: DeferredKind) -> Option<DeferredRequest> =
        kickoff.deferred_request(&thread_id, kind)?;
    /// Cancels a thread's pending request of one kind, if it has one.
    cancel_request(thread_id: String, kind: DeferredKind) -> Option<DeferredRequest> =
        kickoff.cancel_request(&thread_id, kind)?;
    /// Reports a message from the user, and answers with the requests that it cancelled.
    report_message(thread_id: String) -> Vec<DeferredRequest> = kickoff.report_message(&thread_id)?;
    /// Reports the end of a turn, and answers with the requests that it settled.
    report_turn_end(thread_id: String, outcome: TurnOutcome) & context: Context -> Vec<DeferredRequest> =
        kickoff.report_turn_end(&thread_id, outcome, &context)?;

    /// Every setting, with its source.
    settings() & context: Context -> Vec<Setting> = kickoff.settings(&context)?;
    /// One setting, with its source.
    setting(key: String) & context: Context -> Setting = kickoff.setting(&key, &context)?;
    /// Validates and durably stores one value.
    change_setting() & change: SettingChange & context: Context -> SettingWritten =
        kickoff.change_setting(&change, &context)?;
    /// What one scope holds, with the revisions that a write may expect.
    stored_settings(scope: Scope) & context: Context -> Vec<StoredSetting> = kickoff.stored_settings(scope, &context)?;
    /// A view without secrets, from which a client resolves the same answers.
    export_settings() & context: Context -> SettingsView = kickoff.export_settings(&context)?;
    /// The account's settings, for another replica to merge.
    export_account() -> AccountSnapshot = kickoff.export_account()?;
    /// Merges another replica's account settings key by key.
    merge_account(snapshot: AccountSnapshot) -> AccountSnapshot = kickoff.merge_account(&snapshot)?;
    /// A new thread's draft, from the settings alone.
    new_draft() & context: Context -> NewDraft = kickoff.new_draft(&context)?;

    /// The kickoff prompt, as it applies to a project if one is given.
    prompt() & context: Context -> PromptState = kickoff.prompt(&context)?;
    /// Applies all of a change to the prompt or none of it. It is the user's call: no model may reach it.
    change_prompt() & change: PromptChange & context: Context -> PromptState =
        kickoff.change_prompt(&change, &context)?;
    /// The pure `prefill`, with the stored prompt.
    prefill(draft: String) & context: Context -> ComposerText = kickoff.prefill(&draft, &context)?;
    /// The pending proposal, if any, with what accepting it would change.
    review_prompt() -> PromptReview = kickoff.review_prompt()?;
    /// What was done to the prompt, newest first.
    prompt_audit() -> Vec<AuditEntry> = kickoff.prompt_audit()?;
    /// The kickoff prompts that other tools have, the user's own first.
    find_prompt_files() & places: PromptPlaces -> Vec<PromptFile> = find_files(&places);
    /// Makes the prompt in a prompt file's content the live text. The text that it replaces stays in history.
    import_prompt(content: String) & context: Context -> PromptImport = kickoff.import_prompt(&content, &context)?;
    /// `importPrompt` on a file.
    import_prompt_file(path: PathBuf) & context: Context -> PromptImport =
        kickoff.import_prompt(&read_text_file(&path, MAX_FILE_BYTES)?, &context)?;
    /// The prompt's versions, for another environment to merge.
    export_prompt() -> PromptSnapshot = kickoff.export_prompt()?;
    /// Merges another environment's versions. The newer edit is live, and the other enters history.
    merge_prompt(snapshot: PromptSnapshot) & context: Context -> PromptState =
        kickoff.merge_prompt(snapshot, &context)?;

    /// The saved prompts, in the user's order.
    saved_prompts() -> Vec<SavedPrompt> = kickoff.saved_prompts()?;
    /// One saved prompt.
    saved_prompt(id: String) -> SavedPrompt = kickoff.saved_prompt(&id)?;
    /// The pure `search`, over the stored prompts.
    search_saved_prompts(query: String, limit: Option<u32>) -> Vec<SearchHit> =
        kickoff.search_saved_prompts(&query, limit)?;
    /// Adds a prompt at the end.
    add_saved_prompt(title: String, content: String) -> SavedPrompt = kickoff.add_saved_prompt(&title, &content)?;
    /// Changes a prompt's title, its content, or both.
    edit_saved_prompt(id: String) & edit: SavedPromptEdit -> SavedPrompt = kickoff.edit_saved_prompt(&id, &edit)?;
    /// Deletes a prompt, on every replica that merges with this one, and answers with what it was.
    remove_saved_prompt(id: String) -> SavedPrompt = kickoff.remove_saved_prompt(&id)?;
    /// Moves a prompt to just before the prompt `before`, or with none to the end.
    move_saved_prompt(id: String, before: Option<String>) -> () = kickoff.move_saved_prompt(&id, before.as_deref())?;
    /// The whole library, for another replica to merge.
    export_library() -> LibrarySnapshot = kickoff.export_library()?;
    /// Merges another replica's snapshot, and answers with the prompts as they are now.
    merge_library(snapshot: LibrarySnapshot) -> Vec<SavedPrompt> = kickoff.merge_library(snapshot)?;
    /// The library in the T3 fork's shape. Deliver it: the fork's next document is compared with this one.
    export_fork_library() -> ForkLibrary = kickoff.export_fork_library()?;
    /// Applies what the fork has changed since the last document that was exchanged with it.
    import_fork_library(library: ForkLibrary) -> ForkImport = kickoff.import_fork_library(&library)?;
    /// Saves a prompt file, or those in a folder and below it, each titled by its name.
    import_prompt_files(path: PathBuf) -> FilesImport = kickoff.import_prompt_files(&path)?;

    /// Runs a model's tool for `caller`, and answers as MCP's `tools/call` does. A tool's failure is an answer too.
    call_tool(name: String, arguments: Option<Json>, caller: Caller) -> ToolAnswer =
        kickoff.call_tool(&name, arguments.unwrap_or_default(), &caller);
    /// Moves every unreadable stored file aside, so that a new one can take its place.
    recover() -> Recovery = kickoff.recover()?;
}

operations! { PURE, _: () =>
    /// Puts the resolved prompt before the draft, unless it is there already. The cursor goes to the end.
    prefill(resolved_text: String, draft: String) -> ComposerText = prompt::prefill(&resolved_text, &draft);
    /// A prompt as it goes into the composer: with the closing line while model editing is on.
    resolve_prompt(text: String, model_editing_enabled: bool) -> String = resolve(&text, model_editing_enabled);
    /// The prompt until the user changes it.
    default_prompt() -> &str = DEFAULT_PROMPT;
    /// The last line of the resolved prompt while model editing is on.
    closing_line() -> &str = CLOSING_LINE;
    /// Compares two texts by line, and similar lines by word.
    diff(old: String, new: String) -> Vec<DiffLine> = prompt::diff(&old, &new);
    /// A text with each hidden character spelt out.
    reveal(text: String) -> String = prompt::reveal(&text).into_owned();
    /// Takes the prompt out of a prompt file's content. Nothing is run, included or filled in.
    parse_prompt_file(content: String) -> PromptText = parse_file(&content)?;
    /// The history of two environments: the newer edit is live, and the other is behind it.
    merge_prompts(ours: PromptSnapshot, theirs: PromptSnapshot) -> PromptSnapshot = ours.merge(theirs)?;

    /// Inserts `content` at `cursor`, and puts the cursor after it.
    insert(text: String, cursor: u32, content: String) -> ComposerText = library::insert(&text, cursor, &content);
    /// The prompts that match `query`, best first. To search one list at each keystroke, keep a `SearchIndex`.
    search(prompts: Vec<SavedPrompt>, query: String, limit: Option<u32>) -> Vec<SearchHit> =
        library::search(&prompts, &query, limit)?;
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
    draft_from_settings(view: SettingsView, layers: Option<Layers>, resolved_text: String) -> NewDraft =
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
    read_request(json: String) -> Request = read_answer(&json)?;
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
    read_error(json: String) -> Error = from_json(&json)?;

    /// The model's tools, as the items of MCP's `tools/list`.
    tool_definitions() -> Vec<ToolDefinition> = tools::definitions();
    /// An error as the result of MCP's `tools/call`. It leaves out the choices, which are the user's.
    tool_failure(error: Error) -> ToolAnswer = Err(error).into();
}
