import { addon } from "./addon.js";
import { install } from "./shared/engine.js";

install(addon);

export type { Control } from "./calls.js";
export type { OpenDraft } from "./draft.js";
export type { GcSchedule } from "./gc.js";
export { createPromptHandler, errorResponse, PROMPT_ROUTE, type PromptHandlerOptions, readJson } from "./http.js";
export { type Hold, Kickoff, type OpenOptions } from "./kickoff.js";
export type { PreparationEnd, WatchOptions } from "./progress.js";
export * from "./shared/index.js";
export type { Turn, TurnOptions, TurnResult } from "./turns.js";
