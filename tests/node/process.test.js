import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { endless, failure, idsIn, isAlive, until, withSetup, world } from "./support.js";

const require = createRequire(import.meta.url);

/** A host that starts an endless preparation, and runs `then` once setup is under way. */
const host = ({ stateDir, project, root }, then) => `
  require("t3-kickoff").Kickoff.open(${JSON.stringify({ stateDir })}).prepare({
    ...${JSON.stringify({ project, layers: endless(join(root, "ids")) })},
    onProgress: ({ line }) => { if (line) { ${then} } },
  });`;
const run = (source) => spawnSync(process.execPath, ["-e", source], { encoding: "utf8", timeout: 60_000 });
const living = ({ root }) => idsIn(join(root, "ids")).map(isAlive);

test("import and require give the same package, which has no install script", async () => {
  const [imported, required] = [await import("t3-kickoff"), require("t3-kickoff")];
  assert.ok(Object.keys(required).includes("prefill"));
  for (const name of Object.keys(required)) assert.equal(imported[name], required[name], name);
  assert.deepEqual(
    Object.keys(require("t3-kickoff/package.json").scripts).filter((name) => /install/.test(name)),
    [],
  );
});

test("32 preparations leave the event loop and libuv's pool free", async (t) => {
  const { kickoff, project, root } = world(t);
  const [ids, gate] = [join(root, "ids"), join(root, "gate")];
  const layers = withSetup(`echo $$ >> '${ids}'; until [ -e '${gate}' ]; do sleep 0.2; done`);
  const all = Promise.all(Array.from({ length: 32 }, () => kickoff.prepare({ project, layers })));
  // None can end before a timer has seen all of them running, and the pool has written the gate.
  await Promise.race([all, until(() => idsIn(ids).length === 32)]);
  await Promise.all(Array.from({ length: 8 }, () => readFile(ids)));
  await writeFile(gate, "");
  assert.equal(new Set((await all).map(({ path }) => path)).size, 32);
});

test("calls past the limit of threads wait their turn, and can be aborted there", async (t) => {
  const { kickoff } = world(t);
  const controller = new AbortController();
  const reads = Array.from({ length: 2000 }, () => kickoff.prompt());
  const last = kickoff.changePrompt({ text: "Never.", signal: controller.signal });
  controller.abort();
  await failure(last, "Cancelled");
  assert.equal((await Promise.all(reads)).length, 2000);
  assert.equal((await kickoff.prompt()).updatedAtMs, 0);
});

for (const [how, onProgress] of Object.entries({ throws: () => assert.fail(), rejects: async () => assert.fail() })) {
  test(`a listener that ${how} is a warning, and the preparation goes on`, async (t) => {
    const { kickoff, project } = world(t);
    const warned = once(process, "warning");
    assert.equal((await kickoff.prepare({ project, onProgress })).state, "ready");
    assert.equal((await warned)[0].name, "KickoffWarning");
  });
}

test("a flood that the event loop does not read keeps its stages, its end and a count of the rest", async (t) => {
  const { kickoff, project, root } = world(t);
  const [ids, events] = [join(root, "ids"), []];
  const layers = withSetup("seq 900000");
  layers.project.setup.push({ name: "tell", command: `echo 1 > '${ids}'` });
  const prepared = kickoff.prepare({ project, layers, onProgress: (event) => events.push(event) });
  while (!idsIn(ids).length) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  await prepared;
  const [gap, ...lines] = events.flatMap(({ line }) => line ?? []);
  assert.equal(gap, `[${900_000 - lines.length} lines left out]`);
  assert.equal(lines.at(-1), "900000");
  assert.ok(lines.length < 250_000);
  assert.equal(events.filter(({ status }) => status !== "running").length, 4);
});

test("a terminated worker ends its processes and its holds", async (t) => {
  const here = world(t);
  await here.kickoff.prepare({ project: here.project, threadId: "held" });
  const hold = `require("t3-kickoff").Kickoff.open(${JSON.stringify({ stateDir: here.stateDir })}).hold({ threadId: "held" })`;
  const source = host(here, `${hold}.then(() => require("node:worker_threads").parentPort.postMessage(0))`);
  const worker = new Worker(source, { eval: true, execArgv: [] });
  await once(worker, "message");
  await failure(here.kickoff.remove({ threadId: "held" }), "WorkspaceKept");
  await worker.terminate();
  assert.deepEqual(living(here), [false, false]);
  await here.kickoff.remove({ threadId: "held" });
});

const inWorker = (here) => JSON.stringify(host(here, `require("node:worker_threads").parentPort.postMessage(0)`));
const endings = {
  "process.exit": [7, (here) => host(here, "process.exit(7)")],
  "an uncaught exception": [1, (here) => host(here, "setTimeout(() => { throw new Error() })")],
  "process.exit while a worker prepares": [
    7,
    (here) => `new worker_threads.Worker(${inWorker(here)}, { eval: true }).on("message", () => process.exit(7))`,
  ],
};
for (const [name, [status, source]] of Object.entries(endings)) {
  test(`${name} ends the preparation's processes`, (t) => {
    const here = world(t);
    const ended = run(source(here));
    assert.equal(ended.status, status, ended.stderr);
    assert.deepEqual(living(here), [false, false]);
  });
}

test("a call keeps the process alive, and an open handle or a hold does not", (t) => {
  const { stateDir, project } = world(t);
  const { status, stdout, stderr } = run(`
    const kickoff = require("t3-kickoff").Kickoff.open(${JSON.stringify({ stateDir })});
    kickoff.prepare({ project: ${JSON.stringify(project)}, onProgress() {} })
      .then(({ threadId }) => kickoff.hold({ threadId })).then(() => console.log("held"));`);
  assert.deepEqual([status, stdout, stderr], [0, "held\n", ""]);
});
