//! The methods of `Kickoff`, a row each. The build writes their TypeScript from this table.
//!
//! An operation that needs no git also has a row in `bindings-swift/src/store.rs`. The pure operations are in
//! `bindings-web/src/pure.rs`.

use std::path::PathBuf;

use kickoff::{
    Json, Kickoff, Recovery, library::*, prompt::*, protocol::*, read_text_file, settings::*, tools::ToolAnswer,
    workspace::*,
};
use kickoff_web::pure::MAX_PROMPT_FILE_BYTES;

kickoff_web::operations! { kickoff: Kickoff =>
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
    /// Gives a thread a linked worktree that was made without Kickoff, to remove and recreate like its own.
    adopt(thread_id: Option<String>, path: PathBuf) & context: Context -> Workspace =
        kickoff.adopt(thread_id.as_deref(), &path, &context)?;
    /// Gives a thread from before Kickoff any checkout of the project: it adopts one that is nobody's, and shares any other.
    adopt_or_share(thread_id: String, path: PathBuf) & context: Context -> Workspace =
        kickoff.adopt_or_share(&thread_id, &path, &context)?;
    /// Reports the project's remote, transport and credential helper, and probes the remote.
    inspect_connection() & context: Context -> Connection = kickoff.inspect_connection(&context)?;
    /// What the project's `t3.json` asks for, in the default commit that was fetched last.
    review_project_file() & context: Context -> ProjectFileReview = kickoff.review_project_file(&context)?;
    /// Approves or refuses items of a review. `Conflict` if the file no longer has one of them.
    decide_project_file(ids: Vec<String>, decision: Decision) & context: Context -> ProjectFileReview =
        kickoff.decide_project_file(&ids, decision, &context)?;

    /// Lists every workspace, or those of one `repository`. `sizes` takes as long as `du`, and `status` as `git status`.
    list() & context: Context ? options: ListOptions -> Listing = kickoff.list_with(&options, &context)?;
    /// Finds a workspace by its thread's id, its name, its branch or a path. No match, or several, is `InvalidInput`.
    find_workspace(thread: String) & context: Context -> WorkspaceSummary = kickoff.find_workspace(&thread, &context)?;
    /// Says that a thread is archived, which lets gc consider its worktree. Answers with a switch that this cancelled.
    release(thread_id: String) -> Vec<DeferredRequest> = kickoff.release(&thread_id)?;
    /// Archives a thread now, or when its last hold ends.
    archive(thread_id: String, remove_worktree: Option<bool>) & context: Context -> DeferredRequest =
        kickoff.archive(&thread_id, remove_worktree == Some(true), &context)?;
    /// Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept`; see `keepReasons`.
    remove(thread_id: String) & context: Context ? options: RemoveOptions -> Removed =
        kickoff.remove_with(&thread_id, &options, &context)?;
    /// Drops the record of a thread whose worktree is gone, and frees its id. `Conflict` while it has salvage.
    forget(thread_id: String) & context: Context -> Forgotten = kickoff.forget(&thread_id, &context)?;
    /// Deletes the files that were saved from a thread's worktree, and answers with their folders.
    delete_salvage(thread_id: String) -> Vec<PathBuf> = kickoff.delete_salvage(&thread_id)?;
    /// Says which released workspaces can go and why the others stay. With `apply`, it removes them and mends after a crash.
    gc() & context: Context ? options: GcOptions -> GcReport = kickoff.gc(&options, &context)?;
    /// Fetches the project's default branch, releases its repository's landed threads, and applies gc.
    clean() & context: Context ? options: CleanOptions -> Cleaned = kickoff.clean(&options, &context)?;
    /// Replaces the project's claimed spare, and deletes removed worktrees' files. The package calls it by itself.
    upkeep() & context: Context -> Upkeep = kickoff.upkeep(&context)?;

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
    /// Reads a change as a person types it: `value` is plain text or JSON, and none unsets the key. It stores nothing.
    parse_setting_change(key: String, value: Option<String>, scope: Option<Scope>) -> SettingChange =
        kickoff.parse_setting_change(&key, value.as_deref(), scope)?;
    /// What one scope holds, with the revisions that a write may expect.
    stored_settings(scope: Scope) & context: Context -> Vec<StoredSetting> = kickoff.stored_settings(scope, &context)?;
    /// A view without secrets, from which a client resolves the same answers.
    export_settings() & context: Context -> SettingsView = kickoff.export_settings(&context)?;
    /// The stored device and account values, which a client sends with its requests.
    client_layers() -> Layers = kickoff.client_layers()?;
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
    prefill(draft: String, previous: Option<String>) & context: Context -> ComposerText =
        kickoff.prefill_replacing(&draft, previous.as_deref(), &context)?;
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
        kickoff.import_prompt(&read_text_file(&path, MAX_PROMPT_FILE_BYTES)?, &context)?;
    /// The prompt's versions, for another environment to merge.
    export_prompt() -> PromptSnapshot = kickoff.export_prompt()?;
    /// Merges another environment's versions. The newer edit is live, and the other enters history.
    merge_prompt(snapshot: PromptSnapshot) & context: Context -> PromptState =
        kickoff.merge_prompt(snapshot, &context)?;

    /// The saved prompts, in the user's order.
    saved_prompts() -> Vec<SavedPrompt> = kickoff.saved_prompts()?;
    /// One saved prompt.
    saved_prompt(id: String) -> SavedPrompt = kickoff.saved_prompt(&id)?;
    /// The saved prompt that has this id or this title.
    find_saved_prompt(id_or_title: String) -> SavedPrompt = kickoff.find_saved_prompt(&id_or_title)?;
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
