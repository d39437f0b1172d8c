// Generated from the Rust sources by `npm run generate`. Do not edit.

import type {
  Choice,
  ChoiceKind,
  ComposerText,
  DiffLine,
  Draft,
  ErrorData,
  ForkLibrary,
  KeepReason,
  Layers,
  LibrarySnapshot,
  NewDraft,
  Plan,
  Progress,
  PromptSnapshot,
  PromptState,
  PromptText,
  SavedPrompt,
  SearchHit,
  Setting,
  SettingsView,
  Strategy,
  ThreadRequest,
  ToolAnswer,
  ToolDefinition,
  Workspace,
} from "./types.js";
import { pure } from "./wire.js";

/** Puts the resolved prompt before the draft, unless it is there already. The cursor goes to the end. */
export function prefill(options: { resolvedText: string; draft: string }): ComposerText {
  return pure("prefill", options);
}

/** A prompt as it goes into the composer: with the closing line while model editing is on. */
export function resolvePrompt(options: { text: string; modelEditingEnabled: boolean }): string {
  return pure("resolvePrompt", options);
}

/** The prompt until the user changes it. */
export function defaultPrompt(): string {
  return pure("defaultPrompt");
}

/** The last line of the resolved prompt while model editing is on. */
export function closingLine(): string {
  return pure("closingLine");
}

/** Compares two texts by line, and similar lines by word. */
export function diff(options: { old: string; new: string }): Array<DiffLine> {
  return pure("diff", options);
}

/** A text with each hidden character spelt out. */
export function reveal(options: { text: string }): string {
  return pure("reveal", options);
}

/** Takes the prompt out of a prompt file's content. Nothing is run, included or filled in. */
export function parsePromptFile(options: { content: string }): PromptText {
  return pure("parsePromptFile", options);
}

/** The history of two environments: the newer edit is live, and the other is behind it. */
export function mergePrompts(options: { ours: PromptSnapshot; theirs: PromptSnapshot }): PromptSnapshot {
  return pure("mergePrompts", options);
}

/** Inserts `content` at `cursor`, and puts the cursor after it. */
export function insert(options: { text: string; cursor: number; content: string }): ComposerText {
  return pure("insert", options);
}

/** The prompts that match `query`, best first. To search one list at each keystroke, keep a `SearchIndex`. */
export function search(options: {
  prompts: Array<SavedPrompt>;
  query: string;
  limit?: number | null;
}): Array<SearchHit> {
  return pure("search", options);
}

/** The library that has the edits of both. */
export function mergeLibraries(options: { ours: LibrarySnapshot; theirs: LibrarySnapshot }): LibrarySnapshot {
  return pure("mergeLibraries", options);
}

/** The list that a user sees of a library. */
export function libraryPrompts(options: { snapshot: LibrarySnapshot }): Array<SavedPrompt> {
  return pure("libraryPrompts", options);
}

/** Resolves every key of an exported view, with the caller's own `layers` and `draft` above it. */
export function resolveSettings(options: {
  view: SettingsView;
  layers?: Layers | null;
  draft?: Draft | null;
}): Array<Setting> {
  return pure("resolveSettings", options);
}

/** Resolves one key of an exported view. */
export function resolveSetting(options: {
  view: SettingsView;
  key: string;
  layers?: Layers | null;
  draft?: Draft | null;
}): Setting {
  return pure("resolveSetting", options);
}

/** The draft that an exported view, the caller's own layers and the resolved prompt give. */
export function draftFromSettings(options: {
  view: SettingsView;
  layers?: Layers | null;
  resolvedText: string;
}): NewDraft {
  return pure("draftFromSettings", options);
}

/** One line for a strategy. `defaultBranch` is such as `origin/main`. */
export function strategyLabel(options: { strategy: Strategy; defaultBranch?: string | null }): string {
  return pure("strategyLabel", options);
}

/** Whether a strategy gives the thread a worktree of its own. */
export function isIsolated(options: { strategy: Strategy }): boolean {
  return pure("isIsolated", options);
}

/** The label and consequence of a kind of choice, such as a plan's blocker names. */
export function describeChoice(options: { kind: ChoiceKind }): Choice {
  return pure("describeChoice", options);
}

/** The reasons that a `WorkspaceKept` error names. Any other error is a failed check. */
export function keepReasons(options: { error: ErrorData }): Array<KeepReason> {
  return pure("keepReasons", options);
}

/** Checks and reads a client's request. */
export function readRequest(options: { json: string }): ThreadRequest {
  return pure("readRequest", options);
}

/** Reads an environment's plan, or throws the `{"error": …}` that it sent instead. */
export function readPlan(options: { json: string }): Plan {
  return pure("readPlan", options);
}

/** Reads an environment's progress, or throws its error. */
export function readProgress(options: { json: string }): Progress {
  return pure("readProgress", options);
}

/** Reads an environment's workspace, or throws its error. */
export function readWorkspace(options: { json: string }): Workspace {
  return pure("readWorkspace", options);
}

/** Reads an environment's exported settings, or throws its error. */
export function readSettingsView(options: { json: string }): SettingsView {
  return pure("readSettingsView", options);
}

/** Reads an answer of the prompt's route, or throws its error. */
export function readPromptState(options: { json: string }): PromptState {
  return pure("readPromptState", options);
}

/** Reads the T3 fork's library. */
export function readForkLibrary(options: { json: string }): ForkLibrary {
  return pure("readForkLibrary", options);
}

/** Reads an error's own JSON. */
export function readError(options: { json: string }): ErrorData {
  return pure("readError", options);
}

/** The model's tools, as the items of MCP's `tools/list`. */
export function toolDefinitions(): Array<ToolDefinition> {
  return pure("toolDefinitions");
}

/** An error as the result of MCP's `tools/call`. It leaves out the choices, which are the user's. */
export function toolFailure(options: { error: ErrorData }): ToolAnswer {
  return pure("toolFailure", options);
}
