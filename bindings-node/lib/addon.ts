// The addon as the engine of the pure functions.

import { decodePromptFile, Index, pure } from "../binding.js";
import type { Engine } from "./shared/engine.js";
import { KickoffError } from "./shared/error.js";
import { decode } from "./shared/wire.js";

/** Runs a constructor of the addon, which throws its answer as the message. */
export function construct<T>(make: () => T): T {
  try {
    return make();
  } catch (error) {
    if (error instanceof KickoffError) throw error;
    const { code, message } = error as Error & { code?: string };
    if (code === "InvalidArg") return decode(message);
    throw new KickoffError({ code: "Internal", message }, { cause: error });
  }
}

export const addon: Engine = { pure, decodePromptFile, createIndex: (options) => construct(() => new Index(options)) };
