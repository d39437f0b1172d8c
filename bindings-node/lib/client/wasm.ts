// The WebAssembly module as the engine of the pure functions. bindings-web/src/wasm.rs is the other side.

import type { Engine } from "../shared/engine.js";
import { KickoffError } from "../shared/error.js";
import { decode } from "../shared/wire.js";

/** What an instance of the module exports. */
export interface Exports {
  memory: { buffer: ArrayBuffer };
  start(): void;
  input(length: number): number;
  output_address(): number;
  output_length(): number;
  call(): void;
  decode_prompt_file(): void;
  create_index(id: number): void;
  search_index(id: number): void;
  drop_index(id: number): void;
}

/** Converts between text and UTF-8. */
export interface Utf8 {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
}

/**
 * The module keeps this many indexes, and any other is built again when it is next searched. So a `SearchIndex` needs
 * no `free`, even where there is no `FinalizationRegistry`.
 */
const KEPT_INDEXES = 8;

export function wasmEngine(instantiate: () => Exports, utf8: Utf8): Engine {
  let instance: Exports | undefined;
  /** The ids of the indexes that the instance has, the least recently used first. */
  const indexes = new Set<number>();
  let lastIndex = 0;

  const output = (wasm: Exports): string =>
    utf8.decode(new Uint8Array(wasm.memory.buffer, wasm.output_address() >>> 0, wasm.output_length()));

  function run(input: Uint8Array, call: (wasm: Exports) => void): string {
    if (!instance) {
      instance = instantiate();
      instance.start();
    }
    const wasm = instance;
    try {
      // This may grow the memory, which replaces its buffer.
      const address = wasm.input(input.length) >>> 0;
      new Uint8Array(wasm.memory.buffer).set(input, address);
      call(wasm);
    } catch (cause) {
      // A trap leaves the instance's memory in an unknown state, so the next call gets a new instance.
      instance = undefined;
      indexes.clear();
      throw new KickoffError({ code: "Internal", message: `Kickoff panicked: ${output(wasm) || cause}` }, { cause });
    }
    return output(wasm);
  }

  function keepIndex(id: number, list: string): void {
    if (!indexes.delete(id)) decode(run(utf8.encode(list), (wasm) => wasm.create_index(id)));
    indexes.add(id);
    for (const oldest of Array.from(indexes).slice(0, -KEPT_INDEXES)) {
      indexes.delete(oldest);
      instance?.drop_index(oldest);
    }
  }

  return {
    pure: (name, options) => run(utf8.encode(`${name} ${options}`), (wasm) => wasm.call()),
    decodePromptFile: (bytes) => run(bytes, (wasm) => wasm.decode_prompt_file()),
    createIndex(list) {
      const id = ++lastIndex;
      keepIndex(id, list);
      return {
        search(options) {
          keepIndex(id, list);
          return run(utf8.encode(options), (wasm) => wasm.search_index(id));
        },
      };
    },
  };
}
