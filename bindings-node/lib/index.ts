export type { Control } from "./calls.js";
export { KickoffError } from "./error.js";
export { createPromptHandler, errorResponse, PROMPT_ROUTE, type PromptHandlerOptions, readJson } from "./http.js";
export { type Hold, Kickoff } from "./kickoff.js";
export * from "./pure.js";
export { decodePromptFile, SearchIndex } from "./text.js";
export type * from "./types.js";
