// Generated from the Rust sources by `npm run generate`. Do not edit.

import type { Control } from "./calls.js";
import type {
  AccountSnapshot,
  AuditEntry,
  Caller,
  ComposerText,
  Connection,
  Context,
  Decision,
  DeferredKind,
  DeferredRequest,
  FilesImport,
  ForkImport,
  ForkLibrary,
  GcReport,
  LibrarySnapshot,
  Listing,
  NewDraft,
  Plan,
  ProjectFileReview,
  PromptChange,
  PromptFile,
  PromptImport,
  PromptPlaces,
  PromptReview,
  PromptSnapshot,
  PromptState,
  Recovery,
  Removed,
  SavedPrompt,
  SavedPromptEdit,
  Scope,
  SearchHit,
  Setting,
  SettingChange,
  SettingsView,
  SettingWritten,
  StoredSetting,
  ThreadRequest,
  ToolAnswer,
  TurnOutcome,
  Warmed,
  Workspace,
} from "./types.js";

/** The calls that do I/O. Each runs on a thread of its own. */
export abstract class Operations {
  protected abstract call<T>(name: string, options?: Control): Promise<T>;

  /**
   * Says what `prepare` would do with a request, and what would stop it. It uses no network and writes nothing.
   */
  plan(options: ThreadRequest & Control): Promise<Plan> {
    return this.call("plan", options);
  }

  /** Resolves once the project has a spare. Call it when a draft opens. */
  warm(options?: Context & Control): Promise<Warmed> {
    return this.call("warm", options);
  }

  /**
   * Gives a thread its workspace, by default a fresh worktree of the remote's latest default branch.
   *
   * A failure starts nothing, and its `choices` say how to go on. The same `threadId`, from any process, yields the
   * same workspace or runs on with an unfinished one.
   */
  prepare(options: ThreadRequest & Control): Promise<Workspace> {
    return this.call("prepare", options);
  }

  /**
   * Verifies a thread's workspace before a turn, undoes a release, and recreates a removed worktree.
   *
   * It can fail with choices as `prepare` does, and `confirm` takes their token.
   */
  resume(options: { threadId: string; confirm?: string | null } & Context & Control): Promise<Workspace> {
    return this.call("resume", options);
  }

  /** Rebinds a thread, at once, to the checkout of the same repository that its agent has entered. */
  follow(options: { threadId: string; path: string } & Control): Promise<Workspace> {
    return this.call("follow", options);
  }

  /** Reports the project's remote, transport and credential helper, and probes the remote. */
  inspectConnection(options?: Context & Control): Promise<Connection> {
    return this.call("inspectConnection", options);
  }

  /** What the project's `t3.json` asks for, in the default commit that was fetched last. */
  reviewProjectFile(options?: Context & Control): Promise<ProjectFileReview> {
    return this.call("reviewProjectFile", options);
  }

  /** Approves or refuses items of a review. `Conflict` if the file no longer has one of them. */
  decideProjectFile(
    options: { ids: Array<string>; decision: Decision } & Context & Control,
  ): Promise<ProjectFileReview> {
    return this.call("decideProjectFile", options);
  }

  /** Lists every workspace. With `sizes` it walks each worktree, which takes as long as `du`. */
  list(options?: { sizes?: boolean | null } & Control): Promise<Listing> {
    return this.call("list", options);
  }

  /**
   * Says that a thread is archived, which lets gc consider its worktree. Answers with a switch that this cancelled.
   */
  release(options: { threadId: string } & Control): Promise<Array<DeferredRequest>> {
    return this.call("release", options);
  }

  /** Archives a thread now, or when its last hold ends. */
  archive(
    options: { threadId: string; removeWorktree?: boolean | null } & Context & Control,
  ): Promise<DeferredRequest> {
    return this.call("archive", options);
  }

  /** Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept`; see `keepReasons`. */
  remove(options: { threadId: string } & Context & Control): Promise<Removed> {
    return this.call("remove", options);
  }

  /** As `remove`, but content is no reason to keep: it is saved first. */
  forceRemove(options: { threadId: string } & Context & Control): Promise<Removed> {
    return this.call("forceRemove", options);
  }

