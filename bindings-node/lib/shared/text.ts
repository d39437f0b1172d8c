// The pure calls that take more than JSON.

import type { SavedPrompt, SearchHit } from "../generated/types.js";
import { type Engine, engine } from "./engine.js";
import { invalid } from "./error.js";
import { decode, encode } from "./wire.js";

/** A list made ready for many searches, as when the user types into a picker. */
export class SearchIndex {
  readonly #index: ReturnType<Engine["createIndex"]>;

  constructor(prompts: SavedPrompt[]) {
    this.#index = engine().createIndex(encode({ prompts }));
  }

  /** The same answer as the function `search`. */
  search(options: { query: string; limit?: number | null }): SearchHit[] {
    return decode(this.#index.search(encode(options)));
  }
}

/** The content of an uploaded prompt file, read as `importPromptFile` reads one on disk. */
export function decodePromptFile(bytes: Uint8Array): string {
  // `instanceof` would refuse an array from another frame or context.
  const isBytes = ArrayBuffer.isView(bytes) && bytes[Symbol.toStringTag] === "Uint8Array";
  if (!isBytes) throw invalid("Give the file's bytes as a Uint8Array.");
  return decode(engine().decodePromptFile(bytes));
}
