import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failure, until, withSetup, world } from "./support.js";

function watch(kickoff, threadId = "t1") {
  const [lines, stages, ends] = [[], [], []];
  const stop = kickoff.watchProgress({
    threadId,
    onProgress: ({ stage, status, line }) => (line === null ? stages.push(`${stage} ${status}`) : lines.push(line)),
    onEnd: ({ workspace, error }) => ends.push(workspace?.state ?? error.code),
  });
  return { lines, stages, ends, stop };
}

test("a client can attach before a preparation, again in the middle of it, and after it", async (t) => {
  const { kickoff, project, root } = world(t);
  const gate = join(root, "gate");
  const layers = withSetup(`echo one; until [ -e '${gate}' ]; do sleep 0.05; done; echo two`);
  const [early, other] = [watch(kickoff), watch(kickoff, "t2")];
  const prepared = kickoff.prepare({ project, threadId: "t1", layers });
  await until(() => early.lines.length > 0);
  early.stop();

  // The client reconnects and sends again, and then gives that second call up.
  const controller = new AbortController();
  const second = kickoff.prepare({ project, threadId: "t1", layers, signal: controller.signal });
  const again = watch(kickoff);
  assert.deepEqual([again.lines, again.stages.at(-1)], [["one"], "setup-script running"]);
  controller.abort();
  await failure(second, "Cancelled");
  writeFileSync(gate, "");
  await prepared;
  await kickoff.resume({ threadId: "t1", layers });

  for (const { lines, stages, ends } of [again, watch(kickoff)]) {
    assert.deepEqual([lines, stages.at(-1), ends], [["one", "two"], "setup-script done", ["ready"]]);
  }
  assert.deepEqual([early.lines, early.ends, other.stages], [["one"], [], []]);
});

test("a retry takes the place of the failure, and a replay has the end of a long output", async (t) => {
  const { kickoff, project } = world(t);
  const always = watch(kickoff);
  await failure(kickoff.prepare({ project, threadId: "t1", layers: withSetup("echo bad; false") }), "SetupFailed");
  assert.deepEqual(watch(kickoff).ends, ["SetupFailed"]);
  await kickoff.prepare({ project, threadId: "t1", layers: withSetup("seq 5000") });
  const { lines, ends } = watch(kickoff);
  assert.deepEqual([lines.length, lines.at(-1), ends], [1000, "5000", ["ready"]]);
  assert.deepEqual([always.lines.length, always.ends], [5001, ["SetupFailed", "ready"]]);
});

test("wrong options are refused", (t) => {
  const { kickoff } = world(t);
  for (const options of [undefined, { threadID: "t1" }, { threadId: "t1", onProgress: 1 }]) {
    assert.throws(() => kickoff.watchProgress(options), { code: "InvalidInput" });
  }
});
