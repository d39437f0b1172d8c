// Node's side of the `node` benchmark: it prepares each request that it reads, and prints the time.

import { createInterface } from "node:readline";
import { Kickoff } from "../../../bindings-node/dist/index.js";

const kickoff = Kickoff.open({ stateDir: process.argv[2] });
for await (const line of createInterface({ input: process.stdin })) {
  const request = { ...JSON.parse(line), onProgress() {}, signal: new AbortController().signal };
  const start = performance.now();
  const { warm } = await kickoff.prepare(request);
  console.log(JSON.stringify([performance.now() - start, warm]));
}
