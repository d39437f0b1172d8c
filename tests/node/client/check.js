import * as client from "t3-kickoff/client";
import { outcomes } from "./calls.js";

export default function run() {
  const globals = ["WebAssembly", "TextDecoder"].filter((name) => name in globalThis);
  return client.ready().then(() => ({ globals, outcomes: outcomes(client) }));
}
