import assert from "node:assert/strict";
import { test } from "node:test";
import * as node from "t3-kickoff";
import * as client from "t3-kickoff/client";
import { outcomes, pureCases } from "./calls.js";
import { inChromium, inHermes } from "./hosts.js";

const inNode = outcomes(node);

function assertSameAsNode(actual) {
  const brief = ({ result, error }) => (error ? { error: error.code ?? error } : { result });
  assert.deepEqual(actual.cases.map(brief), pureCases.map(brief));
  assert.deepEqual(actual, inNode);
}

test("a call says that it needs ready(), and after it the client answers as the addon does", async () => {
  assert.throws(() => client.defaultPrompt(), { code: "InvalidInput", message: /ready\(\)/ });
  assert.equal(client.ready(), client.ready());
  await client.ready();
  assertSameAsNode(outcomes(client));
});

test("a Vite build answers in Chromium as the addon does, and is under 400 kB gzipped", async () => {
  const { answer, gzipBytes } = await inChromium("check");
  assertSameAsNode(answer.outcomes);
  assert.ok(gzipBytes < 400_000, `${gzipBytes} bytes`);
});

test("a Metro build answers in Hermes as the addon does, with no WebAssembly and no TextDecoder", async () => {
  const { answer } = await inHermes("check");
  assert.deepEqual(answer.globals, []);
  assertSameAsNode(answer.outcomes);
});

test("a trap is an Internal error, and the next call and an earlier index work", async () => {
  const inner = (name) => import(new URL(name, import.meta.resolve("t3-kickoff/client")));
  const [{ wasmEngine }, { default: instantiate }] = [await inner("wasm.js"), await inner("translated.js")];
  const utf8 = { encode: (text) => Buffer.from(text), decode: (bytes) => Buffer.from(bytes).toString() };
  let instances = 0;
  const engine = wasmEngine(() => {
    const wasm = instantiate();
    // No memory is this large, so Rust panics.
    return ++instances === 1 ? { ...wasm, call: () => wasm.input(2 ** 31) } : wasm;
  }, utf8);
  const index = engine.createIndex(JSON.stringify({ prompts: [{ id: "a", title: "Plan", content: "" }] }));
  assert.throws(() => engine.pure("closingLine", "{}"), { code: "Internal", message: /capacity overflow/ });
  assert.equal(JSON.parse(engine.pure("closingLine", "{}")).Ok, node.closingLine());
  assert.equal(JSON.parse(index.search('{"query":"plan"}')).Ok[0].id, "a");
});
