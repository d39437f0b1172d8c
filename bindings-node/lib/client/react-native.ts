// t3-kickoff/client for React Native, whose Hermes has no WebAssembly. It runs the module translated to JavaScript.

import { install } from "../shared/engine.js";
import instantiate from "./translated.js";
import { type Utf8, wasmEngine } from "./wasm.js";

export * from "../shared/index.js";

/** A call takes only so many arguments. */
const CHUNK_BYTES = 8192;

// Hermes has no TextDecoder. Its URI functions convert UTF-8 in native code, much faster than a loop here would.
const utf8: Utf8 = {
  encode(text) {
    const binary = unescape(encodeURIComponent(text));
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  },
  decode(bytes) {
    const chunks: string[] = [];
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      chunks.push(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + CHUNK_BYTES)));
    }
    return decodeURIComponent(escape(chunks.join("")));
  },
};

install(wasmEngine(instantiate, utf8));

/** There is nothing to wait for here. It lets one piece of code serve browsers and React Native. */
export function ready(): Promise<void> {
  return Promise.resolve();
}