  /** Deletes the files that were saved from a thread's worktree, and answers with their folders. */
  deleteSalvage(options: { threadId: string } & Control): Promise<Array<string>> {
    return this.call("deleteSalvage", options);
  }

  /** Says what `applyGc` would do, and why each workspace would stay. */
  previewGc(options?: Context & Control): Promise<GcReport> {
    return this.call("previewGc", options);
  }

  /**
   * Removes the released workspaces that are past retention or have no commit of their own, and mends after a crash.
   */
  applyGc(options?: Context & Control): Promise<GcReport> {
    return this.call("applyGc", options);
  }

  /** Asks to move a thread to another checkout of its repository, once this turn and all holds have ended. */
  requestSwitch(options: { threadId: string; path: string } & Control): Promise<DeferredRequest> {
    return this.call("requestSwitch", options);
  }

  /** Asks to archive a thread, once this turn and all holds have ended. */
  requestArchive(options: { threadId: string; removeWorktree?: boolean | null } & Control): Promise<DeferredRequest> {
    return this.call("requestArchive", options);
  }

  /** A thread's latest request of one kind. */
  deferredRequest(options: { threadId: string; kind: DeferredKind } & Control): Promise<DeferredRequest | null> {
    return this.call("deferredRequest", options);
  }

  /** Cancels a thread's pending request of one kind, if it has one. */
  cancelRequest(options: { threadId: string; kind: DeferredKind } & Control): Promise<DeferredRequest | null> {
    return this.call("cancelRequest", options);
  }

  /** Reports a message from the user, and answers with the requests that it cancelled. */
  reportMessage(options: { threadId: string } & Control): Promise<Array<DeferredRequest>> {
    return this.call("reportMessage", options);
  }

  /** Reports the end of a turn, and answers with the requests that it settled. */
  reportTurnEnd(
    options: { threadId: string; outcome: TurnOutcome } & Context & Control,
  ): Promise<Array<DeferredRequest>> {
    return this.call("reportTurnEnd", options);
  }

  /** Every setting, with its source. */
  settings(options?: Context & Control): Promise<Array<Setting>> {
    return this.call("settings", options);
  }

  /** One setting, with its source. */
  setting(options: { key: string } & Context & Control): Promise<Setting> {
    return this.call("setting", options);
  }

  /** Validates and durably stores one value. */
  changeSetting(options: SettingChange & Context & Control): Promise<SettingWritten> {
    return this.call("changeSetting", options);
  }

  /** What one scope holds, with the revisions that a write may expect. */
  storedSettings(options: { scope: Scope } & Context & Control): Promise<Array<StoredSetting>> {
    return this.call("storedSettings", options);
  }

  /** A view without secrets, from which a client resolves the same answers. */
  exportSettings(options?: Context & Control): Promise<SettingsView> {
    return this.call("exportSettings", options);
  }

  /** The account's settings, for another replica to merge. */
  exportAccount(options?: Control): Promise<AccountSnapshot> {
    return this.call("exportAccount", options);
  }

  /** Merges another replica's account settings key by key. */
  mergeAccount(options: { snapshot: AccountSnapshot } & Control): Promise<AccountSnapshot> {
    return this.call("mergeAccount", options);
  }

  /** A new thread's draft, from the settings alone. */
  newDraft(options?: Context & Control): Promise<NewDraft> {
    return this.call("newDraft", options);
  }

  /** The kickoff prompt, as it applies to a project if one is given. */
  prompt(options?: Context & Control): Promise<PromptState> {
    return this.call("prompt", options);
  }

  /** Applies all of a change to the prompt or none of it. It is the user's call: no model may reach it. */
  changePrompt(options?: PromptChange & Context & Control): Promise<PromptState> {
    return this.call("changePrompt", options);
  }

  /** The pure `prefill`, with the stored prompt. */
  prefill(options: { draft: string } & Context & Control): Promise<ComposerText> {
    return this.call("prefill", options);
  }

  /** The pending proposal, if any, with what accepting it would change. */
  reviewPrompt(options?: Control): Promise<PromptReview> {
    return this.call("reviewPrompt", options);
  }

