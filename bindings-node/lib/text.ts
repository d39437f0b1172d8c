// The pure calls that take more than JSON.

import { isUint8Array } from "node:util/types";
import * as addon from "../binding.js";
import { invalid } from "./error.js";
import type { SavedPrompt, SearchHit } from "./types.js";
import { construct, decode, encode } from "./wire.js";

/** A list made ready for many searches, as when the user types into a picker. */
export class SearchIndex {
  readonly #index: addon.Index;

  constructor(prompts: SavedPrompt[]) {
    this.#index = construct(() => new addon.Index(encode({ prompts })));
  }

  /** The same answer as the function `search`. */
  search(options: { query: string; limit?: number | null }): SearchHit[] {
    return decode(this.#index.search(encode(options)));
  }
}

/** The content of an uploaded prompt file, read as `importPromptFile` reads one on disk. */
export function decodePromptFile(bytes: Uint8Array): string {
  if (!isUint8Array(bytes)) throw invalid("Give the file's bytes as a Uint8Array.");
  return decode(addon.decodePromptFile(bytes));
}
