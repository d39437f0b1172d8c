import type { Exports } from "./wasm.js";

/** Makes an instance of the module as wasm2js translates it. scripts/client.mjs writes it. */
export default function instantiate(): Exports;
