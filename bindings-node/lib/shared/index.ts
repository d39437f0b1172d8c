// What Node and the client both export.

export * from "../generated/functions.js";
export type * from "../generated/types.js";
export { KickoffError } from "./error.js";
export { decodePromptFile, SearchIndex } from "./text.js";
