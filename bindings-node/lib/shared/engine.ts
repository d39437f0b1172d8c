// The pure functions run in the addon under Node, and in WebAssembly in a client. Each entry point installs its engine.

import { invalid } from "./error.js";
import { decode, encode } from "./wire.js";

/** The Rust code behind the pure functions. Options and answers are JSON. */
export interface Engine {
  pure(name: string, options: string): string;
  decodePromptFile(bytes: Uint8Array): string;
  /** Throws if the options are not valid. */
  createIndex(options: string): { search(options: string): string };
}

let installed: Engine | undefined;

export function install(engine: Engine): void {
  installed = engine;
}

export function engine(): Engine {
  if (!installed) throw invalid("The client is not loaded yet. Call `await ready()` first.");
  return installed;
}

export function pure<T>(name: string, options?: object): T {
  return decode(engine().pure(name, encode(options)));
}