  /** What was done to the prompt, newest first. */
  promptAudit(options?: Control): Promise<Array<AuditEntry>> {
    return this.call("promptAudit", options);
  }

  /** The kickoff prompts that other tools have, the user's own first. */
  findPromptFiles(options?: PromptPlaces & Control): Promise<Array<PromptFile>> {
    return this.call("findPromptFiles", options);
  }

  /** Makes the prompt in a prompt file's content the live text. The text that it replaces stays in history. */
  importPrompt(options: { content: string } & Context & Control): Promise<PromptImport> {
    return this.call("importPrompt", options);
  }

  /** `importPrompt` on a file. */
  importPromptFile(options: { path: string } & Context & Control): Promise<PromptImport> {
    return this.call("importPromptFile", options);
  }

  /** The prompt's versions, for another environment to merge. */
  exportPrompt(options?: Control): Promise<PromptSnapshot> {
    return this.call("exportPrompt", options);
  }

  /** Merges another environment's versions. The newer edit is live, and the other enters history. */
  mergePrompt(options: { snapshot: PromptSnapshot } & Context & Control): Promise<PromptState> {
    return this.call("mergePrompt", options);
  }

  /** The saved prompts, in the user's order. */
  savedPrompts(options?: Control): Promise<Array<SavedPrompt>> {
    return this.call("savedPrompts", options);
  }

  /** One saved prompt. */
  savedPrompt(options: { id: string } & Control): Promise<SavedPrompt> {
    return this.call("savedPrompt", options);
  }

  /** The pure `search`, over the stored prompts. */
  searchSavedPrompts(options: { query: string; limit?: number | null } & Control): Promise<Array<SearchHit>> {
    return this.call("searchSavedPrompts", options);
  }

  /** Adds a prompt at the end. */
  addSavedPrompt(options: { title: string; content: string } & Control): Promise<SavedPrompt> {
    return this.call("addSavedPrompt", options);
  }

  /** Changes a prompt's title, its content, or both. */
  editSavedPrompt(options: { id: string } & SavedPromptEdit & Control): Promise<SavedPrompt> {
    return this.call("editSavedPrompt", options);
  }

  /** Deletes a prompt, on every replica that merges with this one, and answers with what it was. */
  removeSavedPrompt(options: { id: string } & Control): Promise<SavedPrompt> {
    return this.call("removeSavedPrompt", options);
  }

  /** Moves a prompt to just before the prompt `before`, or with none to the end. */
  moveSavedPrompt(options: { id: string; before?: string | null } & Control): Promise<null> {
    return this.call("moveSavedPrompt", options);
  }

  /** The whole library, for another replica to merge. */
  exportLibrary(options?: Control): Promise<LibrarySnapshot> {
    return this.call("exportLibrary", options);
  }

  /** Merges another replica's snapshot, and answers with the prompts as they are now. */
  mergeLibrary(options: { snapshot: LibrarySnapshot } & Control): Promise<Array<SavedPrompt>> {
    return this.call("mergeLibrary", options);
  }

  /** The library in the T3 fork's shape. Deliver it: the fork's next document is compared with this one. */
  exportForkLibrary(options?: Control): Promise<ForkLibrary> {
    return this.call("exportForkLibrary", options);
  }

  /** Applies what the fork has changed since the last document that was exchanged with it. */
  importForkLibrary(options: { library: ForkLibrary } & Control): Promise<ForkImport> {
    return this.call("importForkLibrary", options);
  }

  /** Saves a prompt file, or those in a folder and below it, each titled by its name. */
  importPromptFiles(options: { path: string } & Control): Promise<FilesImport> {
    return this.call("importPromptFiles", options);
  }

  /**
   * Runs a model's tool for `caller`, and answers as MCP's `tools/call` does. A tool's failure is an answer too.
   */
  callTool(options: { name: string; arguments?: unknown; caller: Caller } & Control): Promise<ToolAnswer> {
    return this.call("callTool", options);
  }

  /** Moves every unreadable stored file aside, so that a new one can take its place. */
  recover(options?: Control): Promise<Recovery> {
    return this.call("recover", options);
  }
}
