import { addon } from "./addon.js";
import { install } from "./shared/engine.js";

install(addon);

export type { Control } from "./calls.js";
export { createPromptHandler, errorResponse, PROMPT_ROUTE, type PromptHandlerOptions, readJson } from "./http.js";
export { type Hold, Kickoff } from "./kickoff.js";
export * from "./shared/index.js";
