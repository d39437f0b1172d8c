// t3-kickoff/client, wherever there is WebAssembly.

import { install } from "../shared/engine.js";
import { KickoffError } from "../shared/error.js";
import { type Exports, wasmEngine } from "./wasm.js";

export * from "../shared/index.js";

let loading: Promise<void> | undefined;

/** Loads the module, after which every call is synchronous. Call it as often as you like: it loads once. */
export function ready(): Promise<void> {
  loading ??= load().catch((cause) => {
    loading = undefined;
    throw new KickoffError({ code: "Internal", message: `Could not load Kickoff's client: ${cause}` }, { cause });
  });
  return loading;
}

async function load(): Promise<void> {
  // As a JavaScript module, it needs no setting in any bundler. As a dynamic import, it is a chunk of its own.
  const { default: base64 } = await import("./module.js");
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const module = await WebAssembly.compile(await new Response(unpacked).arrayBuffer());

  const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
  const instantiate = (): Exports => new WebAssembly.Instance(module).exports as unknown as Exports;
  install(
    wasmEngine(instantiate, { encode: (text) => encoder.encode(text), decode: (bytes) => decoder.decode(bytes) }),
  );
}
